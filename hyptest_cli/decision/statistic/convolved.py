"""A sum with no closed form, by the convolution of `numerics/convolution/`.

Each term is a function of one draw. Its constant pieces are atoms. On the others, and between the
knots of the density, panels are halved until polynomials fit the function and the log density.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

from hyptest_cli.decision.result.sample_sum import heavy_tails
from hyptest_cli.decision.statistic.function import Function
from hyptest_cli.decision.statistic.pieces import Piece
from hyptest_cli.decision.statistic.sums import Copies
from hyptest_cli.decision.statistic.variable import (
    APPROXIMATE,
    EDGES,
    NO_ATOMS,
    ON_ATOM,
    Variable,
    family_of,
    point,
    unscaled,
)
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.distributions.statistic import IrreducibleError, value_at
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.convolution.independent_sum import MAX_DRAWS, IndependentSum, Summands
from hyptest_cli.numerics.convolution.term import NO_PANELS, NODES, Term, misfit
from hyptest_cli.numerics.logspace import log_complement, log_difference
from hyptest_cli.numerics.types import Floats

_LOG_UNLIKELY = -110.0  # Tuned: about 2e-48, which leaves a margin under 1e-30 even for 1e10 draws
# Tuned: the misfit allowed in a log density, and in a value as a share of its size or of 1. The
# coefficients that measure it are themselves kept, so the true error is far smaller.
_MISFIT = 1e-7
_MOST_HALVINGS, _MOST_PANELS = 30, 5000  # Tuned: only rounding noise asks for more
_MASS_TOLERANCE = 1e-7  # Tuned: how far the log of the total mass may be from 0
_MOST_LISTED = 2_000_000  # Tuned: sums of two atoms that are formed at once, in listing them all
# Tuned: the convolution does not resolve a threshold this near an end of the support: relatively,
# and in scales. The error of a power law there is of the same order.
_NEAR_END, _NEAREST_END = 1e-6, 1e-9
_FAR_END = 10  # Tuned: in scales; an origin this far from the bulk costs one digit
_LARGEST_VALUE = 1e70  # Tuned: its square, times any number of draws, is still a float


class Convolved(Variable):
    """Inside, values are measured from `origin` in a `unit` that makes them of order one."""

    def __init__(self, copies: Copies) -> None:
        if sum(count for _, count in copies) > MAX_DRAWS:
            raise ComputationError(f"a sum with no closed form is limited to {MAX_DRAWS:,} terms.")
        self.copies = copies
        self.made_of(*(variable for variable, _ in copies))
        self.is_costly = True
        self.has_atoms = all(variable.has_atoms for variable, _ in copies)
        self.low = sum(count * variable.low for variable, count in copies)
        self.high = sum(count * variable.high for variable, count in copies)
        self.unit = 1.0 if self.is_discrete else max(float(each.scale) for each, _ in copies)
        origins = [_origin(variable) for variable, _ in copies]
        self.origin = sum(origin * count for origin, (_, count) in zip(origins, copies))
        self.terms = [
            _term(variable, origin, self.unit)._replace(draws=count)
            for origin, (variable, count) in zip(origins, copies)
        ]
        summands = Summands.of(self.terms)
        spread = summands.spread or 1.0
        self.total = IndependentSum(summands, spread, ON_ATOM * (summands.magnitude or 1.0))
        self.centre, self.scale = self.origin + self.unit * summands.centre, self.unit * spread
        if not (self.is_discrete and self.total.is_enumerated()):
            self.accuracy, self.methods = APPROXIMATE, self.methods | {"convolution, to 1e-4"}

    def tails(self, t: Floats) -> Floats:
        return np.reshape([self._tails_at(x) for x in t.tolist()], (-1, 3)).T

    def _tails_at(self, t: float) -> Floats:
        for end, side in ((self.low, 1), (self.high, -1)):
            near = max(_NEAR_END * abs(end - self.origin), _NEAREST_END * self.scale)
            near = max(near, 2 * ON_ATOM * abs(end)) if not self.is_discrete else ON_ATOM * abs(end)
            if math.isinf(t) and t * side < 0:
                return np.array([-np.inf, -np.inf, 0.0])[::side]
            if math.isfinite(end) and side * (t - end) < near:
                return self._near_end(end, side, side * (t - end), near)[::side]
        return self._inverted(t)

    def _near_end(self, end: float, side: int, distance: float, near: float) -> Floats:
        """The tails from the outside inwards. The mass within a distance of the end, but for the
        atom there, is a power of that distance, which two points further in give.
        """
        log_atom = sum(
            count * variable.tails_once([variable.low if side > 0 else variable.high])[0][1]
            for variable, count in self.copies
        )
        slack = ON_ATOM * abs(end) if self.has_atoms else 0.0
        if distance <= slack:
            log_atom = log_atom if distance >= -slack else -np.inf
            return np.array([-np.inf, log_atom, log_complement(log_atom)])
        if not self.is_discrete:
            tails = np.array(self.tails_once([end + side * near * k for k in (2, 4)]))[:, 1 - side]
            nearer, further = log_difference(tails, np.full(2, log_atom))
            if nearer > -np.inf:
                halvings = math.log2(2 * near / distance)
                log_atom = np.logaddexp(log_atom, nearer - max(further - nearer, 0.0) * halvings)
        return np.array([log_atom, -np.inf, log_complement(log_atom)])

    def _inverted(self, t: float) -> Floats:
        x, summands = (t - self.origin) / self.unit, self.total.summands
        x, found = min(max(x, -_LARGEST_VALUE), _LARGEST_VALUE), None
        if len(self.terms) == 1 and self.low == -math.inf and self.high == math.inf:
            found = heavy_tails(self.terms[0], x, abs(summands.centre) + summands.spread)
        if found is None and (found := self.total.log_tails(x)) is None:
            raise ComputationError(
                f"the probability that a sum passes {t:.6g} cannot be found to {APPROXIMATE:g}. "
                "Very heavy tails do this, and so does a point at which its density is infinite."
            )
        return found

    @cached_property
    def atoms(self) -> Floats:
        """Every sum of the terms' atoms. Those of n copies come by repeated doubling."""
        if not self.has_atoms:
            return NO_ATOMS
        total = np.zeros(1)
        for variable, count in self.copies:
            power = variable.atoms
            for bit in bin(count)[:1:-1]:
                total = _sums(total, power) if bit == "1" else total
                power = _sums(power, power) if (count := count // 2) else power
        return total


def _origin(variable: Variable) -> float:
    """An end of the support if that is near, since floats are then finest where they must be."""
    if variable.has_atoms:
        return 0.0
    end = min(variable.low, variable.high, key=lambda end: abs(end - variable.centre))
    return float(end if abs(end - variable.centre) < _FAR_END * variable.scale else variable.centre)


def _sums(one: Floats, other: Floats) -> Floats:
    if not 0 < len(one) * len(other) <= _MOST_LISTED:
        return NO_ATOMS
    values = np.unique(np.add.outer(one, other))
    return values[np.diff(values, prepend=-np.inf) > ON_ATOM * np.abs(values).max()]


def _term(variable: Variable, origin: float, unit: float) -> Term:
    """The distribution of (X − origin) / unit."""
    atoms = variable.atoms
    log_atoms = variable.tails(atoms)[1] if len(atoms) else NO_ATOMS
    possible = log_atoms > -np.inf
    panels = [(NO_PANELS, NO_PANELS)]
    if not variable.is_discrete:
        panels += _continuous_part(variable, origin, unit)
    values, log_density = (np.concatenate(column) for column in zip(*panels))
    term = Term(1, (atoms[possible] - origin) / unit, log_atoms[possible], values, log_density)
    if term.has_panels:
        term = term.refined(_LOG_UNLIKELY)
    if not abs(log_mass := term.log_mass()) < _MASS_TOLERANCE:
        raise ComputationError(
            "a term of a sum has too many values, or mass at scales that floats cannot resolve, "
            "so it cannot be convolved."
        )
    return term.weighted(-log_mass)


def _continuous_part(
    variable: Variable, origin: float, unit: float
) -> Iterator[tuple[Floats, Floats]]:
    outer, factor, shift = unscaled(variable)
    inner = outer.base if isinstance(outer, Function) else outer
    family, (_, stretch, offset) = family_of(inner), unscaled(inner)
    if family is None or family.discrete:
        raise IrreducibleError("each term of a sum must be a function of one value.")

    def function(y: Floats) -> Floats:
        x = stretch * y + offset
        value = value_at(outer.function, x) if isinstance(outer, Function) else x
        return np.clip((factor * value + (shift - origin)) / unit, -_LARGEST_VALUE, _LARGEST_VALUE)

    pieces = outer.pieces if isinstance(outer, Function) else [Piece(-math.inf, math.inf, 0, 1)]
    starts = [-math.inf, *(piece.first for piece in pieces[1:]), math.inf]
    modes = [centre for centre, _ in family.centres_and_scales()]
    knots = [*family.knots(), *(modes if len(modes) > 1 else ())]
    for piece, ends in zip(pieces, pairwise(starts)):
        low, high = sorted((end - offset) / stretch for end in ends)
        low, high = max(low, family.low), min(high, family.high)
        if low < high and not piece.is_constant:
            for interval in pairwise(sorted({low, high, *(k for k in knots if low < k < high)})):
                yield from _panels(family, function, *interval)


def _panels(
    family: Scalar, function: Callable[[Floats], Floats], start: float, end: float
) -> Iterator[tuple[Floats, Floats]]:
    """The values and the log density at the nodes of panels that cover an interval."""
    centre, scale = min(family.centres_and_scales(), key=lambda m: max(start - m[0], m[0] - end))

    low, high = EDGES[:-1], EDGES[1:]
    for halvings in range(_MOST_HALVINGS + 1):
        width = (high - low)[:, None]
        y, log_slope = point(low[:, None] + width * NODES, start, end, centre, scale)
        log_density = family.log_density(y.ravel()).reshape(y.shape) + log_slope + np.log(width)
        values = function(y)
        matters = np.fmax.reduce(log_density, axis=1) > _LOG_UNLIKELY
        fits = misfit(log_density) <= _MISFIT
        fits &= misfit(values) <= _MISFIT * (1 + np.abs(values).min(axis=1))
        # Where y rounds to an end of the interval, floats can do no better.
        is_last = halvings == _MOST_HALVINGS or len(low) > _MOST_PANELS
        settled = fits | is_last | (np.ptp(y, axis=1) <= ON_ATOM * np.abs(y).min(axis=1))
        kept = settled & matters & np.isfinite(log_density + values).all(axis=1)
        yield values[kept], log_density[kept]
        low, high = low[matters & ~settled], high[matters & ~settled]
        if not len(low):
            return
        low, high = np.append(low, low / 2 + high / 2), np.append(low / 2 + high / 2, high)
