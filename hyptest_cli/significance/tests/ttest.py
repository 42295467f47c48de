"""Student's t-test of a mean or of pairs, and Welch's or the pooled t-test of two means."""

from hyptest_cli.numerics.elementwise import Value, hypot, maximum, sqrt, where
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.significance.comparisons import COMPARISON_OPTIONS
from hyptest_cli.significance.definition import Cases, Faults, TestDefinition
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
    EQUAL_VAR,
    MU0,
    N2,
    SD,
    SD2,
    XBAR,
    XBAR2,
    N,
)
lazy from hyptest_cli.significance.power.inputs import PowerInputs
lazy from hyptest_cli.significance.power.means import TPower
lazy from hyptest_cli.significance.power.model import PowerModel


class TInputs(MeanInputs):
    equal_var: bool = False


class TTest(MeanTest):
    """Of two samples it is Welch's test, with the Welch-Satterthwaite degrees of freedom.

    Those are 1 / Σ w² / (n − 1), where w is a sample's share of the squared standard error. Written
    in shares, the formula cannot overflow.
    """

    symbol = "t"

    def __init__(self, inputs: TInputs) -> None:
        super().__init__(inputs, inputs.sd, inputs.sd2)
        if inputs.two_samples:
            self.method = "Welch's t-test"
            share = (self.sd / self.std_error) ** 2 / self.n
            share2 = (self.sd2 / self.std_error) ** 2 / self.n2
            self.df = maximum(1 / (share**2 / (self.n - 1) + share2**2 / (self.n2 - 1)), 1.0)
        else:
            self.method = f"{inputs.design} t-test"
            self.df = self.n - 1


class PooledTTest(MeanTest):
    symbol = "t"
    method = "pooled t-test"

    def __init__(self, inputs: TInputs) -> None:
        self.df = inputs.n + inputs.n2 - 2
        self.pooled_sd = pooled_sd(inputs)
        super().__init__(inputs, inputs.sd, inputs.sd2)

    def _std_error(self) -> Value:
        return self.pooled_sd * sqrt(1 / self.n + 1 / self.n2)

    @property
    def effect_size(self) -> Value:
        return self.shift / self.pooled_sd


def pooled_sd(inputs: TInputs) -> Value:
    """The root of the variances' mean, weighted by n − 1. A sample of one value adds nothing."""
    df = inputs.n + inputs.n2 - 2
    samples = [(inputs.sd, inputs.n), (inputs.sd2, inputs.n2)]
    return hypot(*(where(n > 1, sd * sqrt((n - 1) / df), 0.0) for sd, n in samples))


def constraints(inputs: TInputs) -> Faults:
    if inputs.sd is not None and inputs.n is not None:
        constant = (inputs.sd < TINY) & (inputs.n > 1)
        if inputs.sd2 is not None:
            constant = constant & (inputs.sd2 < TINY)
        yield SD, constant, "a positive number: constant data cannot be tested"


def cases(inputs: TInputs) -> Cases:
    refuse_relative_null(inputs)
    yield from no_data(inputs)
    if inputs.equal_var and inputs.two_samples:
        too_few = "too few values: a pooled t-test needs an n of at least 3 in all."
        yield inputs.n + inputs.n2 < 3, too_few
        yield from unusable_sd(inputs, pooled_sd(inputs))
        yield True, PooledTTest
    else:
        too_few = "too few values: a t-test needs an n of at least 2 in each sample."
        yield smaller_n(inputs) < 2, too_few
        yield from unusable_sd(inputs, inputs.larger_sd)
        yield True, TTest


def power(inputs: PowerInputs) -> PowerModel:
    return TPower(inputs)


DEFINITION = TestDefinition(
    name="ttest",
    help="Test a mean, pairs, or two means (Welch), with Student's t.",
    examples=[
        "hyptest ttest --xbar 62.6 --sd 15.8 --n 24 --mu0 75",
        "hyptest ttest trial.csv --column score --group arm",
    ],
    inputs=TInputs,
    summaries=[XBAR, SD, N],
    summaries2=[XBAR2, SD2, N2],
    options=[MU0, *COMPARISON_OPTIONS, ALPHA, ALTERNATIVE, EQUAL_VAR],
    takes_pairs=True,
    for_more_groups="For more groups, use anova.",
    cases=comparing_means(cases),
    wording=mean_wording,
    constraints=constraints,
    power=power,
)
