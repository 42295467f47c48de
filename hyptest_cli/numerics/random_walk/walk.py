"""The question that is put about a walk, and its answer."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from hyptest_cli.errors import ComputationError

# Tuned: a probability under this has no stated accuracy; reach against the width of a kernel.
LEAST_PROBABILITY = 1e-100
# Derived: what is still under way adds at most this share to either exit, well inside 1e-8.
_UNFINISHED = 1e-10


class Barriers(NamedTuple):
    """The walk goes on while it is strictly between `low` ≤ 0 and `high` > 0.

    One that lasts `most_steps` leaves by the top if it is then over `cut`, and else by the bottom.
    """

    low: float
    high: float
    most_steps: int | None = None
    cut: float = 0.0

    @property
    def width(self) -> float:
        return self.high - self.low


class Exits(NamedTuple):
    p_low: float
    p_high: float
    expected_samples: float

    @property
    def run_length(self) -> float:
        """The mean steps to the first exit by the top, if the walk restarts at 0 after any other.

        That is a CUSUM's run. It takes a geometric number of walks, so its mean is this ratio (Page
        1954), of which both parts keep their digits however long the run.
        """
        return self.expected_samples / self.p_high if self.p_high else math.inf


def is_finished(p_low: float, p_high: float, remaining: float) -> bool:
    return abs(remaining) <= _UNFINISHED * max(min(p_low, p_high), LEAST_PROBABILITY)


def total_of(steps: Iterable[tuple[float, float, float]], most: float) -> Exits:
    """From the mass that leaves low, leaves high and goes on at each step, for `most` at most.

    The mean duration is the sum over n of the probability of lasting more than n steps.
    """
    p_low, p_high, duration = 0.0, 0.0, 1.0
    for count, (low, high, remaining) in enumerate(steps):
        p_low, p_high, duration = p_low + low, p_high + high, duration + remaining
        if is_finished(p_low, p_high, remaining):
            break
        if count > most:
            raise too_long()
    return Exits(float(p_low), float(p_high), float(duration))


def too_long() -> ComputationError:
    return ComputationError(
        "one observation moves the sum too little, beside the distance between its bounds, for the "
        "run to be computed. Take the states further apart, or pool observations into one."
    )
