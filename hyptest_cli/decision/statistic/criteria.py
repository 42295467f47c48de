"""The threshold of Neyman-Pearson and of minimax, also where parameters lie anywhere in ranges.

With ranges, each state is replaced by its distributions at a few values, and the threshold is set
for those. Any value at which that rule does worse is then added, until there is none. This is the
exchange method of `worst_case/`, in which the rules are only thresholds.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.statistic.model import verdict_rows
from hyptest_cli.decision.statistic.reduction import distribution_of, remembered
from hyptest_cli.decision.statistic.thresholds import Line, Threshold
from hyptest_cli.decision.statistic.variable import Variable
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats
lazy from hyptest_cli.decision.worst_case.search import peaks

_MOST_ROUNDS = 40  # Tuned: where the worst value is an end of its range, two are enough
_SLACK = 1e-9  # Tuned: a thousandth of the stated accuracy; a value no worse than this is not added

type Place = tuple[float, ...]  # a share of each of a state's ranges


class Member(NamedTuple):
    """A state at one value of its ranges."""

    state: int
    place: Place
    point: dict[str, float]
    distribution: Distribution
    variable: Variable


class States:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.rows = problem, verdict_rows(problem)
        self.at = cache(self._at)
        self.middles = [
            self.at(k, (0.5,) * len(problem.parameters.ranges_of(k)))
            for k in range(len(problem.states))
        ]

    def _at(self, state: int, place: Place) -> Member:
        problem = self.problem
        assert problem.observation_model and problem.statistic
        distributions, samples = problem.observation_model
        point = problem.parameters.point(state, place)
        distribution = problem.parameters.ranged[state].at(point) if point else distributions[state]
        statistic = problem.statistic
        find = partial(distribution_of, statistic, distribution, samples)
        key = statistic.root, samples, place, *statistic.models[state : state + 1]
        variable = remembered(statistic.kept, key, find) if statistic.models else find()
        return Member(state, place, point, distribution, variable)

    def worst(
        self, known: Sequence[Member], log_verdicts: Callable[[Line], Floats], slack: float = 0.0
    ) -> list[Member]:
        """For each state, the value at which a rule does worst. One of `known` stands unless
        another is worse by the slack, in the log odds of the dearer verdict.
        """
        if not self.problem.parameters.ranged:
            return self.middles
        costs = self.problem.weights.costs[self.rows]
        signs = np.where(self.problem.in_null if self.problem.alpha else costs[1] > costs[0], 1, -1)

        def worst_of(state: int) -> Member:
            def loss(place: Place) -> float:
                accepts, rejects = log_verdicts(Line([self.at(state, place).variable]))[:, 0]
                return float(signs[state] * (rejects - accepts))

            found = peaks(loss, [member.place for member in known if member.state == state])
            return self.at(state, found[0 if found[0].loss > found[-1].loss + slack else -1].place)

        return list(map(worst_of, range(len(self.middles))))

    def threshold(self, deterministic: bool) -> tuple[Threshold, list[Member]]:
        """That of the problem's criterion, and each state at its worst under it."""
        members = list(self.middles)
        for _ in range(_MOST_ROUNDS):
            search = _neyman_pearson if self.problem.alpha else _minimax
            threshold = search(self.problem, members, deterministic)
            worst = self.worst(members, lambda line: line.verdicts(threshold), _SLACK)  # noqa: B023
            if not (new := [each for each in worst if all(each is not m for m in members)]):
                return threshold, worst
            members += new
        raise ComputationError("the search for the worst case did not reach its accuracy.")


def _neyman_pearson(problem: Problem, members: Sequence[Member], deterministic: bool) -> Threshold:
    """It depends on the null alone, so a sweep over the alternative finds it once."""
    assert problem.statistic and problem.alpha
    nulls = [member.variable for member in members if problem.in_null[member.state]]
    log_alpha, key = math.log(problem.alpha), (problem.alpha, *nulls)
    threshold = remembered(
        problem.statistic.kept,
        key,
        lambda: Line(nulls).balanced(lambda verdicts: verdicts[1].max() - log_alpha),
    )
    if deterministic and threshold.chance < 1:
        threshold = threshold._replace(chance=0.0)
    if threshold.chance:
        return threshold
    return Line([member.variable for member in members]).closed(threshold)


def _minimax(problem: Problem, members: Sequence[Member], deterministic: bool) -> Threshold:
    line, owners = Line([m.variable for m in members]), [m.state for m in members]
    risks = LargestRisk(problem.costs.astype(float)[verdict_rows(problem)][:, owners])
    threshold = line.balanced(risks.excess)
    if not (deterministic and threshold.chance < 1):
        return threshold
    sides = (threshold._replace(chance=chance) for chance in (0.0, 1.0))
    return line.closed(min(sides, key=lambda side: risks.logs(line.verdicts(side)).max()))


class LargestRisk:
    """The risks of some averages of the states; by default, of each state alone.

    `costs` is (accept or reject, states), and `shares` is (averages, states).
    """

    def __init__(self, costs: Floats, shares: Floats | None = None) -> None:
        self.shares = np.eye(costs.shape[1]) if shares is None else shares
        self.log_costs, self.slopes = np.log(costs - costs.min()), costs[1] - costs[0]
        self.falls = self.shares @ self.slopes > 0  # as the threshold rises

    def logs(self, verdicts: Floats) -> Floats:
        """Each risk above the least cost of all."""
        return log_sum(np.log(self.shares) + log_sum(self.log_costs + verdicts, axis=0), axis=1)

    def excess(self, verdicts: Floats) -> float:
        """The log of the largest risk that falls, over the largest that does not."""
        risks = self.logs(verdicts)
        one, other = (risks[side].max(initial=-np.inf) for side in (self.falls, ~self.falls))
        return 0.0 if one == other else float(one - other)

    def least_favorable(self, line: Line, threshold: Threshold) -> Floats:
        """The log priors at which the minimax threshold makes the Bayes risk stationary.

        They lie on the worst average of each side, in inverse proportion to how fast its risk
        changes with the threshold.
        """
        risks, t = np.fmax(self.logs(line.verdicts(threshold)), -HUGE), np.array([threshold.value])
        pair = [int(np.where(side, risks, -np.inf).argmax()) for side in (self.falls, ~self.falls)]
        at = line.tails(t)[1, 0]
        if not line.is_atom(threshold.value):
            at = np.array([variable.log_density(t)[0] for variable in line.variables])
        rates = log_sum(np.log(self.shares[pair] * np.abs(self.slopes)) + at, axis=1)
        is_moved = np.isfinite(rates.max())
        log_priors = np.full(len(risks), -np.inf)
        log_priors[pair] = rates[::-1] if is_moved else np.log(risks[pair] == risks[pair].max())
        return log_priors
