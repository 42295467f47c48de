"""Streams of rows: which columns are written, and which notes go beside them.

    with RowWriter(destination) as writer:
        for block in table.blocks():
            results = {"decision": Coded(codes, decisions), "posterior_ill": array}
            writer.write(len(block), results, block.cells())

A column is any form in `data.io.columns`, or a function that returns one, which is called only if
the column is written. The input's columns come first, as `copied_columns` names them.
"""

import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

from hyptest_cli.data.io.columns import Coded, Column, copied_columns, python_values
from hyptest_cli.data.io.polars_import import polars_import_error
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.report.destination import Destination
from hyptest_cli.report.text import MOST_NOTES
lazy from hyptest_cli.report.formats.frames import Frame

# Tuned: Python writes this many cells in less time than polars takes to import, and a block of
# this many rows in less time than a call to polars takes.
_SMALL_CELLS = 50_000
_TINY_ROWS = 100


class ColumnBlock(NamedTuple):
    names: Sequence[str]
    size: int
    columns: Sequence[Column]
    is_large: bool

    @property
    def frame(self) -> Frame | None:
        if not self.is_large or polars_import_error():
            return None
        return Frame(self.size, self.columns)

    def values(self, as_typed: bool = False) -> Iterable[Sequence[Any]]:
        return zip(*(python_values(column, self.size, not as_typed) for column in self.columns))


class RowWriter:
    def __init__(self, destination: Destination, brief: Collection[str] | None = None) -> None:
        """`brief` names the results that a table for people has room for."""
        self.destination, self.brief = destination, brief
        self._cells = 0
        self._told: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.destination.format.finish()

    def write(
        self, size: int, results: Mapping[str, Column], given: Mapping[str, Column] | None = None
    ) -> None:
        passed = copied_columns(given or {}, results)
        names, available = self._chosen(passed, results), {**passed, **results}
        self._cells += size * len(names)
        is_large = (self._cells >= _SMALL_CELLS or "polars" in sys.modules) and size >= _TINY_ROWS
        columns = [_computed(available[name]) for name in names]
        self.destination.format.write_rows(ColumnBlock(names, size, columns, is_large))
        sys.stdout.flush()
        if "notes" in results and "notes" not in names:
            self._tell(_computed(results["notes"]))

    def _chosen(self, passed: Collection[str], results: Collection[str]) -> list[str]:
        names = [*passed, *results]
        if self.destination.fields:
            return [_matching(field, names) for field in self.destination.fields]
        if self.destination.report and self.brief is not None:
            return [*passed, *(name for name in results if name in self.brief)]
        return names

    def _tell(self, notes: Any) -> None:
        for sentences in notes.labels if isinstance(notes, Coded) else [notes]:
            for note in sentences or ():
                if note not in self._told and len(self._told) < MOST_NOTES:
                    self._told.add(note)
                    self.destination.format.write_note(note)


def _computed(column: Any) -> Column:
    return column() if callable(column) else column


def _matching(field: str, names: Sequence[str]) -> str:
    """The column of this name, or failing that of this name in another case."""
    if field in names:
        return field
    if name := {name.casefold(): name for name in names}.get(field.casefold()):
        return name
    raise InputError(f"there is no field {quoted(field)}. {suggest(field, names)}", "get")
