"""The results of many tests, as blocks of rows whose columns are computed when asked for.

Rows that fall under the same case of a test share one `TestResult`, whose numbers are arrays. So a
million t-tests cost a few calls to numpy.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.data.io.columns import Coded, Column, Whole, copied_columns, python_values
from hyptest_cli.gate import Gate, Gated
from hyptest_cli.numerics.elementwise import Value, is_array
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.result import ManyResults
from hyptest_cli.significance.adjust import adjust
from hyptest_cli.significance.definition import TestDefinition
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.record import COUNT_FIELDS, FIELDS, WORD_FIELDS, single
from hyptest_cli.significance.result import TestResult, Untested, snapped

type Field = Callable[[TestResult], Value]


class Part(NamedTuple):
    """Some rows of a block, and their result."""

    rows: Ints | slice
    result: TestResult


def run_rows(definition: TestDefinition[Any], inputs: Inputs, rows: Ints) -> Iterator[Part]:
    """Test the rows whose summaries are the arrays in `inputs`, all those of one case at once."""
    waiting = np.ones(len(rows), bool)
    for holds, case in definition.cases(inputs):
        chosen = waiting & holds
        if chosen.any():
            subset = inputs if chosen.all() else inputs.take(chosen)
            yield Part(
                rows[chosen], Untested(subset, case) if isinstance(case, str) else case(subset)
            )
            waiting &= ~chosen
        if not waiting.any():
            return


def verdicts(p: Floats, alpha: Value) -> Coded:
    """Whether each test rejects. It is empty where there is no p-value."""
    return Coded(np.where(np.isnan(p), -1, p <= alpha), [False, True])


class ResultRows:
    """A block of tests. Each column has the shape (size,), and NaN where a test has no value."""

    def __init__(self, size: int, parts: Sequence[Part], given: Mapping[str, Column]) -> None:
        self.size, self.parts = size, parts
        self.given = given  # the input's columns, which stand before the results
        self.p_adjusted: Floats | None = None  # set once all blocks are known
        for kind in {type(result) for _, result in parts}:
            kind.compute_together([result for _, result in parts if type(result) is kind])

    @np.errstate(all="ignore")
    def _numbers(self, field: Field) -> Floats:
        column = np.full(self.size, np.nan)
        for rows, result in self.parts:
            value = field(result)
            if value is not None:
                column[rows] = value
        return column

    @property
    def alpha(self) -> Floats:
        return self._numbers(lambda result: result.alpha)

    @property
    def p_value(self) -> Floats:
        return self._numbers(lambda result: result.p_value)

    @property
    def log10_p_value(self) -> Floats:
        return self._numbers(lambda result: result.log10_p_value)

    @property
    def least_p(self) -> Floats:
        return self._numbers(lambda result: result.least_p)

    @property
    def two_samples(self) -> bool:
        return self.parts[0].result.n2 is not None

    def rejections(self) -> Coded:
        return verdicts(self.p_value if self.p_adjusted is None else self.p_adjusted, self.alpha)

    @np.errstate(all="ignore")
    def notes(self, of_intervals: bool = True) -> Coded:
        """Each row's tuple of notes. Rows have few distinct tuples, and each is built once."""
        codes, labels = np.zeros(self.size, np.intp), dict[tuple[str, ...], int]()
        for rows, result in self.parts:
            distinct: list[tuple[str, ...]] = [()]
            places: Value = 0  # of each row's notes so far, in `distinct`
            for holds, sentence in result.all_remarks() if of_intervals else result.remarks():
                if is_array(holds) and holds.any():  # split each tuple: without it, and with it
                    kinds, places = np.unique(2 * places + holds, return_inverse=True)
                    distinct = [
                        (*distinct[kind // 2], sentence) if kind % 2 else distinct[kind // 2]
                        for kind in kinds.tolist()
                    ]
                elif not is_array(holds) and holds:
                    distinct = [(*notes, sentence) for notes in distinct]
            known = [labels.setdefault(notes, len(labels)) for notes in distinct]
            codes[rows] = np.array(known)[places]
        return Coded(codes, list(labels))

    def _words(self, field: Field) -> Coded:
        codes, labels = np.full(self.size, -1), dict[str, int]()
        for rows, result in self.parts:
            if word := field(result):
                codes[rows] = labels.setdefault(word, len(labels))
        return Coded(codes, list(labels))

    @np.errstate(all="ignore")
    def _column(self, name: str) -> Column:
        field = attrgetter(name)
        if name in WORD_FIELDS:
            return self._words(field)
        if name in COUNT_FIELDS:
            return Whole(self._numbers(field))
        if len(self.parts) > 1:
            return self._numbers(field)
        value = field(self.parts[0].result)
        return self._numbers(lambda _: value) if is_array(value) else single(value)

    def columns(self) -> dict[str, Callable[[], Column]]:
        """A function for each field of a record. Samples are named only if there are two."""
        columns: dict[str, Callable[[], Column]] = {}
        for name in FIELDS:
            if name == "reject" and self.p_adjusted is not None:
                columns["p_adjusted"] = lambda: self.p_adjusted
            columns[name] = partial(self._column, name)
        columns |= {"reject": self.rejections, "notes": self.notes}
        if self.parts[0].result.group2 is None:
            del columns["group"], columns["group2"]
        return columns


class ManyTests(ManyResults, Gated):
    """Unless they are held, the blocks come once, as their input is read. Adjusting holds them."""

    def __init__(
        self, blocks: Iterable[ResultRows], options: Inputs, adjustment: str | None
    ) -> None:
        self.blocks, self.options, self.adjustment = blocks, options, adjustment
        if adjustment:
            held = self.hold()
            p = np.concatenate([block.p_value for block in held])
            alpha = np.concatenate([block.alpha for block in held])
            ends = np.cumsum([block.size for block in held])
            for block, adjusted in zip(held, np.split(adjust(p, adjustment, alpha), ends)):
                block.p_adjusted = adjusted

    def hold(self) -> list[ResultRows]:
        self.blocks = list(self.blocks)
        return self.blocks

    def gate(self, blocks: Iterable[ResultRows] | None = None) -> Gate:
        """Of the blocks as they pass, or else of those held.

        Adjustment may put α out of reach of tests that could each have met it alone. So the least
        p-values that the tests could have given are adjusted too.
        """
        rejected, least_ps, alphas = False, [], []
        for block in blocks or self.hold():
            rejected |= bool(block.rejections().codes.max() > 0)
            least_ps.append(np.zeros(block.size) if rejected else block.least_p)  # it may be costly
            alphas.append(block.alpha)
        p, alpha = np.concatenate(least_ps), np.concatenate(alphas)
        p = adjust(p, self.adjustment, alpha) if self.adjustment else snapped(p, alpha)
        return Gate(rejected, int(np.count_nonzero(~(p <= alpha))))

    def records(self) -> list[dict[str, Any]]:
        """A record for each row, in Python's own values."""
        records = []
        for block in self.hold():
            results = {name: column() for name, column in block.columns().items()}
            columns = copied_columns(block.given, results) | results
            values = {name: python_values(column, block.size) for name, column in columns.items()}
            values["notes"] = list(map(list, values["notes"]))
            records += [dict(zip(values, row)) for row in zip(*values.values())]
        return records
