"""What a rule achieves: its risks and error probabilities, from its confusion matrix.

Each figure is the mean of some values[decision, state] under the confusion matrix and some priors:
the costs give the risk, and an indicator gives a probability. None is found as 1 minus another, so
each keeps its relative accuracy.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.decision.models.importance.batches import standard_error
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.problem import Numbers, Problem, is_exact
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.numerics.types import Floats
from hyptest_cli.result import Result

ERRORS = ("p_error", "bit_error_rate", "p_false_alarm", "p_miss", "p_detection")

type ByCell = dict[str, dict[str, float]]  # {decision: {state: value}}


class Measure(NamedTuple):
    """A figure, as the values and the priors whose mean it is."""

    values: Numbers
    priors: Numbers


@dataclass(frozen=True)
class Performance(Result):
    """The false alarm, miss and detection are None unless there are two hypotheses."""

    FIELDS = ("risk", "max_risk", "conditional_risks", *ERRORS, "max_false_alarm", "confusion")

    problem: Problem
    matrix: Numbers  # the confusion, as (decisions, states)
    risk: float
    conditional_risks: dict[str, float]
    p_error: float
    bit_error_rate: float | None
    p_false_alarm: float | None
    p_miss: float | None
    p_detection: float | None
    max_false_alarm: float | None

    @property
    def max_risk(self) -> float:
        return max(self.conditional_risks.values())

    @lazy_field
    def confusion(self) -> ByCell:
        return by_cell(self.problem, self.matrix.astype(float))

    def error_rates(self) -> dict[str, float]:
        """Those of `ERRORS` that apply."""
        rates = self.p_error, self.bit_error_rate, self.p_false_alarm, self.p_miss, self.p_detection
        return {name: rate for name, rate in zip(ERRORS, rates) if rate is not None}


# For a result that holds a `performance`, and gives all of its fields as its own.
PERFORMANCE_FIELDS = tuple(f"performance.{name}" for name in Performance.FIELDS)


@dataclass(frozen=True)
class StandardErrors:
    """Of a sampled rule's figures; all None for any other."""

    std_error: float | None = None  # of the risk
    std_errors: dict[str, Any] | None = None  # of the other figures, by name
    confusion_std_error: ByCell | None = None


def confusion_of(rule: Rule) -> Numbers:
    return rule.confusion if rule.exact_confusion is None else rule.exact_confusion


def expected(values: Numbers, confusion: Numbers, priors: Numbers) -> Any:
    """The mean of values[decision, state]: a fraction if all three are exact."""
    if not is_exact(confusion, values, priors):
        values, confusion, priors = (np.asarray(a, float) for a in (values, confusion, priors))
    return (values * confusion).sum(axis=-2) @ priors


def risk_of(problem: Problem, rule: Rule, priors: Numbers) -> Any:
    return expected(problem.costs, confusion_of(rule), priors)


def regret_of(problem: Problem, rule: Rule, best: Rule, priors: Numbers) -> float:
    """The excess over the best rule's risk. Costs that no decision avoids are left out of both."""
    excess = problem.costs - problem.costs.min(axis=0)
    risk, least = (expected(excess, confusion_of(each), priors) for each in (rule, best))
    return max(float(risk - least), 0.0)


def measures(problem: Problem) -> dict[str, Measure]:
    """The risk, and those of `ERRORS` that apply."""
    known = {
        "risk": Measure(problem.costs, problem.priors),
        "p_error": Measure(problem.wrong, problem.priors),
    }
    if problem.wrong_bits is not None:
        known["bit_error_rate"] = Measure(problem.wrong_bits, problem.priors)
    if verdicts := problem.verdicts:
        null, alternative = problem.within(problem.in_null), problem.within(~problem.in_null)
        known["p_false_alarm"] = Measure(verdicts.reject_null[:, None], null)
        known["p_miss"] = Measure(verdicts.accept_null[:, None], alternative)
        known["p_detection"] = Measure(verdicts.reject_null[:, None], alternative)
    return known


def by_cell(problem: Problem, matrix: Floats) -> ByCell:
    rows = zip(problem.decisions, matrix.tolist())
    return {decision: dict(zip(problem.states, row)) for decision, row in rows}


def performance(problem: Problem, confusion: Numbers) -> Performance:
    """Rounding never takes a probability above 1, or a conditional risk outside its costs."""
    means = {
        name: float(expected(values, confusion, priors))
        for name, (values, priors) in measures(problem).items()
    }
    rates = {name: min(mean, 1.0) for name, mean in means.items() if name in ERRORS}
    costs = problem.costs if is_exact(confusion) else problem.costs.astype(float)
    risks = np.clip((costs * confusion).sum(axis=0), costs.min(axis=0), costs.max(axis=0))
    largest = None
    if problem.verdicts:
        rejections = confusion[problem.verdicts.reject_null].sum(axis=0)
        largest = min(float(rejections[problem.in_null].max()), 1.0)
    return Performance(
        problem=problem,
        matrix=confusion,
        risk=means["risk"],
        conditional_risks=problem.by_state(risks),
        p_error=rates["p_error"],
        bit_error_rate=rates.get("bit_error_rate"),
        p_false_alarm=rates.get("p_false_alarm"),
        p_miss=rates.get("p_miss"),
        p_detection=rates.get("p_detection"),
        max_false_alarm=largest,
    )


def standard_errors(problem: Problem, rule: Rule) -> StandardErrors:
    """By the method of batch means: each figure is worked out on every independent batch."""
    if (batches := rule.replicates) is None:
        return StandardErrors()
    errors: dict[str, Any] = {
        name: float(standard_error(expected(values, batches, priors)))
        for name, (values, priors) in measures(problem).items()
    }
    risks = (problem.costs.astype(float) * batches).sum(axis=1)
    errors["max_risk"] = _error_of_largest(risks)
    if problem.verdicts:
        rejections = batches[:, problem.verdicts.reject_null].sum(axis=1)
        errors["max_false_alarm"] = _error_of_largest(rejections[:, problem.in_null])
    errors["conditional_risks"] = problem.by_state(standard_error(risks))
    return StandardErrors(errors.pop("risk"), errors, by_cell(problem, standard_error(batches)))


def _error_of_largest(estimates: Floats) -> float:
    """Of (batches, figures), the standard error of the figure whose estimate is the largest."""
    return float(standard_error(estimates[:, estimates.mean(axis=0).argmax()]))


def predictive_value(figures: Performance, positive: bool) -> float | None:
    """P(alternative | it is decided) if `positive`, else the same of the null; None if never."""
    problem = figures.problem
    if not (verdicts := problem.verdicts):
        return None
    decided = verdicts.reject_null if positive else verdicts.accept_null
    joint = figures.matrix[decided].astype(float).sum(axis=0) * problem.priors.astype(float)
    return float(joint[problem.in_null != positive].sum() / joint.sum()) if joint.any() else None
