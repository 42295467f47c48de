"""Wald's sequential probability ratio test (SPRT), run once on some data with Wald's bounds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.sequential.checks import check_observations
from hyptest_cli.decision.sequential.plan import StoppingRule, wald_bounds
from hyptest_cli.decision.sequential.running_sum import UNDECIDED, RunningSum, could_reject
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import InputError, listed
from hyptest_cli.gate import Gate
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.result import Result


@dataclass(frozen=True)
class SprtResult(Result):
    KIND = "sprt"
    FIELDS = (
        *("problem.name", "problem.states", "null_hypothesis", "alpha", "beta", "decision"),
        *("reject", "n", "n_missing", "log_lr", "log_lr_low", "log_lr_high", "notes"),
    )

    problem: Problem
    distributions: Sequence[Distribution]
    null_hypothesis: str
    alternative: str
    alpha: float
    beta: float
    decision: str | None  # None if the data ran out first
    n: int
    n_missing: int
    log_lr: float  # the sum over those n observations
    log_lr_low: float
    log_lr_high: float
    notes: list[str]

    @property
    def reject(self) -> bool:
        return self.decision == self.alternative

    def gate(self) -> Gate:
        pair = [self.distributions[k] for k in (self.problem.null, 1 - self.problem.null)]
        rule = StoppingRule(self.log_lr_low, self.log_lr_high)
        is_blind = self.decision is None and not could_reject(rule, pair, self.n)
        return Gate(self.reject, int(is_blind))


def two_distributions(problem: Problem) -> Sequence[Distribution]:
    check_observations(problem, "sprt")
    if len(states := problem.states) != 2:
        found = f"{len(states):,} ({listed(states)})"
        raise InputError(f"sprt tests between two states, and there are {found}. Keep two.")
    assert problem.observation_model
    return problem.observation_model.distributions


def run_sprt(
    problem: Problem, alpha: float, beta: float, blocks: Iterable[tuple[Floats, Bools]]
) -> SprtResult:
    """Read up to the row that decides.

    Each block has the log likelihoods of its complete rows, and which rows those are.
    """
    rule, null = StoppingRule(*wald_bounds(alpha, beta)), problem.null
    names = problem.states[null], problem.states[1 - null]
    running, decision, log_lr, n, n_missing = RunningSum(rule), None, 0.0, 0, 0
    for log_likelihoods, present in blocks:
        sums, decisions = running.add(log_likelihoods[:, 1 - null] - log_likelihoods[:, null])
        taken, rows = len(sums), len(present)
        if len(decided := np.flatnonzero(decisions != UNDECIDED)):
            taken, rows = int(decided[0]) + 1, int(np.flatnonzero(present)[decided[0]]) + 1
            decision = names[decisions[decided[0]]]
        log_lr = float(sums[taken - 1]) if taken else log_lr
        n, n_missing = n + taken, n_missing + rows - taken
        if decision is not None:
            break
    return SprtResult(
        problem=problem,
        distributions=two_distributions(problem),
        null_hypothesis=names[0],
        alternative=names[1],
        alpha=alpha,
        beta=beta,
        decision=decision,
        n=n,
        n_missing=n_missing,
        log_lr=log_lr,
        log_lr_low=rule.low,
        log_lr_high=rule.high,
        notes=["The data ran out before a decision."] if decision is None else [],
    )
