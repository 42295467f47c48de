"""Score tests of a difference or a ratio of two proportions, at any null value.

The variance is taken at the likeliest proportions that the null allows: the method of Farrington
and Manning. The interval holds the null values that are not rejected.
"""

import math
from functools import cached_property

from hyptest_cli.numerics.elementwise import Value, maximum, sqrt, where
from hyptest_cli.numerics.tolerances import EPSILON, TINY
from hyptest_cli.significance.bisection import bisect
from hyptest_cli.significance.comparisons import RATIO
from hyptest_cli.significance.likeliest_proportions import (
    likeliest_with_difference,
    likeliest_with_ratio,
    on_path,
)
from hyptest_cli.significance.methods.proportions import ROUGH_P, ProportionInputs, ProportionTest
from hyptest_cli.significance.options import GREATER, LESS
from hyptest_cli.significance.pivots import Pivot, log_sf
from hyptest_cli.significance.proportion_measures import FEW_EXPECTED
from hyptest_cli.significance.result import Ends, Remarks

# Derived: e^100 is far beyond any ratio of proportions in samples of up to 1e15.
_LOG_RATIO_REACH = 100.0


class ScoreTest(ProportionTest, Pivot):
    disagreement = ""

    def __init__(self, inputs: ProportionInputs) -> None:
        super().__init__(inputs)
        self.counts = inputs.successes, self.n, inputs.successes2, self.n2
        self.is_ratio = inputs.compare == RATIO
        self.method = f"score test of a {inputs.compare} of proportions"
        self.null_value = 1.0 if inputs.null_value is None else inputs.null_value
        self.statistic, error = self.score(self.null_value, *self.counts)
        if self.is_ratio:
            finite = self.first / maximum(self.second, TINY)
            self.estimate, self.std_error = where(self.second > 0, finite, math.inf), None
        else:
            self.std_error = error

    def likeliest(self, null: Value, k: Value, n: Value, k2: Value, n2: Value) -> Ends:
        """The likeliest proportions that the null allows."""
        find = likeliest_with_ratio if self.is_ratio else likeliest_with_difference
        return find(k, n, k2, n2, null)

    def score(self, null: Value, k: Value, n: Value, k2: Value, n2: Value) -> Ends:
        """z, and its denominator."""
        p, p2 = self.likeliest(null, k, n, k2, n2)
        factor, offset = (null, 0.0) if self.is_ratio else (1.0, null)
        error = sqrt(maximum(p * (1 - p) / n + factor**2 * p2 * (1 - p2) / n2, TINY))
        return (k / n - factor * k2 / n2 - offset) / error, error

    def _end(self, sign: int) -> Value:
        if self.is_ratio:  # in the log of the ratio

            def accepts(log_ratio: Value) -> Value:
                return -sign * self.score(math.e**log_ratio, *self.counts)[0] <= self.quantile

            end = math.e ** bisect(accepts, -sign * _LOG_RATIO_REACH, sign * _LOG_RATIO_REACH)
            return where(self.second == 0, math.inf, end) if sign > 0 else end * (self.first > 0)

        def is_near(u: Value) -> Value:
            p, p2 = on_path(*self.counts, u)
            error = sqrt(p * (1 - p) / self.n + p2 * (1 - p2) / self.n2)
            return sign * (p - p2 - self.estimate) <= self.quantile * error + EPSILON * (p + p2)

        p, p2 = on_path(*self.counts, bisect(is_near, 0.0, sign))
        return p - p2

    @cached_property
    def interval(self) -> Ends:
        extremes = (0.0, math.inf) if self.is_ratio else (-1.0, 1.0)
        return self.interval_ends(self._end(-1), self._end(1), *extremes)

    @property
    def critical_estimates(self) -> Ends:
        return None, None  # the variance depends on both counts, not on the estimate alone

    @property
    def least_p(self) -> Value:
        """That of one sample all successes, and the other all failures."""
        high = self.score(self.null_value, self.n, self.n, 0.0, self.n2)[0]
        low = -self.score(self.null_value, 0.0, self.n, self.n2, self.n2)[0]
        z: Value = {GREATER: high, LESS: low}.get(self.side, maximum(high, low))
        return math.e ** log_sf(abs(z), None) * self.alpha / self.inputs.tail_alpha

    def remarks(self) -> Remarks:
        yield from super().remarks()
        yield self.inputs.least_expected < FEW_EXPECTED, ROUGH_P
