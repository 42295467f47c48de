"""Tests whose statistic is (estimate − null value) / standard error: normal, or Student's t.

Both distributions are symmetric, so only the tail beyond |statistic| is computed, in logs. It is at
most 1/2, and so its complement loses no digits. A single test uses hyptest's own functions in plain
Python, because importing numpy and scipy would take several times as long as the whole command.
"""

from functools import cached_property

lazy import numpy as np
lazy from scipy.special import log_ndtr, ndtri, stdtrit

from hyptest_cli.numerics.elementwise import Value, exp, is_array, log, log1p, where
from hyptest_cli.numerics.special import normal
from hyptest_cli.significance.options import GREATER, TWO_SIDED
from hyptest_cli.significance.result import Curve, Ends, TestResult
lazy from hyptest_cli.numerics.special import student
lazy from hyptest_cli.numerics.special.student import log_density

# Tuned: below this tail probability scipy's t quantile is not relied on, and hyptest's slower one
# is called for each element.
_FAR_TAIL = 1e-30
# Tuned, for plots: the half-width that is always drawn, in standard errors.
_PLOT_BULK = 4.0


def log_sf(x: Value, df: Value) -> Value:
    """log P(X > x) for x ≥ 0, of Student's t, or of the normal if `df` is None."""
    if df is not None:
        return student.log_sf(x, df)
    if not is_array(x):
        return normal.log_sf(x)
    return log_ndtr(-x)


def isf(p: Value, df: Value) -> Value:
    """The x with P(X > x) = p, of Student's t, or of the normal if `df` is None."""
    if df is None and not is_array(p):
        return normal.isf(p)
    if not is_array(p) and not is_array(df):
        return student.isf(p, df)
    if df is None:
        return -ndtri(p)
    p, df = np.broadcast_arrays(p, df)
    rows: Value = slice(None)
    if (p == p[0]).all():  # then each distinct df needs one quantile
        df, rows = np.unique(df, return_inverse=True)
        p = p[: len(df)]
    x = -stdtrit(df, p)
    far = p < _FAR_TAIL
    x[far] = list(map(student.isf, p[far].tolist(), df[far].tolist()))
    return x[rows]


class Pivot(TestResult):
    """A subclass sets `null_value`, `estimate`, `std_error`, `statistic`, and for t also `df`."""

    symbol = "z"

    @cached_property
    def _log_outer_tail(self) -> Value:
        return log_sf(abs(self.statistic), self.df)

    def log_p(self, side: str) -> Value:
        outer = self._log_outer_tail
        if side == TWO_SIDED:
            return where(self.statistic == 0, 0.0, outer + log(2))
        towards_alternative = (self.statistic > 0) == (side == GREATER)
        return where(towards_alternative, outer, log1p(-exp(outer)))

    @cached_property
    def quantile(self) -> Value:
        return isf(self.inputs.tail_alpha, self.df)

    @property
    def critical_statistics(self) -> Ends:
        return self.rejection_ends(-self.quantile, self.quantile)

    @property
    def margin(self) -> Value:
        """How far from the null value an estimate must lie to reject."""
        return self.quantile * self.std_error

    @property
    def critical_estimates(self) -> Ends:
        return self.rejection_ends(self.null_value - self.margin, self.null_value + self.margin)

    def null_curve(self) -> Curve:
        """It runs past the critical value, and past the statistic unless that is far out."""
        reach = max(_PLOT_BULK, 1.3 * abs(self.quantile))
        reach = max(reach, min(1.15 * abs(self.statistic), 3 * reach))
        x = np.union1d(np.linspace(-_PLOT_BULK, _PLOT_BULK, 201), np.linspace(-reach, reach, 801))
        logs = -x * x / 2 - normal.LOG_ROOT_TAU if self.df is None else log_density(x, self.df)
        return Curve(x=x, height=np.exp(logs))
