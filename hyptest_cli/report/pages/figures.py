"""Which figures of a rule a report shows, in what order, and in what words.

The criterion's own figures come first. Neyman-Pearson and minimax need no priors, so there a figure
that rests on priors is shown only if the spec gave them. The record has every figure regardless.
"""

from collections.abc import Mapping
from typing import Any

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.performance import Performance
from hyptest_cli.report.text import estimate

ERROR_WORDS = {
    "p_error": "error probability",
    "bit_error_rate": "bit error rate",
    "p_false_alarm": "false alarm",
    "p_miss": "miss",
    "p_detection": "detection",
}
FIGURE_WORDS = {
    "risk": "risk",
    "max_risk": "worst risk",
    "max_false_alarm": "largest false alarm",
    **ERROR_WORDS,
}


def has_priors(problem: Problem) -> bool:
    """Whether someone gave them, or the criterion is a Bayes rule for those that are assumed."""
    return problem.is_bayesian or not problem.priors_assumed


def has_costs(problem: Problem) -> bool:
    """Whether costs, if only those of 1 for each error, bear on what the report shows."""
    return has_priors(problem) or not problem.alpha or problem.costs_given_as is not None


def is_bayes_rule(problem: Problem) -> bool:
    """Whether the criterion gives the least risk at the stated priors and costs."""
    if problem.costs_given_as or not problem.is_bayesian:
        return problem.criterion == "bayes"
    return problem.criterion != "ml" or len(set(problem.priors.tolist())) == 1


def shown_figures(problem: Problem) -> list[str]:
    """The names of fields, of which some may not apply to the problem."""
    averages = ["risk", "p_error"] if has_priors(problem) else []
    if averages and len(problem.states[0]) > 1:  # of one bit, it is the error probability
        averages.append("bit_error_rate")
    false_alarms = ["p_false_alarm"]
    if problem.in_null.sum() > 1:
        false_alarms = ["max_false_alarm", *(false_alarms if averages else ())]
    if problem.alpha:
        return ["p_detection", "p_miss", *false_alarms, *averages]
    worst = ["max_risk"] if problem.criterion == "minimax" else []
    names = [*worst, *averages, *false_alarms, "p_miss", "p_detection"]
    return names if problem.observation_model else [name for name in names if "risk" in name]


def figure_texts(
    figures: Performance, std_error: float | None = None, others: Mapping[str, Any] | None = None
) -> dict[str, str]:
    """Each figure that is shown, by its field. The standard errors are the risk's and the rest."""
    errors = {"risk": std_error, **(others or {})}
    names = shown_figures(figures.problem)
    texts = {name: estimate(getattr(figures, name), errors.get(name)) for name in names}
    return {name: text for name, text in texts.items() if text}
