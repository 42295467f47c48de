"""The pieces of the line on which a function of one number is monotone or constant.

Each operator and function is monotone between the zeros of its operand, or the crossings of its
two. Those are found in the order of the tree, so where x appears once, no piece can be missed.
Where it appears more often, or under a sine, turning points are also sought on a fine grid.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.statistic.inverse import first_true
from hyptest_cli.decision.statistic.variable import NO_ATOMS
from hyptest_cli.distributions.statistic import (
    ARGUMENT,
    Apply,
    Constant,
    IrreducibleError,
    Node,
    nodes_of,
    value_at,
)
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.tolerances import EPSILON
from hyptest_cli.numerics.types import Bools, Floats

_MOST_PIECES = 200  # Tuned: each costs a bisection at every threshold
_DECADES = 10.0 ** np.arange(-300, 301, 10)
_COARSE_GRID = np.concatenate([-_DECADES, [0.0], _DECADES])
_ROUNDINGS = 16  # Tuned: of the largest intermediate value, within which values count as equal
_LOGARITHMS = ("log", "log2", "log10", "to_db")


class Piece(NamedTuple):
    """The floats from `first` to `last`. The outermost pieces also take what lies beyond them."""

    first: float
    last: float
    at_first: float  # the function's values there
    at_last: float

    @property
    def middle(self) -> float:
        return self.first / 2 + self.last / 2

    @property
    def is_constant(self) -> bool:
        return self.at_first == self.at_last


def may_turn(function: Node) -> bool:
    nodes = list(nodes_of(function))
    is_periodic = any(isinstance(node, Apply) and node.name in ("sin", "cos") for node in nodes)
    return is_periodic or nodes.count(ARGUMENT) > 1


@lru_cache(maxsize=256)
def pieces_between(function: Node, low: float, high: float) -> list[Piece]:
    return pieces_on(function, np.unique(np.clip([low, *_COARSE_GRID, high], low, high)))


def pieces_on(function: Node, x: Floats) -> list[Piece]:
    """Over the range of this grid. Each break is the first float of a new piece."""
    breaks = NO_ATOMS

    def add(found: Floats) -> tuple[Floats, Floats]:
        if len(breaks) + len(found) > _MOST_PIECES:
            raise IrreducibleError("a function in it rises and falls too often.")
        return np.union1d(breaks, found), np.union1d(x, [found, np.nextafter(found, -np.inf)])

    for node in nodes_of(function):
        for test in _switches(node):
            holds = test(x)
            cells = np.flatnonzero(holds[1:] != holds[:-1])
            breaks, x = add(_changes(test, x[cells], x[cells + 1]))
        check_domain(node, x, are_atoms=False)
    noise = _noise(function, x) if may_turn(function) else np.zeros(len(x))
    if noise.any():
        breaks, x = add(_turning_points(function, x, noise, breaks))
        noise = _noise(function, x)
    values, pieces = value_at(function, x), []
    for start, stop in pairwise([0, *np.searchsorted(x, breaks).tolist(), len(x)]):
        rows = start + np.flatnonzero(~np.isnan(values[start:stop]))
        if not len(rows):
            rows = np.array([start])
        ends = values[rows[[0, -1]]].tolist()
        level = float(values[rows[noise[rows].argmin()]])
        if noise.any() and (np.abs(values[rows] - level) <= noise[rows]).all():
            ends = [float(f"{level:.14g}")] * 2
        if not math.isnan(level):
            pieces.append(Piece(*x[rows[[0, -1]]].tolist(), *ends))
    return pieces


def _switches(node: Node) -> Iterator[Callable[[Floats], Bools]]:
    """Tests of x, such that the node is monotone in its operand wherever none of them changes."""
    if not isinstance(node, Apply):
        return
    first, last = node.operands[0], node.operands[-1]
    if node.name in ("max", "min"):
        yield lambda x: value_at(first, x) > value_at(last, x)
    elif node.name in ("abs", "sign", ">", ">=", "^", "/"):
        operand = last if node.name == "/" else first
        if not isinstance(operand, Constant):
            yield lambda x: value_at(operand, x) >= 0
            if node.name not in ("abs", "^"):
                yield lambda x: value_at(operand, x) > 0


def check_domain(node: Node, x: Floats, are_atoms: bool) -> None:
    """A continuous operand may come as near to 0 as it likes, but a divisor may not cross it."""
    if not isinstance(node, Apply):
        return
    first, last = (value_at(operand, x) for operand in (node.operands[0], node.operands[-1]))
    if node.name in (*_LOGARITHMS, "sqrt") and np.any(first < 0):
        raise InputError(f"it takes the {node.name} of something that can be negative.")
    if node.name in _LOGARITHMS and are_atoms and np.any(first == 0):
        raise InputError(f"it takes the {node.name} of something that can be 0.")
    if node.name == "^" and np.any((first < 0) & (last % 1 != 0)):
        raise InputError("it takes a fractional power of something that can be negative.")
    if node.name == "/" or (node.name == "^" and np.any(last < 0)):
        divisor = last if node.name == "/" else first
        if np.any(divisor == 0) if are_atoms else np.any(divisor < 0) and np.any(divisor > 0):
            raise zero_divisor()


def zero_divisor() -> InputError:
    return InputError("it has a divisor that can be 0. Divide by something that keeps one sign.")


def _noise(function: Node, x: Floats) -> Floats:
    """The rounding error of the function: that of a sum is in proportion to its terms."""

    def size(node: Node) -> Floats:
        if isinstance(node, Apply) and node.name in ("+", "-", "*"):
            first, second = map(size, node.operands)
            return first * second if node.name == "*" else first + second
        if isinstance(node, Apply) and node.name == "/":
            return size(node.operands[0]) / np.abs(value_at(node.operands[1], x))
        return np.abs(value_at(node, x))

    return _ROUNDINGS * EPSILON * np.nan_to_num(size(function), posinf=0.0)


def _turning_points(function: Node, x: Floats, noise: Floats, breaks: Floats) -> Floats:
    """Each is bracketed by a rise and a fall on the grid, and then found by ternary search."""
    change, piece = np.diff(value_at(function, x)), np.searchsorted(breaks, x, "right")
    moves = np.flatnonzero((np.abs(change) > noise[1:] + noise[:-1]) & (piece[1:] == piece[:-1]))
    one, other = moves[:-1], moves[1:]
    turns = ((change[one] > 0) != (change[other] > 0)) & (piece[one] == piece[other])
    low, high, sign = x[one[turns]], x[other[turns] + 1], np.sign(change[one[turns]])
    for _ in range(64):
        left, right = low + (high - low) / 3, high - (high - low) / 3
        rises = sign * value_at(function, right) > sign * value_at(function, left)
        low, high = np.where(rises, left, low), np.where(rises, high, right)
    return high


def _changes(test: Callable[[Floats], Bools], low: Floats, high: Floats) -> Floats:
    wanted = test(high)
    return first_true(lambda x: test(x) == wanted, low, high) if len(low) else NO_ATOMS
