"""Neyman-Pearson: the most detection, with a false alarm of at most α in every null state.

Between two states, the most powerful test rejects where the likelihood ratio exceeds a threshold,
and is randomized where it equals it (Neyman and Pearson 1933). Several alternative states count as
one, their average under the priors. Several null states count as their average under a least
favorable distribution, which has to be found. The methods, cheapest first:

1. With a monotone ratio, the threshold is a quantile of the null.
2. The best test of one null state is the answer if it also holds α in all the others, since no
   rule that holds α in that state can do better.
3. Otherwise, column generation finds the weights of the null states.

The false alarm is checked last. If it is over α, the problem is solved again for a little less.
"""

import math
from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.criteria.design import SIZE_ROUNDING, Design
from hyptest_cli.decision.criteria.search.objective import Columns, Objective
from hyptest_cli.decision.criteria.search.threshold import ROUNDING, ThresholdSearch
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.capabilities import (
    Fitted,
    ListedOutcomes,
    MonotoneRatio,
    SizeRequest,
    ThresholdGuess,
)
from hyptest_cli.decision.models.rule import MixedRule, Rule
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.weights import DeferredWeights, Weights, ratio_test
from hyptest_cli.errors import ComputationError, InputError
from hyptest_cli.numerics.logspace import log_complement, log_sum
from hyptest_cli.numerics.types import Bools, Floats
lazy from hyptest_cli.decision.criteria.sampled import on_draws
lazy from hyptest_cli.decision.criteria.search.mixture import optimal_mixture

# Tuned: each gives up twice the excess of the last, and one is nearly always enough.
_MOST_ATTEMPTS = 4
_ALLOWED_EXCESS = 0.99 * SIZE_ROUNDING  # Derived: so that the result is then reported as α
_QUANTILE_SHORTFALL = 0.1  # Tuned: of the model's accuracy; past this, a search may do better
_NEVER_TAKEN = 2.0  # a cost above that of either error, for any decision that is neither verdict
# Derived: a log weight too small to change any decision that is not tied. On a table it stops a
# test from rejecting on outcomes that only the other null states can give.
_TIE_BREAKING_WEIGHT = -1e5
_FEW_NULLS = 12  # Tuned: with more, a test for each takes longer than the search among them all
_NARROWEST_SHORTFALL = 1e-3  # Tuned: the share of α that a non-randomized test may leave unused


def error_costs(problem: Problem) -> Floats:
    """1 for a false alarm or a miss, whatever the spec's costs."""
    assert problem.verdicts
    accept_null, reject_null = problem.verdicts.first_of_each()
    costs = np.full(problem.costs.shape, _NEVER_TAKEN)
    costs[accept_null], costs[reject_null] = ~problem.in_null, problem.in_null
    return costs


class _Detection(Objective):
    """A limited row for each null state's false alarm, and a minimised one for each mean miss."""

    def __init__(self, problem: Problem, model: Model, alpha: float) -> None:
        assert problem.verdicts
        self.model, self.in_null, self.log_alpha = model, problem.in_null, math.log(alpha)
        self.accept_null, self.reject_null = problem.verdicts.first_of_each()
        costs = error_costs(problem)
        nulls, alternatives = np.eye(len(self.in_null))[self.in_null], problem.alternatives
        rows = np.vstack([nulls, alternatives])
        super().__init__(costs, rows, minimised=np.arange(len(rows)) >= len(nulls))
        self.averages, self.log_alternative = len(alternatives), np.log(alternatives.mean(axis=0))

    def excess(self, rule: Rule, states: Bools | None = None) -> float:
        """The log of the largest false alarm over α, in these null states or in all."""
        states = self.in_null if states is None else states
        return float(rule.log_confusion[self.reject_null, states].max()) - self.log_alpha

    def log_detections(self, rule: Rule) -> Floats:
        return log_sum(self.log_rows[self.minimised] + rule.log_confusion[self.reject_null], axis=1)

    def log_detection(self, rule: Rule) -> float:
        return float(self.log_detections(rule).min())

    def search(self, null_weights: Floats, limited: Bools) -> ThresholdSearch:
        """For the threshold at which the largest false alarm among `limited` is α."""
        log_priors = np.where(self.in_null, null_weights, self.log_alternative)

        def balance(rule: Rule) -> tuple[float, float]:
            return self.excess(rule, limited), 0.0

        return ThresholdSearch(self.model, self.costs, log_priors, self.in_null, balance)

    def columns(self, rules: Sequence[Rule], reference: Rule) -> Columns:
        """A minimised row is the miss or minus the detection, whichever is smaller and so exact."""
        losses = np.array([self.losses(rule) for rule in rules]).T
        excess = np.expm1(losses - self.log_alpha)
        miss, detection = (
            self.losses(reference)[self.minimised].max(),
            self.log_detection(reference),
        )
        log_unit = min(miss, detection) if min(miss, detection) > -np.inf else 0.0
        if miss < detection:
            excess[self.minimised] = np.exp(losses[self.minimised] - log_unit)
        else:
            detections = np.array([self.log_detections(rule) for rule in rules]).T
            excess[self.minimised] = -np.exp(detections - log_unit)
        return Columns(excess, np.where(self.minimised, log_unit, self.log_alpha))

    def imbalance(self, losses: Floats, active: Bools) -> Floats:
        if self.averages == 1:
            return np.where(self.minimised, 0.0, losses - self.log_alpha)
        log_odds = losses - log_complement(losses)  # which keep the digits of a small detection
        level = log_odds[self.minimised & active].mean()
        return np.where(self.minimised, log_odds - level, losses - self.log_alpha)


def neyman_pearson(problem: Problem, model: Model) -> Design:
    _check(problem)
    assert problem.alpha is not None
    limit = problem.alpha
    for _ in range(_MOST_ATTEMPTS):
        objective = _Detection(problem, model, limit)
        if model.must_sample(objective.costs):
            return on_draws(neyman_pearson, problem, model, objective.costs)
        design = _by_quantile(problem, objective) or _by_search(objective)
        excess = objective.excess(design.rule) + math.log(limit / problem.alpha)
        if excess <= _ALLOWED_EXCESS:
            if problem.deterministic and design.nonrandomized and problem.two_by_two:
                _check_width(objective, design)
            return design._replace(nonrandomized=design.nonrandomized[:1])  # the one that holds α
        limit *= math.exp(-2 * excess)
    raise ComputationError("the false alarm cannot be held at alpha to the stated accuracy.")


def _check(problem: Problem) -> None:
    if len(problem.hypotheses) != 2:
        raise InputError(
            f"neyman-pearson needs two hypotheses, and there are {len(problem.hypotheses)}. "
            "Group the states under 'hypotheses'.",
            "alpha",
        )
    if problem.verdicts is None:
        raise InputError(
            "neyman-pearson needs a decision for each hypothesis. Name the decisions after the "
            "hypotheses, or make each the cheaper under its own.",
            problem.costs_given_as or "costs",
        )


def _check_width(objective: _Detection, design: Design) -> None:
    """Without a real tie, a threshold of size α exists, though floats may not hold it."""
    assert design.partition is not None
    is_continuous = not (design.partition.has_ties() or objective.model.discrete)
    if is_continuous and objective.excess(design.nonrandomized[0]) < -_NARROWEST_SHORTFALL:
        raise ComputationError(
            "the region with this false alarm is too narrow for floats to hold its thresholds. "
            "Allow a coin, or raise alpha."
        )


def _by_quantile(problem: Problem, objective: _Detection) -> Design | None:
    """On labelled data the quantile is one of ranks, which holds α on new data too."""
    if len(problem.states) != 2:
        return None
    model, certain = objective.model, np.eye(len(objective.costs))
    accept_null, reject_null = certain[objective.accept_null], certain[objective.reject_null]
    request = SizeRequest(math.exp(objective.log_alpha), problem.null, accept_null, reject_null)
    if isinstance(model, Fitted):
        rule, log_tau = model.rule_for_new_data(request)
        return Design(rule, Weights(ratio_test(log_tau, problem.null).log_priors, objective.costs))
    if not (isinstance(model, MonotoneRatio) and (found := model.rule_of_size(request))):
        return None
    rule, log_ratio = found
    if not -_QUANTILE_SHORTFALL * model.accuracy <= objective.excess(rule) <= ROUNDING:
        return None

    def log_priors() -> Floats:
        return ratio_test(log_ratio(), problem.null).log_priors

    return Design(rule, DeferredWeights(log_priors, objective.costs))


def _by_search(objective: _Detection) -> Design:
    """Each null state's own best test, until one of them serves them all.

    Among many, the next state is the one with the most false alarms, and only a few are tried.
    """
    model, nulls = objective.model, np.flatnonzero(objective.in_null)
    designs: dict[int, Design] = {}
    others = _TIE_BREAKING_WEIGHT if isinstance(model, ListedOutcomes) else -np.inf
    start = model.search_start(objective.log_alpha) if isinstance(model, ThresholdGuess) else ()
    null = int(nulls[0])
    while null not in designs and len(designs) < _FEW_NULLS:
        state = np.arange(len(objective.in_null)) == null
        search = objective.search(np.where(state, 0.0, others), state)
        design = search.solve(*start)
        assert design.partition is not None
        serves_all = not design.partition.has_ties() and objective.excess(design.rule) <= ROUNDING
        if objective.averages == 1 and (len(nulls) == 1 or serves_all):
            return design
        designs[null] = design
        worst = design.rule.log_confusion[objective.reject_null, nulls].argmax()
        null = int(nulls[worst if len(nulls) > _FEW_NULLS else len(designs) % len(nulls)])
    return _by_column_generation(objective, designs, never=search.probe(math.inf).strict)


def _by_column_generation(objective: _Detection, designs: dict[int, Design], never: Rule) -> Design:
    """Start from some null states' own tests, and `never`, which has no false alarms."""
    own = {
        state: design.weights.log_priors[state]
        - log_sum(design.weights.log_priors[~objective.in_null])
        for state, design in designs.items()
    }
    nulls = np.flatnonzero(objective.in_null).tolist()
    thresholds = [own.get(state, min(own.values())) for state in nulls]
    log_duals = np.nan_to_num(
        np.append(thresholds, np.full(objective.averages, -math.log(objective.averages))),
        posinf=0.0,
        neginf=0.0,
    )
    # No column is randomized, so an optimum that uses only one of them is not either.
    rules = [rule for design in designs.values() for rule in design.nonrandomized or [design.rule]]
    shares = [math.exp(-max(objective.excess(rule), 0.0)) for rule in rules]
    allowed = [MixedRule([r, never], np.array([s, 1 - s])) for r, s in zip(rules, shares)]
    first = max(allowed, key=objective.log_detection)
    design = optimal_mixture(objective, objective.model, [first, never, *rules], log_duals)
    if not design.nonrandomized:
        return design
    # Of the non-randomized rules at hand that hold α, keep the one that detects most.
    test = objective.search(design.weights.log_priors, objective.in_null).solve()
    rules = [*design.nonrandomized, never, (test.nonrandomized or [test.rule])[0]]
    rules = [rule for rule in rules if objective.excess(rule) <= ROUNDING]
    return design._replace(nonrandomized=[max(rules, key=objective.log_detection)])
