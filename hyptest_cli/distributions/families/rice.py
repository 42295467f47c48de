"""The Rice distribution: the envelope of a sinusoid in Gaussian noise."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._gamma_sums import power_sums
from hyptest_cli.distributions.families._noncentral import noncentral_log_ratios
from hyptest_cli.distributions.families._ratio_orders import weibull_orders
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import LARGEST, at_most, not_negative, positive
from hyptest_cli.distributions.scalar import RatioOrder, Reduction
from hyptest_cli.numerics.elementwise import Value, anywhere, hypot, is_array, log, minimum
from hyptest_cli.numerics.special.noncentral_gamma import log_noncentral_density
from hyptest_cli.numerics.special.noncentral_tails import log_noncentral_tails
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats


class Rice(Family):
    """The density (y / σ²) exp(−(y² + A²) / 2σ²) I₀(A y / σ²) on y ≥ 0.

    A is the `amplitude`, and σ the `scale`: the noise's standard deviation in each of its two
    components. Y² / 2σ² is noncentral gamma, of shape 1 and μ = A² / 2σ², so the upper tail is
    Marcum's Q₁(A / σ, y / σ).
    """

    low = 0.0

    def __init__(self, *, amplitude: Value, scale: Value) -> None:
        self.sd = self.spread = positive("scale", scale)
        self.amplitude = not_negative("amplitude", amplitude)
        if not is_array(self.sd):
            at_most("amplitude", amplitude, math.sqrt(LARGEST) * self.sd)
        self.mu = minimum((self.amplitude / self.sd) ** 2 / 2, HUGE)
        self.centre = hypot(self.amplitude, self.sd)

    def _energy(self, y: Floats) -> tuple[Floats, Floats]:
        """y² / 2σ², and its logarithm, which stays finite where the square underflows."""
        return (y / self.sd) ** 2 / 2, 2 * (np.log(y) - log(self.sd)) - math.log(2)

    def _log_density(self, y: Floats) -> Floats:
        log_jacobian = np.log(y) - 2 * log(self.sd)
        return log_noncentral_density(1.0, self.mu, *self._energy(y)) + log_jacobian

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return log_noncentral_tails(1.0, self.mu, *self._energy(y))

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        if len({dist.sd for dist in distributions}) > 1:
            return likeliest.log_densities
        mu = likeliest.parameter(dist.mu for dist in distributions)
        return noncentral_log_ratios(likeliest, 1.0, mu, y / (math.sqrt(2) * distributions[0].sd))

    def leading_term(self, point: float) -> LeadingTerm:
        if point != 0:
            return super().leading_term(point)
        return LeadingTerm(-2 * math.log(self.sd) - self.mu, 1.0)

    def reductions(self, n: int, unit: float) -> Iterable[Reduction]:
        """With no signal it is the Rayleigh distribution, for which Σ y² is sufficient."""
        if anywhere(self.mu):
            return ()
        return power_sums(n, unit, power=2, shape=1, size=math.sqrt(2) * self.sd)

    def ratio_orders(self) -> Iterator[RatioOrder]:
        return weibull_orders(2.0, math.sqrt(2) * self.sd, self.mu)

    def draw(self, rng: Generator, count: int) -> Floats:
        return np.hypot(rng.normal(self.amplitude, self.sd, count), rng.normal(0, self.sd, count))

    def describe(self) -> str:
        return f"rice(amplitude {self.amplitude:.6g}, scale {self.sd:.6g})"
