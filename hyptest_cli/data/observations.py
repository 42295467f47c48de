"""The rows of a file or pipe as observations, or as a classifier's probabilities.

This is the input of `decide` and `sprt`, which answer each row as it arrives. An observation has
one or more fields: a real number, a count, or one of some named outcomes. Each has its own column.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.columns import Cells
from hyptest_cli.data.io.dialect import TRUTHS, Dialect, Hints
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.io.table import Table
from hyptest_cli.decision.models.scores.distribution import PooledScores
from hyptest_cli.decision.result.posterior import IMPOSSIBLE
from hyptest_cli.distributions.base import Distribution, log_likelihoods
from hyptest_cli.distributions.edges import limits
from hyptest_cli.distributions.fields import COUNT, OUTCOME, Field, component_names, shared_fields
from hyptest_cli.errors import InputError, listed, quoted, suggest
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: the cells in an array made for one block. It trades memory against the cost of each block.
_MOST_CELLS = 2_000_000


class Observations:
    """Reads each field of an observation from its column. NaN stands for a missing value.

    An infinite number is refused unless `infinite`.
    """

    def __init__(
        self, table: Table, fields: Sequence[Field], columns: Sequence[int], infinite: bool = False
    ) -> None:
        self.table, self.fields, self.columns, self.infinite = table, fields, columns, infinite
        self.labels = {
            column: Labels(field.outcomes)
            for field, column in zip(fields, columns)
            if field.kind == OUTCOME
        }
        self.titles = list(table.names)  # in the output
        if not table.has_header:
            for field, column in zip(fields, columns):
                if field.name not in self.titles:
                    self.titles[column] = field.name

    def answers[Answer](
        self,
        answer: Callable[[Block], Answer],
        width: int,
        others: bool = True,
        labels: Sequence[int] = (),
    ) -> Iterator[tuple[Block, Answer]]:
        """Each block with its answer, which takes about `width` numbers a row to work out.

        Every row above a refused one is still answered, wherever the blocks happen to end. So
        `answer` may be tried again on fewer rows, and must change nothing when it fails.
        """
        numbers = [column for column in self.columns if column not in self.labels]
        for block in self.table.blocks(numbers, [*self.labels, *labels], others):
            for part in _parts(block, max(_MOST_CELLS // width, 1)):
                yield from _answered(part, answer)

    def values(self, block: Block) -> Floats:
        """The observations, of shape (rows, fields). An outcome is given as its index."""
        pairs = zip(self.fields, self.columns)
        return np.array([self._read(block, field, column) for field, column in pairs]).T

    def cells(self, block: Block) -> dict[str, Cells]:
        """Every column of the input, to be copied to the output."""
        titles = dict(zip(self.table.names, self.titles))
        return {titles[name]: cells for name, cells in block.cells(self.columns).items()}

    def text(self, block: Block, row: int) -> str:
        """One observation as it was written, for a message."""
        return quoted(listed(block.cell(row, column) for column in self.columns))

    def impossible(self, block: Block, row: int) -> InputError:
        return block.refuse(row, f"{self.text(block, row)} {IMPOSSIBLE}")

    def log_likelihoods(
        self, block: Block, values: Floats, distributions: Sequence[Distribution]
    ) -> tuple[Floats, Bools]:
        """The log likelihoods, of shape (complete rows, states), and which rows are complete.

        Where the densities have no ratio, their limits from nearby are used. A row that is
        impossible in every state is refused.
        """
        y, present = complete(values)
        y = y.reshape(-1, 1, *distributions[0].shape)
        by_state = log_likelihoods(distributions, y[:, 0])
        singular, at_limits = limits(distributions, y)
        by_state[singular] = at_limits
        possible = np.asfortranarray(by_state).max(axis=1) > -np.inf  # faster in that order
        if not possible.all():
            raise self.impossible(block, int(np.flatnonzero(present)[possible.argmin()]))
        return by_state, present

    def _read(self, block: Block, field: Field, column: int) -> Floats:
        if field.kind == OUTCOME:
            return _outcome_indices(block, column, field.outcomes, self.labels[column])
        if field.kind == COUNT:
            return _counts(block, column)
        return block.numbers(column, self.infinite)


def _outcome_indices(block: Block, column: int, outcomes: Sequence[str], labels: Labels) -> Floats:
    """The outcomes have the first codes in `labels`. Any other label must mean a missing value."""
    codes = block.encoded(column, labels)
    other_rows = np.flatnonzero(codes >= len(outcomes))
    first_of_each = np.unique(codes[other_rows], return_index=True)[1]
    for row in np.sort(other_rows[first_of_each]).tolist():
        label = labels.names[codes[row]]
        if label.startswith("'") and label[1:] in outcomes:  # as CSV output guards "+ve"
            codes = np.where(codes == codes[row], outcomes.index(label[1:]), codes)
        elif label not in block.origin.numerals.missing:
            message = f"{quoted(label)} is not an outcome. {suggest(label, outcomes)}"
            raise block.refuse(row, message, column)
    return np.where(codes < len(outcomes), codes, np.nan)


def _counts(block: Block, column: int) -> Floats:
    """Yes and no, or true and false, count as 1 and 0."""
    try:
        return block.numbers(column)
    except InputError:
        missing = block.origin.numerals.missing
        cells = block.text(column)
        values = [np.nan if cell in missing else TRUTHS.get(cell.lower()) for cell in cells]
        if None in values:
            raise
        return np.array(values)


def complete(y: Floats) -> tuple[Floats, Bools]:
    """The observations that lack no value, and which they are."""
    present = ~np.asarray(np.isnan(y).any(axis=tuple(range(1, y.ndim))))
    return y if present.all() else y[present], present


def _answered[Answer](
    block: Block, answer: Callable[[Block], Answer]
) -> Iterator[tuple[Block, Answer]]:
    """A refused block is halved until its first bad row stands alone, whose error is raised."""
    try:
        result = answer(block)
    except InputError:
        if len(block) == 1:
            raise
        for half in _parts(block, (len(block) + 1) // 2):
            yield from _answered(half, answer)
    else:
        yield block, result


def _parts(block: Block, size: int) -> Iterator[Block]:
    if len(block) <= size:
        yield block  # itself, with the conversions that it has cached
        return
    for start in range(0, len(block), size):
        yield block.take(slice(start, start + size))


@contextmanager
def open_observations(
    path: str,
    dialect: Dialect,
    distributions: Sequence[Distribution],
    chosen: Sequence[str] | None,
    features: Sequence[str] = (),
    label: str | None = None,
) -> Iterator[Observations]:
    """Observations of the kind that these distributions have, in the columns `chosen` if any.

    `features` renames their parts. The column `label` holds the true state, and is none of them.
    """
    fields = shared_fields(distributions)
    if features:
        fields = [field._replace(name=name, named=True) for field, name in zip(fields, features)]
    first = distributions[0]
    names = [field.name for field in fields]
    if isinstance(first, PooledScores):
        names = [first.data.column]
    outcomes = {outcome for field in fields for outcome in field.outcomes}
    asked = chosen or [name for name in names if name not in outcomes]
    asked = [*asked, label] if label else asked
    hints = Hints(asked, outcomes, line_by_line=not label, empty_rows=True)
    _check_chosen(chosen, names, "part of the observation")
    with open_table(path, dialect, hints) as table:
        truth = table.column(label, "label") if label else None
        rest = [column for column in range(len(table.names)) if column != truth]
        if chosen:
            columns = _named_columns(table, chosen)
        elif label and len(rest) == len(fields) and (len(rest) == 1 or not table.has_header):
            columns = rest
        else:
            columns = _default_columns(table, fields, names)
        if truth in columns:
            raise InputError("that column is part of the observation. Name another.", "label")
        yield Observations(table, fields, columns, infinite=isinstance(first, PooledScores))


@contextmanager
def open_probabilities(
    path: str, dialect: Dialect, states: Sequence[str], chosen: Sequence[str] | None
) -> Iterator[Observations]:
    """Rows that hold each state's probability, for a spec that has no likelihoods."""
    _check_chosen(chosen, states, "state")
    hints = Hints(chosen or states, header=not chosen, line_by_line=True, empty_rows=True)
    with open_table(path, dialect, hints) as table:
        columns = _named_columns(table, chosen or _probability_names(table, states))
        yield Observations(table, [Field(state, "") for state in states], columns)


def _probability_names(table: Table, states: Sequence[str]) -> Sequence[str]:
    """Columns named after the states or, failing those, `posterior_STATE` as `decide` writes."""
    names: Sequence[str] = [f"posterior_{state}" for state in states]
    if any(table.find(state) is not None for state in states) or table.find(names[0]) is None:
        names = states
    if lacking := [name for name in names if table.find(name) is None]:
        raise InputError(
            f"there is no column {quoted(lacking[0])}. With no likelihoods in the spec, "
            f"the data need a column of probabilities for each state ({listed(states)}). "
            "Name them so, or give --column for each.",
            where=table.source,
        )
    return names


def _check_chosen(chosen: Sequence[str] | None, names: Sequence[str], what: str) -> None:
    if chosen and len(chosen) != len(names):
        message = f"give it once for each {what} ({listed(names)}), not {len(chosen)} in all."
        raise InputError(message, "column")


def _named_columns(table: Table, names: Sequence[str]) -> list[int]:
    columns = [table.column(name, "column") for name in names]
    if len(set(columns)) < len(columns):
        raise InputError(f"{listed(names)} name one column twice. Give each its own.", "column")
    return columns


def _default_columns(table: Table, fields: Sequence[Field], names: Sequence[str]) -> list[int]:
    """The columns with these names or, if there is just one for each field, all in order."""
    field_names = [field.name for field in fields]
    if table.names == ["state", *component_names(len(fields))]:  # a vector from `simulate --emit`
        field_names = table.names[1:]
    if table.has_header and table.names == ["state", *field_names]:  # as `simulate --emit` writes
        names = field_names
    if table.has_header and all(table.find(name) is not None for name in names):
        return _named_columns(table, names)
    if len(table.names) == len(fields) and (table.numbered or len(fields) == 1):
        if not table.numbered and fields[0].kind == OUTCOME:
            table.notes.append(
                f"{quoted(table.names[0])} is no outcome, so it is read as a header."
            )
        return list(range(len(fields)))
    if len(table.names) < len(fields):
        cause = f"an observation has {len(fields)} parts ({listed(names)}), and a row only"
        hint = "Give a column for each, or set --delimiter."
        raise InputError(f"{cause} {len(table.names)}. {hint}", where=table.source)
    wanted = "the observation" if len(names) == 1 else f"each of {listed(names)}"
    cause = f"the columns are {listed(table.names)}"
    raise InputError(f"{cause}. Say which holds {wanted} with --column.", where=table.source)
