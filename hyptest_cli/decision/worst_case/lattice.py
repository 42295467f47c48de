"""The exchange method on a model that has no statistic of one number, and may have to be sampled.

A rule cannot then be moved from one model to another. But it is the best rule for its weights, and
stays so if states of no weight are added. So one model, whose further states lie on a lattice of
each range and between the values in hand, judges the rule at all of them. A value is added only if
it is worse by more than chance explains.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from hyptest_cli.decision.models.base import Model, Partition
from hyptest_cli.decision.models.importance.batches import standard_error
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.models.select import select_model
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.parameters import Point
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.weights import Exact, Weights
from hyptest_cli.decision.worst_case.exchange import Exchange, Member, WorstCase, loss_costs
from hyptest_cli.decision.worst_case.judging import RangedModels
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.types import Floats
from hyptest_cli.progress import progress

# Tuned: values along each range, by the number of a state's ranges. Each is a state to sample.
_LATTICE = {0: 1, 1: 9, 2: 3}
_MOST_ROUNDS = 12  # Tuned: each at least halves the gaps in which the rule does worst
# Tuned: a value is worse if its loss is larger by this share, and by so many standard errors.
SLACK, _ERRORS = 0.005, 3
_CLEAR = 0.5  # Tuned: of the largest excess; a value with less waits for the next round


def solve_on_lattice(models: RangedModels, solve: Callable[[Problem], Solution]) -> WorstCase:
    problem = models.problem
    exchange = Exchange(models)
    with progress("Searching for the worst case", None) as advance:
        for _ in range(_MOST_ROUNDS):
            advance(1)
            relaxed = solve(exchange.relaxed())
            worse = worse_values(models, exchange.members, relaxed.design.weights)
            worst = _worst_members(problem, exchange.members, relaxed.design.rule)
            if not any(worse):
                return _result(exchange, relaxed, worst)
            for state in np.flatnonzero(problem.in_null | (not problem.alpha)).tolist():
                for point in worse[state]:
                    exchange.add(state, point)
            if problem.alpha:
                in_hand = ([exchange.members[k].point] for k in worst)
                exchange.add_averages([own or kept for own, kept in zip(worse, in_hand)])
    raise ComputationError("the search for the worst case did not reach its accuracy.")


def worse_values(
    models: RangedModels, members: Sequence[Member], weights: Weights
) -> list[list[Point]]:
    """For each state, the values at which the rule for these weights does worse than at `members`.

    Ties are broken both ways, since a randomized rule lies between those two.
    """
    problem, states = models.problem, range(len(models.problem.states))
    others = [
        Member(state, point, models.at(state, point))
        for state in states
        for point in _candidates(models, state, [m.point for m in members if m.state == state])
    ]
    owners = np.array([member.state for member in [*members, *others]])
    observed = ObservationModel([m.distribution for m in [*members, *others]], models.samples)
    costs = loss_costs(problem)[:, owners]
    padded = Weights(np.append(weights.log_priors, np.full(len(others), -np.inf)), costs)
    partition = select_model(observed, len(owners), 0).partition(padded)
    excess = np.zeros(len(owners))
    for preference in (
        problem.preference,
        problem.preference[::-1] if problem.preference else None,
    ):
        rule = partition.rule(preference)
        losses = (costs * rule.confusion).sum(axis=0)
        errors = np.zeros(len(owners))
        if rule.replicates is not None:
            errors = standard_error((costs * rule.replicates).sum(axis=1))
        worst = np.array(_worst_members(problem, members, rule))[owners]
        nearer_end = np.minimum(losses[worst], costs.max(axis=0) - losses[worst])
        allowed = SLACK * nearer_end + _ERRORS * np.hypot(errors, errors[worst])
        excess = np.maximum(excess, losses - losses[worst] - allowed)

    def of_state(state: int) -> list[Point]:
        own = np.where(owners == state, excess, 0.0)[len(members) :]
        return [others[k].point for k in np.argsort(-own) if own[k] > _CLEAR * own.max()]

    return [of_state(state) for state in states]


def _candidates(models: RangedModels, state: int, known: Sequence[Point]) -> list[Point]:
    """The lattice, and the middle of each two known values that have none nearer to it."""
    shares = np.array([models.shares(state, point) for point in known])
    points = models.lattice(state, np.linspace(0, 1, _LATTICE[shares.shape[1]]).tolist())
    for one, other in combinations(shares, 2):
        distances = np.linalg.norm(shares - (one + other) / 2, axis=1)
        if distances.min() > (1 - SLACK) * np.linalg.norm(one - other) / 2:
            points.append(models.parameters.point(state, ((one + other) / 2).tolist()))
    return [point for k, point in enumerate(points) if point not in [*known, *points[:k]]]


def _worst_members(problem: Problem, members: Sequence[Member], rule: Rule) -> list[int]:
    """For each state, the index of its worst member. The rule's states start with them."""
    owners = np.array([member.state for member in members])
    losses = (loss_costs(problem)[:, owners] * rule.confusion[:, : len(members)]).sum(axis=0)
    return [int(np.where(owners == k, losses, -1).argmax()) for k in range(len(problem.states))]


def _result(exchange: Exchange, relaxed: Solution, worst: list[int]) -> WorstCase:
    model, design = relaxed.model, relaxed.design
    points = [exchange.members[k].point for k in worst]
    notes = [*design.notes, *exchange.notes, f"The worst values were sought to within {SLACK:.1%}."]
    if worst != list(range(len(exchange.members))):
        model = _AtWorst(model, worst, relaxed.method)
        design = exchange.by_state(design, _Columns(design.rule, worst), points)
        design = design._replace(is_ratio_test=False)
    problem = replace(exchange.problem, observation_model=model.observation_model)
    return WorstCase(problem, model, design._replace(notes=notes), points)


class _AtWorst(Model):
    """Some of a model's states. Its statistic is the whole model's, which the rule reads."""

    def __init__(self, whole: Model, states: list[int], method: str) -> None:
        self.whole, self.states, self._method = whole, states, method
        distributions, samples = whole.observation_model
        self.observation_model = ObservationModel([distributions[k] for k in states], samples)
        self.accuracy, self.discrete = whole.accuracy, whole.discrete

    @cached_property
    def _own(self) -> Model:
        return select_model(self.observation_model, len(self.states), 0)

    def partition(self, weights: Weights) -> Partition:
        return self._own.partition(weights)

    def method(self, costs: Floats) -> str:
        return self._method

    def statistic(self, y: Floats) -> Floats:
        return self.whole.statistic(y)

    def from_mean(self, mean: Exact) -> Floats | None:
        return self.whole.from_mean(mean)

    def log_likelihoods(self, statistic: Floats) -> Floats:
        return self.whole.log_likelihoods(statistic)[:, self.states]


class _Columns(Rule):
    """A rule, with its figures in some of its states."""

    def __init__(self, rule: Rule, states: list[int]) -> None:
        self.rule, self.is_randomized = rule, rule.is_randomized
        self.log_confusion = rule.log_confusion[:, states]
        self.replicates = None if rule.replicates is None else rule.replicates[..., states]

    def decide(self, statistic: Floats) -> Floats:
        return self.rule.decide(statistic)
