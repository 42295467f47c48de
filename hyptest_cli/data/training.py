"""Labelled rows, reduced in one pass to what fitting and cross-validation need."""

import re
from collections.abc import Sequence

import numpy as np

from hyptest_cli.data.io.block import MISSING, Block
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.io.numerals import is_numeral
from hyptest_cli.data.io.table import Table
from hyptest_cli.decision.fitting import Moments, merged
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Floats, Ints

FOLDS = 5
MAX_LEVELS = 1000  # of the label, or of a text feature
# Tuned: the most rows, and cells, on which the error is measured. They bound the memory, and
# 20,000 rows give a standard error under 0.004.
_MOST_TESTED, _MOST_TESTED_CELLS = 20_000, 2_000_000
_QUANTITY = re.compile(r"[^\w\s]*\s?\d[\d.,\s]*\D*")  # a number with a unit, as $5 or 12 kg


def choose_features(
    table: Table, label: int, chosen: Sequence[str] | None
) -> tuple[list[int], list[int]]:
    """The numeric and the text columns. One is numeric if most of its first values are numbers."""
    others = [column for column in range(len(table.names)) if column != label]
    columns = [table.column(name, "column") for name in chosen] if chosen else others
    if label in columns or len(set(columns)) < len(columns):
        raise InputError("name each feature once, and do not name the label.", "column")
    head, missing = table.head([label, *columns]), table.origin.numerals.missing
    numeric, text = [], []
    for column in columns:
        cells = [cell for cell in head.text(column) if cell and cell not in missing]
        is_numeric = 2 * sum(map(is_numeral, cells)) >= len(cells)
        fault = None
        if column == 0 and table.header[0] in ("", "Unnamed: 0"):
            fault = "it has no name, so it is taken to number the rows"
        elif len(head) and not cells:
            fault = "its first rows have no value"
        elif not is_numeric and len(set(cells)) == len(cells):
            fault = "its text never repeats"
        if fault and not chosen:
            table.notes.append(f"The column {quoted(table.names[column])} is left out: {fault}.")
        elif is_numeric:
            numeric.append(column)
        else:
            text.append(column)
            if 2 * len(quantities := list(filter(_QUANTITY.fullmatch, cells))) > len(cells):
                read = f"The column {quoted(table.names[column])} is read as text"
                table.notes.append(f"{read}: {quoted(quantities[0])} is not a plain number.")
    return numeric, text


class Training:
    """Statistics by class and fold, and a uniform sample of the rows to test on.

    Each class's rows are dealt to the folds in turn. The sample holds the rows with the least of
    seeded random keys, so it does not depend on where the blocks end. Code 0 is a missing label
    or outcome, and a row that lacks any value is left out.
    """

    def __init__(self, label: int, numeric: list[int], text: list[int], full: bool) -> None:
        self.label, self.numeric, self.text, self.full = label, numeric, text, full
        self.classes, self.outcomes = Labels([""]), [Labels([""]) for _ in text]
        self.moments: dict[tuple[int, int], Moments] = {}  # by class and fold
        self.counts = [np.zeros((0, FOLDS, 0), np.intp) for _ in text]  # class, fold, outcome
        self.sizes = np.zeros(MAX_LEVELS + 1, np.intp)
        self.incomplete = 0
        self.gaps = np.zeros(1 + len(text) + len(numeric), np.intp)  # label, text, numbers
        self.tested_numbers: Floats = np.empty((0, len(numeric)))
        self.tested_codes: Ints = np.empty((0, 2 + len(text)), np.intp)  # fold, class, outcomes
        self._keys, self._rng = np.empty(0), np.random.default_rng(0)
        self._room = min(_MOST_TESTED, _MOST_TESTED_CELLS // (len(numeric) + len(text)))

    def add(self, block: Block) -> None:
        numbers = np.array([block.numbers(c) for c in self.numeric]).reshape(-1, len(block)).T
        pairs = list(zip(self.text, self.outcomes))
        coded = [block.labels(self.label, self.classes)]
        coded += [block.labels(column, labels, MISSING) for column, labels in pairs]
        for column, values in zip([self.label, *self.text], coded):
            if values.max() > MAX_LEVELS:
                message = f"it has over {MAX_LEVELS:,} different values. Use another column."
                raise block.refuse(int(np.argmax(values > MAX_LEVELS)), message, column)
        codes = np.column_stack(coded)
        present = codes.all(axis=1) & ~np.isnan(numbers).any(axis=1)
        if not present.all():
            self.incomplete += int((~present).sum())
            self.gaps += np.hstack([codes == 0, np.isnan(numbers)]).sum(axis=0)
            numbers, codes = numbers[present], codes[present]
        folds = np.empty(len(codes), np.intp)
        for code in np.flatnonzero(np.bincount(codes[:, 0])).tolist():
            rows = np.flatnonzero(codes[:, 0] == code)
            for start in range(min(FOLDS, len(rows))):
                fold, dealt = (int(self.sizes[code]) + start) % FOLDS, rows[start::FOLDS]
                folds[dealt] = fold
                new, old = Moments.of(numbers[dealt], self.full), self.moments.get((code, fold))
                self.moments[code, fold] = merged([old, new]) if old else new
            self.sizes[code] += len(rows)
        for k, (counts, labels) in enumerate(zip(self.counts, self.outcomes)):
            growth = len(self.classes) - len(counts), 0, len(labels) - counts.shape[2]
            self.counts[k] = np.pad(counts, [(0, more) for more in growth])
            np.add.at(self.counts[k], (codes[:, 0], folds, codes[:, k + 1]), 1)
        self._sample(numbers, np.column_stack([folds, codes]))

    def most_missing(self) -> tuple[int, int]:
        """The column that lacks the most values, and how many."""
        return [self.label, *self.text, *self.numeric][self.gaps.argmax()], int(self.gaps.max())

    def _sample(self, numbers: Floats, codes: Ints) -> None:
        keys = self._rng.random(len(codes))
        if free := self._room - len(self._keys):
            self._keys = np.concatenate([self._keys, keys[:free]])
            self.tested_numbers = np.concatenate([self.tested_numbers, numbers[:free]])
            self.tested_codes = np.concatenate([self.tested_codes, codes[:free]])
        rows = free + np.flatnonzero(keys[free:] < self._keys.max(initial=0))
        if len(rows):  # each row that enters takes the place of one that leaves
            rivals = np.concatenate([self._keys, keys[rows]])
            dropped = rivals.argpartition(self._room)[self._room :]
            leaving = dropped[dropped < self._room]
            entering = np.delete(rows, dropped[dropped >= self._room] - self._room)
            self._keys[leaving] = keys[entering]
            self.tested_numbers[leaving] = numbers[entering]
            self.tested_codes[leaving] = codes[entering]
