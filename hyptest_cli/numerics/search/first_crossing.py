"""The lowest place in a range at which a function, perhaps not monotone, reaches zero.

`crossings` searches real numbers and `least_whole` integers. Both are heuristics: they sample the
function, and can miss a feature that is much narrower than the gaps between the samples. Both ask
for the same point many times, so a costly function should cache its values.
"""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.search.integers import least_integer
from hyptest_cli.numerics.search.roots import Bracket, find_root
from hyptest_cli.numerics.tolerances import HUGE

type RealFunction = Callable[[float], float]
type IntegerFunction = Callable[[int], float]

# Tuned: the cells that a range is sampled in. More see narrower features, at one evaluation each.
_CELLS = 48
_NOISY_CELLS = 8  # Tuned: noise hides narrow features anyway, and each evaluation is costly
# Tuned: even cells are too coarse at the low end of a range whose ends are in a greater ratio than
# this. It also gets geometric points, so many to a decade and so many at most.
_WIDE_RATIO = 100
_POINTS_PER_DECADE = 3
_MOST_GEOMETRIC_POINTS = 150
# Tuned: these many bisections find the edge of the function's domain to 1e-9 of a cell.
_DOMAIN_BISECTIONS = 30
# Tuned: as shares of a cell, how far before a root to look for more zeros, and how closely to find
# the first of them.
_FLAT_PROBE = 1e-6
_FLAT_TOLERANCE = 1e-15
# Tuned: a turning point is searched if its distance from zero is under this many times the rise to
# its neighbours. A greater factor wastes searches, and a smaller one misses sharp turns.
_TURN_REACH = 4
# Derived: the golden section, (3 − √5) / 2. Forty steps narrow an interval to about 4e-9 of itself.
_GOLDEN_SECTION = 0.382
_GOLDEN_STEPS = 40

# Tuned: a range of integers this short costs little more to try in full than to sample.
_SHORT_RANGE = 100
# Tuned: the oscillation at a sample is the largest seen within this many samples on each side, and
# the function is taken to stay within this multiple of it. Greater values miss less and try more.
_NEIGHBOURS = 6
_OSCILLATION_MARGIN = 2
# Tuned: a part of a range is sampled again only if it is under this share of the whole. Otherwise
# sampling has stopped helping, and every integer in it is tried.
_WORTH_RESAMPLING = 0.75
# Tuned: the most integers tried in a row, which limits the time before the search is refused.
_MOST_TRIED = 100_000


def crossings(f: RealFunction, low: float, high: float, noisy: bool = False) -> Iterator[float]:
    """Ascending points at which f is zero or jumps across it. f is NaN where it is undefined.

    The range is scanned cell by cell, and only as far as the caller reads. A cell whose ends differ
    in sign gives one root. Where f turns back near zero without a change of sign on the grid, the
    turning point is searched, in case f crosses zero and returns between two grid points.

    If f is `noisy`, its small turns and the ends of its zeros mean nothing, and are not searched.
    """
    grid = _grid(low, high, _NOISY_CELLS if noisy else _CELLS)
    if f(low) == 0:
        yield low
    for index, (a, b) in enumerate(pairwise(grid)):
        if math.isnan(f(a)) != math.isnan(f(b)):
            a, b = _defined_part(f, a, b)
        if f(a) == 0 or math.isnan(f(a)):
            continue
        if f(b) == 0 or (f(a) > 0) != (f(b) > 0):
            yield find_root(f, Bracket(a, f(a), b, f(b))) if noisy else _first_root(f, a, b)
        elif index > 0 and not noisy and _turns_near_zero(*map(f, grid[index - 1 : index + 2])):
            root = _root_before_turn(f, grid[index - 1], a, b)
            if root is not None:
                yield root


def _grid(low: float, high: float, cells: int) -> list[float]:
    """Evenly spaced points, and geometrically spaced ones too if the range spans decades."""
    points = np.linspace(low, high, cells + 1)
    if low > 0 and high > _WIDE_RATIO * low:
        decades = math.log10(high) - math.log10(low)
        count = min(int(_POINTS_PER_DECADE * decades), _MOST_GEOMETRIC_POINTS)
        points = np.append(points, np.geomspace(low, high, count))
    return np.unique(points).tolist()


def _defined_part(f: RealFunction, a: float, b: float) -> tuple[float, float]:
    """The part of a cell in which f is defined, given that it is NaN at just one end."""
    defined_end, outside = (b, a) if math.isnan(f(a)) else (a, b)
    inside = defined_end
    for _ in range(_DOMAIN_BISECTIONS):
        middle = inside / 2 + outside / 2
        if math.isnan(f(middle)):
            outside = middle
        else:
            inside = middle
    return min(defined_end, inside), max(defined_end, inside)


def _first_root(f: RealFunction, a: float, b: float) -> float:
    """A root between a and b. If f is zero over a whole interval, the start of that interval."""
    root = find_root(f, Bracket(a, f(a), b, f(b)))
    if f(root) != 0 or f(root - _FLAT_PROBE * (root - a)) != 0:
        return root
    while root - a > _FLAT_TOLERANCE * (b - a):
        middle = a / 2 + root / 2
        if not a < middle < root:
            break
        if f(middle) == 0:
            root = middle
        else:
            a = middle
    return root


def _turns_near_zero(before: float, here: float, after: float) -> bool:
    """Whether three successive values approach zero and recede, and may have reached it between."""
    rises = [(value - here) * math.copysign(1, here) for value in (before, after)]
    return all(rise > 0 for rise in rises) and abs(here) < _TURN_REACH * max(rises)


def _root_before_turn(f: RealFunction, a: float, best: float, b: float) -> float | None:
    """The first root in [a, b], if f reaches zero at its turning point near `best`.

    This is golden-section search for the least |f|, which stops as soon as f changes sign.
    """
    start, sign = a, math.copysign(1, f(best))
    for _ in range(_GOLDEN_STEPS):
        further_end = b if b - best > best - a else a
        trial = best + _GOLDEN_SECTION * (further_end - best)
        if sign * f(trial) <= 0:
            return _first_root(f, start, trial)
        if sign * f(trial) < sign * f(best):
            a, best, b = (best, trial, b) if trial > best else (a, trial, best)
        else:
            a, b = (a, trial) if trial > best else (trial, b)
    return None


def least_whole(f: IntegerFunction, low: int, high: int, monotone: bool) -> int | None:
    """The least integer in [low, high] at which f is 0 or more, or None.

    Bisection settles a monotone f. With discrete data, though, an error probability need not be
    monotone in the sample size: it oscillates about a smooth trend. Bisection then gives only an
    upper bound, and the integers below it are tried wherever the oscillation might reach zero.
    """
    bound = least_integer(lambda n: f(n) >= 0, low, high)
    if monotone:
        return bound
    candidates = _candidates(f, low, high if bound is None else bound, np.random.default_rng(0))
    return next((n for n in candidates if f(n) >= 0), None)


def _candidates(f: IntegerFunction, low: int, high: int, rng: np.random.Generator) -> Iterator[int]:
    """The integers of the range in order, without the stretches in which f is well under zero."""
    width = high - low
    runs = _runs_near_zero(f, low, high, rng) if width > _SHORT_RANGE else [(low, high)]
    for first, last in runs:
        if last - first < _WORTH_RESAMPLING * width:
            yield from _candidates(f, first, last, rng)
            continue
        yield from range(first, min(last, first + _MOST_TRIED) + 1)
        if last - first > _MOST_TRIED:
            message = f"the field rises and falls over more than {_MOST_TRIED:,} values."
            raise ComputationError(f"{message} Narrow the range.")


def _runs_near_zero(
    f: IntegerFunction, low: int, high: int, rng: np.random.Generator
) -> list[tuple[int, int]]:
    """The first and last integer of each stretch in which f's oscillation might reach zero.

    f is sampled at a random place in each cell, because even steps could fall in with its period.
    The oscillation is measured by how far a sample lies from the line through its two neighbours.
    """
    inner = low + (np.arange(_CELLS) + rng.random(_CELLS)) * (high - low) / _CELLS
    n = np.unique([low, high, *inner.astype(np.int64)])
    values = np.clip([f(int(k)) for k in n], -HUGE, HUGE)
    position = (n[1:-1] - n[:-2]) / (n[2:] - n[:-2])
    residuals = np.abs(values[1:-1] - values[:-2] - position * (values[2:] - values[:-2]))
    padded = np.pad(residuals, _NEIGHBOURS + 1)  # the two end samples have no residual
    oscillation = sliding_window_view(padded, 2 * _NEIGHBOURS + 1).max(axis=1)
    near_zero = values + _OSCILLATION_MARGIN * oscillation >= 0
    kept_gaps = near_zero[1:] | near_zero[:-1]
    run_ends = np.diff(kept_gaps, prepend=False, append=False)
    return n[run_ends].reshape(-1, 2).tolist()
