"""The Weibull distribution. The exponential and the Rayleigh are its shapes 1 and 2."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._gamma_sums import power_sums
from hyptest_cli.distributions.families._ratio_orders import gamma_orders, weibull_orders
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import positive, shape_parameter
from hyptest_cli.distributions.scalar import RatioOrder, Reduction, Scalar
from hyptest_cli.numerics.elementwise import Value, equals, log, maximum, where
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.tolerances import HUGE, TINY
from hyptest_cli.numerics.types import Floats
lazy from hyptest_cli.distributions.families.gamma import Gamma

# Derived: below this, 1 − e^−H equals H to rounding, and log H can be had without underflow.
_SMALL_HAZARD = 1e-100
# Tuned: rates whose logs are this close use the form that avoids cancellation. Further apart, the
# plain difference loses little.
_SIMILAR_LOG_RATE = 1


class Weibull(Family):
    """The density (k / scale) z^(k − 1) exp(−z^k) on y ≥ 0, where z = y / scale.

    k is the `shape`. The upper tail is e^−H, where H = z^k is the cumulative hazard.
    """

    low = 0.0

    def __init__(self, *, shape: Value, scale: Value) -> None:
        self.k = shape_parameter("shape", shape)
        self.scale = self.centre = positive("scale", scale)
        self.spread = self.scale / maximum(self.k, 1.0)
        self.memoryless = equals(self.k, 1)

    @property
    def unit(self) -> float:
        return self.scale

    def _hazard(self, y: Floats) -> tuple[Floats, Floats]:
        """H and log z, also where z is outside the range of floats."""
        z = y / self.scale
        in_range = (z > TINY) & (z < HUGE)
        log_z = np.where(in_range, np.log(z), np.log(y) - log(self.scale))
        return np.where(in_range, z**self.k, np.exp(self.k * log_z)), log_z

    def _log_density(self, y: Floats) -> Floats:
        hazard, log_z = self._hazard(y)
        log_power = 0.0 if self.memoryless else where(self.k == 1, 0.0, (self.k - 1) * log_z)
        return log(self.k) - log(self.scale) + log_power - hazard

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        hazard, log_z = self._hazard(y)
        return np.where(hazard < _SMALL_HAZARD, self.k * log_z, log_complement(-hazard)), -hazard

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        """For one shape, log r − H₀ (r − 1), where r = (scale₀ / scale)^k is the hazard ratio."""
        k, k0 = likeliest.parameter(dist.k for dist in distributions)
        scale = likeliest.parameter(dist.scale for dist in distributions)
        log_r = -k * scale.log_quotient()
        ratio = log_r - (y / scale.reference) ** k * np.expm1(log_r)
        applies = (k == k0) & (np.abs(log_r) < _SIMILAR_LOG_RATE)
        return np.where(applies, ratio, likeliest.plain_ratios)

    def leading_term(self, point: float) -> LeadingTerm:
        if point != 0:
            return super().leading_term(point)
        return LeadingTerm(math.log(self.k) - self.k * math.log(self.scale), self.k - 1)

    def _sum_of(self, n: int) -> Scalar | None:
        """At shape 1, a sum of exponentials is gamma."""
        return Gamma(shape=n, scale=self.scale) if self.memoryless else None

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """Y^k is exponential, so Σ y^k is sufficient among states of one shape."""
        return power_sums(n, unit, power=self.k, shape=1, size=self.scale)

    def ratio_orders(self) -> Iterator[RatioOrder]:
        if self.memoryless:
            return gamma_orders(1.0, self.scale)
        return weibull_orders(self.k, self.scale)

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.scale * rng.weibull(self.k, count)

    def describe(self) -> str:
        return f"weibull(shape {self.k:.6g}, scale {self.scale:.6g})"
