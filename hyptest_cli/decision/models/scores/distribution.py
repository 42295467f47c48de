"""Labelled scores, and the distribution that they give to each of the two labels.

Raw scores cannot serve as likelihoods, since most values occur once and under one label. So the
line is cut into the pools of an isotonic regression (`isotonic.py`), and a score's likelihood under
a label is the share of that label's scores in its pool. Any new score then has a likelihood ratio,
and the ratio never falls as the score rises.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.decision.models.scores.isotonic import lower_hull
from hyptest_cli.decision.models.scores.roc import (
    Corners,
    area_under_roc,
    corners_of_subset,
    find_corners,
)
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.numerics.types import Bools, Floats, Ints

_DECIMALS = Context(prec=40)  # Derived: more than twice the 17 digits that a float can need.


class Pools(NamedTuple):
    cuts: Floats  # ascending; a score on a cut is in the pool above
    counts: Ints  # (pools, 2), with a strictly rising share of the second label


@dataclass(frozen=True)
class LabelledScores:
    """`scores` holds an ascending array for each label. High scores point to the second."""

    scores: Sequence[Floats]
    corners: Corners
    column: str = "score"  # the scores' name in their file
    notes: Sequence[str] = ()  # on that file

    def observation_model(self) -> ObservationModel:
        return ObservationModel([PooledScores(self, 0), PooledScores(self, 1)])

    def keeping(self, kept: Sequence[Bools]) -> LabelledScores:
        """The scores that a mask for each label selects, without ranking them again."""
        scores = [np.compress(mask, of_label) for mask, of_label in zip(kept, self.scores)]
        return replace(self, scores=scores, corners=corners_of_subset(self.corners, *kept))

    def finite_range(self) -> tuple[float, float]:
        """The least and the greatest finite score, or zeros if there is none."""
        ends: list[float] = []
        for scores in self.scores:
            finite = scores[scores.searchsorted(-np.inf, "right") : scores.searchsorted(np.inf)]
            if len(finite):
                ends += [float(finite[0]), float(finite[-1])]
        return min(ends, default=0.0), max(ends, default=0.0)

    @cached_property
    def rank_auc(self) -> float:
        low, high = self.scores
        return area_under_roc(low, high, self.corners)

    @cached_property
    def pools(self) -> Pools:
        hull = lower_hull(self.corners)
        cuts = [self.cut_at(vertex) for vertex in hull[1:-1]]
        return Pools(np.array(cuts, dtype=float), np.diff(hull, axis=0))

    def cut_at(self, counts_below: Sequence[int]) -> float:
        """The threshold with this many scores of each label below it, midway between two scores."""
        labels = list(zip(self.scores, counts_below))
        below = max(float(scores[count - 1]) for scores, count in labels if count > 0)
        above = min(float(scores[count]) for scores, count in labels if count < len(scores))
        return _cut_between(below, above)


def ranked(low: Floats, high: Floats) -> LabelledScores:
    """`high` is of the label that high scores point to. Both arrays are sorted in place."""
    low.sort()
    high.sort()
    return LabelledScores([low, high], find_corners(low, high))


def _cut_between(below: float, above: float) -> float:
    """A finite t with below < t ≤ above: the midpoint, where there is one.

    It is taken in decimals, so that between 0.1 and 0.2 it is 0.15 and not 0.15000000000000002.
    """
    if math.isinf(below):
        return above if math.isfinite(above) else 0.0
    if math.isinf(above):
        return min(below + max(1.0, abs(below)), sys.float_info.max)
    total = _DECIMALS.add(Decimal(repr(below)), Decimal(repr(above)))
    middle = float(_DECIMALS.divide(total, 2))
    return middle if middle > below else above


class PooledScores(Distribution):
    """The scores of one label. Draws resample them, and a likelihood is that of a score's pool."""

    def __init__(self, data: LabelledScores, label: int) -> None:
        self.data, self.label, self.scores = data, label, data.scores[label]

    def log_density(self, y: Floats) -> Floats:
        cuts, counts = self.data.pools
        log_shares = np.log(counts[:, self.label] / len(self.scores))
        return log_shares[np.searchsorted(cuts, y, "right")]

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.choice(self.scores, count)

    def describe(self) -> str:
        count, low, high = len(self.scores), self.scores[0], self.scores[-1]
        return f"{count:,} scores from {low:.6g} to {high:.6g}" if count > 1 else f"score {low:.6g}"
