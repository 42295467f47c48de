"""What a reader must know about a solution that its numbers do not say."""

import math
from collections.abc import Iterator

import numpy as np

from hyptest_cli.decision.models.base import EXACT, Model
from hyptest_cli.decision.models.capabilities import Fitted
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.performance import Performance, StandardErrors, measures
from hyptest_cli.decision.result.posterior import Observed
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.tolerances import TINY

# The least probabilities at which the manual states an accuracy, for methods that are not exact.
_APPROXIMATE_FLOOR = 1e-30
_SAMPLED_FLOOR = 1e-12
_ROUGH = 0.03  # a relative standard error that is well short of the 1% at which sampling aims
NO_POSTERIOR = "The observation has no posterior: only states of prior 0 can give it."
NO_RATIO_THRESHOLD = (
    "There is no likelihood-ratio threshold, because each state's right decision "
    "is not strictly its cheaper one."
)
_CHOSEN_ON_DRAWS = {
    "minimax": "The rule was chosen on other draws than those that give these figures.",
    "neyman-pearson": (
        "The false alarm is estimated: the rule was chosen on other draws, and holds alpha to "
        "within four standard errors."
    ),
}


def on_accuracy(
    figures: Performance, errors: StandardErrors, model: Model, rule: Rule
) -> Iterator[str]:
    problem = figures.problem
    if errors.confusion_std_error:
        yield from _on_small_figures(figures, rule, _SAMPLED_FLOOR)
        yield "The probabilities are sampled, so each has a standard error."
        if not problem.is_bayesian:
            yield _CHOSEN_ON_DRAWS[problem.criterion]
        yield from _on_rough_cells(rule, errors.confusion_std_error)
        return
    floor = TINY if model.accuracy <= EXACT else _APPROXIMATE_FLOOR
    yield from _on_small_figures(figures, rule, floor)
    if problem.criterion != "bayes" and model.must_sample(problem.weights.costs):
        yield "The Bayes risk (optimal_risk) is sampled, and good to about 1%."


def on_problem(problem: Problem, model: Model) -> Iterator[str]:
    if problem.two_by_two and problem.error_cells is None:
        yield NO_RATIO_THRESHOLD
    if problem.alpha and isinstance(model, Fitted):
        yield (
            "The threshold holds the false alarm on new data at or under alpha, on average. "
            "The figures are those of the labelled scores."
        )
    if problem.ties != "first" and not problem.is_bayesian:
        yield f"'ties' has no effect under {problem.criterion}, which settles its own."


def on_observation(problem: Problem, observed: Observed) -> Iterator[str]:
    if observed.posterior is None and not problem.parameters.ranged:
        yield NO_POSTERIOR
    if observed.p_value == 0 and observed.log_lr != math.inf:
        yield "The observation's p-value is below the range of floats."
    if observed.p_value is None and observed.log_lr is not None:
        yield "The observation's p-value is too small for sampling to find."
    if observed.decision is None:
        yield "The rule is randomized: it tosses a coin on this observation."


def _on_rough_cells(rule: Rule, errors: dict[str, dict[str, float]]) -> Iterator[str]:
    cells = rule.confusion
    shares = np.array([list(row.values()) for row in errors.values()]) / cells
    if len(rough := shares[(cells > _SAMPLED_FLOOR) & (shares > _ROUGH)]):
        yield (
            f"In {len(rough):,} of the confusion's {cells.size:,} cells the standard error is over "
            f"{_ROUGH:.0%} of the value, and at most {rough.max():.1%}."
        )


def _on_small_figures(figures: Performance, rule: Rule, floor: float) -> Iterator[str]:
    """Probabilities that are not 0, but lie under the level down to which the accuracy holds."""
    for name in [name for name, rate in figures.error_rates().items() if rate < floor]:
        values, priors = measures(figures.problem)[name]
        log_rate = float(log_sum(np.log(values * priors.astype(float)) + rule.log_confusion))
        if log_rate == -math.inf:
            continue
        if floor == TINY:
            log10 = log_rate / math.log(10)
            yield f"{name} is at or below the end of the floats: about 10^{log10:.6g}."
        else:
            yield f"{name} is under {floor:g}, where this method's accuracy ends."
