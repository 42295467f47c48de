"""The z-test of a mean, of pairs or of two means, where the standard deviation is known."""

from collections.abc import Callable

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, exp, maximum, negation
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.significance.comparisons import COMPARISON_OPTIONS, RATIO, stated_nulls
from hyptest_cli.significance.definition import Cases, TestDefinition, Wording
from hyptest_cli.significance.methods.mean_ratios import comparing_means
from hyptest_cli.significance.methods.means import MeanInputs, MeanTest, mean_wording
from hyptest_cli.significance.methods.preconditions import (
    no_data,
    refuse_relative_null,
    smaller_n,
    unusable_sd,
)
from hyptest_cli.significance.options import (
    ALPHA,
    ALTERNATIVE,
    MU0,
    N2,
    POSITIVE,
    XBAR,
    XBAR2,
    N,
    Number,
)
from hyptest_cli.significance.result import Ends, Remarks
lazy from hyptest_cli.significance.power.inputs import PowerInputs
lazy from hyptest_cli.significance.power.means import ZPower
lazy from hyptest_cli.significance.power.model import PowerModel

# Tuned: the textbook rule of thumb. Above this size, the sample's sd may stand in for σ.
LARGE_SAMPLE = 30


class ZInputs(MeanInputs):
    sigma: Value = None
    sigma2: Value = None

    @property
    def larger_sd(self) -> Value:
        if self.sigma is None:
            return super().larger_sd
        return self.sigma if self.sigma2 is None else maximum(self.sigma, self.sigma2)


SIGMA = Number(
    name="sigma",
    metavar="X",
    help="The known standard deviation.",
    range=POSITIVE,
    is_known=True,
    if_missing="If it is estimated, use ttest.",
)
SIGMA2 = SIGMA.replace(name="sigma2", help="The second sample's.", if_missing="")


class ZTest(MeanTest):
    inputs: ZInputs

    def __init__(self, inputs: ZInputs) -> None:
        if inputs.sigma is None:
            super().__init__(inputs, inputs.sd, inputs.sd2)
        else:
            sigma2 = inputs.sigma if inputs.sigma2 is None else inputs.sigma2
            super().__init__(inputs, inputs.sigma, sigma2)
        self.method = f"{inputs.design} z-test"

    def least_p_of_equivalence(self, log_ps: Callable[..., Ends]) -> Value:
        """A known sigma fixes the standard error, and the best estimate lies midway."""
        if self.inputs.sigma is None:
            return 0.0
        low, high = stated_nulls(self.inputs)
        midway = log_ps(xbar=(low + high) / 2, xbar2=0.0, excess=0.0, excess2=0.0)
        return exp(maximum(*midway))

    def remarks(self) -> Remarks:
        yield from super().remarks()
        if self.inputs.sigma is None:
            yield True, "The sample's standard deviation stands in for sigma."
        elif self.inputs.two_samples and self.inputs.sigma2 is None:
            yield True, "The one sigma is taken for both samples."


def cases(inputs: ZInputs) -> Cases:
    if inputs.sigma2 is not None and (inputs.sigma is None or not inputs.two_samples):
        raise InputError("it needs a second sample, and --sigma for the first.", SIGMA2.name)
    if inputs.sigma is not None and inputs.paired and inputs.compare == RATIO:
        raise InputError("a ratio of pairs needs more than one known sd. Use ttest.", SIGMA.name)
    refuse_relative_null(inputs)
    yield from no_data(inputs)
    if inputs.sigma is None:
        too_few = f"without sigma a z-test needs more than {LARGE_SAMPLE} values in each sample."
        yield smaller_n(inputs) <= LARGE_SAMPLE, f"{too_few} Use ttest, or give --sigma."
        yield from unusable_sd(inputs, inputs.larger_sd)
    overflows = negation(abs(inputs.excess - inputs.excess2) <= HUGE)
    yield overflows, "the data pass 1e300. Rescale them."
    yield True, ZTest


def wording(inputs: ZInputs) -> Wording:
    return mean_wording(inputs, "sd" if inputs.sigma is None else "sigma")


def power(inputs: PowerInputs) -> PowerModel:
    return ZPower(inputs)


DEFINITION = TestDefinition(
    name="ztest",
    help="Test a mean, or two, where the standard deviation is known.",
    examples=[
        "hyptest ztest --xbar 0.52 --sigma 7.89 --n 27",
        "hyptest ztest weights.csv --column grams --mu0 500 --sigma 4",
    ],
    inputs=ZInputs,
    summaries=[XBAR, SIGMA, N],
    summaries2=[XBAR2, SIGMA2, N2],
    options=[MU0, *COMPARISON_OPTIONS, ALPHA, ALTERNATIVE],
    takes_pairs=True,
    for_more_groups="For more groups, use anova.",
    cases=comparing_means(cases),
    wording=wording,
    power=power,
)
