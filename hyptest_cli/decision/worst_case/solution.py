"""The solution of a problem with ranges. Its figures are those at each state's worst value."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hyptest_cli.decision.models.finite.table import TableRule
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.parameters import Point
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.comparisons import NonrandomizedFigures
from hyptest_cli.decision.result.given_rule import JudgedRule, judge_given_rule
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.decision.result.solution import Solution, changing_worst_case
from hyptest_cli.decision.weights import Weights
from hyptest_cli.decision.worst_case.exchange import (
    ACCURACY,
    Member,
    loss_of,
    solve_ranges,
    worst_points,
)
from hyptest_cli.decision.worst_case.judging import RangedModels, adopted
from hyptest_cli.decision.worst_case.lattice import solve_on_lattice, worse_values
from hyptest_cli.errors import ComputationError, InputError, quoted, under


@dataclass(frozen=True)
class WorstCaseSolution(Solution):
    points: Sequence[Point]  # the worst values, for each state

    @property
    def worst_case(self) -> dict[str, dict[str, float]]:
        return {state: dict(at) for state, at in zip(self.problem.states, self.points) if at}

    @lazy_field
    def method(self) -> str:
        return f"{self.model.method(self.design.weights.costs)}, at the worst values in the ranges"

    def at_its_worst(self, rule: Rule, problem: Problem) -> Rule:
        """Another rule of this model, with its confusion matrix at its own worst values."""
        models, distributions = RangedModels(problem), []
        for state, point in enumerate(self.points):
            worst = worst_points(
                models, state, loss_of(problem, state), (rule, self.model), [point]
            )
            distributions.append(models.at(state, worst[0]))
        return adopted(rule, self.model, models.model(distributions))

    @lazy_field
    def judged_rule(self) -> JudgedRule | None:
        if (given := self.problem.given_rule) is None:
            return None
        with under("rule"):
            own = getattr(self.model, "statistic_name", None)
            if given.statistic not in (None, own) and {given.statistic, own} - {"y", "mean", "sum"}:
                message = f"with a range, thresholds can be judged only on {quoted(own)}."
                raise InputError(message, "statistic")
            rule = judge_given_rule(self.problem, self.model).rule
            return JudgedRule(self.at_its_worst(rule, self.problem))

    @lazy_field
    def without_coin(self) -> NonrandomizedFigures | None:
        """A continuous model is randomized only where ranges overlap, and then it must be."""
        if not (self.design.nonrandomized and self.model.discrete):
            return None
        try:
            best = WorstCaseSolution(
                *solve_ranges(RangedModels(replace(self.problem, deterministic=True)))
            )
        except ComputationError:
            return None
        rule = best.design.rule
        on_table = rule.by_outcome(self.problem.decisions) if isinstance(rule, TableRule) else None
        among = "nearby rules" if best.design.notes else "all rules" if on_table else "thresholds"
        return NonrandomizedFigures(among, on_table, best.performance)

    def most_powerful(self, problem: Problem) -> Solution:
        return WorstCaseSolution(*solve_ranges(RangedModels(problem)))

    def check_curve(self, weights: Sequence[Weights]) -> None:
        """A curve through these worst values holds only if they are worst at all its thresholds."""
        for each in weights:
            rule = self.model.partition(each).rule(self.problem.preference)
            worst = self.at_its_worst(rule, self.problem)
            if not np.allclose(worst.confusion, rule.confusion, rtol=ACCURACY, atol=0):
                raise changing_worst_case()


class _LatticeSolution(WorstCaseSolution):
    """Its rules cannot be judged at other values, but for those that are best for some weights."""

    @lazy_field
    def judged_rule(self) -> JudgedRule | None:
        if self.problem.given_rule:
            message = (
                "with a range, thresholds on this model are judged on a 'statistic'. Give one."
            )
            raise InputError(message, "rule")
        return None

    @lazy_field
    def without_coin(self) -> NonrandomizedFigures | None:
        return None

    def check_curve(self, weights: Sequence[Weights]) -> None:
        models = RangedModels(self.problem)
        members = [Member(k, point, models.at(k, point)) for k, point in enumerate(self.points)]
        if any(any(worse_values(models, members, each)) for each in weights):
            raise changing_worst_case()


def solve_worst_case(problem: Problem, solve: Callable[[Problem], Solution]) -> WorstCaseSolution:
    """`solve` takes a problem that has no ranges."""
    if problem.is_bayesian:
        name = next(iter(next(iter(problem.parameters.ranged.values())).ranges))
        raise InputError(
            f"{problem.criterion} averages over the states, and 'between' gives {quoted(name)} no "
            "distribution to average over. Use minimax or neyman-pearson (alpha), or give it one, "
            "such as {uniform: {low: 1, high: 2}}.",
            "parameters",
            name,
        )
    if (models := RangedModels(problem)).share_rules:
        return WorstCaseSolution(*solve_ranges(models))
    return _LatticeSolution(*solve_on_lattice(models, solve))
