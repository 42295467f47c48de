"""The positions that a threshold can take on counts or on labelled scores.

On a discrete line, a threshold changes the rule only when it passes a value that can occur. So its
distinct positions can be numbered in ascending order, and a search can work on those whole numbers
without knowing which kind of line it is on.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.interval_rule import IntervalRule
from hyptest_cli.decision.models.scalar.cells import log_cell_masses, rule_on_cells
from hyptest_cli.decision.models.scalar.grid import Grid
from hyptest_cli.decision.models.scalar.model import ScalarModel
from hyptest_cli.decision.models.scores.distribution import LabelledScores
from hyptest_cli.decision.models.scores.model import ScoresModel, ScoresRule
from hyptest_cli.numerics.tolerances import LOG_UNDERFLOW
from hyptest_cli.numerics.types import Floats, Ints


class Positions(ABC):
    """Numbered from `first`, which has no probability below it, to `last`, with none above."""

    first: int
    last: int

    @abstractmethod
    def position_of(self, cut: float) -> int: ...

    @abstractmethod
    def masses(self, positions: Ints) -> Floats:
        """The probabilities below, between and above ascending positions, as (cells, states)."""

    @abstractmethod
    def rule(self, positions: Sequence[int], choice: Floats) -> IntervalRule:
        """The rule with thresholds at these positions, which lie strictly inside the range."""

    def log_likelihoods_at_ends(self) -> tuple[Floats, Floats] | None:
        """For the low end and the high end: (2, states), at the outermost point and the next.

        None if these say nothing of how the likelihood ratios run in the tails.
        """
        return None


def threshold_positions(model: Model) -> Positions | None:
    """None unless the model's statistic is a count or a score."""
    if isinstance(model, ScoresModel):
        return _ScorePositions(model.data)
    if isinstance(model, ScalarModel) and model.discrete:
        return _CountPositions(model.grid)
    return None


class _CountPositions(Positions):
    """Position k is just below the count k. The range ends where every probability underflows."""

    def __init__(self, grid: Grid) -> None:
        self.distributions = grid.distributions
        counts = grid.points.y
        log_largest = np.max([dist.log_density(counts) for dist in self.distributions], axis=0)
        likely = np.flatnonzero(log_largest > LOG_UNDERFLOW)
        self._log_likelihoods = grid.points.log_likelihoods[likely]
        # The grid has gaps, so the range goes on to its next point at each end.
        self.first = int(counts[max(int(likely[0]) - 1, 0)])
        self.last = int(counts[min(int(likely[-1]) + 1, len(counts) - 1)]) + 1

    def position_of(self, cut: float) -> int:
        return min(max(int(cut), self.first), self.last)

    def masses(self, positions: Ints) -> Floats:
        return np.exp(log_cell_masses(self.distributions, positions.astype(float)))

    def rule(self, positions: Sequence[int], choice: Floats) -> IntervalRule:
        return rule_on_cells(self.distributions, np.array(positions, dtype=float), choice)

    def log_likelihoods_at_ends(self) -> tuple[Floats, Floats] | None:
        if len(self._log_likelihoods) < 2:
            return None
        return self._log_likelihoods[[0, 1]], self._log_likelihoods[[-1, -2]]


class _ScorePositions(Positions):
    """The corners of the empirical ROC. Any other threshold errs more than one of them."""

    def __init__(self, data: LabelledScores) -> None:
        self.data = data
        self.sizes = [len(scores) for scores in data.scores]
        corners = np.vstack([[0, 0], np.column_stack(data.corners)])
        is_new = np.append(True, np.diff(corners.sum(axis=1)) > 0)
        self.counts_below = corners[is_new]  # (positions, 2): the scores of each label
        self.first, self.last = 0, len(self.counts_below) - 1

    def position_of(self, cut: float) -> int:
        below = sum(scores.searchsorted(cut) for scores in self.data.scores)
        return int(self.counts_below.sum(axis=1).searchsorted(below))

    def masses(self, positions: Ints) -> Floats:
        return np.diff([[0, 0], *self.counts_below[positions], self.sizes], axis=0) / self.sizes

    def rule(self, positions: Sequence[int], choice: Floats) -> IntervalRule:
        cuts = [self.data.cut_at(self.counts_below[position].tolist()) for position in positions]
        return ScoresRule(self.data, np.array(cuts), choice)
