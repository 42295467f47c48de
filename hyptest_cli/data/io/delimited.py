"""Delimited text, such as CSV, as a table. Each chunk goes to one of two parsers.

The Python parser (`csv_rows`) can read any chunk, and starts at once. Polars (`regular`) is many
times faster, and parses on other threads, but takes longer to import than a small file takes to
read. So the first `SMALL_BYTES` are read in Python, and the rest by polars, a few chunks ahead of
the consumer. Any chunk that polars might read differently goes back to Python.
"""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from itertools import chain
from typing import NamedTuple
lazy from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from hyptest_cli.data.io.block import Block, block_of
from hyptest_cli.data.io.csv_rows import RowParser, TrailingEmptyRows
from hyptest_cli.data.io.evidence import Evidence
from hyptest_cli.data.io.head import read_head
from hyptest_cli.data.io.layout import find_layout
from hyptest_cli.data.io.numerals import Numerals
from hyptest_cli.data.io.polars_import import polars_import_error
from hyptest_cli.data.io.source import MAX_LINE_BYTES
from hyptest_cli.data.io.splitting import LINE_FEED, RawChunk, unfinished_row
from hyptest_cli.data.io.table import Table
from hyptest_cli.data.io.text import RewindableText
from hyptest_cli.errors import InputError
lazy from hyptest_cli.data.io.regular import parse_regular

# Tuned: Python reads this much in less time than polars takes to import.
SMALL_BYTES = 400_000
# Tuned: a shorter chunk, as from a slow pipe, does not repay the fixed cost of a call to polars.
_TINY_BYTES = 4_000
# Tuned: more chunks in flight would use more cores, and more memory.
_CHUNKS_AHEAD = 2


class _Chunk(NamedTuple):
    data: bytes  # empty when a pipe is about to wait
    lines: range  # their numbers in the file
    block: Block | None = None  # its rows, if polars has parsed them


class DelimitedTable(Table):
    """The `delimiter` and `decimal` mark are those stated, or None."""

    def __init__(
        self, text: RewindableText, delimiter: str | None, decimal: str | None, evidence: Evidence
    ) -> None:
        source = text.source
        layout = find_layout(
            read_head(text.lines(), source, delimiter, decimal, evidence), evidence
        )
        rows = [(row.line, row.cells) for row in layout.rows if len(row.cells) == layout.width]
        head_columns = list(zip(*(cells for _, cells in rows)))
        numerals = Numerals(decimal, evidence.missing, head_columns, layout.delimiter == ";")
        numbers = [str(place + 1) for place in range(layout.width)]
        super().__init__(source, layout.header or numbers, numerals, "line")
        self.has_header, self.numbered = layout.header is not None, layout.numbered
        raw = RawChunk(text.inspected(), 1, layout.delimiter)
        self.origin.head = block_of(self.origin, rows, raw)
        if rows and not self.has_header and evidence.stated_header is None:
            self.origin.unheaded_line = rows[0][0]
        if layout.titled:
            self.notes.append(f"The text above line {layout.skip} of {source} is read as a title.")

        self._text, self._layout = text, layout
        # In a single column, an empty row is the only way to write an empty cell.
        self._keeps_empty = evidence.hints.empty_rows or layout.width == 1
        self._trailing = TrailingEmptyRows(layout)
        self._next_line = layout.skip + 1

    @property
    def last_empty_rows(self) -> int:
        return self._trailing.count()

    def _blocks(
        self, numbers: Collection[int], labels: Collection[int], others: bool
    ) -> Iterator[Block]:
        parser = RowParser(self.origin, self._layout, self._keeps_empty, self.notes)
        for chunk in self._parsed_if_large(numbers, labels):
            # If a chunk starts inside a quoted cell, polars' reading of it is void.
            if chunk.block is None or parser.unfinished:
                yield from parser.parse(chunk.data, chunk.lines.start, final=False)
            elif len(chunk.block):
                yield chunk.block
        if parser.unfinished:
            yield from parser.parse(b"", self._next_line, final=True)

    def _chunks_of_rows(self) -> Iterator[bytes]:
        """A row that a chunk cuts short joins the next one, so that polars can read them both.

        This is only for speed: the Python parser reads the same rows wherever a chunk ends.
        """
        held = b""
        for data in self._text.chunks_after(self._layout.skip):
            if held and not data:  # a pipe is about to wait, and these lines may be whole rows
                yield held
            data = held + data if data else data
            held = unfinished_row(data, self._layout.delimiter)
            held = held if len(held) < len(data) else b""
            yield data[: len(data) - len(held)]
        if held:
            yield held

    def _numbered_chunks(self) -> Iterator[_Chunk]:
        for data in self._chunks_of_rows():
            if data and self._keeps_empty:
                data = self._trailing.release(data)
                if not data and len(self._trailing.held) > MAX_LINE_BYTES * self._layout.width:
                    message = f"over {MAX_LINE_BYTES:,} blank lines follow, which is the limit."
                    raise InputError(message, where=f"{self.source}, line {self._next_line}")
            first = self._next_line
            self._next_line += int(np.count_nonzero(np.frombuffer(data, np.uint8) == LINE_FEED))
            yield _Chunk(data, range(first, self._next_line))

    def _parsed_if_large(
        self, numbers: Collection[int], labels: Collection[int]
    ) -> Iterator[_Chunk]:
        """The chunks that are not empty, in order. Polars takes over if the input proves large."""
        chunks, size = self._numbered_chunks(), 0
        for chunk in chunks:
            if not chunk.data:
                continue
            size += len(chunk.data)
            if size > SMALL_BYTES and not polars_import_error():
                yield from self._parsed_ahead(chain([chunk], chunks), numbers, labels)
                return
            yield chunk

    def _parsed_ahead(
        self, chunks: Iterable[_Chunk], numbers: Collection[int], labels: Collection[int]
    ) -> Iterator[_Chunk]:
        """Parse on other threads. Before a pipe waits, every chunk in flight is delivered."""

        def parse(chunk: _Chunk) -> _Chunk:
            if len(chunk.data) < _TINY_BYTES:
                return chunk
            layout = self._layout
            block = parse_regular(self.origin, layout, chunk.data, chunk.lines, self._keeps_empty)
            if block:
                block.prepare(numbers, labels)
            return chunk._replace(block=block)

        with ThreadPoolExecutor(_CHUNKS_AHEAD) as pool:
            in_flight: deque[Future[_Chunk]] = deque()
            for chunk in chunks:
                if chunk.data:
                    in_flight.append(pool.submit(parse, chunk))
                while len(in_flight) > (_CHUNKS_AHEAD if chunk.data else 0):
                    yield in_flight.popleft().result()
            while in_flight:
                yield in_flight.popleft().result()
