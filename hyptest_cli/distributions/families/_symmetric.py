"""Bases of the symmetric location-scale families. Here z = (y − location) / scale."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import positive, real
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.numerics.elementwise import Value, add, equals, log, sqrt
from hyptest_cli.numerics.types import Floats

# Tuned: a relative change below this is small enough for the forms that avoid cancellation. Above
# it the plain difference loses little.
_SMALL_CHANGE = 0.5
# Derived: z² overflows from 1e154, and log(1 + z²) equals 2 log z to rounding long before this.
_LARGE_Z = 1e100


class Distances(NamedTuple):
    """|z| at each observation. The arrays broadcast to (count, states)."""

    z: Floats  # in each state
    reference: Floats  # in the likeliest state
    difference: Floats  # z − reference, accurate even where both are huge
    log_scale_ratio: Floats  # log(scale / the likeliest state's scale)


class Symmetric(Family):
    """A family that is symmetric about its `location`. A subclass gives only the upper tail."""

    def __init__(self, *, location: Value, scale: Value) -> None:
        self.location, self.centre = location, real("location", location)
        self.spread = positive("scale", scale)

    @abstractmethod
    def _log_beyond(self, distance: Floats) -> Floats:
        """log P(Y > location + distance), for a distance that is not negative."""

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        smaller = self._log_beyond(np.abs(y - self.centre))
        larger = np.log1p(-np.exp(smaller))
        left = y < self.centre
        return np.where(left, smaller, larger), np.where(left, larger, smaller)

    @classmethod
    def _distances(
        cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest
    ) -> Distances:
        """Where y lies on one side of both locations, the difference of |z| is expanded.

        With ₀ for the likeliest state, |z| − |z₀| = ±(location₀ − location) / scale +
        |z₀| (scale₀ − scale) / scale. For equal scales this does not involve y at all.
        """
        centre = likeliest.parameter(dist.centre for dist in distributions)
        scale = likeliest.parameter(dist.spread for dist in distributions)
        z = np.abs(y - centre.values) / scale.values
        reference = np.abs(y - centre.reference) / scale.reference
        side = np.sign(y - centre.values)
        scale_change = (scale.reference - scale.values) / scale.values
        expandable = (side * (y - centre.reference) > 0) & (np.abs(scale_change) < _SMALL_CHANGE)
        expanded = side * (centre.reference - centre.values) / scale.values
        expanded += reference * scale_change
        difference = np.where(expandable, expanded, z - reference)
        return Distances(z, reference, difference, scale.log_quotient())

    def symmetry(self) -> Value:
        return self.centre

    def shifted(self, by: Value) -> Self:
        moved = copy.copy(self)
        moved.location = add(self.location, by)
        moved.centre = real("location", moved.location)
        return moved

    def describe(self) -> str:
        name = type(self).__name__.lower()
        return f"{name}(location {self.centre:.10g}, scale {self.spread:.6g})"


class PowerTailed(Symmetric):
    """The density of Student's t and of the Cauchy: height · (1 + z² / df)^−(df + 1)/2 / scale."""

    df: Value
    log_height: Value

    def _log_base(self, distance: Floats) -> Floats:
        """log(1 + z² / df), also where z² overflows."""
        unit = positive("scale", self.spread * sqrt(self.df))
        z = distance / unit
        return np.where(z < _LARGE_Z, np.log1p(z * z), 2 * (np.log(distance) - log(unit)))

    def _log_density(self, y: Floats) -> Floats:
        log_base = self._log_base(np.abs(y - self.centre))
        return self.log_height - log(self.spread) - (self.df + 1) / 2 * log_base

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        """For equal df, (df + z²) / (df + z₀²) = 1 + (z − z₀)(z + z₀) / (df + z₀²)."""
        z, reference, difference, log_scale_ratio = cls._distances(distributions, y, likeliest)
        df, reference_df = likeliest.parameter(dist.df for dist in distributions)
        radius = np.hypot(np.sqrt(df), reference)
        growth = (difference / radius) * ((z + reference) / radius)
        ratio = -(df + 1) / 2 * np.log1p(growth) - log_scale_ratio
        applies = (df == reference_df) & (np.abs(growth) < _SMALL_CHANGE)
        return np.where(applies, ratio, likeliest.plain_ratios)

    def _sum_of(self, n: int) -> Scalar | None:
        """At df = 1, the Cauchy, the mean of n draws has the distribution of one draw."""
        if not equals(self.df, 1):
            return None
        total = self.shifted((n - 1) * self.location)
        total.spread = positive("scale", n * self.spread)
        return total

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.centre + self.spread * rng.standard_t(self.df, count)
