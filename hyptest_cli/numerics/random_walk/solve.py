"""The choice of a method for a walk, and the control of its error.

A chain of counts is exact. The other two methods are run ever finer, until two successive answers
agree. Those of the grid are first extrapolated to a spacing of 0, as by Richardson.
"""

import math
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.random_walk.counts import Chain, Lattice
from hyptest_cli.numerics.random_walk.grid import Grid
from hyptest_cli.numerics.random_walk.normal import REFINEMENTS, normal_exits
from hyptest_cli.numerics.random_walk.step import NormalStep, Step
from hyptest_cli.numerics.random_walk.walk import LEAST_PROBABILITY, Barriers, Exits, too_long


class Method(NamedTuple):
    name: str
    accuracy: float  # relative, of each figure


CHAIN = Method("exact Markov chain of the count", 1e-8)
QUADRATURE = Method("the integral equation of the run, by Gauss-Legendre quadrature", 1e-8)
GRID = Method("the integral equation of the run, on a grid", 1e-4)
ROUGH = 1e-3  # Tuned: the coarsest grid of a discrete walk seldom errs by more, relatively

# Tuned: two answers must agree to this share of the accuracy, since a grid's error is irregular.
_AGREEMENT = 0.25
# Tuned: probabilities under the first of these need agree only to the second. No design asks for
# them, and a sweep that passes through them should not fail.
_REMOTE, _REMOTE_AGREEMENT = 1e-20, 0.01
# Tuned: the coarsest grid has this many cells, and at least so many to the size of a step. The
# finest takes Levinson's recursion a few seconds.
_LEAST_CELLS, _CELLS_PER_STEP, _MOST_CELLS = 96, 1.5, 40_000
# Tuned: those least cells, and the agreement, for a walk of atoms alone. Its error is the noise of
# blurred atoms, which more cells reduce far more cheaply than following lighter atoms does.
_OF_ATOMS = 1024, 0.5
# Tuned: the share at which an atom joins the coarsest grid, and its factor for each finer one.
_LIGHT, _LIGHTER = 1e-3, 0.2
_FEW_ATOMS = 8  # Tuned: a step of more raises that share in proportion, which bounds the work
# Derived: blurring counts this close together moves a bound, and so a log rate, by half as much.
_DENSE = GRID.accuracy
# Tuned: an offset is a multiple of a unit to within this share of a span, as small ratios round.
_SLIP = 1e-11
# Tuned: the atoms that a grid is fitted to, for which it may have one in so many more cells.
_FITTED_ATOMS, _CHOICES = 8, 3


class Walk:
    def __init__(self, step: Step | NormalStep) -> None:
        self.step = step
        self._known = cache(self._exits)

    @cached_property
    def size(self) -> float:
        """Of a step, up to about 1."""
        step = self.step
        return min(math.hypot(*step), 1.0) if isinstance(step, NormalStep) else step.spread(1.0)

    @cached_property
    def is_discrete(self) -> bool:
        """Whether its figures jump: it has only atoms, of which most by mass are listed."""
        step = self.step
        if isinstance(step, NormalStep) or any(s.continuous.has_panels for s in step.summands):
            return False
        return step.all_atoms is not None or bool(step.atoms.masses.sum() > 0.5)

    @cached_property
    def lattice(self) -> Lattice | None:
        if isinstance(self.step, NormalStep) or self.step.all_atoms is None:
            return None
        return Lattice.of(self.step.all_atoms)

    def method(self, barriers: Barriers) -> Method:
        if isinstance(self.step, NormalStep):
            return QUADRATURE
        is_feasible = self.lattice and Chain(self.lattice, barriers).is_feasible
        return CHAIN if is_feasible or self._aligned(barriers) else GRID

    def is_quick(self, barriers: Barriers) -> bool:
        """Whether it is a chain that a search can afford to solve at every trial."""
        is_small = self.lattice and Chain(self.lattice, barriers).is_quick
        return bool(is_small or self._aligned(barriers))

    def exits(self, barriers: Barriers) -> Exits:
        return self._known(barriers)

    def rough_exits(self, barriers: Barriers) -> Exits:
        """For a search: the first answer, unchecked. That of a grid errs by about `ROUGH`."""
        if isinstance(self.step, NormalStep):
            return normal_exits(self.step, barriers, REFINEMENTS[0])
        if self.is_quick(barriers):
            return self.exits(barriers)
        return next(_on_grids(self.step, barriers, math.inf if self.lattice else self._light))[1]

    def _exits(self, barriers: Barriers) -> Exits:
        step, method = self.step, self.method(barriers)
        if isinstance(step, NormalStep):
            return _settled((normal_exits(step, barriers, each) for each in REFINEMENTS), method)
        if self.lattice and method is CHAIN:
            chain = Chain(self.lattice, barriers)
            return chain.exits() if chain.is_quick else (self._aligned(barriers) or chain).exits()
        cells, agreement = _OF_ATOMS if self.is_discrete else (_LEAST_CELLS, _AGREEMENT)
        answers = _extrapolated(_on_grids(step, barriers, self._light, cells))
        return _settled(answers, method, agreement)

    @cached_property
    def _light(self) -> float:
        """The share at which an atom joins the coarsest grid.

        Blurring it misplaces little more than the heaviest of its next steps, so where those are
        light or many it joins sooner. On a lattice, though, all are misplaced the same way.
        """
        assert isinstance(self.step, Step)
        if self.lattice:
            return math.inf if self.lattice.span <= _DENSE else _LIGHT
        heaviest = float(self.step.atoms.masses.max(initial=0.0))
        many = len(self.step.atoms.masses) / _FEW_ATOMS
        return _LIGHT * max(0.5 / heaviest, many, 1.0) if heaviest else math.inf

    def _aligned(self, barriers: Barriers) -> Grid | None:
        """If all sums are multiples of one unit, the grid of those multiples, which is exact.

        Any other grid would put each bound up to half a unit out, however fine it was.
        """
        if isinstance(self.step, NormalStep) or not self.lattice or barriers.most_steps:
            return None
        if not (unit := self.lattice.unit(_SLIP)):
            return None
        first, last = math.floor(barriers.low / unit) + 1, math.ceil(barriers.high / unit) - 1
        if not 0 < (cells := last - first + 1) <= _MOST_CELLS:
            return None
        return Grid(self.step, Barriers((first - 0.5) * unit, (last + 0.5) * unit), cells, math.inf)


def _on_grids(
    step: Step, barriers: Barriers, light: float, fewest: int = _LEAST_CELLS
) -> Iterator[tuple[int, Exits]]:
    # A power of 2, so that the cells do not change with every small move of a bound.
    wanted = max(_CELLS_PER_STEP * barriers.width / step.spread(barriers.width), fewest)
    least = 1 << math.ceil(math.log2(wanted))
    if 4 * least > _MOST_CELLS:
        raise too_long()
    while least <= _MOST_CELLS:
        cells = _fitting_atoms(step, barriers.width, least)
        yield cells, Grid(step, barriers, cells, light).exits()
        least, light = 2 * least, light * _LIGHTER


def _fitting_atoms(step: Step, width: float, least: int) -> int:
    """A number of cells, a little over the least, at which the atoms nearly fall on nodes.

    Atoms of opposite signs carry the edge of the walk's density from a bound and back to it. Each
    blurs that edge by its distance from a node, and the error is of the first order in that blur.
    """
    values, masses = step.atoms.where(np.abs(step.atoms.values) < width)
    heaviest = np.argsort(-masses)[:_FITTED_ATOMS]
    choices = np.arange(least, least + least // _CHOICES)
    places = np.outer(choices / width, values[heaviest])
    return int(choices[(np.abs(places - places.round()) @ masses[heaviest]).argmin()])


def _extrapolated(answers: Iterable[tuple[int, Exits]]) -> Iterator[Exits]:
    """The error falls as the square of the number of cells."""
    for (few, coarse), (many, fine) in pairwise(answers):
        change = np.subtract(fine, coarse)
        yield Exits(*(fine + change / ((many / few) ** 2 - 1)).tolist())


def _settled(answers: Iterable[Exits], method: Method, agreement: float = _AGREEMENT) -> Exits:
    for coarse, fine in pairwise(map(np.array, answers)):
        share = np.where(fine < _REMOTE, _REMOTE_AGREEMENT, agreement * method.accuracy)
        if (np.abs(fine - coarse) <= share * fine + LEAST_PROBABILITY).all():
            p_low, p_high = fine[:2].clip(0.0, 1.0).tolist()
            return Exits(p_low, p_high, max(float(fine[2]), 1.0))
    raise ComputationError(
        f"the run of this test cannot be computed to {method.accuracy:g}: the log likelihood ratio "
        "has finer structure than the grid resolves. Slightly different bounds may avoid it."
    )
