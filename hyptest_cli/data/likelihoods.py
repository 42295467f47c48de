"""A likelihood table from a file, with a row for each outcome and a column for each state.

    result,healthy,ill
    negative,0.9,0.2
    positive,0.1,0.8

Cells may also be percentages or fractions. A row index before the outcomes, and a last row of
totals, are left out.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.data.doubts import is_row_index
from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.dialect import Dialect, Hints
from hyptest_cli.data.io.numerals import is_numeral
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.io.table import Table
from hyptest_cli.data.io.totals import TOTAL
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Floats, Ints

MAX_CELLS = 100_000_000
_OUTCOME_TITLES = ("y", "k", "outcome", "outcomes", "observation", "value", "result")


class LikelihoodTable(NamedTuple):
    outcomes: list[str]
    states: list[str]
    matrix: Floats  # (outcomes, states); the caller checks that each column sums to one


def read_likelihood_file(
    path: str, dialect: Dialect, evaluate: Callable[[str], float] = float
) -> LikelihoodTable:
    """`evaluate` reads a cell such as `25%` or `1/4`."""
    outcomes: list[str] = []
    parts, lines = [], []
    with open_table(path, dialect, Hints(header=True)) as table:
        outcome_column = _outcomes_column(table)
        states = _state_names(table, outcome_column + 1)
        columns = range(outcome_column + 1, outcome_column + 1 + len(states))
        for block in table.blocks(numbers=columns):
            _check_are_empty(block, range(columns.stop, len(table.header)))
            outcomes += map(str, block.text(outcome_column))
            parts.append(np.array([_probabilities(block, column, evaluate) for column in columns]))
            lines.append(block.lines)
            if len(outcomes) * len(states) > MAX_CELLS:
                limit = f"the limit of {MAX_CELLS:,} cells"
                raise InputError(f"it is over {limit}. Merge outcomes.", where=path)
    _check_outcome_names(outcomes, lines, table)
    matrix = np.concatenate(parts, axis=1).T
    if len(matrix) > 1 and TOTAL.search(outcomes[-1]) and np.allclose(matrix[-1], 1):
        return LikelihoodTable(outcomes[:-1], states, matrix[:-1])
    return LikelihoodTable(outcomes, states, matrix)


def _outcomes_column(table: Table) -> int:
    """The first column, or the second if the first is the unnamed row index of pandas or R.

    An index 0, 1, ... may itself be the outcomes. It is, if the second column can be the
    probabilities of a state and has no title such as "outcome".
    """
    head = table.head(range(min(2, len(table.header))))
    unnamed = table.header[0] in ("", "Unnamed: 0")
    if not unnamed or len(table.header) < 3 or not is_row_index(head.text(0)):
        return 0
    title, cells = table.header[1], head.text(1)
    if not any(is_numeral(cell) or _is_ratio(cell) for cell in cells):
        return 1
    try:
        values = head.numbers(1)
    except InputError:  # fractions or percentages
        return 0
    if values.min() < 0 or values.max() > 1:
        return 1 if len(set(cells)) == len(cells) else 0
    if len(table.header) == 3:  # a problem has at least two states
        return 0
    if title.casefold() in _OUTCOME_TITLES:
        return 1
    if sorted(values) == [0, 1]:
        cause = f"{quoted(title)} may hold the outcomes 0 and 1, or a state's probabilities."
        hint = "Delete the unnamed index before it, or give that a title if it holds the outcomes."
        raise InputError(f"{cause} {hint}", where=table.source)
    return 0


def _state_names(table: Table, first_column: int) -> list[str]:
    states = table.header[first_column:]
    while states and not states[-1]:  # a delimiter at the end of each line
        states.pop()
    if not states or "" in states or len(set(states)) < len(states):
        cause = f"the header {quoted(','.join(table.header))} does not name the states."
        hint = "Give a title for the outcomes, then a different name for each state."
        raise InputError(f"{cause} {hint}", where=table.source)
    return states


def _check_are_empty(block: Block, columns: range) -> None:
    for column in columns:
        for row, cell in enumerate(block.text(column)):
            if cell:
                raise block.refuse(row, "this column has no state. Name it.", column)


def _is_ratio(cell: str) -> bool:
    return "%" in cell or "/" in cell


def _probabilities(block: Block, column: int, evaluate: Callable[[str], float]) -> Floats:
    try:
        values = block.numbers(column)
    except InputError:
        ratios = _ratios(block, column, evaluate)
        if ratios is None:
            raise
        values = ratios
    valid = values >= 0  # not where missing
    if not valid.all():
        row = int(valid.argmin())
        cell = block.cell(row, column)
        cause = f"{quoted(cell) if cell else 'an empty cell'} is no probability."
        raise block.refuse(row, f"{cause} Give one, 0 if it cannot occur.", column)
    return values


def _ratios(block: Block, column: int, evaluate: Callable[[str], float]) -> Floats | None:
    """A column with percentages or fractions in it. None if it has none, or cannot be read."""
    cells, numerals = block.text(column), block.origin.numerals
    if not any(map(_is_ratio, cells)):
        return None
    likely_mark = "," if numerals.semicolons and "," in "".join(cells) else "."
    mark = numerals.mark(column) or likely_mark
    try:
        return np.array([evaluate(cell.replace(mark, ".")) for cell in cells])
    except InputError:
        return None


def _check_outcome_names(
    outcomes: list[str], lines_by_block: list[Sequence[int] | Ints], table: Table
) -> None:
    distinct = set(outcomes)
    if len(distinct) == len(outcomes) and "" not in distinct:
        return
    seen = {""}
    for outcome, line in zip(outcomes, np.concatenate(lines_by_block)):
        if outcome in seen:
            cause = f"{quoted(outcome)} is repeated" if outcome else "has no name"
            message = f"the outcome {cause}. Give each row its own name."
            raise InputError(message, where=f"{table.source}, {table.origin.unit} {line}")
        seen.add(outcome)
