"""The ratio r of two means, by Fieller's method: a test that mean − r · mean2 is 0."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, hypot, log, maximum, sqrt, where
from hyptest_cli.numerics.tolerances import EPSILON
from hyptest_cli.significance.bisection import bisect
from hyptest_cli.significance.comparisons import MARGINS, RATIO, refuse_odds_of_means
from hyptest_cli.significance.definition import Cases
from hyptest_cli.significance.equivalence import with_comparisons
from hyptest_cli.significance.methods.means import MeanInputs, MeanTest
from hyptest_cli.significance.methods.preconditions import no_data
from hyptest_cli.significance.pivots import Pivot, log_sf
from hyptest_cli.significance.result import Ends, Remarks, SampleRow

# Derived: of a mean or an sd to the second mean. Its square and the interval's search stay finite.
_LARGEST_RATIO = 1e100


class MeanRatio(Pivot):
    """Its variances, pooled or not, and its kind of statistic are the difference's."""

    inputs: MeanInputs
    disagreement = ""
    is_welch = False

    def __init__(self, test: Callable[[Any], MeanTest], inputs: MeanInputs) -> None:
        super().__init__(inputs)
        self.difference = difference = test(inputs)
        self.method, self.symbol = f"{difference.method} of a ratio", difference.symbol
        mean2 = inputs.second_mean
        # The standard errors of the two means, in units of the second mean.
        self.error, self.error2 = (error / abs(mean2) for error in self._errors())
        first = mean2 + difference.estimate if inputs.paired else inputs.xbar + inputs.excess
        self.estimate = first / mean2
        self.null_value = 1.0 if inputs.null_value is None else inputs.null_value
        self.std_error, self.df = self._error_and_df(self.null_value)
        self.statistic = (difference.estimate / mean2 + (1 - self.null_value)) / self.std_error

    def _errors(self) -> tuple[Value, Value]:
        difference, pooled = self.difference, getattr(self.difference, "pooled_sd", None)
        self.is_welch = difference.df is not None and pooled is None
        sd, sd2 = (difference.sd, difference.sd2) if pooled is None else (pooled, pooled)
        return sd / sqrt(self.n), sd2 / sqrt(self.n2)

    def _error_and_df(self, ratio: Value) -> tuple[Value, Value]:
        error = maximum(hypot(self.error, ratio * self.error2), math.ulp(0.0))
        if not self.is_welch:
            return error, self.difference.df
        share = (self.error / error) ** 2
        return error, 1 / (share**2 / (self.n - 1) + (1 - share) ** 2 / (self.n2 - 1))

    def _accepts(self, ratio: Value) -> Value:
        error, df = self._error_and_df(ratio)
        return log_sf(abs(self.estimate - ratio) / error, df) > log(self.inputs.tail_alpha)

    @cached_property
    def _unbounded(self) -> Value:
        """Whether the second mean could be 0, so that no ratio is too large to accept."""
        df = self.n2 - 1 if self.is_welch else self.df
        return log_sf(1 / maximum(self.error2, EPSILON), df) >= log(self.inputs.tail_alpha)

    @cached_property
    def interval(self) -> Ends:
        """The ratios that are not rejected. Welch's degrees of freedom vary with the ratio."""
        scale = self._error_and_df(self.estimate)[0]

        def ratio(u: Value) -> Value:  # maps (−1, 1) to the whole line
            return self.estimate + scale * u / (1 + EPSILON - abs(u))

        low, high = (ratio(bisect(lambda u: self._accepts(ratio(u)), 0.0, end)) for end in (-1, 1))
        low, high = where(self._unbounded, -math.inf, low), where(self._unbounded, math.inf, high)
        return self.interval_ends(low, high, -math.inf, math.inf)

    def data(self) -> list[SampleRow]:
        return self.difference.data()

    def remarks(self) -> Remarks:
        yield from self.difference.remarks()
        yield (
            self._unbounded,
            "The second mean could be 0, so the ratio has no bounds or sure sign.",
        )


class PairedMeanRatio(MeanRatio):
    """The one-sample test of x − r · y.

    Its variance is (1 − r)(var x − r var y) + r var(x − y), since the last holds the covariance.
    """

    def _errors(self) -> tuple[Value, Value]:
        return self.inputs.sd_of_firsts / sqrt(self.n), self.inputs.sd_of_seconds / sqrt(self.n)

    def _error_and_df(self, ratio: Value) -> tuple[Value, Value]:
        of_difference = self.difference.std_error / self.inputs.second_mean
        terms = [
            (1 - ratio) * self.error**2,
            (ratio - 1) * ratio * self.error2**2,
            ratio * of_difference**2,
        ]
        rounding = EPSILON * sum(map(abs, terms))  # all that is left if x is a multiple of y
        return sqrt(maximum(sum(terms), rounding)), self.difference.df

    def data(self) -> list[SampleRow]:
        inputs, mean2 = self.inputs, self.inputs.second_mean
        return [
            SampleRow(self.group, self.n, [self.estimate * mean2, inputs.sd_of_firsts]),
            SampleRow(self.group2, self.n, [mean2, inputs.sd_of_seconds]),
        ]


def comparing_means(cases: Callable[[Any], Cases]) -> Callable[[Any], Cases]:
    """The cases of a test of means, with ratios, margins and equivalence."""

    def with_ratio(inputs: MeanInputs) -> Cases:
        refuse_odds_of_means(inputs)
        if inputs.compare != RATIO:
            for name in MARGINS:
                if "%" in inputs.typed.get(name, "") and (inputs.paired or inputs.two_samples):
                    hint = "Give the data's units, or --compare ratio and a ratio such as 1.05."
                    raise InputError(f"a percentage is no difference of means. {hint}", name)
            yield from cases(inputs)
            return
        yield from no_data(inputs)
        yield inputs.second_mean == 0, "the second mean is 0, so there is no ratio."
        ratio = PairedMeanRatio if inputs.paired else MeanRatio
        for holds, case in cases(inputs):
            if isinstance(case, str):
                yield holds, case
                continue
            size = maximum(abs(inputs.xbar + inputs.excess), inputs.larger_sd)
            negligible = abs(inputs.second_mean) < size / _LARGEST_RATIO
            yield holds & negligible, "the second mean is too near 0 to give a ratio."
            yield holds, partial(ratio, case)  # type: ignore[arg-type]

    return with_comparisons(with_ratio, "mu0")
