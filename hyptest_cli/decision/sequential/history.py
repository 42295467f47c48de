"""What a plot needs of an endless path, in constant memory."""

import numpy as np

from hyptest_cli.decision.sequential.running_sum import ALTERNATIVE, NULL, Path
from hyptest_cli.numerics.types import Floats

_STRETCHES = 2048  # Tuned: at least half are in use, which is about one for each pixel of a plot


class History:
    """The extremes of the sum in each stretch of `width` observations.

    When the stretches run out, neighbours are merged and the width doubles. So no peak and no
    decision is lost, though a stretch shows only one decision of each kind.
    """

    def __init__(self) -> None:
        self.n, self.width = 0, 1
        # The greatest sum; the same where the alternative was decided; and both for minus the sum
        # and the null. NaN where there is none.
        self._peaks = np.full((4, _STRETCHES), np.nan)

    def add(self, path: Path) -> None:
        sums, decisions = path
        if not len(sums):
            return
        peaks, width = self._peaks.copy(), self.width  # so that Ctrl-C leaves it whole
        while self.n + len(sums) > width * _STRETCHES:
            merged = np.fmax(peaks[:, ::2], peaks[:, 1::2])
            peaks, width = np.hstack([merged, np.full_like(merged, np.nan)]), 2 * width
        starts = np.arange(-(self.n % width), len(sums), width).clip(0)
        values = [
            *(sums, np.where(decisions == ALTERNATIVE, sums, np.nan)),
            *(-sums, np.where(decisions == NULL, -sums, np.nan)),
        ]
        touched = peaks[:, self.n // width :][:, : len(starts)]
        np.fmax(touched, np.fmax.reduceat(values, starts, axis=1), out=touched)
        self._peaks, self.width, self.n = peaks, width, self.n + len(sums)

    @property
    def ends(self) -> Floats:
        """The number of each stretch's last observation, counted from 1."""
        return np.arange(self.width, self.n + self.width, self.width, dtype=float).clip(max=self.n)

    @property
    def least(self) -> Floats:
        return -self._peaks[2, : len(self.ends)]

    @property
    def greatest(self) -> Floats:
        return self._peaks[0, : len(self.ends)]

    def decided(self, decision: int) -> Floats:
        """The sum at which each stretch had this decision, or NaN."""
        peaks = self._peaks[1] if decision == ALTERNATIVE else -self._peaks[3]
        return peaks[: len(self.ends)]
