"""The probabilities of a region bounded by conics under several Gaussians, by iterated integration.

The region is where one weighted Gaussian, its owner, is larger than all the others. Under any
Gaussian, u is x standardised, and v is y standardised by its mean and sd given x. So u and v are
independent standard normals.

Given x, y is normal, so the probability of a slice of the region is a sum of differences of normal
tails. That is integrated against the density of x by adaptive Gauss-Legendre quadrature. No term
is negative, so small probabilities keep their relative accuracy.

The first panels end at the region's breakpoints: the x of each corner and vertical tangent of its
boundary. Between them the integrand is analytic. At a vertical tangent it behaves like a square
root, which a change of variable removes (see `_Panels`).

A panel is halved while the last two Legendre coefficients of the integrand are too large. It is
also halved while an edge of the region is so steep that its v moves by more than 3 from one node to
the next, with enough probability at stake. Such an edge is "unseen": it can cross the Gaussian's
bulk between two nodes, and leave no sign in the values at either. Both tests are estimates, not
bounds, so the caller should check that the probabilities of all regions sum to one.

Gaussians share panels, since finding the slices is the costly part. The unit of work is a pair of
a panel and a Gaussian whose integral over it has not yet converged.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import leggauss, legvander

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.gaussian_mass.conics import Region, WeightedGaussians
from hyptest_cli.numerics.gaussian_mass.normal_intervals import density, normal_interval
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: a higher order needs fewer halvings, but costs more on each panel.
_ORDER = 28
_ROOTS, _WEIGHTS = leggauss(_ORDER)
# On [0, 1]. The two ends carry no weight: they serve only `_has_unseen_edge`.
_NODES = np.concatenate([[0.0], (_ROOTS + 1) / 2, [1.0]])
# From values at the inner nodes to integrals against P₀ and the last two Legendre polynomials.
_PROJECTIONS = legvander(_ROOTS, _ORDER - 1)[:, [0, -2, -1]] * _WEIGHTS[:, None] / 2

# Tuned: the error allowed of one panel, relative to the whole integral. It is a hundredth of the
# accuracy that is stated for the result.
_TOLERANCE = 1e-10
# Derived: no error need be under 1% of the probability that is left out beyond `reach`, about
# exp(−reach²/2). So the tolerance is taken of at least this multiple of it.
_LEAST_TOTAL = 1e8
# Tuned: limits the memory and time of an integral that does not converge.
_MOST_PAIRS = 100_000
# Derived: floats cannot place distinct nodes on a panel narrower than this, relative to x or in τ.
_LEAST_WIDTH, _LEAST_STEP = 1e-14, 1e-15
# Tuned: the end nodes lie this share of a step inside the interval, because a slice exactly on a
# breakpoint could be that of either side.
_INSET = 1e-5
# Tuned: the widest first panel, in sds of a Gaussian that it serves, and the ratio of the panels
# that grow away from the region's owner. Wider ones would only be halved again.
_WIDEST_PANEL, _GRADING = 8, 4.0
# Tuned: an edge that moves by more sds than this between neighbouring nodes is not resolved.
_LONGEST_MOVE = 3


class _Panels(NamedTuple):
    """Parts of the intervals [low, low + width], in the variable τ of x = low + width·sin²(πτ/2).

    A square root in x at either end of an interval is analytic in τ. Panel k covers τ from
    `start[k]` to `start[k] + step`.
    """

    low: Floats
    width: Floats
    start: Floats
    step: float

    def nodes(self) -> tuple[Floats, Floats]:
        """x, and its derivative by the panel's own variable in [0, 1], as (panels, nodes)."""
        tau, inset = self.start[:, None] + self.step * _NODES, _INSET * self.step
        angle, width = math.pi / 2 * np.clip(tau, inset, 1 - inset), self.width[:, None]
        jacobian = width * np.sin(2 * angle) * (math.pi / 2 * self.step)
        return self.low[:, None] + width * np.sin(angle) ** 2, jacobian

    def halves(self, chosen: Ints) -> _Panels:
        """The first halves of the chosen panels, followed by their second halves."""
        low, width = np.tile(self.low[chosen], 2), np.tile(self.width[chosen], 2)
        start = np.append(self.start[chosen], self.start[chosen] + self.step / 2)
        return _Panels(low, width, start, self.step / 2)


def masses(region: Region, gaussians: WeightedGaussians, reach: float, exhaustive: bool) -> Floats:
    """The region's probability under each Gaussian, whose weight is ignored.

    What lies more than `reach` sds from a mean may be left out. `exhaustive` is passed on to
    `Region.breakpoints`. The region's owner should be standard normal, which sets the scale.
    """
    # Pair k is of the panel `panel[k]` and the Gaussian `gaussian[k]`.
    panels, panel, gaussian = _first_panels(region, gaussians, reach, exhaustive)
    least_total = math.exp(-(reach**2) / 2) * _LEAST_TOTAL
    totals = np.zeros(len(gaussians.x))
    while len(panel):
        if len(panel) > _MOST_PAIRS:
            raise ComputationError("the integral over a decision's region did not converge.")
        x, jacobian = panels.nodes()
        lows, highs = (ends.reshape(*x.shape, -1)[panel] for ends in region.slices(x.ravel()))
        paired = gaussians.take(gaussian[:, None, None])
        u, v_low = paired.standardised(x[panel, :, None], lows)  # (pairs, nodes, intervals)
        _, v_high = paired.standardised(x[panel, :, None], highs)
        u = u[..., 0]
        on_slice = normal_interval(v_low, v_high, (highs - lows) / paired.sd_y).sum(axis=2)
        integrand = density(u) * on_slice * jacobian[panel] / paired.sd_x[..., 0]
        projections = integrand[:, 1:-1] @ _PROJECTIONS
        integral, error = projections[:, 0], np.abs(projections[:, 1:]).sum(axis=1)

        estimates = totals + np.bincount(gaussian, integral, len(totals))
        allowed = _TOLERANCE * np.maximum(estimates, least_total)[gaussian]
        edges = np.concatenate([v_low, v_high], axis=2)
        split = (error > allowed) | _has_unseen_edge(edges, u, reach, allowed)
        divisible = x[:, -1] - x[:, 0] > _LEAST_WIDTH * np.abs(x[:, 0])
        split &= divisible[panel] & (panels.step > _LEAST_STEP)
        totals += np.bincount(gaussian[~split], integral[~split], len(totals))

        chosen, panel = np.unique(panel[split], return_inverse=True)
        panels, gaussian = panels.halves(chosen), np.tile(gaussian[split], 2)
        panel = np.append(panel, panel + len(chosen))
    return totals


def _first_panels(
    region: Region, gaussians: WeightedGaussians, reach: float, exhaustive: bool
) -> tuple[_Panels, Ints, Ints]:
    """The panels that meet the region, and the pairs of one of them and a Gaussian within reach."""
    # Each Gaussian has a grid. Its spacing is a power of two, so that similar ones share points.
    spacing = 2.0 ** np.floor(np.log2(_WIDEST_PANEL * gaussians.sd_x))
    first = np.floor((gaussians.x - reach * gaussians.sd_x) / spacing)
    last = np.floor((gaussians.x + reach * gaussians.sd_x) / spacing)
    most_points = 4 * reach / _WIDEST_PANEL + 2
    grids = np.minimum(first + np.arange(most_points)[:, None], last + 1) * spacing
    # Under a far wider Gaussian, the region's own features must not fall between two nodes.
    distances = _GRADING ** np.arange(1, math.log(max(spacing.max() / _GRADING, 1.0), _GRADING))
    graded = region.owner.x + np.append(distances, -distances)
    cuts = np.unique(np.concatenate([grids.ravel(), graded, region.breakpoints(exhaustive)]))
    cuts = cuts[np.append(True, np.diff(cuts) > _LEAST_WIDTH * np.abs(cuts[1:]))]

    low, width = cuts[:-1], np.diff(cuts)
    middle = low + width / 2
    needed = (middle[:, None] > grids[0]) & (middle[:, None] < grids[-1])  # (panels, gaussians)
    lows, _ = region.slices(middle)
    needed[np.isnan(lows[:, 0])] = False
    used = needed.any(axis=1)
    panel, gaussian = np.nonzero(needed[used])
    return _Panels(low[used], width[used], np.zeros(used.sum()), 1.0), panel, gaussian


def _has_unseen_edge(edges: Floats, u: Floats, reach: float, allowed: Floats) -> Bools:
    """For each pair, whether steep edges may hide more probability between nodes than `allowed`.

    `edges` holds the v of the intervals' ends, (pairs, nodes, ends), and `u` is (pairs, nodes). The
    probability at stake is taken as the gap between two nodes times the largest density that the
    edge passes on its way.
    """
    edges = np.clip(edges, -reach, reach)
    same_intervals = np.diff(np.isnan(edges).sum(axis=2), axis=1) == 0
    steep = (np.abs(np.diff(edges, axis=1)) > _LONGEST_MOVE) & same_intervals[..., None]
    pair, node, end = np.nonzero(steep)
    before, after = edges[pair, node, end], edges[pair, node + 1, end]
    least_square = np.where(before * after > 0, np.minimum(before * before, after * after), 0.0)
    position, gap = u[pair, node], u[pair, node + 1] - u[pair, node]
    at_stake = gap * np.exp(-0.5 * (least_square + position * position))
    return np.bincount(pair, at_stake, len(allowed)) > allowed
