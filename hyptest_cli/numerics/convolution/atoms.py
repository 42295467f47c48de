"""Lists of atoms: merging equal values, finding a lattice, and tails of the sum of two lists."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.logspace import log_difference, log_sum
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats, Ints

# Derived: about ten units in the last place, for the rounding of a value that is a difference.
VALUE_ROUNDING = 2e-15
# Tuned: the most lattice steps across one term. With many more, any numbers would fit by chance.
_MAX_LATTICE_STEPS = 100_000


class Atoms(NamedTuple):
    """Ascending values, with the logs of their probabilities.

    In a list made from counts the values are complex: the number of draws used, plus i times their
    sum. Adding two values then adds both parts, and numpy sorts by the draws first.
    """

    values: NDArray[Any]  # real or complex
    log_mass: Floats


ZERO = Atoms(np.zeros(1), np.zeros(1))  # the empty sum


def merge_equal(values: NDArray[Any], log_mass: Floats, tolerance: float) -> Atoms:
    """The atoms in order, with each run of neighbours within `tolerance` made one."""
    if not len(values):
        return Atoms(values, log_mass)
    order = np.argsort(values, kind="stable")
    values, log_mass = values[order], log_mass[order]
    starts = np.flatnonzero(np.append(True, np.abs(np.diff(values)) > tolerance))
    return Atoms(values[starts], np.logaddexp.reduceat(log_mass, starts))


class AtomPairs:
    """The distribution of a + b, for a from one list and b from another, without forming the pairs.

    This is the meet-in-the-middle method of Horowitz and Sahni (1974). The longer list keeps its
    cumulative masses from the top. For each a in the shorter, a binary search finds where b passes
    t − a. Two lists of m atoms thus stand for m² sums, at a cost of m log m for each threshold.

    If `draws` is given the lists are made from counts, and only pairs that use that many draws
    count. The longer list then has a block for each number of draws, cumulated separately.
    """

    def __init__(self, left: Atoms, right: Atoms, draws: int | None = None) -> None:
        self._lists, self._draws = (left, right), draws
        short, long = sorted(self._lists, key=lambda atoms: len(atoms.values))
        # Reversed, so that the values searched for ascend, which is quicker.
        self._short, self._long = Atoms(short.values[::-1], short.log_mass[::-1]), long
        edges = [0, len(long.values)]
        self._block_ends = np.full(len(short.values), len(long.values))
        if draws is not None:
            used = long.values.real
            edges[1:1] = (np.flatnonzero(np.diff(used)) + 1).tolist()
            self._block_ends = np.searchsorted(used, draws - self._short.values.real, side="right")
        self._log_from = np.full(len(long.values) + 1, -np.inf)
        for start, end in pairwise(edges):
            from_top = np.logaddexp.accumulate(long.log_mass[start:end][::-1])
            self._log_from[start:end] = from_top[::-1]

    def untilted(self, theta: float) -> AtomPairs:
        left, right = (untilted(atoms, theta) for atoms in self._lists)
        return AtomPairs(left, right, self._draws)

    def log_mass(self) -> float:
        return self.log_tails(-HUGE, 0.0)[1]

    def log_tails(self, t: float, tolerance: float) -> tuple[float, float]:
        """The log mass within `tolerance` of t, and the log mass above that."""
        low, high = self._first_past(t - tolerance), self._first_past(t + tolerance)
        above = np.where(high < self._block_ends, self._log_from[high], -np.inf)
        tied = np.flatnonzero(high > low)
        several = log_difference(self._log_from[low[tied]], above[tied])
        at = np.where(high[tied] - low[tied] == 1, self._long.log_mass[low[tied]], several)
        log_mass = self._short.log_mass
        return float(log_sum(at + log_mass[tied])), float(log_sum(above + log_mass))

    def _first_past(self, t: float) -> Ints:
        """For each atom of the shorter list, the first of the longer that takes the sum past t."""
        target = t if self._draws is None else complex(self._draws, t)
        return np.searchsorted(self._long.values, target - self._short.values, side="right")


def untilted(atoms: Atoms, theta: float) -> Atoms:
    """The masses multiplied by exp(−θ · value)."""
    sums = atoms.values.imag if np.iscomplexobj(atoms.values) else atoms.values
    return Atoms(atoms.values, atoms.log_mass - theta * sums)


def lattice_span(terms: Sequence[Term], relative_rounding: float = VALUE_ROUNDING) -> float | None:
    """The largest step of which every gap within a term is a whole multiple, up to rounding.

    The span divides the widest gap into some number of steps. That number starts at 1, and is
    replaced by its least multiple that fits the worst gap, until all fit. None if none does.
    """
    gaps = np.concatenate([term.atoms - term.atoms.min() for term in terms])
    rounding = relative_rounding * (1 + max(np.abs(term.atoms).max() for term in terms))
    widest = float(gaps.max())
    if not widest:
        return None
    steps = 1
    while True:
        misfits = np.abs(gaps - np.round(gaps * (steps / widest)) * (widest / steps))
        if misfits.max() <= rounding:
            return widest / steps
        candidates = np.arange(2, _MAX_LATTICE_STEPS // steps) * steps
        in_steps = candidates * (gaps[misfits.argmax()] / widest)
        fits = np.abs(in_steps - np.round(in_steps)) * widest <= rounding * candidates
        if not fits.any():
            return None
        steps = int(candidates[fits][0])
