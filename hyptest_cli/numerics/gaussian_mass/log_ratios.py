"""The log ratio of two weighted sums of normal densities, on a square of the plane.

With t measured from the square's centre, and the factor exp(−|t|²/2) that all densities share taken
out, each sum is Σ exp(c + s·t). Its logarithm is convex. Its gradient is the average of the slopes
s, weighted by the terms' shares of the sum. The log ratio is the difference of two such functions.

`survey` says where a log ratio has one sign, and where it is monotone along an axis. A convex
function lies above its tangent plane and is largest at a corner, which proves a sign on a square of
any size. That bound is too loose where the two sums curve alike. So where neither sum's shares
change much across the square, the log ratio is also judged from its values at nine points.

A density of another covariance adds a quadratic form q(t) to its exponent. By Jensen's inequality,
the log of a sum then lies above its tangent plane plus the average of its forms. With that average
taken from the other sum's forms, and each replaced by its largest value on the square, the other
sum is convex again, and the corners prove a sign as before.
"""

from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.types import Bools, Floats, Ints

# Derived: a term this far below another, in logarithms, is under 1e-16 of it.
_NEGLIGIBLE = 37.0
# Derived: a log ratio that stays this close to 0 is lost in the rounding of its sums.
_LEVEL = 1e-13
# Tuned: a sum is smooth on a square if its terms, each at its largest, total no more than this
# multiple of its tangent. Its shares then change too slowly to hide anything between nine points.
_SMOOTH = 4.0
# Derived: Newton's error is about the square of its last step, so after this one it is rounding. A
# log ratio below the second is rounding already.
_LAST_STEP, _ROUNDING = 1e-7, 1e-14
_MOST_STEPS = 40  # a guard only: a root takes about four

# The nine points on the square of half-width 1: the centre, the corners, the middles of the sides.
_POINTS = np.array([[0, -1, -1, 1, 1, -1, 1, 0, 0], [0, -1, 1, -1, 1, 0, 0, -1, 1]], dtype=float)
_CORNERS = slice(1, 5)


class Sums(NamedTuple):
    """Many sums Σ exp(level + slope_x·x + slope_y·y + q(x, y)). Fields end in (terms, sums)."""

    level: Floats  # −inf where a sum has fewer terms
    slope_x: Floats
    slope_y: Floats
    forms: Floats  # q's coefficients of x², xy and y²; none at all if there is one covariance

    def take(self, chosen: Ints) -> Sums:
        return Sums._make(field[..., chosen] for field in self)

    def swapped(self, swap: Bools) -> Sums:
        """With x and y exchanged in some of the sums."""
        level, x, y, forms = self
        forms = np.where(swap, forms[::-1], forms)
        return Sums(level, np.where(swap, y, x), np.where(swap, x, y), forms)

    def at(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """At points (points, sums): each sum's log, and its terms' shares, with terms first."""
        terms = self.slope_x[:, None] * x + self.slope_y[:, None] * y
        terms += self.level[:, None]
        for coefficient, monomial in zip(self.forms, (x * x, x * y, y * y)):
            terms += coefficient[:, None] * monomial
        largest = terms.max(axis=0)
        terms -= largest
        total = np.exp(terms, out=terms).sum(axis=0)
        terms /= total
        return largest + np.log(total), terms

    def derivative(self, axis: int, x: Floats, y: Floats, shares: Floats) -> Floats:
        """Of each sum's log along an axis, at the points at which it has these `shares`."""
        slope = _mean(self.slope_y if axis else self.slope_x, shares)
        if not len(self.forms):
            return slope
        along, across = (y, x) if axis else (x, y)
        square, product = _mean(self.forms[2 * axis], shares), _mean(self.forms[1], shares)
        return slope + 2 * square * along + product * across


def leading_terms(levels: Floats, slopes: Floats, forms: Floats, half_width: float) -> Sums:
    """From `levels`, (sums, states), the terms that count somewhere on the square.

    `slopes` are (2, sums or 1, states), and `forms` (3 or 0, states). Either may leave out a part
    that the two sums of a ratio share.
    """
    top = levels.argmax(axis=1)
    slopes, rows = np.broadcast_to(slopes, (2, *levels.shape)), np.arange(len(levels))
    rise = half_width * sum(np.abs(axis - axis[rows, top, None]) for axis in slopes)
    rise += half_width**2 * sum(np.abs(form - form[top, None]) for form in forms)
    counts = levels + rise > levels.max(axis=1, keepdims=True) - _NEGLIGIBLE
    row, state = np.nonzero(counts)
    place = np.arange(len(row)) - np.searchsorted(row, row)
    fields = np.zeros((3 + len(forms), place.max(initial=0) + 1, len(levels)))
    fields[0] = -np.inf
    fields[:, place, row] = levels[row, state], *slopes[:, row, state], *forms[:, state]
    return Sums(fields[0], fields[1], fields[2], fields[3:])


class Survey(NamedTuple):
    positive: Bools  # throughout the square
    negative: Bools
    level: Bools  # zero throughout, but for rounding
    # (2, ratios): the least share of the gradient that lies along each axis; 0 unless monotone.
    steepness: Floats


class LogRatios(NamedTuple):
    above: Sums
    below: Sums

    @classmethod
    def of(cls, above: Sums, below: Sums) -> LogRatios:
        """Measured from the largest term above, so that rounding is that of numbers near 1."""
        top, columns = above.level.argmax(axis=0)[None], np.arange(above.level.shape[1])
        origin = [field[..., top, columns] for field in above]
        return cls._make(Sums._make(map(np.subtract, sums, origin)) for sums in (above, below))

    def survey(self, half_width: float) -> Survey:
        points = half_width * _POINTS[..., None]
        (a, a_slopes, a_smooth), (b, b_slopes, b_smooth) = (_sampled(s, half_width) for s in self)
        a_tangent = a[0] + (a_slopes[:, :1] * points).sum(axis=0)
        b_tangent = b[0] + (b_slopes[:, :1] * points).sum(axis=0)
        values, gradients, smooth = a - b, a_slopes - b_slopes, a_smooth & b_smooth
        bend = np.where(smooth, np.abs(values - (a_tangent - b_tangent)).max(axis=0), np.inf)
        a_most, b_most = a[_CORNERS], b[_CORNERS]
        if len(self.above.forms):
            a_most = _convex_bound(self.above, self.below, half_width)
            b_most = _convex_bound(self.below, self.above, half_width)
        positive = ((a_tangent[_CORNERS] - b_most).min(0) > _LEVEL) | (values.min(0) > bend)
        negative = ((b_tangent[_CORNERS] - a_most).min(0) > _LEVEL) | (values.max(0) < -bend)
        level = smooth & (np.abs(values).max(axis=0) < _LEVEL)
        # Where a derivative stays within a factor of 2, Newton's method cannot fail.
        least = np.abs(gradients).min(axis=1)
        is_monotone = smooth & (least > np.ptp(gradients, axis=1))
        steepness = np.where(is_monotone, least / np.hypot(*gradients).max(axis=0), 0.0)
        return Survey(positive & ~level, negative & ~level, level, steepness)

    def take(self, chosen: Ints) -> LogRatios:
        return LogRatios(self.above.take(chosen), self.below.take(chosen))

    def roots(self, x: Floats, half_width: float) -> tuple[Floats, Floats]:
        """At each x, (points, ratios), the y at which a monotone log ratio is 0, and its slope.

        Newton's method is kept within the square. A root beyond it is given as that of the tangent
        at the edge, so that it still moves smoothly with x.
        """
        y, roots, slopes = np.zeros((3, *x.shape))
        pending, ratios = np.arange(x.shape[1]), self
        for _ in range(_MOST_STEPS):
            (a, a_shares), (b, b_shares) = (sums.at(x, y) for sums in ratios)
            slope = ratios.above.derivative(1, x, y, a_shares)
            slope -= ratios.below.derivative(1, x, y, b_shares)
            root = y - (a - b) / slope
            roots[:, pending], slopes[:, pending] = root, slope
            following = root.clip(-half_width, half_width)
            moves = (np.abs(following - y) > _LAST_STEP * half_width) & (np.abs(a - b) > _ROUNDING)
            if not len(left := np.flatnonzero(moves.any(axis=0))):
                break
            pending, ratios, x, y = pending[left], ratios.take(left), x[:, left], following[:, left]
        return roots, slopes


def _mean(slopes: Floats, shares: Floats) -> Floats:
    return np.einsum("ts,tps->ps", slopes, shares)


def _average_form(sums: Sums) -> Floats:
    """(3, 1, sums), weighted by the terms' shares at the centre."""
    terms = np.exp(sums.level - sums.level.max(axis=0))
    return (sums.forms * terms).sum(axis=1, keepdims=True) / terms.sum(axis=0)


def _convex_bound(sums: Sums, rivals: Sums, half_width: float) -> Floats:
    """At the corners, a convex function above each sum's log less its rival's average form.

    A form is at most its larger eigenvalue times |t|², and |t|² is at most 2 × half_width².
    """
    xx, xy, yy = sums.forms - _average_form(rivals)
    largest = half_width**2 * np.maximum(xx + yy + np.hypot(xx - yy, xy), 0)
    raised = sums._replace(level=sums.level + largest, forms=sums.forms[:0])
    return raised.at(*half_width * _POINTS[:, _CORNERS, None])[0]


def _sampled(sums: Sums, half_width: float) -> tuple[Floats, Floats, Bools]:
    """The logs at the nine points, the gradients there as (2, 9, sums), and which are smooth."""
    x, y = half_width * _POINTS[..., None]
    logs, shares = sums.at(x, y)
    gradients = np.array([sums.derivative(axis, x, y, shares) for axis in (0, 1)])
    rise = np.abs(sums.slope_x - gradients[0, 0]) + np.abs(sums.slope_y - gradients[1, 0])
    if len(sums.forms):
        rise += half_width * np.abs(sums.forms - _average_form(sums)).sum(axis=0)
    return logs, gradients, np.exp(sums.level - logs[0] + half_width * rise).sum(axis=0) <= _SMOOTH
