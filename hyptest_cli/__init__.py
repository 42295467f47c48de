"""Optimal detectors and hypothesis tests from a YAML spec."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from hyptest_cli.errors import ComputationError, InputError
lazy from hyptest_cli.report.records import plain
lazy from hyptest_cli.spec.document import from_python
lazy from hyptest_cli.spec.files import read_documents
lazy from hyptest_cli.spec.overrides import override
lazy from hyptest_cli.workflows.solve import records_of, solve_document

__all__ = ["ComputationError", "InputError", "solve"]
__version__ = "0.1.0"


def solve(spec: str | PathLike[str] | Mapping[str, Any], **overrides: Any) -> list[dict[str, Any]]:
    """Solve a spec, given as a path or a mapping, and return a record for each document.

    The records are those of ``hyptest solve --json``. Keywords override the spec's keys;
    ``parameters`` overrides single parameters.
    """
    documents = [from_python(spec)] if isinstance(spec, Mapping) else read_documents(str(spec))
    changes = from_python(overrides).content
    results = [solve_document(override(document, changes)) for document in documents]
    return [plain(record) for result in results for record in records_of(result)]
