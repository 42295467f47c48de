"""Minimax: the rule whose largest conditional risk is least.

By the minimax theorem it is a Bayes rule for the least favorable priors, those under which the
Bayes risk is largest, and its conditional risks are equal in all states that those priors allow.
With two states, that is one root in log τ. With more, a smooth model first tries for a rule with
equal risks in every state, and otherwise column generation finds the priors.

No Bayes risk exceeds any rule's largest risk. So if the Bayes risk at the priors found meets the
largest risk of the rule found, both are optimal. That is checked before any answer is given.
"""

from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.criteria.search.equalizer import equalize
from hyptest_cli.decision.criteria.search.objective import Columns, Objective, log_losses
from hyptest_cli.decision.criteria.search.threshold import ThresholdSearch
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.problem import Problem
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import log_difference, log_sum
from hyptest_cli.numerics.types import Bools, Floats
lazy from hyptest_cli.decision.criteria.sampled import on_draws
lazy from hyptest_cli.decision.criteria.search.mixture import optimal_mixture

# Tuned: in accuracies of the model. Each of the two risks has its own error, and so has the search.
_SADDLE_SLACK = 10
# Tuned: the least unit of the programme, as a share of the largest gap. In a smaller one the gaps
# would be too large beside the losses for the solver's tolerances.
_LEAST_UNIT = 1e-4


class _LargestRisk(Objective):
    """A state's risk is its least cost, plus a loss that the rule can change.

    The two are kept apart, so that a loss of 1e-50 is not lost beside a least cost of 1. Each
    state's least cost lies `gaps` below the largest of them.
    """

    def __init__(self, costs: Floats, gaps: Floats) -> None:
        super().__init__(costs, np.eye(len(gaps)), minimised=np.ones(len(gaps), dtype=bool))
        self.gaps = gaps

    def log_risks(self, losses: Floats, gap: float) -> Floats:
        """Each risk, measured from a zero that lies `gap` below the largest least cost."""
        offsets = np.log(np.abs(gap - self.gaps))
        above, below = np.logaddexp(losses, offsets), log_difference(losses, offsets)
        return np.where(gap >= self.gaps, above, below)

    def columns(self, rules: Sequence[Rule], reference: Rule) -> Columns:
        largest = self.log_risks(self.losses(reference), 0.0).max()
        log_unit = float(max(largest, np.log(_LEAST_UNIT * self.gaps.max())))
        log_unit = log_unit if log_unit > -np.inf else 0.0
        losses = np.array([self.losses(rule) for rule in rules])
        risks = np.exp(losses - log_unit) - np.exp(np.log(self.gaps) - log_unit)
        return Columns(risks.T, np.full(len(self.gaps), log_unit))

    def imbalance(self, losses: Floats, active: Bools) -> Floats:
        risks = self.log_risks(losses, self.gaps[active].max())
        return risks - risks[active].mean()


def minimax(problem: Problem, model: Model) -> Design:
    least = problem.costs.min(axis=0)
    objective = _LargestRisk(problem.weights.costs, (least.max() - least).astype(float))
    if model.must_sample(objective.costs):
        return on_draws(minimax, problem, model, objective.costs)
    search = _two_states if len(problem.states) == 2 else _many_states
    design = search(model, objective)
    _check_saddle_point(model, objective, design)
    return design


def _two_states(model: Model, objective: _LargestRisk) -> Design:
    def log_risks(rule: Rule) -> tuple[float, float]:
        first, second = objective.log_risks(log_losses(objective.costs, rule), objective.gaps.max())
        return first, second

    sizes = np.log(objective.costs.max(axis=0))
    start = float(sizes[1] - sizes[0]) if np.isfinite(sizes).all() else 0.0
    first = np.array([True, False])
    return ThresholdSearch(model, objective.costs, np.zeros(2), first, log_risks).solve(start)


def _many_states(model: Model, objective: _LargestRisk) -> Design:
    equal = np.zeros(len(objective.gaps))
    if not model.discrete and (design := equalize(objective, model, equal)):
        return design
    return optimal_mixture(objective, model, [objective.best_rule(model, equal)[0]], equal)


def _check_saddle_point(model: Model, objective: _LargestRisk, design: Design) -> None:
    assert design.partition is not None
    bayes_rule = design.partition.rule(range(len(objective.costs)))
    risks, (log_unit, *_) = objective.columns([design.rule], design.rule)
    log_priors = design.weights.log_priors - log_sum(design.weights.log_priors)
    bayes_risk = np.exp(log_priors + objective.losses(bayes_rule) - log_unit).sum()
    bayes_risk -= np.exp(log_priors + np.log(objective.gaps) - log_unit).sum()
    largest_loss = np.exp(objective.losses(design.rule).max() - log_unit)  # errors scale with it
    if not risks.max() - bayes_risk <= _SADDLE_SLACK * model.accuracy * max(1.0, largest_loss):
        raise ComputationError("the least favorable priors cannot be found to the stated accuracy.")
