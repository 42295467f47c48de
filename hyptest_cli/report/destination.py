"""The format of a command's output, with the fields that were asked for."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hyptest_cli.report.formats.base import Format, PageFormat, ValueBlock
from hyptest_cli.report.records import plain, shown_value
from hyptest_cli.result import field_of_each


class Destination(NamedTuple):
    format: Format
    fields: Sequence[str] | None = None  # those of --get

    @property
    def is_for_people(self) -> bool:
        return isinstance(self.format, PageFormat)

    @property
    def report(self) -> PageFormat | None:
        """The format, if a result's whole report is wanted and not just some fields."""
        return self.format if isinstance(self.format, PageFormat) and not self.fields else None

    def write_records(self, records: Sequence[Mapping[str, Any]]) -> None:
        """Whole records; or only the fields asked for, with the notes on standard error."""
        if not self.fields:
            self.format.write_records(records)
        else:
            columns = [self._column(records, path) for path in self.fields]
            self.format.write_rows(ValueBlock(self.fields, list(zip(*columns))))
            if "notes" not in self.fields:
                for note in {note: None for each in records for note in each.get("notes") or ()}:
                    self.format.write_note(note)
        self.format.finish()

    def _column(self, records: Sequence[Mapping[str, Any]], path: str) -> list[Any]:
        values = field_of_each(records, path)
        if self.is_for_people:
            return [shown_value(record, path, value) for record, value in zip(records, values)]
        return list(map(plain, values))
