"""Which files and columns of raw data a test reads, and which of their rows are observations."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.data.data_source import DataSource
from hyptest_cli.data.doubts import refuse_counts, without_questions
from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.dialect import Dialect, Hints
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.io.table import Table
from hyptest_cli.data.io.totals import Totals
from hyptest_cli.errors import InputError, listed, quoted
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.significance.definition import TestDefinition
from hyptest_cli.significance.inputs import CountInputs, GroupInputs, Inputs, SuccessInputs
from hyptest_cli.significance.options import MAX_COUNT

_KEYS = ("group", "label", "by", "id", "weight")  # the options that name a column of no values


class OpenFile(NamedTuple):
    """A table, and the places of the columns that are in use."""

    table: Table
    values: list[int]  # those that are tested
    keys: dict[str, int]  # those of the `_KEYS` that were given

    def codes(self, block: Block, key: str, labels: Labels) -> Ints | None:
        return block.labels(self.keys[key], labels) if key in self.keys else None

    def weights(self, block: Block) -> Floats | None:
        if "weight" not in self.keys:
            return None
        column = self.keys["weight"]
        weights = block.numbers(column)
        gaps = np.flatnonzero(np.isnan(weights))
        if len(gaps):  # a row with neither a weight nor a value is one missing value
            rows = zip(gaps.tolist(), *map(block.take(gaps).text, self.values))
            weights = weights.copy()
            weights[[row for row, *cells in rows if not any(cells)]] = 1.0
        is_count = (weights >= 0) & (weights <= MAX_COUNT) & (weights % 1 == 0)
        if not is_count.all():
            row = int(is_count.argmin())
            text = block.cell(row, column)
            cause = f"{quoted(text) if text else 'an empty cell'} is no count."
            hint = "A weight says how many observations its row stands for"
            raise block.refuse(row, f"{cause} {hint}: a whole number, 0 or more.", column)
        return weights


def refuse_terminal(other_way: str = "") -> None:
    """With no file named, data are due on standard input. A terminal there would only hang."""
    if sys.stdin is not None and sys.stdin.isatty():
        raise InputError(f"no data. Name a file, or pipe the data in{other_way}.")


class Selection:
    """The raw data that the user named, checked against the kind that the test takes."""

    def __init__(
        self,
        source: DataSource,
        dialect: Dialect,
        definition: TestDefinition[Any],
        inputs: Inputs,
    ) -> None:
        self.source, self.dialect, self.inputs = source, dialect, inputs
        self.for_more_groups = definition.for_more_groups
        self.takes_many_groups = isinstance(inputs, GroupInputs) or bool(source.control)
        if not source.data:
            summaries = definition.summaries
            refuse_terminal(f", or give --{summaries[0].name}" if summaries else "")
        self.paths = list(source.data) or ["-"]
        if not (definition.has_second_sample or source.paired):
            self._refuse_second_sample(definition.takes_pairs)
        self._check_paths()
        self.levels = self._checked_levels()

    def _refuse_second_sample(self, takes_pairs: bool) -> None:
        source = self.source
        if len(self.paths) > 1 or len(source.column) > 1 or source.column2 or source.group:
            hint = "For pairs, give --paired." if takes_pairs else "Give one file and one column."
            raise InputError(f"this test takes one sample. {hint}")

    def _check_paths(self) -> None:
        source, files = self.source, len(self.paths)
        if self.paths.count("-") > 1:
            raise InputError("standard input can be read once. Put one sample in a file.")
        if files > 2 and not self.takes_many_groups:
            raise InputError(f"there are {files} files. Give one or two. {self.for_more_groups}")
        if source.weight and source.no_weight:
            raise InputError("it contradicts --weight. Keep one.", "no_weight")
        if files > 1 and source.group:
            message = "each file is a sample already. Give one file, or leave this out."
            raise InputError(message, "group")

    def _checked_levels(self) -> list[str]:
        given = self.source.levels or []
        levels = [name.strip() for name in given.split(",")] if isinstance(given, str) else [*given]
        if levels and (len(set(levels)) < max(len(levels), 2) or "" in levels):
            message = f"{quoted(','.join(levels))} is not two or more different names."
            raise InputError(message, "levels")
        return levels

    def _columns_asked(self, file: int) -> dict[str, str]:
        """The columns of values that were named for one of the files, each with its option."""
        source, files = self.source, len(self.paths)
        asked = [(name, "column") for name in source.column]
        if source.column2:
            asked.append((source.column2, "column2"))
        if len(asked) > 2 and not self.takes_many_groups:
            message = f"this test compares at most two columns. {self.for_more_groups}"
            raise InputError(message, "column")
        if source.column2 and not source.column and files == 1:
            raise InputError("it names the second column. Give --column too.", "column2")
        if files > 1:  # the first file has the first --column, and the others the last one named
            if file > 0:
                return dict(asked[-1:])
            return dict(asked[:1]) if source.column else {}
        if len(dict(asked)) < len(asked):
            raise InputError("the same column is named twice. Name two that differ.", "column")
        if source.group and len(asked) > 1:
            raise InputError("in long form there is one column of values. Name one.", "group")
        return dict(asked)

    def _hints(self, columns: list[str]) -> Hints:
        """What is known of the data, which helps the reader to tell a header from a first row."""
        source, inputs = self.source, self.inputs
        by_row = source.paired and not source.id  # then an empty row keeps its place
        if source.success:
            return Hints(
                columns, labels=[source.success], categorical=True, categories=2, empty_rows=by_row
            )
        if isinstance(inputs, CountInputs):
            return Hints(
                columns,
                labels=self.levels,
                categorical=True,
                categories=len(inputs.expected or self.levels) or None,
                empty_rows=len(self.paths) > 1,
            )
        return Hints(columns, categories=len(self.levels) or None, empty_rows=by_row)

    @contextmanager
    def open(self, file: int, most_columns: int) -> Iterator[OpenFile]:
        """If no column of values was named, the unused ones are taken, up to `most_columns`."""
        source, asked = self.source, self._columns_asked(file)
        named = {key: name for key in _KEYS if (name := getattr(source, key))}
        hints = self._hints([*asked, *named.values()])
        with open_table(self.paths[file], self.dialect, hints) as table:
            keys = {key: table.column(name, key) for key, name in named.items()}
            values = [table.column(name, key) for name, key in asked.items()]
            used = [*keys.values(), *values]
            if twice := [place for place in used if used.count(place) > 1]:
                cause = f"the column {quoted(table.names[twice[0]])} is named twice."
                raise InputError(f"{cause} Give each part its own.", where=table.source)
            if hints.categorical and table.has_header and not used and self.dialect.header is None:
                names = quoted(listed(table.names))
                table.notes.append(f"{names} in {table.source} is read as a header, not as data.")
            yield OpenFile(table, values or self._unused_columns(table, used, most_columns), keys)

    def _unused_columns(self, table: Table, used: list[int], most: int) -> list[int]:
        free = [place for place, title in enumerate(table.header) if title and place not in used]
        if 0 < len(free) <= most:
            return free
        names = listed(table.names[place] for place in free)
        cause = f"has several columns: {names}" if free else "has no column left to test"
        hint = "Name the one that holds the values."
        if free and self.takes_many_groups and not self.source.group and len(self.paths) == 1:
            hint = "If each is a group, give --column for each. Else give --column and --group."
        if not table.has_header and len(free) == 2:
            hint += " If a comma between them is a decimal mark, give --decimal ','."
        raise InputError(f"{table.source} {cause}. {hint}", "column")

    def blocks(
        self, file: OpenFile, read: Callable[[Block, int], Floats] | None = None
    ) -> Iterator[Block]:
        """The rows that are observations, and so not totals or a survey's row of questions.

        `read` gives a column of values as numbers, if they can be had as such.
        """
        table, weight = file.table, file.keys.get("weight")
        numbers = [] if weight is None else [weight]
        labels = [column for column in file.keys.values() if column != weight]
        if isinstance(self.inputs, CountInputs | SuccessInputs):
            labels += file.values
            if weight is None and not self.source.no_weight:
                refuse_counts(table, labels)
        else:
            numbers = [*file.values, *numbers]
        blocks = table.blocks(numbers, labels, others=False)
        if not numbers:
            blocks = without_questions(table, blocks, labels)
        data_labels = [self.source.success] if self.source.success else []
        data_labels += self.levels
        if weight is not None:  # a total's other cells may be anything
            return Totals(table, [weight], Block.numbers, labels, data_labels).removed(blocks)
        if read:
            return Totals(table, file.values, read, labels, data_labels).removed(blocks)
        return blocks
