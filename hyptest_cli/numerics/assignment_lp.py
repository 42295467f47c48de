"""A linear programme that shares each of many cells among some decisions, solved by sifting.

Cell c adds mass[c, j] × costs[d, j] to the risk of state j if it is given to decision d. Each row
of the programme is a weighted sum of those risks. There is a variable for every cell and decision,
but few of them are ever positive. So the programme starts with some, and after each solution takes
in the variable of least reduced cost from each cell, until none is negative. HiGHS goes on from its
last basis each time.

A variable is the share that is moved from a cell's first decision to another. Its column then holds
only the states in which the two cost differently: just two, if all errors cost the same.

Along a chain of states the duals can fall by many decades. The basis is then ill-conditioned, and
the solver's shares may miss the constraints by 1e-5. So the solution is refined iteratively: the
programme is restated for the correction to the shares, whose error is as much smaller as it is.
"""

from collections.abc import Callable
from typing import NamedTuple

import highspy
import numpy as np

from hyptest_cli.numerics.highs import SMALLEST_ENTRY, new_solver, run
from hyptest_cli.numerics.types import Bools, Floats, Ints

_TOLERANCE = 1e-10  # Derived: the least that HiGHS accepts
# Tuned: the objective is multiplied by this, since the tolerances of many reduced costs add up.
_OBJECTIVE_SCALE = 1e3
_LARGEST_ENTRY = 1e3  # Tuned: a column with a larger entry is scaled down to this
_ROUNDING = 1e-13  # Derived: of a row, or a share, that is summed from many terms
_MOST_REFINEMENTS = 4  # Tuned: each gains about six digits
_MOST_PASSES = 2000  # a guard only: a hundred states take dozens
_BLOCK_CELLS = 1_000_000  # Tuned: the entries that are formed at once, before the zeros are dropped
# Tuned: the work, as simplex steps × entries, after which the method is given up.
_MOST_WORK = 2e11


class Assignment(NamedTuple):
    """Minimise t, subject to rows @ risks − limits ≤ slopes × t. The optimum is of order one."""

    mass: Floats  # (cells, states)
    costs: Floats  # (decisions, states)
    rows: Floats  # (rows, states)
    limits: Floats
    slopes: Floats


def best_assignment(
    problem: Assignment, first: Ints, tried: Bools, advance: Callable[[float], None]
) -> tuple[Floats, Floats] | None:
    """The shares, (cells, decisions), and the rows' duals; None if the solver fails.

    `first` is a decision for each cell, near the optimum. `tried` marks the variables to start
    with, which must allow a feasible solution.
    """
    programme = _Programme(problem, first)
    cells, entering = np.arange(len(first)), tried.copy()
    entering[cells, first] = False
    is_in, refinements, work = entering.copy(), 0, 0.0
    for _ in range(_MOST_PASSES):
        advance(1)
        programme.add(*np.nonzero(entering))
        solver = programme.solver
        run(solver)
        work += solver.getInfo().simplex_iteration_count * solver.getNumNz()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal or work > _MOST_WORK:
            return None
        all_duals = np.maximum(-np.array(solver.getSolution().row_dual), 0.0) / _OBJECTIVE_SCALE
        duals, cell_duals = np.split(all_duals, [len(problem.rows)])
        prices = problem.mass @ (problem.costs * (duals @ problem.rows)).T
        reduced = np.where(is_in, 0.0, prices + (cell_duals - prices[cells, first])[:, None])
        entering = np.zeros_like(is_in)
        entering[cells, reduced.argmin(axis=1)] = (
            reduced.min(axis=1) < -_TOLERANCE / _OBJECTIVE_SCALE
        )
        if not entering.any():
            shares, violation = programme.recentre()
            refinements += 1
            if violation <= _ROUNDING or refinements > _MOST_REFINEMENTS:
                return shares, duals
        is_in |= entering
    return None


class _Programme:
    """The first variable is t. After the problem's rows, each cell has one for its shares."""

    def __init__(self, problem: Assignment, first: Ints) -> None:
        self.problem, self.first = problem, first
        # For each variable after t: its cell, its decision, and how many of its units make 1.
        self.cells, self.decisions, self.scales = np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        self.origin = np.zeros(1)  # the solver's variables are measured from this
        self.solver = new_solver(
            presolve="off",
            simplex_scale_strategy=0,
            primal_feasibility_tolerance=_TOLERANCE,
            dual_feasibility_tolerance=_TOLERANCE,
        )
        room = problem.limits - problem.rows @ (problem.mass * problem.costs[first]).sum(axis=0)
        upper, none = np.append(room, np.ones(len(first))), np.zeros(0, np.int32)
        starts = np.zeros(len(upper), np.int32)
        self.solver.addRows(len(upper), np.full(len(upper), -np.inf), upper, 0, starts, none, none)
        sloped = np.flatnonzero(problem.slopes).astype(np.int32)
        self.solver.addCol(
            _OBJECTIVE_SCALE, -np.inf, np.inf, len(sloped), sloped, -problem.slopes[sloped]
        )

    def add(self, cells: Ints, decisions: Ints) -> None:
        step = max(_BLOCK_CELLS // self.problem.costs.shape[1], 1)
        for start in range(0, len(cells), step):
            self._add_block(cells[start : start + step], decisions[start : start + step])

    def _add_block(self, cells: Ints, decisions: Ints) -> None:
        mass, costs, rows, _, _ = self.problem
        changes = (mass[cells] * (costs[decisions] - costs[self.first[cells]])) @ rows.T
        scales = np.maximum(np.abs(changes).max(axis=1) / _LARGEST_ENTRY, 1.0)
        entries = np.column_stack([changes, np.ones(len(cells))]) / scales[:, None]
        column, row = np.nonzero(np.abs(entries) > SMALLEST_ENTRY)
        self.solver.addCols(
            len(cells),
            np.zeros(len(cells)),
            np.zeros(len(cells)),
            scales,
            len(row),
            np.searchsorted(column, np.arange(len(cells))).astype(np.int32),
            np.where(row < len(rows), row, len(rows) + cells[column]).astype(np.int32),
            entries[column, row],
        )
        self.cells, self.scales = np.append(self.cells, cells), np.append(self.scales, scales)
        self.decisions = np.append(self.decisions, decisions)
        self.origin = np.append(self.origin, np.zeros(len(cells)))

    def recentre(self) -> tuple[Floats, float]:
        """Move the origin to the solution. Return its shares, and by how much they pass a row."""
        mass, costs, rows, limits, slopes = self.problem
        self.origin += self.solver.getSolution().col_value
        t, values = self.origin[0], self.origin[1:]
        values[values < _ROUNDING] = 0.0
        shares = np.zeros((len(mass), len(costs)))
        shares[self.cells, self.decisions] = values / self.scales
        left = 1 - shares.sum(axis=1)
        shares[np.arange(len(left)), self.first] = np.where(np.abs(left) > _ROUNDING, left, 0.0)
        room = np.append(limits + slopes * t - rows @ (mass * (shares @ costs)).sum(axis=0), left)
        for row, upper in enumerate(room.tolist()):
            self.solver.changeRowBounds(row, -np.inf, upper)
        indices = np.arange(1, len(self.origin), dtype=np.int32)
        self.solver.changeColsBounds(len(values), indices, -values, self.scales - values)
        shares = np.maximum(shares, 0.0)
        return shares / shares.sum(axis=1, keepdims=True), float(-room.min())
