"""The part of a report that restates a decision problem."""

from collections.abc import Sequence

from hyptest_cli.decision.models.scores.distribution import PooledScores
from hyptest_cli.decision.problem import Problem
from hyptest_cli.errors import listed
from hyptest_cli.report.pages.figures import has_costs, has_priors
from hyptest_cli.report.sections import MOST_ROWS, Cell, Part, Table, matrix, shortened
from hyptest_cli.report.text import figure

_AIMS = {
    "bayes": "Bayes: the least risk, which is the average cost.",
    "map": "MAP: the most probable hypothesis, whatever the costs.",
    "ml": "Maximum likelihood: the likeliest hypothesis, whatever the priors and costs.",
    "minimax": "Minimax: the least risk, or average cost, in the worst state.",
    "neyman-pearson": "Neyman-Pearson: the most detection at a false alarm of at most {}.",
}


def exactly(fraction: str | None) -> str:
    """A remark beside a figure, if it is a fraction that is not whole."""
    return f"= {fraction}" if fraction and "/" in fraction else ""


def statement(problem: Problem) -> list[Part]:
    parts: list[Part] = [_AIMS[problem.criterion].format(figure(problem.alpha or 0))]
    setting = []
    if len(problem.hypotheses) == 2:
        setting.append(f"The null hypothesis is {problem.null_hypothesis}.")
    if problem.samples is None:
        setting.append("Nothing is observed.")
    elif problem.samples > 1:
        kind = "samples" if problem.parameters.held else "independent samples"
        setting.append(f"The rule sees {problem.samples:,} {kind}.")
    if setting:
        parts.append(" ".join(setting))
    if problem.statistic:
        parts.append(f"The rule is one threshold, on the statistic T = {problem.statistic.text}.")
    return [*parts, *_states(problem), *parameter_parts(problem), *_costs(problem)]


def _prior_heading(problem: Problem) -> str:
    if not problem.priors_assumed:
        return "prior"
    observed = problem.observation_model
    is_counted = observed and isinstance(observed.distributions[0], PooledScores)
    return "prior (counted)" if is_counted else "prior (assumed)"


def _states(problem: Problem) -> list[Part]:
    header, observed, ranged = ["state"], problem.observation_model, problem.parameters.ranged
    hypothesis = {k: name for name, states in problem.hypotheses.items() for k in states}
    if is_composite := list(problem.hypotheses) != problem.states:
        header.append("hypothesis")
    if has_priors(problem):
        header.append(_prior_heading(problem))
    if observed:
        header.append("model")

    def row(k: int) -> Sequence[Cell]:
        group = [hypothesis[k]] if is_composite else []
        model = (
            [(ranged[k].words if k in ranged else observed.distributions[k].describe())]
            if observed
            else []
        )
        prior = [float(problem.priors[k])] if has_priors(problem) else []
        return [problem.states[k], *group, *prior, *model]

    rows = shortened(len(problem.states), row, "states")
    return [Table(header, rows, word_columns=len(header))] if len(header) > 1 else []


def parameter_parts(problem: Problem) -> list[Part]:
    fixed, unknown = problem.parameters.fixed, problem.parameters.unknown
    values = listed((f"{name} = {figure(value, 6)}" for name, value in fixed.items()), MOST_ROWS)
    parts: list[Part] = [f"Parameters: {values}."] if fixed else []
    if rows := list(unknown.items()):
        shown = shortened(len(rows), rows.__getitem__, "parameters")
        parts.append(Table(["unknown parameter", "is"], shown, word_columns=2))
    return parts


def _costs(problem: Problem) -> list[Part]:
    if problem.costs_given_as is None:
        return ["Every error costs 1."] if has_costs(problem) else []
    costs, as_gains = problem.costs.astype(float), problem.costs_given_as == "gains"
    corner = f"{'gain' if as_gains else 'cost'} if the state is"
    parts: list[Part] = [
        matrix(corner, problem.decisions, problem.states, -costs if as_gains else costs)
    ]
    if not (problem.two_by_two and problem.verdicts):
        return parts
    accept_null, reject_null = problem.verdicts.first_of_each()
    errors = ("A false alarm", reject_null, problem.null), ("A miss", accept_null, 1 - problem.null)
    return parts + [
        f"{name} ({problem.decisions[i]} when {problem.states[j]}) "
        f"{'gains' if costs[i, j] < 0 else 'costs'} {figure(abs(costs[i, j]))}."
        for name, i, j in errors
    ]
