"""One way to compare rules, under minimax and under Neyman-Pearson.

Both criteria give a rule a vector of losses. Some losses are `limited`, and must stay at or under
1. A rule's value is the largest of the other losses. The best rule has the least value among the
rules that keep the limits.

- Under minimax there is a loss for each state, its conditional risk, and none is limited.
- Under Neyman-Pearson each null state's false alarm, divided by α, is limited. The last loss is the
  probability of a miss, averaged over the other states. If the randomized optimum's power is under
  1/2, that loss is the miss less 1, which keeps the digits of a small power.

The losses are affine in the rule, so each outcome or interval adds its own part to them.

The randomized optimum also supplies a Lagrange multiplier λ ≥ 0 for each loss. Under minimax these
are the least favorable priors. Those of the losses that are not limited sum to 1, and

    Lagrangian = Σ λ · loss, over the losses not limited,  +  Σ λ · (loss − 1), over the limited.

The first sum is at most the rule's value, and the second is at most 0 if the rule keeps the limits
(weak duality). So the Lagrangian is a lower bound on the value, and is a sum over the outcomes.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.criteria.design import SIZE_ROUNDING, Design
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.problem import Problem
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: two values this close, relatively, are equal. It is above the rounding of a sum over many
# outcomes, and well under the stated accuracy of 1e-9.
ROUNDING = 1e-12


class _Losses(NamedTuple):
    """A rule's losses are `offset + rows @ risks`, for its conditional risks under `costs`."""

    decisions: list[int]  # those that a rule may take; under Neyman-Pearson, rejection is first
    costs: Floats  # (all the problem's decisions, states)
    rows: Floats  # (losses, states)
    offset: Floats
    limited: Bools
    multipliers: Floats  # not negative; those of the losses that are not limited sum to 1


def _minimax_losses(problem: Problem, design: Design) -> _Losses:
    """The risks less a constant. Each state's least cost is kept apart, in the offset."""
    states, log_priors = len(problem.states), design.weights.log_priors
    least_costs = problem.costs.min(axis=0)
    return _Losses(
        decisions=list(range(len(problem.decisions))),
        costs=problem.weights.costs,
        rows=np.eye(states),
        offset=(least_costs - least_costs.max()).astype(float),
        limited=np.zeros(states, dtype=bool),
        multipliers=np.exp(log_priors - log_sum(log_priors)),
    )


def _neyman_pearson_losses(problem: Problem, design: Design, alpha: float) -> _Losses:
    assert problem.verdicts
    accept_null, reject_null = problem.verdicts.first_of_each()
    in_null, log_priors = problem.in_null, design.weights.log_priors
    alternatives = problem.alternatives
    costs = np.zeros(problem.costs.shape)
    costs[reject_null], costs[accept_null] = in_null, ~in_null
    if (alternatives @ design.rule.confusion[reject_null]).min() < 0.5:
        costs[:, ~in_null] -= 1  # a miss near 1 would lose its digits, so use minus the detection
    rows = np.vstack([np.eye(len(in_null))[in_null] / alpha, alternatives])
    log_multipliers = log_priors[in_null] - log_sum(log_priors[~in_null]) + math.log(alpha)
    # Any multiplier that is not negative gives a valid bound, so 0 can replace an infinite one.
    multipliers = np.nan_to_num(np.exp(log_multipliers), posinf=0.0)
    return _Losses(
        decisions=[reject_null, accept_null],
        costs=costs,
        rows=rows,
        offset=np.zeros(len(rows)),
        limited=np.arange(len(rows)) < len(multipliers),
        multipliers=np.append(multipliers, np.full(len(alternatives), 1 / len(alternatives))),
    )


class Ranking:
    """The losses of a problem, as in `_Losses`, and the order that they put rules in.

    `design` is the randomized optimum. A `losses` argument has the losses on its last axis.
    """

    def __init__(self, problem: Problem, design: Design) -> None:
        if problem.alpha:
            form = _neyman_pearson_losses(problem, design, problem.alpha)
        else:
            form = _minimax_losses(problem, design)
        self.decisions, self.costs, self.rows = form.decisions, form.costs, form.rows
        self.offset, self.limited, self.multipliers = form.offset, form.limited, form.multipliers
        self.weights = design.weights
        self._optimum = self.losses(design.rule)
        # The size of the optimum's value, to which tolerances are relative.
        self._unit = float(np.abs(self._optimum - self.offset)[~self.limited].max())

    def losses(self, rule: Rule) -> Floats:
        return self.losses_from_risks((self.costs * rule.confusion).sum(axis=0))

    def losses_from_risks(self, risks: Floats) -> Floats:
        """From (..., states) conditional risks under `costs`, to (..., losses)."""
        return self.offset + risks @ self.rows.T

    def value(self, losses: Floats) -> Floats:
        return losses[..., ~self.limited].max(axis=-1)

    def excess(self, losses: Floats) -> Floats:
        """By how much the largest limited loss passes its limit; 0 if the rule is allowed."""
        largest = losses[..., self.limited].max(axis=-1, initial=0.0)
        return np.maximum(largest - 1 - SIZE_ROUNDING, 0)

    def lagrangian(self, losses: Floats) -> Floats:
        limits = np.where(self.limited, 1 + SIZE_ROUNDING, 0.0)
        return (losses - limits) @ self.multipliers

    def best(self, losses: Floats) -> int:
        """The best row of (rules, losses): by least excess, then least value, then least sum.

        The sum keeps out a rule that another equals in value and beats in some other loss.
        """
        excess = self.excess(losses)
        values = np.where(excess == excess.min(), self.value(losses), np.inf)
        is_least = values <= values.min() + ROUNDING * abs(values.min())
        return int(np.where(is_least, losses.sum(axis=1), np.inf).argmin())

    def best_rule(self, rules: Sequence[Rule]) -> Rule:
        return rules[self.best(np.array([self.losses(rule) for rule in rules]))]

    def is_optimal(self, rule: Rule, accuracy: float) -> bool:
        """Whether the rule is allowed, and does as well as the randomized optimum."""
        losses = self.losses(rule)
        shortfall = self.value(losses) - self.value(self._optimum)
        return bool(not self.excess(losses) and shortfall <= accuracy * self._unit)

    def minimises_lagrangian(self, rule: Rule, tolerance: float) -> bool:
        """Whether the rule is a likelihood-ratio test with the optimum's own weights."""
        of_rule, least = self.lagrangian(np.array([self.losses(rule), self._optimum]))
        scale = self._unit + self.multipliers[self.limited].sum()
        return bool(of_rule - least <= tolerance * scale)
