"""Counts for a chi-square test: their checks, and what the null hypothesis expects of them.

Counts have the shape (rows, columns). One row is a test of goodness of fit, and more are a test of
independence.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.significance.inputs import CountInputs
from hyptest_cli.significance.options import MAX_COUNT

# Tuned: shares must sum to 1 this closely, which admits thirds typed to seven decimals.
_SUM_TOLERANCE = 1e-6
# Derived: with counts up to 1e15, a share this far below the largest leaves χ² far from overflow.
_LEAST_SHARE = 1e-200


def checked_counts(inputs: CountInputs) -> Floats:
    if len({len(row) for row in inputs.counts}) > 1:
        raise InputError("the rows differ in length. Write a table as '10,20;30,5'.", "counts")
    counts = np.array(inputs.counts, dtype=float)
    is_wrong = (counts < 0) | (counts % 1 != 0) | (counts > MAX_COUNT)
    if is_wrong.any():
        hint = "Give whole numbers from 0 to 1e15, not shares."
        raise InputError(f"{counts[is_wrong][0]:.15g} is not a count. {hint}", "counts")
    was_typed = inputs.row_names is None
    if was_typed and _ends_in_totals(counts):
        hint = "Leave the totals out. If they are counts, give the rows in another order."
        raise InputError(f"the last row and column are the totals of the others. {hint}", "counts")
    return counts


def _ends_in_totals(counts: Floats) -> bool:
    if min(counts.shape) <= 2 or not counts.any():
        return False
    across, down = counts[:, :-1].sum(axis=1), counts[:-1].sum(axis=0)
    return bool((across == counts[:, -1]).all() and (down == counts[-1]).all())


def expected_from_shares(counts: Floats, given: Sequence[float] | None) -> Floats:
    """For one row. Shares that are all under 1 must sum to 1; any others are a ratio."""
    shares = np.array(given or [1.0] * counts.shape[1])
    if len(shares) != counts.shape[1]:
        message = f"there are {len(shares)} shares for {counts.shape[1]} categories. Give one each."
        raise InputError(message, "expected")
    if shares.max() < 1 and abs(shares.sum() - 1) > _SUM_TOLERANCE:
        hint = "Correct them, or give a ratio, as in 9,3,3,1."
        raise InputError(f"the shares sum to {shares.sum():.7g}, not 1. {hint}", "expected")
    if not shares.min() > max(_LEAST_SHARE * shares.max(), 0):
        message = f"{shares.min():g} cannot be a share. Give each category a positive one."
        raise InputError(message, "expected")
    shares = shares / shares.max()  # so that their sum cannot overflow
    return (counts.sum() * shares / shares.sum())[None]


def expected_from_margins(counts: Floats) -> Floats:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def names_or_numbers(names: Sequence[str] | None, size: int) -> Sequence[str]:
    return names or [str(place + 1) for place in range(size)]


def without_empty_lines[OwnInputs: CountInputs](
    inputs: OwnInputs, counts: Floats
) -> tuple[OwnInputs, Floats]:
    """The table without its rows and columns of zeros, and inputs with the names of the others."""

    def kept(names: Sequence[str] | None, used: Bools) -> list[str]:
        return list(compress(names_or_numbers(names, len(used)), used))

    rows, columns = counts.sum(axis=1) > 0, counts.sum(axis=0) > 0
    notes = list(inputs.notes)
    if not (rows.all() and columns.all()):
        notes.append("Rows and columns that hold only zeros are left out.")
    inputs = inputs.replace(
        row_names=kept(inputs.row_names, rows),
        column_names=kept(inputs.column_names, columns),
        notes=notes,
    )
    return inputs, counts[np.ix_(rows, columns)]
