"""The frontier of a model that samples, from one set of weighted draws.

Under each decision a draw has a cost in either group of states, and its best decision is that of
least τ × the first + the second. As τ falls, that decision changes at a few thresholds, and each
change moves some of the draw's weight from the second loss to the first. Sorting all the changes
and summing them gives the losses at every τ: with 0-1 costs, the weighted empirical ROC. No rule is
chosen here, so the draws have no noise to fit. Each batch gives a curve of its own, and the
standard errors come from their scatter.

Importance sampling serves only the thresholds near those that it aims at. So the draws are aimed at
a ladder of them, which runs out from τ = 1 into both tails. A small set, aimed at one rung, shows
where the next should be.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.analysis.frontier import Frontier, drawing_steps
from hyptest_cli.decision.criteria.search.threshold import ThresholdSearch
from hyptest_cli.decision.models.importance.batches import (
    BATCHES,
    SMALLEST_PROMISED,
    standard_error,
)
from hyptest_cli.decision.models.importance.cells import sum_by_cell
from hyptest_cli.decision.models.importance.draws import Draws, joined
from hyptest_cli.decision.models.select import sampler_of
from hyptest_cli.decision.weights import Weights
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.numerics.types import Bools, Floats, Ints
from hyptest_cli.progress import progress

# Tuned: the draws of a curve, a limit on draws × states, and the sets that they are made in.
_DRAWS, _MOST_ENTRIES, _SETS = 2**20, 2**23, 3
_MANY_STATES = 16  # Tuned: with more, the least that one set can hold already nears that limit
# Tuned: the draws for each state at one rung, the factor by which a loss falls from one rung to the
# next, and the most rungs in a tail.
_RUNG_DRAWS, _RUNG_FACTOR, _MOST_RUNGS = 2048, 1e-2, 8
_ALL_RUNGS = 64  # Tuned: a limit on rungs × states, since each rung adds tilts between all states
_ROUGHEST = 0.25  # Tuned: a point is left out if a relative standard error passes this


class _Changes(NamedTuple):
    """The changes of decision, by falling threshold. Each state's weights sum to 1 in a batch."""

    thresholds: Floats  # log τ
    steps: Floats  # (2, changes): how much the first loss rises, and the second falls
    batches: Ints
    least: Floats  # (batches, 2): the first loss before any change, and the second after all


class SampledFrontier:
    """A position on it is a number of changes made."""

    def __init__(self, search: ThresholdSearch) -> None:
        self.search, self.source = search, sampler_of(search.model)
        groups = np.array([search.first, ~search.first])
        self.lengths = np.maximum(
            groups * np.exp(search.log_priors) @ search.costs.max(axis=0), TINY
        )
        with progress("Tracing the curve", None) as advance:
            centre = search.weights(0.0)
            aims = [centre, *self._ladder(centre, 0, advance), *self._ladder(centre, 1, advance)]
            count = _SETS if len(search.first) <= _MANY_STATES else 1
            most, sets = min(_DRAWS, _MOST_ENTRIES // len(search.first)) // count, []
            for stream in range(1, count + 1):
                for block in self.source.draws(aims, stream, most):
                    sets.append(block)
                    advance(1)
        self.changes = _changes(search, joined(sets))
        thresholds = self.changes.thresholds
        is_tied = thresholds[1:] >= thresholds[:-1] - self.source.tie_tolerance
        # The positions between changes that do not tie, and the figures and log τ at each.
        self.corners = np.flatnonzero(
            np.concatenate([[True], ~is_tied, [True]])[: len(thresholds) + 1]
        )
        self.figures = np.stack(_running_sums(*self.changes.steps / BATCHES), axis=1)[self.corners]
        self.losses = self.figures[:, 0] + self.changes.least.mean(axis=0)
        self.log_thresholds = np.append(np.inf, thresholds)[self.corners]

    def _ladder(
        self, aim: Weights, group: int, advance: Callable[[float], None]
    ) -> Iterator[Weights]:
        """The weights at which this group's loss is ever smaller."""
        t, sign = 0.0, 1 - 2 * group
        rungs = min(_MOST_RUNGS, _ALL_RUNGS // len(self.search.first))
        for _ in range(rungs if self.source.aims_quickly else 0):
            advance(1)
            draws = joined(self.source.draws([aim], 0, _RUNG_DRAWS * len(self.search.first)))
            changes = _changes(self.search, draws)
            thresholds = changes.thresholds[::sign]
            losses = changes.steps[group, ::sign].cumsum() / BATCHES / self.lengths[group]
            beyond = np.count_nonzero(sign * thresholds > sign * t)
            if not beyond or losses[beyond - 1] < SMALLEST_PROMISED:
                return
            t = float(thresholds[np.searchsorted(losses, _RUNG_FACTOR * losses[beyond - 1])])
            if math.isinf(t):
                return
            yield (aim := self.search.weights(t))

    def positions(self, log_thresholds: Floats) -> Ints:
        """Of the best rules at these log τ."""
        return np.searchsorted(-self.changes.thresholds, -log_thresholds, "right")

    def replicates(self, positions: Ints) -> Floats:
        """The two losses at rising positions, as (batches, positions, 2)."""
        return self.changes.least[:, None] + _replicates(self.changes, positions)[0]

    def level_point(self, offsets: Floats) -> tuple[float, float, float]:
        """Where the losses plus `offsets` are equal: their value, its standard error, and log τ.

        The value is a Bayes risk at τ, so to first order it has the error of that risk.
        """
        risks = self.losses + offsets
        k = int(np.count_nonzero(risks[:, 0] < risks[:, 1]))
        if k in (0, len(risks)):  # one group's risk is the larger under every rule
            t, k = (math.inf, 0) if k == 0 else (-math.inf, k - 1)
        else:
            t = float(self.log_thresholds[k])
        shares = 1 / (1 + np.exp([-t, t]))
        value = risks[k] @ shares
        if math.isfinite(t):  # between the two corners, by a coin
            before, after = np.abs(np.diff(risks[k - 1 : k + 1], axis=1))[:, 0]
            value = (after * risks[k - 1, 0] + before * risks[k, 0]) / (before + after)
        error = standard_error(self.replicates(self.corners[[k]])[:, 0] @ shares)
        return float(value), float(error), t

    def traced(self) -> tuple[Frontier, Floats, float]:
        """Enough points to draw; the standard errors of their losses, and that of the area.

        A saving is here what the loss at the other end of the frontier exceeds it by.
        """
        drawn = _thinned(drawing_steps(self.figures / self.lengths, SMALLEST_PROMISED))
        excess, savings = _replicates(self.changes, self.corners[drawn])
        losses = self.changes.least[:, None] + excess
        smaller = np.where(excess.mean(axis=0) < savings.mean(axis=0), losses, savings)
        sizes, errors = smaller.mean(axis=0), standard_error(smaller)
        is_tiny = sizes + errors < SMALLEST_PROMISED * self.lengths
        kept = ((errors <= _ROUGHEST * sizes) | is_tiny).all(axis=1)
        kept[[0, -1]] = True
        t = self.log_thresholds[drawn]
        points = losses.mean(axis=0)[kept], savings.mean(axis=0)[kept], t[kept]
        area, area_error = float(_area(self.losses)), float(standard_error(_area(losses)))
        return Frontier(*points, area), errors[kept], area_error


def _area(losses: Floats) -> Floats:
    """Under (..., points, 2), by trapezoids."""
    return (np.diff(losses[..., 0]) * (losses[..., 1:, 1] + losses[..., :-1, 1])).sum(axis=-1) / 2


def _thinned(steps: Floats) -> Bools:
    """Which points to keep, given the distances between them, so that no gap is widened past 1."""
    stretches = np.floor(2 * np.append(0.0, steps.cumsum()))
    return np.append(True, np.diff(stretches) > 0) | np.append(steps > 0.5, True)


def _running_sums(rises: Floats, falls: Floats) -> tuple[Floats, Floats]:
    """From (..., changes): the losses above their least, and the savings, as (..., positions, 2).

    Each is summed from the end at which it is small, and so keeps its digits.
    """
    steps = np.stack([rises, falls])
    zero = np.zeros((*steps.shape[:-1], 1))
    before = np.concatenate([zero, steps.cumsum(axis=-1)], axis=-1)
    after = np.concatenate([steps[..., ::-1].cumsum(axis=-1)[..., ::-1], zero], axis=-1)
    return np.stack([before[0], after[1]], axis=-1), np.stack([after[0], before[1]], axis=-1)


def _replicates(changes: _Changes, positions: Ints) -> tuple[Floats, Floats]:
    """`_running_sums` in each batch, at rising positions."""
    size = len(positions) + 1
    pieces = np.searchsorted(positions, np.arange(len(changes.batches)), "right")
    slots = changes.batches * size + pieces
    sums = (
        sum_by_cell(slots, step, BATCHES * size).reshape(BATCHES, size) for step in changes.steps
    )
    excess, savings = _running_sums(*sums)
    return excess[:, 1:-1], savings[:, 1:-1]


def _changes(search: ThresholdSearch, draws: Draws) -> _Changes:
    """Follows each draw along the lower envelope of its decisions' costs, from τ = ∞."""
    groups, costs, states = (search.first, ~search.first), search.costs, draws.states
    slots = draws.batches * len(search.first) + states
    totals = np.bincount(slots.ravel(), draws.weights.ravel())
    weights = draws.weights / totals[slots] * np.exp(search.log_priors)[states]
    by_group = np.array([weights * group[states] for group in groups])  # (2, k, count)

    def losses(rows: Ints, decisions: Ints) -> Floats:
        return (by_group[..., rows] * costs[decisions, states[:, rows]]).sum(axis=1)

    (first, first_unit), (second, second_unit) = (_group_costs(search, draws, g) for g in groups)
    rows = np.arange(len(draws.batches))
    decisions = np.where(first == first.min(axis=0), second, np.inf).argmin(axis=0)
    least = np.bincount(draws.batches, losses(rows, decisions)[0], BATCHES)
    found = []
    for _ in costs:  # no decision is met twice
        now = decisions[rows]
        saved, added = second[now, rows] - second[:, rows], first[:, rows] - first[now, rows]
        slopes = np.where(saved > 0, saved / np.maximum(added, 0.0), 0.0)
        following, steepest = slopes.argmax(axis=0), slopes.max(axis=0)
        gains = steepest > 0
        rows, now, following, steepest = rows[gains], now[gains], following[gains], steepest[gains]
        steps = (losses(rows, following) - losses(rows, now)) * [[1], [-1]]
        t = np.fmax(np.log(steepest) + second_unit[rows] - first_unit[rows], -np.inf)
        found.append((t, steps, draws.batches[rows]))
        decisions[rows] = following
    last = np.bincount(draws.batches, losses(np.arange(len(decisions)), decisions)[1], BATCHES)
    thresholds, steps, batches = (np.concatenate(parts, axis=-1) for parts in zip(*found))
    order = np.argsort(-thresholds)
    return _Changes(
        thresholds[order], steps[:, order], batches[order], np.column_stack([least, last])
    )


def _group_costs(search: ThresholdSearch, draws: Draws, group: Bools) -> tuple[Floats, Floats]:
    """Each decision's weighted cost in a group, (decisions, count), and the log of each unit.

    Where the group is impossible the unit is 0, so its costs count only at an infinite log τ.
    """
    joint = draws.log_likelihoods[group] + search.log_priors[group, None]
    unit = joint.max(axis=0)
    return search.costs[:, group] @ np.exp(np.where(unit > -np.inf, joint - unit, 0.0)), unit
