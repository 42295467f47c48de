"""The symbols of a decision problem: states x_j, priors π_j, decisions i and costs C_ij."""

from collections.abc import Mapping

import numpy as np

from hyptest_cli.decision.models.capabilities import Fitted
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.errors import listed
from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.explain.steps import MOST_TERMS, Values, number
from hyptest_cli.report.sections import Cell, Formula, Part, Table, matrix, shortened
from hyptest_cli.report.text import figure


class Notation:
    """A solution, renumbered so that of two states 0 is the null and 1 the alternative."""

    def __init__(self, solution: Solution) -> None:
        self.solution, self.problem = solution, (problem := solution.problem)
        self.rows, self.columns = [*range(len(problem.decisions))], [*range(len(problem.states))]
        if len(problem.states) == 2:
            self.columns = [problem.null, 1 - problem.null]
        if problem.error_cells:
            (reject_null, _), (accept_null, _) = problem.error_cells
            self.rows = [accept_null, reject_null]
        self.states = [problem.states[j] for j in self.columns]
        self.decisions = [problem.decisions[i] for i in self.rows]
        self.priors = problem.priors.astype(float)[self.columns]
        self.costs = self.ordered(problem.costs)
        self.confusion = self.ordered(solution.performance.matrix)
        # Whether the rule compares likelihoods, and is not held to a threshold on something else.
        self.is_free = not (problem.statistic or isinstance(solution.model, Fitted))
        self.is_small = max(self.costs.shape) <= MOST_TERMS

    def ordered(self, by_decision_and_state: Floats) -> Floats:
        return by_decision_and_state.astype(float)[np.ix_(self.rows, self.columns)]

    def in_order(self, by_state: Mapping[str, float]) -> Floats:
        return np.array([by_state[state] for state in self.states])

    def state_table(self, heading: str, values: Floats) -> Table:
        rows = shortened(len(values), lambda j: [self.states[j], float(values[j])], "states")
        return Table(["state", heading], rows)

    def values(self) -> Values:
        """The priors and the costs, with the digits that the differences of costs need."""
        steps = np.diff(np.unique(self.costs))
        scale = float(steps.min(initial=np.inf))
        costs = {f"C_{{{i}{j}}}": number(c, scale) for (i, j), c in np.ndenumerate(self.costs)}
        return costs | by_index("π_{}", self.priors)


def by_index(symbol: str, values: Floats) -> dict[str, str]:
    return {symbol.format(k): number(value) for k, value in enumerate(values.tolist())}


def setting(n: Notation) -> list[Part]:
    problem, model = n.problem, n.problem.observation_model
    has_priors = problem.criterion != "neyman-pearson" or len(n.states) > 2
    has_models = model is not None and not isinstance(n.solution.model, Fitted)

    def row(j: int) -> list[Cell]:
        cells: list[Cell] = [str(j), n.states[j], *([float(n.priors[j])] if has_priors else [])]
        if model and has_models:
            ranged = problem.parameters.ranged.get(k := n.columns[j])
            cells.append(ranged.words if ranged else model.distributions[k].describe())
        return cells

    header = ["j", "state x", *["prior π"] * has_priors, *["likelihood p(y)"] * has_models]
    parts: list[Part] = [Table(header, shortened(len(n.states), row, "states"), len(header))]
    decisions = [f"{i}: {name}" for i, name in enumerate(n.decisions)]
    if problem.criterion == "neyman-pearson":
        parts.append(f"The decisions are {listed(decisions, MOST_TERMS)}.")
    else:
        parts.append(matrix("cost C of decision i", decisions, n.states, n.costs))
        if problem.costs_given_as == "gains":
            parts.append("Each cost is a gain with its sign changed.")
    if n.solution.errors.std_error:
        parts.append("The chances below are sampled. The report gives their standard errors.")
    elif isinstance(n.solution.model, Fitted):
        parts.append("The chances below are shares of the labelled scores.")
    return [*parts, *_likelihoods(n)]


def _likelihoods(n: Notation) -> list[Part]:
    """How the likelihood of all that is observed comes from the models."""
    parameters, samples = n.problem.parameters, n.problem.samples or 0
    parts: list[Part] = []
    if samples > 1 and not parameters.held:
        parts += [
            f"The {samples:,} samples are independent, so their likelihoods multiply.",
            Formula(["p_j(y)", r"\prod_k p_j(y_k)"]),
        ]
    if parameters.unknown:
        words = listed((f"{name}, {what}" for name, what in parameters.unknown.items()), MOST_TERMS)
        parts.append(f"Not fixed: {words}.")
    if parameters.unknown.keys() - {
        x for state in parameters.ranged.values() for x in state.ranges
    }:
        parts += [
            "A drawn parameter θ that the rule knows counts as part of y. One that is hidden is "
            "averaged out, over its density w.",
            Formula(["p_j(y)", r"\int p_j(y \mid θ) * w(θ) * dθ"]),
        ]
    for state, point in [*(n.solution.worst_case or {}).items()][:MOST_TERMS]:
        at = ", ".join(f"{name} = {figure(value, 6)}" for name, value in point.items())
        parts.append(f"Over its range, {state} is worst at {at}. The figures below hold there.")
    return parts
