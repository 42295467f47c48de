"""The distribution of a function of one variable.

The line is cut into pieces on which the function is monotone or constant. A constant piece is an
atom. On any other, f(x) < t holds on an interval, whose end is the function's inverse.
"""

import math
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.statistic.inverse import can_be_undone, first_true, undone
from hyptest_cli.decision.statistic.pieces import (
    Piece,
    check_domain,
    may_turn,
    pieces_between,
    pieces_on,
)
from hyptest_cli.decision.statistic.variable import (
    NO_ATOMS,
    ON_ATOM,
    ROUNDING,
    NotInBatch,
    Table,
    Variable,
    point,
)
from hyptest_cli.distributions.statistic import Node, nodes_of, value_at
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.logspace import log_difference
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats

_FINE_GRID = np.sinh(np.linspace(-7, 7, 8001))  # Tuned: along `point`; 500 to a scale in the bulk
_STRIDE = 100  # Tuned: the tails are asked for at one of its points in so many
_LOG_UNSEEN = -110.0  # Derived: 1e-48, far below the least probability with a stated accuracy
# Derived: a piece narrower than the first, or relatively than the second, is an artefact of
# underflow or rounding, as where y² is 0. A continuous variable has no mass there.
_NO_WIDTH, _NO_RELATIVE_WIDTH = 1e-100, 1e-14
# Derived: a difference of tails this much smaller than its terms has lost five digits. The
# midpoint rule is then good to about ten.
_LOG_CANCELLED = math.log(1e-5)
_NARROW = 1e-3  # Tuned: in scales; tails that cancel across a wider interval show a gap in it


def function_of(base: Variable, function: Node) -> Variable:
    """A variable with listed values just has each of them replaced."""
    if not (base.is_discrete and len(base.atoms)):
        return Function(base, function)
    if base.is_batch:
        raise NotInBatch
    log_p = base.tails(base.atoms)[1]
    x = base.atoms[log_p > -np.inf]
    for node in nodes_of(function):
        check_domain(node, x, are_atoms=True)
    if not np.isfinite(values := value_at(function, x)).all():
        raise InputError("it can be too large for a float.")
    return Table(values, log_p[log_p > -np.inf])


class Function(Variable):
    def __init__(self, base: Variable, function: Node) -> None:
        self.base, self.function = base, function
        self.made_of(base)
        ends = max(float(np.min(base.low)), -HUGE), min(float(np.max(base.high)), HUGE)
        if not may_turn(function):
            pieces = pieces_between(function, *ends)
        elif base.is_batch:
            raise NotInBatch
        else:
            x = np.unique(point(_FINE_GRID, base.low, base.high, base.centre, base.scale)[0])
            seen = base.tails(x[::_STRIDE])[::2].min(axis=0) > _LOG_UNSEEN
            reach = np.flatnonzero(seen.repeat(_STRIDE)[: len(x)])
            pieces = pieces_on(function, x[max(reach[0] - _STRIDE, 0) : reach[-1] + 2])
        self.pieces = [piece for piece in pieces if base.has_atoms or _has_width(piece)]
        self.is_discrete |= all(piece.is_constant for piece in self.pieces)
        self.has_atoms |= any(piece.is_constant for piece in self.pieces)
        self.can_be_undone = can_be_undone(function)
        self.has_density = base.has_density and self.can_be_undone and not self.has_atoms
        self.is_costly |= not (self.can_be_undone or self.is_discrete)
        for piece in self.pieces:
            for node in nodes_of(function) if piece.is_constant else ():
                check_domain(node, np.array([piece.middle]), are_atoms=True)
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
