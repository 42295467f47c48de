"""Pearson's chi-square test, and Fisher's exact test of a two-by-two table.

The statistic is Σ (count − expected)² / expected, with no continuity correction. Its p-value is an
upper tail of χ², that is, of a gamma distribution of shape df / 2 at half the statistic.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.special import chdtri

from hyptest_cli.numerics.special.gamma import log_gamma_density, log_gamma_tails
from hyptest_cli.numerics.types import Floats
from hyptest_cli.significance.inputs import CountInputs
from hyptest_cli.significance.methods.count_tables import names_or_numbers
from hyptest_cli.significance.methods.proportions import ROUGH_P, size_for_separation
from hyptest_cli.significance.null_distributions.counts import Hypergeometric, least_fisher_p
from hyptest_cli.significance.options import TWO_SIDED
from hyptest_cli.significance.proportion_measures import FEW_EXPECTED
from hyptest_cli.significance.record import single
from hyptest_cli.significance.result import CountTable, Curve, Ends, Region, Remarks, TestResult

# Tuned: two figures in this ratio or closer differ only by the rounding of sums and quotients.
TIE_RATIO = 1 - 1e-12


class CountTest(TestResult):
    """What the tests of counts share. `counts` and `expected` have the shape (rows, columns)."""

    inputs: CountInputs
    symbol = "χ²"

    def __init__(self, inputs: CountInputs, counts: Floats, expected: Floats) -> None:
        super().__init__(inputs)
        self.counts, self.expected, self.n = counts, expected, counts.sum()
        self.statistic = float(((counts - expected) ** 2 / expected).sum())
        rows, columns = counts.shape
        self.df = max(rows - 1, 1) * (columns - 1)
        self.question = "independence" if rows > 1 else "goodness of fit"

    @property
    def effect_size(self) -> float:
        """Cramér's V, which for one row is Cohen's w."""
        return math.sqrt(self.statistic / self.n / max(min(self.counts.shape) - 1, 1))

    def data(self) -> CountTable:
        cells = self.counts.astype(int).astype(object)
        rows = names_or_numbers(self.inputs.row_names, len(cells))
        if len(cells) == 1:
            rows, cells = ["count", "expected"], cells[[0, 0]]
            cells[1] = self.expected[0].tolist()
        columns = names_or_numbers(self.inputs.column_names, cells.shape[1])
        return CountTable(rows=rows, columns=columns, cells=cells)


class PearsonTest(CountTest):
    def __init__(self, inputs: CountInputs, counts: Floats, expected: Floats) -> None:
        super().__init__(inputs, counts, expected)
        self.method = f"chi-square test of {self.question}"

    def _log_upper_tail(self, statistic: float) -> float:
        return float(log_gamma_tails(self.df / 2, statistic / 2)[1])

    def log_tail(self, side: str) -> float:
        return self._log_upper_tail(self.statistic)

    @property
    def critical_statistics(self) -> Ends:
        return None, float(chdtri(self.df, self.alpha))

    @property
    def least_p(self) -> float:
        """The p-value of the largest χ² that so many observations can give.

        In one row they would all fall in the rarest category. In a table, Cramér's V would be 1.
        """
        if len(self.counts) == 1:
            largest = self.n * (self.n / self.expected.min() - 1)
        else:
            largest = self.n * (min(self.counts.shape) - 1)
        return math.exp(self._log_upper_tail(largest))

    def remarks(self) -> Remarks:
        yield from super().remarks()
        yield has_small_cell(self.expected), ROUGH_P

    def null_curve(self) -> Curve:
        """It runs past the critical value, and past the statistic unless that is far out."""
        reach = max(chdtri(self.df, 1e-3), 1.2 * chdtri(self.df, self.alpha))
        reach = max(reach, min(1.1 * self.statistic, 3 * reach))
        x = np.linspace(max(chdtri(self.df, 1 - 1e-6), reach / 300), reach, 801)
        return Curve(x=x, height=np.exp(log_gamma_density(self.df / 2, x / 2, np.log(x / 2))) / 2)


def has_small_cell(expected: Floats) -> bool:
    return bool(expected.min() < FEW_EXPECTED * TIE_RATIO)


class FisherTableTest(CountTest):
    """It orders tables by their probability, and not by χ², which so has no critical value."""

    method = "Fisher's exact test"

    def __init__(self, inputs: CountInputs, counts: Floats, expected: Floats) -> None:
        super().__init__(inputs, counts, expected)
        a, b, c, d = counts.ravel().tolist()
        self._totals = a + b, c + d, a + c
        self.distribution = Hypergeometric(*self._totals)  # of the first cell
        self._found: tuple[float, bool] | None = None

    @classmethod
    def compute_together(cls, results: Sequence[Self]) -> None:
        rows = [(test.alpha, test.counts[0, 0], *test._totals) for test in results]
        alpha, first_cells, *totals = np.array(rows).T
        distribution = Hypergeometric(*totals)
        with np.errstate(all="ignore"):
            log_p = distribution.log_p(first_cells, TWO_SIDED)
            too_few = distribution.cannot_reach(alpha, TWO_SIDED)
        for test, found in zip(results, zip(log_p, too_few)):
            test._found = found

    def _log_p_and_too_few(self) -> tuple[float, bool]:
        """The second is whether α is out of reach."""
        if self._found is None:
            self.compute_together([self])
        assert self._found
        return self._found

    def log_tail(self, side: str) -> float:
        return self._log_p_and_too_few()[0]

    @property
    def least_p(self) -> float:
        """Of two samples as large as the rows."""
        n, n2 = self.counts.sum(axis=1)
        return float(least_fisher_p(n, n2, TWO_SIDED))

    def remarks(self) -> Remarks:
        yield from super().remarks()
        if self._log_p_and_too_few()[1]:
            hint = (
                f"It needs at least {size_for_separation(self.alpha / 2)} in each row and column."
            )
            yield True, f"No table with these totals can reach α. {hint}"

    def null_curve(self) -> Curve:
        return self.distribution.curve(self.counts[0, 0])

    @np.errstate(all="ignore")
    def region(self) -> Region:
        critical = self.distribution.critical_counts(self.alpha, TWO_SIDED)
        low, high = map(single, self.distribution.possible(*critical))
        return Region(name="the first cell", observed=self.counts[0, 0], low=low, high=high)
