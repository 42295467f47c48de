"""Specs solved at many values of their parameters."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from itertools import product
from typing import Any

from hyptest_cli.errors import ComputationError, HyptestError, InputError, quoted, suggest
from hyptest_cli.progress import progress
from hyptest_cli.result import ManyResults
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.numbers import Number
from hyptest_cli.spec.overrides import override
from hyptest_cli.spec.reuse import reusing
from hyptest_cli.spec.value_lists import check_point_count, read_values
from hyptest_cli.workflows.documents import named_apart, without
from hyptest_cli.workflows.rows import Row, RowTaker
from hyptest_cli.workflows.solve import records_of, solve_document
lazy from hyptest_cli.spec.significance import number_keys

_FLAG = "--vary"

type Specs = Mapping[str | None, Document]  # as `named_apart` gives them


def check_names(specs: Specs, names: Sequence[str], flag: str = _FLAG) -> None:
    for spec, document in specs.items():
        known = [name for name in _variable_names(document) if not (spec and name == "name")]
        for index, name in enumerate(names):
            if name not in known:
                hint = f"{suggest(name, known)} To vary another number, make it a parameter."
                place = f" in {quoted(spec)}" if spec else ""
                raise InputError(f"{quoted(name)} cannot vary{place}. {hint}", where=flag)
            if name in names[:index]:
                raise InputError(f"{quoted(name)} is given twice. Keep one.", where=flag)


def _variable_names(document: Document) -> list[str]:
    """What can vary: a parameter, `samples`, `alpha`, or any key of a test that takes a number."""
    content = document.content
    parameters = content.get("parameters")
    known = list(parameters) if isinstance(parameters, dict) else []
    if "test" in content:
        known += sorted(number_keys(document), key=lambda key: key not in content)
    else:
        known += ["alpha", "samples"]
    return known


def shown(value: Number) -> int | float:
    return int(value) if value == int(value) and abs(float(value)) < 1e15 else float(value)


def _sets_observed_aside(document: Document, names: Collection[str]) -> bool:
    """An observation fits only one number of `samples`, unless it is a mean or a sum."""
    content = document.content
    if "samples" not in names or "observed" not in content:
        return False
    parameters, observed = content.get("parameters"), content["observed"]
    if isinstance(parameters, dict) and "samples" in parameters:
        return False
    return not (isinstance(observed, dict) and {*observed} <= {"mean", "sum"})


def notes_on(document: Document, names: Collection[str]) -> list[str]:
    """What a user should know of a sweep of these names as a whole."""
    if _sets_observed_aside(document, names):
        return ["The spec's observed is left out, since it fits only one value of samples."]
    return []


def with_values(document: Document, values: Mapping[str, Number], flag: str = _FLAG) -> Document:
    parameters = document.content.get("parameters") or {}
    texts = {name: str(value) for name, value in values.items()}
    changes: dict[str, Any] = {name: text for name, text in texts.items() if name not in parameters}
    if own := {name: text for name, text in texts.items() if name in parameters}:
        changes["parameters"] = own
    if "alpha" in changes and ("criterion",) in document.flags:
        changes["criterion"] = document.content["criterion"]
    if _sets_observed_aside(document, values):
        document = without(document, "observed")
    return override(document, changes, flag)


@contextmanager
def naming(
    document: Document, values: Mapping[str, Number], spec: str | None = None
) -> Iterator[None]:
    """Add these values, and the spec if it is one of several, to an error raised inside."""
    try:
        yield
    except HyptestError as error:
        place = ", ".join(f"{name} = {shown(value)}" for name, value in values.items())
        words = [f"at {place}"] * bool(place) + [f"in {quoted(spec)}"] * bool(spec)
        if remark := " ".join(words):
            error.message += f" ({remark[0].upper()}{remark[1:]}.)"
        # As of a field that is computed when it is read.
        if isinstance(error, ComputationError) or error.key[:1] == ("sequential",):
            error.where = error.where or document.where(error.key)
        raise


def read_axes(
    specs: Specs, varied: Sequence[tuple[str, str]], flag: str = _FLAG
) -> list[list[Number]]:
    """The values of each name, which every spec must be able to vary."""
    check_names(specs, [name for name, _ in varied], flag)
    axes = []
    for name, text in varied:
        try:
            axes.append(read_values(text))
            check_point_count(len(specs) * math.prod(map(len, axes)))
        except InputError as error:
            error.where = f"{flag} {name}"
            raise
    return axes


def sweep_specs(
    documents: Sequence[Document], varied: Sequence[tuple[str, str]], taker: RowTaker
) -> None:
    """Pass on the rows of each spec in turn, as they are solved. The last name varies fastest."""
    specs, names = named_apart(documents), [name for name, _ in varied]
    grid = [dict(zip(names, values)) for values in product(*read_axes(specs, varied))]

    def rows_at(values: Mapping[str, Number], spec: str | None) -> list[Row]:
        with naming(specs[spec], values, spec):
            result = solve_document(with_values(specs[spec], values))
        point = {name: shown(value) for name, value in values.items()}
        notes, is_many = notes_on(specs[spec], names), isinstance(result, ManyResults)
        return [
            Row(point, record, notes, spec, place if is_many else None)
            for place, record in enumerate(records_of(result))
        ]

    with reusing(), progress("Sweeping", len(specs) * len(grid)) as advance:
        first_rows = {spec: rows_at(grid[0], spec) for spec in specs}
        with naming(documents[0], grid[0]) if len(specs) == 1 else nullcontext():
            taker.begin([rows[0] for rows in first_rows.values()])
        for spec, values in product(specs, grid):
            rows = first_rows.pop(spec, None) or rows_at(values, spec)
            with naming(specs[spec], values, spec):
                for row in rows:
                    taker.add(row)
            advance(1)
