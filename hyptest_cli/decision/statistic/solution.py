"""The solution of a problem with a `statistic`, and the optimum that it is compared with."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from hyptest_cli.decision.criteria import apply_criterion
from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.select import select_model
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.comparisons import NonrandomizedFigures, OptimumFigures
from hyptest_cli.decision.result.given_rule import JudgedRule
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.decision.result.notes import NO_POSTERIOR, NO_RATIO_THRESHOLD
from hyptest_cli.decision.result.performance import performance
from hyptest_cli.decision.result.posterior import (
    Evidence,
    Observed,
    evidence_of,
    with_posterior,
)
from hyptest_cli.decision.result.solution import Solution, changing_worst_case
from hyptest_cli.decision.result.threshold import RatioThreshold
from hyptest_cli.decision.statistic.criteria import LargestRisk, Member, States
from hyptest_cli.decision.statistic.model import CutRule, StatisticModel
from hyptest_cli.decision.statistic.thresholds import Line, Threshold
from hyptest_cli.decision.statistic.tree import reads_only_sums
from hyptest_cli.decision.weights import Weights
from hyptest_cli.errors import HyptestError, InputError, under
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats

type Solve = Callable[[Problem], Solution]

_CLEARLY = 100  # Tuned: in accuracies, by how much one probability must pass another to be larger


@np.errstate(all="ignore")
def solve_statistic(problem: Problem, solve: Solve) -> StatisticSolution:
    """`solve` is for the optimum, which is found only if it is asked for."""
    with under("statistic"):
        states = States(problem)
        if problem.is_bayesian:
            model = StatisticModel(problem, [member.variable for member in states.middles])
            design = apply_criterion(problem, model)._replace(partition=None, is_ratio_test=False)
            return StatisticSolution(problem, model, design, states, states.middles, solve)
        threshold, worst = states.threshold(problem.deterministic)
        problem, model = _at(problem, worst)
        design = Design(model.rule_at(threshold), problem.weights, is_ratio_test=False)
    return StatisticSolution(problem, model, design, states, worst, solve, threshold)


def _at(problem: Problem, members: Sequence[Member]) -> tuple[Problem, StatisticModel]:
    """The problem and its model, with each state at these values of its ranges."""
    if problem.parameters.ranged and (observed := problem.observation_model):
        observed = observed._replace(distributions=[member.distribution for member in members])
        problem = replace(problem, observation_model=observed)
    return problem, StatisticModel(problem, [member.variable for member in members])


@dataclass(frozen=True)
class StatisticSolution(Solution):
    model: StatisticModel
    states: States
    members: Sequence[Member]  # each state at its worst
    solve: Solve
    threshold: Threshold | None = None  # of minimax or Neyman-Pearson

    @property
    def _rule(self) -> CutRule:
        assert isinstance(self.design.rule, CutRule)
        return self.design.rule

    @property
    def worst_case(self) -> dict[str, dict[str, float]] | None:
        pairs = zip(self.problem.states, self.members)
        return {state: member.point for state, member in pairs if member.point} or None

    @lazy_field
    def ratio_test(self) -> RatioThreshold:
        if not self._rule.is_randomized:
            return RatioThreshold()
        return RatioThreshold(randomization=float(self._rule.choice[1, self.model.rows[1]]))

    @lazy_field
    def least_favorable_priors(self) -> dict[str, float] | None:
        if self.problem.criterion != "minimax" or self.threshold is None:
            return None
        risks = LargestRisk(self.problem.costs.astype(float)[self.model.rows])
        log_priors = risks.least_favorable(self.model.line, self.threshold)
        return self.problem.by_state(np.exp(log_priors - log_sum(log_priors)))

    @lazy_field
    def _optimum(self) -> Solution | HyptestError:
        problem = replace(self.states.problem, statistic=None, observed=None, given_rule=None)
        try:
            return self.solve(problem)
        except HyptestError as error:
            return error

    @lazy_field
    def optimum(self) -> OptimumFigures | None:
        return None if isinstance(best := self._optimum, HyptestError) else best.as_optimum()

    def most_powerful(self, problem: Problem) -> Solution:
        stated = self.states.problem.observation_model  # with no range at its worst value
        return self.solve(replace(problem, observation_model=stated, statistic=None))

    def at_its_worst(self, rule: CutRule) -> CutRule:
        """Another rule, with its confusion matrix at its own worst values."""
        if not self.problem.parameters.ranged:
            return rule
        worst = self._worst_for(rule)
        return CutRule(Line([member.variable for member in worst]), rule.cuts, rule.choice)

    def _worst_for(self, rule: CutRule) -> list[Member]:
        def log_verdicts(line: Line) -> Floats:
            return CutRule(line, rule.cuts, rule.choice).log_confusion[self.model.rows]

        return self.states.worst(self.members, log_verdicts)

    @np.errstate(all="ignore")
    def with_given_rule(self) -> StatisticSolution:
        """With the spec's `rule` in the place of the criterion's, to be simulated."""
        rule = self.judged_rule and self.judged_rule.rule
        assert isinstance(rule, CutRule)
        problem, model = _at(self.problem, worst := self._worst_for(rule))
        design = self.design._replace(rule=rule)
        return replace(self, problem=problem, model=model, design=design, members=worst)

    @lazy_field
    def judged_rule(self) -> JudgedRule | None:
        if (given := self.problem.given_rule) is None:
            return None
        choice = np.eye(len(self.problem.decisions))[given.decide]
        with under("rule"):
            rule = self.model.threshold_rule("", given.thresholds or [], choice)
            assert isinstance(rule, CutRule)
            return JudgedRule(self.at_its_worst(rule))

    @lazy_field
    def without_coin(self) -> NonrandomizedFigures | None:
        if self.problem.is_bayesian or not self._rule.is_randomized:
            return None
        threshold, worst = self.states.threshold(deterministic=True)
        confusion = _at(self.problem, worst)[1].rule_at(threshold).confusion
        return NonrandomizedFigures("thresholds", None, performance(self.problem, confusion))

    @lazy_field
    def observed(self) -> Observed | None:
        """The decision and the p-value are the statistic's. The posterior uses all the data."""
        if self.problem.observed is None:
            return None
        with under("observed"):
            value, evidence = self._observation()
        chances = self.problem.by_decision(self._rule.decide(np.array([value]))[0])
        decide = {name: chance for name, chance in chances.items() if chance}
        as_large = self.at_its_worst(self.model.rule_at(Threshold(value))).confusion
        p_value = float(as_large[self.model.rows[1], self.problem.in_null].max())
        decision = next(iter(decide)) if len(decide) == 1 else None
        judged = Observed(decision, decide, p_value=p_value, statistic=value)
        if evidence is None or self.problem.parameters.ranged:
            return judged
        log_likelihoods, null = evidence.log_likelihoods()[0], self.problem.null
        if len(self.problem.states) == 2:
            log_lr = log_likelihoods[0, 1 - null] - log_likelihoods[0, null]
            judged = replace(judged, log_lr=float(log_lr))
        return with_posterior(self.problem, judged, log_likelihoods)

    def _observation(self) -> tuple[float, Evidence | None]:
        """The statistic's value, and the likelihoods unless a mean is given and is insufficient."""
        problem, statistic = self.problem, self.model.expression
        assert problem.observed and problem.observation_model
        values, is_mean, text = problem.observed
        if not is_mean or problem.observation_model.samples == 1:
            y = values.astype(float)[None, None] if is_mean else values.astype(float)[None]
            if np.isnan(value := statistic.of(y)[0]):
                raise InputError(f"the statistic has no value at {text}.")
            whole = problem.observed._replace(values=y[0], is_mean=False)
            return float(value), evidence_of(replace(problem, observed=whole), self.model)
        if not reads_only_sums(statistic):
            raise InputError("the statistic is no function of the mean or sum. List every sample.")
        value = statistic.of(values.astype(float)[None, None])[0]
        with suppress(HyptestError):
            model = select_model(problem.observation_model, len(problem.states), problem.null)
            return float(value), evidence_of(problem, model)
        return float(value), None

    def check_curve(self, weights: Sequence[Weights]) -> None:
        if not self.problem.parameters.ranged:
            return
        for t in self.model.line.first_grid()[2:-2:2].tolist():
            rule = self.model.rule_at(Threshold(t))
            if not np.allclose(self.at_its_worst(rule).confusion, rule.confusion, 1e-6, 1e-30):
                raise changing_worst_case()

    @lazy_field
    def _is_reversed(self) -> bool:
        """Whether the alternative passes the middle of the null's bulk less often than the null."""
        problem, line = self.problem, Line([member.variable for member in self.states.middles])
        shares = [
            problem.within(side).astype(float) for side in (problem.in_null, ~problem.in_null)
        ]

        def gain(log_verdicts: Floats) -> float:
            null, other = (log_sum(log_verdicts + np.log(share), axis=1) for share in shares)
            return float(np.diff(other)[0] - np.diff(null)[0])

        margin = _CLEARLY * line.accuracy
        if gain(self._rule.log_confusion[self.model.rows]) > margin:
            return False
        return gain(line.verdicts(Threshold(line.variables[problem.null].centre, 0.5))) < -margin

    @property
    def notes(self) -> list[str]:
        """The note on the optimum is there once that has been asked for."""
        notes, text = [*self._usual_notes], self.model.statistic_name
        if self._is_reversed:
            notes.append(
                "The alternative makes the statistic smaller, but large values decide for it. "
                f"Use its negative, -({text})."
            )
        if self.observed and not (self.observed.posterior or self.problem.parameters.ranged):
            notes.append("The observation has no posterior: list every sample for one.")
        if isinstance(best := vars(self).get("_optimum"), HyptestError):
            notes.append(f"The optimum on all the data was not found: {best.message}")
        elif best is not None and best.errors.std_errors:
            notes.append("The optimum's figures are sampled, so each has a standard error.")
        return notes

    @lazy_field
    def _usual_notes(self) -> list[str]:
        notes = Solution.notes.func(self)
        return [note for note in notes if note not in (NO_POSTERIOR, NO_RATIO_THRESHOLD)]
