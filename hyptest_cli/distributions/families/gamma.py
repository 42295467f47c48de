"""The gamma distribution."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._gamma_sums import power_sums
from hyptest_cli.distributions.families._ratio_orders import gamma_orders
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import scale_of, shape_parameter
from hyptest_cli.distributions.scalar import RatioOrder, Reduction
from hyptest_cli.numerics.elementwise import Value, equals, log, sqrt
from hyptest_cli.numerics.special.gamma import log_gamma_density, log_gamma_tails
from hyptest_cli.numerics.types import Floats

# Tuned: beyond this many times the larger shape, the term y / scale dominates both log densities,
# and cancelling it gains more than the difference of the two log Γ(a) loses.
_FAR_TAIL = 50


class Gamma(Family):
    """The density y^(a − 1) exp(−y / scale) / (Γ(a) scale^a) on y ≥ 0, where a is the `shape`.

    Give `scale`, or `rate` = 1 / scale. The tails are the incomplete gamma functions.
    """

    low = 0.0

    def __init__(
        self, *, shape: Value, rate: Value | None = None, scale: Value | None = None
    ) -> None:
        scale = scale_of(rate, scale=scale)
        self._set(shape_parameter("shape", shape), scale)

    def _set(self, a: Value, scale: Value) -> None:
        self.a, self.scale = a, scale
        self.centre, self.spread = a * scale, sqrt(a) * scale
        self.memoryless = equals(a, 1)

    @property
    def unit(self) -> float:
        return self.scale

    def _standardized(self, y: Floats) -> tuple[Floats, Floats]:
        """y / scale, and its logarithm, which stays finite where the quotient underflows."""
        return y / self.scale, np.log(y) - log(self.scale)

    def _log_density(self, y: Floats) -> Floats:
        return log_gamma_density(self.a, *self._standardized(y)) - log(self.scale)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return log_gamma_tails(self.a, *self._standardized(y))

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        """x (scale − scale₀) / scale − a log(scale / scale₀), where x = y / scale₀.

        Unequal shapes add (a − a₀) log x − log(Γ(a) / Γ(a₀)).
        """
        a, a0 = likeliest.parameter(dist.a for dist in distributions)
        scale = likeliest.parameter(dist.scale for dist in distributions)
        log_gamma = likeliest.parameter(math.lgamma(dist.a) for dist in distributions)
        x = y / scale.reference
        same_shape = x * (scale.difference() / scale.values) - a * scale.log_quotient()
        any_shape = same_shape + (a - a0) * np.log(x) - log_gamma.difference()
        far = x > _FAR_TAIL * np.maximum(a, a0)
        return np.where(a == a0, same_shape, np.where(far, any_shape, likeliest.plain_ratios))

    def leading_term(self, point: float) -> LeadingTerm:
        if point != 0:
            return super().leading_term(point)
        return LeadingTerm(-math.lgamma(self.a) - self.a * math.log(self.scale), self.a - 1)

    def _sum_of(self, n: int) -> Gamma:
        return Gamma(shape=self.a * n, scale=self.scale)

    def reductions(self, n: int, unit: float) -> Iterable[Reduction]:
        return power_sums(n, unit, power=1, shape=self.a, size=self.scale)

    def ratio_orders(self) -> Iterator[RatioOrder]:
        return gamma_orders(self.a, self.scale)

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.gamma(self.a, self.scale, count)

    def describe(self) -> str:
        return f"gamma(shape {self.a:.10g}, scale {self.scale:.6g})"
