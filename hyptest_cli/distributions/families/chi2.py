"""The chi-square distribution, central or noncentral: the energy of a signal in Gaussian noise."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._count import poisson_draws
from hyptest_cli.distributions.families._noncentral import noncentral_log_ratios
from hyptest_cli.distributions.families._ratio_orders import gamma_orders
from hyptest_cli.distributions.families.gamma import Gamma
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import at_most, not_negative, positive, shape_parameter
from hyptest_cli.distributions.scalar import RatioOrder, Reduction
from hyptest_cli.numerics.elementwise import Value, anywhere, equals, log, sqrt
from hyptest_cli.numerics.special.noncentral_gamma import log_noncentral_density
from hyptest_cli.numerics.special.noncentral_tails import log_noncentral_tails
from hyptest_cli.numerics.types import Floats


class ChiSquare(Gamma):
    """`scale` times a sum of `df` squared Gaussians of variance 1.

    The squares of their means add up to the `noncentrality`. With a = df / 2 and
    μ = noncentrality / 2, the density is the Poisson mixture

        Σⱼ (e^−μ μ^j / j!) · gamma(y; shape a + j, scale 2·scale).

    The attribute `scale` is that of the gamma, twice the spec's.
    """

    def __init__(
        self, *, df: Value, noncentrality: Value = Fraction(0), scale: Value = Fraction(1)
    ) -> None:
        self._set(shape_parameter("df", df) / 2, 2 * positive("scale", scale))
        self.mu = at_most("noncentrality", not_negative("noncentrality", noncentrality)) / 2
        self.centre = (self.a + self.mu) * self.scale
        self.spread = sqrt(self.a + 2 * self.mu) * self.scale
        self.memoryless = equals(self.a, 1) and equals(self.mu, 0)

    def _log_density(self, y: Floats) -> Floats:
        if not anywhere(self.mu):
            return super()._log_density(y)
        standard = log_noncentral_density(self.a, self.mu, *self._standardized(y))
        return standard - log(self.scale)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        if not anywhere(self.mu):
            return super()._log_tails(y)
        return log_noncentral_tails(self.a, self.mu, *self._standardized(y))

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        mu = likeliest.parameter(dist.mu for dist in distributions)
        if not mu.values.any():
            return super()._log_ratios(distributions, y, likeliest)
        if len({(dist.a, dist.scale) for dist in distributions}) > 1:
            return likeliest.log_densities
        first = distributions[0]
        return noncentral_log_ratios(likeliest, first.a, mu, np.sqrt(y / first.scale))

    def leading_term(self, point: float) -> LeadingTerm:
        """Near 0, the term j = 0 of the mixture dominates."""
        term = super().leading_term(point)
        if point != 0:
            return term
        return term._replace(log_coefficient=term.log_coefficient - self.mu)

    def _sum_of(self, n: int) -> Gamma:
        if not anywhere(self.mu):
            return super()._sum_of(n)
        return ChiSquare(df=2 * self.a * n, noncentrality=2 * self.mu * n, scale=self.scale / 2)

    def reductions(self, n: int, unit: float) -> Iterable[Reduction]:
        """The sum is sufficient only in the central case."""
        return () if anywhere(self.mu) else super().reductions(n, unit)

    def ratio_orders(self) -> Iterator[RatioOrder]:
        return gamma_orders(self.a, self.scale, self.mu)

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.gamma(self.a + poisson_draws(rng, self.mu, count), self.scale)

    def describe(self) -> str:
        signal = f", noncentrality {2 * self.mu:.6g}" if self.mu else ""
        scale = f", scale {self.scale / 2:.6g}" if self.scale != 2 else ""
        return f"chi2(df {2 * self.a:.10g}{signal}{scale})"
