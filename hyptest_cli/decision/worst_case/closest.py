"""The values at which two states are most alike, which are usually the least favorable ones.

Two distributions are compared by their log densities at a few fixed observations, and the sum of
the squared differences is made least: first on a lattice, then by Gauss-Newton steps within the
ranges. This is only a first guess, which the exchange method checks. But if the sum reaches zero,
and no test tells the two apart, the ranges overlap: the states can have one distribution.
"""

from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.parameters import Point
from hyptest_cli.decision.weights import ratio_test
from hyptest_cli.decision.worst_case.judging import RangedModels
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.numerics.types import Floats

_LATTICE = np.linspace(0, 1, 9).tolist()
_DRAWS = 6  # Tuned: from each state at each end and the middle of its ranges
_LEAST_LOG_DENSITY = -1e6  # stands for −inf, so that differences stay finite
_MOST_STEPS = 60  # Tuned: where the ranges overlap, five are usually enough
_MOST_HALVINGS = 12  # Tuned: of a step that overshoots
_FLAT_RATIO, _LEAST_STATED = 1e-7, 1e-30  # Derived: within the accuracy that the manual states
_DIFFERENCE = 1e-7  # Derived: of a range, about the square root of the rounding
_SAME = 1e-10  # Tuned: log densities that differ by no more, relatively, are of one distribution


class Pair(NamedTuple):
    first: Point
    second: Point
    are_identical: bool


def closest(models: RangedModels, one: int, other: int) -> Pair:
    rng, states = np.random.default_rng(0), (one, other)
    sources = [models.at(k, point) for k in states for point in models.lattice(k, (0, 0.5, 1))]
    y = np.concatenate([source.draw(rng, _DRAWS) for source in sources])
    size = len(models.parameters.ranges_of(one))

    def profile(state: int, point: Point) -> Floats:
        return np.clip(
            models.at(state, point).log_density(y), _LEAST_LOG_DENSITY, -_LEAST_LOG_DENSITY
        )

    def points(shares: Floats) -> tuple[Point, Point]:
        point = models.parameters.point
        return point(one, shares[:size].tolist()), point(other, shares[size:].tolist())

    def residual(shares: Floats) -> Floats:
        return np.subtract(*map(profile, states, points(shares)))

    lattices = [models.lattice(state, _LATTICE) for state in states]
    a, b = (np.array([profile(k, point) for point in own]) for k, own in zip(states, lattices))
    i, j = np.unravel_index(np.linalg.norm(a[:, None] - b, axis=2).argmin(), (len(a), len(b)))
    shares = np.array([*models.shares(one, lattices[0][i]), *models.shares(other, lattices[1][j])])
    now, same = residual(shares), _SAME * (1 + np.abs(np.where(a[i] > _LEAST_LOG_DENSITY, a[i], 0)))
    for _ in range(_MOST_STEPS if len(shares) else 0):
        steps = np.diag(np.where(shares < 0.5, _DIFFERENCE, -_DIFFERENCE))
        slopes = np.array([(residual(shares + step) - now) / step.sum() for step in steps]).T
        downhill = -now @ slopes
        slopes[:, ((shares == 0) & (downhill < 0)) | ((shares == 1) & (downhill > 0))] = 0.0
        step = np.linalg.lstsq(slopes, -now, rcond=10 * _DIFFERENCE)[0]
        tries = (np.clip(shares + step / 2**k, 0, 1) for k in range(_MOST_HALVINGS))
        moves = (moved for moved in tries if (moved != shares).any())
        gap = np.linalg.norm(now)
        better = next((moved for moved in moves if np.linalg.norm(residual(moved)) < gap), None)
        if better is None:
            break
        shares, now = better, residual(better)
    first, second = points(shares)
    pair = [models.at(one, first), models.at(other, second)]
    return Pair(first, second, bool((np.abs(now) <= same).all()) and _are_identical(models, pair))


def _are_identical(models: RangedModels, pair: list[Distribution]) -> bool:
    """Whether the likelihood ratio is 1 everywhere, and not only at the likely observations."""
    model = models.model(pair)
    for null in (0, 1):
        test = ratio_test(max(model.accuracy, _FLAT_RATIO), null)
        if model.partition(test).rule([0, 1]).confusion[1, 1 - null] > _LEAST_STATED:
            return False
    return True
