"""A Monte Carlo test: the chi-square statistic judged against tables drawn under the null.

One row is drawn from the multinomial distribution, and a table from the distribution of all tables
with its margins. Either is drawn a cell at a time, given the cells before: by a binomial draw from
what is left of the total, or a hypergeometric one from what is left of the row and the columns.

If b of B tables reach the observed statistic, the p-value is (b + 1) / (B + 1). That counts the
observed table as one of the draws, as under the null it is. So the test keeps its level for any B,
and no p-value is 0: see Phipson and Smyth (2010).
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.progress import progress
from hyptest_cli.significance.inputs import CountInputs
from hyptest_cli.significance.methods.pearson import TIE_RATIO, CountTest
from hyptest_cli.significance.result import ALPHA_TOLERANCE, Curve, Ends, Remarks, snapped

# Derived: numpy's hypergeometric sampler takes totals under 1e9.
MAX_SAMPLED_TOTAL = 999_999_999
# Tuned: the default number of tables trades the p-value's error against time. It is the first of
# these for a small table. For a larger one it is the second, or as many as `_CELL_BUDGET` allows,
# but never under the third. Each is one short of a round number, so that α (B + 1) is whole.
_MANY_TRIALS, _USUAL_TRIALS, _FEWEST_TRIALS = 99_999, 9_999, 1_999
_SMALL_TABLE = 200  # cells
_CELL_BUDGET = 100_000_000  # cells drawn in all
# Derived: the largest table whose fewest trials fit in that budget.
MAX_SAMPLED_CELLS = 50_000
# Tuned: how many column totals are held at once, which bounds the memory.
_HELD_TOTALS = 10_000_000
# Tuned: how many null distributions are remembered, and the values in each: 130 MB at the most.
_MOST_REMEMBERED, _MOST_REMEMBERED_VALUES = 2000, 4000
# Tuned, for plots: with more distinct statistics than this, a histogram of so many bins is drawn.
_MOST_BARS, _BINS = 150, 60


def _default_trials(cells: int) -> int:
    if cells <= _SMALL_TABLE:
        return _MANY_TRIALS
    return min(_USUAL_TRIALS, max(_CELL_BUDGET // cells, _FEWEST_TRIALS))


def _refuse_large(counts: Floats) -> None:
    if counts.size > MAX_SAMPLED_CELLS or (len(counts) > 1 and counts.sum() > MAX_SAMPLED_TOTAL):
        limit = f"{MAX_SAMPLED_CELLS:,} cells or a total of 1e9"
        hint = "Merge rare categories, or use the method 'chi2'."
        raise InputError(f"the table is past the limit for sampling, {limit}. {hint}", "method")


def _multinomial_cells(
    rng: np.random.Generator, n: int, shares: Floats, size: int
) -> Iterator[Ints]:
    """Each cell in turn of `size` random rows, as an array of shape (size,)."""
    left = np.full(size, n)
    for share_of_rest in shares / shares[::-1].cumsum()[::-1]:
        cell = rng.binomial(left, share_of_rest)
        yield cell
        left = left - cell


def _cells_given_margins(rng: np.random.Generator, counts: Floats, size: int) -> Iterator[Ints]:
    """Each cell in turn, row by row, of `size` random tables with the margins of `counts`."""
    left_in_columns = np.repeat(counts.sum(axis=0).astype(int)[:, None], size, axis=1)
    for row_total in counts.sum(axis=1):
        left_in_row, in_later_columns = np.full(size, int(row_total)), left_in_columns.sum(axis=0)
        for left_in_column in left_in_columns:
            in_later_columns -= left_in_column
            cell = rng.hypergeometric(left_in_column, in_later_columns, left_in_row)
            left_in_column -= cell
            left_in_row -= cell
            yield cell


class _Drawn(NamedTuple):
    statistics: Floats  # the distinct values of χ², ascending
    tables: Ints  # how many gave each


def _draw(counts: Floats, expected: Floats, trials: int, seed: int) -> _Drawn:
    rng = np.random.default_rng(seed)
    drawn, step = np.zeros(trials), max(_HELD_TOTALS // counts.shape[1], 1)
    with progress("Sampling tables", trials * counts.size) as advance:
        for start in range(0, trials, step):
            part = drawn[start : start + step]
            if len(counts) == 1:
                cells = _multinomial_cells(rng, int(counts.sum()), expected[0], len(part))
            else:
                cells = _cells_given_margins(rng, counts, len(part))
            for cell, mean in zip(cells, expected.flat):
                part += (cell - mean) ** 2 / mean
                advance(len(part))
    return _Drawn(*np.unique(drawn, return_counts=True))


_remembered: dict[tuple[bytes, bytes, int, int], _Drawn] = {}


def _null_distribution(counts: Floats, expected: Floats, trials: int, seed: int) -> _Drawn:
    """The draws depend on the counts only through their totals, which recur among small tables."""
    key = counts.sum(axis=1).tobytes(), expected.tobytes(), trials, seed
    if key in _remembered:
        return _remembered[key]
    drawn = _draw(counts, expected, trials, seed)
    if len(drawn.tables) + expected.size <= _MOST_REMEMBERED_VALUES:
        if len(_remembered) >= _MOST_REMEMBERED:
            del _remembered[next(iter(_remembered))]
        _remembered[key] = drawn
    return drawn


class MonteCarloTest(CountTest):
    def __init__(
        self,
        inputs: CountInputs,
        counts: Floats,
        expected: Floats,
        trials: float | None,
        seed: float,
    ) -> None:
        super().__init__(inputs, counts, expected)
        _refuse_large(counts)
        self.method = f"Monte Carlo test of {self.question}"
        self.trials, self.seed = int(trials or _default_trials(counts.size)), int(seed)
        drawn = _null_distribution(counts, expected, self.trials, self.seed)
        self.as_extreme = int(drawn.tables[drawn.statistics >= TIE_RATIO * self.statistic].sum())
        self._p = (self.as_extreme + 1) / (self.trials + 1)
        self._critical = self._least_rejecting(drawn)

    def _least_rejecting(self, drawn: _Drawn) -> float | None:
        """The least statistic, drawn or observed, whose p-value is at most α."""
        most_as_extreme = math.floor(self.alpha * (self.trials + 1) * (1 + ALPHA_TOLERANCE)) - 1
        if most_as_extreme < 0:
            return None
        last_kept = drawn.statistics[drawn.tables.cumsum() >= self.trials - most_as_extreme][0]
        rejecting = list(drawn.statistics[drawn.statistics * TIE_RATIO > last_kept][:1])
        if self.as_extreme <= most_as_extreme:
            rejecting.append(self.statistic)
        return min(rejecting, default=None)

    def p(self, side: str) -> float:
        return snapped(self._p, self.alpha)

    def log_tail(self, side: str) -> float:
        return math.log(self._p)

    @property
    def critical_statistics(self) -> Ends:
        return None, self._critical

    @property
    def least_p(self) -> float:
        return 1.0 if self._critical is None else 1 / (self.trials + 1)

    def remarks(self) -> Remarks:
        yield from super().remarks()
        source = f"The p-value comes from {self.trials:,} random tables"
        if self.as_extreme == self.trials:
            yield True, f"{source}, all as extreme."
        elif self.as_extreme:
            error = math.sqrt(self._p * (1 - self._p) / self.trials)
            yield True, f"{source}, and has a standard error of {error:.1g}."
        else:
            yield True, f"{source}, none as extreme, so the true one may be far smaller."
        if self.alpha * (self.trials + 1) < TIE_RATIO:
            needed = math.ceil(1 / self.alpha) - 1
            yield True, f"So few tables cannot reach α. It needs --trials {needed:.10g} or more."
        elif self._critical is None:
            yield True, "No table drawn with so few counts reaches α. It needs more data."

    def null_curve(self) -> Curve:
        # Single precision merges statistics that differ only by rounding.
        drawn = _null_distribution(self.counts, self.expected, self.trials, self.seed)
        x, starts = np.unique(drawn.statistics.astype(np.float32), return_index=True)
        tables = np.add.reduceat(drawn.tables, starts)
        if len(x) <= _MOST_BARS:
            return Curve(x=x.astype(float), height=tables / self.trials, discrete=True)
        density, edges = np.histogram(x, _BINS, weights=tables, density=True)
        return Curve(x=np.repeat(edges.astype(float), 2)[1:-1], height=np.repeat(density, 2))
