"""A walk of any steps, on a grid.

The interval between the bounds is cut into equal cells, and the step is moved onto their centres
(`masses.py`). The walk is then a Markov chain, as in Brook and Evans (1972), whose matrix is
constant along each diagonal. Levinson's recursion solves such equations in a time that grows as the
square of the cells. The error falls as the square of their width, and comes from the bounds.

A grid would blur an atom across a bound, with an error that does not fall so. Paths made of atoms
alone are therefore followed exactly, until they take a diffuse step or become too light to matter
singly. Only then do they join the grid.
"""

from collections.abc import Iterator
from itertools import count

import numpy as np
lazy from scipy.linalg import solve_toeplitz

from hyptest_cli.numerics.random_walk.masses import Kernel, Points
from hyptest_cli.numerics.random_walk.step import SAME_SUM, Step
from hyptest_cli.numerics.random_walk.walk import Barriers, Exits, too_long, total_of
from hyptest_cli.numerics.types import Floats

# Derived: nodes kept beyond each bound. A point inside is shared with two; the last is the rest.
_MARGIN = 3
# Tuned: an atom is weighed against all that has visited its part of the interval, of so many. One
# on the way to a rare exit then counts as much as one near the start.
_PARTS = 32
# Tuned: the work allowed to one walk, a few seconds' worth: in multiplications, of which a call to
# numpy costs so many; and in atoms sorted, of which a step costs at least so many.
_MOST_WORK, _CALL = 5e10, 1e5
_MOST_ATOMS, _ATOMS_PER_STEP = 3e7, 1000

_EXITS = np.array([-np.inf, np.inf])


class Grid:
    """An atom joins the grid when it is under `light` times the mass that has visited its part."""

    def __init__(self, step: Step, barriers: Barriers, cells: int, light: float) -> None:
        self.step, self.barriers, self.cells, self.light = step, barriers, cells, light
        self.spacing = barriers.width / cells
        self.origin = barriers.low + (0.5 - _MARGIN) * self.spacing
        self.nodes = cells + 2 * _MARGIN
        reach = self.nodes * self.spacing
        diffuse, atoms = (
            points.on_grid(-reach, self.spacing, 2 * self.nodes + 1)
            for points in (step.diffuse(self.spacing, reach), step.atoms)
        )
        self.moves = diffuse + atoms
        self.diffuse = Kernel.of(diffuse, -self.nodes) if diffuse.any() else None
        # All that step further than the width leave alike, as the long tail of a count does.
        values, masses = step.atoms
        self.atoms = Points(values.clip(-reach, reach), masses).merged(0.0)

    def exits(self) -> Exits:
        if self.barriers.most_steps:
            kernel = Kernel.of(self.moves, -self.nodes)
            return total_of(
                self._steps(kernel), _MOST_WORK / (self.cells * len(kernel.masses) + _CALL)
            )
        taken = list(self._atom_steps())
        joining = self._joining(*(Points.joined(*column) for column in zip(*taken)))
        duration = sum(before.masses.sum() for before, _ in taken)
        cells, middle = self.cells, self.nodes
        equations = -self.moves
        equations[middle] += 1
        column, row = equations[middle : middle + cells], equations[middle : middle - cells : -1]
        try:
            visits = solve_toeplitz((column, row), joining[_MARGIN:-_MARGIN], check_finite=False)
        except np.linalg.LinAlgError:
            raise too_long() from None
        places = np.arange(cells)
        to_low = self.moves.cumsum()[middle - 1 - places]
        to_high = self.moves[::-1].cumsum()[middle - cells + places]
        return Exits(
            float(joining[:_MARGIN].sum() + visits @ to_low),
            float(joining[-_MARGIN:].sum() + visits @ to_high),
            float(duration + visits.sum()),
        )

    def _steps(self, kernel: Kernel) -> Iterator[tuple[float, float, float]]:
        """The distribution is carried forward, a step at a time, up to the last."""
        atom_steps, masses = self._atom_steps(), np.zeros(self.nodes)
        taken = next(atom_steps, None)
        for n in count(1):
            masses = kernel.moved(masses[_MARGIN:-_MARGIN], _MARGIN, self.nodes)
            if taken:
                masses += self._joining(*taken)
            taken = next(atom_steps, None)
            if n == self.barriers.most_steps:
                cut = Points(np.array([self.barriers.cut]), np.ones(1))
                # The tail beyond the cut is interpolated between those beyond the cells' edges.
                edges = cut.on_grid(self.origin - self.spacing / 2, self.spacing, self.nodes + 1)
                yield masses @ edges[::-1].cumsum()[-2::-1], masses @ edges.cumsum()[:-1], 0.0
            remaining = masses[_MARGIN:-_MARGIN].sum() + (taken[0].masses.sum() if taken else 0.0)
            yield masses[:_MARGIN].sum(), masses[-_MARGIN:].sum(), remaining

    def _atom_steps(self) -> Iterator[tuple[Points, Points]]:
        """For each step, the atoms that take it, and those that then stop being followed.

        Of the latter, what leaves the interval is at an infinite value.
        """
        low, high, most_steps, cut = self.barriers
        atoms, visited, work = Points(np.zeros(1), np.ones(1)), np.zeros(_PARTS + 1), 0
        for n in count(1):
            work += len(atoms.values) * len(self.atoms.values) + _ATOMS_PER_STEP
            if work > _MOST_ATOMS:
                raise too_long()
            after = atoms.plus(self.atoms)
            is_last = n == most_steps
            is_low = after.values <= (cut if is_last else low)
            is_high = ~is_low if is_last else after.values >= high
            left = np.array([after.masses @ is_low, after.masses @ is_high])
            after = after.where(~(is_low | is_high)).merged(SAME_SUM)
            parts = ((after.values - low) * (_PARTS / (high - low))).astype(np.intp)
            visited += np.bincount(parts, after.masses, _PARTS + 1)
            is_light = after.masses / self.light <= visited[parts]
            yield atoms, Points.joined(Points(_EXITS, left), after.where(is_light))
            if not len((atoms := after.where(~is_light)).values):
                return

    def _joining(self, stepping: Points, dropped: Points) -> Floats:
        """The masses that reach the grid from atoms: by a diffuse step, or by being dropped."""
        joining = dropped.on_grid(self.origin, self.spacing, self.nodes)
        if self.diffuse:
            masses = stepping.on_grid(self.origin, self.spacing, self.nodes)
            first, last = np.flatnonzero(masses)[[0, -1]].tolist()
            joining += self.diffuse.moved(masses[first : last + 1], first, self.nodes)
        return joining
