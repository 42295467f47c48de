"""The probability of each decision's region under each state, from the squares of a quadtree.

A square that has one candidate is a product of two normal intervals. In any other, call y the axis
along which every pair of candidates is monotone. On a slice of constant x, a decision is best above
its roots with some rivals and below those with the rest. That is an interval, whose probability is
a difference of normal tails. Adaptive Gauss-Legendre quadrature integrates it over x. No term is
negative, so small probabilities keep their relative accuracy.

The integrand has a kink wherever an interval opens or closes: at a corner of a region, or where its
edge leaves the square. There the interval's signed length passes through 0. A panel is cut at that
point, as interpolated between two nodes, until the kink is too near an end to matter. Between kinks
the integrand is analytic, and a panel is halved while its last Legendre coefficients are too large.
"""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.gaussian_mass.log_ratios import LogRatios
from hyptest_cli.numerics.gaussian_mass.normal_intervals import density, normal_interval
from hyptest_cli.numerics.gaussian_mass.squares import (
    Discriminants,
    Squares,
    blocks,
    gaps,
    quadtree,
)
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.progress import progress

# Tuned: a higher order needs fewer halvings, but costs more on each panel.
_ORDER = 14
_ROOTS, _WEIGHTS = leggauss(_ORDER)
# On [0, 1]. The two ends carry no weight: they serve only to find kinks.
_NODES = np.concatenate([[0.0], (_ROOTS + 1) / 2, [1.0]])
# From values at the inner nodes to integrals against P₀ and the last two Legendre polynomials.
_PROJECTIONS = legvander(_ROOTS, _ORDER - 1)[:, [0, -2, -1]] * _WEIGHTS[:, None] / 2

# Derived: the size allowed of those last coefficients, relative to the whole probability. The rule
# is exact to twice their degree, so its error is nearer to the square of this.
_TOLERANCE = 1e-7
# Tuned: the share of a square's area that an overlooked kink may misplace.
_KINK_AREA = 1e-13
# Derived: a log ratio is rounded by about this much, which moves its root by that over its slope.
_ROUNDING = 1e-14
# Tuned: a square counts for a state only if it may hold this share of some candidate's probability.
_LEAST_SHARE = 1e-13
# Tuned: after this many rounds of cuts, what still seems rough in a panel is rounding.
_MOST_ROUNDS = 12
# Tuned: limits the time, to about a minute. It counts candidates × states over finished squares.
_MOST_WORK = 3e8
# Tuned: the same for each of several covariances, to about a second. Two such densities can touch
# along a whole line, which no number of squares would resolve.
_MOST_WORK_PER_COVARIANCE = 1e6


def masses(discriminants: Discriminants, means: Floats, reach: float) -> Floats:
    """(decisions, states), for standard normals at `means`. Mass beyond `reach` may be left out."""
    totals, work = np.zeros((len(discriminants.costs), len(means))), 0
    states = max(len(means), len(discriminants.means))
    most_work = _MOST_WORK if discriminants.whiteners is None else _MOST_WORK_PER_COVARIANCE
    crossed: dict[tuple[float, int], list[Squares]] = {}
    with progress("Finding the regions", None) as advance:
        for half_width, centres, candidates, axes in quadtree(discriminants, means, reach):
            counts = candidates.sum(axis=1)
            if (work := work + int(counts.sum()) * states) > most_work:
                raise ComputationError("the decision regions are too intricate to integrate.")
            totals += candidates[counts == 1].T @ _whole(centres[counts == 1], half_width, means)
            for count in np.unique(counts[counts > 1]).tolist():
                own = counts == count
                part = Squares(half_width, centres[own], candidates[own], axes[own])
                crossed.setdefault((half_width, count), []).append(part)
            advance(1)
    total = sum(len(part.centres) for parts in crossed.values() for part in parts)
    with progress("Integrating the regions", total) as advance:
        for (half_width, count), parts in crossed.items():
            centres, candidates, axes = map(np.concatenate, zip(*(part[1:] for part in parts)))
            for rows in blocks(np.full(len(centres), count * states)):
                squares = Squares(half_width, centres[rows], candidates[rows], axes[rows])
                _Crossed(discriminants, squares).integrate(means, reach, totals)
                advance(len(rows))
    return totals


def _whole(centres: Floats, half_width: float, means: Floats) -> Floats:
    """(squares, states). Many squares share a side's interval, which is found once."""
    mass = np.ones((len(centres), len(means)))
    for along, mean in zip(centres.T, means.T):
        distinct, which = np.unique(along, return_inverse=True)
        z = distinct[:, None] - mean
        width = np.full(z.shape, 2 * half_width)
        mass *= normal_interval(z - half_width, z + half_width, width)[which]
    return mass


class _Panels(NamedTuple):
    """Intervals of x, measured from the centre of each one's square."""

    square: Ints
    low: Floats
    high: Floats

    def cut(self, panel: Ints, at: Floats) -> _Panels:
        """The parts into which these points cut their panels. Other panels are dropped."""
        whole = np.unique(panel)
        panel = np.concatenate([panel, whole, whole])
        ends = np.concatenate([at, self.low[whole], self.high[whole]])
        order = np.lexsort([ends, panel])
        panel, ends = panel[order], ends[order]
        k = np.flatnonzero((np.diff(panel) == 0) & (np.diff(ends) > 0))
        return _Panels(self.square[panel[k]], ends[k], ends[k + 1])


class _Crossed:
    """Squares of one size, each with the same number of candidates, two or more."""

    def __init__(self, discriminants: Discriminants, squares: Squares) -> None:
        self.squares, self.half_width = squares, squares.half_width
        count = len(squares.centres)
        self.decisions = np.nonzero(squares.candidates)[1].reshape(count, -1)
        self.one, self.other = np.triu_indices(self.decisions.shape[1], 1)
        pairs = len(self.one)  # the log ratios are ordered by square, and then by pair
        log_terms = np.repeat(discriminants.log_terms(squares.centres), pairs, axis=0)
        one, other = (self.decisions[:, side].ravel() for side in (self.one, self.other))
        centres = np.repeat(squares.centres, pairs, axis=0)
        ratios = discriminants.log_ratios(centres, log_terms, one, other, self.half_width)
        swap = np.repeat(squares.axes == 0, pairs)
        self.ratios = LogRatios._make(sums.swapped(swap) for sums in ratios)

    def integrate(self, means: Floats, reach: float, totals: Floats) -> None:
        """Add to `totals`, whose present values set the accuracy that is needed."""
        centres, half_width = self.squares.centres, self.half_width
        distances = gaps(centres, half_width, means)
        most_mass = (2 * half_width) ** 2 * density(distances) * density(np.zeros(1))
        counts = (distances < reach) & (most_mass > _LEAST_SHARE * totals[self.decisions].min(1))
        square = np.flatnonzero(counts.any(axis=1))
        panels = _Panels(square, *np.full((2, len(square)), [[-half_width], [half_width]]))
        for rounds_left in reversed(range(_MOST_ROUNDS)):
            if not len(panels.square):
                break
            width = panels.high - panels.low
            x = panels.low + width * _NODES[:, None]  # (nodes, panels)
            low, high, blur = self._intervals(panels.square, x)
            kinked, kinks = _kinks(x, high - low, blur, _KINK_AREA * half_width**2)
            is_smooth = np.bincount(kinked, minlength=len(width)) * rounds_left == 0
            panel, state = np.nonzero(counts[panels.square] & is_smooth[:, None])

            square = panels.square[panel]
            offsets = centres[square] - means[state]
            u, v = np.where(self.squares.axes[square] == 0, offsets.T[::-1], offsets.T)
            low, high = low[:, 1:-1, panel], high[:, 1:-1, panel]  # (candidates, nodes, pairs)
            on_slice = normal_interval(np.where(low < high, v + low, np.nan), v + high, high - low)
            projections = _PROJECTIONS.T @ (on_slice * (density(u + x[1:-1, panel]) * width[panel]))
            integral, error = projections[:, 0], np.abs(projections[:, 1:]).sum(axis=1)

            cell = self.decisions[square].T, state
            noise = most_mass[square, state] * blur[panel] / half_width
            allowed = _TOLERANCE * (totals[cell] + integral) + noise
            rough = np.unique(panel[(error > allowed).any(axis=0) & (rounds_left > 0)])
            is_done = np.bincount(rough, minlength=len(width))[panel] == 0
            np.add.at(totals, cell, integral * is_done)
            middles = panels.low[rough] + width[rough] / 2
            panels = panels.cut(np.append(kinked, rough), np.append(kinks, middles))

    def _intervals(self, square: Ints, x: Floats) -> tuple[Floats, Floats, Floats]:
        """The ends of each candidate's interval, (candidates, nodes, panels), and their rounding.

        The interval is empty where they are in the wrong order.
        """
        pairs, half_width = len(self.one), self.half_width
        ratios = self.ratios.take((square[:, None] * pairs + np.arange(pairs)).ravel())
        found = ratios.roots(np.repeat(x, pairs, axis=1), half_width)
        roots, slopes = (values.reshape(*x.shape, pairs) for values in found)
        shape = (self.decisions.shape[1], *x.shape)
        low, high = np.full(shape, -half_width), np.full(shape, half_width)
        for k, (one, other) in enumerate(zip(self.one.tolist(), self.other.tolist())):
            root, rises = roots[..., k], slopes[..., k] > 0
            for candidate, is_above in ((one, rises), (other, ~rises)):
                np.maximum(low[candidate], root, out=low[candidate], where=is_above)
                np.minimum(high[candidate], root, out=high[candidate], where=~is_above)
        return low, high, _ROUNDING / np.abs(slopes).min(axis=(0, 2))


def _kinks(x: Floats, lengths: Floats, blur: Floats, least_area: float) -> tuple[Ints, Floats]:
    """The panel and the x of each place where a signed length is or may be 0.

    Two nodes of one sign can hide a pair of zeros. A parabola from a to b that sags by q·t(1 − t)
    has them if √q > √|a| + √|b|. q is taken at twice what the second differences suggest.
    """
    gap, before, after = np.diff(x, axis=0), lengths[:, :-1], lengths[:, 1:]
    slope = (after - before) / gap
    changes = (before > 0) != (after > 0)
    at = np.where(changes, x[:-1] - before / slope, x[:-1] + gap / 2)
    area = np.abs(slope) * np.minimum(at - x[0], x[-1] - at) ** 2 / 2
    crosses = changes & (area > least_area) & (np.abs(after - before) > blur)

    bend = np.diff(slope, axis=1) / (gap[:-1] + gap[1:])
    bend = np.concatenate([bend[:, :1], (bend[:, :-1] + bend[:, 1:]) / 2, bend[:, -1:]], axis=1)
    sag = 2 * np.where(before > 0, bend, -bend) * gap**2
    dips = sag > (np.sqrt(np.abs(before)) + np.sqrt(np.abs(after))) ** 2
    found = np.nonzero(crosses | (~changes & dips & (sag * gap > least_area) & (sag > blur)))
    return found[2], at[found]
