"""The distribution of a function of one variable.

The line is cut into pieces on which the function is monotone or constant. A constant piece is an
atom. On any other, f(x) < t holds on an interval, whose end is the function's inverse.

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

from hyptest_cli.decision.statistic.inverse import can_be_undone, first_true, undone
from hyptest_cli.decision.statistic.variable import (
    NO_ATOMS,
    ON_ATOM,
    ROUNDING,
    NotInBatch,
    Table,
    Variable,
    point,
)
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
from hyptest_cli.numerics.logspace import log_difference
from hyptest_cli.numerics.tolerances import EPSILON, HUGE
from hyptest_cli.numerics.types import Bools, Floats

_MOST_PIECES = 200  # Tuned: each costs a bisection at every threshold
_DECADES = 10.0 ** np.arange(-300, 301, 10)
_COARSE_GRID = np.concatenate([-_DECADES, [0.0], _DECADES])
_FINE_GRID = np.sinh(np.linspace(-7, 7, 8001))  # Tuned: along `point`; 500 to a scale in the bulk
_STRIDE = 100  # Tuned: the tails are asked for at one of its points in so many
_LOG_UNSEEN = -110.0  # Derived: 1e-48, far below the least probability with a stated accuracy
_ROUNDINGS = 16  # Tuned: of the largest intermediate value, within which values count as equal
# Derived: a piece narrower than the first, or relatively than the second, is an artefact of
# underflow or rounding, as where y² is 0. A continuous variable has no mass there.
_NO_WIDTH, _NO_RELATIVE_WIDTH = 1e-100, 1e-14
# Derived: a difference of tails this much smaller than its terms has lost five digits. The
# midpoint rule is then good to about ten.
_LOG_CANCELLED = math.log(1e-5)
_NARROW = 1e-3  # Tuned: in scales; tails that cancel across a wider interval show a gap in it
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


def function_of(base: Variable, function: Node) -> Variable:
    """A variable with listed values just has each of them replaced."""
    if not (base.is_discrete and len(base.atoms)):
        return Function(base, function)
    if base.is_batch:
        raise NotInBatch
    log_p = base.tails(base.atoms)[1]
    x = base.atoms[log_p > -np.inf]
    for node in nodes_of(function):
        _check_domain(node, x, are_atoms=True)
    if not np.isfinite(values := value_at(function, x)).all():
        raise InputError("it can be too large for a float.")
    return Table(values, log_p[log_p > -np.inf])


class Function(Variable):
    def __init__(self, base: Variable, function: Node) -> None:
        self.base, self.function = base, function
        self.made_of(base)
        ends = max(float(np.min(base.low)), -HUGE), min(float(np.max(base.high)), HUGE)
        if not _may_turn(function):
            pieces = _pieces_between(function, *ends)
        elif base.is_batch:
            raise NotInBatch
        else:
            x = np.unique(point(_FINE_GRID, base.low, base.high, base.centre, base.scale)[0])
            seen = base.tails(x[::_STRIDE])[::2].min(axis=0) > _LOG_UNSEEN
            reach = np.flatnonzero(seen.repeat(_STRIDE)[: len(x)])
            pieces = _pieces(function, x[max(reach[0] - _STRIDE, 0) : reach[-1] + 2])
        self.pieces = [piece for piece in pieces if base.has_atoms or _has_width(piece)]
        self.is_discrete |= all(piece.is_constant for piece in self.pieces)
        self.has_atoms |= any(piece.is_constant for piece in self.pieces)
        self.can_be_undone = can_be_undone(function)
        self.has_density = base.has_density and self.can_be_undone and not self.has_atoms
        self.is_costly |= not (self.can_be_undone or self.is_discrete)
        for piece in self.pieces:
            for node in nodes_of(function) if piece.is_constant else ():
                _check_domain(node, np.array([piece.middle]), are_atoms=True)
        values = [value for piece in self.pieces for value in piece[2:]]
        self.low, self.high = _limit(min(values)), _limit(max(values))
        near = (base.centre + k * base.scale / 2 for k in (-2, -1, 0.1, 1, 2))
        usual = np.sort([value_at(function, np.asarray(np.clip(x, *ends))) for x in near], axis=0)
        self.centre, width = np.nan_to_num(usual[2])[()], usual[3] - usual[1]
        self.scale = np.where((width > 0) & (width < np.inf), width, np.abs(self.centre) + 1)[()]

    @property
    def atoms(self) -> Floats:
        levels = [piece.at_first for piece in self.pieces if piece.is_constant]
        images = value_at(self.function, self.base.atoms) if self.base.has_atoms else NO_ATOMS
        return np.unique(np.append(levels, images))

    def tails(self, t: Floats) -> Floats:
        total = np.full((3, len(t)), -np.inf)
        for index, piece in enumerate(self.pieces):
            start = self._cut(piece.first if index else -math.inf, len(t), is_after=False)
            last = piece.last if index < len(self.pieces) - 1 else math.inf
            end = self._cut(last, len(t), is_after=True)
            total = np.logaddexp(total, self._in_piece(piece, start, end, t))
        return total

    def _in_piece(self, piece: Piece, start: _Cut, end: _Cut, t: Floats) -> Floats:
        """The part of each tail for which X lies between these two cuts."""
        whole = self._mass(start, end)
        if piece.is_constant:
            is_on = np.abs(t - piece.at_first) <= ON_ATOM * abs(piece.at_first)
            sides = [~is_on & (piece.at_first < t), is_on, ~is_on & (piece.at_first > t)]
            return np.where(sides, whole, -np.inf)
        sign = 1 if piece.at_last > piece.at_first else -1
        root = self._root(piece, t, sign)
        below, at, above = self.base.tails(root)
        before = _Cut(root, below, np.logaddexp(at, above))
        after = _Cut(root, np.logaddexp(below, at), above)
        tails = np.array([self._mass(start, before), at, self._mass(after, end)])
        nothing = np.full(len(t), -np.inf)
        is_under = (sign * t < sign * piece.at_first) | (sign * t == -np.inf)
        is_over = (sign * t > sign * piece.at_last) | (sign * t == np.inf)
        tails = np.where(is_under, [nothing, nothing, whole], tails)
        return np.where(is_over, [whole, nothing, nothing], tails)[::sign]

    def _root(self, piece: Piece, t: Floats, sign: int) -> Floats:
        """Where the function is t on this piece, or else the nearer end."""
        first, last = np.full(len(t), piece.first), np.full(len(t), piece.last)
        if self.can_be_undone:
            root = np.fmin(np.fmax(undone(self.function, t, piece.middle)[0], first), last)
        else:
            root = first_true(lambda x: sign * value_at(self.function, x) >= sign * t, first, last)
        if self.base.has_atoms:
            root = np.where(np.abs(root) <= ROUNDING * self.base.scale, 0.0, root)
        root = np.where(sign * t >= sign * piece.at_last, last, root)
        return np.where(sign * t <= sign * piece.at_first, first, root)

    def log_density(self, x: Floats) -> Floats:
        if not self.has_density:
            return super().log_density(x)
        total = np.full(len(x), -np.inf)
        for piece in self.pieces:
            root, log_slope = undone(self.function, x, piece.middle)
            log_density = self.base.log_density(np.nan_to_num(root)) + log_slope
            is_inside = (x > min(piece[2:])) & (x < max(piece[2:])) & (log_density < np.inf)
            total = np.logaddexp(total, np.where(is_inside, log_density, -np.inf))
        return total

    def _cut(self, value: float, count: int, is_after: bool) -> _Cut:
        x = np.full(count, value)
        if math.isinf(value):
            return _Cut(x, np.log(x > 0, dtype=float), np.log(x < 0, dtype=float))
        if self.is_batch:
            below, at, above = self.base.tails(x)
        else:
            below, at, above = self.base.tails_once([value])[0][:, None].repeat(count, axis=1)
        if is_after:
            return _Cut(x, np.logaddexp(below, at), above)
        return _Cut(x, below, np.logaddexp(at, above))

    def _mass(self, start: _Cut, end: _Cut) -> Floats:
        """A difference of the smaller tails or, where that cancels, the density times the width."""
        use_lower = end.lower < start.upper
        larger = np.where(use_lower, end.lower, start.upper)
        mass = log_difference(larger, np.where(use_lower, start.lower, end.upper))
        width = end.x - start.x
        is_narrow = (mass < larger + _LOG_CANCELLED) & (width < _NARROW * self.base.scale)
        if not (self.base.has_density and is_narrow.any()):
            return mass
        middle = np.nan_to_num(start.x / 2 + end.x / 2)
        return np.where(
            is_narrow & (width > 0), self.base.log_density(middle) + np.log(width), mass
        )


class _Cut(NamedTuple):
    """A place on the line, with the log probability on each side of it."""

    x: Floats
    lower: Floats
    upper: Floats


def _limit(value: float) -> float:
    """The grid ends at ±1e300, so a value past the square root of that stands for infinity."""
    return value if abs(value) < math.sqrt(HUGE) / 2 else math.copysign(math.inf, value)


def _has_width(piece: Piece) -> bool:
    return piece.last - piece.first > _NO_WIDTH + _NO_RELATIVE_WIDTH * abs(piece.first)


def _may_turn(function: Node) -> bool:
    nodes = list(nodes_of(function))
    is_periodic = any(isinstance(node, Apply) and node.name in ("sin", "cos") for node in nodes)
    return is_periodic or nodes.count(ARGUMENT) > 1


@lru_cache(maxsize=256)
def _pieces_between(function: Node, low: float, high: float) -> list[Piece]:
    return _pieces(function, np.unique(np.clip([low, *_COARSE_GRID, high], low, high)))


def _pieces(function: Node, x: Floats) -> list[Piece]:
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
        _check_domain(node, x, are_atoms=False)
    noise = _noise(function, x) if _may_turn(function) else np.zeros(len(x))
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


def _check_domain(node: Node, x: Floats, are_atoms: bool) -> None:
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
