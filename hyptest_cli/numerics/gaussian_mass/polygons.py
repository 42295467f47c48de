"""The probability that a standard normal vector in the plane lies in a convex polygon.

In polar coordinates about the normal's centre the radial integral has a closed form, so by Green's
theorem the probability is the integral of (1 − exp(−r²/2)) dθ / 2π around the boundary. On an edge
at signed distance h from the centre, with t measured along it from the foot of the perpendicular,
r² = h² + t² and dθ = h dt / r². A fixed Gauss-Legendre rule integrates that in t.

If the centre is outside the polygon, θ returns to its first value and the term 1 integrates to
zero. For a distant polygon that term is left out, and the rest is scaled by the density at the
nearest point. The result then keeps its relative accuracy however small it is.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss

from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: the order of the rule, here on [0, 1], trades time against accuracy.
_ORDER = 24
_NODES, _WEIGHTS = (np.array(leggauss(_ORDER)) + np.array([[1.0], [0.0]])) / 2
# Tuned: within this many sds of the centre, 1 / r² peaks too sharply for the rule. There the term 1
# stays in the integrand, where it cancels the peak.
_NEAR = 2.0
# Derived: just below `_NEAR` squared, so that rounding makes no edge of a distant polygon near.
_NEAR_SQUARED = _NEAR**2 * (1 - 1e-9)
# Derived: once r² has risen by this much, the density has fallen by exp(−38), about 3e-17.
_NEGLIGIBLE_RISE = 76.0
# Tuned: a cut shallower than this, both in sds and relative to the size of the corner that it
# would cut, is taken for rounding. Many lines through one corner would otherwise each add an edge.
_SHALLOWEST_CUT = 1e-9
# Derived: the rounding of a corner between lines a thousandth of a turn apart, as a share of its
# distance. A cut within it would find corners on both sides by chance, and multiply them.
_ROUNDING = 1e-11
# Tuned: the sine of the angle below which two lines are too near parallel to solve for a crossing.
_PARALLEL = 1e-6
# Tuned: stands in for a distance of 0, and leaves room for a long edge to be divided by it.
_LEAST_DISTANCE = 1e-150

type _Point = tuple[float, float]


class Polygon(NamedTuple):
    """Anticlockwise. Edge k runs from corner k to the next, on the line normal·x = offset."""

    corners: Floats  # (edges, 2)
    normals: Floats  # (edges, 2), of unit length, pointing outwards
    offsets: Floats  # (edges,)


def intersection(normals: Floats, offsets: Floats, half_width: float) -> Polygon | None:
    """The points of a square about the origin with normal·x ≤ offset for each unit normal.

    The square is clipped by one line at a time, as in Sutherland and Hodgman (1974). The line of
    least offset goes first, after which most of the others miss the polygon and are never used.
    The result is None if nothing is left.
    """
    normals = np.vstack([[[0.0, -1.0], [1.0, 0.0], [0.0, 1.0], [-1.0, 0.0]], normals])
    offsets = np.append([half_width] * 4, offsets)
    corners = [(x * half_width, y * half_width) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    edges = [0, 1, 2, 3]  # the line on which each edge lies
    unused = np.arange(len(offsets)) >= 4
    rounding = _ROUNDING * np.abs(offsets)
    while len(edges) > 2:
        beyond = normals @ np.transpose(corners) - offsets[:, None]  # (lines, corners)
        second_deepest, deepest = np.sort(beyond, axis=1)[:, -2:].T
        least_cut = np.clip(-_SHALLOWEST_CUT * second_deepest, 0.0, _SHALLOWEST_CUT)
        cutting = np.flatnonzero(unused & (deepest > np.maximum(least_cut, rounding)))
        if not cutting.size:
            return Polygon(np.array(corners), normals[edges], offsets[edges])
        line = int(cutting[offsets[cutting].argmin()])
        unused[line] = False
        corners, edges = _clip(corners, edges, line, beyond[line].tolist(), normals, offsets)
    return None


def _clip(
    corners: list[_Point],
    edges: list[int],
    line: int,
    beyond: list[float],
    normals: Floats,
    offsets: Floats,
) -> tuple[list[_Point], list[int]]:
    """The corners and edges left by a cut along `line`, past which corner k lies by `beyond[k]`."""
    new_corners, new_edges = [], []
    for k, edge in enumerate(edges):
        after = (k + 1) % len(edges)
        inside = beyond[k] <= 0
        if inside:
            new_corners.append(corners[k])
            new_edges.append(edge)
        if inside == (beyond[after] <= 0):
            continue
        (a, b), (c, d) = normals[edge].tolist(), normals[line].tolist()
        sine = a * d - b * c
        if abs(sine) > _PARALLEL:  # Cramer's rule, which loses no digits to distant corners
            e, f = float(offsets[edge]), float(offsets[line])
            x, y = (e * d - b * f) / sine, (a * f - e * c) / sine
        else:
            share = beyond[k] / (beyond[k] - beyond[after])
            x, y = (p + share * (q - p) for p, q in zip(corners[k], corners[after]))
        new_corners.append((x, y))
        new_edges.append(line if inside else edge)
    return new_corners, new_edges


def log_masses(polygons: Sequence[Polygon], centres: Floats) -> Floats:
    """Each polygon's log probability under a standard normal at each of its own centres.

    The polygons have equally many edges. `centres` is (polygons, count, 2).
    """
    h, start, length = _segments(polygons, centres)
    distance = np.where(length > 0, np.hypot(h, start), np.inf)
    nearest = distance.min(axis=(0, 1))
    distant = (nearest >= _NEAR) & (h < 0).any(axis=0)
    # The factor exp(−radius²/2) is taken out of every term, so that none underflows.
    radius = np.where(distant, nearest, 0.0)
    rise = (distance - radius) * (distance + radius)
    counted = (length > 0) & (h != 0) & (~distant | (rise < _NEGLIGIBLE_RISE))
    terms = np.zeros(start.shape)
    arguments: tuple[Any, ...] = np.broadcast_arrays(h, start, length, rise, distant)
    terms[counted] = _segment_integrals(*(argument[counted] for argument in arguments))
    total = np.maximum(terms.sum(axis=(0, 1)) / math.tau, 0.0)
    return np.minimum(np.log(total) - radius**2 / 2, 0.0)


def _segments(polygons: Sequence[Polygon], centres: Floats) -> tuple[Floats, Floats, Floats]:
    """Each edge split at its point nearest to each centre, so that r rises along either segment.

    The results are h, (edges, polygons, centres), positive if the centre is on the inner side; and
    the least |t| and the length of the two segments, which form a further, first axis. One of the
    lengths may be 0.
    """
    corners, normals, offsets = (np.stack(field, axis=1) for field in zip(*polygons))
    directions = normals[..., ::-1] * [-1.0, 1.0]
    tails = (corners * directions).sum(axis=2, keepdims=True)
    heads = (np.roll(corners, -1, 0) * directions).sum(axis=2, keepdims=True)
    x, y = centres[..., 0], centres[..., 1]
    feet, heights = (v[..., :1] * x + v[..., 1:] * y for v in (directions, normals))
    first_t, last_t = tails - feet, heads - feet
    whole = np.maximum(heads - tails, 0.0)
    start = np.maximum([first_t, -last_t], 0.0)
    length = np.where(start > 0, whole, np.clip([last_t, -first_t], 0.0, whole))
    return offsets[..., None] - heights, start, length


def _segment_integrals(
    h: Floats, start: Floats, length: Floats, start_rise: Floats, distant: Bools
) -> Floats:
    """The integral of (1 − exp(−r²/2)) dθ along each segment.

    Quadrature covers only the span over which the exponential counts. Where the term 1 is not in
    the integrand it is added as an angle, unless the polygon is `distant`. `start_rise` is r² at
    the segment's start, less the square that `log_masses` takes out.
    """
    span = _NEGLIGIBLE_RISE / (start + np.hypot(start, math.sqrt(_NEGLIGIBLE_RISE)))
    span = np.minimum(length, span)
    along = span[:, None] * _NODES
    rise = along * (along + 2 * start[:, None])
    r_squared = (h * h + start * start)[:, None] + rise
    near = r_squared[:, 0] - rise[:, 0] < _NEAR_SQUARED
    values = -np.exp(-0.5 * (rise + start_rise[:, None]))
    values[near] = -np.expm1(-0.5 * r_squared[near])
    integral = h * span * ((values / np.maximum(r_squared, TINY)) @ _WEIGHTS)
    angle = _angle(h, np.where(near, start + span, start), np.where(near, length - span, length))
    return integral + np.where(distant, 0.0, angle)


def _angle(h: Floats, start: Floats, length: Floats) -> Floats:
    """The signed angle that a segment subtends at the centre."""
    distance = np.maximum(np.hypot(h, start), _LEAST_DISTANCE)
    h, start, length = h / distance, start / distance, length / distance
    return np.arctan2(h * length, 1 + start * length)
