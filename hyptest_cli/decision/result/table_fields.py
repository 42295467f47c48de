"""The weighted costs G of a table, and the ties in it.

G[i, y] = Σ_j λ_j C[i, j] p_j(y) is what deciding i on the outcome y adds to the risk. The Bayes
rule takes the least entry of each column, and its risk is the sum of those.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from hyptest_cli.decision.models.base import Model, Partition
from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.models.finite.table import MAX_EXACT_CELLS, TableModel
from hyptest_cli.decision.problem import Numbers, Problem, is_exact
from hyptest_cli.decision.ties import break_ties, preference_for
from hyptest_cli.decision.weights import TIE
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.result import Result

_MOST_DIGITS = 308  # Derived: a count with more is past the largest float


def weighted_costs(model: TableModel, priors: Numbers, costs: Numbers) -> Floats:
    is_small = model.p.size * len(costs) <= MAX_EXACT_CELLS
    exact = model.exact_rows(np.arange(len(model.p))) if is_small else None
    if exact is not None and is_exact(costs, priors):
        return ((costs * priors) @ exact.T).astype(float)
    return (costs.astype(float) * priors.astype(float)) @ model.p.T


def with_table_fields(
    rule: RuleDescription, problem: Problem, model: Model, best: Partition | None
) -> RuleDescription:
    """Any rule but one on a table comes back as it is."""
    if not (rule.outcomes and isinstance(model, TableModel)):
        return rule
    rule = replace(rule, weighted_costs=weighted_costs(model, problem.priors, problem.costs))
    return _with_ties(rule, best.tied, problem.decisions) if best and problem.is_bayesian else rule


def _with_ties(rule: RuleDescription, tied: Bools, decisions: Sequence[str]) -> RuleDescription:
    """`tied` is (outcomes, decisions). Ties are broken independently, so the counts multiply."""
    assert rule.outcomes
    counts = tied.sum(axis=1)
    rows = np.flatnonzero(counts > 1)
    ties = {
        rule.outcomes[row]: [name for name, is_best in zip(decisions, marks) if is_best]
        for row, marks in zip(rows.tolist(), tied[rows].tolist())
    }
    is_countable = np.log10(counts[rows]).sum() < _MOST_DIGITS
    count = math.prod(counts[rows].tolist()) if is_countable else math.inf
    return replace(rule, ties=ties, optimal_rules=count)


class _MatrixRule(RuleDescription):
    FIELDS = ("outcomes", "decision_matrix", "weighted_costs", "ties", "optimal_rules")


@dataclass(frozen=True)
class WeightedCosts(Result):
    """The solution of a problem that is given as G itself, (decisions, outcomes)."""

    KIND = "weighted_costs"
    FIELDS = ("name", "decisions", "risk", "risk_fraction", "rule", "method", "notes")

    name: str
    g: Numbers
    ties: str

    method = "the least entry of each column"

    @property
    def decisions(self) -> list[str]:
        return [f"D{k}" for k in range(len(self.g))]

    @property
    def risk(self) -> float:
        return float(self.g.min(axis=0).sum())

    @property
    def risk_fraction(self) -> str | None:
        risk = self.g.min(axis=0).sum()
        return str(risk) if isinstance(risk, Fraction) else None

    @cached_property
    def rule(self) -> RuleDescription:
        least = self.g.min(axis=0)
        slack = 0 if is_exact(self.g) else TIE * np.abs(least)
        tied = (self.g <= least + slack).T
        rule = _MatrixRule(
            outcomes=[str(k) for k in range(len(tied))],
            decision_matrix=break_ties(tied, preference_for(self.ties, len(self.g))).T,
            weighted_costs=self.g.astype(float),
        )
        return _with_ties(rule, tied, self.decisions)

    @property
    def notes(self) -> list[str]:
        return []
