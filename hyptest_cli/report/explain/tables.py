"""The working of a problem whose outcomes can be listed."""

import numpy as np

from hyptest_cli.decision.models.finite.table import TableModel
from hyptest_cli.decision.result.table_fields import weighted_costs
from hyptest_cli.report.explain.notation import Notation, by_index
from hyptest_cli.report.explain.steps import MOST_TERMS, Step, number, worked
from hyptest_cli.report.explain.weighted_costs import least_entries, least_risk
from hyptest_cli.report.sections import Cell, Formula, Part, Table, matrix, shortened


def table_of(n: Notation) -> TableModel | None:
    model = n.solution.model
    is_listed = n.is_free and n.solution.rule.outcomes and n.problem.observation_model
    return model if is_listed and isinstance(model, TableModel) else None


def through_weighted_costs(n: Notation, table: TableModel) -> list[Step]:
    """Under Bayes's criterion at the priors π, and under minimax at the least favorable ones λ."""
    solution, problem, outcomes = n.solution, n.problem, table.outcomes
    g, d = solution.rule.weighted_costs, solution.rule.decision_matrix
    assert g is not None and d is not None
    symbol, priors, risk = "π", n.priors, solution.performance.risk
    if least_favorable := solution.least_favorable_priors:
        stated = np.array([*least_favorable.values()])
        g = weighted_costs(table, stated, problem.costs)
        symbol, priors, risk = "λ", stated[n.columns], solution.performance.max_risk
    g, d, p = g[n.rows], d[n.rows], table.p[:, n.columns]
    parts: list[Part] = [
        matrix("likelihoods P", outcomes, n.states, p),
        "An entry of G is what the decision i on the outcome ℓ adds to the risk.",
        Formula(["G_{iℓ}", rf"\sum_j {symbol}_j * C_{{ij}} * P_{{ℓj}}"]),
    ]
    if n.is_small:
        parts.append(f"For the first outcome, {outcomes[0]}:")
        values = {**n.values(), **by_index(f"{symbol}_{{}}", priors), **by_index("P_{{0{}}}", p[0])}
        for i in range(min(len(g), MOST_TERMS // 2)):
            terms = (f"{symbol}_{j} * C_{{{i}{j}}} * P_{{0{j}}}" for j in range(len(n.states)))
            parts.append(worked(f"G_{{{i}0}}", " + ".join(terms), values, g[i, 0]))
    least = least_entries(n.decisions, outcomes, g, d, solution.rule.ties)
    return [
        ("Weighted costs", [*parts, matrix("G", n.decisions, outcomes, g)]),
        ("The least entry of each column", [*least, least_risk(symbol, g, risk)]),
    ]


def ratios(n: Notation, table: TableModel) -> Table:
    """The outcomes of two states, from the largest likelihood ratio down."""
    (null, other), d = table.p.T[n.columns], n.solution.rule.decision_matrix
    assert d is not None
    ratio = other / null
    order = np.argsort(-ratio, kind="stable")

    def row(place: int) -> list[Cell]:
        k = order[place]
        shown = "" if np.isnan(ratio[k]) else number(ratio[k])
        return [table.outcomes[k], float(null[k]), float(other[k]), shown, float(d[n.rows[1], k])]

    header = ["y", "p₀(y)", "p₁(y)", "L(y)", "chance of deciding 1"]
    return Table(header, shortened(len(order), row, "outcomes"))
