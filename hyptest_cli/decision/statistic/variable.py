"""A random variable that is known by its tails, and the simplest of them.

Unlike a `Scalar`, it may have atoms anywhere, beside a continuous part. Like one, it is a batch if
its parameters are arrays, and then each method pairs its N arguments with the N members.
"""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from hyptest_cli.distributions.compound.prior import MOST_ATOMS, likely_counts
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.axis import LOG_REACH
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.logspace import log_difference
from hyptest_cli.numerics.types import Floats

EXACT, APPROXIMATE = 1e-8, 1e-4  # the relative accuracies that the manual states
# Tuned: a value this near an atom, relatively, is on it. The rounding of a long sum is far less.
ON_ATOM = 1e-11
ROUNDING = 1e-13  # Derived: relatively, a few hundred roundings
# Tuned: the first panels of an integral along `point`. The last edge is past the end of the floats
# for any variable whose scale is over a billionth of its centre.
_OUTWARD = np.array([1.0, 2.5, 5.0, 10.0, 25.0, 70.0, 200.0, 700.0, 1e4, 1e6, 1e12])
EDGES = np.concatenate([-_OUTWARD[::-1], [0.0], _OUTWARD])
# Derived: a five-point derivative has an error of about the fourth power of its step, and divides
# the error of the tails by that step. These steps, in local scales, keep both within the accuracy.
_DERIVATIVE_STEPS = {EXACT: 3e-3, APPROXIMATE: 5e-2}
_STENCIL = {-2: 1 / 12, -1: -8 / 12, 1: 8 / 12, 2: -1 / 12}

NO_ATOMS: Floats = np.empty(0)


class NotInBatch(Exception):
    """This step needs single distributions, so a batch must be taken a member at a time."""


class Variable(ABC):
    low: Value = -math.inf  # the support, or bounds on it
    high: Value = math.inf
    centre: Value  # the rough position and width of the bulk
    scale: Value
    is_batch = False
    is_discrete = False  # whether it has only atoms
    has_atoms = False  # whether it may have any
    has_density = False  # whether `log_density` is in closed form
    is_costly = False  # whether each value of `tails` takes an integral or a search
    accuracy = EXACT
    integrals = 0  # how deeply those of `tails` nest
    methods: frozenset[str] = frozenset()  # in words, any that are not closed forms

    @abstractmethod
    def tails(self, t: Floats) -> Floats:
        """log P(X < t), log P(X = t) and log P(X > t) as rows, for any t but NaN."""

    def tails_once(self, thresholds: list[float]) -> list[Floats]:
        """The three tails at each threshold, of which none is computed twice."""
        if new := [t for t in dict.fromkeys(thresholds) if t not in self._found]:
            self._found.update(zip(new, np.minimum(self.tails(np.array(new)), 0.0).T))
        return [self._found[t] for t in thresholds]

    @cached_property
    def _found(self) -> dict[float, Floats]:
        return {}

    @property
    def atoms(self) -> Floats:
        """Ascending values among which are all the atoms that count; none if they are too many."""
        return NO_ATOMS

    def log_density(self, x: Floats) -> Floats:
        """By default, the smaller tail times the slope of that tail's logarithm."""
        local = np.minimum(self.scale + np.abs(x - self.centre), x - self.low)
        step = _DERIVATIVE_STEPS[self.accuracy] * np.minimum(local, self.high - x)
        below, _, above = self.tails(x)
        slope = sum(
            weight * np.choose(below > above, self.tails(x + k * step)[::2])
            for k, weight in _STENCIL.items()
        )
        log_density = np.minimum(below, above) + np.log(np.abs(slope) / step)
        return np.where(np.isfinite(log_density), log_density, -np.inf)

    def made_of(self, *parts: Variable) -> None:
        """Take on what follows from the parts, whatever is done with them."""
        self.is_batch = any(part.is_batch for part in parts)
        self.is_discrete = all(part.is_discrete for part in parts)
        self.has_atoms = any(part.has_atoms for part in parts)
        self.is_costly = any(part.is_costly for part in parts)
        self.accuracy = max(part.accuracy for part in parts)
        self.integrals = max(part.integrals for part in parts)
        self.methods = frozenset().union(*(part.methods for part in parts))


def point(w: Floats, low: Value, high: Value, centre: Value, scale: Value) -> tuple[Floats, Floats]:
    """The x at each coordinate w, and log(dx / dw): an `Axis` whose ends may be arrays.

    w is 0 at the centre and about 1 a scale from it, and the ends of the interval are at infinity.
    """
    has_low, has_high = np.isfinite(low).all(), np.isfinite(high).all()
    if not (has_low or has_high):
        u = np.clip(w, -LOG_REACH, LOG_REACH)
        x, log_slope = centre + scale * np.sinh(u), np.log(scale * np.cosh(u))
        return x, np.where(u == w, log_slope, -np.inf)
    margin = np.minimum(scale, (high - low) / 2)
    centre = np.where(centre > low, np.where(centre < high, centre, high - margin), low + margin)
    step = np.minimum(scale / np.minimum(centre - low, high - centre), 1.0)
    u = np.clip(step * w, -LOG_REACH, LOG_REACH)
    if has_low and has_high:
        odds = np.exp(u) * ((centre - low) / (high - centre))
        above, below = (high - low) / (1 + 1 / odds), (high - low) / (1 + odds)
        x, slope = np.where(odds < 1, low + above, high - below), above / (1 + odds)
    else:
        slope = (centre - low) * np.exp(u) if has_low else (high - centre) * np.exp(-u)
        x = low + slope if has_low else high - slope
    return x, np.where(u == step * w, np.log(step * slope), -np.inf)


def with_atom(before: tuple[Floats, Floats], after: tuple[Floats, Floats]) -> Floats:
    """The three rows of `tails`, from the lower and upper tails just before t and just after."""
    from_lower = log_difference(after[0], before[0])
    from_upper = log_difference(before[1], after[1])
    return np.array([before[0], np.where(after[0] < before[1], from_lower, from_upper), after[1]])


def without_atom(below: Floats, above: Floats) -> Floats:
    return np.array([below, np.full(below.shape, -np.inf), above])


def difference(t: Floats, shift: Value) -> Floats:
    """t − shift, which is 0 where only rounding is left, so that an atom at 0 is not missed."""
    return np.where(np.abs(t - shift) <= ROUNDING * np.abs(shift), 0.0, t - shift)


def counts_around(t: Floats) -> tuple[Floats, Floats]:
    """The last whole number under t, and the last that is not over it, allowing for rounding."""
    slack = np.minimum(ON_ATOM * (1 + np.abs(t)), 0.25)
    return np.ceil(t - slack) - 1, np.floor(t + slack)


class Known(Variable):
    """One draw from a distribution."""

    def __init__(self, distribution: Scalar) -> None:
        self.distribution, self.is_batch = distribution, distribution.is_batch
        self.low, self.high = distribution.low, distribution.high
        self.centre, self.scale = distribution.centres_and_scales()[0]
        self.is_discrete = self.has_atoms = distribution.discrete
        self.has_density = not distribution.discrete
        if distribution.density_error:
            self.methods = frozenset(["adaptive quadrature"])

    def tails(self, t: Floats) -> Floats:
        if not self.is_discrete:
            return without_atom(*self.distribution.log_tails(t))
        before, last = counts_around(t)
        at = np.where(last > before, self.distribution.log_density(last), -np.inf)
        return np.array([self.distribution.log_cdf(before), at, self.distribution.log_sf(last)])

    def log_density(self, x: Floats) -> Floats:
        return self.distribution.log_density(x)

    @cached_property
    def atoms(self) -> Floats:
        if self.is_discrete and self.is_batch:
            raise NotInBatch
        try:
            return likely_counts(self.distribution, MOST_ATOMS) if self.is_discrete else NO_ATOMS
        except InputError:
            return NO_ATOMS


class Table(Variable):
    """Listed values with their log probabilities. Each tail is summed from its own end."""

    is_discrete = has_atoms = True

    def __init__(self, values: Floats, log_p: Floats) -> None:
        values, log_p = values[log_p > -np.inf], log_p[log_p > -np.inf]
        order = np.argsort(values)
        values, log_p = values[order], log_p[order]
        gaps = np.diff(values, prepend=-np.inf)
        starts = np.flatnonzero(gaps > ON_ATOM * np.abs(values))
        self.values, log_p = values[starts], np.logaddexp.reduceat(log_p, starts)
        self.log_p = np.append(log_p, -np.inf)
        self.below = np.append(-np.inf, np.logaddexp.accumulate(log_p))
        self.above = np.logaddexp.accumulate(self.log_p[::-1])[::-1]
        self.low, self.high = float(self.values[0]), float(self.values[-1])
        self.centre = float(self.values[np.searchsorted(self.below[1:], math.log(0.5))])
        self.scale = float(np.exp(log_p) @ np.abs(self.values - self.centre)) or 1.0

    def tails(self, t: Floats) -> Floats:
        slack = np.where(np.isfinite(t), ON_ATOM * np.abs(t), 0.0)
        first = np.searchsorted(self.values, t - slack)
        after = np.searchsorted(self.values, t + slack, "right")
        at = np.where(after > first, self.log_p[first], -np.inf)
        return np.array([self.below[first], at, self.above[after]])

    @property
    def atoms(self) -> Floats:
        return self.values


class Affine(Variable):
    """factor · X + shift, for a factor other than 0."""

    def __init__(self, base: Variable, factor: float, shift: Value) -> None:
        self.base, self.factor, self.shift = base, factor, shift
        self.made_of(base)
        self.is_batch |= np.ndim(shift) > 0
        self.has_density = base.has_density
        ends = factor * base.low + shift, factor * base.high + shift
        self.low, self.high = ends if factor > 0 else ends[::-1]
        self.centre, self.scale = factor * base.centre + shift, abs(factor) * base.scale

    def tails(self, t: Floats) -> Floats:
        moved = difference(t, self.shift) if self.has_atoms else t - self.shift
        return self.base.tails(moved / self.factor)[:: 1 if self.factor > 0 else -1]

    def log_density(self, x: Floats) -> Floats:
        return self.base.log_density((x - self.shift) / self.factor) - math.log(abs(self.factor))

    @property
    def atoms(self) -> Floats:
        if not self.has_atoms:
            return NO_ATOMS
        if np.ndim(self.shift):
            raise NotInBatch
        return np.sort(self.factor * self.base.atoms + self.shift)


def affine(variable: Variable, factor: float, shift: Value = 0.0) -> Variable:
    if np.ndim(shift) == 0 and factor == 1 and shift == 0:
        return variable
    if factor == 0:
        if np.ndim(shift):
            raise NotInBatch
        return Table(np.array([shift]), np.zeros(1))
    base, inner_factor, inner_shift = unscaled(variable)
    return Affine(base, factor * inner_factor, factor * inner_shift + shift)


def unscaled(variable: Variable) -> tuple[Variable, float, Value]:
    """The variable that `affine` was given, with the factor and the shift."""
    if isinstance(variable, Affine):
        return variable.base, variable.factor, variable.shift
    return variable, 1.0, 0.0


def family_of(variable: Variable) -> Scalar | None:
    """The distribution of which it is a draw, but for a factor and a shift."""
    base = unscaled(variable)[0]
    return base.distribution if isinstance(base, Known) else None
