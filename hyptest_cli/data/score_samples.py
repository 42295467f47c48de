"""From rows of labelled scores to the inputs of one test, or with --by to those of many."""

from collections.abc import Iterator

import numpy as np

from hyptest_cli.data.categories import add_counts
from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.scores import scores_in, split_by_label
from hyptest_cli.data.selection import OpenFile, Selection
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.numerics.types import Floats
from hyptest_cli.significance.inputs import Inputs, ScoreInputs


class ScoreSamples:
    """`tests` and `by_name` are complete once `inputs` has returned."""

    def __init__(self, selection: Selection) -> None:
        if not selection.source.label:
            raise InputError("it is missing. Name the column of the two true labels.", "label")
        if len(selection.paths) > 1:
            raise InputError("the scores and their labels must be in one file. Give one.")
        self.selection, self.tests, self.by_name = selection, Labels(), ""
        self._rows = np.zeros(1, np.intp)  # of each test, complete or not

    def inputs(self) -> list[Inputs]:
        higher = self.selection.source.higher
        with self.selection.open(0, 1) as file:
            table, named = file.table, [higher] if higher else []
            by_label = split_by_label(table, self._blocks(file), file.keys["label"], named)
        if higher and higher not in by_label:
            hint = suggest(higher, by_label)
            raise InputError(f"{quoted(higher)} is not a label. {hint}", "higher")
        self.by_name = table.names[file.keys["by"]] if "by" in file.keys else ""
        labels = sorted(by_label, key=lambda name: name == higher)
        first, *second = (table.names[column] for column in file.values)
        shared = ScoreInputs(
            labels=labels,
            group=first,
            group2=second[0] if second else None,
            paired=bool(second),
            notes=table.notes,
        )
        tests: list[Inputs] = []
        by_test = zip(*(self._by_test(by_label[name]) for name in labels))
        for scores, rows in zip(by_test, self._rows.tolist()):
            n = sum(each.shape[1] for each in scores)
            tests.append(shared.replace(scores=scores, n=n, n_missing=rows - n))
        return tests

    def _blocks(self, file: OpenFile) -> Iterator[tuple[Block, Floats]]:
        """With --by, the code of each row's test travels as one more column of scores."""
        for block in file.table.blocks(file.values, list(file.keys.values()), others=False):
            scores, codes = scores_in(block, file.values), file.codes(block, "by", self.tests)
            if codes is None:
                self._rows += len(block)
                yield block, scores
            else:
                self._rows = add_counts(self._rows, codes, len(self.tests))
                yield block, np.vstack([scores, codes])

    def _by_test(self, scores: Floats) -> list[Floats]:
        if not self.selection.source.by:
            return [scores]
        codes = scores[-1].astype(np.intp)
        ends = np.bincount(codes, minlength=len(self.tests)).cumsum()
        return np.split(scores[:-1, codes.argsort()], ends[:-1], axis=1)
