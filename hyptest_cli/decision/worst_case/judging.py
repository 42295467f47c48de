"""A rule that was made for some values of the ranges, judged at any others."""

from collections.abc import Sequence
from itertools import product

from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.finite.table import TableModel, TableRule
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.models.scalar.model import ScalarModel
from hyptest_cli.decision.models.select import select_model
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.parameters import Point
from hyptest_cli.decision.problem import Problem
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.compound.reduction import reducer_for
from hyptest_cli.errors import InputError

# Where a statistic must be sufficient, as shares of a range: its ends, and two values between.
_SHARES = (0.0, 0.381966, 0.707107, 1.0)


class RangedModels:
    """Models for any values of the ranges, all of which read an observation in the same way."""

    def __init__(self, problem: Problem) -> None:
        assert problem.observation_model
        self.problem, self.parameters = problem, problem.parameters
        self.middles, self.samples = problem.observation_model
        members = [
            self.at(k, p) for k in range(len(self.middles)) for p in self.lattice(k, _SHARES)
        ]
        self.reducer = reducer_for(members, self.samples)
        # Whether a rule of one of these models can be judged in another, by `adopted`.
        self.share_rules = bool(self.reducer) or isinstance(self.model(members), TableModel)

    def lattice(self, state: int, shares: Sequence[float]) -> list[Point]:
        """Every combination of the values at these shares of a state's ranges."""
        count = len(self.parameters.ranges_of(state))
        return [self.parameters.point(state, each) for each in product(shares, repeat=count)]

    def shares(self, state: int, point: Point) -> tuple[float, ...]:
        ranges = self.parameters.ranges_of(state).items()
        return tuple((point[name] - low) / ((high - low) or 1.0) for name, (low, high) in ranges)

    def at(self, state: int, point: Point) -> Distribution:
        ranged = self.parameters.ranged
        return ranged[state].at(point) if state in ranged else self.middles[state]

    def model(self, distributions: Sequence[Distribution]) -> Model:
        observed = ObservationModel(distributions, self.samples)
        if (reducer := self.reducer) is None:
            return select_model(observed, len(distributions), 0)
        of_statistic = [reducer.distribution(dist) for dist in distributions]
        return ScalarModel(observed, of_statistic, reducer.name, reducer.of)


def adopted(rule: Rule, source: Model, target: Model) -> Rule:
    """A rule of one of those models, with its confusion matrix in another."""
    if isinstance(source, ScalarModel) and isinstance(target, ScalarModel):
        return target.adopt(rule, source)
    assert isinstance(rule, TableRule) and isinstance(target, TableModel)
    if len(target.p) != len(rule.model.p):
        raise InputError("the outcomes must be the same all through a range.", "parameters")
    return TableRule(target, rule.choice, rule.decisions)
