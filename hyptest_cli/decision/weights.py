"""The weighted-risk problem that every criterion comes down to.

With weights λ on the states and costs C, a rule's weighted risk is the integral over y of the
discriminant g_i(y) = Σ_j λ_j C[i, j] p_j(y) of the decision i that it takes at y. So the best rule
takes the decision of least discriminant at each y: the Bayes rule, if λ are the priors.

The discriminants are first formed as plain sums, which is quick. Decisions that those leave within
rounding of each other are then compared pair by pair with `Weights.margin`, in which the costs
that the two share never enter. That keeps the right decision where one state outweighs the others
by hundreds of decades, but costs the same either way.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Bools, Floats, Ints

type Exact = NDArray[np.object_]  # of fractions

# Derived: costs this close, relatively, are tied where exact arithmetic cannot judge. It covers
# the rounding of log likelihoods of up to a few thousand.
TIE = 1e-12
# Derived: plain sums this close, relatively or absolutely, are compared again. Both are far above
# what rounding and underflow can do to a sum.
_CLOSE, _NEAR_UNDERFLOW = 1e-9, 1e-290
# Derived: a thousand such terms add less than `_NEAR_UNDERFLOW`. Still smaller ones would be
# subnormal floats, on which a matrix product is many times slower.
_LOG_NEGLIGIBLE = -680.0
_LOOSE_TOLERANCE = 1e-3  # Tuned: with a larger one, the plain sums rule out no decision
# Tuned: above these numbers of states, it pays to drop those that cannot count.
_FEW_FOR_MARGINS, _FEW_FOR_SUMS = 8, 32


class Weights:
    """W[i, j] = λ_j C[i, j], for decision i and state j.

    λ is held in logarithms and need not sum to one. Each state's least cost is taken off, which
    changes no decision. `exact` is W in fractions, if it was typed so.
    """

    def __init__(self, log_priors: Floats, costs: Floats, exact: Exact | None = None) -> None:
        self.log_priors = log_priors
        self.costs = costs - costs.min(axis=0)
        self.exact = exact

    def margin(self, log_likelihoods: Floats, one: Ints | int, other: Ints | int) -> Floats:
        """For each observation, a number that is positive where `one` is the better decision.

        It is the log of the weighted cost that `one` saves in some states, over what it adds in
        the others. Between two states, it is log L − log τ or its negative.
        """
        saved = self.costs[other] - self.costs[one]
        log_priors = self.log_priors
        if len(log_priors) > _FEW_FOR_MARGINS:
            differs = saved.reshape(-1, len(log_priors)).any(axis=0)
            saved, log_priors = saved[..., differs], log_priors[differs]
            log_likelihoods = log_likelihoods[..., differs]
        sizes = log_priors + np.log(np.abs(saved))
        sizes -= sizes.max(axis=-1, keepdims=True, initial=-HUGE)  # equal weights add no rounding
        terms = log_likelihoods + sizes
        gain = log_sum(np.where(saved > 0, terms, -np.inf), axis=-1)
        loss = log_sum(np.where(saved < 0, terms, -np.inf), axis=-1)
        return np.where(gain == loss, 0.0, gain - loss)

    def margins_over_all(self, log_likelihoods: Floats, one: int) -> Floats:
        """`margin` over every decision, as (count, decisions), or ±∞ if one sum underflows.

        The savings and the additions are plain sums, unless both of them come near underflow.
        """
        largest, shares = self._scaled_costs
        joint = log_likelihoods + (self.log_priors + np.log(largest))
        joint -= joint.max(axis=1, keepdims=True)
        counts = (joint > _LOG_NEGLIGIBLE).any(axis=0)
        terms = np.where(joint > _LOG_NEGLIGIBLE, np.exp(joint), 0.0)[:, counts]
        saved = shares[:, counts] - shares[one, counts]
        gain, loss = terms @ np.maximum(saved, 0.0).T, terms @ np.maximum(-saved, 0.0).T
        margins = np.log(gain) - np.log(loss)
        faint = np.flatnonzero((gain + loss < _NEAR_UNDERFLOW / TIE).any(axis=0))
        margins[:, faint] = self.margin(log_likelihoods[:, None], one, faint)
        return margins

    @cached_property
    def _scaled_costs(self) -> tuple[Floats, Floats]:
        """Each state's largest cost, and the costs as shares of that."""
        largest = self.costs.max(axis=0)
        return largest, self.costs / np.where(largest > 0, largest, 1.0)

    def discriminants(self, log_likelihoods: Floats) -> Floats:
        """(count, decisions), each row in a unit of its own."""
        largest, shares = self._scaled_costs
        joint = np.add(log_likelihoods.T, (self.log_priors + np.log(largest))[:, None], order="C")
        top = joint.max(axis=0)
        joint -= np.where(top == -np.inf, 0.0, top)
        if len(joint) > _FEW_FOR_SUMS:
            counts = joint.max(axis=1, initial=-np.inf) > _LOG_NEGLIGIBLE
            if not counts.all():
                shares, joint = shares[:, counts], joint[counts]
            joint[joint < _LOG_NEGLIGIBLE] = -np.inf
        return (shares @ np.exp(joint, out=joint)).T

    def scaled(self) -> Floats:
        """λ_j C[i, j] as (decisions, states), over the largest of them unless all are 0."""
        log_weights = self.log_priors + np.log(self.costs)
        return np.exp(log_weights - max(log_weights.max(), -HUGE))

    def optimal(
        self, log_likelihoods: Floats, tolerance: float | Floats = TIE, g: Floats | None = None
    ) -> Bools:
        """Which decisions are best for each observation: (count, states) to (count, decisions).

        A decision whose margin is within `tolerance` of the best ties with it. A caller that has a
        quicker way to the discriminants passes them as `g`.
        """
        g = self.discriminants(log_likelihoods) if g is None else g
        least = g.min(axis=1)
        tied = g <= (least * (1 + _CLOSE + 2 * tolerance) + _NEAR_UNDERFLOW)[:, None]
        if np.ndim(tolerance):
            tied[np.asarray(tolerance) > _LOOSE_TOLERANCE] = True
        if np.count_nonzero(tied) > len(tied):
            close = np.flatnonzero(tied.sum(axis=1) > 1)
            slack = np.broadcast_to(tolerance, least.shape)[close]
            tied[close] = self._by_margins(log_likelihoods[close], tied[close], slack)
        return tied

    def _by_margins(self, log_likelihoods: Floats, tied: Bools, slack: Floats) -> Bools:
        """One pass over the candidates finds the best, and a second those that tie with it."""
        best = tied.argmax(axis=1)
        candidates = np.flatnonzero(tied.any(axis=0)).tolist()
        for decision in candidates[1:]:
            rows = np.flatnonzero(tied[:, decision] & (best != decision))
            best[rows[self.margin(log_likelihoods[rows], decision, best[rows]) > 0]] = decision
        for decision in candidates:
            rows = np.flatnonzero(tied[:, decision] & (best != decision))
            margins = self.margin(log_likelihoods[rows], best[rows], decision)
            tied[rows, decision] = margins <= slack[rows]
        return tied


class DeferredWeights(Weights):
    """Those of a rule that was found without them, worked out only if they are read."""

    def __init__(self, find_log_priors: Callable[[], Floats], costs: Floats) -> None:
        self._find_log_priors, self.costs, self.exact = find_log_priors, costs - costs.min(0), None

    @cached_property
    def log_priors(self) -> Floats:  # type: ignore[override]
        return self._find_log_priors()


def ratio_test(log_threshold: float, null: int) -> Weights:
    """Two states: decision 1 where log p_other / p_null exceeds the threshold, else decision 0."""
    log_priors = [0.0, -math.inf] if log_threshold == math.inf else [log_threshold, 0.0]
    order = [null, 1 - null]
    return Weights(np.array(log_priors)[order], 1 - np.eye(2)[:, order])
