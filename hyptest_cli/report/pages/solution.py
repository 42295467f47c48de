"""The report of a decision problem: the answer, the problem, the rule in words, the numbers."""

import math
from collections.abc import Mapping, Sequence

from hyptest_cli.decision.models.capabilities import Insufficient, Thresholds
from hyptest_cli.decision.models.description import Regions, RuleDescription
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.posterior import Observed
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.report.pages import performance
from hyptest_cli.report.pages.figures import has_priors, is_bayes_rule
from hyptest_cli.report.pages.rule_words import (
    boundary_words,
    choice_words,
    matrix_parts,
    region_words,
    table_words,
    threshold_words,
)
from hyptest_cli.report.pages.statement import statement
from hyptest_cli.report.pages.summary import summary
from hyptest_cli.report.sections import Cell, Page, Part, Table, facts, shortened
from hyptest_cli.report.text import figure, from_log10

type Row = Sequence[Cell]

# The rule of each criterion, where it has no simpler form.
_GENERAL_RULES = {
    "bayes": "Take the decision of least posterior cost.",
    "map": "Decide for the hypothesis that is most probable given y.",
    "ml": "Decide for the hypothesis that makes y likeliest.",
    "minimax": "Take the decision of least posterior cost under the least favorable priors.",
    "neyman-pearson": "Decide for the alternative where it most outweighs the null's states.",
}
_MOST_POSTERIORS = 6  # that fit in a list


def page(solution: Solution) -> Page:
    problem = solution.problem
    return Page(
        problem.name,
        [
            ("Summary", summary(solution)),
            ("Problem", statement(problem)),
            ("Rule", [*_rule(solution), *_ratio_test(solution)]),
            ("Worst case", _worst_case(solution)),
            ("Performance", performance.achieved(solution)),
            ("Beside the optimum", performance.beside_optimum(solution)),
            ("Without randomization", performance.nonrandomized(solution)),
            ("Your rule", performance.given_rule(solution)),
            ("Under the true priors", performance.mismatch(solution)),
            (f"Observed: {problem.observed.text if problem.observed else ''}", _observed(solution)),
            ("Notes", [*solution.notes, f"Method: {solution.method}."]),
        ],
    )


def _rule(solution: Solution) -> Sequence[Part]:
    problem, rule, model = solution.problem, solution.rule, solution.model
    if problem.statistic and rule.regions:
        assert isinstance(model, Insufficient)
        return threshold_words(rule.regions, model.spread, model.has_ties)
    if rule.boundary and problem.error_cells and problem.samples == 1:
        reject_null, accept_null = (problem.decisions[cell[0]] for cell in problem.error_cells)
        return boundary_words(rule.boundary, reject_null, accept_null)
    if rule.regions:
        spread = model.spread if isinstance(model, Thresholds) else math.inf
        return region_words(rule.sufficient or _regions(rule), spread)
    if rule.outcomes:
        matrices = matrix_parts(rule, problem.decisions, is_bayes_rule(problem))
        return [*table_words(rule, problem.decisions), *(matrices if problem.samples else ())]
    if len(problem.decisions) == 1:
        return [f"Always decide {problem.decisions[0]}."]
    if problem.alpha and problem.two_by_two and problem.error_cells:
        reject_null = problem.decisions[problem.error_cells[0][0]]
        return [f"Decide {reject_null} when the likelihood ratio is above τ."]
    is_map = problem.criterion == "bayes" and problem.costs_given_as is None
    return [_GENERAL_RULES["map" if is_map else problem.criterion]]


def _regions(rule: RuleDescription) -> Regions:
    assert rule.statistic and rule.regions
    return Regions(statistic=rule.statistic, regions=rule.regions)


def _ratio_test(solution: Solution) -> list[Part]:
    problem, test = solution.problem, solution.ratio_test
    if test.lr_threshold is None or problem.error_cells is None:
        return []
    null, other = problem.states[problem.null], problem.states[1 - problem.null]
    reject_null = problem.decisions[problem.error_cells[0][0]]
    rows: list[Row] = [
        ("threshold τ", test.lr_threshold, f"on p(y | {other}) / p(y | {null})"),
        ("log τ", test.log_lr_threshold),
        ("posterior threshold", test.posterior_threshold, f"on P({other} | y)"),
        ("randomization", test.randomization, f"the chance of {reject_null} at τ"),
    ]
    return [facts(rows)]


def _worst_case(solution: Solution) -> list[Part]:
    if not solution.worst_case:
        return []
    rows = [
        (state, ", ".join(f"{name} = {figure(value, 6)}" for name, value in point.items()))
        for state, point in solution.worst_case.items()
    ]
    table = Table(["state", "is worst at"], shortened(len(rows), rows.__getitem__, "states"), 2)
    return [table, "The figures below are those at these values."]


def _observed(solution: Solution) -> list[Part]:
    if (observed := solution.observed) is None:
        return []
    parts: list[Part] = [f"Decide {choice_words(observed.decide)}."]
    problem = solution.problem
    if has_priors(problem) and observed.posterior:
        assert observed.hypothesis_posterior and observed.posterior_costs
        rows = _leading("P({} | y)", observed.posterior, largest=True)
        if list(problem.hypotheses) != problem.states:
            rows += _leading("P({} | y)", observed.hypothesis_posterior, largest=True)
        if problem.costs_given_as:  # otherwise each is 1 less a posterior
            rows += _leading("posterior cost of {}", observed.posterior_costs, largest=False)
        parts.append(facts(rows))
    return [*parts, *_evidence(problem, observed)]


def _evidence(problem: Problem, observed: Observed) -> list[Part]:
    """Between two states the Bayes factor is the likelihood ratio, and needs no priors."""
    if len(problem.hypotheses) != 2:
        return []
    (other,) = problem.hypotheses.keys() - {problem.null_hypothesis}
    name, log_ratio = "likelihood ratio", observed.log_lr
    if has_priors(problem) and observed.log_bayes_factor is not None:
        name, log_ratio = "Bayes factor", observed.log_bayes_factor
    ratio = None if log_ratio is None else from_log10(log_ratio / math.log(10))
    tested = "ratio" if observed.statistic is None else "T"
    rows: list[Row] = [
        (name, ratio, f"of {other} over {problem.null_hypothesis}"),
        ("log likelihood ratio", observed.log_lr),
        ("statistic T", observed.statistic),
        ("p-value", observed.p_value, f"of so large a {tested} under the null"),
    ]
    return [shown] if (shown := facts(rows)).rows else []


def _leading(title: str, values: Mapping[str, float], largest: bool) -> list[Row]:
    """The few largest or least values, in their own order."""
    shown = set(sorted(values, key=values.__getitem__, reverse=largest)[:_MOST_POSTERIORS])
    return [(title.format(name), value) for name, value in values.items() if name in shown]
