"""One set of weighted draws as a model, on which a criterion can search.

Fresh draws for each question would give a search a different function at every step. On fixed draws
the probabilities are a fixed function of the weights, and cost one pass over a table. This is the
sample average approximation. The rules that it gives read log likelihoods, so they apply to any
observation, and not only to the draws.

That function is a staircase, with a step for each draw, and Newton's method needs a slope. So a
draw near a boundary may be shared between the decisions on either side, in proportions that change
continuously across a narrow band. This is kernel smoothing. It is right only if the likelihood
ratios have no atom in that band, which `hides_atom` tests.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.models.base import Model, Partition, WeightRule
from hyptest_cli.decision.models.importance.cells import CellIndex, sum_by_cell
from hyptest_cli.decision.models.importance.draws import Draws, SamplingModel, true_places
from hyptest_cli.decision.models.rule import MixedRule, Rule
from hyptest_cli.decision.models.weighted_likelihood import best_decisions
from hyptest_cli.decision.weights import Weights
from hyptest_cli.numerics.tolerances import HUGE, TINY
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: the share of the draws that the band holds, and the limits of its width, as a relative
# difference in expected cost. A wider band gives steadier slopes, and more bias.
_IN_BAND, _WIDTHS = 0.05, (1e-5, 0.05)
# Tuned: smoothing hides an atom if it moves a loss by so many of its own standard deviations. An
# atom of n like draws moves it by √n of them. The move must also be this share of the largest loss,
# which the curvature of a smooth loss across the band stays under.
_ATOM_SCORE, _LEAST_ATOM = 5.0, 1e-3
_RAKING_ROUNDS = 4  # Tuned: the rules differ on few draws, so each round gains about two digits
# Derived: if the weights span less than this, no likelihood that has underflowed could count.
_LOG_SAFE_RANGE = 300


class _Band(NamedTuple):
    """An entry for each pair of a draw and a decision that gets some of it."""

    rows: Ints
    decisions: Ints
    shares: Floats
    totals: Floats  # of the draw's kernels


class FixedDraws(Model):
    """`width` is that of the band, or 0 for no smoothing. The rules never smooth."""

    def __init__(self, source: SamplingModel, draws: Draws, width: float = 0.0) -> None:
        self.source, self.draws, self.width = source, draws, width
        self.observation_model, self.accuracy = source.observation_model, source.accuracy
        self.discrete = not width
        self.states = len(draws.log_likelihoods)

    def method(self, costs: Floats) -> str:
        return self.source.method(costs)

    def optimal(self, weights: Weights, statistic: Floats) -> Bools:
        return best_decisions(weights, self.source.tie_tolerance)(statistic)

    def partition(self, weights: Weights) -> Partition:
        if self.width:
            tied = np.eye(len(weights.costs), dtype=bool)
            mass = self._sums(*self._band(weights)[:3], len(tied))
        else:
            index = CellIndex(weights, self.source.tie_tolerance)
            cells = index.classify(self.draws.log_likelihoods)
            tied, mass = np.array(index.tied), self._sums(slice(None), cells, 1.0, len(index))
        return Partition(self, weights, tied, np.log(mass / mass.sum(axis=0)))

    def _sums(self, rows: Ints | slice, cells: Ints, shares: Floats | float, count: int) -> Floats:
        """(count, states): the weights in each cell, if these shares of the draws go to those."""
        slots = cells * self.states + self.draws.states[:, rows]
        terms = self.draws.weights[:, rows] * shares
        return sum_by_cell(slots.ravel(), terms.ravel(), count * self.states).reshape(
            count, self.states
        )

    @cached_property
    def _likelihoods(self) -> Floats:
        logs = self.draws.log_likelihoods
        return np.exp(logs - logs.max(axis=0))

    def _factors(self, weights: Weights) -> tuple[Floats, Floats]:
        """Matrices whose product is the expected costs, (decisions, count), in each draw's unit."""
        largest = weights.costs.max(axis=0)
        shares, sizes = weights.costs / (largest + TINY), weights.log_priors + np.log(largest)
        if np.ptp(sizes) < _LOG_SAFE_RANGE:
            return shares * np.exp(sizes - sizes.max()), self._likelihoods
        joint = self.draws.log_likelihoods + sizes[:, None]
        return shares, np.exp(joint - np.maximum(joint.max(axis=0), -HUGE))

    def _band(self, weights: Weights) -> _Band:
        """A decision's kernel falls from 1 to 0 as its expected cost rises across the band."""
        g = np.matmul(*self._factors(weights))
        least = g.min(axis=0)
        widths = self.width * least + TINY
        decisions, rows = true_places(g <= least + widths)
        kernels = np.maximum(1 - (g[decisions, rows] - least[rows]) / widths[rows], 0.0)
        totals = sum_by_cell(rows, kernels)[rows]
        return _Band(rows, decisions, kernels / totals, totals)

    def loss_slopes(self, weights: Weights) -> Floats:
        """The derivative of each state's smoothed conditional risk (row) by each log weight.

        A kernel is 1 − (g / least g − 1) / width, and each g is linear in the weights. Raising a
        draw's kernel for one decision moves its cost towards that decision's.
        """
        band = self._band(weights)
        shared = band.shares < 1
        rows, decisions = band.rows[shared], band.decisions[shared]
        shares, totals = band.shares[shared], band.totals[shared]
        matrix, likelihoods = self._factors(weights)
        likelihoods, pairs = likelihoods[:, rows], np.arange(len(rows))
        g = matrix @ likelihoods
        least = g.min(axis=0) + TINY
        changes = matrix[g.argmin(axis=0)].T * (g[decisions, pairs] / least) - matrix[decisions].T
        kernel_slopes = changes * likelihoods / least / self.width  # (states, pairs)
        states = self.draws.states[:, rows]
        costs = weights.costs[decisions, states]
        means = np.array([sum_by_cell(rows, shares * each)[rows] for each in costs])
        effects = np.zeros(kernel_slopes.shape)
        effects[states, pairs] = self.draws.weights[:, rows] * (costs - means) / totals
        masses = sum_by_cell(self.draws.states.ravel(), self.draws.weights.ravel())
        return effects @ kernel_slopes.T / masses[:, None]

    def smoothed(self, aim: Weights) -> FixedDraws:
        """With a band that suits the rules near that for `aim`."""
        g = np.sort(aim.discriminants(self.draws.log_likelihoods.T), axis=1)[:, :2]
        gaps = np.fmin(g[:, -1] / g[:, 0] - 1, _WIDTHS[1])
        return self.with_width(max(np.quantile(gaps, _IN_BAND), _WIDTHS[0]))

    def with_width(self, width: float) -> FixedDraws:
        return FixedDraws(self.source, self.draws, width)

    def _choices(self, rule: Rule) -> tuple[Ints, Ints, Floats]:
        """Draws, decisions and shares, as this model counts a rule that is no mixture."""
        assert isinstance(rule, WeightRule)
        if self.width:
            return self._band(rule.weights)[:3]
        chances = rule.decide(self.draws.log_likelihoods.T)
        rows, decisions = true_places(chances > 0)
        return rows, decisions, chances[rows, decisions]

    def _costs(self, rule: Rule, costs: Floats) -> Floats:
        """Each draw's mean cost under the rule, in each state that it counts for."""
        if isinstance(rule, MixedRule):
            return np.tensordot(rule.shares, [self._costs(part, costs) for part in rule.rules], 1)
        rows, decisions, shares = self._choices(rule)
        terms = shares * costs[decisions, self.draws.states[:, rows]]
        return np.array([sum_by_cell(rows, each) for each in terms])

    def hides_atom(self, rule: Rule, costs: Floats) -> bool:
        """Whether smoothing changes some conditional risk of the rule by more than chance would.

        With no atom, a draw in the band is as likely to gain by it as to lose.
        """
        change = self._costs(rule, costs) - self.with_width(0.0)._costs(rule, costs)
        states, terms = self.draws.states, (self.draws.weights * change).ravel()
        units = np.bincount(states.ravel(), np.abs(terms)) + TINY  # so that no square underflows
        terms /= units[states.ravel()]
        total, squares = (np.bincount(states.ravel(), terms**power) for power in (1, 2))
        masses = sum_by_cell(states.ravel(), self.draws.weights.ravel())
        largest = (costs * rule.confusion).sum(axis=0).max()
        matters = np.abs(total) * units / masses > _LEAST_ATOM * largest
        return bool((matters & (total**2 > _ATOM_SCORE**2 * squares)).any())

    def calibrated(self, rules: Sequence[Rule], confusions: Floats) -> FixedDraws:
        """Reweighted so that these rules have these confusion matrices, which are more precise.

        This is raking, or iterative proportional fitting. The draws then have to supply only the
        differences between those rules and their neighbours, so their own error hardly counts.
        """
        table, choices = self, [self._choices(rule) for rule in rules]
        for _ in range(_RAKING_ROUNDS):
            for (rows, decisions, shares), confusion in zip(choices, confusions):
                draws, mass = table.draws, table._sums(rows, decisions, shares, len(confusion))
                ratios = np.where((mass > 0) & (confusion > 0), confusion / mass, 1.0)
                terms = shares * ratios[decisions, draws.states[:, rows]]
                weights = draws.weights * [sum_by_cell(rows, each) for each in terms]
                table = FixedDraws(self.source, draws._replace(weights=weights), self.width)
        return table
