"""A test for each row of a file of summaries, whose columns are named like the flags.

Columns of numbers become arrays. The other columns, such as `alternative`, split a block into sets
of rows that agree in them, and each set is tested at once.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from typing import Any

import numpy as np

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.dialect import TRUTHS, Hints
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.io.table import Table
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Ints
from hyptest_cli.progress import progress
from hyptest_cli.significance.checks import RowError, checked, require_summaries
from hyptest_cli.significance.definition import TestDefinition
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import (
    N2,
    NULL_VALUE,
    Choice,
    Number,
    NumberList,
    NumberTable,
    Option,
    Switch,
)
from hyptest_cli.significance.record import FIELDS
from hyptest_cli.spec.requests import GROUP, TestRequest
from hyptest_cli.workflows.batch_arms import Arms
from hyptest_cli.workflows.many_tests import ManyTests, Part, ResultRows, run_rows

type Columns = dict[Option, int]  # the place of each option that the file gives

# What textbooks, or other tests, call an option.
_OTHER_NAMES = {
    "mu": "mu0",
    "p": "p0",
    "alt": "alternative",
    "sd": "sigma",
    "sd2": "sigma2",
    "sigma": "sd",
    "sigma2": "sd2",
}
# Tuned: a column whose name is this similar to an option's, by difflib's ratio, is a typo.
# Only so many of its characters are compared, and the shortest options resemble too much.
_TYPO_SIMILARITY, _COMPARED_CHARACTERS, _SHORTEST_COMPARED = 0.8, 40, 3


def run_batch(request: TestRequest, path: str) -> ManyTests:
    adjustment = request.adjust or ("holm" if request.arms else None)
    return ManyTests(_blocks(request, path), request.inputs, adjustment)


def _blocks(request: TestRequest, path: str) -> Iterator[ResultRows]:
    definition = request.definition
    options = [option for option in definition.own_options if option.in_batch]
    if not request.inputs.paired:
        unused = set(definition.pair_summaries) - set(definition.summaries2)
        options = [option for option in options if option not in unused]
    hints = Hints(columns=[option.name for option in options], header=True)
    with open_table(path, request.dialect, hints) as table:
        columns = _without_results(table, _columns(table, options, request))
        for option in columns:
            if request.inputs.is_given(option.name):
                table.notes.append(f"The column {option.name} overrides the flag.")
        flags = request.inputs.replace(notes=table.notes)
        numbers = [place for option, place in columns.items() if isinstance(option, Number)]
        blocks = (
            (block, _with_numbers(definition, flags, block, columns))
            for block in table.blocks(numbers)
        )
        if request.arms:
            yield from _against_control(
                definition, Arms(request.arms, table), list(blocks), columns
            )
        else:
            for block, inputs in blocks:
                yield _tested(definition, inputs, block, columns)


def _without_results(table: Table, columns: Columns) -> Columns:
    """In a test's own output, some fields have the name of a setting, but not its meaning."""
    if table.find("p_value") is None:
        return columns
    settings, head = {}, table.head(columns.values())
    for option, place in columns.items():
        cells = set(head.text(place)) - {""}
        if option.name == "method" and isinstance(option, Choice):
            is_result = any(" " in cell.strip() for cell in cells)  # as in "exact binomial test"
        else:  # a null value may be on another scale: 0 for a difference, say
            is_result = option is NULL_VALUE
        if is_result:
            table.notes.append(f"The column {option.name} is an earlier result, and is not used.")
        elif cells or option is not N2:  # which is empty for one sample, and for pairs
            settings[option] = place
    return settings


def _against_control(
    definition: TestDefinition[Any],
    arms: Arms,
    blocks: list[tuple[Block, Inputs]],
    columns: Columns,
) -> Iterator[ResultRows]:
    """Each row is one group. The summaries of its control become its second sample."""
    for block, inputs in blocks:
        for summary in definition.summaries2:
            if inputs.is_given(summary.name):
                hint = "Give each group a row of its own, and no second sample."
                raise InputError(
                    f"{summary.name} would be replaced by the control's. {hint}", "control"
                )
        rows = arms.add(block, inputs)
        if len(rows):
            with _locating(block, rows, columns), np.errstate(all="ignore"):
                require_summaries(definition, checked(definition, inputs.take(rows)))
    for block, inputs, controls in arms.compared(definition.summaries):
        second = {s.name: values for s, values in zip(definition.summaries2, controls)}
        inputs = inputs.replace(group2=arms.control, **second)
        tested = _tested(definition, inputs, block, columns | {GROUP: arms.column})
        tested.given = {name: cells for name, cells in tested.given.items() if name != arms.title}
        yield tested


def _probably_meant(title: str, names: list[str]) -> str | None:
    """The option of which a column's title is a misspelling, if any."""
    folded = re.sub(r"[\W_]", "", title.casefold())
    by_folded = {name.replace("_", ""): name for name in names}
    for guess in (folded, folded.removesuffix("1"), folded.replace("o", "0")):
        if guess in by_folded or _OTHER_NAMES.get(guess) in names:
            return by_folded.get(guess) or _OTHER_NAMES[guess]
    compared = [name for name in by_folded if len(name) >= _SHORTEST_COMPARED]
    similar = get_close_matches(folded[:_COMPARED_CHARACTERS], compared, 1, _TYPO_SIMILARITY)
    similar += [name for name in compared if sorted(name) == sorted(folded)]  # letters swapped
    return by_folded[similar[0]] if similar else None


def _columns(table: Table, options: list[Option], request: TestRequest) -> Columns:
    """Any other column passes through, unless it looks like a misspelt option."""
    kept = set()
    for text in request.keep:
        titles = [text] if table.find(text) is not None else text.split(",")
        kept |= {table.column(title, "keep") for title in titles}
    columns = {}
    for option in options:
        places = table.find(option.name), table.find(option.name.replace("_", "-"))
        if found := [place for place in places if place is not None]:
            columns[option] = found[0]
    names = [option.name for option in options]
    absent = [option.name for option in options if option not in columns]  # the likelier meanings
    for place, title in enumerate(table.names):
        is_known = place in kept or place in columns.values() or title.casefold() in FIELDS
        if is_known:
            continue
        meant = _probably_meant(title, absent) or _probably_meant(title, names)
        if meant:
            cause = f"the column {quoted(title)} is not a setting, but looks like '{meant}'."
            hint = f"Rename it, or give --keep {quoted(title)} to pass it through."
            raise InputError(f"{cause} {hint}", where=table.source)
    if not columns:
        message = f"no column is named like a flag. Name some of: {', '.join(names)}."
        raise InputError(message, where=table.source)
    return columns


@np.errstate(all="ignore")
def _with_numbers(
    definition: TestDefinition[Any], flags: Inputs, block: Block, columns: Columns
) -> Inputs:
    """The block's numbers and all summaries as arrays. A flag or a default fills an empty cell."""
    arrays = {
        summary.name: np.full(len(block), flags.value_of(summary))
        for summary in definition.all_summaries
        if isinstance(summary, Number) and flags.is_given(summary.name)
    }
    for option, place in columns.items():
        if isinstance(option, Number):
            values, default = block.numbers(place), flags.value_of(option)
            arrays[option.name] = (
                values if default is None else np.where(np.isnan(values), default, values)
            )
    return flags.replace(**arrays)


def _sets_of_rows(block: Block, columns: Columns) -> Iterator[tuple[Ints, dict[Option, str]]]:
    """The rows that agree in every column of text, and those of their cells that are not empty."""
    of_text = {option: place for option, place in columns.items() if not isinstance(option, Number)}
    if not of_text:
        yield np.arange(len(block)), {}
        return
    sets = np.zeros(len(block), np.intp)
    for place in of_text.values():
        codes = block.encoded(place, Labels())
        sets = np.unique(sets * len(block) + codes, return_inverse=True)[1]
    order = sets.argsort(kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(sets[order])) + 1):
        cells = {option: block.cell(int(rows[0]), place) for option, place in of_text.items()}
        yield rows, {option: cell for option, cell in cells.items() if cell}


def _value_of_cell(option: Option, cell: str) -> object:
    if isinstance(option, Switch):
        if cell.lower() not in TRUTHS:
            raise InputError(f"{quoted(cell)} is neither true nor false. Give one.", option.name)
        return bool(TRUTHS[cell.lower()])
    if isinstance(option, NumberList | NumberTable):
        try:
            rows = [list(map(float, row.split(","))) for row in cell.strip("[]").split(";")]
        except ValueError:
            raise InputError(f"{quoted(cell)} is no list like 30,50,20.", option.name) from None
        return rows if isinstance(option, NumberTable) else rows[0]
    return cell


def _parts(definition: TestDefinition[Any], inputs: Inputs, rows: Ints) -> Iterator[Part]:
    inputs = checked(definition, inputs)
    require_summaries(definition, inputs)
    if inputs.ELEMENTWISE:
        yield from run_rows(definition, inputs, rows)
    else:
        for index, row in enumerate(rows.tolist()):
            yield Part(slice(row, row + 1), definition.attempt(inputs.take(index)))


@contextmanager
def _locating(block: Block, rows: Ints, columns: Columns) -> Iterator[None]:
    """Gives an error about a setting of these rows its line and column, unless it is a flag's."""
    try:
        yield
    except InputError as error:
        at_fault = [place for option, place in columns.items() if error.key[:1] == (option.name,)]
        if not at_fault:
            raise
        row = rows[error.row if isinstance(error, RowError) else 0]
        raise block.refuse(row, error.message, at_fault[0]) from None


@np.errstate(all="ignore")
def _tested(
    definition: TestDefinition[Any], numbers: Inputs, block: Block, columns: Columns
) -> ResultRows:
    parts: list[Part] = []
    with progress("Testing", len(block)) as advance:
        for rows, cells in _sets_of_rows(block, columns):
            inputs = numbers if len(rows) == len(block) else numbers.take(rows)
            with _locating(block, rows, columns):
                values = {
                    option.name: _value_of_cell(option, cell) for option, cell in cells.items()
                }
                parts += _parts(definition, inputs.replace(**values), rows)
            advance(len(rows))
    return ResultRows(len(block), parts, block.cells(columns.values()))
