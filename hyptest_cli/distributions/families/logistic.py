"""The logistic distribution."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._symmetric import Symmetric
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.scalar import RatioOrder, ratio_order
from hyptest_cli.numerics.elementwise import log
from hyptest_cli.numerics.types import Floats


class Logistic(Symmetric):
    """The density e^−z / (scale (1 + e^−z)²), where z = (y − location) / scale and scale > 0."""

    def _log_density(self, y: Floats) -> Floats:
        z = np.abs(y - self.centre) / self.spread
        return -z - 2 * np.log1p(np.exp(-z)) - log(self.spread)

    def _log_beyond(self, distance: Floats) -> Floats:
        return -np.logaddexp(0.0, distance / self.spread)

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        """The two factors 1 + e^−|z| are divided before the logarithm is taken.

        If the smaller |z| is m and the other is m + d, the quotient is
        1 + (1 − e^−d) / (e^m + e^−d).
        """
        z, reference, difference, log_scale_ratio = cls._distances(distributions, y, likeliest)
        m, d = np.minimum(z, reference), np.abs(difference)
        log_quotient = np.log1p(-np.expm1(-d) / (np.exp(m) + np.exp(-d)))
        return 2 * np.copysign(log_quotient, difference) - difference - log_scale_ratio

    def ratio_orders(self) -> Iterator[RatioOrder]:
        """Shifts of a strictly log-concave density have a strictly monotone ratio."""
        return ratio_order("logistic", self.spread, rank=self.centre)

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.logistic(self.centre, self.spread, count)
