"""The binomial distribution."""

from collections.abc import Iterator, Sequence
from typing import Self

lazy from numpy.random import Generator

from hyptest_cli.distributions.families._count import Count, binomial_draws, trial_log_ratios
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import probability_and_complement, trials
from hyptest_cli.distributions.scalar import Reduction, sample_sum
from hyptest_cli.numerics.elementwise import Value, minimum, sqrt, where
from hyptest_cli.numerics.special.beta import log_beta_tails
from hyptest_cli.numerics.special.saddle_point import log_binomial
from hyptest_cli.numerics.types import Floats


class Binomial(Count):
    """The successes in n trials: P(y) = C(n, y) p^y q^(n − y), where q = 1 − p.

    The probabilities are in the saddle-point form of Loader (2000), and the tails are the
    incomplete beta function. `chance` is p as it was typed.
    """

    def __init__(self, *, n: Value, p: Value) -> None:
        self.n = self.high = trials("n", n)
        self.chance = p
        self.p, self.q = probability_and_complement("p", p)
        self._set_moments(self.n * self.p, sqrt(self.n * self.p * self.q))

    def _log_density(self, y: Floats) -> Floats:
        return log_binomial(y, self.n - y, self.p, self.q)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return log_beta_tails(self.n - y, y + 1, self.q, self.p)

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        n = likeliest.parameter(dist.n for dist in distributions)
        if not n.is_shared:
            return likeliest.log_densities
        p = likeliest.parameter(dist.p for dist in distributions)
        q = likeliest.parameter(dist.q for dist in distributions)
        return trial_log_ratios(p, q, successes=y, failures=n.values - y)

    def _sum_of(self, n: int) -> Binomial:
        return Binomial(n=self.n * n, p=self.chance)

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        yield Reduction("sum", sample_sum, lambda _: self._sum_of(n), key=("binomial", self.n))

    def draw(self, rng: Generator, count: int) -> Floats:
        """The rarer outcome is the one drawn, because a p near 1 may have rounded to 1."""
        rarer = binomial_draws(rng, self.n, minimum(self.p, self.q), count)
        return where(self.p <= self.q, rarer, self.n - rarer)

    def describe(self) -> str:
        return f"binomial(n {self.n:.0f}, p {self.p:.10g})"
