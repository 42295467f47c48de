"""`curve`: the ROC, the risk against the prior, or the trade-off of a document's problem."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from hyptest_cli.decision.analysis.curves import Curve, trace
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.solve import solve
from hyptest_cli.errors import HyptestError
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.overrides import override
from hyptest_cli.spec.problem import problem_of
from hyptest_cli.workflows.documents import named_apart, without
from hyptest_cli.workflows.problem import Tell, bare_problem


def curves(documents: Sequence[Document], kind: str, for_plot: bool, tell: Tell) -> list[Curve]:
    """The curve of each spec, no two of the same name."""
    return [
        _curve(override(document, {"name": name}) if name else document, kind, for_plot, tell)
        for name, document in named_apart(documents).items()
    ]


def point_rows(curves: Sequence[Curve], with_fields: bool = False) -> list[Mapping[str, Any]]:
    """The points, each with its curve's name if there are several, or with all of its fields."""
    rows: list[Mapping[str, Any]] = []
    for curve in curves:
        record: Any = curve.to_record()
        name = {"name": record["name"]} if len(curves) > 1 else {}
        rows += (ChainMap(point, record) if with_fields else name | point for point in curve.points)
    return rows


def notes_of(curves: Sequence[Curve]) -> list[str]:
    problems = [curve.solution.problem for curve in curves]
    if len(problems) == 1:
        return list(problems[0].notes)
    return [f"{problem.name}: {note}" for problem in problems for note in problem.notes]


def _curve(document: Document, kind: str, for_plot: bool, tell: Tell) -> Curve:
    """Only a plot has a place for the spec's `rule`."""
    with document.locating():
        solution = _with_given_rule(document) if for_plot and "rule" in document.content else None
        return trace(kind, solution or _solved(bare_problem(document, tell)))


def _solved(problem: Problem) -> Solution:
    """Ranges have no Bayes rule to mark, so without a criterion the minimax rule stands in."""
    has_no_rule = problem.parameters.ranged and problem.is_bayesian
    return solve(replace(problem, criterion="minimax") if has_no_rule else problem)


def _with_given_rule(document: Document) -> Solution | None:
    """None if the rule does not fit the flags that were given."""
    with suppress(HyptestError):
        solution = _solved(problem_of(without(document, "observed")))
        return solution if solution.judged_rule else None
    return None
