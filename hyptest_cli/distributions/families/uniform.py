"""The uniform distribution, and that of the largest or smallest of several uniform draws."""

import math
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.likeliest import Likeliest
from hyptest_cli.distributions.parameters import real
from hyptest_cli.distributions.scalar import Reduction
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, add, equals, is_array, log
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.tolerances import TINY
from hyptest_cli.numerics.types import Floats
lazy from hyptest_cli.distributions.families.beta import Beta


class Uniform(Family):
    """The density 1 / (high − low) on low ≤ y ≤ high."""

    def __init__(self, *, low: Value, high: Value) -> None:
        self.exact_low, self.exact_high = low, high
        self.low, self.high = real("low", low), real("high", high)
        width = self.high - self.low
        if is_array(width):  # whose ends may have met by rounding
            if width.min(initial=0.0) < 0:
                ends = np.broadcast_arrays(self.low, self.high)
                raise _no_interval(*(end[width.argmin()] for end in ends))
            least_high = np.maximum(self.low + TINY, np.nextafter(self.low, np.inf))
            if (self.high < least_high).any():
                self.high = np.maximum(self.high, least_high)
            self.width = self.high - self.low
        elif 0 < width < math.inf:
            self.width = float(high - low)  # from the exact ends, so that equal widths tie
        else:
            raise _no_interval(self.low, self.high)
        self.centre, self.spread = self.low + self.width / 2, self.width / 4

    def _log_share(self, length: Floats) -> Floats:
        return np.log(length) - log(self.high - self.low)

    def _log_density(self, y: Floats) -> Floats:
        return np.full(y.shape, -log(self.width))

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return self._log_share(y - self.low), self._log_share(self.high - y)

    def log_masses(self, edges: Floats) -> Floats:
        return self._log_share(np.diff(np.clip(edges, self.low, self.high)))

    def symmetry(self) -> Value:
        return self.centre

    def shifted(self, by: Value) -> Uniform:
        return Uniform(low=add(self.exact_low, by), high=add(self.exact_high, by))

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """The maximum, among states of one low end; the minimum, among those of one high end.

        On 0 to 1 it is also the beta with a = b = 1, and reduces with other betas.
        """
        if equals(self.low, 0) and equals(self.high, 1):
            yield from Beta(a=1, b=1).reductions(n, unit)
        yield Reduction(
            "maximum",
            lambda y: y.max(axis=1),
            lambda _: UniformExtreme(self, n, largest=True),
            key=("uniform", self.low),
        )
        yield Reduction(
            "minimum",
            lambda y: y.min(axis=1),
            lambda _: UniformExtreme(self, n, largest=False),
            key=("uniform", self.high),
        )

    def draw(self, rng: Generator, count: int) -> Floats:
        return rng.uniform(self.low, self.high, count)

    def describe(self) -> str:
        return f"uniform({self.low:.10g} to {self.high:.10g})"


def _no_interval(low: float, high: float) -> InputError:
    return InputError(
        f"there is no interval from {low:g} to {high:g}. Give a high above low.", "high"
    )


class UniformExtreme(Family):
    """The largest, or else the smallest, of n uniform draws. A spec cannot name it.

    It piles up at one `end` of the support, and `start` is the other. With
    u = |y − start| / width, all n draws fall between `start` and y with probability uⁿ, so the
    density is n u^(n − 1) / width.
    """

    def __init__(self, dist: Uniform, n: int, largest: bool) -> None:
        self.distribution, self.n, self.largest = dist, n, largest
        self.low, self.high, self.width = dist.low, dist.high, dist.width
        self.start, self.end = (dist.low, dist.high) if largest else (dist.high, dist.low)
        self.spread = dist.width / (n + 1)
        self.centre = self.end + (self.start - self.end) / (n + 1)

    def _log_u(self, y: Floats) -> Floats:
        """log u, measured from the nearer end of the support."""
        complement = np.abs(y - self.end) / self.width
        from_start = np.log(np.abs(y - self.start)) - log(self.width)
        return np.where(complement < 0.5, np.log1p(-complement), from_start)

    def _log_density(self, y: Floats) -> Floats:
        return math.log(self.n) - log(self.width) + (self.n - 1) * self._log_u(y)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        toward_start = self.n * self._log_u(y)
        toward_end = log_complement(toward_start)
        return (toward_start, toward_end) if self.largest else (toward_end, toward_start)

    @classmethod
    def _log_ratios(cls, distributions: Sequence[Self], y: Floats, likeliest: Likeliest) -> Floats:
        """For one start and one n, the ratio is the constant (width₀ / width)ⁿ."""
        start = likeliest.parameter(dist.start for dist in distributions)
        n = likeliest.parameter(dist.n for dist in distributions)
        width = likeliest.parameter(dist.width for dist in distributions)
        applies = (start.difference() == 0) & (n.difference() == 0)
        return np.where(applies, -n.values * width.log_quotient(), likeliest.plain_ratios)

    def shifted(self, by: Value) -> UniformExtreme:
        return UniformExtreme(self.distribution.shifted(by), self.n, self.largest)

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.end + (self.start - self.end) * rng.beta(1, self.n, count)

    def describe(self) -> str:
        extreme = "largest" if self.largest else "smallest"
        return f"{extreme} of {self.n:,} {self.distribution.describe()}"
