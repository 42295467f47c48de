"""Linear and integer programmes that minimise a largest value, solved by the HiGHS library.

Each is in epigraph form: the last variable bounds every value from above, and is the objective.
"""

import threading

import highspy
import numpy as np

from hyptest_cli.numerics.types import Floats, Ints

# Tuned: the nodes that branch and bound may visit, which trades time against proving the optimum.
# It limits work and not seconds, so that every machine gives the same result.
_MOST_NODES = 20_000
# Derived: an integer programme is solved to the accuracy that is stated for a table of likelihoods.
_INTEGER_TOLERANCE = 1e-9
# Derived: HiGHS drops matrix entries under a threshold, and this is the least one that it accepts.
SMALLEST_ENTRY = 1e-12


def least_last_variable(matrix: Floats, lower: Floats, upper: Floats) -> highspy.HighsLp:
    """Minimise x[-1], subject to lower ≤ matrix @ x ≤ upper and x[:-1] ≥ 0."""
    rows, columns = matrix.shape
    programme = highspy.HighsLp()
    programme.num_row_, programme.num_col_ = rows, columns
    programme.col_cost_ = np.append(np.zeros(columns - 1), 1.0)
    programme.col_lower_ = np.append(np.zeros(columns - 1), -np.inf)
    programme.col_upper_ = np.full(columns, np.inf)
    programme.row_lower_, programme.row_upper_ = lower, upper
    # HiGHS takes a sparse matrix by columns. Here every entry is listed.
    programme.a_matrix_.start_ = np.arange(columns + 1) * rows
    programme.a_matrix_.index_ = np.tile(np.arange(rows), columns)
    programme.a_matrix_.value_ = matrix.T.ravel()
    return programme


def new_solver(**options: str | float) -> highspy.Highs:
    solver = highspy.Highs()
    defaults = {"output_flag": False, "threads": 1, "small_matrix_value": SMALLEST_ENTRY}
    for option, value in (defaults | options).items():
        solver.setOptionValue(option, value)
    return solver


def solved(programme: highspy.HighsLp, **options: str | float) -> highspy.Highs:
    """A solver that has run on the programme. The caller must check its status."""
    solver = new_solver(**options)
    solver.passModel(programme)
    run(solver)
    return solver


def run(solver: highspy.Highs) -> None:
    # HiGHS refuses a second value of `threads` from the same calling thread, and a program that
    # imports hyptest may have set one already. So the solver runs in a new thread.
    thread = threading.Thread(target=solver.run, daemon=True)
    thread.start()
    thread.join()


def minimax_assignment(start: Floats, added: Floats) -> tuple[Ints, bool]:
    """An option for each item, such that the largest total is least; and whether that is proven.

    The totals begin at `start`, of shape (totals,), and choosing an option for an item adds a row
    of `added`, of shape (items, options, totals). The caller scales both so that the optimum is of
    order one. The programme has a 0-or-1 variable for each item and option, a row that keeps each
    total under the objective, and a row that gives each item exactly one option. If the optimum is
    not proven, the options are the best that were found, and arbitrary if none were.
    """
    items, options, totals = added.shape
    matrix = np.block(
        [
            [added.reshape(-1, totals).T, -np.ones((totals, 1))],
            [np.eye(items).repeat(options, axis=1), np.zeros((items, 1))],
        ]
    )
    lower = np.append(np.full(totals, -np.inf), np.ones(items))
    upper = np.append(-start, np.ones(items))
    programme = least_last_variable(matrix, lower, upper)
    kinds = highspy.HighsVarType
    programme.integrality_ = [kinds.kInteger] * (items * options) + [kinds.kContinuous]
    solver = solved(
        programme,
        mip_rel_gap=_INTEGER_TOLERANCE,
        mip_abs_gap=_INTEGER_TOLERANCE,
        mip_feasibility_tolerance=_INTEGER_TOLERANCE,
        mip_max_nodes=_MOST_NODES,
    )
    chosen = np.resize(solver.getSolution().col_value[:-1], (items, options))
    return chosen.argmax(axis=1), solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
