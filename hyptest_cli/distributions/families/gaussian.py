"""The scalar Gaussian. A single one needs no scipy, so the commonest problems start quickly."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator
lazy from scipy.special import log_ndtr

from hyptest_cli.distributions.families._gamma_sums import minus_centre, power_sums
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.parameters import one_of, positive, real
from hyptest_cli.distributions.scalar import RatioOrder, Reduction, ratio_order
from hyptest_cli.numerics.elementwise import Value, add, is_array, log, sqrt
from hyptest_cli.numerics.special import normal
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats, Ints

# Tuned: standard deviations within this share of each other use the forms that avoid cancellation.
# Further apart, the plain differences lose little.
_SIMILAR_SD = 0.5
# Tuned: a batch is evaluated thousands of times, so from this size on, scipy's tail repays the
# import. A single distribution never imports it.
_SCIPY_FROM = 256


class Gaussian(Family):
    """The density exp(−z² / 2) / (sd √(2π)), where z = (y − mean) / sd.

    Give `sd` or `variance`. `mean` is kept as it was typed, and `centre` is its float.
    """

    location_key = "mean"

    def __init__(
        self, *, mean: Value, sd: Value | None = None, variance: Value | None = None
    ) -> None:
        given = positive(one_of(sd=sd, variance=variance), variance if sd is None else sd)
        self.mean, self.centre = mean, real("mean", mean)
        self.sd = self.spread = sqrt(given) if sd is None else given

    def _log_density(self, y: Floats) -> Floats:
        return -0.5 * ((y - self.centre) / self.sd) ** 2 - log(self.sd) - normal.LOG_ROOT_TAU

    def _log_beyond(self, z: Floats) -> Floats:
        """log P(Z > z) for a standard Gaussian Z."""
        if len(z) < _SCIPY_FROM:
            return np.array([normal.log_sf(each) for each in z.tolist()])
        if not self.is_batch:
            return normal.log_sf_of_many(z)
        return log_ndtr(-z)

    def _log_cdf(self, y: Floats) -> Floats:
        return self._log_beyond((self.centre - y) / self.sd)

    def _log_sf(self, y: Floats) -> Floats:
        return self._log_beyond((y - self.centre) / self.sd)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return self._log_cdf(y), self._log_sf(y)

    @classmethod
    def log_likelihoods(cls, distributions: Sequence[Self], y: Floats) -> Floats:
        """Log ratios against a reference state ₀, with z² − z₀² factored as (z − z₀)(z + z₀).

        The log densities are never formed, because z² overflows long before the ratio does. The
        reference is the state of least |z|. With more than two states, a second pass takes the
        likeliest state of the first. A ratio beyond floats is given as ±HUGE.
        """
        mean, sd = np.array([(dist.centre, dist.sd) for dist in distributions]).T
        z = (y[:, None] - mean) / sd

        def against(reference: Ints) -> Floats:
            mean0, sd0 = mean[reference, None], sd[reference, None]
            z0 = (y[:, None] - mean0) / sd0
            sd_change = (sd0 - sd) / sd
            similar = np.abs(sd_change) < _SIMILAR_SD
            difference = np.where(similar, z0 * sd_change + (mean0 - mean) / sd, z - z0)
            squares = np.where(difference == 0, 0.0, difference * (z + z0))
            return np.where(similar, np.log1p(sd_change), np.log(sd0) - np.log(sd)) - squares / 2

        log_ratios = against(np.abs(z).argmin(axis=1))
        if len(distributions) > 2:
            log_ratios = against(log_ratios.argmax(axis=1))
        return np.nan_to_num(log_ratios, nan=-HUGE, posinf=HUGE, neginf=-HUGE)

    def symmetry(self) -> Value:
        return self.centre

    def shifted(self, by: Value) -> Gaussian:
        return Gaussian(mean=add(self.mean, by), sd=self.sd)

    def _sum_of(self, n: int) -> Gaussian:
        return Gaussian(mean=self.mean * n, sd=self.sd * math.sqrt(n))

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """The mean, among states of one sd; the sum of squares, among states of one mean."""
        yield Reduction(
            "mean",
            lambda y: y.mean(axis=1),
            lambda sd: Gaussian(mean=self.mean, sd=sd / math.sqrt(n)),
            key="gaussian",
            common=self.sd,
        )
        if is_array(self.centre):
            return
        words = f"({minus_centre('y', self.centre)})" if self.centre else "|y|"
        size = math.sqrt(2) * self.sd
        yield from power_sums(
            n, unit, words, lambda y: y - self.centre, power=2, shape=0.5, size=size
        )

    def condensed(self, y: Floats) -> Floats:
        """The log density is quadratic, so two samples of the same mean and variance will do."""
        return y.mean(axis=1, keepdims=True) + y.std(axis=1, keepdims=True) * np.array([-1, 1])

    def ratio_orders(self) -> Iterator[RatioOrder]:
        """For one sd, the log ratio is linear in y."""
        return ratio_order("gaussian", self.sd, rank=self.centre)

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.normal(self.centre, self.sd, count)

    def describe(self) -> str:
        return f"gaussian(mean {self.centre:.10g}, sd {self.sd:.6g})"
