"""A rule's risk under each of two hypotheses, and the best pairs of them that a model allows.

There is a class for each way to find those: by asking an exact model at each threshold, from one
set of draws, or along the thresholds of the user's statistic.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.analysis.frontier import Frontier, frontier
from hyptest_cli.decision.criteria.search.objective import log_losses
from hyptest_cli.decision.criteria.search.threshold import ThresholdSearch
from hyptest_cli.decision.models.importance.batches import standard_error
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.statistic.criteria import LargestRisk
from hyptest_cli.decision.statistic.curve import roc_of
from hyptest_cli.decision.statistic.model import StatisticModel
from hyptest_cli.decision.ties import Preference
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.numerics.types import Floats
from hyptest_cli.progress import progress
lazy from hyptest_cli.decision.analysis.sampled_frontier import SampledFrontier

# Tuned: the tails are followed down to this share of the loss at which the two are equal, and at
# least down to this probability.
_TAIL_SHARE, _TAIL_END = 1e-6, 1e-12
# Tuned: values of log τ at which a worst case must hold.
_CHECKED_THRESHOLDS = (-9.0, -3.0, -0.7, 0.1, 1.0, 3.0, 9.0)


class Minimax(NamedTuple):
    risk: float
    priors: dict[str, float]
    std_error: float | None = None


class _Traced(NamedTuple):
    """If it was sampled, with the standard errors of its losses and of its area."""

    frontier: Frontier
    std_errors: Floats | None = None
    area_std_error: float = 0.0


class TwoRisks:
    """A rule's risk under the null and under the alternative, each as a least cost plus a loss."""

    def __init__(self, solution: Solution, costs: Floats) -> None:
        problem, model = solution.problem, solution.model
        self.names = sorted(problem.hypotheses, key=lambda name: name != problem.null_hypothesis)
        hypotheses = problem.in_null, ~problem.in_null
        self.shares = np.array([problem.within(states) for states in hypotheses], float)
        self.least = self.shares @ costs.min(axis=0)
        self.costs = costs - costs.min(axis=0)
        log_priors = np.log(self.shares.sum(axis=0))
        self.search = ThresholdSearch(model, self.costs, log_priors, problem.in_null, self._balance)
        solution.check_curve([self.search.weights(t) for t in _CHECKED_THRESHOLDS])

    def _log_losses(self, rule: Rule) -> Floats:
        return log_sum(np.log(self.shares) + log_losses(self.costs, rule), axis=1)

    def _balance(self, rule: Rule) -> tuple[float, float]:
        first, second = np.logaddexp(self._log_losses(rule), np.log(self.least - self.least.min()))
        return first, second

    def of(self, rule: Rule) -> Floats:
        return self.least + np.exp(self._log_losses(rule))

    def minimax(self) -> Minimax:
        design = self.search.solve()
        totals = np.array([log_sum(design.weights.log_priors[row > 0]) for row in self.shares])
        priors = np.exp(totals - log_sum(totals)).tolist()
        return Minimax(float(self.of(design.rule).max()), dict(zip(self.names, priors)))

    def _floor(self, minimax_risk: float) -> float:
        floor = _TAIL_SHARE * (minimax_risk - self.least.max()) / max(self.costs.max(), TINY)
        return min(floor, _TAIL_END) if floor > 0 else _TAIL_END

    def frontier(self, minimax_risk: float) -> _Traced:
        return _Traced(frontier(self.search, self._floor(minimax_risk)))

    def bayes_risks(self, priors: Floats, preference: Preference) -> tuple[Floats, Floats | None]:
        """At rising priors of the null, and their standard errors if they were sampled."""
        risks = []
        with progress("Tracing the curve", len(priors)) as advance:
            for prior in priors.tolist():
                weights = self.search.weights(float(np.log(prior) - np.log1p(-prior)))
                rule = self.search.model.partition(weights).rule(preference)
                risks.append(self.of(rule) @ [prior, 1 - prior])
                advance(1)
        return np.array(risks), None


class _SampledRisks(TwoRisks):
    @cached_property
    def sampled(self) -> SampledFrontier:
        return SampledFrontier(self.search)

    def minimax(self) -> Minimax:
        risk, error, t = self.sampled.level_point(self.least)
        priors = (1 / (1 + np.exp([-t, t]))).tolist()
        return Minimax(risk, dict(zip(self.names, priors)), error)

    def frontier(self, minimax_risk: float) -> _Traced:
        return _Traced(*self.sampled.traced())

    def bayes_risks(self, priors: Floats, preference: Preference) -> tuple[Floats, Floats | None]:
        positions = self.sampled.positions(np.log(priors) - np.log1p(-priors))
        losses = self.sampled.replicates(positions[::-1])[:, ::-1]
        risks = ((losses + self.least) * np.column_stack([priors, 1 - priors])).sum(axis=-1)
        return risks.mean(axis=0), standard_error(risks)


class _ThresholdRisks(TwoRisks):
    """On the user's statistic the rules are its thresholds, whose curve need not be convex.

    The frontier's `log_thresholds` are then those thresholds themselves.
    """

    def __init__(self, solution: Solution, model: StatisticModel, costs: Floats) -> None:
        super().__init__(solution, costs)
        self.model, self.by_verdict = model, self.costs[model.rows]

    def minimax(self) -> Minimax:
        line = self.model.line
        risks = LargestRisk(self.by_verdict + self.least @ (self.shares > 0), self.shares)
        threshold = line.balanced(risks.excess)
        log_priors = risks.least_favorable(line, threshold)
        priors = np.exp(log_priors - log_sum(log_priors)).tolist()
        risk = float(self.of(self.model.rule_at(threshold)).max())
        return Minimax(risk, dict(zip(self.names, priors)))

    def frontier(self, minimax_risk: float) -> _Traced:
        thresholds, verdicts, area = roc_of(self.model.line, self.shares, self._floor(minimax_risk))
        losses, savings = (
            (verdicts * costs[:, None]).sum(axis=0) @ self.shares.T
            for costs in (self.by_verdict, self.by_verdict.max(axis=0) - self.by_verdict)
        )
        return _Traced(Frontier(losses, savings, thresholds, area))


def two_risks(solution: Solution, costs: Floats) -> TwoRisks:
    if isinstance(solution.model, StatisticModel):
        return _ThresholdRisks(solution, solution.model, costs)
    is_sampled = solution.model.must_sample(costs - costs.min(axis=0))
    return (_SampledRisks if is_sampled else TwoRisks)(solution, costs)
