"""The figures that a solution sets beside those of its own rule."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hyptest_cli.decision.criteria.design import SIZE_ROUNDING
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.decision.result.performance import PERFORMANCE_FIELDS, Performance
from hyptest_cli.errors import HyptestError
from hyptest_cli.result import Result


@dataclass(frozen=True)
class Mismatch(Result):
    """The rule under priors other than those that it was made for."""

    priors: dict[str, float]
    risk: float
    optimal_risk: float
    regret: float
    p_error: float
    bit_error_rate: float | None


@dataclass(frozen=True)
class OptimumFigures(Result):
    """The best rule on all the data, beside the user's statistic or rule."""

    FIELDS = (*PERFORMANCE_FIELDS, "std_error", "std_errors")

    performance: Performance
    std_error: float | None
    std_errors: dict[str, Any] | None


@dataclass(frozen=True)
class GivenRuleFigures(Result):
    """The user's own rule.

    Under Neyman-Pearson its detection cannot be set against the optimum's at α, since it may have
    bought more with false alarms. It is set against the optimum at its own false alarm.
    """

    FIELDS = ("regret", *PERFORMANCE_FIELDS, "excess_false_alarm", "optimal_detection")

    regret: float
    performance: Performance
    optimum_at: Callable[[float], OptimumFigures | None]  # the most powerful rule, for any α

    @property
    def excess_false_alarm(self) -> float | None:
        alpha, size = self.performance.problem.alpha, self.performance.max_false_alarm
        if alpha is None or size is None:
            return None
        return size - alpha if size > alpha * (1 + SIZE_ROUNDING) else 0.0

    @lazy_field
    def optimum(self) -> OptimumFigures | None:
        size = self.performance.max_false_alarm
        if self.performance.problem.alpha and size and size < 1:
            with suppress(HyptestError):  # a comparison that fails must not cost the solution
                return self.optimum_at(size)
        return None

    @property
    def optimal_detection(self) -> float | None:
        """Rounding or sampling never puts it below the detection of the rule in hand."""
        if self.optimum is None:
            return None
        return max(each.p_detection or 0.0 for each in (self.optimum.performance, self.performance))


@dataclass(frozen=True)
class NonrandomizedFigures(Result):
    """The best non-randomized rule, reported when the optimal rule is randomized."""

    FIELDS = ("among", "rule", *PERFORMANCE_FIELDS)

    among: str  # of which rules it is the best
    rule: dict[str, str] | None  # on a table, the decision for each outcome
    performance: Performance
