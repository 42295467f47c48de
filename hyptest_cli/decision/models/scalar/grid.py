"""Points along the line at which the states' likelihoods are compared.

A threshold can lie anywhere: in the bulk of a density, 1e100 scales out in a heavy tail, or 1e-100
from the end of a support. So the grid joins three sets of points:

- around each mode of each density, points a fraction of its scale apart;
- beyond all the modes, points that spread geometrically to the end of the floats;
- on both sides of each knot, points that close in on it geometrically.

A knot is a point at which some density is not smooth, and a piece is the interval between two
neighbouring knots. Every density is taken to be analytic within a piece.

The layout is a heuristic, and sets no accuracy: `regions.py` refines it and solves for each
threshold. The likelihoods on it are evaluated once, and serve every set of weights.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.weights import TIE
from hyptest_cli.distributions.base import log_likelihoods
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: more points cost time in every partition, and fewer leave more to the refinement.
# Offsets from a mode, in its scales: steps of 0.2 at the mode, which grow until they reach ±45.
_AROUND_MODE = np.sinh(np.linspace(-4.5, 4.5, 47))
# Powers of ten: four to a decade at first, then one, then one in twenty decades.
_DECADES = np.concatenate([np.arange(0.25, 3, 0.25), np.arange(3, 18), np.arange(20, 301, 20)])
_IN_TAILS = np.concatenate([-45 * 10**_DECADES, 45 * 10**_DECADES])
_COUNTS_BESIDE_KNOT = 32
# Tuned: with more knots than this, each has fewer points, so that their number does not grow.
_MANY_KNOTS = 64
# Tuned: the tails' unit is at least the range of the modes over this, to start beyond them all.
_TAIL_UNITS_IN_RANGE = 20
# Tuned: with more modes than this they share points, which are then somewhat further apart.
_MANY_MODES = 32
_SHARED_STEP_GROWTH = 1.5
# Tuned: two points whose gap is this share of the gaps beside it give no usable slope.
_DUPLICATE_GAP = 1e-3
# Tuned: for `fine_cuts`, a distance in a mode's scales, and how many counts may replace a point.
_NEAR_MODE, _COUNTS_PER_POINT = 10, 8
_BLOCK_CELLS = 2_000_000  # Tuned: points × states at once; a density takes several such arrays
# Tuned: `between` spaces its points geometrically if one end is this many times the other.
_WIDE_RATIO = 8

_LARGEST_COUNT = 2.0**52  # Derived: up to here floats hold every whole number, and its neighbours.
_LARGEST_POINT = 1e305  # Derived: near the largest float, with room to add and subtract points.
# Tuned: the nearest points to a knot, in units in the last place, and for a knot at 0. They must
# stay on their own side of it when a density rounds its argument.
_ULPS_FROM_KNOT = 4
_LEAST_FROM_KNOT = 1e-305

# Tuned: the relative error allowed to a log density, about 18 units in the last place.
_LOG_DENSITY_ERROR = 4e-15
# Tuned: a point with more `rounding` than this cannot show that two decisions are truly tied.
RESOLVES_TIES = 1e-10
_LOG_NEGLIGIBLE = -100.0  # Derived: 1e-43, which is nothing beside 1e-8 of 1e-30
_PROBE_STRIDE = 4  # Tuned: the tails are asked for at one point in so many


class Points(NamedTuple):
    y: Floats  # ascending
    log_likelihoods: Floats  # (points, states), each row up to a constant
    rounding: Floats  # log likelihoods that differ by less than this cannot be told apart
    piece: Ints  # the number of knots below the point

    def subset(self, rows: Bools | Ints | slice) -> Points:
        return Points._make(column[rows] for column in self)


class Grid:
    """`low` and `high` bound all the supports. `centres_and_scales` is (modes, 2), ascending."""

    def __init__(self, distributions: Sequence[Scalar]) -> None:
        self.distributions = distributions
        self.discrete = distributions[0].discrete
        self.low = min(dist.low for dist in distributions)
        self.high = max(dist.high for dist in distributions)
        knots = {knot for dist in distributions for knot in dist.knots()}
        self.knots = np.array(sorted(knots), dtype=float)
        modes = {mode for dist in distributions for mode in dist.centres_and_scales()}
        self.centres_and_scales = np.array(sorted(modes), dtype=float)
        self.density_error = max(dist.density_error for dist in distributions)
        y = self._as_counts(self._layout()) if self.discrete else self._as_reals(self._layout())
        self.points = self.at(self._within_reach(y) if self.density_error else y)

    @property
    def inner_knots(self) -> Floats:
        return self.knots[(self.knots > self.low) & (self.knots < self.high)]

    @cached_property
    def fine_cuts(self) -> Floats:
        """The points that lie near some mode; or, if they are few, all the counts among those."""
        y, (centres, scales) = self.points.y, self.centres_and_scales.T
        y = y[(np.abs(y[:, None] - centres) <= _NEAR_MODE * scales).any(axis=1)]
        is_few = self.discrete and y[-1] - y[0] <= _COUNTS_PER_POINT * len(y)
        return np.arange(y[0] + 1, y[-1] + 1) if is_few else y[1:]

    def at(self, y: Floats) -> Points:
        blocks = np.array_split(y, len(y) * len(self.distributions) // _BLOCK_CELLS + 1)
        values = np.vstack([log_likelihoods(self.distributions, block) for block in blocks])
        np.minimum(values, HUGE, out=values)
        rounding = rounding_of(values) + self.density_error
        return Points(y, values, rounding, np.searchsorted(self.knots, y))

    def refined(self, points: Points, more: Floats) -> Points | None:
        """The points with more added, or None if none of those is new."""
        more = np.setdiff1d(np.round(more) if self.discrete else more, points.y)
        if not len(more):
            return None
        order = np.argsort(np.append(points.y, more))
        return Points._make(np.concatenate(pair)[order] for pair in zip(points, self.at(more)))

    def _layout(self) -> Floats:
        """The three sets of points, unsorted and without regard to the supports."""
        centres, scales = self.centres_and_scales.T
        around_modes = centres[:, None] + scales[:, None] * _AROUND_MODE
        if len(centres) > _MANY_MODES:
            # Rounded to multiples of a power of two, the points of neighbouring modes coincide.
            least_steps = _SHARED_STEP_GROWTH * scales[:, None] * np.gradient(_AROUND_MODE)
            steps = 2 ** np.ceil(np.log2(least_steps))
            around_modes = np.unique(np.append(centres, np.round(around_modes / steps) * steps))
        tail_unit = max(scales.max(), (centres[-1] - centres[0]) / _TAIL_UNITS_IN_RANGE)
        parts = [around_modes.ravel(), centres[len(centres) // 2] + tail_unit * _IN_TAILS]
        distances = 10 ** -_DECADES[: self._per_side(len(_DECADES))]
        offsets = np.concatenate([-distances, distances])
        for knot in self.knots:
            to_nearest_mode = (np.abs(centres - knot) + scales).min()
            parts.append(knot + to_nearest_mode * offsets)
        return np.concatenate(parts)

    def _per_side(self, usual: int) -> int:
        """How many points go on each side of a knot."""
        return max(usual * _MANY_KNOTS // max(len(self.knots), _MANY_KNOTS), 1)

    def _within_reach(self, y: Floats) -> Floats:
        """Where densities are integrals, only the points out to where every tail is negligible."""
        some = np.unique(np.append(y[::_PROBE_STRIDE], y[-1]))
        tails = np.max([dist.greatest_tails(some) for dist in self.distributions], axis=0)
        below, above = some[tails[0] < _LOG_NEGLIGIBLE], some[tails[1] < _LOG_NEGLIGIBLE]
        return y[(y >= below.max(initial=y[0])) & (y <= above.min(initial=y[-1]))]

    def _as_counts(self, y: Floats) -> Floats:
        """The layout in whole numbers, with every count that is near a knot."""
        reach = self._per_side(_COUNTS_BESIDE_KNOT)
        near_knots = (self.knots[:, None] + np.arange(-reach, reach + 1)).ravel()
        y = np.append(np.round(y[np.abs(y) < _LARGEST_COUNT]), near_knots)
        return np.unique(y[(y >= self.low) & (y <= self.high)])

    def _as_reals(self, y: Floats) -> Floats:
        """The layout without near duplicates, and with a point just on each side of each knot."""
        y = np.sort(y[np.abs(y) < _LARGEST_POINT])
        gaps = np.diff(y)
        is_duplicate = gaps[1:-1] < _DUPLICATE_GAP * np.minimum(gaps[:-2], gaps[2:])
        y = np.delete(y, 1 + np.flatnonzero(is_duplicate))
        for knot in self.knots:  # a knot itself belongs to neither piece
            step = max(_ULPS_FROM_KNOT * np.spacing(abs(knot)), _LEAST_FROM_KNOT)
            y = np.append(y[np.abs(y - knot) > step], [knot - step, knot + step])
        return np.unique(y[(y > self.low) & (y < self.high)])


def rounding_of(log_likelihoods: Floats) -> Floats:
    """For each row of (points, states), an estimate of the rounding error.

    It is proportional to the largest log likelihood. A huge one is often itself an exponential,
    exp(x), whose relative error grows with x: hence the logarithmic factor.
    """
    largest = log_likelihoods.max(axis=1)
    size = np.abs(np.where(largest > -np.inf, largest, 0.0))
    return TIE + _LOG_DENSITY_ERROR * size * np.maximum(np.log(size) / 4, 1.0)


def between(low: float, high: float, count: int) -> Floats:
    """Points inside an interval, spaced geometrically if it spans magnitudes."""
    is_wide = (low > 0 and high > _WIDE_RATIO * low) or (high < 0 and low < _WIDE_RATIO * high)
    if is_wide:
        return np.geomspace(low, high, count + 2)[1:-1]
    return np.linspace(low, high, count + 2)[1:-1]
