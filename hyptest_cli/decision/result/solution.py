"""A problem with its best rule, and everything that is reported about the two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from hyptest_cli.decision.criteria.design import SIZE_ROUNDING, Design
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.capabilities import Fitted
from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.optimum import best_design
from hyptest_cli.decision.problem import Numbers, Problem, weights_for
from hyptest_cli.decision.result.comparisons import (
    GivenRuleFigures,
    Mismatch,
    NonrandomizedFigures,
    OptimumFigures,
)
from hyptest_cli.decision.result.cross_validation import cross_validated_risk
from hyptest_cli.decision.result.given_rule import JudgedRule, judge_given_rule
from hyptest_cli.decision.result.intervals import rate_intervals
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.decision.result.notes import on_accuracy, on_observation, on_problem
from hyptest_cli.decision.result.performance import (
    PERFORMANCE_FIELDS,
    Performance,
    StandardErrors,
    confusion_of,
    performance,
    predictive_value,
    regret_of,
    risk_of,
    standard_errors,
)
from hyptest_cli.decision.result.posterior import Observed, judge_observation
from hyptest_cli.decision.result.table_fields import with_table_fields
from hyptest_cli.decision.result.threshold import RatioThreshold, ratio_threshold
from hyptest_cli.decision.weights import Weights
from hyptest_cli.errors import InputError, under
from hyptest_cli.result import Result
lazy from hyptest_cli.decision.nonrandomized.best import best_nonrandomized

_LONGEST_DENOMINATOR = 10**40  # a longer fraction is of no use to a reader


def changing_worst_case() -> InputError:
    """The refusal of `Solution.check_curve`."""
    message = "the worst case changes along this curve, so each point is a problem of its own."
    return InputError(f"{message} Use 'sweep' over alpha.", "parameters")


@dataclass(frozen=True)
class Solution(Result):
    """`design.rule` is the rule itself. docs/output.md defines each field."""

    KIND = "solution"
    FIELDS = (
        *("problem.name", "problem.criterion", "problem.alpha", "problem.samples"),
        *("problem.states", "problem.decisions", "problem.null_hypothesis"),
        *("priors", "problem.priors_assumed"),
        *("performance.risk", "optimal_risk", "risk_fraction", "problem.risk_without_data"),
        *("risk_cross_validated", *PERFORMANCE_FIELDS),
        *("ppv", "npv", "intervals", "least_favorable_priors"),
        *("ratio_test.lr_threshold", "ratio_test.log_lr_threshold"),
        *("ratio_test.posterior_threshold", "ratio_test.randomization", "thresholds", "rule"),
        *("observed", "mismatch", "given_rule", "without_coin", "optimum"),
        *("parameters", "worst_case", "method"),
        *("errors.std_error", "errors.std_errors", "errors.confusion_std_error", "notes"),
    )

    problem: Problem
    model: Model
    design: Design

    def check_inputs(self) -> None:
        """Refuse an observation or a rule that cannot be judged, whichever fields are read."""
        _ = self.observed, self.judged_rule

    def check_curve(self, weights: Sequence[Weights]) -> None:
        """Refuse a curve through these weights if the states' distributions depend on them."""

    @property
    def priors(self) -> dict[str, float]:
        return self.problem.by_state(self.problem.priors)

    @property
    def parameters(self) -> dict[str, float] | None:
        return dict(self.problem.parameters.fixed) or None

    @property
    def worst_case(self) -> dict[str, dict[str, float]] | None:
        return None

    @lazy_field
    def optimum(self) -> OptimumFigures | None:
        return None

    @lazy_field
    def performance(self) -> Performance:
        """A false alarm that is α but for rounding is given as α."""
        figures = performance(self.problem, confusion_of(self.design.rule))
        alpha = self.problem.alpha

        def rounded(size: float | None) -> float | None:
            is_alpha = size and alpha and math.isclose(size, alpha, rel_tol=SIZE_ROUNDING)
            return alpha if is_alpha else size

        return replace(
            figures,
            p_false_alarm=rounded(figures.p_false_alarm),
            max_false_alarm=rounded(figures.max_false_alarm),
        )

    @property
    def ppv(self) -> float | None:
        return predictive_value(self.performance, positive=True)

    @property
    def npv(self) -> float | None:
        return predictive_value(self.performance, positive=False)

    @lazy_field
    def intervals(self) -> dict[str, list[float]] | None:
        if not isinstance(self.model, Fitted):
            return None
        return rate_intervals(self.problem, self.model.tally(self.design.rule))

    @lazy_field
    def errors(self) -> StandardErrors:
        return standard_errors(self.problem, self.design.rule)

    @lazy_field
    def bayes_rule(self) -> Rule:
        if self.problem.criterion == "bayes":
            return self.design.rule
        return self._bayes_rule_at(self.problem.priors)

    def _bayes_rule_at(self, priors: Numbers) -> Rule:
        weights = weights_for(priors, self.problem.costs)
        return self.model.partition(weights).rule(self.problem.preference)

    @lazy_field
    def optimal_risk(self) -> float:
        """Rounding or sampling never puts it above the risk of the rule in hand."""
        least = float(risk_of(self.problem, self.bayes_rule, self.problem.priors))
        return min(least, self.performance.risk)

    @lazy_field
    def risk_fraction(self) -> str | None:
        risk = risk_of(self.problem, self.design.rule, self.problem.priors)
        is_short = isinstance(risk, Fraction) and risk.denominator < _LONGEST_DENOMINATOR
        return str(risk) if is_short and self.problem.is_bayesian else None

    @lazy_field
    def risk_cross_validated(self) -> float | None:
        if not isinstance(self.model, Fitted):
            return None
        return cross_validated_risk(self.problem, self.model)

    @lazy_field
    def least_favorable_priors(self) -> dict[str, float] | None:
        if self.problem.criterion != "minimax":
            return None
        log_priors = self.design.weights.log_priors
        shares = np.exp(log_priors - log_priors.max())
        return self.problem.by_state(shares / shares.sum())

    @lazy_field
    def ratio_test(self) -> RatioThreshold:
        return ratio_threshold(self.problem, self.design)

    @lazy_field
    def rule(self) -> RuleDescription:
        description = self.model.describe(self.design.rule, self.problem.decisions)
        return with_table_fields(description, self.problem, self.model, self.design.partition)

    @property
    def thresholds(self) -> list[float] | None:
        if not self.rule.regions:
            return None
        starts = {region["low"] for region in self.rule.regions[1:]}
        return sorted(filter(math.isfinite, starts))

    @lazy_field
    def observed(self) -> Observed | None:
        if self.problem.observed is None:
            return None
        with under("observed"):
            return judge_observation(self.problem, self.model, self.design)

    @lazy_field
    def mismatch(self) -> Mismatch | None:
        problem, rule = self.problem, self.design.rule
        if (priors := problem.true_priors) is None:
            return None
        best = self._bayes_rule_at(priors)
        figures = performance(replace(problem, priors=priors), confusion_of(rule))
        return Mismatch(
            priors=problem.by_state(priors),
            risk=float(risk_of(problem, rule, priors)),
            optimal_risk=float(risk_of(problem, best, priors)),
            regret=regret_of(problem, rule, best, priors),
            p_error=figures.p_error,
            bit_error_rate=figures.bit_error_rate,
        )

    @lazy_field
    def judged_rule(self) -> JudgedRule | None:
        """The spec's own `rule`, with its confusion matrix."""
        if self.problem.given_rule is None:
            return None
        with under("rule"):
            return judge_given_rule(self.problem, self.model)

    @lazy_field
    def given_rule(self) -> GivenRuleFigures | None:
        if self.judged_rule is None:
            return None
        problem, rule = self.problem, self.judged_rule.rule
        regret = regret_of(problem, rule, self.bayes_rule, problem.priors)
        return GivenRuleFigures(regret, performance(problem, confusion_of(rule)), self._optimum_at)

    def _optimum_at(self, alpha: float) -> OptimumFigures | None:
        """None on labelled scores, where α limits the false alarm on new data, not the one seen."""
        if isinstance(self.model, Fitted):
            return None
        problem = replace(self.problem, alpha=alpha, deterministic=False)
        return self.most_powerful(problem).as_optimum()

    def most_powerful(self, problem: Problem) -> Solution:
        """The best rule on all the data, for a problem that differs from this one in its α."""
        return Solution(problem, *best_design(problem, self.model))

    def as_optimum(self) -> OptimumFigures:
        return OptimumFigures(self.performance, self.errors.std_error, self.errors.std_errors)

    @lazy_field
    def without_coin(self) -> NonrandomizedFigures | None:
        if not self.design.nonrandomized:
            return None
        best = best_nonrandomized(self.problem, self.model, self.design)
        figures = performance(self.problem, confusion_of(best.rule))
        return NonrandomizedFigures(best.among, best.by_outcome(self.problem.decisions), figures)

    @lazy_field
    def method(self) -> str:
        return self.model.method_for(self.design.rule, self.design.weights.costs)

    @lazy_field
    def notes(self) -> list[str]:
        return [
            *self.problem.notes,
            *(self.model.notes if isinstance(self.model, Fitted) else ()),
            *self.design.notes,
            *on_accuracy(self.performance, self.errors, self.model, self.design.rule),
            *on_problem(self.problem, self.model),
            *(on_observation(self.problem, self.observed) if self.observed else ()),
            *(self.judged_rule.notes if self.judged_rule else ()),
        ]
