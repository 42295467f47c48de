"""The null distributions of the rank statistics, given the ties in the data.

Under the null, each choice of which ranks form the first sample is equally likely, and so is each
choice of signs. For few values these arrangements are counted by dynamic programming: the ranks are
taken in turn, and each either joins the sum or does not. Mid-ranks are doubled to make them whole.
The counts are floats and are only ever added, so they keep their relative accuracy in the tails.

For more values the distribution is taken as normal, with the exact mean and variance under those
ties and a continuity correction. That is an approximation, and a poor one far out.

Throughout, `ties` holds the sizes of the runs of equal values in ascending order, ones included.
"""

import math
from functools import lru_cache

import numpy as np

from hyptest_cli.numerics.special import normal
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.significance.options import GREATER, LESS
from hyptest_cli.significance.result import Curve, snapped

# Tuned: the most values that are treated exactly. Counting rank sums takes time of order n⁴.
MAX_EXACT = 100
# Tuned: how many patterns of ties are remembered, since under --by they recur.
_CACHED_PATTERNS = 512

type Ends = tuple[float | None, float | None]


class ExactDistribution:
    """`ways[k]` of the equally likely arrangements give the statistic k/2."""

    exact = True

    def __init__(self, ways: Floats) -> None:
        self.values = np.flatnonzero(ways) / 2
        ways = ways[ways > 0]
        below, above = ways.cumsum(), ways[::-1].cumsum()[::-1]
        self.mass, self.below, self.above = ways / below[-1], below / below[-1], above / above[0]

    def tail(self, statistic: float, side: str) -> float:
        return (self.below if side == LESS else self.above)[self.values.searchsorted(statistic)]

    def log_tail(self, statistic: float, side: str) -> float:
        return math.log(self.tail(statistic, side))

    def least_tail(self, side: str) -> float:
        ends = {LESS: self.below[0], GREATER: self.above[-1]}
        return float(ends.get(side, min(ends.values())))

    def critical(self, alpha: float) -> Ends:
        """The innermost statistics whose lower and upper tails are each at most α."""
        low, high = (self.values[snapped(p, alpha) <= alpha] for p in (self.below, self.above))
        return low[-1] if len(low) else None, high[0] if len(high) else None

    def curve(self) -> Curve:
        return Curve(x=self.values, height=self.mass, discrete=True)


class NormalApproximation:
    """For a statistic from 0 to `largest`, with a continuity correction."""

    exact = False

    def __init__(self, largest: float, variance: float) -> None:
        self.largest, self.sd = largest, math.sqrt(variance)

    def tail(self, statistic: float, side: str) -> float:
        return math.exp(self.log_tail(statistic, side))

    def log_tail(self, statistic: float, side: str) -> float:
        shift = statistic - self.largest / 2
        return normal.log_sf(((-shift if side == LESS else shift) - 0.5) / self.sd)

    def least_tail(self, side: str) -> float:
        return self.tail(0.0, LESS)

    def critical(self, alpha: float) -> Ends:
        low = math.floor(self.largest - 1 - 2 * normal.isf(alpha) * self.sd) / 2
        return (low, self.largest - low) if low >= 0 else (None, None)

    def curve(self) -> Curve:
        z = np.linspace(-5, 5, 601)
        height = np.exp(-z * z / 2 - normal.LOG_ROOT_TAU) / self.sd
        return Curve(x=self.largest / 2 + z * self.sd, height=height)


type RankDistribution = ExactDistribution | NormalApproximation


def doubled_ranks(ties: Ints) -> Ints:
    """Twice the mid-rank of each value in order, from the sizes of the runs of equal values."""
    return np.repeat(2 * ties.cumsum() - ties + 1, ties)


@lru_cache(maxsize=_CACHED_PATTERNS)
def _rank_sums(ties: tuple[int, ...], n: int) -> ExactDistribution:
    """Only the part of the table that can be reached, and can still lead to n ranks, is updated."""
    ranks = doubled_ranks(np.array(ties)).tolist()
    ways = np.zeros((n + 1, sum(ranks[-n:]) + 1))  # by how many are chosen, and their sum
    ways[0, 0] = 1
    for seen, rank in enumerate(ranks):
        first, last = max(0, n - len(ranks) + seen), min(seen + 1, n)
        width = min(ways.shape[1] - rank, sum(ranks[seen - last + 1 : seen]) + 1)
        ways[first + 1 : last + 1, rank : rank + width] += ways[first:last, :width]
    return ExactDistribution(ways[n, n * (n + 1) :])


@lru_cache(maxsize=_CACHED_PATTERNS)
def _signed_sums(ties: tuple[int, ...]) -> ExactDistribution:
    ranks = doubled_ranks(np.array(ties))
    ways = np.zeros(ranks.sum() + 1)
    ways[0] = 1
    for rank in ranks.tolist():
        ways[rank:] += ways[:-rank]
    return ExactDistribution(ways)


def _tied_cubes(ties: Ints) -> float:
    sizes = ties[ties > 1].astype(float)
    return float((sizes**3 - sizes).sum())


def rank_sum_distribution(ties: Ints, n: int) -> RankDistribution:
    """Of Mann and Whitney's U for the first n of all the values."""
    total = int(ties.sum())
    if total <= MAX_EXACT:
        return _rank_sums(tuple(ties.tolist()), n)
    largest = n * (total - n)
    variance = largest / 12 * (total + 1 - _tied_cubes(ties) / (total * (total - 1)))
    return NormalApproximation(largest, variance)


def signed_rank_distribution(ties: Ints) -> RankDistribution:
    """Of the sum of the ranks of the positive differences."""
    n = int(ties.sum())
    if n <= MAX_EXACT:
        return _signed_sums(tuple(ties.tolist()))
    variance = n * (n + 1) * (2 * n + 1) / 24 - _tied_cubes(ties) / 48
    return NormalApproximation(n * (n + 1) / 2, variance)
