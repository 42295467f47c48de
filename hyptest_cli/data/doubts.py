"""Two checks that each row of labels is one observation. Either one stops a test.

A test of labels accepts any text, so nothing else would catch a row of a survey's questions under
the header, or a table that is already counted. Both checks are heuristics that start from the head
of the file, and neither changes the data.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.numerals import is_numeral
from hyptest_cli.data.io.table import Table
from hyptest_cli.data.io.totals import TOTAL
from hyptest_cli.errors import InputError, listed, quoted

# A count as programs write it: 90, 90.0, 1,250, R's 1e+05, or missing.
_COUNT = re.compile(r"\d+([.,]0+)?|\d{1,3}([,.' \xa0]\d{3})+|\d(\.\d+)?[eE]\+?\d+|NA|")
# Tuned: the share of all combinations that a table of counts must list. A GROUP BY leaves out those
# whose count is 0, but at a lower share more small samples of raw data would be refused.
_MOSTLY_CROSSED = 2 / 3

type Columns = Sequence[list[str]]


def without_questions(table: Table, blocks: Iterable[Block], used: list[int]) -> Iterator[Block]:
    """The same blocks. After the last, refuse a first row whose labels never occurred again.

        arm,answer
        Which arm?,Would you?
        a,yes
        b,no

    One label may be rare, so the first cell must stand out in two or more columns, including all
    that are `used`. Those are watched through the whole file, and the others in the head.
    """
    head = table.head(used)
    first = {
        column: cells[0] for column, cells in enumerate(head.columns) if _first_stands_out(cells)
    }
    suspect = len(first) > 1 and first.keys() >= set(used)
    occurrences: Counter[int] = Counter()
    for block in blocks:
        if suspect:
            for column in used:
                occurrences[column] += block.text(column).count(first[column])
            suspect = all(count < 2 for count in occurrences.values())
        yield block
    if suspect:
        shown = quoted(listed(first.values(), most=3), width=90)
        cause = f"{shown} never recur, so they seem to be titles or a survey's questions."
        hint = "Delete each such row. If it is data, move it further down."
        raise head.refuse(0, f"{cause} {hint}")


def _first_stands_out(cells: list[str]) -> bool:
    """Whether the first cell is text that occurs once, above numbers or recurring labels."""
    if len(cells) < 2 or not cells[0] or is_numeral(cells[0]) or cells.count(cells[0]) > 1:
        return False
    rest = cells[1:]
    recurring = sum(count for count in Counter(rest).values() if count > 1)
    return 2 * recurring >= len(rest) or all(is_numeral(cell) for cell in rest if cell)


def refuse_counts(table: Table, used: list[int]) -> None:
    """Refuse a frequency table: a row for each combination of labels, beside a column of counts.

        arm,cured,n
        A,yes,90
        A,no,10
        B,yes,40
        B,no,60

    Read as observations, it would count every combination once, and show no effect at all.
    """
    columns = _without_total(table.head(used).columns)
    rows = len(columns[0])
    if rows < 2:
        return
    factors = _factors(columns, used)
    possible = _possible_combinations(columns, factors)
    if len(_combinations(columns, factors)) < rows or rows < _MOSTLY_CROSSED * possible:
        return
    fully_crossed = len(factors) > 1 and rows == possible
    for column in reversed(range(len(columns))):
        cells, name = columns[column], table.names[column]
        if column in factors or not _are_counts(cells):
            continue
        # 1, 2, 3, ... only numbers the rows, unless it has a title and the design is complete.
        if is_row_index(cells) and not (fully_crossed and table.header[column]):
            continue
        factor_names = listed(table.names[factor] for factor in factors)
        raise InputError(
            f"each combination of {factor_names} occurs once, so "
            f"{quoted(name)} seems to hold their counts. Give --weight {quoted(name)}, or "
            "--no-weight if each row is one observation.",
            where=table.source,
        )


def _without_total(columns: Columns) -> Columns:
    for cells in columns:
        if cells and TOTAL.search(cells[-1]) and cells.count(cells[-1]) == 1:
            return [column[:-1] for column in columns]
    return columns


def _are_counts(cells: list[str]) -> bool:
    return any(map(is_numeral, cells)) and all(map(_COUNT.fullmatch, cells))


def is_row_index(cells: list[str]) -> bool:
    """Whether the cells count up from 0, as pandas' index does, or from 1, as R's does."""
    return any(cells == list(map(str, range(start, start + len(cells)))) for start in (0, 1))


def _combinations(columns: Columns, chosen: list[int]) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(columns[column] for column in chosen)))


def _possible_combinations(columns: Columns, chosen: list[int]) -> int:
    return math.prod(len(set(columns[column])) for column in chosen)


def _factors(columns: Columns, used: list[int]) -> list[int]:
    """The columns in use, and any others that are crossed with them in a balanced design."""
    factors, rows = list(used), len(columns[0])
    for column, cells in enumerate(columns):
        if column in factors or len(set(cells)) < 2:
            continue
        wider = [*factors, column]
        repeats, left_over = divmod(rows, _possible_combinations(columns, wider))
        if not left_over and set(_combinations(columns, wider).values()) == {repeats}:
            factors = wider
    return factors
