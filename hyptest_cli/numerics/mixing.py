"""The linear programme that finds the best mixture of a few columns."""

import threading

import highspy
import numpy as np

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import Floats

_LARGE = 1e3  # scaling a column also scales the tolerance on its price


def best_mixture(columns: Floats, slopes: Floats) -> tuple[Floats, Floats]:
    """Minimise t over shares w, subject to columns @ w ≤ slopes * t. Returns w and the duals.

    The caller scales the rows so that the optimum is of order one. Large columns are scaled here,
    so that one 1e30 times too large can still enter with a share of 1e-30.
    """
    rows, count = columns.shape
    sizes = np.maximum(columns.max(axis=0) / _LARGE, 1.0)
    matrix = np.block([[columns / sizes, -slopes[:, None]], [1 / sizes, np.zeros(1)]])
    programme = highspy.HighsLp()
    programme.num_row_, programme.num_col_ = matrix.shape
    programme.col_cost_ = np.append(np.zeros(count), 1.0)
    programme.col_lower_ = np.append(np.zeros(count), -np.inf)
    programme.col_upper_ = np.full(count + 1, np.inf)
    programme.row_lower_ = np.append(np.full(rows, -np.inf), 1.0)
    programme.row_upper_ = np.append(np.zeros(rows), 1.0)
    programme.a_matrix_.start_ = np.arange(count + 2) * (rows + 1)
    programme.a_matrix_.index_ = np.tile(np.arange(rows + 1), count + 1)
    programme.a_matrix_.value_ = matrix.T.ravel()
    for tolerance in (1e-10, 1e-9, 1e-7):  # near twins can defeat the tightest
        solver = highspy.Highs()
        for option, value in {
            "output_flag": False,
            "presolve": "off",
            "threads": 1,
            "simplex_scale_strategy": 0,
            "small_matrix_value": 1e-12,
            "primal_feasibility_tolerance": tolerance,
            "dual_feasibility_tolerance": tolerance,
        }.items():
            solver.setOptionValue(option, value)
        solver.passModel(programme)
        _run_apart(solver)
        if solver.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            solution = solver.getSolution()
            scaled = np.array(solution.col_value[:count])
            shares = np.where(scaled > 1e-14, scaled, 0.0) / sizes
            duals = np.maximum(-np.array(solution.row_dual[:rows]), 0.0)
            return shares / shares.sum(), _priced(duals, columns, solution.row_dual[rows])
    raise ComputationError("the linear programme over the rules is too ill-conditioned to solve.")


def _run_apart(solver: highspy.Highs) -> None:
    """HiGHS takes one value of `threads` for each calling thread, and our caller's is its own."""
    thread = threading.Thread(target=solver.run)
    thread.start()
    thread.join()


def _priced(duals: Floats, columns: Floats, value: float) -> Floats:
    """The duals with the tiny prices, under the solver's tolerance, that keep huge columns out."""
    for column in columns.T[(columns.max(axis=0) > _LARGE) & (duals @ columns < value)]:
        duals[column.argmax()] += max(value - duals @ column, 0.0) / column.max()
    return duals
