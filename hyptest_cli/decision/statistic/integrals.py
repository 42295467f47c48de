"""Variables whose tails are averages of another's tails.

Given B = x, the event A / B > t is A > tx, and likewise for a sum or a product. So each tail is one
integral over B, or a sum if B is discrete. A drawn parameter or a mixture is averaged over in the
same way. The three tails must add up to 1, which shows any mass that the quadrature has missed.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from hyptest_cli.decision.statistic.function import Function
from hyptest_cli.decision.statistic.listed import OPERATIONS
from hyptest_cli.decision.statistic.variable import (
    APPROXIMATE,
    EDGES,
    EXACT,
    NO_ATOMS,
    NotInBatch,
    Variable,
    difference,
    point,
    without_atom,
)
from hyptest_cli.distributions.compound.average import Values, combinations, log_averages
from hyptest_cli.distributions.compound.prior import Drawn
from hyptest_cli.distributions.statistic import IrreducibleError, value_at
from hyptest_cli.errors import ComputationError, HyptestError
from hyptest_cli.numerics.elementwise import at
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.quadrature import Accuracy, Layout, log_integrals
from hyptest_cli.numerics.types import Floats, Ints

MOST_NESTED = 2
_METHOD = "adaptive quadrature"
# Tuned: for each stated accuracy, that of a panel, and the log mass of the panels that may wait.
_QUADRATURE = {EXACT: Accuracy(1e-10, -30.0), APPROXIMATE: Accuracy(1e-5, -12.0)}
# Derived: the least log probability that is held to each: the end of the floats, and 1e-30.
LOG_FLOORS = {EXACT: -710.0, APPROXIMATE: -70.0}
_LOG_UNSTATED = -90.0  # Derived: 1e-39, which is nothing beside 1e-8 of 1e-30
_MOST_TERMS = 1 << 16  # Tuned: atoms times thresholds at once, to stay in the cache
_LOG_LIKELY = -4.0  # Tuned: the bulk of a prior, from which that of the statistic is judged
_LOG_EXTREME = -27.0  # Tuned: a value further out that cannot be solved counts as one this far


def _accuracy(variable: Variable) -> Accuracy:
    """An atom needs no more digits than the smaller tail beside it has."""
    floor = max(LOG_FLOORS[variable.accuracy], _LOG_UNSTATED if variable.is_batch else -math.inf)

    def log_scales(totals: Floats) -> Floats:
        scales = np.maximum(totals, floor)
        scales[:, 1] = np.maximum(scales[:, 1], scales[:, ::2].min(axis=1))
        return scales

    return _QUADRATURE[variable.accuracy]._replace(log_scales=log_scales)


def _normalized(variable: Variable, tails: Floats) -> Floats:
    """A batch holds extreme members of no weight, so it is checked only once it is averaged."""
    if variable.is_batch:
        return tails
    if not (np.abs(total := log_sum(tails, axis=0)) < variable.accuracy).all():
        raise _unresolved(variable)
    return tails - total


def _resolved(variable: Variable, log_values: Floats, log_errors: Floats) -> Floats:
    """The tails, unless the quadrature gave up on a part of the smaller that counts."""
    smaller = np.maximum(log_values[:, ::2].min(axis=1), LOG_FLOORS[APPROXIMATE])
    if not variable.is_batch and (log_errors > smaller + math.log(variable.accuracy)).any():
        raise _unresolved(variable)
    return log_values.T


def _unresolved(variable: Variable) -> ComputationError:
    return ComputationError(
        f"an integral in its distribution cannot be found to {variable.accuracy:g}: some of the "
        "probability lies at scales that floats cannot resolve."
    )


class Combination(Variable):
    """A + B, A · B or A / B, for independent A and B. A divisor is positive.

    `parts` gives the two, or for a batch their members in some rows.
    """

    def __init__(self, operator: str, parts: Callable[[Ints | None], Sequence[Variable]]) -> None:
        self.operator, self.parts = operator, parts
        a, b = pair = parts(None)
        self.made_of(a, b)
        self.is_costly = True
        can_be_zero = operator != "+" and any(map(has_atom_at_zero, pair))
        self.has_atoms = (a.has_atoms and b.has_atoms) or can_be_zero
        self.over = min((1, 0), key=lambda k: _difficulty(pair[k]))  # the part to integrate over
        if _difficulty(pair[self.over]) == math.inf:
            raise IrreducibleError("two of its parts each have atoms that cannot be listed.")
        if not pair[self.over].is_discrete:
            self.integrals, self.methods = self.integrals + 1, self.methods | {_METHOD}
        if self.integrals > MOST_NESTED:
            raise IrreducibleError(f"it needs more than {MOST_NESTED} nested integrals.")
        if operator == "+":
            self.low, self.high = a.low + b.low, a.high + b.high
            self.centre, self.scale = a.centre + b.centre, np.hypot(a.scale, b.scale)
            return
        ends, centre, scale = np.array(np.broadcast_arrays(b.low, b.high)), b.centre, b.scale
        if operator == "/":
            centre = np.divide(1.0, np.where(b.centre > 0, b.centre, b.scale))
            ends, scale = np.reciprocal(np.abs(ends)), centre * np.minimum(b.scale * centre, 1.0)
        corners = np.array(np.broadcast_arrays(*(x * y for x in (a.low, a.high) for y in ends)))
        corners[np.isnan(corners)] = 0.0
        self.low, self.high = corners.min(axis=0), corners.max(axis=0)
        self.centre = a.centre * centre
        self.scale = np.hypot(a.scale * np.hypot(centre, scale), a.centre * scale)

    @property
    def atoms(self) -> Floats:
        if not self.has_atoms:
            return NO_ATOMS
        a, b = (part.atoms for part in self.parts(None))
        if len(a) * len(b) > 16 * _MOST_TERMS:
            return NO_ATOMS
        values = OPERATIONS[self.operator].outer(a, b)
        return np.union1d(values[np.isfinite(values)], [] if self.operator == "+" else [0.0])

    def tails(self, t: Floats) -> Floats:
        over = self.parts(None)[self.over]
        is_over = (t == np.inf) | ((t >= self.high) & (not self.has_atoms))
        is_under = (t == -np.inf) | ((t <= self.low) & (not self.has_atoms))
        inner = np.where(is_over | is_under, np.nan_to_num(self.centre), t)
        tails = self._summed(over.atoms, inner) if over.is_discrete else self._integrated(inner)
        tails = np.where(is_over | is_under, _compared(0.0, np.where(is_over, 1.0, -1.0)), tails)
        return _normalized(self, tails)

    def _given(self, other: Variable, x: Floats, t: Floats) -> Floats:
        """The tails at t, given that the part integrated over is x."""
        if self.operator == "+":
            return other.tails(difference(t, x) if other.has_atoms else t - x)
        if self.operator == "/" and self.over == 1:
            return other.tails(np.nan_to_num(t * x))
        bound, sign = (t / x, x) if self.operator == "*" else (x / t, -t)
        tails = other.tails(np.nan_to_num(bound))
        tails = np.where(sign < 0, tails[::-1], tails)
        return np.where(sign == 0, _compared(x, t), tails)

    def _summed(self, atoms: Floats, t: Floats) -> Floats:
        sums, step = [], max(_MOST_TERMS // len(atoms), 1)
        for start in range(0, len(t), step):
            rows = np.arange(start, min(start + step, len(t))).repeat(len(atoms))
            x, pair = np.resize(atoms, len(rows)), self.parts(rows)
            terms = self._given(pair[1 - self.over], x, t[rows]) + pair[self.over].tails(x)[1]
            sums.append(log_sum(terms.reshape(3, -1, len(atoms)), axis=2))
        return np.concatenate(sums, axis=1)

    def _integrated(self, t: Floats) -> Floats:
        """A function of a variable is integrated over that variable, and so needs no density."""
        whole = _underlying(self.parts(None)[self.over])

        def along(rows: Ints, w: Floats) -> tuple[Floats, Floats]:
            """Each member keeps its coordinate, whichever others it is evaluated with."""
            shape = whole.low, whole.high, whole.centre, whole.scale
            ends = [
                end if np.isfinite(end).all() else side * math.inf
                for end, side in zip(shape, (-1, 1))
            ]
            return point(w, *(at(value, rows) for value in (*ends, *shape[2:])))

        def log_f(rows: Ints, w: Floats) -> Floats:
            pair, (x, log_slope) = self.parts(rows), along(rows, w)
            over = pair[self.over]
            log_weights = _underlying(over).log_density(x) + log_slope
            x = np.nan_to_num(value_at(over.function, x) if isinstance(over, Function) else x)
            tails = self._given(pair[1 - self.over], x, t[rows]) + log_weights
            # The allowance for rounding about an atom of one part makes no atom of the whole.
            return (tails if self.has_atoms else without_atom(tails[0], np.logaddexp(*tails[1:]))).T

        rows = np.arange(len(t) if self.is_batch else 1).repeat(len(EDGES))
        base = _underlying(self.parts(rows)[self.over])
        x = np.nan_to_num(along(rows, np.resize(EDGES, len(rows)))[0])
        at_edges = base.tails(x) if self.is_batch else np.transpose(base.tails_once(x.tolist()))
        below, _, above = at_edges.reshape(3, -1, len(EDGES))
        layout = Layout(EDGES, np.fmax.reduce(np.minimum(below[:, 1:], above[:, :-1]), axis=0))
        return _resolved(self, *log_integrals(log_f, layout, len(t), _accuracy(self)))


def _underlying(variable: Variable) -> Variable:
    return variable.base if isinstance(variable, Function) else variable


def has_atom_at_zero(variable: Variable) -> bool:
    zeros = np.zeros(np.broadcast(variable.centre, variable.scale).size)
    return variable.has_atoms and bool(variable.tails(zeros)[1].max() > -np.inf)


def is_quick_to_integrate(variable: Variable) -> bool:
    return _underlying(variable).has_density


def _difficulty(variable: Variable) -> float:
    """Of integrating over it: listed atoms are easiest, and then a density in closed form."""
    if variable.is_discrete and len(variable.atoms):
        return -1 / len(variable.atoms)
    base = _underlying(variable)
    if base.has_atoms:
        return math.inf
    if base.has_density:  # its own tails are then not needed, which is best if they are costly
        return 0.0 if variable.is_costly and not base.is_costly else 0.5
    return 1 + base.integrals + base.accuracy


def _compared(value: Floats | float, t: Floats) -> Floats:
    """The tails of a variable that is sure to have this value."""
    return np.where(np.array([value < t, value == t, value > t]), 0.0, -np.inf)


class _Blend(Variable):
    """Has the bulk and the atoms of these members."""

    def __init__(self, members: Sequence[Variable]) -> None:
        self.members = members
        self.made_of(*members)
        centres = np.broadcast_arrays(*(member.centre for member in members))
        scales = np.broadcast_arrays(*(member.scale for member in members))
        self.centre = np.median(centres, axis=0)
        self.scale = np.median(scales + np.abs(centres - self.centre), axis=0)

    @cached_property
    def atoms(self) -> Floats:
        return np.unique(np.concatenate([member.atoms for member in self.members]))


class Mixed(_Blend):
    def __init__(self, weights: Floats, members: Sequence[Variable]) -> None:
        super().__init__(members)
        if weights.ndim > 1 or self.is_batch:
            raise NotInBatch
        self.log_weights = np.log(weights)[:, None, None]
        self.low, self.high = min(m.low for m in members), max(m.high for m in members)

    def tails(self, t: Floats) -> Floats:
        return log_sum(self.log_weights + [member.tails(t) for member in self.members], axis=0)


class Averaged(_Blend):
    """`given` gives the variable at values of the drawn parameters, or at arrays a batch."""

    def __init__(self, given: Callable[[Values], Variable], drawn: Sequence[Drawn]) -> None:
        self.given, self.drawn = given, drawn
        self.member = cache(self._member)
        bulk = {each.name: _few(each.prior.probes(_LOG_LIKELY, 0)) for each in drawn}
        across = combinations(bulk)
        super().__init__([self.member(place) for place in _points(across, drawn)])
        self.methods |= {_METHOD}
        if len({member.low for member in self.members}) == 1:
            self.low = self.members[0].low
        if len({member.high for member in self.members}) == 1:
            self.high = self.members[0].high
        try:
            self.takes_batches = bool(given(across))
        except NotInBatch:
            self.takes_batches = False

    def _member(self, values: tuple[float, ...]) -> Variable:
        return self.given({each.name: value for each, value in zip(self.drawn, values)})  # type: ignore[misc]

    def _singly(self, values: tuple[float, ...], t: Floats) -> Floats:
        try:
            return self.member(values).tails(t)
        except HyptestError:
            ranges = [each.prior.probes(_LOG_EXTREME, 0)[[0, -1]] for each in self.drawn]
            nearer = tuple(float(np.clip(value, *ends)) for value, ends in zip(values, ranges))
            return self.member(nearer).tails(t)

    def tails(self, t: Floats) -> Floats:
        def log_f(rows: Ints, values: Values) -> Floats:
            if self.takes_batches:
                return self.given(values).tails(t[rows]).T
            places: dict[tuple[float, ...], list[int]] = {}
            for index, place in enumerate(_points(values, self.drawn)):
                places.setdefault(place, []).append(index)
            tails = np.empty((len(rows), 3))
            for place, indices in places.items():
                tails[indices] = self._singly(place, t[rows[indices]]).T
            return tails

        found = log_averages(log_f, self.drawn, len(t), _accuracy(self))
        return _normalized(self, _resolved(self, *found))


def _few(values: Floats) -> Floats:
    return np.unique(values[[0, len(values) // 2, -1]])


def _points(values: Values, drawn: Sequence[Drawn]) -> list[tuple[float, ...]]:
    return list(zip(*(values[each.name].tolist() for each in drawn)))
