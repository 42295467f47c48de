"""The lognormal distribution."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._gamma_sums import gamma_sum, minus_centre
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.parameters import positive, real
from hyptest_cli.distributions.scalar import RatioOrder, Reduction, ratio_order
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, exp, is_array, maximum, minimum
from hyptest_cli.numerics.types import Floats

_LARGEST_LOG_MEAN = 690  # Derived: e^690 is about 1e300, so the median stays within floats.


class Lognormal(Family):
    """The density exp(−z² / 2) / (y log_sd √(2π)) on y > 0, where z = (log y − log_mean) / log_sd.

    Everything is computed from `gaussian`, the distribution of log Y.
    """

    low = 0.0

    def __init__(self, *, log_mean: Value, log_sd: Value) -> None:
        if not is_array(log_mean) and abs(float(log_mean)) > _LARGEST_LOG_MEAN:
            raise InputError(
                f"e^{float(log_mean):g} is outside the range of floats. Give the mean of log y, "
                f"between -{_LARGEST_LOG_MEAN} and {_LARGEST_LOG_MEAN}.",
                "log_mean",
            )
        centre = real("log_mean", log_mean)
        self.gaussian = Gaussian(mean=log_mean, sd=positive("log_sd", log_sd))
        self.centre = exp(minimum(maximum(centre, -_LARGEST_LOG_MEAN), _LARGEST_LOG_MEAN))
        self.spread = self.centre * minimum(self.gaussian.sd, 1.0)

    def _log_density(self, y: Floats) -> Floats:
        log_y = np.log(y)
        return np.where(y > 0, self.gaussian.log_density(log_y) - log_y, -np.inf)

    def _log_cdf(self, y: Floats) -> Floats:
        return self.gaussian.log_cdf(np.log(y))

    def _log_sf(self, y: Floats) -> Floats:
        return self.gaussian.log_sf(np.log(y))

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return self.gaussian.log_tails(np.log(y))

    @classmethod
    def log_likelihoods(cls, distributions: Sequence[Self], y: Floats) -> Floats:
        """Those of log y, since the factor 1 / y is the same in every state."""
        inside = (y > 0) & (y < np.inf)
        log_y = np.log(np.where(inside, y, 1.0))
        log_ratios = Gaussian.log_likelihoods([dist.gaussian for dist in distributions], log_y)
        return np.where(inside[:, None], log_ratios, -np.inf)

    def leading_term(self, point: float) -> LeadingTerm:
        """The log density is exactly a quadratic in log y."""
        if point != 0:
            return super().leading_term(point)
        constant = float(self.gaussian.log_density(np.zeros(1))[0])
        precision = self.gaussian.sd**-2
        return LeadingTerm(constant, self.gaussian.centre * precision - 1, precision / 2)

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """The Gaussian's statistics, of log y."""
        centre, sd = self.gaussian.centre, self.gaussian.sd
        yield Reduction(
            "mean of log y",
            lambda y: np.log(y).mean(axis=1),
            lambda common_sd: Gaussian(mean=self.gaussian.mean, sd=common_sd / math.sqrt(n)),
            key="gaussian",
            common=sd,
        )
        if is_array(centre):
            return
        words = f"({minus_centre('log y', centre)})^2"
        yield from gamma_sum(
            n, words, lambda y: (np.log(y) - centre) ** 2, shape=0.5, scale=2 * sd * sd
        )

    def ratio_orders(self) -> Iterator[RatioOrder]:
        """For one log_sd, the log ratio is linear in log y."""
        return ratio_order("lognormal", self.gaussian.sd, rank=self.gaussian.centre)

    def draw(self, rng: Generator, count: int) -> Floats:
        return np.exp(self.gaussian.draw(rng, count))

    def describe(self) -> str:
        return f"lognormal(log_mean {self.gaussian.centre:.10g}, log_sd {self.gaussian.sd:.6g})"
