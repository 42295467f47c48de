"""The parts of a solution's report that say what its rule achieves, and what other rules do."""

from collections.abc import Mapping, Sequence

from hyptest_cli.decision.models.capabilities import Fitted
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.errors import listed
from hyptest_cli.report.pages.figures import (
    FIGURE_WORDS,
    figure_texts,
    has_costs,
    has_priors,
    is_bayes_rule,
)
from hyptest_cli.report.pages.statement import exactly
from hyptest_cli.report.sections import MOST_COLUMNS, Cell, Part, Table, facts, shortened
from hyptest_cli.report.text import estimate, figure

type Row = Sequence[Cell]

_SAMPLED_ERROR = 0.01  # relative, of a sampled figure that has no standard error of its own
_SAMPLED_DIGITS = 2  # Derived: those that such an error leaves
_INTERVAL_DIGITS = 3
# What fits: states across a confusion matrix with standard errors, and decisions down one.
_MOST_SAMPLED_STATES, _MOST_DECISIONS = 3, 12


def own_figures(solution: Solution) -> dict[str, str]:
    errors = solution.errors
    return figure_texts(solution.performance, errors.std_error, errors.std_errors)


def achieved(solution: Solution) -> list[Part]:
    meanings = _meanings(solution.problem)

    def row(name: str, words: str, text: str) -> Row:
        ends = [figure(end, _INTERVAL_DIGITS) for end in (solution.intervals or {}).get(name, ())]
        return words, text, f"95% interval {' to '.join(ends)}" if ends else meanings.get(name)

    rows: list[Row] = []
    for name, text in own_figures(solution).items():
        rows += _risks(solution, text) if name == "risk" else [row(name, FIGURE_WORDS[name], text)]
    predictive = _predictive_values(solution)
    rows += [row(name, name.upper(), text) for name, text in predictive.items()]
    parts: list[Part] = [facts(rows), _by_state(solution)]
    if predictive and not has_priors(solution.problem):
        parts.append("PPV and NPV are at the states' shares of the labelled scores.")
    return parts


def _meanings(problem: Problem) -> dict[str, str]:
    """Each rate as a conditional probability, in the problem's own labels."""
    meanings = {"max_risk": "the largest conditional risk"}
    if not problem.verdicts:
        return meanings
    null = problem.null_hypothesis
    (other,) = problem.hypotheses.keys() - {null}
    accept, reject = (
        "decide " + " or ".join(name for name, is_one in zip(problem.decisions, side) if is_one)
        for side in problem.verdicts
    )
    return meanings | {
        "p_false_alarm": f"P({reject} | {null})",
        "max_false_alarm": f"in any state of {null}",
        "p_miss": f"P({accept} | {other})",
        "p_detection": f"P({reject} | {other})",
        "ppv": f"P({other} | {reject})",
        "npv": f"P({null} | {accept})",
    }


def _risks(solution: Solution, risk: str) -> list[Row]:
    """The rule's risk, and those that it is measured against."""
    problem, error = solution.problem, solution.errors.std_error
    least = "least risk" if problem.statistic else "Bayes risk r*"
    among = "of any threshold on T" if problem.statistic else ""
    rows: list[Row] = [(least, risk, among or exactly(solution.risk_fraction))]
    if not is_bayes_rule(problem):
        rows = [
            ("risk", risk, exactly(solution.risk_fraction)),
            (least, _rough(solution, solution.optimal_risk), among or "the least of any rule"),
        ]
    if problem.costs_given_as == "gains":
        rows.insert(1, ("average gain", estimate(-solution.performance.risk, error)))
    if problem.observation_model:
        rows.append(("risk without data", problem.risk_without_data))
    return [*rows, ("cross-validated risk", solution.risk_cross_validated, "on new data")]


def _rough(solution: Solution, value: float | None, scale: float | None = None) -> str | None:
    """A figure that has no standard error of its own, although it may have been sampled."""
    return estimate(value, solution.errors.std_error and _SAMPLED_ERROR * abs(scale or value or 0))


def _predictive_values(solution: Solution) -> dict[str, str]:
    """They turn on the prevalence, so they need priors that were given, or counted on scores."""
    problem = solution.problem
    is_known = not problem.priors_assumed or isinstance(solution.model, Fitted)
    if not (is_known and problem.observation_model) or problem.parameters.ranged:
        return {}
    values = {"ppv": solution.ppv, "npv": solution.npv}
    return {
        name: figure(p, _SAMPLED_DIGITS) if solution.errors.std_errors else figure(p)
        for name, p in values.items()
        if p is not None
    }


def _by_state(solution: Solution) -> Table:
    """The confusion matrix with the risks beneath it, or for many states a row each."""
    states, decisions = solution.problem.states, solution.problem.decisions
    confusion, errors = solution.performance.confusion, solution.errors.confusion_std_error
    risk_errors = (solution.errors.std_errors or {}).get("conditional_risks", {})
    risks = solution.performance.conditional_risks.items()
    extra: dict[str, Sequence[Cell]] = {}
    if has_costs(solution.problem):
        extra["conditional risk"] = [estimate(r, risk_errors.get(state)) for state, r in risks]
    if priors := solution.least_favorable_priors:
        extra["least favorable prior"] = list(priors.values())

    def cell(decision: str, state: str) -> str | None:
        return estimate(confusion[decision][state], errors[decision][state] if errors else None)

    most_states = _MOST_SAMPLED_STATES if errors else MOST_COLUMNS
    if len(states) <= most_states and len(decisions) <= _MOST_DECISIONS:
        body: list[Row] = [[name, *(cell(name, state) for state in states)] for name in decisions]
        body += [[name, *values] for name, values in extra.items()]
        return Table(["P(decision | state)", *states], body, footer_rows=len(extra))

    def row(k: int) -> Row:
        state = states[k]
        usual, *others = sorted(decisions, key=lambda name: -confusion[name][state])
        taken = (f"{name}: {cell(name, state)}" for name in others if confusion[name][state])
        return [state, usual, next(taken, ""), *(values[k] for values in extra.values())]

    header = ["state", "usual decision", "next likeliest", *extra]
    return Table(header, shortened(len(states), row, "states"), word_columns=3)


def _side_by_side(columns: Mapping[str, Mapping[str, str]]) -> Table:
    """The figures of several rules, under their headings."""
    names = next(iter(columns.values()))
    rows = [[FIGURE_WORDS[name], *(each[name] for each in columns.values())] for name in names]
    return Table(["", *columns], rows)


def beside_optimum(solution: Solution) -> list[Part]:
    if (optimum := solution.optimum) is None:
        return []
    best = figure_texts(optimum.performance, optimum.std_error, optimum.std_errors)
    columns = {"this statistic": own_figures(solution), "best rule on all the data": best}
    return [_side_by_side(columns)]


def nonrandomized(solution: Solution) -> list[Part]:
    if (best := solution.without_coin) is None:
        return []
    if best.rule and not any("," in outcome for outcome in best.rule):  # or a list is unreadable
        words = f"The best rule is {listed(f'{pick} on {y}' for y, pick in best.rule.items())}."
    elif best.among == "nearby rules":
        words = "This is the best such rule that was found near the optimum."
    else:
        kind = "threshold" if best.among == "thresholds" else "rule"
        words = f"This is the best {kind} that tosses no coin."
    columns = {
        "--deterministic": figure_texts(best.performance),
        "randomized": own_figures(solution),
    }
    return [words, _side_by_side(columns)]


def given_rule(solution: Solution) -> list[Part]:
    if (given := solution.given_rule) is None:
        return []
    columns = {"your rule": figure_texts(given.performance), "rule above": own_figures(solution)}
    parts: list[Part] = [_side_by_side(columns)]
    if has_priors(solution.problem):
        least = "that of the best threshold" if solution.problem.statistic else "the Bayes risk"
        parts.append(f"Its regret is {figure(given.regret)}: its risk less {least}.")
    return parts


def mismatch(solution: Solution) -> list[Part]:
    if (true := solution.mismatch) is None:
        return []
    priors = listed((f"{state} {figure(p)}" for state, p in true.priors.items()), 8)
    least = "least risk" if solution.problem.statistic else "Bayes risk r*"
    rows: list[Row] = [
        ("risk of this rule", _rough(solution, true.risk)),
        (least, _rough(solution, true.optimal_risk, true.risk), "had these priors been known"),
        ("regret", _rough(solution, true.regret, true.risk), "the difference"),
        (FIGURE_WORDS["p_error"], _rough(solution, true.p_error)),
    ]
    if len(solution.problem.states[0]) > 1:
        rows.append((FIGURE_WORDS["bit_error_rate"], _rough(solution, true.bit_error_rate)))
    return [f"Priors: {priors}.", facts(rows)]
