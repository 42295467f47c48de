"""A file of classifier scores, split by their two labels."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.dialect import Dialect, Hints
from hyptest_cli.data.io.labels import Labels, sort_order
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.io.table import Table
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Floats

MAX_SCORES = 200_000_000


class ScoreFile(NamedTuple):
    by_label: dict[str, Floats]  # in the labels' sort order
    notes: list[str]
    missing: int  # rows left out


def read_score_file(
    path: str, label: str, score: str, dialect: Dialect, named: Collection[str]
) -> ScoreFile:
    """The scores of each label, from the columns `label` and `score`."""
    sizes: list[int] = []

    def blocks() -> Iterator[tuple[Block, Floats]]:
        for block in table.blocks([column], [label_column], others=False):
            sizes.append(len(block))
            yield block, scores_in(block, [column])

    with open_table(path, dialect, Hints(columns=[label, score])) as table:
        label_column, column = table.column(label, "label"), table.column(score, "score")
        if column == label_column:
            message = f"{quoted(score)} is the label too. Name the scores' column."
            raise InputError(message, "score")
        by_label = split_by_label(table, blocks(), label_column, named)
    scores = {name: values[0] for name, values in by_label.items()}
    return ScoreFile(scores, table.notes, sum(sizes) - sum(map(len, scores.values())))


def scores_in(block: Block, columns: Sequence[int]) -> Floats:
    return np.array([block.numbers(column, infinite=True) for column in columns])


def split_by_label(
    table: Table, blocks: Iterable[tuple[Block, Floats]], label: int, named: Collection[str]
) -> dict[str, Floats]:
    """The scores that come with the blocks, as (columns, rows) for each label, in sort order.

    Rows that lack any are left out. `named` holds the labels that the user gave, which settles
    whether NA is one, and how each is spelt.
    """
    labels, rows = Labels([""]), 0  # code 0 is a missing label, and 1 and 2 are the two real ones
    labels.known |= set(named)
    parts: tuple[list[Floats], list[Floats]] = [], []
    for block, values in blocks:
        codes = block.labels(label, labels)
        if len(labels) > 3:
            first, second, third = map(quoted, labels.names[1:4])
            message = f"{third} is a third label, after {first} and {second}. Keep to two."
            raise block.refuse(int(np.argmax(codes == 3)), message, label)
        present = ~np.isnan(values).any(axis=0)
        for code, part in enumerate(parts, 1):
            part.append(values.compress((codes == code) & present, axis=1))
        rows += len(block)
        if rows > MAX_SCORES:
            message = f"it is over the limit of {MAX_SCORES:,} rows. Take a sample."
            raise InputError(message, where=table.source)
    spellings = Labels(named)  # the spec's 1 is the file's 1.0
    names = [spellings.names[code] for code in spellings.encode(labels.names[1:]).tolist()]
    by_label = {names[place]: np.hstack(parts[place]) for place in sort_order(names)}
    scored = [name for name, values in by_label.items() if values.size]
    if len(scored) < 2:
        which = f"only the label {quoted(scored[0])} has" if scored else "no label has"
        raise InputError(f"{which} scores. Give scores of two labels.", where=table.source)
    return by_label
