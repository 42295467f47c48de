"""What is asked of a sequential test, and the rule by which it stops."""

import math
from typing import Literal, NamedTuple

from hyptest_cli.numerics.random_walk.walk import Barriers

# Derived: a sum of up to about 1e5 rounded terms that lands on a bound is this close to it.
TIE = 1e-11


class SequentialPlan(NamedTuple):
    """A spec's `sequential`. An SPRT has `bounds` or both rates; a CUSUM `arl` or `threshold`."""

    test: Literal["sprt", "cusum"]
    design: tuple[int, int]  # the states whose ratio is summed: the null, then the alternative
    alpha: float | None = None
    beta: float | None = None
    bounds: Literal["wald"] | tuple[float, float] | None = None  # None: to attain the rates
    max_samples: int | None = None
    arl: float | None = None
    threshold: float | None = None


class StoppingRule(NamedTuple):
    """The sum starts at 0, and decides for the alternative on reaching `high`, which is above 0.

    An SPRT decides for the null on reaching `low`, which is below 0. After `max_samples` it decides
    for the alternative if the sum is over `TIE`, and otherwise for the null. A CUSUM has a `low` of
    0, at which its sum is floored.
    """

    low: float
    high: float
    max_samples: int | None = None

    @property
    def is_cusum(self) -> bool:
        return self.low == 0

    @property
    def reach(self) -> tuple[float, float]:
        """A sum at or beyond one of these has reached its bound, but for rounding."""
        return self.low * (1 - TIE), self.high * (1 - TIE)

    @property
    def barriers(self) -> Barriers:
        """For a CUSUM, those of one excursion of its sum from 0."""
        return Barriers(*self.reach, self.max_samples, TIE)


def wald_bounds(alpha: float, beta: float) -> tuple[float, float]:
    """With these the false alarm is at most α / (1 − β), and the miss at most β / (1 − α).

    The two together are at most α + β (Wald 1945). The sum overshoots a bound, so the true rates
    are usually well below α and β.
    """
    return math.log(beta) - math.log1p(-alpha), math.log1p(-beta) - math.log(alpha)
