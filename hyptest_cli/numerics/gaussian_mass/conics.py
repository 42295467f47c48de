"""The region of the plane in which one weighted Gaussian density exceeds several others.

Call that Gaussian the owner, and the others its rivals. The log ratio of two Gaussian densities is
quadratic, so the region's edges are conics, and it may have holes or several parts.

The region is described by its slices, the lines of constant x. Along a slice, the narrower of two
Gaussians exceeds the wider on one interval (perhaps empty, or a half-line), whose ends solve a
quadratic. So a slice of the region is the intersection of the intervals in which the owner beats
each wider rival, less the intervals in which a narrower rival beats the owner. The ends of these
intervals are analytic in x except at the breakpoints: corners, and vertical tangents of the edges.
"""

from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.gaussian_mass.conic_intersections import intersections
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: the search for corners starts from this many nearest rivals. More would be slower, and
# fewer would more often miss a separate part of the boundary.
_NEAREST_RIVALS = 12
# Tuned: the relative error in a log density that is allowed of a point on the boundary. It is
# generous, because a spurious breakpoint costs only time.
_BOUNDARY_SLACK = 1e-6
# Tuned: rivals are tested in groups of about this many, so that most points drop out early.
_GROUP_SIZE = 16
# Arbitrary: the origin for finding corners is this many sds from a mean. It must not be the x of a
# corner, which in a symmetric problem is often that of a mean.
_ORIGIN_OFFSET = 0.3719


class WeightedGaussians(NamedTuple):
    """Gaussians in the plane, each as a marginal in x and a regression of y on x.

    The log of a weight times a density is `log_peak` − (u² + v²)/2, with u and v as in
    `standardised`. Every field has one entry for each Gaussian.
    """

    x: Floats  # the mean
    y: Floats
    sd_x: Floats
    slope: Floats
    sd_y: Floats  # given x
    log_peak: Floats

    def take(self, index: Ints | Bools) -> WeightedGaussians:
        return WeightedGaussians(*(field[index] for field in self))

    def mean_y(self, x: Floats) -> Floats:
        """The mean of y given x."""
        return self.y + self.slope * (x - self.x)

    def standardised(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """A point's coordinates u and v, which are independent standard normals."""
        return (x - self.x) / self.sd_x, (y - self.mean_y(x)) / self.sd_y


class Region:
    """Where the first of `gaussians`, the owner, is the largest.

    Each rival forms a pair with the owner, of which `narrow` has the smaller `sd_y` and `wide` the
    other. In the narrow one's coordinate v along a slice, it is the larger of the two where

        v² − (ratio·v + gap)² + deficit < 0.

    Here `ratio` ≤ 1 is that of their `sd_y`, `gap` is the distance between their means on the slice
    in sds of the wide one, and `deficit` is twice the log of the wide one's peak on the slice over
    the narrow one's. `curvature` is the coefficient of v², 1 − ratio².
    """

    def __init__(self, gaussians: WeightedGaussians) -> None:
        self.gaussians = gaussians
        rivals = np.arange(1, len(gaussians.x))
        self.owner, self.rivals = gaussians.take(np.zeros(1, np.intp)), gaussians.take(rivals)
        self.is_hole = self.rivals.sd_y < self.owner.sd_y
        self.narrow = gaussians.take(np.where(self.is_hole, rivals, 0))
        self.wide = gaussians.take(np.where(self.is_hole, 0, rivals))
        self.ratio = self.narrow.sd_y / self.wide.sd_y
        self.curvature = (1 - self.ratio) * (1 + self.ratio)

    def slices(self, x: Floats) -> tuple[Floats, Floats]:
        """The lower and upper ends of the region's intervals in y, at each x.

        Both are (len(x), most intervals on a slice), ascending and padded with NaN.
        """
        low, high = self._narrow_intervals(x[:, None])
        bottom = low[:, ~self.is_hole].max(axis=1, initial=-np.inf, keepdims=True)
        top = high[:, ~self.is_hole].min(axis=1, initial=np.inf, keepdims=True)
        order = low[:, self.is_hole].argsort(axis=1)
        hole_lows = np.take_along_axis(low[:, self.is_hole], order, 1)
        hole_highs = np.take_along_axis(high[:, self.is_hole], order, 1)
        # An interval runs from the highest end of the holes so far to the start of the next hole.
        lows = np.maximum.accumulate(np.hstack([bottom, hole_highs]), axis=1)
        highs = np.minimum(np.hstack([hole_lows, top]), top)
        exists = lows < highs
        exists[:, 1:] &= hole_lows < np.inf
        columns = exists.cumsum(axis=1)[exists] - 1
        packed = np.full((2, len(x), columns.max(initial=0) + 1), np.nan)
        packed[:, exists.nonzero()[0], columns] = lows[exists], highs[exists]
        return packed[0], packed[1]

    def breakpoints(self, exhaustive: bool) -> Floats:
        """The x of each corner and vertical tangent on the region's boundary.

        Corners are sought by following the boundary: each rival that is known to give an edge is
        tried with all others, and each corner names another such rival. The search starts from the
        nearest rivals and those with a tangent on the boundary. That is a heuristic, which can miss
        a separate part of the boundary. An `exhaustive` search tries every pair.
        """
        x, y, rival = self._vertical_tangents()
        on_boundary = self._contains(x, y)
        breakpoints, count = [x[on_boundary]], len(self.is_hole)
        u, v = self.owner.standardised(self.rivals.x, self.rivals.y)
        nearest = np.argsort(np.hypot(u, v))[: count if exhaustive else _NEAREST_RIVALS]
        pending, tried = np.union1d(nearest, rival[on_boundary]), np.zeros(count, dtype=bool)
        while len(pending):
            one, other = np.repeat(pending, count), np.tile(np.arange(count), len(pending))
            is_new = ~tried[other] & (~np.isin(other, pending) | (one < other))
            one, other = one[is_new], other[is_new]
            tried[pending] = True
            x, y = _corners(self.gaussians, np.array([np.zeros_like(one), one + 1, other + 1]))
            on_boundary = self._contains(x.ravel(), y.ravel()).reshape(x.shape)
            breakpoints.append(x[on_boundary])
            pending = np.setdiff1d(other[on_boundary.any(axis=0)], np.flatnonzero(tried))
        return np.concatenate(breakpoints)

    def _on_slice(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """For each pair at x: `gap`, and the coordinate u of the narrow and the wide Gaussian."""
        narrow, wide = self.narrow, self.wide
        gap = (narrow.mean_y(x) - wide.mean_y(x)) / wide.sd_y
        return gap, (x - narrow.x) / narrow.sd_x, (x - wide.x) / wide.sd_x

    def _narrow_intervals(self, x: Floats) -> tuple[Floats, Floats]:
        """Where the narrow Gaussian is the larger, as (slices, pairs); (∞, −∞) if nowhere."""
        narrow = self.narrow
        gap, u_narrow, u_wide = self._on_slice(x)
        deficit = (u_narrow - u_wide) * (u_narrow + u_wide)
        deficit += 2 * (self.wide.log_peak - narrow.log_peak)
        # The form of the quadratic formula in which nothing cancels.
        q = self.ratio * gap + np.copysign(np.sqrt(gap * gap - deficit * self.curvature), gap)
        middle = narrow.mean_y(x)
        one = middle + narrow.sd_y * (q / self.curvature)
        other = middle + narrow.sd_y * ((deficit - gap**2) / q)
        low, high = np.minimum(one, other), np.maximum(one, other)
        empty = np.isnan(low)
        low[empty], high[empty] = np.inf, -np.inf
        return low, high

    def _contains(self, x: Floats, y: Floats) -> Bools:
        """Whether each point is in the region or on its boundary, with room for rounding."""
        inside = np.isfinite(x) & np.isfinite(y)
        u, v = self.owner.standardised(x, y)
        squares = u * u + v * v
        log_owner = self.owner.log_peak - squares / 2 + _BOUNDARY_SLACK * (1 + squares)
        count = len(self.is_hole)
        for group in np.array_split(np.arange(count), count // _GROUP_SIZE + 1):
            rivals = self.rivals.take(group)
            u, v = rivals.standardised(x[inside, None], y[inside, None])
            log_rivals = rivals.log_peak - (u * u + v * v) / 2
            inside[inside] = log_rivals.max(axis=1) <= log_owner[inside]
        return inside

    def _vertical_tangents(self) -> tuple[Floats, Floats, Ints]:
        """The x, y and rival of the two points of each pair at which its interval closes.

        There the discriminant gap² − curvature·deficit is zero. It is a quadratic in x, written
        here as a z² + 2b z + c, with z standard for the Gaussian that is the narrower in x.
        """
        narrow, wide = self.narrow, self.wide
        centre = np.where(narrow.sd_x < wide.sd_x, narrow.x, wide.x)
        unit = np.minimum(narrow.sd_x, wide.sd_x)
        gap, u_narrow, u_wide = self._on_slice(centre)
        d_gap = (narrow.slope - wide.slope) * unit / wide.sd_y
        d_narrow, d_wide = unit / narrow.sd_x, unit / wide.sd_x
        deficit = u_narrow**2 - u_wide**2 + 2 * (wide.log_peak - narrow.log_peak)
        a = d_gap**2 - self.curvature * (d_narrow**2 - d_wide**2)
        b = gap * d_gap - self.curvature * (u_narrow * d_narrow - u_wide * d_wide)
        c = gap**2 - self.curvature * deficit
        q = -b - np.copysign(np.sqrt(np.maximum(b * b - a * c, 0.0)), b)
        x = centre + unit * np.array([q / a, c / q])
        y = narrow.mean_y(x) + narrow.sd_y * self.ratio * self._on_slice(x)[0] / self.curvature
        return x.ravel(), y.ravel(), np.tile(np.arange(len(a)), 2)


def _corners(gaussians: WeightedGaussians, triples: Ints) -> tuple[Floats, Floats]:
    """The points at which three Gaussians are equal: from indices (3, n), x and y as (4, n).

    They are found in the standard coordinates (s, t) of the most concentrated of the three, in
    which each one has u = u0 + us·s and v = v0 + vs·s + vt·t. Missing points are NaN.
    """
    most_concentrated = (gaussians.sd_x * gaussians.sd_y)[triples].argmin(axis=0)
    frame = gaussians.take(triples[most_concentrated, np.arange(triples.shape[1])])
    three, x0 = gaussians.take(triples), frame.x + _ORIGIN_OFFSET * frame.sd_x
    u0, v0 = three.standardised(x0, frame.mean_y(x0))
    us, vt = frame.sd_x / three.sd_x, frame.sd_y / three.sd_y
    vs = (frame.slope - three.slope) * frame.sd_x / three.sd_y
    constant = u0 * u0 + v0 * v0 - 2 * three.log_peak
    terms = [vt * vt, 2 * v0 * vt, 2 * vs * vt, constant, 2 * (u0 * us + v0 * vs), us**2 + vs**2]
    quadratics = np.array(terms).swapaxes(0, 1)  # −2 log density, as (3, 6, n)
    s, t = intersections(quadratics[1:] - quadratics[0])
    x = x0 + frame.sd_x * s
    return x, frame.mean_y(x) + frame.sd_y * t
