"""What the commands do with a document that states a decision problem."""

from collections.abc import Callable

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.result.table_fields import WeightedCosts
from hyptest_cli.decision.solve import solve
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.parameters import Scope, parameters_of
from hyptest_cli.spec.problem import problem_of, read_problem, read_weighted_costs
from hyptest_cli.workflows.documents import without
lazy from hyptest_cli.decision.sequential.solution import SequentialSolution, solve_sequential
lazy from hyptest_cli.spec.sequential import read_sequential

type Tell = Callable[[str], None]  # passes a note to the user


def solve_problem(
    document: Document, parameters: Scope
) -> Solution | WeightedCosts | SequentialSolution:
    if document.is_sequential:
        return sequential_solution(document)
    if "weighted_costs" in document.content:
        return read_weighted_costs(document, parameters)
    solution = solve(read_problem(document, parameters))
    solution.check_inputs()
    return solution


def sequential_solution(document: Document) -> SequentialSolution:
    with document.locating():
        return solve_sequential(*read_sequential(document, parameters_of(document)))


def bare_problem(document: Document, tell: Tell, *set_aside: str) -> Problem:
    """The problem without what only `solve` judges, which need not fit another command's flags."""
    if "rule" in document.content:
        tell("The spec's 'rule' is not used: it is only judged, as by 'solve'.")
    return problem_of(without(document, "observed", "rule", *set_aside))
