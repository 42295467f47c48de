"""A stopping rule at work on a stream: the sum of log likelihood ratios, and its decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.models.finite.enumerated import as_finite
from hyptest_cli.decision.sequential.plan import TIE, StoppingRule
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.numerics.types import Floats, Ints

UNDECIDED, NULL, ALTERNATIVE = -1, 0, 1


class Path(NamedTuple):
    """After each observation: the sum, and `UNDECIDED`, `NULL` or `ALTERNATIVE`."""

    sums: Floats
    decisions: Ints


class RunningSum:
    """Starts again from 0 after each decision.

    One recursion serves both tests, since a CUSUM is an SPRT with a lower bound of 0 that starts
    again there without deciding (Page 1954).

    The ratios are added one at a time, so the sum is rounded alike however the stream is cut into
    blocks. Differences of one cumulative sum would not be, and would lose digits as it grows.
    """

    def __init__(self, rule: StoppingRule) -> None:
        self.rule = rule
        self._total = 0.0
        self._left = rule.max_samples or -1  # counts down to 0, which it never meets if negative

    def add(self, log_lrs: Floats) -> Path:
        low, high = self.rule.reach
        sums, cut_off = self._sums(log_lrs)
        decisions = np.where(sums >= high, ALTERNATIVE, UNDECIDED)
        if self.rule.is_cusum:
            return Path(np.maximum(sums, 0.0), decisions)
        decisions[sums <= low] = NULL
        decisions[cut_off] = np.where(sums[cut_off] > TIE, ALTERNATIVE, NULL)
        return Path(sums, decisions)

    @np.errstate(invalid="ignore")
    def _sums(self, log_lrs: Floats) -> tuple[Floats, list[int]]:
        """The sums before any floor, and the places at which a run has had `max_samples`.

        The plain loop takes the same time however often the sum starts again, and less than it
        takes to write the row. An array operation for each run would be far slower on short runs.
        """
        (low, high), total, left = self.rule.reach, self._total, self._left
        unbroken = np.cumsum(np.append(total, log_lrs))[1:]
        if left < 0 < len(unbroken) and low < unbroken.min() and unbroken.max() < high:
            self._total = float(unbroken[-1])
            return unbroken, []
        sums, cut_off, longest = [], [], self.rule.max_samples or -1
        for log_lr in log_lrs.tolist():
            total += log_lr
            sums.append(total)
            left -= 1
            if not (low < total < high and left):
                if not left:
                    cut_off.append(len(sums) - 1)
                total, left = 0.0, longest
        self._total, self._left = total, left
        return np.array(sums, dtype=float), cut_off


@np.errstate(all="ignore")
def could_reject(rule: StoppingRule, pair: Sequence[Distribution], n: int) -> bool:
    """Whether some n observations decide for the second of these two distributions.

    Only on finitely many outcomes is the ratio taken to be bounded.
    """
    if not n or (table := as_finite(pair)) is None:
        return n > 0
    largest = np.nanmax(np.log(table.p[:, 1] / table.p[:, 0]))
    return bool(n * largest >= rule.reach[1] or n >= (rule.max_samples or np.inf))
