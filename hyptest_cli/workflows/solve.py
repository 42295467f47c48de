"""From a document to its result, whichever kind of problem it states."""

from collections.abc import Mapping, Sequence
from typing import Any

from hyptest_cli.result import ManyResults
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.parameters import parameters_of
lazy from hyptest_cli.spec.requests import TestRequest
lazy from hyptest_cli.spec.significance import read_test
lazy from hyptest_cli.workflows.problem import solve_problem
lazy from hyptest_cli.workflows.run_test import run, run_power


def records_of(result: Any) -> Sequence[Mapping[str, Any]]:
    """A result's one record, or its rows if it is of many tests."""
    return result.records() if isinstance(result, ManyResults) else [result.to_record()]


def _solve_test(document: Document) -> Any:
    request = read_test(document, parameters_of(document))
    if not isinstance(request, TestRequest):
        return run_power(request)
    result = run(request)
    if isinstance(result, ManyResults):
        result.hold()  # so that a bad row is refused before anything is written
    return result


def solve_document(document: Document) -> Any:
    with document.locating():
        if "test" in document.content:
            return _solve_test(document)
        return solve_problem(document, parameters_of(document))


def solve_for_fields(document: Document, fields: Sequence[str] | None) -> Any:
    """The result, with the fields that will be written computed now: all, unless some are named.

    A failure then comes before any output, and while it is known which document is at fault.
    """
    result = solve_document(document)
    if not isinstance(result, ManyResults):  # whose rows were checked as they were read
        with document.locating():
            record = result.to_record()
            for name in [field.split(".")[0] for field in fields] if fields else record:
                record.get(name)
    return result
