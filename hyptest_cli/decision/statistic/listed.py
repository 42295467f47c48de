"""Discrete variables with few enough values to combine by listing every pair."""

from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.statistic.variable import ON_ATOM, Table, Variable

_MOST_PAIRS = 500_000  # Tuned: so many are sorted in about a tenth of a second
_LOG_LEAST = -760.0  # Derived: a smaller probability changes no float
OPERATIONS = {"+": np.add, "*": np.multiply, "/": np.divide}


def listed_pair(operator: str, one: Variable | None, other: Variable | None) -> Table | None:
    """None if either is, or cannot be listed, or if the pairs are too many."""
    if one is None or other is None or not (_is_listed(one) and _is_listed(other)):
        return None
    if len(one.atoms) * len(other.atoms) > _MOST_PAIRS:
        return None
    log_p = np.add.outer(one.tails(one.atoms)[1], other.tails(other.atoms)[1])
    values = OPERATIONS[operator].outer(one.atoms, other.atoms)
    if operator == "+":  # terms that cancel leave only rounding
        values[np.abs(values) <= ON_ATOM * np.abs(other.atoms)] = 0.0
    return Table(values[log_p > _LOG_LEAST], log_p[log_p > _LOG_LEAST])


def listed_sum(copies: Sequence[tuple[Variable, int]]) -> Variable | None:
    """The sum of n copies comes by repeated doubling."""
    total: Variable | None = Table(np.zeros(1), np.zeros(1))
    for variable, count in copies:
        power: Variable | None = variable
        while count and total:
            count, is_odd = divmod(count, 2)
            total = listed_pair("+", total, power) if is_odd else total
            power = listed_pair("+", power, power) if count else None
    return total


def _is_listed(variable: Variable) -> bool:
    is_quick = not (variable.is_batch or variable.is_costly)
    return variable.is_discrete and is_quick and len(variable.atoms) > 0
