"""Thresholds in place of a coin, where the observation is continuous.

An interval on which the optimum tosses a coin is shared among that coin's decisions, each beside
the neighbour that takes it too.

This loses nothing. Where the likelihood ratios are flat, a part that holds a
share of one state's mass holds that share of every state's. Where they are not, a few more
thresholds can match the share in each state (the Hobby-Rice theorem), and are solved for.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hyptest_cli.decision.criteria.goal import log_losses
from hyptest_cli.decision.models.base import Rule, Source
from hyptest_cli.decision.models.intervals import IntervalRule
from hyptest_cli.decision.models.quantiles import point_with_mass
from hyptest_cli.decision.models.scalar import ScalarModel
from hyptest_cli.decision.nonrandomized.objective import Objective
from hyptest_cli.numerics.logspace import Floats, log_difference

_MARGINS = (0.0, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3)  # of α, given up where floats round a narrow region
_MOST_SLICES = 6


def in_order(choice: Floats, cell: int, before: int | None) -> list[int]:
    """A cell's decisions: that of the cell before first, and those of the next cell last."""
    after = choice[cell + 1] if cell + 1 < len(choice) else np.zeros(choice.shape[1])
    return sorted(np.flatnonzero(choice[cell]).tolist(), key=lambda d: (d != before, after[d]))


def continuous_rules(
    objective: Objective, model: ScalarModel, optimum: IntervalRule
) -> Iterator[Rule]:
    """Rules without a coin, the simplest first."""
    knots = model.grid.knots[
        (model.grid.knots > model.grid.low) & (model.grid.knots < model.grid.high)
    ]
    costs = objective.costs - objective.costs.min(axis=0)
    losses = log_losses(costs, optimum)
    for slices in range(min(len(model.laws), _MOST_SLICES) + 1):
        cuts = np.union1d(optimum.cuts, knots) if slices else optimum.cuts
        choice = optimum.choice[np.searchsorted(optimum.cuts, np.append(-np.inf, cuts), "right")]
        for margin in _MARGINS:
            shy = choice * np.where(
                np.arange(choice.shape[1]) == objective.decisions[0], 1 - margin, 1
            )
            yield (rule := _shared_out(model, cuts, shy, max(slices, 1)))
            if not 0 < objective.excess(objective.losses(rule)) < _MARGINS[-1]:
                break
        if moved := model.imitate(rule, costs, losses - _MARGINS[1], losses > -np.inf):
            yield moved


def _shared_out(model: ScalarModel, cuts: Floats, choice: Floats, slices: int) -> IntervalRule:
    """Each cell with a coin is cut into slices of equal mass, and each slice by the coin's odds."""
    edges = [model.grid.low, *cuts.tolist(), model.grid.high]
    log_masses = model.log_masses(cuts)
    ends: list[float] = []
    picks: list[int] = []
    for cell, (low, high) in enumerate(pairwise(edges)):
        order = in_order(choice, cell, picks[-1] if picks else None)
        if len(order) > 1:
            order = [d for k in range(slices) for d in (order[::-1] if k % 2 else order)]
            shares = choice[cell, order] / choice[cell, order].sum()
            state = int(log_masses[cell].argmax())
            law, mass = model.laws[state], log_masses[cell, state]
            for below, above in zip(np.cumsum(shares), np.cumsum(shares[::-1])[-2::-1]):
                way = (low, high) if below < above else (high, low)  # from the nearer end
                ends.append(point_with_mass(law, *way, mass + math.log(min(below, above))))
        ends.append(high)
        picks += order
    inner = np.maximum.accumulate(ends)
    wide = np.diff([edges[0], *inner]) > 0
    return model.interval_rule(inner[wide][:-1], np.eye(choice.shape[1])[picks][wide])


def position_in_stretch(source: Source, null: int) -> Callable[[Floats], Floats] | None:
    """A uniform number that the observation itself supplies, when a sum of log ratios is tied.

    The sum has an atom only where every continuous term lies in a stretch of flat ratio. Within
    its stretch, a value's quantile is uniform in both states and independent of the sum. So the
    first such value does all that a coin would. None if no term is continuous.
    """
    laws: Sequence[Any] = source.laws
    features = zip(*(law.parts for law in laws)) if laws[0].shape else [laws]
    continuous = (
        (k, pair) for k, pair in enumerate(features) if not getattr(pair[0], "discrete", True)
    )
    if (found := next(continuous, None)) is None:
        return None
    column, pair = found
    edges = np.unique([-np.inf, *(knot for law in pair for knot in law.knots()), np.inf])
    law, log_masses = pair[null], pair[null].log_masses(edges)

    def position(y: Floats) -> Floats:
        values = y[:, 0].reshape(len(y), -1)[:, column]
        stretch = np.searchsorted(edges[1:-1], values, "right")
        (below, above), (start, beyond) = law.log_tails(values), law.log_tails(edges[stretch])
        passed = np.where(
            below < above, log_difference(below, start), log_difference(beyond, above)
        )
        return np.nan_to_num(np.exp(passed - log_masses[stretch])).clip(0, 1)

    return position
