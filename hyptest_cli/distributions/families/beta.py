"""The beta distribution."""

import math
from collections.abc import Iterator

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._gamma_sums import gamma_sum
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.parameters import shape_parameter
from hyptest_cli.distributions.scalar import Reduction
from hyptest_cli.numerics.elementwise import Value, equals, everywhere, log, maximum, sqrt, where
from hyptest_cli.numerics.special.beta import log_beta_kernel, log_beta_tails
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.numerics.types import Floats


class Beta(Family):
    """The density y^(a − 1) (1 − y)^(b − 1) / B(a, b) on 0 ≤ y ≤ 1, with a > 0 and b > 0.

    The tails are the incomplete beta function.
    """

    low, high = 0.0, 1.0

    def __init__(self, *, a: Value, b: Value) -> None:
        self.a, self.b = shape_parameter("a", a), shape_parameter("b", b)
        total = self.a + self.b
        self.centre = self.a / total
        self.spread = maximum(sqrt(self.centre * (self.b / total) / (total + 1)), TINY)

    def _log_density(self, y: Floats) -> Floats:
        result = log_beta_kernel(self.a, self.b, y, 1 - y) - np.log(y) - np.log1p(-y)
        result = np.where(y == 0, _log_density_at_zero(self.a, self.b), result)
        return np.where(y == 1, _log_density_at_zero(self.b, self.a), result)

    def shifted_log_density(self, y: Floats, by: Value) -> Floats:
        """The upper half is measured from the upper end.

        A shift may put that end at 0, where floats resolve distances that y − by would round away.
        """
        mirrored = Beta(a=self.b, b=self.a).log_density((1 + by) - y)
        return np.where(y - by > 0.5, mirrored, self.log_density(y - by))

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return log_beta_tails(self.a, self.b, y)

    def symmetry(self) -> float | None:
        return 0.5 if everywhere(self.a == self.b) else None

    def leading_term(self, point: float) -> LeadingTerm:
        if point not in (0, 1):
            return super().leading_term(point)
        log_beta = math.lgamma(self.a) + math.lgamma(self.b) - math.lgamma(self.a + self.b)
        return LeadingTerm(-log_beta, (self.b if point else self.a) - 1)

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """If b = 1, then −log Y is exponential of rate a. The same holds for 1 − Y if a = 1."""
        if equals(self.b, 1):
            yield from gamma_sum(n, "-log y", lambda y: -np.log(y), shape=1, scale=1 / self.a)
        if equals(self.a, 1):
            words = "-log(1 - y)"
            yield from gamma_sum(n, words, lambda y: -np.log1p(-y), shape=1, scale=1 / self.b)

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.beta(self.a, self.b, count)

    def describe(self) -> str:
        return f"beta(a {self.a:.10g}, b {self.b:.10g})"


def _log_density_at_zero(a: Value, b: Value) -> Value:
    return where(a == 1, log(b), where(a < 1, math.inf, -math.inf))
