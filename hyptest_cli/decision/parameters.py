"""The named parameters of a problem: those that are fixed, and those that are not known."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hyptest_cli.distributions.base import Distribution

type Point = Mapping[str, float]  # a value for each of some parameters


class RangedState(NamedTuple):
    """A state whose distribution depends on parameters that may lie anywhere in their ranges."""

    ranges: Mapping[str, tuple[float, float]]
    at: Callable[[Point], Distribution]
    words: str  # its model, as the spec has it


class Parameters(NamedTuple):
    """A drawn parameter is already part of the states' distributions. A range is not: there the
    problem's distribution is the one at the middle of the range, until the worst case is known.
    """

    fixed: Mapping[str, float] = frozendict()
    unknown: Mapping[str, str] = frozendict()  # each in words
    ranged: Mapping[int, RangedState] = frozendict()  # by the state's index
    held: Sequence[str] = ()  # the hidden parameters that are drawn once for all samples

    def ranges_of(self, state: int) -> Mapping[str, tuple[float, float]]:
        return self.ranged[state].ranges if state in self.ranged else {}

    def point(self, state: int, shares: Sequence[float]) -> dict[str, float]:
        """The values at these shares of a state's ranges."""
        ranges = zip(self.ranges_of(state).items(), shares)
        return {name: float((1 - s) * low + s * high) for (name, (low, high)), s in ranges}
