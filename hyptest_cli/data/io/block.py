"""A block of rows, whose columns are read as text, numbers or labels.

Cells stay text until a command asks for a column in one of these forms, so a column that is not in
use can hold anything. `Block` keeps its cells in Python's lists, and defines the behaviour.
`frames.FrameBlock` keeps them in polars, and overrides only the steps that touch every cell.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import Any, Final, Literal, Self

import numpy as np

from hyptest_cli.data.io.columns import Cells
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.long_numbers import LostDigits, lost_digits, residue_of_text
from hyptest_cli.data.io.numerals import Numerals, is_numeral
from hyptest_cli.data.io.splitting import RawChunk
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Bools, Floats, Ints

# How programs write a missing label. Each could also be a real one: NA is North America.
MISSING_SPELLINGS = ("NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")

# What becomes of such a cell if the file does not show which it is.
type InDoubt = Literal["stop", "label", "missing"]
STOP: Final = "stop"
LABEL: Final = "label"
MISSING: Final = "missing"

type StoredColumn = Any  # a list of str in a Block, and a polars Series in a FrameBlock
type NumberedRow = tuple[int, Sequence[str]]  # a row's line, and its cells


class Origin:
    """What the blocks of one table share. `unit` is what errors count: "line", "row" or "item"."""

    head: Block  # the first rows, which are the same however the later ones arrive

    def __init__(self, source: str, names: list[str], numerals: Numerals, unit: str) -> None:
        self.source, self.names, self.numerals, self.unit = source, names, numerals, unit
        self.unheaded_line: int | None = None  # the first row's, if it was judged to be data


class Block:
    """Rows held column by column. Columns go by their place, from `Table.column`."""

    def __init__(
        self,
        origin: Origin,
        columns: Sequence[StoredColumn],
        lines: Sequence[int] | Ints,
        raw: RawChunk | None = None,
    ) -> None:
        self.origin, self.columns = origin, columns
        self.lines = lines  # the line on which each row starts
        self.raw = raw  # None for JSON and Parquet, in which all text counts as quoted
        self._numbers: dict[int, Floats] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: slice | Ints) -> Self:
        if isinstance(rows, slice):
            columns, lines = [cells[rows] for cells in self.columns], self.lines[rows]
        else:
            columns = [self._cells_at(cells, rows) for cells in self.columns]
            lines = np.asarray(self.lines)[rows]
        return type(self)(self.origin, columns, lines, self.raw)

    @staticmethod
    def _cells_at(cells: StoredColumn, rows: Ints) -> StoredColumn:
        return [cells[row] for row in rows.tolist()]

    def refuse(self, row: int, message: str, column: int | None = None) -> InputError:
        """An error, to be raised, that names the row's line."""
        origin = self.origin
        where = f"{origin.source}, {origin.unit} {self.lines[row]}"
        if column is not None and len(origin.names) > 1:
            where += f", column {quoted(origin.names[column])}"
        if column is not None and self.lines[row] == origin.unheaded_line:
            message += " If this line names the columns, give --header."
        return InputError(message, where=where)

    # Columns as text

    def text(self, column: int) -> list[str]:
        """The cells as written, without their quotes and padding."""
        return self.columns[column]

    def cell(self, row: int, column: int) -> str:
        return self.columns[column][row]

    def cells(self, inputs: Collection[int] = ()) -> dict[str, Cells]:
        """Every column, to be passed on to the output. A result may replace one of the `inputs`.

        Those read by `numbers` so far are written as numbers in JSON.
        """
        return {
            name: Cells(self.columns[column], self._numbers.get(column), column in inputs)
            for column, name in enumerate(self.origin.names)
            if len(self.columns[column])  # else it could not be read
        }

    # Columns as labels

    def encoded(self, column: int, labels: Labels) -> Ints:
        """Each row's code in `labels`, which grows to hold every different cell."""
        return labels.encode(self.text(column))

    def labels(self, column: int, labels: Labels, in_doubt: InDoubt = STOP) -> Ints:
        """As `encoded`, but a cell that means a missing value has the label "".

        Those are the cells that --missing names or, without it, the ones like NA that the file
        shows to be missing. A label that `labels` knows beforehand is never missing.
        """
        stated = self.origin.numerals.missing.stated
        texts = set(MISSING_SPELLINGS) if stated is None else stated - {""}
        rows = self._rows_holding(column, texts - labels.known)
        if not len(rows):
            return self.encoded(column, labels)
        if stated is None:
            rows = self._meant_as_missing(column, rows, in_doubt)
        columns = list(self.columns)
        columns[column] = self._emptied(column, rows)
        return type(self)(self.origin, columns, self.lines).encoded(column, labels)

    def _meant_as_missing(self, column: int, rows: Ints, in_doubt: InDoubt) -> Ints:
        """Of these rows, whose cells are like NA, those in which that means a missing value.

        Among labels that are numbers, it always does. Otherwise a quoted "NA" is a label. A bare NA
        is missing if the other labels are quoted, as R writes them, and is else `in_doubt`. Only
        the head's labels are consulted, so that every block gets the same answer.
        """
        head = self.origin.head
        cells = head.text(column)
        others = [row for row, cell in enumerate(cells) if cell and cell not in MISSING_SPELLINGS]
        if others and all(is_numeral(cells[row]) for row in others):
            return rows
        bare = rows[~self._are_quoted(column, rows)]
        others_are_quoted = bool(others) and head._are_quoted(column, np.array(others)).all()
        if others_are_quoted or in_doubt == MISSING or not len(bare):
            return bare
        if in_doubt == LABEL:
            return np.empty(0, np.intp)
        cell = self.cell(bare[0], column)
        hint = f"Give --missing {cell} if it is missing, or --missing '' if it is a label."
        raise self.refuse(bare[0], f"{quoted(cell)} may be a label, or none. {hint}", column)

    def _rows_holding(self, column: int, texts: set[str]) -> Ints:
        cells = self.text(column)
        if texts.isdisjoint(cells):
            return np.empty(0, np.intp)
        return np.array([row for row, cell in enumerate(cells) if cell in texts], np.intp)

    def _emptied(self, column: int, rows: Ints) -> StoredColumn:
        cells = np.array(self.text(column), dtype=object)
        cells[rows] = ""
        return cells.tolist()

    def _are_quoted(self, column: int, rows: Ints) -> Bools:
        if self.raw is None:
            return np.ones(len(rows), bool)
        if not self.raw.has_quotes:
            return np.zeros(len(rows), bool)
        return np.array(self.raw.are_quoted(np.asarray(self.lines)[rows].tolist(), column), bool)

    # Columns as numbers

    def numbers(self, column: int, infinite: bool = False) -> Floats:
        """Floats, with NaN where missing. Other text is refused, and inf unless `infinite`."""
        if column not in self._numbers:
            self._settle_decimal_mark(column)
            values = self._read_numbers(column, infinite)
            if missing_codes := self.origin.numerals.missing.codes:
                values = np.where(np.isin(values, missing_codes), np.nan, values)
            self._numbers[column] = values
        return self._numbers[column]

    def _settle_decimal_mark(self, column: int) -> None:
        """Read the first cell with a point or comma, so that the rest can be converted in bulk."""
        numerals = self.origin.numerals
        if numerals.mark(column) is None and (cell := self._first_with_mark(column)):
            with suppress(InputError):  # it is refused in its turn, after any bad cell above it
                numerals.read(cell, column)

    def _first_with_mark(self, column: int) -> str | None:
        missing = self.origin.numerals.missing
        marked = (cell for cell in self.text(column) if "." in cell or "," in cell)
        return next((cell for cell in marked if cell not in missing), None)

    def _read_numbers(self, column: int, infinite: bool) -> Floats:
        """By Python's `float` where that is safe. It also takes 1_000, inf and non-ASCII digits."""
        cells = self.text(column)
        joined = "".join(cells)
        points_are_decimal = self.origin.numerals.mark(column) == "." or "." not in joined
        if joined.isascii() and "_" not in joined and points_are_decimal:
            with suppress(ValueError):
                values = np.fromiter(map(float, cells), float, len(cells))
                if np.isfinite(values).all():
                    return values
        return self._read_each(column, range(len(cells)), cells, infinite)

    def _read_each(
        self, column: int, rows: Iterable[int], cells: Sequence[str], infinite: bool
    ) -> Floats:
        values = []
        for row, cell in zip(rows, cells):
            try:
                values.append(self.origin.numerals.read(cell, column, infinite))
            except InputError as error:
                raise self.refuse(row, error.message, column) from None
        return np.array(values, dtype=float)

    def digits(self, column: int) -> LostDigits | None:
        """What the `numbers` of a column lost as floats, if that matters. See `long_numbers`."""
        return lost_digits(self.numbers(column), partial(self._residues, column))

    def _residues(self, column: int, rows: Ints) -> tuple[Floats, Bools]:
        @cache
        def residue(cell: str) -> tuple[float, bool]:
            return residue_of_text(self.origin.numerals.plain(cell, column))

        pairs = np.array(list(map(residue, self.take(rows).text(column)))).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1] > 0


def block_of(origin: Origin, rows: Sequence[NumberedRow], raw: RawChunk | None = None) -> Block:
    columns = [list(cells) for cells in zip(*(cells for _, cells in rows))]
    return Block(origin, columns or [[] for _ in origin.names], [line for line, _ in rows], raw)


def until_refusal[Item](items: Iterable[Item]) -> tuple[list[Item], InputError | None]:
    """The items that come before an error, and that error if there is one."""
    accepted: list[Item] = []
    try:
        accepted.extend(items)
    except InputError as error:
        return accepted, error
    return accepted, None


def block_until_refusal(
    origin: Origin, rows: Iterable[NumberedRow], raw: RawChunk | None = None
) -> Iterator[Block]:
    """One block of these rows, if there are any. If one is refused, those above it come first.

    So what a command prints before an error does not depend on where the chunks happen to end.
    """
    accepted, refusal = until_refusal(rows)
    if accepted:
        yield block_of(origin, accepted, raw)
    if refusal:
        raise refusal
