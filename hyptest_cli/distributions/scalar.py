"""Distributions of one number: their tails, their shifts, and what n draws of them reduce to."""

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.parameters import first_fraction, real
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, add, anywhere, equals, is_array
from hyptest_cli.numerics.interval_mass import log_interval_mass
from hyptest_cli.numerics.types import Floats


class Reduction(NamedTuple):
    """One state's offer of a statistic T that may replace n independent draws.

    The offer claims that the density of the draws factors as g(T) h(y₁, ..., yₙ), where h is the
    same in every state that makes a matching offer. Offers match if their `name` and `key` are
    equal and their `common` values agree but for rounding.

    A Gaussian, for example, offers the mean, with its standard deviation as `common`.
    A batch leaves out an offer whose `name` would have to show an array.
    """

    name: str  # "mean", "sum", or a few words
    of: Callable[[Floats], Floats]  # T, from draws (count, n) to (count,)
    distribution: Callable[[Value], Scalar]  # of T in this state, given the agreed `common`
    key: Hashable  # the kind of factorization, with any parameter that must be exactly equal
    common: Value = 0.0  # a computed parameter that the states must share


class RatioOrder(NamedTuple):
    """A distribution's place in a family with a monotone likelihood ratio.

    Two distributions of equal `key` have one support. On it, the density of the one with the larger
    `rank`, over that of the other, is strictly increasing in y.
    """

    key: Hashable
    rank: Value


def ratio_order(name: str, *fixed: Value, rank: Value) -> Iterator[RatioOrder]:
    """The named order among members that share the `fixed` parameters, unless one is an array."""
    if not any(map(is_array, fixed)):
        yield RatioOrder((name, *fixed), rank)


def sample_sum(y: Floats) -> Floats:
    return y.sum(axis=1)


@contextmanager
def blaming_samples(n: int) -> Iterator[None]:
    """Report a parameter past its limit, in the distribution of a sum, as too many `samples`."""
    try:
        yield
    except InputError as error:
        cause = f"in the distribution of their sum, {error}"
        raise InputError(f"{n:,} samples are too many for this model: {cause}", "samples") from None


class Scalar(Distribution):
    """A distribution of one real number, or of a whole number if `discrete`.

    Every method takes an array of any reals, infinities included. Each tail keeps its relative
    accuracy however small it is, and has a finite logarithm even below the range of floats.
    """

    discrete = False
    low: Value = -math.inf  # the support, ends included
    high: Value = math.inf
    density_error = 0.0  # in the log density, beyond rounding; only an integral has one
    memoryless = False  # whether the log density is a straight line from `low` to infinity

    @abstractmethod
    def log_cdf(self, y: Floats) -> Floats:
        """log P(Y ≤ y)."""

    @abstractmethod
    def log_sf(self, y: Floats) -> Floats:
        """log P(Y > y)."""

    def log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        """`log_cdf` and `log_sf` together, which most families find for the price of one."""
        return self.log_cdf(y), self.log_sf(y)

    def greatest_tails(self, y: Floats) -> tuple[Floats, Floats]:
        """`log_tails`, or where those are costly, values that are not much smaller."""
        return self.log_tails(y)

    def log_masses(self, edges: Floats) -> Floats:
        """log P(edges[k] ≤ Y < edges[k + 1]) for ascending edges, however narrow the interval."""
        before = np.ceil(edges) - 1 if self.discrete else edges
        return log_interval_mass(before, *self.log_tails(before), self.log_density, self.discrete)

    @abstractmethod
    def centres_and_scales(self) -> list[tuple[Value, Value]]:
        """The rough position and width of each mode of the density, for laying out grids."""

    def knots(self) -> list[Value]:
        """The points at which the density is not smooth: by default, the ends of the support."""
        return [end for end in (self.low, self.high) if anywhere(abs(end) < math.inf)]

    def leading_term(self, point: float) -> LeadingTerm:
        """The density near a knot. The default is right where it is finite and positive there."""
        return LeadingTerm(float(self.log_density(np.array([point]))[0]))

    def symmetry(self) -> Value | None:
        """The point about which the density is symmetric, if there is one."""
        return None

    def ratio_orders(self) -> Iterable[RatioOrder]:
        """Each family with a monotone likelihood ratio that this is known to belong to."""
        return ()

    def condensed(self, y: Floats) -> Floats:
        """Each row of samples as fewer that have its mean log density, in the whole family."""
        return y

    def sum_of(self, n: int) -> Scalar | None:
        """The distribution of the sum of n independent draws, if it has a closed form."""
        if n == 1:
            return self
        with blaming_samples(n):
            return self._sum_of(n)

    def _sum_of(self, n: int) -> Scalar | None:
        """`sum_of`, for n ≥ 2."""
        return None

    @property
    def unit(self) -> float:
        """A typical size of y, by which to divide it where a power of y would overflow."""
        return 1.0

    def reductions(self, n: int, unit: float) -> Iterable[Reduction]:
        """The statistics that may be sufficient for n draws, the preferred one first.

        Every state is given the same `unit`, that of the first state.
        """
        return ()

    def shifted(self, by: Value) -> Scalar:
        """The distribution of Y + by. A family with a location parameter overrides this."""
        return self if self.discrete and equals(by, 0) else Shifted(self, by)

    def shifted_log_density(self, y: Floats, by: Value) -> Floats:
        """The log density of Y + by.

        The shifted support decides what is inside, because y − by may round across an end.
        """
        inside = (y >= self.low + by) & (y <= self.high + by)
        return np.where(inside, self.log_density(np.clip(y - by, self.low, self.high)), -np.inf)

    def shifted_reductions(self, n: int, by: Value) -> Iterable[Reduction]:
        """The `reductions` of Y + by, for states that differ in their shifts."""
        return ()


class Shifted(Scalar):
    """The distribution of Y + by, where Y's family has no location parameter of its own."""

    def __init__(self, dist: Scalar, by: Value) -> None:
        self.distribution, self.exact_by, self.by = dist, by, real("signals", by)
        if dist.discrete and (step := first_fraction(by)) is not None:
            raise InputError(
                f"a count cannot be moved by {float(step):g}. With noise that is a count, "
                "give whole numbers as signals."
            )
        self.discrete = dist.discrete
        self.low, self.high = dist.low + self.by, dist.high + self.by

    @property
    def is_batch(self) -> bool:
        return is_array(self.by) or self.distribution.is_batch

    def log_density(self, y: Floats) -> Floats:
        return self.distribution.shifted_log_density(y, self.by)

    def log_cdf(self, y: Floats) -> Floats:
        return self.distribution.log_cdf(y - self.by)

    def log_sf(self, y: Floats) -> Floats:
        return self.distribution.log_sf(y - self.by)

    def log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        return self.distribution.log_tails(y - self.by)

    @classmethod
    def log_likelihoods(cls, distributions: Sequence[Self], y: Floats) -> Floats:
        """Beyond the largest shift, copies of one memoryless distribution have constant ratios.

        They are read at that shift, where the log densities are too small to lose digits.
        """
        noise = distributions[0].distribution
        if noise.memoryless and all(dist.distribution is noise for dist in distributions):
            last_start = max(dist.low for dist in distributions)
            y = np.where(y < np.inf, np.minimum(y, last_start), y)
        return super().log_likelihoods(distributions, y)

    def centres_and_scales(self) -> list[tuple[Value, Value]]:
        modes = self.distribution.centres_and_scales()
        return [(centre + self.by, scale) for centre, scale in modes]

    def knots(self) -> list[Value]:
        return [knot + self.by for knot in self.distribution.knots()]

    def leading_term(self, point: float) -> LeadingTerm:
        # Knots are looked up, because (knot + by) − by may round to another number.
        unshifted = dict(zip(self.knots(), self.distribution.knots()))
        return self.distribution.leading_term(unshifted.get(point, point - self.by))

    def ratio_orders(self) -> Iterator[RatioOrder]:
        for key, rank in self.distribution.ratio_orders():
            yield from ratio_order("shifted", self.by, key, rank=rank)

    def _sum_of(self, n: int) -> Scalar | None:
        total = self.distribution._sum_of(n)
        return None if total is None else total.shifted(n * self.exact_by)

    def reductions(self, n: int, unit: float) -> Iterable[Reduction]:
        return self.distribution.shifted_reductions(n, self.exact_by)

    def shifted(self, by: Value) -> Scalar:
        return self.distribution.shifted(add(self.exact_by, by))

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.distribution.draw(rng, count) + self.by

    def describe(self) -> str:
        unshifted = self.distribution.describe()
        return f"{self.by:.6g} + {unshifted}" if self.by else unshifted
