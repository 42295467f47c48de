"""A batch whose rows are one group each: which row is the control of which."""

from collections.abc import Iterator, Sequence

import numpy as np

from hyptest_cli.data.data_source import DataSource
from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.table import Table
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.numerics.types import Bools, Floats, Ints
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import Option


class Arms:
    """Holds every block, since a control may come last. Each value of --by has its own control."""

    def __init__(self, source: DataSource, table: Table) -> None:
        self.column = table.column(source.group or "", "group")
        self.title, self.control = table.names[self.column], source.control or ""
        self._by = table.column(source.by, "by") if source.by else None
        self._groups, self._tests = Labels([self.control]), Labels()
        self._blocks: list[tuple[Block, Inputs, Ints, Bools]] = []
        self._place_of_control: dict[int, int] = {}  # by test, among the control rows

    def add(self, block: Block, inputs: Inputs) -> Ints:
        """Returns the block's rows that are controls."""
        groups = block.encoded(self.column, self._groups)
        if "" in self._groups.names:
            row = int(np.argmax(groups == self._groups.names.index("")))
            raise block.refuse(row, "it is missing. Name the row's group.", self.column)
        tests = np.zeros_like(groups) if self._by is None else block.encoded(self._by, self._tests)
        rows = np.flatnonzero(groups == 0)
        for row, test in zip(rows.tolist(), tests[rows].tolist()):
            if test in self._place_of_control:
                hint = "Give it one, or name with --by the column that tells the experiments apart."
                raise block.refuse(row, f"the control has a row already. {hint}", self.column)
            self._place_of_control[test] = len(self._place_of_control)
            self.control = block.cell(row, self.column)
        self._blocks.append((block, inputs, tests, groups == 0))
        return rows

    def compared(self, summaries: Sequence[Option]) -> Iterator[tuple[Block, Inputs, Floats]]:
        """The other rows, and their controls' summaries, of shape (summaries, rows)."""
        if not self._place_of_control:
            hint = suggest(self.control, self._groups.names[1:])
            raise InputError(f"{quoted(self.control)} is no group. {hint}", "control")
        if len(self._groups) == 1:
            raise InputError(
                "there is only the control, and a comparison takes two groups.", "group"
            )
        for test, name in enumerate(self._tests.names):
            if test not in self._place_of_control:
                raise InputError(f"{quoted(name)} has no row for the control. Add one.", "by")
        places = np.array([place for _, place in sorted(self._place_of_control.items())])
        controls = np.hstack(
            [
                [inputs.value_of(summary)[is_control] for summary in summaries]
                for _, inputs, _, is_control in self._blocks
            ]
        )
        for block, inputs, tests, is_control in self._blocks:
            if len(rows := np.flatnonzero(~is_control)):
                yield block.take(rows), inputs.take(rows), controls[:, places[tests[rows]]]
