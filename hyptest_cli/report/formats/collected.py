"""Rows kept as Python's own values, for a caller in Python. Nothing is written."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from hyptest_cli.report.formats.base import Block, Format
from hyptest_cli.report.records import plain


class Rows(list[dict[str, Any]]):
    """A list with a dict for each row, which `pandas.DataFrame` and `polars.DataFrame` accept.

    `notes` holds every sentence that qualifies the rows, each once, whichever fields were chosen.
    """

    def __init__(self, *rows: Any) -> None:
        super().__init__(*rows)
        self.notes: list[str] = []


class Collected(Format):
    keeps_nesting = True
    most_notes = math.inf

    def __init__(self) -> None:
        self.rows = Rows()
        self._noted: set[str] = set()

    def write_records(self, records: Sequence[Mapping[str, Any]]) -> None:
        for record in map(plain, records):
            self.rows.append(record)
            for note in record.get("notes") or ():
                self.write_note(note)

    def write_rows(self, block: Block) -> None:
        names = block.names
        rows = [dict(zip(names, values)) for values in block.values()]
        self.rows += rows
        if "notes" in names:  # a field that was asked for, unless it is a column of the data
            for row in rows:
                for note in row["notes"] if isinstance(row["notes"], list) else ():
                    self.write_note(note)

    def write_note(self, note: str) -> None:
        if note not in self._noted:
            self._noted.add(note)
            self.rows.notes.append(note)
