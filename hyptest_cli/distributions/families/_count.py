"""What the families of counts share."""

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.likeliest import Parameter
from hyptest_cli.distributions.parameters import LARGEST
from hyptest_cli.numerics.elementwise import Value, anywhere, everywhere, maximum, sqrt, where
from hyptest_cli.numerics.types import Floats

# Tuned: from this mean on, draws come from an expansion about the Gaussian. Its error is of order
# 1 / mean, and numpy's own draws are measurably too wide from a mean of 1e14.
_NEARLY_GAUSSIAN = 1e11


class Count(Family):
    """A family on the whole numbers from 0. Its formulas are called at whole numbers only."""

    discrete = True
    low: Value = 0.0

    def _set_moments(self, mean: Value, sd: Value) -> None:
        """Set `centre` and `spread`. A count that cannot vary has its mean as its whole support."""
        self.centre, self.spread = mean, maximum(sd, 1.0)
        if anywhere(fixed := sd == 0):
            self.low, self.high = where(fixed, mean, self.low), where(fixed, mean, self.high)


def poisson_draws(rng: Generator, mean: Value, count: int) -> Floats:
    """Poisson draws at any mean.

    At a large mean, a Gaussian draw is corrected for skewness by the first term of the quantile
    expansion of Cornish and Fisher (1938), and rounded.
    """
    large = mean >= _NEARLY_GAUSSIAN
    if not anywhere(large):
        return rng.poisson(mean, count).astype(float)
    z = rng.standard_normal(count)
    expanded = np.round(mean + sqrt(mean) * z + (z * z - 1) / 6)
    if everywhere(large):
        return expanded
    return np.where(large, expanded, rng.poisson(np.where(large, 0.0, mean)))


def binomial_draws(rng: Generator, n: Value, p: Value, count: int) -> Floats:
    """Binomial draws at any n.

    Only a batch can have more trials than numpy takes. The draw is then a Poisson of the same
    variance, moved to the same mean. Both are all but Gaussian there, unless np is small, and then
    the binomial is all but Poisson.
    """
    large = n > LARGEST
    draws = rng.binomial(np.where(large, 0, n).astype(np.int64), p, count).astype(float)
    if not anywhere(large):
        return draws
    moved = poisson_draws(rng, n * p * (1 - p), count) + np.round(n * p * p)
    return np.where(large, moved, draws)


def trial_log_ratios(p: Parameter, q: Parameter, successes: Floats, failures: Floats) -> Floats:
    """successes · log(p / p₀) + failures · log(q / q₀), where q = 1 − p and ₀ is the reference.

    p − p₀ equals q₀ − q. It is taken from the smaller pair, which floats hold more precisely.
    """
    difference = np.where(p.values + p.reference <= 1, p.difference(), -q.difference())
    return successes * p.log_quotient(difference) + failures * q.log_quotient(-difference)
