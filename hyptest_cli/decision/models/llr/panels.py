"""A function of one continuous observation y, laid out as the panels of a convolution `Term`.

The method is adaptive piecewise Chebyshev interpolation. The line is first cut at the knots, the
points at which some density is not analytic. Each stretch starts as the intervals of a `Grid`, and
an interval is halved until polynomials fit the function and every state's log density on it. The
test of a fit is the usual heuristic: the last two Chebyshev coefficients are negligible.

A density may be singular at a knot, so y is measured from the nearest knot, which lets floats come
as close to it as they can to 0. An interval whose ends differ by more than a factor 2 is laid out
in the log of that distance, in which a power-law singularity or tail is smooth.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.models.scalar.grid import Grid
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.convolution.term import LOG_FLOOR, NODES, misfit
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: a value past this is as good as infinite. Its square, times any draws, is still a float.
EFFECTIVELY_INFINITE = 1e70

# Tuned: the intervals that may wait to be halved; time against irregular functions.
_MAX_PENDING = 20_000
# Derived: the least and greatest distances from a knot, just inside the range of floats.
_NEAREST, _FARTHEST = 1e-305, 1e305
# Derived: a smooth density has less than a rounding error of mass within this many scales.
_NEAREST_IF_SMOOTH = 1e-18
# Tuned: the relative rounding of y, with a margin, and the narrowest interval relative to y.
_Y_ROUNDING, _NARROWEST = 1e-14, 1e-13
# Tuned: the rounding of a log density is taken as the first times the second plus its own size.
_LOG_ROUNDING, _LOG_ROUNDING_OFFSET = 3e-14, 10
# Tuned: the misfit allowed, relatively in the function and absolutely in a log density; panels
# against the error that many draws add up.
_VALUE_MISFIT, _DENSITY_MISFIT = 1e-10, 1e-9

# What is summed. It takes the distributions and y, both measured from a knot, and then the knot.
type Function = Callable[[Sequence[Scalar], Floats, float], Floats]


class Points(NamedTuple):
    """The function at some values of y, and each state's log probability or log density there.

    `values` is (atoms,) or (panels, ORDER), and `log_weights` has a further axis for the states.
    """

    values: Floats
    log_weights: Floats

    def rows(self, chosen: Bools) -> Points:
        return Points(self.values[chosen], self.log_weights[chosen])


def no_panels(states: int) -> Points:
    return Points(np.empty((0, len(NODES))), np.empty((0, len(NODES), states)))


def joined(parts: Sequence[Points]) -> Points:
    return Points(*(np.concatenate(column) for column in zip(*parts)))


def evaluate(
    distributions: Sequence[Scalar], function: Function, y: Floats, knot: float = 0.0
) -> Points:
    # The base class gives true log densities, where an override may drop a constant.
    log_densities = Distribution.log_likelihoods(distributions, y.ravel())
    log_densities = log_densities.reshape(*y.shape, len(distributions))
    return Points(function(distributions, y, knot), log_densities)


def panels_by_stretch(distributions: Sequence[Scalar], function: Function) -> list[Points]:
    """The panels of each stretch between knots, on which all the densities are analytic."""
    knots = sorted({knot for dist in distributions for knot in dist.knots()})
    if not knots:
        bulks = [bulk for dist in distributions for bulk in dist.centres_and_scales()]
        nearest = _NEAREST_IF_SMOOTH * min(scale for _, scale in bulks)
        sides = _around(distributions, function, bulks[0][0], (-math.inf, math.inf), nearest)
        return [joined(sides)]
    midpoints = [-math.inf, *(a / 2 + b / 2 for a, b in pairwise(knots)), math.inf]
    stretches: list[list[Points]] = [[]]
    for knot, limits in zip(knots, pairwise(midpoints)):
        left, right = _around(distributions, function, knot, limits, _NEAREST)
        stretches[-1].append(left)
        stretches.append([right])
    return [joined(stretch) for stretch in stretches]


def _around(
    distributions: Sequence[Scalar],
    function: Function,
    knot: float,
    limits: tuple[float, float],
    nearest: float,
) -> list[Points]:
    """The panels to the left of a knot and to its right, from `nearest` out to the limits."""
    centred = [dist.shifted(-knot) for dist in distributions] if knot else distributions
    y = Grid(centred).points.y
    sides = []
    for side, farthest in ((-1, knot - limits[0]), (1, limits[1] - knot)):
        distances = np.sort(side * y[(side * y > nearest) & (side * y < farthest)])
        if len(distances):
            edges = np.concatenate([[nearest], distances[::2], [min(farthest, _FARTHEST)]])
            sides.append(_fitted_panels(centred, function, knot, side, edges))
        else:
            sides.append(no_panels(len(distributions)))
    return sides


def _fitted_panels(
    distributions: Sequence[Scalar], function: Function, knot: float, side: int, edges: Floats
) -> Points:
    """Halve the intervals between these distances from the knot until polynomials fit."""
    low, high, done = edges[:-1], edges[1:], []
    while len(low):
        in_logs = high > 2 * low
        length = np.where(in_logs, np.log(high) - np.log(low), high - low)[:, None]
        distance = np.where(
            in_logs[:, None],
            np.exp(np.log(low)[:, None] + length * NODES),
            low[:, None] + length * NODES,
        )
        values, log_densities = evaluate(distributions, function, side * distance, knot)
        log_jacobian = np.log(length) + np.where(in_logs[:, None], np.log(distance), 0.0)
        panels = Points(values, log_densities + log_jacobian[..., None])
        matters = panels.log_weights.max(axis=1) > LOG_FLOOR
        settled = _fits(panels, matters, _Y_ROUNDING * high / (high - low))
        settled |= high - low < _NARROWEST * high
        done.append(panels.rows(settled & matters.any(axis=1)))
        middle = np.where(in_logs, np.sqrt(low) * np.sqrt(high), low / 2 + high / 2)[~settled]
        low, high = np.append(low[~settled], middle), np.append(middle, high[~settled])
        if len(low) > _MAX_PENDING:
            raise ComputationError("the likelihood ratio is too irregular to convolve.")
    return joined(done)


def _fits(panels: Points, matters: Bools, y_rounding: Floats) -> Bools:
    """Whether polynomials fit on each panel.

    `matters` is (panels, states), and marks where a state has any mass to fit. `y_rounding` is the
    rounding of y as a share of the panel's width, which no fit can improve on.
    """

    def is_polynomial(rows: Floats, tolerance: Floats) -> Bools:
        error = misfit(rows)
        return np.isfinite(error) & (error <= tolerance + y_rounding * np.ptp(rows, axis=1))

    values, sizes = panels.values, np.abs(panels.values).min(axis=1)
    log_density_size = np.abs(panels.log_weights.max(axis=2)).max(axis=1)
    rounding = _LOG_ROUNDING * (_LOG_ROUNDING_OFFSET + log_density_size)
    tolerance = rounding + _VALUE_MISFIT * (sizes + np.minimum(np.ptp(values, axis=1), 1.0))
    fits = (sizes > EFFECTIVELY_INFINITE) | is_polynomial(values, tolerance) | ~matters.any(axis=1)
    for state in range(matters.shape[1]):
        log_density = panels.log_weights[..., state]
        fits &= ~matters[:, state] | is_polynomial(log_density, _DENSITY_MISFIT + rounding)
    return fits
