"""What the tests of one proportion or two share, their score intervals, and the z-test."""

import math
from collections.abc import Callable
from functools import cached_property
from itertools import count

from hyptest_cli.numerics.elementwise import Value, exp, hypot, maximum, minimum, sqrt, where
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.significance.inputs import SuccessInputs
from hyptest_cli.significance.options import GREATER, LESS, TWO_SIDED
from hyptest_cli.significance.pivots import Pivot, isf, log_sf
from hyptest_cli.significance.proportion_measures import FEW_EXPECTED, cohens_h
from hyptest_cli.significance.result import ALPHA_TOLERANCE, Ends, Remarks, SampleRow, TestResult
lazy from hyptest_cli.significance.methods.equivalent_counts import least_p_of_counts

ROUGH_P = f"An expected count is under {FEW_EXPECTED}, so this p-value is rough."


class ProportionInputs(SuccessInputs):
    p0: Value = 0.5
    method: str = "auto"
    correct: bool = False

    @property
    def least_expected(self) -> Value:
        """The least count of successes or of failures that the null expects in a sample."""
        if not self.two_samples:
            return self.n * minimum(self.p0, 1 - self.p0)
        successes, total = self.successes + self.successes2, self.n + self.n2
        return minimum(self.n, self.n2) * minimum(successes, total - successes) / total


def size_for_separation(tail_alpha: float) -> int:
    """The least n at which two samples of n can reach α in an exact test.

    Their most extreme arrangement is one of C(2n, n), all equally likely under the null.
    """
    return next(n for n in count(1) if math.comb(2 * n, n) * tail_alpha >= 1 - ALPHA_TOLERANCE)


def wilson_interval(k: Value, n: Value, z: Value, correction: float) -> Ends:
    """The score interval of Wilson (1927) for k successes in n trials.

    It holds each p that a z-test with the critical value z would not reject. So its ends are the
    roots of the quadratic (k − np)² = z² np(1 − p). A continuity correction moves k outwards for
    each end. The lower root is found from the product of the two, k² / (n (n + z²)), because the
    usual formula would cancel.
    """

    def root(successes: Value, signed_z: Value) -> Value:
        successes, z_squared = minimum(maximum(successes, 0.0), n), signed_z * signed_z
        centre = successes + z_squared / 2
        radius = abs(signed_z) * sqrt(successes * (n - successes) / n + z_squared / 4)
        lower = successes * successes / n / maximum(centre + radius, TINY)
        return where(signed_z < 0, lower, minimum((centre + radius) / (n + z_squared), 1.0))

    low, high = root(k - correction, -z), root(k + correction, z)
    return where(k == 0, 0.0, low), where(k == n, 1.0, high)


class ProportionTest(TestResult):
    """What the approximate and the exact tests share. The standard error is that under the null."""

    inputs: ProportionInputs
    correction = 0.0  # for continuity, in counts

    def __init__(self, inputs: ProportionInputs) -> None:
        super().__init__(inputs)
        self.first = inputs.successes / self.n
        if inputs.two_samples:
            self.second = inputs.successes2 / self.n2
            self.estimate, self.null_value = self.first - self.second, 0.0
            self.step = 1 / self.n + 1 / self.n2  # by which one count moves the estimate
            null_p = (inputs.successes + inputs.successes2) / (self.n + self.n2)
        else:
            self.second = null_p = inputs.p0
            self.estimate, self.null_value = self.first, inputs.p0
            self.step = 1 / self.n
        self.null_proportion = null_p
        self.std_error = sqrt(null_p * (1 - null_p)) * sqrt(self.step)

    @property
    def effect_size(self) -> Value:
        return cohens_h(self.first, self.second)

    @cached_property
    def interval(self) -> Ends:
        """Wilson's interval, or for a difference the hybrid score interval of Newcombe (1998).

        That takes each sample's distance to the end of its own Wilson interval, on the side that
        moves the difference the same way, and adds the two in quadrature.
        """
        inputs, z = self.inputs, isf(self.inputs.tail_alpha, None)
        low, high = wilson_interval(inputs.successes, self.n, z, self.correction)
        if not inputs.two_samples:
            return self.interval_ends(low, high, 0.0, 1.0)
        low2, high2 = wilson_interval(inputs.successes2, self.n2, z, self.correction)
        sign = where(z < 0, -1.0, 1.0)
        down = sign * hypot(self.first - low, high2 - self.second)
        up = sign * hypot(high - self.first, self.second - low2)
        ends = maximum(self.estimate - down, -1.0), minimum(self.estimate + up, 1.0)
        return self.interval_ends(*ends, -1.0, 1.0)

    def least_p_of_equivalence(self, log_ps: Callable[..., Ends]) -> Value:
        return least_p_of_counts(self.inputs, log_ps)

    def data(self) -> list[SampleRow]:
        inputs = self.inputs
        rows = [SampleRow(self.group, self.n, [int(inputs.successes), self.first])]
        if inputs.two_samples:
            rows.append(SampleRow(self.group2, self.n2, [int(inputs.successes2), self.second]))
        return rows


class ProportionZTest(ProportionTest, Pivot):
    """The score test. Its continuity correction takes half a count off the shift, down to 0."""

    disagreement = "the test pools the samples' variance, and Newcombe's interval does not"

    def __init__(self, inputs: ProportionInputs) -> None:
        super().__init__(inputs)
        self.method = f"z-test of {'two proportions' if inputs.two_samples else 'a proportion'}"
        if inputs.correct:
            self.correction = 0.5
            self.method += ", with continuity correction"
        shift = self.first - self.second
        size = maximum(abs(shift) - self.correction * self.step, 0.0)
        self.statistic = where(shift < 0, -size, size) / self.std_error

    @property
    def least_p(self) -> Value:
        """The p-value of the most extreme counts in samples of these sizes."""
        shift: Value
        if self.inputs.two_samples:  # one sample all successes, and the other all failures
            shift, std_error = 1.0, 1 / sqrt(self.n + self.n2)
        else:
            p0 = self.inputs.p0
            shift = {LESS: p0, GREATER: 1 - p0, TWO_SIDED: maximum(p0, 1 - p0)}[self.side]
            std_error = self.std_error
        largest = maximum(shift - self.correction * self.step, 0.0) / std_error
        return exp(log_sf(largest, None)) * (2 if self.side == TWO_SIDED else 1)

    @property
    def margin(self) -> Value:
        return super().margin + self.correction * self.step

    def remarks(self) -> Remarks:
        yield from super().remarks()
        yield self.inputs.least_expected < FEW_EXPECTED, f"{ROUGH_P} The method 'exact' is not."
