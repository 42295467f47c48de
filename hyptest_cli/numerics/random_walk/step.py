"""The distribution of one step, as a sum of independent terms.

Its heaviest atoms are listed exactly, since a walk may land on a bound by them. All the rest is
called diffuse, and is given as points that lie closer together than the grid that will take them.
A continuous term's points are its quadrature nodes. Several terms are convolved on a finer grid.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.random_walk.masses import NEGLIGIBLE, NO_POINTS, Points
from hyptest_cli.numerics.random_walk.walk import too_long
from hyptest_cli.numerics.types import Floats

# Tuned: the atoms that are listed; the pairs of two such lists take a tenth of a second to sort.
_MOST_ATOMS = 1024
# Derived: sums that differ by only the order of their additions are this close.
SAME_SUM = 1e-12
# Tuned: the finer grid has at least this many nodes to each of the walk's; time against aliasing.
_FINER = 3
# Tuned: that grid is never finer than the walk's would be, were its bounds so many steps apart.
_RESOLVED = 3.0
# Derived: a likelihood ratio that is e^60 against its own state has a probability under 1e-26. So
# a term this far past the bounds, and past the other terms' medians, is not brought back by them.
_IRREVERSIBLE = 60.0
# Tuned: the multiplications in one convolution, a few seconds' worth, and the nodes of one term.
_MOST_PRODUCTS, _MOST_NODES = 3e10, 3e6
_MOST_PANELS = 3e5  # Tuned: up to four times so many take a few hundred megabytes


class NormalStep(NamedTuple):
    mean: float
    sd: float


class Summand(NamedTuple):
    """Its masses add up to 1."""

    atoms: Points
    continuous: Term  # with no atoms

    def nodes(self, spacing: float = math.inf, reach: float = 0.0) -> Points:
        """The continuous part, in panels no wider than `spacing` wherever it is within reach."""
        least, greatest = (end.clip(-reach, reach) for end in self.continuous.panel_ranges())
        matters = self.continuous.log_density.max(axis=1) > math.log(NEGLIGIBLE)
        if (greatest - least) @ matters > _MOST_PANELS * spacing:
            raise too_long()
        values, log_masses = self.continuous.narrowed(spacing, reach, math.log(NEGLIGIBLE)).nodes()
        return Points(values, np.exp(log_masses))

    @property
    def points(self) -> Points:
        return Points.joined(self.atoms, self.nodes())


class Step:
    def __init__(self, summands: Sequence[Summand]) -> None:
        self.summands = summands
        self._kept = cache(self._points_for)
        # For each summand: the listed atoms of the sum before it, its own, and what is not listed.
        self._stages: list[tuple[Points, Points, Points, Points]] = []
        self.atoms = Points(np.zeros(1), np.ones(1))
        for summand in summands:
            before, (own, unlisted) = self.atoms, _heaviest(summand.atoms)
            self.atoms, dropped = _heaviest(before.plus(own).merged(SAME_SUM))
            self._stages.append((before, own, unlisted, dropped))

    @cached_property
    def points(self) -> list[Points]:
        """Each summand, coarsely."""
        return [summand.points for summand in self.summands]

    @cached_property
    def all_atoms(self) -> Points | None:
        """The whole distribution, if it is a list of atoms."""
        if any(summand.continuous.has_panels for summand in self.summands):
            return None
        if len(self.summands) == 1:
            return self.summands[0].atoms
        is_whole = not any(len(rest.values) for stage in self._stages for rest in stage[2:])
        return self.atoms if is_whole else None

    def spread(self, reach: float) -> float:
        """Roughly the size of a step, where none counts as longer than `reach`."""
        squares = (p.masses @ p.values.clip(-reach, reach) ** 2 for p in self.points)
        return math.sqrt(sum(squares))

    def diffuse(self, spacing: float, reach: float) -> Points:
        """All but `atoms`, for a grid of this spacing that extends to ±`reach`."""
        if len(self.summands) == 1:
            return self._kept(_power_of_two(spacing), 2 * _power_of_two(reach))
        # Bounds that are close together, beside a step, need no finer a convolution.
        coarser = max(_RESOLVED * self.spread(_IRREVERSIBLE) / reach, 1.0)
        coarse = _power_of_two(spacing * coarser)
        points = self._kept(coarse, 2 * _power_of_two(max(reach, 1.0)))
        return (
            _spread_out(points, coarse / _FINER, spacing / _FINER, reach)
            if coarse > spacing
            else points
        )

    def _pull(self, side: int) -> float:
        """How far the summands can move a sum towards this side, to bring it back within reach."""
        extents = medians = 0.0
        for points in self.points:
            values, masses = points.where(np.isfinite(points.values)).merged(0.0)
            if len(values):
                extents += (side * values[masses > math.exp(-_IRREVERSIBLE)]).max(initial=0.0)
                medians += abs(values[masses.cumsum().searchsorted(masses.sum() / 2)])
        return min(extents, _IRREVERSIBLE + medians)

    def _points_for(self, spacing: float, reach: float) -> Points:
        if len(self.summands) == 1:
            return Points.joined(self.summands[0].nodes(spacing, reach), self._stages[0][2])
        limits = -reach - self._pull(1), reach + self._pull(-1)
        reach = max(-limits[0], limits[1])
        total = NO_POINTS
        for summand, (before, own, unlisted, dropped) in zip(self.summands, self._stages):
            diffuse = Points.joined(summand.nodes(spacing, reach), unlisted)
            total = Points.joined(
                dropped,
                _sum(before, diffuse, spacing / _FINER, limits),
                _sum(total, Points.joined(own, diffuse), spacing / _FINER, limits),
            )
        return total


def _power_of_two(x: float) -> float:
    """The greatest that is at most x, so that nearly equal grids share their points."""
    return 2.0 ** math.floor(math.log2(x))


def _spread_out(points: Points, width: float, spacing: float, reach: float) -> Points:
    """Within reach, each node of a coarse grid is spread evenly over its cell of this width."""
    is_near = np.abs(points.values) < reach + 2 * width
    nodes = 2 * (half := math.ceil(reach / width) + 4) + 1
    masses = points.where(is_near).on_grid(-half * width, width, nodes)
    fine = np.arange(-reach, reach + spacing, spacing)
    edges = (np.arange(nodes + 1) - half - 0.5) * width
    below = np.interp(fine, edges, np.r_[0.0, masses.cumsum()])
    above = np.interp(fine, edges, np.r_[masses[::-1].cumsum()[::-1], 0.0])
    # Each tail is a difference of its own small sums, or rounding would swamp a rare exit.
    rising = np.diff(below, prepend=0.0, append=masses.sum())
    falling = -np.diff(above, prepend=masses.sum(), append=0.0)
    values = np.r_[-np.inf, fine[:-1] + spacing / 2, np.inf]
    near = Points(values, np.where(np.r_[below < above, False], rising, falling))
    return Points.joined(near, points.where(~is_near))


def _heaviest(atoms: Points) -> tuple[Points, Points]:
    """Those that are listed, and the rest."""
    is_listed = np.zeros(len(atoms.values), bool)
    is_listed[np.argsort(-atoms.masses)[:_MOST_ATOMS]] = True
    return atoms.where(is_listed), atoms.where(~is_listed)


def _sum(one: Points, other: Points, spacing: float, limits: tuple[float, float]) -> Points:
    """The distribution of their sum, on a grid. A value past the limits is as good as infinite."""
    if not (len(one.values) and len(other.values)):
        return NO_POINTS
    (first, a, a_below, a_above), (second, b, b_below, b_above) = (
        _gridded(points, spacing, *limits) for points in (one, other)
    )
    if len(a) * len(b) > _MOST_PRODUCTS:
        raise too_long()
    masses = np.convolve(a, b)
    below = a_below * other.masses.sum() + (a.sum() + a_above) * b_below
    above = a_above * (b.sum() + b_above) + a.sum() * b_above
    values = (first + second + np.arange(len(masses))) * spacing
    return Points(np.r_[-np.inf, values, np.inf], np.r_[below, masses, above])


def _gridded(
    points: Points, spacing: float, low: float, high: float
) -> tuple[int, Floats, float, float]:
    """The first node's number and the masses from there on; then those below and above."""
    is_below, is_above = points.values < low, points.values > high
    near = points.where(~is_below & ~is_above & (np.abs(points.masses) > NEGLIGIBLE))
    far = points.masses[is_below].sum(), points.masses[is_above].sum()
    if not len(near.values):
        return 0, np.zeros(1), far[0], far[1]
    first = math.floor(near.values.min() / spacing) - 2
    nodes = math.floor(near.values.max() / spacing) + 4 - first
    if nodes > _MOST_NODES:
        raise too_long()
    return first, near.on_grid(first * spacing, spacing, nodes), far[0], far[1]
