"""What a report is made of, whatever the format that writes it.

All text but a formula is plain: each format escapes it, so a label is never taken for markup.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from hyptest_cli.report.chart import Chart
from hyptest_cli.report.text import figure, printable

# What a table shows whole. A longer one keeps its first and last rows, and a wider one its first
# columns, which then fit in 80 characters.
MOST_ROWS = 20
MOST_COLUMNS = 5
_FIRST_ROWS, _LAST_ROWS = 8, 4
_MOST_SWEEP_ROWS = 210  # enough for a range of 200 steps with both its ends
FIGURE = re.compile(r"(\(?-?[\d∞][\d.,]*( ± [\d.]+)?\)?(e-?\d+)?%?)?")

type Cell = str | float | int | bool | None


class Strong(str):
    """Text that a format may set in bold."""


class Faint(str):
    """Text that a format may tone down."""


class Table(NamedTuple):
    """Columns of words come first, then numbers. A row may be shorter than the header."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    word_columns: int = 1
    footer_rows: int = 0  # the last rows, which stand apart
    caption: str | None = None


class Facts(NamedTuple):
    """Rows of a name, its value and perhaps a remark."""

    rows: Sequence[Sequence[Cell]]


class Drawing(NamedTuple):
    """A chart, which a format draws only if it can."""

    chart: Chart


class Formula(NamedTuple):
    r"""Sides that a relation joins. It never holds a user's text, so nothing in it is escaped.

    The notation is TeX's (\frac, \sqrt, \sum, \bar, \text, _ and ^), with Greek letters and signs
    as themselves. Brackets are round, and " * " is a product that is written without a sign.
    """

    sides: Sequence[str]
    relation: str = "="


type Part = str | Table | Facts | Formula | Drawing  # a str is a sentence, on a line of its own


class Page(NamedTuple):
    """Each section is a heading and its parts. One with nothing to show is left out."""

    title: str
    sections: Sequence[tuple[str, Sequence[Part]]]
    answer: str | None = None  # a sentence that comes before the title


def cell_text(value: Cell) -> str:
    """A value as people read it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return figure(value)
    return "" if value is None else printable(str(value))


def number_columns(table: Table) -> list[bool]:
    """Which columns hold figures alone. Rows of data may have words in any column."""

    def is_figure(row: Sequence[Cell], k: int) -> bool:
        return (
            k >= len(row) or isinstance(row[k], Faint) or bool(FIGURE.fullmatch(cell_text(row[k])))
        )

    return [
        k >= table.word_columns and all(is_figure(row, k) for row in table.rows)
        for k in range(len(table.header))
    ]


def facts(rows: Sequence[Sequence[Cell]]) -> Facts:
    """The rows that have a value."""
    return Facts([row for row in rows if row[1] is not None])


def shortened(count: int, row: Callable[[int], Sequence[Cell]], what: str) -> list[Sequence[Cell]]:
    """The rows of a table, or of a long one the first and last few. `what` names them."""
    if count <= MOST_ROWS:
        return [row(k) for k in range(count)]
    gap = [Faint(f"({count - _FIRST_ROWS - _LAST_ROWS:,} more {what})")]
    return [*map(row, range(_FIRST_ROWS)), gap, *map(row, range(count - _LAST_ROWS, count))]


def matrix(corner: str, rows: Sequence[str], columns: Sequence[str], values: Any) -> Table:
    """An array of (rows, columns) with its labels, cut to the part that fits."""
    shown = len(columns) if len(columns) <= MOST_COLUMNS else MOST_COLUMNS - 1
    header = [corner, *columns[:shown]]
    if shown < len(columns):
        header.append(f"({len(columns) - shown:,} more)")
    body = shortened(len(rows), lambda k: [rows[k], *values[k, :shown].tolist()], "rows")
    return Table(header, body)


def thinned(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    """A table of numbers with every row, or with evenly spaced rows if there are very many."""
    step = -(-len(rows) // _MOST_SWEEP_ROWS)
    caption = f"One row in {step:,}. --format csv gives them all." if step > 1 else None
    return Table(header, [*rows[:-1:step], rows[-1]], word_columns=0, caption=caption)
