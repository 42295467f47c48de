"""A distribution as weighted points, and such points moved onto a grid.

A point between nodes is shared among the four nearest, with the weights of cubic Lagrange
interpolation. That keeps its mass and its first three moments, so the expectation of a smooth
function errs by the fourth power of the spacing. Two of the weights are slightly negative.
"""

from typing import NamedTuple, Self

import numpy as np

from hyptest_cli.numerics.random_walk.walk import LEAST_PROBABILITY
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: a step this rare is dropped. Even 1e20 chances of it leave the least probability as it is.
NEGLIGIBLE = 1e-30 * LEAST_PROBABILITY


class Points(NamedTuple):
    """Values, which may be infinite, and their masses."""

    values: Floats
    masses: Floats

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(*(np.concatenate(column) for column in zip(*parts)))

    def where(self, chosen: Bools | Ints) -> Points:
        return Points(self.values[chosen], self.masses[chosen])

    def plus(self, other: Points) -> Points:
        """Every sum of one point from each."""
        sums = np.add.outer(other.values, self.values)
        return Points(sums.ravel(), np.outer(other.masses, self.masses).ravel())

    def merged(self, tolerance: float) -> Points:
        """In order, with each run of neighbours within the tolerance made one point."""
        values, masses = self.where(self.values.argsort(kind="stable"))
        is_first = np.ones(len(values), bool)
        is_first[1:] = values[1:] > values[:-1] + tolerance
        starts = is_first.nonzero()[0]
        return Points(values[starts], np.add.reduceat(masses, starts))

    def on_grid(self, origin: float, spacing: float, nodes: int) -> Floats:
        """The masses at origin + k · spacing. The two end nodes take all that lies beyond them."""
        position = ((self.values - origin) / spacing).clip(-1, nodes)
        node = np.floor(position)
        t, first = position - node, node.astype(np.intp) + 1
        outer, inner = self.masses * t * (t - 1) / 6, self.masses * (t + 1) * (t - 2) / 2
        shares = (outer * (2 - t), inner * (t - 1), -inner * t, outer * (t + 1))
        padded = sum(np.bincount(first + k, share, nodes + 5) for k, share in enumerate(shares))
        return window(np.asarray(padded, float), 2, nodes)


NO_POINTS = Points(np.empty(0), np.empty(0))


def window(masses: Floats, start: int, nodes: int) -> Floats:
    """`nodes` entries from `start`, which may lie outside. The ends take all that is beyond."""
    result = np.zeros(nodes)
    first, last = (min(max(edge, 0), len(masses)) for edge in (start + 1, start + nodes - 1))
    result[0], result[-1] = masses[:first].sum(), masses[last:].sum()
    if last > first:
        result[first - start : last - start] = masses[first:last]
    return result


class Kernel(NamedTuple):
    """A step of whole nodes: `masses[k]` moves by `least` + k, and the rest beyond every node."""

    least: int
    masses: Floats
    below: float
    above: float

    @classmethod
    def of(cls, masses: Floats, least: int) -> Self:
        """From masses for the moves from `least` up, of which the two ends hold the rest."""
        kept = np.flatnonzero(np.abs(masses[1:-1]) > NEGLIGIBLE) + 1
        if not len(kept):
            return cls(0, np.zeros(1), masses[0], masses[-1])
        return cls(least + int(kept[0]), masses[kept[0] : kept[-1] + 1], masses[0], masses[-1])

    def moved(self, masses: Floats, shift: int, nodes: int) -> Floats:
        """After a step and a further shift, on a `window` of so many nodes."""
        result, total = window(np.convolve(masses, self.masses), -self.least - shift, nodes), 0.0
        if self.below or self.above:
            total = masses.sum()
        result[0] += total * self.below
        result[-1] += total * self.above
        return result
