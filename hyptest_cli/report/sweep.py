"""The rows of `sweep`, or of many searches, in the format asked for, each as soon as it comes."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from io import StringIO
from itertools import takewhile
from typing import Any

from hyptest_cli.errors import HyptestError, InputError, listed
from hyptest_cli.report.destination import Destination
from hyptest_cli.report.formats.base import ValueBlock
from hyptest_cli.report.pages.sweep import Sweep, chart_of, main_fields, page
from hyptest_cli.report.records import flatten, plain, shown_value
from hyptest_cli.result import field_at, field_of_each
from hyptest_cli.spec.plot import AS_USUAL, PlotSettings
from hyptest_cli.workflows.rows import Row, scalars
lazy from hyptest_cli.report.plots.files import save_charts

_NAMES_IN_TITLE = 3


class SweepWriter:
    """Takes each row in turn, so that an error further on loses none.

    `target` is the field and the value that were searched for, if the rows are of `find`.
    """

    def __init__(self, destination: Destination, target: tuple[str, str] | None) -> None:
        self.destination, self.target = destination, target
        self.sweep: Sweep | None = None
        self._examples: Sequence[Row] = ()
        self._header: list[str] = []
        self._chosen: list[list[Any]] = []  # the cells of --get for people, aligned at the end

    def begin(self, examples: Sequence[Row]) -> None:
        for path in self.destination.fields or ():
            field_of_each(examples, path, field_at)  # for its error, if no spec has the field
        self._examples = examples
        self.sweep = _begun(examples, self.destination.fields, self.target)

    def add(self, row: Row) -> None:
        sweep = self.sweep
        assert sweep
        sweep.numbers.append([*row.point.values(), *(self._field(row, f) for f in sweep.fields)])
        sweep.groups.append(((row.spec, row.place), _group_name(sweep, row)))
        for note in row["notes"]:
            if row.is_empty or len(sweep.notes) < self.destination.format.most_notes:
                is_shared = row.is_empty or all(note in each["notes"] for each in self._examples)
                sweep.notes[note if is_shared or not row.spec else f"{row.spec}: {note}"] = None
        format, fields = self.destination
        if self.destination.is_for_people:
            paths = fields or (*sweep.labels, *sweep.fields)
            cells = [shown_value(row, path, self._field(row, path)) for path in paths]
            (self._chosen if fields else sweep.cells).append(cells)
        elif fields:
            format.write_rows(ValueBlock(fields, [[plain(self._field(row, f)) for f in fields]]))
        elif format.keeps_nesting:
            blank = dict.fromkeys(scalars(self._examples[0])) if row.is_empty else {}
            format.write_records([blank | scalars(row) | {"notes": row["notes"]}])
        else:
            self._header = self._header or _merged(map(_cells, self._examples))
            values = _cells(row)
            format.write_rows(ValueBlock(self._header, [[values.get(k) for k in self._header]]))

    def _field(self, row: Row, path: str) -> Any:
        """None where a search has failed, or where only another spec has the field."""
        try:
            return field_at(row, path)
        except InputError:
            if row.is_empty or row.spec:
                return None
            raise

    def finish(self, plot: str | None, settings: PlotSettings = AS_USUAL) -> None:
        if not self.sweep or not self.sweep.numbers:
            return
        format, fields = self.destination
        if plot:
            chart = chart_of(self.sweep, all_fields=bool(fields) and not self.target)
            save_charts(self.sweep.title, [chart], plot, settings)
        if self._chosen:
            format.write_rows(ValueBlock(fields or (), self._chosen))
            format.finish()
        if not (report := self.destination.report):
            for note in self.sweep.notes if fields or not format.keeps_nesting else ():
                format.write_note(note)
        elif self.sweep.cells:
            report.write_page(page(self.sweep))


@contextmanager
def writing_sweep(
    destination: Destination,
    plot: str | None,
    settings: PlotSettings,
    target: tuple[str, str] | None = None,
) -> Iterator[SweepWriter]:
    """With a plot, piped rows wait until it is saved, since a pipe that closes ends the program."""
    held, writer = StringIO(), SweepWriter(destination, target)
    try:
        with redirect_stdout(held if plot and not sys.stdout.isatty() else sys.stdout):
            try:
                yield writer
            except HyptestError:
                if destination.is_for_people:  # whose rows are not yet written
                    writer.finish(plot=None)
                raise
            finally:
                destination.format.finish()
            writer.finish(plot, settings)
    finally:
        sys.stdout.write(held.getvalue())


def _cells(row: Row) -> dict[str, Any]:
    return dict(flatten(scalars(row)))


def _merged(lists: Iterable[Iterable[str]]) -> list[str]:
    return list({name: None for names in lists for name in names})


def _begun(
    examples: Sequence[Row], asked: Sequence[str] | None, target: tuple[str, str] | None
) -> Sweep:
    """The columns are those of every spec, so that each can be read against the others."""
    first = examples[0]
    labels = _merged(map(_labels, examples))
    fields = [field for field in asked or () if field not in labels]
    main = [] if fields and not target else list(map(main_fields, examples))
    if any(names[0] != main[0][0] for names in main):  # room for only the first of each kind
        main = [names[:1] for names in main]
    if target:
        fields = _merged([first.found, target[:1], *main])
    elif not fields:
        fields = _merged(main)
    # An untested group has no method.
    names = [row.get("name") or row["method"] or row["test"] for row in examples]
    return Sweep(
        title=listed(names, _NAMES_IN_TITLE),
        varied=list(first.point),
        labels=labels,
        fields=[field for field in fields if field not in first.point],
        target=target and " = ".join(target),
    )


def _labels(row: Row) -> list[str]:
    """The columns that name a row. One test among many is also named by its group."""
    before_test = takewhile(lambda key: key != "test", row) if row.place is not None else row.point
    return ["name"] * bool(row.spec) + [key for key in before_test if key != "name"]


def _group_name(sweep: Sweep, row: Row) -> str:
    """The spec, and one test among many by its group. A batch has too many columns for a legend."""
    words = [row.spec] if row.spec else []
    if row.place is not None:
        keys = [key for key in _labels(row) if key not in ("name", *sweep.varied)]
        words.append(f"{keys[0]} = {row[keys[0]]}" if len(keys) == 1 else f"row {row.place + 1}")
    return ", ".join(words)
