"""Rows of labels that seem not to be one observation each. Either kind stops a test."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from hyptest_cli.data.block import Block
from hyptest_cli.data.numerals import is_numeral
from hyptest_cli.data.table import Table
from hyptest_cli.errors import InputError, listed, quoted

_MOSTLY_CROSSED = 2 / 3  # a GROUP BY leaves out the combinations whose count is 0


def _recurs(cells: Sequence[str]) -> bool:
    """Whether a column holds labels: at least half of its cells occur again."""
    return 2 * sum(count for count in Counter(cells).values() if count > 1) >= len(cells) > 0


def without_questions(table: Table, blocks: Iterable[Block], used: list[int]) -> Iterator[Block]:
    """The same blocks, unless the first row's labels never recur, as a survey's questions do not.

    A label may be rare, so it takes two columns in which that happens, all those `used` among them.
    """
    head = table.head(used)
    first = {
        column: cells[0]
        for column, cells in enumerate(head.columns)
        if cells and cells[0] and cells.count(cells[0]) == 1 and not is_numeral(cells[0])
        if _recurs(cells[1:])
    }
    found: Counter[int] = Counter()
    suspect = len(first) > 1 and first.keys() >= set(used)
    for block in blocks:
        for column in used if suspect else ():
            found[column] += block.text(column).count(first[column])
            suspect &= found[column] < 2
        yield block
    if suspect:
        cause = f"{quoted(listed(first.values(), 3), 90)} never recur, so they seem to be titles"
        hint = "Delete each such row. If it is data, move it further down."
        raise head.refuse(0, f"{cause} or a survey's questions. {hint}")


def refuse_counts(table: Table, used: list[int]) -> None:
    """Refuse a frequency table: a row for each combination of labels, beside a column of counts.

    Read as observations, it would count every combination once. Labels that the test does not
    use may be part of the combination.
    """
    columns = table.head(used).columns
    rows, crossed = len(columns[0]), list(used)
    levels = [len(set(cells)) for cells in columns]

    def combinations(chosen: list[int]) -> Counter[tuple[str, ...]]:
        return Counter(zip(*(columns[column] for column in chosen)))

    def is_balanced(chosen: list[int]) -> bool:
        possible = math.prod(levels[column] for column in chosen)
        return rows % possible == 0 and set(combinations(chosen).values()) == {rows // possible}

    if rows < 2:
        return
    for column in range(len(columns)):
        if column not in crossed and levels[column] > 1 and is_balanced([*crossed, column]):
            crossed.append(column)
    share = rows / math.prod(levels[column] for column in crossed)
    if len(combinations(crossed)) < rows or share < _MOSTLY_CROSSED:
        return
    row_numbers = [list(map(str, range(start, start + rows))) for start in (0, 1)]
    for column in reversed(range(len(columns))):
        cells, plain = columns[column], share == 1 and len(crossed) > 1
        numbers_rows = cells in row_numbers and not (plain and table.header[column])
        whole = all(cell.removesuffix(".0").isdecimal() for cell in cells)
        if column not in crossed and whole and not numbers_rows:
            name = table.names[column]
            raise InputError(
                f"each combination of {listed(table.names[c] for c in crossed)} occurs once, so "
                f"{quoted(name)} seems to hold their counts. Give --weight {quoted(name)}, or "
                "--no-weight if each row is one observation.",
                where=table.source,
            )
