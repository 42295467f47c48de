"""The Poisson distribution."""

from collections.abc import Iterator, Sequence
from typing import Self

lazy from numpy.random import Generator

from hyptest_cli.distributions.families._count import Count, poisson_draws
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import at_most, not_negative
from hyptest_cli.distributions.scalar import Reduction, sample_sum
from hyptest_cli.numerics.elementwise import Value, sqrt
from hyptest_cli.numerics.special.gamma import log_gamma_tails
from hyptest_cli.numerics.special.saddle_point import log_poisson
from hyptest_cli.numerics.types import Floats


class Poisson(Count):
    """P(y) = mean^y e^−mean / y!, with mean ≥ 0.

    The probabilities are in the saddle-point form of Loader (2000), and the tails are the
    incomplete gamma functions. The sum of n draws is sufficient, and is Poisson.
    """

    def __init__(self, *, mean: Value) -> None:
        self.exact_mean, self.mean = mean, at_most("mean", not_negative("mean", mean))
        self._set_moments(self.mean, sqrt(self.mean))

    def _log_density(self, y: Floats) -> Floats:
        return log_poisson(y, self.mean)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        upper, lower = log_gamma_tails(y + 1, self.mean)
        return lower, upper

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        mean = likeliest.parameter(dist.mean for dist in distributions)
        return y * mean.log_quotient() - mean.difference()

    def _sum_of(self, n: int) -> Poisson:
        return Poisson(mean=self.exact_mean * n)

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        yield Reduction("sum", sample_sum, lambda _: self._sum_of(n), key="poisson")

    def draw(self, rng: Generator, count: int) -> Floats:
        return poisson_draws(rng, self.mean, count)

    def describe(self) -> str:
        return f"poisson(mean {self.mean:.10g})"
