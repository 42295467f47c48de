"""Raw columns of labels, counted into one row of counts or a table, for each test."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hyptest_cli.data.categories import Categories, PairCodes, add_counts
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.numerals import is_numeral
from hyptest_cli.data.selection import Selection
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Ints
from hyptest_cli.significance.inputs import CountInputs

# Tuned: bounds the memory. A larger table comes from measurements or ids, not from categories.
MAX_CELLS = 5_000_000


class _Axis(NamedTuple):
    """A variable's categories in the order of the report, and each cell's place among them."""

    names: list[str]
    places: Ints

    @classmethod
    def of(cls, categories: Categories, codes: Ints) -> _Axis:
        order, names = categories.order(), categories.names
        return cls([names[code] for code in order], np.argsort(order)[codes])

    def occurring(self, cells: Ints) -> _Axis:
        """The axis of these cells alone, without the categories that they lack."""
        used, places = np.unique(self.places[cells], return_inverse=True)
        return _Axis([self.names[place] for place in used], places)


class CrossTabulation:
    """Reads the data, and counts each cell that occurs: a test, a first label and a second."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.tests, self.by_name = Labels(), ""
        self.first, self.second = Categories(selection.levels), Categories([])
        self._rows = PairCodes()  # of a test and a first label
        self._cells = PairCodes()  # of such a row and a second label
        self._counts = np.zeros(0, np.intp)  # of each cell
        self._missing = np.zeros(0, np.intp)  # in each test
        self.variables: list[str] = []  # their names
        self.notes: list[str] = []
        for codes in self._read(0) if len(selection.paths) == 1 else [self._side_by_side()]:
            self._add(*codes)
        self.notes += self.first.notes(all_occur=len(self.variables) == 2)
        if not selection.source.weight:
            self._refuse_measurements()

    def _read(self, index: int) -> Iterator[list[Ints]]:
        """For each block, its rows' tests and weights, then their categories in each column."""
        source, files = self.selection.source, len(self.selection.paths)
        with self.selection.open(index, 1 if source.group or files > 1 else 2) as file:
            table = file.table
            columns = [file.keys["group"], *file.values] if source.group else file.values
            self.variables += [table.source] if files > 1 else [table.names[c] for c in columns]
            self.by_name = table.names[file.keys["by"]] if source.by else ""
            variables = list(zip([self.first, self.second][index:], columns))
            for block in self.selection.blocks(file):
                tests = file.codes(block, "by", self.tests)
                tests = np.zeros(len(block), np.intp) if tests is None else tests
                given = file.weights(block)
                weights = np.ones_like(tests) if given is None else given.astype(np.intp)
                codes = [categories.read(block, column) for categories, column in variables]
                yield [tests, weights, *codes]
        self.notes += table.notes

    def _side_by_side(self) -> list[Ints]:
        """The same for two files that hold a variable each, which are read whole."""
        first, second = (np.hstack(list(self._read(index))) for index in (0, 1))
        if not np.array_equal(first[:2], second[:2]):
            sizes = f"they have {first.shape[1]:,} and {second.shape[1]:,}"
            raise InputError(f"the files' rows do not match: {sizes}. Put both columns in one.")
        return [*first, second[2]]

    def _add(self, tests: Ints, weights: Ints, first: Ints, second: Ints | None = None) -> None:
        second = np.zeros_like(first) if second is None else second
        wanted, gaps = first < len(self.first.names), (first < 0) | (second < 0)
        lost, kept, size = wanted & gaps, wanted & ~gaps, max(len(self.tests), 1)
        self._missing = add_counts(self._missing, tests[lost], size, weights[lost])
        cells = self._cells.encode(self._rows.encode(tests[kept], first[kept]), second[kept])
        self._counts = add_counts(self._counts, cells, len(self._cells), weights[kept])
        _check_size(len(self._cells))

    def _refuse_measurements(self) -> None:
        for variable, labels in zip(self.variables, (self.first.names, self.second.names)):
            if len(labels) == self._counts.sum() > 1 and all(map(is_numeral, labels)):
                cause = f"no value of the column {quoted(variable)} repeats"
                hint = (
                    "Give a row for each observation, or name the counts by --weight or --counts."
                )
                raise InputError(f"{cause}, so it holds no categories. {hint}")

    def tables(self) -> Iterator[CountInputs]:
        """The counts of each test, in the order of the tests' codes."""
        row_codes, second = self._cells.decoded()
        tests, first = (codes[row_codes] for codes in self._rows.decoded())
        first_axis = _Axis.of(self.first, first)
        second_axis = _Axis.of(self.second, second) if len(self.variables) == 2 else None
        ends = np.bincount(tests, minlength=len(self._missing)).cumsum()
        for missing, cells in zip(self._missing, np.split(tests.argsort(), ends)):
            if second_axis is None:
                counts = self._one_row(first_axis, cells)
            else:
                counts = self._table(
                    first_axis.occurring(cells), second_axis.occurring(cells), cells
                )
            yield counts.replace(n_missing=missing, notes=self.notes)

    def _one_row(self, axis: _Axis, cells: Ints) -> CountInputs:
        counts = np.bincount(axis.places[cells], self._counts[cells], len(axis.names))
        return CountInputs(
            counts=[counts.astype(float)], column_names=axis.names, group=self.variables[0]
        )

    def _table(self, rows: _Axis, columns: _Axis, cells: Ints) -> CountInputs:
        _check_size(len(rows.names) * len(columns.names))
        # At least two rows, since one would be taken for a test of shares.
        counts = np.zeros((max(len(rows.names), 2), max(len(columns.names), 1)))
        counts[rows.places, columns.places] = self._counts[cells]
        return CountInputs(
            counts=list(counts),
            row_names=rows.names,
            column_names=columns.names,
            group=self.variables[0],
            group2=self.variables[1],
        )


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        hint = "Test columns of categories, not of measurements or ids."
        raise InputError(f"the table is over the limit of {MAX_CELLS:,} cells. {hint}")
