"""The exact binomial test of one proportion, and Fisher's exact test of two.

In both the statistic is the first sample's number of successes. Under the null it is binomial, or,
given the total of both samples' successes, hypergeometric. `null_distributions/counts.py` has the
p-values and critical counts of either.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.special import expit

from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.special.beta_quantile import beta_log_odds
from hyptest_cli.significance.methods.proportions import (
    ProportionInputs,
    ProportionTest,
    size_for_separation,
)
from hyptest_cli.significance.null_distributions.counts import (
    Binomial,
    CountDistribution,
    Hypergeometric,
    NoncentralHypergeometric,
    least_fisher_p,
)
from hyptest_cli.significance.options import GREATER, LESS
from hyptest_cli.significance.result import Curve, Ends, Remarks

# Tuned: among many tests, at most so many different notes say what size is needed. Each costs a
# pass over the rows.
_MOST_SIZE_NOTES = 20
# Tuned: keeps a ratio of logs that is whole but for rounding from being rounded up.
_WHOLE_TOLERANCE = 1e-12


def on_distinct(compute: Callable[..., Value], *arguments: Value) -> Value:
    """`compute(*arguments)`, evaluated once for each distinct row: many tests share their counts.

    The arguments broadcast to the shape (tests,), which is the last axis of the result.
    """
    table = np.array(np.broadcast_arrays(*map(np.atleast_1d, arguments)), dtype=float)
    varying = 1 + np.flatnonzero(np.ptp(table[1:], axis=1))
    order = np.lexsort(table[[0, *varying]])
    table = table[:, order]
    is_new = np.append(True, np.diff(table).any(axis=0))
    places = np.empty(len(order), np.intp)
    places[order] = is_new.cumsum() - 1
    return np.asarray(compute(*table[:, is_new]))[..., places]


class ExactTest(ProportionTest):
    symbol = "successes"

    def __init__(self, inputs: ProportionInputs, distribution: CountDistribution) -> None:
        super().__init__(inputs)
        self.statistic, self.distribution = inputs.successes, distribution
        self._log_p: dict[str, Value] = {}

    def log_p(self, side: str) -> Value:
        def compute(successes: Value, *parameters: Value) -> Value:
            return type(self.distribution)(*parameters).log_p(successes, side)

        if side not in self._log_p:
            self._log_p[side] = on_distinct(compute, self.statistic, *self.distribution.parameters)
        return self._log_p[side]

    @cached_property
    def critical_statistics(self) -> Ends:
        def compute(alpha: Value, *parameters: Value) -> Value:
            return type(self.distribution)(*parameters).critical_counts(alpha, self.side)

        low, high = on_distinct(compute, self.alpha, *self.distribution.parameters)
        return self.distribution.possible(low, high)

    @property
    def least_p(self) -> Value:
        return self.distribution.least_p(self.side)

    def null_curve(self) -> Curve:
        return self.distribution.curve(self.statistic)


class BinomialTest(ExactTest):
    method = "exact binomial test"
    disagreement = (
        "the test sums all counts no likelier than this one, "
        "and the Clopper-Pearson interval leaves α/2 in each tail"
    )

    def __init__(self, inputs: ProportionInputs) -> None:
        super().__init__(inputs, Binomial(inputs.n, inputs.p0))

    @property
    def critical_estimates(self) -> Ends:
        low, high = self.critical_statistics
        return low / self.n, high / self.n

    @cached_property
    def interval(self) -> Ends:
        """The interval of Clopper and Pearson (1934).

        Its lower end is the p at which k or more successes have the tail's α, a quantile of
        Beta(k, n − k + 1). Its upper end is the same for the failures. Both are found as log odds,
        which keep their digits near 0 and near 1.
        """

        def lower_log_odds(k: Value) -> Value:
            shapes = np.maximum(k, 1), self.n - k + 1
            log_odds = on_distinct(beta_log_odds, *shapes, self.inputs.tail_alpha)
            return np.where(k == 0, -np.inf, log_odds)

        successes, failures = self.statistic, self.n - self.statistic
        low = 0.0 if self.side == LESS else expit(lower_log_odds(successes))
        return low, 1.0 if self.side == GREATER else expit(-lower_log_odds(failures))

    def _least_useful_n(self) -> Value:
        """The least n at which all successes, or all failures, would reject."""
        p0 = self.inputs.p0
        log_chances = {GREATER: np.log(p0), LESS: np.log1p(-p0)}
        log_rarer = log_chances.get(self.side, np.minimum(*log_chances.values()))
        alpha = np.where(p0 == 0.5, self.inputs.tail_alpha, self.alpha)  # at 1/2 both ends count
        least = np.ceil(np.log(alpha) / log_rarer - _WHOLE_TOLERANCE)
        return least + np.zeros_like(self.distribution.mean)

    def remarks(self) -> Remarks:
        yield from super().remarks()
        needed = self._least_useful_n()
        too_few = self.n < needed
        for size in np.unique(needed[too_few])[:_MOST_SIZE_NOTES]:
            hint = f"It needs at least {size:,.0f}."
            yield too_few & (needed == size), f"No result of so few trials can reach α. {hint}"


class FisherTest(ExactTest):
    method = "Fisher's exact test"
    disagreement = "the test is exact, and Newcombe's interval is an approximation"

    def __init__(self, inputs: ProportionInputs) -> None:
        totals = inputs.n, inputs.n2, inputs.successes + inputs.successes2
        self.is_central = inputs.null_value is None
        if self.is_central:
            super().__init__(inputs, Hypergeometric(*totals))
        else:  # the null value is an odds ratio
            super().__init__(inputs, NoncentralHypergeometric(*totals, inputs.null_value))

    @property
    def least_p(self) -> Value:
        """That of one sample all successes, and the other all failures."""
        if not self.is_central:
            high = self.inputs.replace(successes=self.n, successes2=0.0)
            low = self.inputs.replace(successes=0.0, successes2=self.n2)
            return np.minimum(FisherTest(high).p_value, FisherTest(low).p_value)
        return least_fisher_p(self.n, self.n2, self.side)

    @property
    def critical_estimates(self) -> Ends:
        low, high = self.critical_statistics
        mean = self.distribution.mean
        return (low - mean) * self.step, (high - mean) * self.step

    def remarks(self) -> Remarks:
        yield from super().remarks()
        tail_alphas = self.inputs.tail_alpha + np.zeros_like(self.distribution.mean)
        too_few = self.distribution.cannot_reach(self.alpha, self.side)
        if not self.is_central:
            yield too_few, "No table with these totals can reach α."
            return
        for tail_alpha in np.unique(tail_alphas[too_few])[:_MOST_SIZE_NOTES]:
            size = size_for_separation(tail_alpha)
            hint = f"It needs at least {size} a sample, with {size} successes and {size} failures."
            sentence = f"No table with these totals can reach α. {hint}"
            yield too_few & (tail_alphas == tail_alpha), sentence
