"""The one reader: a file or pipe as blocks of columns, in bounded memory.

    with open_table(path, dialect, Hints(columns=["score", "label"])) as table:
        score, label = table.column("score"), table.column("label")
        labels = Labels()
        for block in table.blocks(numbers=[score], labels=[label]):
            y = block.numbers(score)             # floats; NaN where missing
            codes = block.labels(label, labels)  # places in labels.names
            raise block.refuse(row, "The cause. A hint.", score)

A block holds up to about 150,000 rows, and is never empty. Leaving the loop early is fine, also on
an endless pipe. `block.cells()` passes the input on to the output. A table with no header has the
columns "1", "2", and so on. Show `table.notes` to the user once the blocks have been read.
"""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from hyptest_cli.data.io.delimited import DelimitedTable
from hyptest_cli.data.io.dialect import Dialect, Hints, decimal_of, delimiter_of
from hyptest_cli.data.io.evidence import Evidence
from hyptest_cli.data.io.json_lines import JsonArrayTable, JsonLinesTable
from hyptest_cli.data.io.numerals import Missing, Numerals
from hyptest_cli.data.io.polars_import import polars_import_error
from hyptest_cli.data.io.signatures import PARQUET
from hyptest_cli.data.io.source import Chunks, InMemory, Peeked, opened, source_name
from hyptest_cli.data.io.table import Table
from hyptest_cli.data.io.text import RewindableText
from hyptest_cli.errors import InputError
lazy from hyptest_cli.data.io.in_memory import table_in_memory
lazy from hyptest_cli.data.io.parquet import parquet_table, seekable

_NO_HINTS = Hints()

# An object, an array that is empty or starts with one, or an array of numbers. The last is matched
# so that it is refused as JSON. A header such as `[mm],[kg]` is not matched.
_JSON_START = re.compile(r"\{|\[\s*[]{]|\[[-+.,\deE\s]*\]?$")
_JSON_START_CHARACTERS = 64  # Tuned: enough to tell, where the first line may be the whole file.


@contextmanager
def open_table(
    path: str, dialect: Dialect, hints: Hints = _NO_HINTS, source: str | None = None
) -> Iterator[Table]:
    """The table in a file, in memory, or on standard input for `-`. Errors call it `source`."""
    with ExitStack() as stack:
        yield _table_by_format(path, source or source_name(path), dialect, hints, stack)


def _table_by_format(
    path: str, source: str, dialect: Dialect, hints: Hints, stack: ExitStack
) -> Table:
    """The content tells the format, never the name. A stated delimiter rules out JSON."""
    delimiter, decimal = delimiter_of(dialect.delimiter), decimal_of(dialect.decimal)
    missing = Missing(dialect.missing)
    if isinstance(path, InMemory):
        _require_polars("Reading data from Python", source)
        return table_in_memory(path, source, Numerals(decimal, missing))
    file = stack.enter_context(opened(path))
    stream = Peeked(file.read1)
    if stream.start.startswith(PARQUET):
        _require_polars("Parquet", source)
        return parquet_table(seekable(path, stream, stack), source, Numerals(decimal, missing))
    text = RewindableText(Chunks(file, stream, source, dialect.encoding, hints.line_by_line))
    bracket = _opening_bracket(text) if delimiter is None else None
    if bracket == "[":
        return JsonArrayTable(text, Numerals(decimal, missing))
    if bracket == "{":
        return JsonLinesTable(text, hints, Numerals(decimal, missing))
    return DelimitedTable(text, delimiter, decimal, Evidence(hints, missing, dialect.header))


def _require_polars(what: str, source: str) -> None:
    if fault := polars_import_error():
        raise InputError(f"{what} needs polars, which says: {fault}", where=source)


def _opening_bracket(text: RewindableText) -> str | None:
    """The bracket with which the text opens, if it is JSON."""
    lines = filter(None, map(str.strip, text.lines()))
    start = next(lines, "")[:_JSON_START_CHARACTERS]
    if start == "[":  # an indented array
        start += next(lines, "")[:1]
    return start[0] if _JSON_START.match(start) else None
