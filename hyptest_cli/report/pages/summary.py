"""The sentences with which a solution's report begins: the answer to what was asked."""

from collections.abc import Iterator

from hyptest_cli.decision.result.comparisons import GivenRuleFigures
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.report.pages.figures import FIGURE_WORDS, figure_texts, is_bayes_rule
from hyptest_cli.report.pages.performance import own_figures
from hyptest_cli.report.pages.rule_words import choice_words
from hyptest_cli.report.text import estimate, figure


def summary(solution: Solution) -> list[str]:
    problem, sentences = solution.problem, []
    if problem.observed and solution.observed:
        choice = choice_words(solution.observed.decide)
        sentences.append(f"Having observed {problem.observed.text}, decide {choice}.")
    sentences += _on_rule(solution)
    if solution.given_rule:
        sentences += _on_given_rule(solution, solution.given_rule)
    return sentences


def _aim(solution: Solution) -> str:
    """The field that the criterion makes as good as it can be."""
    problem = solution.problem
    if not problem.is_bayesian:
        return "p_detection" if problem.alpha else "max_risk"
    counts_errors = problem.criterion != "bayes" or problem.costs_given_as is None
    return "p_error" if counts_errors and problem.observation_model else "risk"


def _false_alarm(figures: dict[str, str]) -> str:
    if "max_false_alarm" in figures:
        return f"a false alarm of at most {figures['max_false_alarm']}"
    return f"a false alarm of {figures['p_false_alarm']}"


def _on_rule(solution: Solution) -> Iterator[str]:
    problem, figures, aim = solution.problem, own_figures(solution), _aim(solution)
    if problem.alpha:
        start = "At worst, the" if problem.parameters.ranged else "The"
        yield f"{start} probability of detection is {figures[aim]}, at {_false_alarm(figures)}."
        if (~problem.in_null).sum() > 1:
            weights = "equally" if problem.priors_assumed else "by their priors"
            yield f"That is the average over the alternative's states, weighted {weights}."
    elif aim == "risk" and problem.costs_given_as == "gains":
        gain = estimate(-solution.performance.risk, solution.errors.std_error)
        yield f"The average gain is {gain}."
    elif aim == "risk" and is_bayes_rule(problem) and not problem.statistic:
        yield f"The Bayes risk is {figures[aim]}."
    else:
        yield f"The {FIGURE_WORDS[aim]} is {figures[aim]}."
    if "bit_error_rate" in figures:
        yield f"The bit error rate is {figures['bit_error_rate']}."
    if aim == "risk" and solution.risk_cross_validated is not None:
        yield f"The cross-validated risk, on new data, is {figure(solution.risk_cross_validated)}."
    if _is_randomized(solution):
        yield "The rule is randomized: on some observations it tosses a coin."


def _is_randomized(solution: Solution) -> bool:
    """As the rule is described, since one that is free to toss a coin may never do so."""
    rule = solution.rule
    if rule.decision_matrix is not None:
        return bool((rule.decision_matrix.max(axis=0) < 1).any())
    in_regions = any(len(region["decide"]) > 1 for region in rule.regions or ())
    at_threshold = 0 < (solution.ratio_test.randomization or 0) < 1
    return in_regions or at_threshold or solution.without_coin is not None


def _on_given_rule(solution: Solution, given: GivenRuleFigures) -> Iterator[str]:
    figures, aim, alpha = figure_texts(given.performance), _aim(solution), solution.problem.alpha
    if not alpha:
        yield f"Your rule's {FIGURE_WORDS[aim]} is {figures[aim]}."
        return
    yield f"Your rule detects {figures[aim]}, at {_false_alarm(figures)}."
    if excess := given.excess_false_alarm:
        yield f"That exceeds α by {figure(excess)}: it is {figure(1 + excess / alpha)} times α."
    else:
        yield "That is within α."
    if given.optimum:
        error = (given.optimum.std_errors or {}).get(aim)
        yield f"At that false alarm the optimum detects {estimate(given.optimal_detection, error)}."
