"""The way into the package: both tails of a sum of independent terms.

    summands = Summands.of([term._replace(draws=30)])
    IndependentSum(summands, scale=summands.spread, tolerance=1e-9).log_tails(4.5)

`Summands` comes first so that a caller can choose the scale and the tolerance from it, and can
choose the same ones for several sums that must agree on their ties.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.convolution.spectrum import combine_small_tables
from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.convolution.tilt import Cumulants
from hyptest_cli.numerics.convolution.tilted_tail import Estimate
from hyptest_cli.numerics.convolution.upper_tail import LOG_LARGE, LOG_REMOTE, UpperTail
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.types import Floats

ACCURACY = 1e-4  # relative, of each probability down to 1e-30, as the manual states
# Derived: each draw adds a rounding error of about 1e-16, so these add up to a few 1e-6.
MAX_DRAWS = 10**10

# Tuned: with more terms than this, small tables are combined once, to save a call for each.
_MANY_TERMS = 100
# Tuned: a sum's own scale is at least this share of the caller's, even if the sum is constant.
_LEAST_SCALE = 1e-3
# Tuned: moments ignore how far a value lies beyond this distance plus this many interquartile
# ranges from the median. The first suits terms of order one.
_CLIP_DISTANCE, _CLIP_RANGES = 50, 5


class Summands(NamedTuple):
    """The terms of a sum, each of mass 1, with rough measures that exist even for heavy tails."""

    terms: list[Term]
    draws: int
    centre: float
    spread: float
    magnitude: float  # the expected sum of the atoms' absolute values, which sets their rounding

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Summands:
        """Equal terms become one, with the draws of all."""
        by_content: dict[bytes, Term] = {}
        for term in terms:
            _check(term)
            arrays = term.atoms, term.log_atoms, term.values, term.log_density
            key = b"|".join(array.tobytes() for array in arrays)
            earlier = by_content[key].draws if key in by_content else 0
            by_content[key] = term._replace(draws=term.draws + earlier)
        distinct = list(by_content.values())
        if len(distinct) > _MANY_TERMS:
            distinct = list(combine_small_tables(distinct))
        centre, variance, magnitude = sum(map(_clipped_moments, distinct), np.zeros(3)).tolist()
        draws = sum(term.draws for term in terms)
        return cls(distinct, draws, centre, math.sqrt(variance), magnitude)


class IndependentSum:
    """Thresholds will range over about `scale`, and an atom within `tolerance` of one is on it.

    If the caller will multiply the tails by a probability, `log_weight` is its log. It serves only
    to tell which tails end up too small to be held to the accuracy.
    """

    def __init__(
        self, summands: Summands, scale: float, tolerance: float, log_weight: float = 0.0
    ) -> None:
        self.summands, self.log_weight = summands, log_weight
        scale = max(summands.spread, _LEAST_SCALE * scale)
        # The upper tail of the sum is under +1, and that of its negative under −1.
        self.sides = {
            side: UpperTail([term.affine(side) for term in summands.terms], scale, tolerance)
            for side in (1, -1)
        }

    def is_enumerated(self, side: int = 1) -> bool:
        """Whether all the atoms are listed, so that tails are exact but for rounding."""
        return self.log_weight == -math.inf or self.sides[side].all_atoms is not None

    def rough_quantile(self, log_tail: float) -> tuple[float, float]:
        """A threshold with about this weighted upper tail, and a first step for a search."""
        cumulants = Cumulants.of(self.summands.terms)
        return cumulants.rough_quantile(log_tail - self.log_weight, self.summands.spread)

    def log_tails(self, t: float, budget: float = math.inf) -> Floats | None:
        """log P(S < t), log P(S = t) and log P(S > t); or None if the accuracy cannot be met.

        The smaller tail is computed, and the larger is what remains, unless an atom on t holds so
        much of the mass that both are small. With a `budget`, `OverBudget` is raised in place of
        any refinement that needs more frequencies than that.
        """
        if self.log_weight == -math.inf:
            return np.full(3, -np.inf)
        side = 1 if t >= self.summands.centre else -1
        smaller, opposite = self.sides[side].estimate(side * t, budget), None
        if smaller.at_or_above > LOG_LARGE:
            opposite = self.sides[-side].estimate(-side * t, budget)
            if smaller.above > LOG_LARGE:
                side, smaller, opposite = -side, opposite, smaller
        log_smaller = self._accepted(smaller)
        if log_smaller is None:
            return None
        if opposite is not None and smaller.at_or_above > LOG_LARGE:
            log_opposite = self._accepted(opposite)
        else:
            log_opposite = float(log_complement(np.logaddexp(smaller.at, log_smaller)))
        if log_opposite is None:
            return None
        return np.array([log_opposite, smaller.at, log_smaller])[::side]

    def _accepted(self, estimate: Estimate) -> float | None:
        """The log tail if it is accurate or remote. A remote one under its own error is 0."""
        if estimate.within(ACCURACY):
            return estimate.above
        if self.log_weight + max(estimate.above, estimate.error) < LOG_REMOTE:
            return estimate.above if estimate.within(1.0) else -math.inf
        return None


def _check(term: Term) -> None:
    """A term that floats could not hold must not reach the tilt, which would drop or spread it."""
    values, log_weights = term.nodes()
    if not (np.isfinite(values).all() and np.isfinite(log_weights.max(initial=-np.inf))):
        raise ComputationError(
            "a term of the sum has values or probabilities that floats cannot hold, so it cannot "
            "be convolved."
        )


def _clipped_moments(term: Term) -> Floats:
    """The mean, variance and `magnitude` of all the draws of a term, with far values clipped."""
    values, log_weights = term.nodes()
    weights, order = np.exp(log_weights), np.argsort(values)
    quartiles = np.searchsorted(weights[order].cumsum(), [0.25, 0.5, 0.75])
    lower, median, upper = values[order][quartiles]
    radius = _CLIP_DISTANCE + _CLIP_RANGES * (upper - lower)
    deviations = np.clip(values - median, -radius, radius)
    mean = weights @ deviations
    magnitude = np.exp(term.log_atoms) @ np.abs(term.atoms)
    return term.draws * np.array([median + mean, weights @ (deviations - mean) ** 2, magnitude])
