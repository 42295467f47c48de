"""The errors of every threshold on a statistic, which trace its ROC.

Thresholds are added until the points are dense enough to draw. Each atom gives two points, between
which a coin moves along a straight line. The area is found by the trapezoid rule, on these
thresholds and with those midway between them added, and Richardson's extrapolation of the two.
"""

import math
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.statistic.thresholds import Line, log_verdicts
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats
from hyptest_cli.progress import progress

# Tuned: time against a smooth drawing. These are the most thresholds, the greatest probability
# between neighbours, and the points in a tail, evenly spaced in its logarithm.
_MOST_POINTS, _MOST_GAP, _TAIL_POINTS = 4000, 0.02, 24
_SAME = 1e-11  # Tuned: log probabilities this close differ only by rounding


class Roc(NamedTuple):
    """Points from the highest threshold to the lowest. A value on a threshold is rejected."""

    thresholds: Floats
    verdicts: Floats  # (accept or reject, points, states)
    area: float  # under the second hypothesis's acceptances, against the first's rejections


def _dense_grid(line: Line, floor: float) -> Floats:
    """Thresholds that follow each state's tails down to the probability `floor`."""
    grid, log_floor = line.first_grid(), math.log(floor)
    with progress("Tracing the curve", None) as advance:
        while len(grid) < _MOST_POINTS:
            advance(1)
            tails = line.tails(grid)
            ends = np.array([log_verdicts(tails[:, :-1], 0.0), log_verdicts(tails[:, 1:], 1.0)])
            gaps = np.ptp(np.exp(ends), axis=0).max(axis=(0, 2))
            log_gaps = np.ptp(np.maximum(ends, log_floor), axis=0).max(axis=(0, 2))
            is_sparse = (gaps > _MOST_GAP) | (log_gaps > -log_floor / _TAIL_POINTS)
            finer = line.divided(grid, is_sparse)
            if len(finer) == len(grid):
                break
            grid = finer
    return grid


def roc_of(line: Line, shares: Floats, floor: float) -> Roc:
    """`shares` is (2, states): the priors within the null, and within the alternative."""
    grid = _dense_grid(line, floor)
    inner = grid[np.isfinite(grid)]
    if line.is_discrete and 0 < len(line.atoms) <= _MOST_POINTS:
        grid = finer = np.union1d(grid, line.atoms)
    else:
        finer = np.union1d(grid, inner[1:] / 2 + inner[:-1] / 2)
    coarse, fine = (_points(line, each, shares) for each in (grid, finer))
    return fine._replace(area=fine.area + (fine.area - coarse.area) / 3)


def _points(line: Line, grid: Floats, shares: Floats) -> Roc:
    tails = line.tails(grid[::-1])
    pairs = np.stack([log_verdicts(tails, 0.0), log_verdicts(tails, 1.0)], axis=2)
    log_p = pairs.reshape(2, 2 * len(grid), -1)
    thresholds = np.column_stack([np.nextafter(grid[::-1], np.inf), grid[::-1]]).ravel()
    false_alarm = np.exp(log_sum(log_p[1] + np.log(shares[0]), axis=1))
    miss = np.exp(log_sum(log_p[0] + np.log(shares[1]), axis=1))
    area = float(np.diff(false_alarm) @ (miss[1:] + miss[:-1]) / 2)
    moves = ~np.isclose(log_p[:, 1:], log_p[:, :-1], 0.0, _SAME).all(axis=(0, 2))
    # Of equal points the first is kept, unless it lies just above a threshold that is as good.
    kept = np.flatnonzero(np.append(True, moves))
    kept += (kept % 2 == 0) & ~np.append(moves, True)[kept]
    return Roc(thresholds[kept], np.exp(log_p[:, kept]), area)
