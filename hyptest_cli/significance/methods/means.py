"""What the z-test and the t-tests share: a mean, or a difference of means, against `mu0`."""

import math
from functools import cached_property

from hyptest_cli.numerics.elementwise import Value, hypot, maximum, sqrt
from hyptest_cli.significance.definition import Wording
from hyptest_cli.significance.inputs import MomentInputs
from hyptest_cli.significance.options import MU0
from hyptest_cli.significance.pivots import Pivot
from hyptest_cli.significance.result import Ends, SampleRow


class MeanInputs(MomentInputs):
    mu0: Value = 0.0

    @property
    def design(self) -> str:
        if self.two_samples:
            return "two-sample"
        return "paired" if self.paired else "one-sample"

    @property
    def second_mean(self) -> Value:
        return self.mean_of_seconds if self.paired else self.xbar2 + self.excess2

    @property
    def larger_sd(self) -> Value:
        return maximum(self.sd, self.sd2) if self.two_samples else self.sd


def mean_wording(inputs: MeanInputs, sd_title: str = "sd") -> Wording:
    quantities = {
        "one-sample": "mean",
        "paired": "mean difference" if inputs.compare == "difference" else "ratio of means",
        "two-sample": f"{inputs.compare} of means",
    }
    return Wording(
        quantity=quantities[inputs.design],
        operator="−" if inputs.compare == "difference" else "/",
        std_error_remark="" if inputs.compare == "difference" else "under the null",
        effect_size="Cohen's d",
        sample_columns=["mean", sd_title],
    )


class MeanTest(Pivot):
    """The estimate less `mu0`, over the standard error that the two sds give it.

    Each mean is held in two parts (see `MomentInputs`). The large parts and `mu0` are subtracted
    first, which is exact when they are close, so the statistic keeps its digits at any offset.
    """

    inputs: MeanInputs
    disagreement = ""

    def __init__(self, inputs: MeanInputs, sd: Value, sd2: Value) -> None:
        super().__init__(inputs)
        self.sd, self.sd2 = sd, sd2
        large = inputs.xbar - inputs.xbar2 if inputs.two_samples else inputs.xbar
        small = inputs.excess - inputs.excess2
        self.null_value = inputs.mu0
        self.estimate = large + small
        self.shift = (large - inputs.mu0) + (small - inputs.residue(MU0))
        self.std_error = self._std_error()
        self.statistic = self.shift / self.std_error

    def _std_error(self) -> Value:
        first = self.sd / sqrt(self.n)
        return hypot(first, self.sd2 / sqrt(self.n2)) if self.inputs.two_samples else first

    @property
    def effect_size(self) -> Value:
        """Cohen's d. Its unit for two samples is the root mean square of their sds."""
        unit = hypot(self.sd, self.sd2) / math.sqrt(2) if self.inputs.two_samples else self.sd
        return self.shift / unit

    @cached_property
    def interval(self) -> Ends:
        low, high = self.estimate - self.margin, self.estimate + self.margin
        return self.interval_ends(low, high, -math.inf, math.inf)

    def data(self) -> list[SampleRow]:
        inputs = self.inputs
        name = None if inputs.paired else self.group
        rows = [SampleRow(name, self.n, [inputs.xbar + inputs.excess, self.sd])]
        if inputs.two_samples:
            rows.append(SampleRow(self.group2, self.n2, [inputs.xbar2 + inputs.excess2, self.sd2]))
        return rows
