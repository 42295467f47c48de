"""A costly smooth function, replaced by polynomials wherever it is asked for often.

The line is divided into cells of unit width. A cell is interpolated at its Chebyshev points once
the requests in it have cost as much as that will, so the work is never more than about twice the
least possible. The interpolant is kept only if its last Chebyshev coefficients, which estimate its
error, are within the tolerance. Otherwise the cell's halves start afresh. A cell that is still
rough after many halvings holds a corner, and there the function itself is always called.
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from hyptest_cli.numerics.tolerances import EPSILON
from hyptest_cli.numerics.types import Floats, Ints

_POINTS = 24  # Tuned: enough for twelve digits on most cells of a log density
_MOST_HALVINGS = 12  # Tuned: the last cell is then too narrow to be asked for often
_ROUNDINGS = 20  # Tuned: of the largest value, which no fit can be expected to beat

_ANGLES = np.pi * (np.arange(_POINTS) + 0.5) / _POINTS
_TO_COEFFICIENTS = 2 * np.cos(np.outer(np.arange(_POINTS), _ANGLES)) / _POINTS
_TO_COEFFICIENTS[0] /= 2

type Cell = tuple[int, int]  # how often it was halved, and its number among cells of that width


class Remembered:
    """A function of whole numbers, which cannot be interpolated, evaluated once at each."""

    def __init__(self, function: Callable[[Floats], Floats]) -> None:
        self.function = function
        self._values: dict[float, Floats] = {}

    def __call__(self, y: Floats) -> Floats:
        distinct, rows = np.unique(y, return_inverse=True)
        if new := [each for each in distinct.tolist() if each not in self._values]:
            self._values.update(zip(new, self.function(np.array(new))))
        return np.array([self._values[each] for each in distinct.tolist()])[rows]


class Interpolated:
    """`function` takes y and gives (points, components).

    `coordinate` maps y to the line on which the cells lie, and `point` maps it back. `overhead` is
    the fixed cost of one call of the function, in points.
    """

    def __init__(
        self,
        function: Callable[[Floats], Floats],
        coordinate: Callable[[Floats], Floats],
        point: Callable[[Floats], Floats],
        tolerance: float,
        overhead: int,
    ) -> None:
        self.function, self.coordinate, self.point = function, coordinate, point
        self.tolerance, self.overhead = tolerance, overhead
        self._asked = 0
        self._spent: Counter[Cell] = Counter()
        self._fits: dict[Cell, Floats | None] = {}  # None where the fit failed

    def __call__(self, y: Floats) -> Floats:
        self._asked += len(y) + self.overhead
        if self._asked <= _POINTS + self.overhead:  # too few for any cell
            return self.function(y)
        x = self.coordinate(y)
        pending, direct = np.flatnonzero(np.isfinite(x)), [np.flatnonzero(~np.isfinite(x))]
        found: list[tuple[Ints, Floats]] = []
        for halvings in range(_MOST_HALVINGS):
            if not len(pending):
                break
            cells = _by_cell(x, pending, halvings)
            self._fit_those_due(cells)
            rough = [pending[:0]]
            for cell, rows in cells.items():
                if cell not in self._fits:
                    direct.append(rows)
                elif (coefficients := self._fits[cell]) is None:
                    rough.append(rows)
                else:
                    within = 2 * (x[rows] * 2**halvings - cell[1]) - 1
                    found.append((rows, _series(coefficients, within)))
            pending = np.concatenate(rough)
        if len(rows := np.concatenate([*direct, pending])) or not found:
            found.append((rows, self.function(y[rows])))
        values = np.empty((len(y), found[0][1].shape[1]))
        for rows, part in found:
            values[rows] = part
        return values

    def _fit_those_due(self, cells: dict[Cell, Ints]) -> None:
        unfitted = [cell for cell in cells if cell not in self._fits]
        for cell in unfitted:
            self._spent[cell] += len(cells[cell]) + self.overhead // len(cells)
        if not (due := [cell for cell in unfitted if self._spent[cell] > _POINTS + self.overhead]):
            return
        x = np.array([(number + (1 + np.cos(_ANGLES)) / 2) / 2**level for level, number in due])
        values = self.function(self.point(x.ravel())).reshape(len(due), _POINTS, -1)
        for cell, own in zip(due, values):
            coefficients = _TO_COEFFICIENTS @ own
            allowed = self.tolerance + _ROUNDINGS * EPSILON * np.abs(own).max(axis=0)
            fits = np.isfinite(own).all() and (np.abs(coefficients[-3:]).max(0) <= allowed).all()
            self._fits[cell] = coefficients if fits else None


def _by_cell(x: Floats, rows: Ints, halvings: int) -> dict[Cell, Ints]:
    numbers = np.floor(x[rows] * 2**halvings).astype(np.intp)
    order = np.argsort(numbers, kind="stable")
    starts = np.flatnonzero(np.diff(numbers[order], prepend=numbers.min() - 1))
    groups = np.split(rows[order], starts[1:])
    return {(halvings, k): group for k, group in zip(numbers[order[starts]].tolist(), groups)}


def _series(coefficients: Floats, t: Floats) -> Floats:
    """Σ c_k T_k(t): by cosines for a few points, and by Clenshaw's recurrence for many."""
    if len(t) < 4 * _POINTS:
        return np.cos(np.outer(np.arccos(t), np.arange(_POINTS))) @ coefficients
    later = last = np.zeros((coefficients.shape[1], len(t)))
    twice = 2 * t
    for coefficient in coefficients[:0:-1]:
        later, last = last, twice * last - later + coefficient[:, None]
    return (t * last - later + coefficients[0][:, None]).T
