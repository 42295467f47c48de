"""The probability that a standard normal vector lies in a convex polytope, by importance sampling.

The polytope is the set with normal·x ≤ offset for each face. Most of its probability lies near its
point nearest to the normal's centre. The faces that meet at that point are satisfied by
construction, with the separation of variables of Genz (1992): on orthonormal axes chosen so that
face k involves only the first k of them, each coordinate in turn is drawn from a truncated, nearly
normal distribution.

The mean of each is shifted towards where the later faces will need it, as in Botev (2017). He
solves for the minimax shifts; here they come from the Lagrange multipliers of the nearest point,
which is cheaper. A draw's weight is the normal density over the density that it was drawn from, or
0 if any other face rejects it. The mean weight is unbiased whatever the shifts and the chosen
faces, which affect only the variance.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
lazy from scipy.optimize import nnls

from hyptest_cli.numerics.special.normal import LOG_ROOT_TAU
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: each face that is satisfied by construction lowers the variance and slows every draw.
_MOST_AXES = 8
# Derived: a face this many sds away is as good as infinitely far, since exp(−1e6 / 2) is 0.
_REMOTE = 1e3
# Tuned: later faces are moved outwards by up to this many sds when the nearest point is sought. Of
# more faces through one corner than are needed to fix it, the first are then chosen.
_TIE_BREAK = 1e-4
# Tuned: a normal whose squared distance from the span of the earlier ones is below this gets no
# axis, which rounding would spoil.
_DEPENDENT = 1e-6
# Tuned: how far outside a face rounding may put a point, in sds, in double and single precision.
_DOUBLE_SLACK, _SINGLE_SLACK = 1e-9, 1e-5
# Tuned: ten times scipy's default, in iterations for each face.
_NNLS_ITERATIONS = 30
# Tuned: how many numbers are compared at once, so that they stay in the processor's cache.
_BLOCK_SIZE = 2**17
# Tuned: a and b of `_draw_above`, whose log odds then rise within 15% of the normal's up to 6 sds.
_LINEAR, _QUADRATIC = 1.4, 0.35
# Derived: a bound further below than this cuts off under 1e-23, and its tail would underflow.
_LEAST_BOUND = -10.0

type _Singles = NDArray[np.float32]  # the draws are good to 1e-6, far inside their standard errors


class Proposals(NamedTuple):
    """How to sample one polytope under normals at several centres. Each has axes of its own."""

    offsets: Floats  # (centres, faces): the faces' offsets from each centre
    faces: Ints  # (centres, axes): the face that bounds each axis from below, or −1 if unused
    loadings: Floats  # (centres, faces, axes): the component of each normal on each axis
    shifts: Floats  # (centres, axes): the mean of each coordinate before truncation

    def take(self, centres: Ints) -> Proposals:
        return Proposals._make(field[centres] for field in self)


def build_proposals(normals: Floats, offsets: Floats) -> Proposals:
    """From unit normals (faces, dimensions) and offsets (centres, faces), the preferred face first.

    The axes come from Gram-Schmidt on the normals, in descending order of their multipliers λ. The
    nearest point is −Σ λ·normal, and an axis is shifted by the part of that due to later faces.
    """
    offsets, cosines = offsets.clip(-_REMOTE, _REMOTE), normals @ normals.T
    multipliers = _multipliers(normals, cosines, offsets + np.linspace(0, _TIE_BREAK, len(normals)))
    axes = min(int((multipliers > 0).sum(axis=1).max(initial=0)), _MOST_AXES)
    faces, centres = np.argsort(-multipliers, axis=1)[:, :axes], np.arange(len(offsets))
    multipliers = np.take_along_axis(multipliers, faces, 1)
    loadings, shifts = np.zeros((*offsets.shape, axes)), np.zeros(faces.shape)
    for axis, face in enumerate(faces.T):
        earlier = loadings[centres, face]
        # The product of every normal with the part of this one that the earlier axes leave.
        residual = cosines[face] - (loadings @ earlier[..., None])[..., 0]
        squared_length = residual[centres, face]
        used = (multipliers[:, axis] > 0) & (squared_length > _DEPENDENT)
        loadings[used, :, axis] = -residual[used] / np.sqrt(squared_length[used, None])
        shifts -= earlier * (multipliers[:, axis] * used)[:, None]
        faces[~used, axis] = -1
    return Proposals(offsets, faces, loadings, shifts)


def _multipliers(normals: Floats, cosines: Floats, offsets: Floats) -> Floats:
    """Each face's Lagrange multiplier at the point nearest to each centre, as (centres, faces).

    Usually that point is the projection onto the most violated face. Otherwise this is least
    distance programming, which Lawson and Hanson (1995) reduce to non-negative least squares.
    """
    multipliers, centres = np.zeros(offsets.shape), np.arange(len(offsets))
    most_violated = offsets.argmin(axis=1)
    distances = np.maximum(-offsets[centres, most_violated], 0.0)
    multipliers[centres, most_violated] = distances
    clearance = (distances[:, None] * cosines[most_violated] + offsets).min(axis=1)
    target = np.append(np.zeros(normals.shape[1]), -1.0)
    for centre in np.flatnonzero(clearance < -_DOUBLE_SLACK):
        system = np.vstack([normals.T, offsets[centre]])
        solution, _ = nnls(system, target, maxiter=_NNLS_ITERATIONS * len(normals))
        scale = 1 + offsets[centre] @ solution  # 1 / (1 + distance²), or 0 for an empty polytope
        if scale > _REMOTE**-2:
            multipliers[centre] = solution / scale
    return multipliers


def draw_estimates(normals: Floats, proposals: Proposals, rng: Generator, count: int) -> Floats:
    """For each centre, `count` independent and unbiased estimates of its probability.

    All centres start from the same standard normal vectors, and replace only the coordinates on
    their own axes. So the vectors are multiplied by the normals once.
    """
    faces = proposals.faces
    centres, axes = len(faces), int(np.flatnonzero((faces >= 0).any(axis=0)).max(initial=-1)) + 1
    offsets, loadings, shifts = (
        values.astype(np.float32)
        for values in (proposals.offsets, proposals.loadings[..., :axes], proposals.shifts)
    )
    vectors = rng.standard_normal((normals.shape[1], count), dtype=np.float32)
    projections = normals.astype(np.float32) @ vectors
    original, z = np.zeros((2, centres, axes, count), dtype=np.float32)  # before and after
    log_weights = np.zeros((centres, count), dtype=np.float32)
    for axis in range(axes):
        rows = np.flatnonzero(faces[:, axis] >= 0)
        face, shift = faces[rows, axis], shifts[rows, axis, None]
        earlier, loading = loadings[rows, face, None, :axis], loadings[rows, face, axis, None]
        along, room = projections[face], offsets[rows, face, None]
        if axis:
            along = along - (earlier @ original[rows, :axis])[:, 0]
            room = room - (earlier @ z[rows, :axis])[:, 0]
        original[rows, axis] = along / loading
        uniform = rng.random((len(rows), count), dtype=np.float32)
        drawn, log_density = _draw_above(room / loading - shift, uniform)  # as the loading is < 0
        z[rows, axis] = drawn = drawn + shift
        log_weights[rows] -= drawn * drawn / 2 + LOG_ROOT_TAU + log_density
    log_weights[_is_outside(offsets, loadings, projections, z - original)] = -np.inf
    return np.exp(log_weights, dtype=float)


def _draw_above(least: _Singles, uniform: _Singles) -> tuple[_Singles, _Singles]:
    """Draws from a nearly normal distribution truncated below, and their log density.

    Its upper tail is 1 / (1 + exp(g)), with the log odds g = z (a + b|z|). That is inverted by a
    square root, several times faster than the normal's own. With b < 1/2 its tails are the heavier,
    so the weights are bounded.
    """
    least = np.maximum(least, _LEAST_BOUND)
    log_odds = least * (_LINEAR + _QUADRATIC * np.abs(least))
    log_least_tail = np.minimum(-log_odds, 0) - np.log1p(np.exp(-np.abs(log_odds)))
    log_share = np.log(1 - uniform)
    log_tail = log_least_tail + log_share
    log_below = np.log(-np.expm1(log_tail))
    log_odds = log_below - log_tail
    slope = np.sqrt(_LINEAR**2 + 4 * _QUADRATIC * np.abs(log_odds))
    return 2 * log_odds / (_LINEAR + slope), np.log(slope) + log_below + log_share


def _is_outside(
    offsets: _Singles, loadings: _Singles, projections: _Singles, moves: _Singles
) -> Bools:
    """For each centre and draw, whether projection + loadings·move > offset for some face."""
    centres, _, count = moves.shape
    left = np.concatenate([-loadings, offsets[..., None] + _SINGLE_SLACK], axis=2)
    right = np.concatenate([moves, np.ones((centres, 1, count), dtype=np.float32)], axis=1)
    step = _BLOCK_SIZE // projections.size + 1
    blocks = (slice(start, start + step) for start in range(0, centres, step))
    outside = np.empty((centres, count), dtype=bool)
    for block in blocks:
        outside[block] = (left[block] @ right[block] < projections).any(axis=1)
    return outside
