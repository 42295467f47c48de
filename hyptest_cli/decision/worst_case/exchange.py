"""The exchange method for a criterion that must hold all through some ranges.

Each state is replaced by several, at a few values of its ranges, and that ordinary problem is
solved. It asks less than the true one, so no rule can do better than its optimum. The values at
which its rule does worse are then added, and the problem is solved again. When no value is worse,
the rule attains that bound, and so is optimal.

Under Neyman-Pearson, every value of a null state gets its own limit on the false alarm. The miss is
an average over the alternative's states, so each combination of their worst values adds an average.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.criteria.design import SIZE_ROUNDING, Design
from hyptest_cli.decision.criteria.neyman_pearson import error_costs
from hyptest_cli.decision.criteria.search.objective import log_losses
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.optimum import best_design
from hyptest_cli.decision.parameters import Parameters, Point
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.weights import Weights
from hyptest_cli.decision.worst_case.closest import closest
from hyptest_cli.decision.worst_case.judging import RangedModels, adopted
from hyptest_cli.decision.worst_case.search import Place, peaks
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats
from hyptest_cli.progress import progress

ACCURACY = 1e-6
# Tuned: by how much a value may be worse. The limit on the false alarm is then lowered by as much.
_SLACK = ACCURACY / 2.5
_MOST_ROUNDS = 60  # Tuned: near a smooth worst case each round gains about half a digit
_MOST_PAIRS = 16  # Tuned: of a null and another state, for which the closest values are sought
_LOG_LEAST_WEIGHT = 25  # Tuned: a value whose weight is so far below the largest has none


class Member(NamedTuple):
    """A state at one value of its ranges."""

    state: int
    point: Point
    distribution: Distribution


class WorstCase(NamedTuple):
    """`problem` and `model` have the states at their worst values, for the rule in `design`."""

    problem: Problem
    model: Model
    design: Design
    points: Sequence[Point]


def solve_ranges(models: RangedModels) -> WorstCase:
    problem = models.problem
    exchange = Exchange(models)
    with progress("Searching for the worst case", None) as advance:
        for _ in range(_MOST_ROUNDS):
            advance(1)
            relaxed = exchange.relaxed()
            assert relaxed.observation_model
            model, design = best_design(
                relaxed, models.model(relaxed.observation_model.distributions)
            )
            worse = [exchange.worst(k, design.rule, model) for k in range(len(problem.states))]
            if not exchange.extend(design.rule, model, worse):
                return exchange.result(model, design, worse)
    raise ComputationError("the search for the worst case did not reach its accuracy.")


def loss_costs(problem: Problem) -> Floats:
    """The costs by which a state's values are ranked: under Neyman-Pearson, 1 for either error."""
    if not (problem.alpha and problem.verdicts):
        return problem.weights.costs
    return error_costs(problem)


def loss_of(problem: Problem, state: int) -> Callable[[Rule], float]:
    """What makes a value worse for this state, from a rule's confusion in it alone.

    Under Neyman-Pearson it is the log odds of the wrong verdict, which keep the digits of both.
    """
    if not (problem.alpha and problem.verdicts):
        return lambda rule: float(log_losses(problem.weights.costs[:, [state]], rule)[0])
    accept_null, reject_null = problem.verdicts
    right, wrong = (
        (accept_null, reject_null) if problem.in_null[state] else (reject_null, accept_null)
    )
    return lambda rule: float(
        log_sum(rule.log_confusion[wrong]) - log_sum(rule.log_confusion[right])
    )


def worst_points(
    models: RangedModels,
    state: int,
    loss: Callable[[Rule], float],
    judged: tuple[Rule, Model],
    known: Sequence[Point],
) -> list[Point]:
    """The values that are worse than all of `known`, the worst first; then the worst of `known`."""
    exact = {models.shares(state, point): point for point in known}

    def point(place: Place) -> Point:
        return exact[place] if place in exact else models.parameters.point(state, place)

    def at(place: Place) -> float:
        return loss(adopted(*judged, models.model([models.at(state, point(place))])))

    return [point(peak.place) for peak in peaks(at, list(exact))]


class Exchange:
    def __init__(self, models: RangedModels) -> None:
        self.models, self.problem = models, models.problem
        self.members: list[Member] = []
        self.averages: list[tuple[int, ...]] = []  # each has a member of every alternative state
        self.limit = self.problem.alpha  # on the false alarm
        self.notes = self._begin()

    def add(self, state: int, point: Point, distribution: Distribution | None = None) -> int:
        """The index of the member, which is added unless it is there."""
        for index, member in enumerate(self.members):
            if (member.state, member.point) == (state, point):
                return index
        self.members.append(Member(state, point, distribution or self.models.at(state, point)))
        return len(self.members) - 1

    def _begin(self) -> list[str]:
        """Add the first members, and return a note on each pair of states that overlap."""
        problem, notes = self.problem, []
        nulls, others = (
            np.flatnonzero(side).tolist() for side in (problem.in_null, ~problem.in_null)
        )
        if len(problem.hypotheses) == 2 and len(nulls) * len(others) <= _MOST_PAIRS:
            for null, other in product(nulls, others):
                pair = closest(self.models, null, other)
                shared = self.members[self.add(null, pair.first)].distribution
                self.add(other, pair.second, shared if pair.are_identical else None)
                if pair.are_identical:
                    notes.append(self._overlap(null, other, shared))
        else:
            for state in range(len(problem.states)):
                for point in self.models.lattice(state, (0.0, 1.0)):
                    self.add(state, point)
        firsts = {member.state: k for k, member in reversed(list(enumerate(self.members)))}
        self.averages.append(tuple(firsts[state] for state in others))
        return notes

    def add_averages(self, values: Sequence[Sequence[Point]]) -> None:
        """Each takes the next of every alternative state's values, or else its first."""
        others = np.flatnonzero(~self.problem.in_null).tolist()
        for rank in range(max(len(values[k]) for k in others)):
            points = [values[k][rank if rank < len(values[k]) else 0] for k in others]
            if (average := tuple(map(self.add, others, points))) not in self.averages:
                self.averages.append(average)

    def _overlap(self, null: int, other: int, shared: Distribution) -> str:
        names, problem = self.problem.states, self.problem
        cause = (
            f"The ranges overlap: {names[null]} and {names[other]} can both be {shared.describe()}."
        )
        if problem.alpha and np.count_nonzero(~problem.in_null) > 1:
            return f"{cause} No rule tells those two apart better than chance."
        if problem.deterministic and not self.models.model([shared]).discrete:
            raise ComputationError(f"{cause} Only a randomized rule does as well as chance there.")
        return f"{cause} So no rule beats chance."

    def relaxed(self) -> Problem:
        """The problem whose states are the members."""
        problem, owners = self.problem, np.array([member.state for member in self.members])
        assert problem.observation_model
        averages = np.zeros((len(self.averages), len(owners)))
        for average, members in zip(averages, self.averages):
            average[list(members)] = problem.alternatives[0, ~problem.in_null]
        distributions = [member.distribution for member in self.members]
        hypotheses = problem.hypotheses.items()
        return replace(
            problem,
            states=[str(k) for k in range(len(owners))],
            observation_model=problem.observation_model._replace(distributions=distributions),
            priors=problem.priors.astype(float)[owners] / np.bincount(owners)[owners],
            hypotheses={
                name: np.flatnonzero(np.isin(owners, own)).tolist() for name, own in hypotheses
            },
            costs=problem.costs[:, owners],
            alpha=self.limit,
            parameters=Parameters(),
            miss_averages=averages,
        )

    def worst(self, state: int, rule: Rule, model: Model) -> list[Point]:
        known = [member.point for member in self.members if member.state == state]
        return worst_points(self.models, state, loss_of(self.problem, state), (rule, model), known)

    def _at_worst(self, worse: Sequence[Sequence[Point]]) -> Model:
        members = {(m.state, *m.point.values()): m.distribution for m in self.members}
        return self.models.model(
            [
                members.get((k, *p.values())) or self.models.at(k, p)
                for k, (p, *_) in enumerate(worse)
            ]
        )

    def extend(self, rule: Rule, model: Model, worse: Sequence[Sequence[Point]]) -> bool:
        """Add whatever the rule fails on. False if it holds at every value."""
        at_worst = adopted(rule, model, self._at_worst(worse))
        if self.problem.alpha:
            return self._extend_test(rule, at_worst, worse)
        costs, owners = self.problem.weights.costs, [member.state for member in self.members]
        least = self.problem.costs.min(axis=0)
        gaps = (least - least.max()).astype(float)
        losses = np.exp(log_losses(costs, at_worst))
        value = (np.exp(log_losses(costs[:, owners], rule)) + gaps[owners]).max()
        return self._add_worse(losses * (1 - _SLACK) + gaps > value, worse)

    def _add_worse(self, failing: Floats, worse: Sequence[Sequence[Point]]) -> bool:
        before = len(self.members)
        for state in np.flatnonzero(failing).tolist():
            for point in worse[state]:
                self.add(state, point)
        return len(self.members) > before

    def _extend_test(self, rule: Rule, at_worst: Rule, worse: Sequence[Sequence[Point]]) -> bool:
        problem, before = self.problem, len(self.averages)
        assert problem.verdicts and problem.alpha and self.limit
        shares = np.log(problem.alternatives[0, ~problem.in_null])

        def log_odds_of_miss(log_confusion: Floats) -> float:
            miss, detection = (
                log_sum(log_confusion[side] + shares) for side in problem.verdicts or ()
            )
            return float(miss - detection)

        value = max(log_odds_of_miss(rule.log_confusion[:, members]) for members in self.averages)
        if log_odds_of_miss(at_worst.log_confusion[:, ~problem.in_null]) > value + _SLACK:
            self.add_averages([own[:-1] or own for own in worse])
        sizes = log_sum(at_worst.log_confusion[problem.verdicts.reject_null], axis=0)
        is_over = problem.in_null & (sizes > math.log(self.limit) + _SLACK)
        if self._add_worse(is_over, worse) or len(self.averages) > before:
            return True
        if sizes[problem.in_null].max() <= math.log(problem.alpha) + SIZE_ROUNDING:
            return False
        self.limit = min(self.limit, problem.alpha * math.exp(-_SLACK)) * (1 - SIZE_ROUNDING)
        return True

    def result(self, model: Model, design: Design, worse: Sequence[Sequence[Point]]) -> WorstCase:
        at_worst, points = self._at_worst(worse), [own[0] for own in worse]
        design = self.by_state(design, adopted(design.rule, model, at_worst), points)
        problem = replace(self.problem, observation_model=at_worst.observation_model)
        design = design._replace(notes=[*design.notes, *self.notes])
        return WorstCase(problem, at_worst, design, points)

    def by_state(self, design: Design, rule: Rule, points: Sequence[Point]) -> Design:
        """The rule is a likelihood-ratio test if only the worst value of each state has weight."""
        owners, log_priors = np.array([m.state for m in self.members]), design.weights.log_priors
        weighted = np.flatnonzero(log_priors > log_priors.max() - _LOG_LEAST_WEIGHT).tolist()
        is_simple = all(self.members[k].point == points[self.members[k].state] for k in weighted)
        states = range(len(self.problem.states))
        weights = Weights(
            np.array([log_sum(log_priors[owners == state]) for state in states]),
            design.weights.costs[:, [int((owners == state).argmax()) for state in states]],
        )
        return design._replace(
            rule=rule,
            weights=weights,
            partition=None,
            nonrandomized=[rule] if design.nonrandomized else (),
            is_ratio_test=design.is_ratio_test and is_simple,
        )
