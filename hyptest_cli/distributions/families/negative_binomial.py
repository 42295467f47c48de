"""The negative binomial distribution. A spec cannot name it: it is the sum of geometric draws."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._count import Count, poisson_draws, trial_log_ratios
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import positive, probability_and_complement, trials
from hyptest_cli.distributions.scalar import Reduction, sample_sum
from hyptest_cli.numerics.elementwise import Value, sqrt
from hyptest_cli.numerics.special.beta import log_beta_tails
from hyptest_cli.numerics.special.saddle_point import log_binomial
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats


class NegativeBinomial(Count):
    """The failures before the n-th success: P(y) = C(n + y − 1, y) pⁿ q^y, where q = 1 − p.

    That is n / (n + y) times the binomial probability of n successes and y failures. The tails are
    the incomplete beta function. `chance` is p as it was typed.
    """

    def __init__(self, *, n: Value, p: Value) -> None:
        self.n = trials("n", n)
        self.chance = p
        self.p, self.q = probability_and_complement("p", p)
        self.p = positive("p", self.p)
        self._set_moments(self.n * self.q / self.p, sqrt(self.n * self.q) / self.p)

    def _log_density(self, y: Floats) -> Floats:
        return log_binomial(self.n, y, self.p, self.q) - np.log1p(y / self.n)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return log_beta_tails(self.n, y + 1, self.p, self.q)

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        n = likeliest.parameter(dist.n for dist in distributions)
        if not n.is_shared:
            return likeliest.log_densities
        p = likeliest.parameter(dist.p for dist in distributions)
        q = likeliest.parameter(dist.q for dist in distributions)
        return trial_log_ratios(p, q, successes=n.values, failures=y)

    def _sum_of(self, n: int) -> NegativeBinomial:
        return NegativeBinomial(n=self.n * n, p=self.chance)

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        key = ("negative binomial", self.n)
        yield Reduction("sum", sample_sum, lambda _: self._sum_of(n), key)

    def draw(self, rng: Generator, count: int) -> Floats:
        """A batch may be past numpy's limits, so it is drawn as a Poisson whose mean is gamma."""
        if not self.is_batch:
            return rng.negative_binomial(self.n, self.p, count).astype(float)
        mean = np.minimum(rng.gamma(self.n, self.q / self.p, count), HUGE)
        return poisson_draws(rng, mean, count)

    def describe(self) -> str:
        return f"negative binomial(n {self.n:.0f}, p {self.p:.10g})"
