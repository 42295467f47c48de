"""The Laplace, or double exponential, distribution."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._gamma_sums import minus_centre, power_sums
from hyptest_cli.distributions.families._symmetric import Symmetric
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.scalar import Reduction
from hyptest_cli.numerics.elementwise import Value, is_array, log
from hyptest_cli.numerics.types import Floats


class Laplace(Symmetric):
    """The density exp(−|y − location| / scale) / (2 scale), with scale > 0."""

    def _log_density(self, y: Floats) -> Floats:
        return self._log_beyond(np.abs(y - self.centre)) - log(self.spread)

    def _log_beyond(self, distance: Floats) -> Floats:
        return -distance / self.spread - math.log(2)

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        distances = cls._distances(distributions, y, likeliest)
        return -distances.difference - distances.log_scale_ratio

    def knots(self) -> list[Value]:
        return [self.centre]

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """|Y − location| is exponential, with the scale as its mean."""
        if is_array(self.centre):
            return
        words = f"|{minus_centre('y', self.centre)}|"
        yield from power_sums(
            n, unit, words, lambda y: np.abs(y - self.centre), power=1, shape=1, size=self.spread
        )

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.laplace(self.centre, self.spread, count)
