"""The working of a table: the weighted costs G, each column's least entry, D and r*."""

from collections.abc import Mapping, Sequence

from hyptest_cli.decision.result.table_fields import WeightedCosts
from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.explain.steps import MOST_TERMS, Step, number
from hyptest_cli.report.sections import Cell, Formula, Part, Table, matrix, shortened
from hyptest_cli.report.text import figure


def steps(result: WeightedCosts) -> list[Step]:
    rule, decisions = result.rule, result.decisions
    outcomes, g, d = rule.outcomes, rule.weighted_costs, rule.decision_matrix
    assert outcomes and g is not None and d is not None
    given = "An entry of G is what one decision on one outcome adds to the risk."
    return [
        ("Weighted costs", [given, matrix("G", decisions, outcomes, g)]),
        ("The least entry of each column", least_entries(decisions, outcomes, g, d, rule.ties)),
        ("Risk", [least_risk("λ", g, result.risk)]),
    ]


def least_entries(
    decisions: Sequence[str],
    outcomes: Sequence[str],
    g: Floats,
    d: Floats,
    ties: Mapping[str, Sequence[str]] | None,
) -> list[Part]:
    def row(k: int) -> list[Cell]:
        taken = [name for name, chance in zip(decisions, d[:, k]) if chance]
        best = (ties or {}).get(outcomes[k], taken)
        return [outcomes[k], " or ".join(best), float(g[:, k].min())]

    sharing = "Only tied rows can share a column."
    if ties:
        sharing = "It is not unique: any split of a column among its tied rows has the same risk."
    return [
        "No outcome's decision affects another's, so each takes the row where its column is least.",
        Formula(["m_ℓ", r"\arg \min_i G_{iℓ}"]),
        Table(["outcome", "decision", "least entry"], shortened(len(outcomes), row, "outcomes"), 2),
        f"D holds the chance of each decision on each outcome. {sharing}",
        matrix("D", decisions, outcomes, d),
    ]


def least_risk(priors: str, g: Floats, risk: float) -> Formula:
    terms = [f"({number(x)})" if x < 0 else number(x) for x in g.min(axis=0)[: MOST_TERMS + 1]]
    if len(terms) > MOST_TERMS:
        terms[MOST_TERMS // 2 :] = [r"\ldots"]
    return Formula([f"r^*({priors})", r"\sum_ℓ \min_i G_{iℓ}", " + ".join(terms), figure(risk)])
