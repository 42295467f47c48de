"""A sweep in the format asked for: a row for each point, written as soon as it is solved."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from itertools import takewhile
from typing import Any

from hyptest_cli.errors import HyptestError
from hyptest_cli.report.destination import Destination
from hyptest_cli.report.formats.base import PageFormat, ValueBlock
from hyptest_cli.report.pages.sweep import Sweep, chart_of, main_fields, page, shown_value
from hyptest_cli.report.records import flatten, plain
from hyptest_cli.report.text import MOST_NOTES, tell
from hyptest_cli.result import ManyResults, field_at
from hyptest_cli.workflows.solve import records_of
from hyptest_cli.workflows.sweep import Point
lazy from hyptest_cli.report.plots.files import save_charts

Record = Mapping[str, Any]

_GROUPS = ("observed", "mismatch", "given_rule")  # whose own scalars join the row
# Fields that are None in some rows and a list or mapping in others, and so are never a column.
_NOT_SCALAR = {
    *_GROUPS,
    *("thresholds", "without_coin", "least_favorable_priors", "std_errors", "confusion_std_error"),
    "optimum",
    *("parameters", "worst_case", "posterior", "hypothesis_posterior", "posterior_costs"),
}


class SweepWriter:
    """Takes each point's result in turn, so that an error further on loses no row.

    `notes` concern the whole sweep, and join those of each row.
    """

    def __init__(self, destination: Destination, notes: Sequence[str]) -> None:
        self.destination, self.notes = destination, notes
        self.sweep: Sweep | None = None
        self._header: list[str] = []

    def add(self, point: Point, result: Any) -> None:
        for place, record in enumerate(records_of(result)):
            row = _WithPoint(point, record, self.notes)
            self.sweep = sweep = self.sweep or _begun(point, row, self.destination.fields)
            sweep.numbers.append([*point.values(), *(field_at(row, f) for f in sweep.fields)])
            if isinstance(result, ManyResults):
                sweep.groups.append((place, _group_name(sweep, row, place)))
            for note in row["notes"][: max(MOST_NOTES - len(sweep.notes), 0)]:
                sweep.notes[note] = None
            if self.destination.is_for_people:
                sweep.cells.append([shown_value(row, f) for f in (*sweep.labels, *sweep.fields)])
            else:
                self._write(row)

    def _write(self, row: Record) -> None:
        format, fields = self.destination
        if fields:
            format.write_rows(ValueBlock(fields, [[plain(field_at(row, f)) for f in fields]]))
        elif format.keeps_nesting:
            format.write_records([_scalars(row) | {"notes": row["notes"]}])
        else:
            cells = dict(flatten(_scalars(row)))
            self._header = self._header or list(cells)
            format.write_rows(ValueBlock(self._header, [[cells.get(k) for k in self._header]]))

    def finish(self, plot: str | None) -> None:
        assert self.sweep
        format, fields = self.destination
        if plot:
            save_charts(self.sweep.title, [chart_of(self.sweep, all_fields=bool(fields))], plot)
        if isinstance(format, PageFormat):
            format.write_page(page(self.sweep))
        elif not format.keeps_nesting:
            for note in self.sweep.notes:
                tell(note)


@contextmanager
def writing_sweep(
    destination: Destination, plot: str | None, notes: Sequence[str]
) -> Iterator[SweepWriter]:
    """With a plot, piped rows wait until it is saved, since a pipe that closes ends the program."""
    held, writer = StringIO(), SweepWriter(destination, notes)
    try:
        with redirect_stdout(held if plot and not sys.stdout.isatty() else sys.stdout):
            try:
                yield writer
            except HyptestError:
                if writer.sweep and writer.sweep.cells:  # rows for people, not yet written
                    writer.finish(plot=None)
                raise
            finally:
                destination.format.finish()
            writer.finish(plot)
    finally:
        sys.stdout.write(held.getvalue())


class _WithPoint(Record):
    """A record behind the varied values, which hide any field of the same name."""

    def __init__(self, point: Point, record: Record, of_sweep: Sequence[str]) -> None:
        hidden = [name for name in point if record.get(name) not in (None, point[name])]
        notes = [f"The column {name} holds the varied value, not the field." for name in hidden]
        self._names = list(dict.fromkeys([*point, *record]))
        self._own, self._record = {"notes": [*of_sweep, *record["notes"], *notes], **point}, record

    def __getitem__(self, name: str) -> Any:
        return self._own[name] if name in self._own else self._record[name]

    def __contains__(self, name: object) -> bool:
        return name in self._own or name in self._record

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def _begun(point: Point, row: Record, asked: Sequence[str] | None) -> Sweep:
    """The first row settles the columns. One test among many is also named by its group."""

    def results(fields: Iterable[str]) -> list[str]:
        return [field for field in fields if field not in point]

    before_test = takewhile(lambda key: key != "test", row) if "test" in row else ()
    return Sweep(
        title=row.get("name") or row["method"] or row["test"],  # an untested group has no method
        varied=list(point),
        labels=[key for key in before_test if key != "name"] or list(point),
        fields=results(asked or ()) or results(main_fields(row)),
    )


def _group_name(sweep: Sweep, row: Record, place: int) -> str:
    """One test among many, by its group. A batch has too many columns for a legend."""
    keys = [key for key in sweep.labels if key not in sweep.varied]
    return f"{keys[0]} = {row[keys[0]]}" if len(keys) == 1 else f"row {place + 1}"


def _scalars(record: Record) -> dict[str, Any]:
    values = {key: record[key] for key in record if key not in _NOT_SCALAR}
    row = {k: v for k, v in values.items() if v is None or isinstance(v, str | int | float)}
    return row | {key: _scalars(record[key]) for key in _GROUPS if record.get(key)}
