"""A sequential test with its bounds, and everything that is reported about it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.decision.result.performance import ByCell
from hyptest_cli.decision.sequential.design import Design
from hyptest_cli.decision.sequential.plan import SequentialPlan, StoppingRule
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import under
from hyptest_cli.numerics.types import Floats
from hyptest_cli.result import Result


@dataclass(frozen=True)
class SequentialSolution(Result):
    """docs/sequential.md defines each field. A CUSUM always alarms, so it has no error rates."""

    KIND = "sequential"
    FIELDS = (
        *("problem.name", "sequential", "problem.states", "problem.null_hypothesis", "alternative"),
        *("plan.alpha", "plan.beta", "plan.max_samples", "plan.arl", "log_lr_low", "log_lr_high"),
        *("expected_samples", "fixed_samples", "p_false_alarm", "p_miss", "p_detection"),
        *("confusion", "parameters", "method", "notes"),
    )

    problem: Problem
    plan: SequentialPlan
    design: Design
    rule: StoppingRule

    @property
    def sequential(self) -> str:
        return self.plan.test

    @property
    def distributions(self) -> Sequence[Distribution]:
        assert self.problem.observation_model
        return self.problem.observation_model.distributions

    @property
    def pair(self) -> list[Distribution]:
        """The distributions of the null and of the alternative."""
        return [self.distributions[state] for state in self.plan.design]

    @property
    def decisions(self) -> list[str]:
        """The names of the null and of the alternative."""
        return [self.problem.states[state] for state in self.plan.design]

    @property
    def alternative(self) -> str:
        return self.decisions[1]

    @property
    def log_lr_low(self) -> float:
        return self.rule.low

    @property
    def log_lr_high(self) -> float:
        return self.rule.high

    @lazy_field
    def _exits(self) -> Floats:
        """A column for each state: the chance of each decision, then the expected samples."""
        with under("sequential"):
            return np.array([self.design.exits(k) for k in range(len(self.distributions))]).T

    @property
    def expected_samples(self) -> dict[str, float]:
        return self.problem.by_state(self._exits[2])

    @lazy_field
    def fixed_samples(self) -> int | None:
        with under("sequential"):
            return None if self.rule.is_cusum else self.design.fixed_samples

    @property
    def confusion(self) -> ByCell | None:
        if self.rule.is_cusum:
            return None
        return dict(zip(self.decisions, map(self.problem.by_state, self._exits)))

    def _chance(self, decision: int, truth: int) -> float | None:
        """Each is 0 for the null and 1 for the alternative."""
        return None if self.rule.is_cusum else float(self._exits[decision, self.plan.design[truth]])

    @property
    def p_false_alarm(self) -> float | None:
        return self._chance(decision=1, truth=0)

    @property
    def p_miss(self) -> float | None:
        return self._chance(decision=0, truth=1)

    @property
    def p_detection(self) -> float | None:
        return self._chance(decision=1, truth=1)

    @property
    def parameters(self) -> dict[str, float] | None:
        return dict(self.problem.parameters.fixed) or None

    @property
    def method(self) -> str:
        with under("sequential"):
            return self.design.method

    @property
    def notes(self) -> list[str]:
        return [*self.problem.notes, *self.design.notes]


@np.errstate(all="ignore")
def solve_sequential(problem: Problem, plan: SequentialPlan) -> SequentialSolution:
    assert problem.observation_model
    with under("sequential"):
        design = Design(plan, problem.observation_model.distributions)
        return SequentialSolution(problem, plan, design, design.rule)
