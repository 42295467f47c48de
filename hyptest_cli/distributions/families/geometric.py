"""The geometric distribution."""

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families.negative_binomial import NegativeBinomial
from hyptest_cli.numerics.elementwise import Value, log, log1p, minimum, where
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.types import Floats


class Geometric(NegativeBinomial):
    """The failures before the first success: P(y) = p q^y for y = 0, 1, ..., where q = 1 − p.

    The sum of n draws is sufficient, and is negative binomial.
    """

    memoryless = True

    def __init__(self, *, p: Value) -> None:
        super().__init__(n=1, p=p)
        self.log_q = where(self.p < 0.5, log1p(-minimum(self.p, 0.5)), log(self.q))

    def _log_density(self, y: Floats) -> Floats:
        return log(self.p) + np.where(y > 0, y * self.log_q, 0.0)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        upper = (y + 1) * self.log_q
        return log_complement(upper), upper

    def draw(self, rng: Generator, count: int) -> Floats:
        return np.floor(rng.standard_exponential(count) / -self.log_q)

    def describe(self) -> str:
        return f"geometric(p {self.p:.10g})"
