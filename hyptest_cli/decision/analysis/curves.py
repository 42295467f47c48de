"""The three curves of a problem with two hypotheses.

Each hypothesis is the average of its states under the priors, so a rule has two losses, one under
each. The best rules at all thresholds τ trace the lower boundary of the convex set of attainable
pairs. With costs of 0 and 1 that boundary is the ROC, and with the spec's costs it is the
trade-off between the two conditional risks. The Bayes risk r*(λ) is the least average of the two
at each prior λ of the null.

The point at which the two are equal gives the equal error rate, or the minimax risk. It is solved
for directly, and not read off the curve. On a model that samples, all come from one set of draws,
and each figure has a standard error.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from hyptest_cli.decision.analysis.two_risks import Minimax, two_risks
from hyptest_cli.decision.models.capabilities import Fitted, Thresholds
from hyptest_cli.decision.models.importance.batches import standard_error
from hyptest_cli.decision.models.interval_rule import IntervalRule
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.models.scores.model import ScoresModel
from hyptest_cli.decision.result.performance import performance
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.statistic.model import StatisticModel
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Floats
from hyptest_cli.result import Result

_PRIORS = np.arange(101) / 100
_SAME_PRIOR = 1e-9  # Derived: the accuracy to which a least favorable prior is known

type Position = tuple[float, float]


@dataclass(frozen=True)
class Curve(Result):
    KIND = "curve"

    curve: str  # "roc", "risk" or "tradeoff"
    solution: Solution
    columns: dict[str, Floats]  # the points; if they were sampled, their standard errors follow
    optimal: Position  # where the optimal rule under the spec's criterion stands
    given: Position | None  # and the spec's `rule`

    @property
    def size(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def points(self) -> list[dict[str, float]]:
        rows = zip(*(column.tolist() for column in self.columns.values()))
        return [dict(zip(self.columns, row)) for row in rows]


@dataclass(frozen=True)
class RocCurve(Curve):
    """A position is a false alarm and a miss."""

    FIELDS: ClassVar[tuple[str, ...]] = ("solution.problem.name", "curve", "auc", "eer", "points")

    auc: float
    eer: float  # the equal error rate


@dataclass(frozen=True)
class RiskCurve(Curve):
    """The Bayes risk against the prior, or the trade-off between the two conditional risks."""

    FIELDS: ClassVar[tuple[str, ...]] = (
        "solution.problem.name",
        "curve",
        "minimax_risk",
        "least_favorable_priors",
        "points",
    )

    minimax_risk: float
    least_favorable_priors: dict[str, float]  # of the two hypotheses, the null first


@dataclass(frozen=True)
class SampledRocCurve(RocCurve):
    FIELDS = (*RocCurve.FIELDS[:-1], "auc_std_error", "eer_std_error", "points")

    auc_std_error: float
    eer_std_error: float


@dataclass(frozen=True)
class ScoresRocCurve(RocCurve):
    """`auc` is that of the raw scores, and `auc_hull` that of the points, which is no less."""

    FIELDS = (*RocCurve.FIELDS[:-1], "auc_std_error", "auc_hull", "points")

    auc_hull: float
    model: ScoresModel

    @cached_property
    def auc_std_error(self) -> float | None:
        return self.model.auc_std_error


@dataclass(frozen=True)
class SampledRiskCurve(RiskCurve):
    FIELDS = (*RiskCurve.FIELDS[:-1], "minimax_risk_std_error", "points")

    minimax_risk_std_error: float


@np.errstate(all="ignore")
def trace(kind: str, solution: Solution) -> Curve:
    if (count := len(solution.problem.hypotheses)) != 2:
        message = f"curve {kind} needs two hypotheses, and there are {count}."
        raise InputError(f"{message} Group the states under 'hypotheses', or use 'sweep'.")
    return {"roc": _roc, "risk": _risk, "tradeoff": _tradeoff}[kind](solution)


def _with_errors(columns: dict[str, Floats], errors: Floats | None) -> dict[str, Floats]:
    """`errors` has a row for each of the first few columns."""
    rows = () if errors is None else errors
    return columns | {f"{name}_std_error": row for name, row in zip(columns, rows)}


def _risk_curve(
    kind: str,
    solution: Solution,
    columns: dict[str, Floats],
    positions: tuple[Position, Position | None],
    minimax: Minimax,
) -> RiskCurve:
    risk, priors, error = minimax
    if error is None:
        return RiskCurve(kind, solution, columns, *positions, risk, priors)
    return SampledRiskCurve(kind, solution, columns, *positions, risk, priors, error)


def _positions(
    solution: Solution, position: Callable[[Rule], Position]
) -> tuple[Position, Position | None]:
    given = solution.judged_rule
    return position(solution.design.rule), position(given.rule) if given else None


def _thresholds(model: Thresholds, rules: Sequence[Rule]) -> Floats | None:
    """Each rule's one threshold, as `solve` states it, if all reject the null on the same side.

    A rule that always decides alike has an infinite one.
    """
    if not rules or not all(isinstance(rule, IntervalRule) for rule in rules):
        return None
    regions = [model.describe(rule, ["keep", "reject"]).regions or [] for rule in rules]
    if any(len(each) not in (1, 2) for each in regions):
        return None
    upper_decisions = {name for each in regions if len(each) == 2 for name in each[1]["decide"]}
    if len(upper_decisions) != 1:
        return None
    cuts = np.full(len(rules), np.inf)
    for place, (first, *rest) in enumerate(regions):
        if rest:
            cuts[place] = rest[0]["low"]
        elif set(first["decide"]) == upper_decisions:
            cuts[place] = -np.inf
    return cuts


def _roc(solution: Solution) -> RocCurve:
    problem, model = solution.problem, solution.model
    costs = np.array([~problem.in_null, problem.in_null], float)
    risks = two_risks(solution, costs[model.rows] if isinstance(model, StatisticModel) else costs)
    eer, _, eer_error = risks.minimax()
    best, std_errors, auc_error = risks.frontier(eer)
    if std_errors is not None:  # each is known from the smaller of itself and its complement
        is_smaller = best.losses < best.savings
        best = best._replace(
            losses=np.where(is_smaller, best.losses, 1 - best.savings),
            savings=np.where(is_smaller, 1 - best.losses, best.savings),
        )
    columns = {
        "p_false_alarm": np.minimum(best.losses[:, 0], 1.0),
        "p_detection": np.minimum(best.savings[:, 1], 1.0),
        "p_miss": np.minimum(best.losses[:, 1], 1.0),
        "threshold" if problem.statistic else "log_lr_threshold": best.log_thresholds,
    }
    if isinstance(model, Thresholds) and (cuts := _thresholds(model, best.rules)) is not None:
        columns["threshold"] = cuts
    auc = model.auc if isinstance(model, Fitted) else min(1 - best.area, 1.0)

    def errors(rule: Rule) -> Position:
        figures = performance(problem, rule.confusion)
        if figures.p_false_alarm is None or figures.p_miss is None:
            return math.nan, math.nan
        return figures.p_false_alarm, figures.p_miss

    positions = _positions(solution, errors)
    if isinstance(model, ScoresModel):
        rates = columns["p_false_alarm"], columns["p_detection"]
        columns["threshold"] = model.roc_thresholds(problem.null, *rates)
        hull = min(max(1 - best.area, auc), 1.0)
        return ScoresRocCurve("roc", solution, columns, *positions, auc, eer, hull, model)
    if std_errors is None or eer_error is None:
        return RocCurve("roc", solution, columns, *positions, auc, eer)
    columns = _with_errors(columns, std_errors.T[[0, 1, 1]])
    return SampledRocCurve("roc", solution, columns, *positions, auc, eer, auc_error, eer_error)


def _tradeoff(solution: Solution) -> RiskCurve:
    risks = two_risks(solution, solution.problem.costs.astype(float))
    minimax = risks.minimax()
    best, errors, _ = risks.frontier(minimax.risk)
    # A step along an axis, at either end, leaves or reaches a rule that another dominates.
    t = best.log_thresholds
    admissible = np.append(t[1:] < np.inf, True) & (t > -np.inf) | bool(solution.problem.statistic)
    points = (best.losses + risks.least)[admissible]
    columns = {f"risk_{name}": column for name, column in zip(risks.names, points.T)}
    positions = _positions(solution, lambda rule: tuple(risks.of(rule)))
    columns = _with_errors(columns, None if errors is None else errors[admissible].T)
    return _risk_curve("tradeoff", solution, columns, positions, minimax)


def _risk(solution: Solution) -> RiskCurve:
    """At each hundredth of the null's prior, and at the stated and the least favorable one."""
    problem = solution.problem
    risks = two_risks(solution, problem.costs.astype(float))
    minimax, stated = risks.minimax(), float(problem.priors[problem.in_null].sum())
    priors = _PRIORS
    for special in (stated, minimax.priors[problem.null_hypothesis]):
        if np.abs(priors - special).min() > _SAME_PRIOR:
            priors = np.sort(np.append(priors, special))
    least, errors = risks.bayes_risks(priors, problem.preference)
    rule, shares = solution.design.rule, np.array([priors, 1 - priors])
    line = risks.of(rule) @ shares
    if errors is None:  # a sampled line has its own, larger errors, and bounds nothing
        least = np.minimum(least, line)
    columns = {"prior": priors, "optimal_risk": least, "risk": line}
    if errors is not None:
        columns["optimal_risk_std_error"] = errors
    if rule.replicates is not None:
        losses = (risks.costs * rule.replicates).sum(axis=1) @ risks.shares.T
        columns["risk_std_error"] = standard_error(losses @ shares)
    at_stated = [stated, 1 - stated]
    positions = _positions(solution, lambda rule: (stated, float(risks.of(rule) @ at_stated)))
    return _risk_curve("risk", solution, columns, positions, minimax)
