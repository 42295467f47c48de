"""A Parquet file, or any other frame of polars, as a table.

Only the columns in use are read, so a column of a type that polars cannot handle gets in the way of
no other. Numbers and booleans keep their types, and everything else becomes text.
"""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from typing import IO

import polars as pl

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.frames import POLARS_FAULTS, FrameBlock
from hyptest_cli.data.io.head import HEAD_LINES
from hyptest_cli.data.io.numerals import Numerals
from hyptest_cli.data.io.source import Peeked
from hyptest_cli.data.io.table import Table
from hyptest_cli.errors import InputError, listed, quoted
from hyptest_cli.progress import progress

# Tuned: the size of a block of text, which trades the cost of each block against memory.
_BLOCK_ROWS = 150_000
# Tuned: each read has a fixed cost, so with fewer columns than this it takes several blocks.
_COLUMNS_PER_READ = 12
_COPY_BYTES = 1 << 20


def seekable(path: str, stream: Peeked, stack: ExitStack) -> str | IO[bytes]:
    """The file's own path, or a copy of a pipe, since Parquet's index is at its end.

    The copy has no name, so it cannot outlive the run.
    """
    if path != "-" and os.path.isfile(real := os.path.realpath(path)):
        return real
    copy = stack.enter_context(tempfile.TemporaryFile(prefix="hyptest-"))  # noqa: SIM115
    while piece := stream.read1(_COPY_BYTES):
        copy.write(piece)
    copy.seek(0)
    return copy


def _as_text(value: object) -> str | None:
    """Bytes that are not UTF-8 are spelt in hexadecimal, so that different ones stay different."""
    if not isinstance(value, bytes):
        return None if value is None else str(value)
    try:
        return value.decode()
    except UnicodeDecodeError:
        return f"0x{value.hex()}"


def _as_plain_type(cells: pl.Series) -> pl.Series:
    """Numbers, booleans and text as they are; any other type as its text, with every digit."""
    kind = cells.dtype
    if isinstance(kind, pl.BaseExtension):
        return _as_plain_type(cells.ext.storage())
    if kind.is_integer() or kind in (pl.Boolean, pl.String):
        return cells
    if kind.is_float():
        if kind != pl.Float64:  # a short float stands for its shortest decimal, such as 0.1
            cells = cells.cast(pl.String).cast(pl.Float64)
        return cells.fill_nan(None)
    if isinstance(kind, pl.Datetime) and (kind.time_zone or "").startswith(("+", "-")):
        cells = cells.to_physical().cast(pl.Datetime(kind.time_unit, "UTC"))  # polars needs a name
    if kind.is_temporal():
        return cells.dt.to_string()
    if kind.is_nested() or kind == pl.Binary:
        return pl.Series(list(map(_as_text, cells.to_list())), dtype=pl.String)
    return cells.cast(pl.String)


def _unreadable(what: str, error: BaseException, source: str) -> InputError:
    cause = quoted(str(error).partition("\n")[0], width=200)
    return InputError(f"{what} cannot be read: {cause}. Write it again.", where=source)


def parquet_table(file: str | IO[bytes], source: str, numerals: Numerals) -> TypedTable:
    try:
        return TypedTable(
            pl.scan_parquet(file, glob=False, hive_partitioning=False), source, numerals
        )
    except POLARS_FAULTS as error:
        raise _unreadable("the Parquet data", error, source) from None


class TypedTable(Table):
    """Columns that have types. `header` replaces their names, which polars needs to be distinct."""

    def __init__(
        self, scan: pl.LazyFrame, source: str, numerals: Numerals, header: list[str] | None = None
    ) -> None:
        self._scan, schema = scan, scan.collect_schema()
        self._row_count: int = scan.select(pl.len()).collect().item()
        super().__init__(source, header or schema.names(), numerals, "row")
        self._kinds = schema.dtypes()
        for column, kind in enumerate(self._kinds):
            if kind.is_decimal():  # its text has a decimal point, whatever --decimal says
                numerals.marks[column] = "."

    def head(self, used: Collection[int]) -> Block:
        """The first rows of the columns in use, and of any that may hold labels or counts."""
        label_kinds = (pl.String, pl.Boolean, pl.Categorical, pl.Enum)
        wanted = set(used)
        for column, kind in enumerate(self._kinds):
            if kind.is_integer() or kind in label_kinds:
                wanted.add(column)
        rows = min(self._row_count, HEAD_LINES)
        columns = self._read(sorted(wanted) or [0], 0, rows)
        texts = [cells.cast(pl.String).fill_null("").to_list() or [""] * rows for cells in columns]
        return Block(self.origin, texts, range(1, rows + 1))

    def _blocks(
        self, numbers: Collection[int], labels: Collection[int], others: bool
    ) -> Iterator[Block]:
        wanted = {*numbers, *labels}
        if labels:
            self.origin.head = self.head(labels)
        if others:
            lost = [column for column in self._unreadable_columns() if column not in wanted]
            if lost:
                names = listed(self.names[column] for column in lost)
                self.notes.append(f"These columns cannot be read, and are left out: {names}.")
            wanted = set(range(len(self.names))).difference(lost)
        with progress(f"Reading {self.source}", self._row_count) as advance:
            for block in self._slices(sorted(wanted)):
                yield block
                advance(len(block))

    def _slices(self, wanted: list[int]) -> Iterator[FrameBlock]:
        """Each slice is read when it is asked for, which bounds memory if the consumer is slow."""
        step = _BLOCK_ROWS * max(1, _COLUMNS_PER_READ // len(wanted))
        for start in range(0, self._row_count, step):
            lines = range(start + 1, min(start + step, self._row_count) + 1)
            whole = FrameBlock(self.origin, self._read(wanted, start, step), lines)
            for first in range(0, len(lines), _BLOCK_ROWS):
                yield whole.take(slice(first, first + _BLOCK_ROWS))

    def _read(self, wanted: list[int], start: int, rows: int) -> list[pl.Series]:
        """Some rows of every column. The columns that are not `wanted` are empty."""
        try:
            frame = self._scan.select(pl.nth(wanted)).slice(start, rows).collect()
            read = dict(zip(wanted, map(_as_plain_type, frame.get_columns())))
        except POLARS_FAULTS as error:
            what = "the data"
            if len(wanted) == 1:
                what = f"the column {quoted(self.header[wanted[0]])}"
            raise _unreadable(f"in this Parquet file, {what}", error, self.source) from None
        return [read.get(column, pl.Series(dtype=pl.String)) for column in range(len(self.header))]

    def _unreadable_columns(self) -> list[int]:
        """The columns of a type that polars cannot turn into text, found by trying their heads."""

        def can_read(wanted: list[int]) -> bool:
            try:
                self._read(wanted, 0, HEAD_LINES)
            except InputError:
                return False
            return True

        columns = list(range(len(self.header)))
        return [] if can_read(columns) else [column for column in columns if not can_read([column])]
