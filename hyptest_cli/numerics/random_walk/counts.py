"""A walk whose step is an offset plus a whole number of spans, followed exactly as a Markov chain.

After n steps the walk is at n offsets plus whole spans, so it has only as many possible places as
there are spans between the bounds. Where those places lie, as a fraction of a span above the lower
bound, is called the phase. Each step adds the offset to the phase, modulo 1, and its transition
matrix is one of three, depending on the phase. Phases are whole multiples of 2⁻¹⁰⁰, so that a tie
with a bound is judged the same after any number of steps.

A chain of many places is carried forward a step at a time. With few, the product of any number of
its matrices takes a logarithmic number of multiplications, by Euclid's algorithm: see `_product`.
That serves rare events, whose runs last millions of steps.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.convolution.atoms import lattice_span
from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.random_walk.masses import Kernel, Points
from hyptest_cli.numerics.random_walk.walk import Barriers, Exits, is_finished, total_of
from hyptest_cli.numerics.types import Floats

_SPAN = 1 << 100  # Derived: the unit of phase is then far below the rounding of a float
# Tuned: the relative rounding of a log likelihood ratio of large counts.
_ROUNDING = 1e-12
# Tuned: the mass left between the bounds falls by about e^−100 before a walk counts as finished.
_DECAYS = 100
# Tuned: the multiplications that one walk may take, a few seconds' worth, and those that are quick
# enough for a search; what a call to numpy costs in those units; and what a product of matrices
# costs for each cubed place.
_MOST_WORK, _QUICK_WORK, _CALL, _PER_CUBE = 5e10, 2e8, 5e4, 50
# Tuned: sums of counts are recognised as multiples of a span over at most so many. Their offset
# may miss a multiple by this share of the span, which a thousand steps would not add up to a tie.
_MOST_PARTS, _OFFSET_ROUNDING = 12, 1e-14


class Lattice(NamedTuple):
    """The step is offset + span · count. A count may be infinite."""

    offset: float
    span: float
    counts: Points

    @classmethod
    def of(cls, atoms: Points) -> Lattice | None:
        finite = atoms.where(np.isfinite(atoms.values))
        if not len(finite.values):
            return cls(0.0, 1.0, atoms)
        offset = float(finite.values[finite.masses.argmax()])
        if np.ptp(finite.values) == 0:
            span = abs(offset) or 1.0
        elif not (span := lattice_span([Term(1, finite.values, finite.masses)], _ROUNDING) or 0.0):
            return None
        return cls(offset, span, Points(np.round((atoms.values - offset) / span), atoms.masses))

    def unit(self, rounding: float = _OFFSET_ROUNDING) -> float | None:
        """That of which every sum is a multiple, if any."""
        for unit in (self.span / parts for parts in range(1, _MOST_PARTS + 1)):
            if abs(math.remainder(self.offset, unit)) < rounding * self.span:
                return unit
        return None


class Chain:
    """A distribution over its places has `places` + 2 entries: the two exits are at the ends."""

    def __init__(self, lattice: Lattice, barriers: Barriers) -> None:
        def units(x: float) -> int:
            return round(Fraction(x) / Fraction(lattice.span) * _SPAN)

        # Heights are measured from one unit above the lower bound, the lowest that goes on.
        floor = min(units(barriers.low), -1) + 1
        self.start, self.top, self.cut = -floor, units(barriers.high) - floor, units(barriers.cut)
        self.cut -= floor
        self.shift, self.turn = divmod(units(lattice.offset) | 1, _SPAN)
        self.places = -(-self.top // _SPAN)
        self.lattice, self.most_steps = lattice, barriers.most_steps

        reach = barriers.width
        moves = (lattice.offset + lattice.span * lattice.counts.values).clip(-reach, reach)
        masses = lattice.counts.masses
        mean, square = masses @ moves, masses @ moves**2
        # The rate at which Brownian motion with this drift and spread leaves the interval.
        rate = mean**2 / (2 * square) + math.pi**2 * square / (2 * reach**2)
        self.likely_steps = min(math.ceil(_DECAYS / 2 / rate), self.most_steps or math.inf)
        spread = min(len(masses), 2 * self.places)
        self.step_work = self.places * spread + _CALL
        self.product_work = _PER_CUBE * self.places**3 + (self.places + _DECAYS) * _CALL
        work = min(self.likely_steps * self.step_work, self.product_work)
        self.is_quick, self.is_feasible = work <= _QUICK_WORK, work <= _MOST_WORK

    def exits(self) -> Exits:
        reach = self.places + 2
        least = -self.shift - reach
        kernel = Kernel.of(self.lattice.counts.on_grid(least, 1, 2 * reach + 1), least)
        start = np.zeros(self.places + 2)
        start[1 + self.start // _SPAN] = 1.0
        if self.product_work < self.likely_steps * self.step_work:
            return self._by_products(kernel, start)
        return total_of(self._steps(kernel, start), 4 * _MOST_WORK / self.step_work)

    def _phase(self, steps: int) -> int:
        return (self.start + steps * self.turn) % _SPAN

    def _moved(self, kernel: Kernel, masses: Floats, phase: int) -> Floats:
        """After a step that ends at this phase. What had left before is not carried along."""
        wrapped = phase < self.turn
        masses = kernel.moved(masses[1:-1], 1 + self.shift + wrapped, self.places + 2)
        if (self.places - 1) * _SPAN + phase >= self.top:
            masses[-2:] = 0.0, masses[-2:].sum()
        return masses

    def _cut_off(self, masses: Floats, steps: int) -> tuple[float, float]:
        first_high = max((self.cut - self._phase(steps)) // _SPAN + 2, 1)
        return float(masses[:first_high].sum()), float(masses[first_high:].sum())

    def _steps(self, kernel: Kernel, masses: Floats) -> Iterator[tuple[float, float, float]]:
        for n in count(1):
            masses = self._moved(kernel, masses, self._phase(n))
            if n == self.most_steps:
                yield *self._cut_off(masses, n), 0.0
            yield masses[0], masses[-1], masses[1:-1].sum()

    def _by_products(self, kernel: Kernel, start: Floats) -> Exits:
        arcs = []
        for phase in sorted({0, self.turn, self.top % _SPAN}):
            matrix = np.eye(self.places + 3)  # the last column counts the steps
            matrix[1:-2, :-1] = [self._moved(kernel, row[:-1], phase) for row in matrix[1:-2]]
            matrix[1:-2, -1] = 1.0
            arcs.append((phase, matrix))
        steps = self.most_steps or 4 * int(self.likely_steps)
        while True:
            product = _product(arcs, _SPAN, self.turn, self._phase(1), steps)
            *masses, duration = (start @ product[:-1]).tolist()
            if self.most_steps:
                return Exits(*self._cut_off(np.array(masses), steps), duration)
            if is_finished(masses[0], masses[-1], sum(masses[1:-1])):
                return Exits(masses[0], masses[-1], duration)
            steps *= _DECAYS


type Arcs = list[tuple[int, Floats]]  # where each arc of a circle starts, from 0, and its matrix


def _product(arcs: Arcs, circle: int, turn: int, start: int, steps: int) -> Floats:
    """The product of the matrices at start, start + turn, ... around the circle.

    One lap of the circle is a product of a power of each arc's matrix. It depends only on where the
    lap begins, which is within one turn of 0, and that place moves back by the circle modulo the
    turn from lap to lap. So the whole laps are the same problem on a circle as long as the turn,
    seen in a mirror, as in Euclid's algorithm. The number of arcs stays bounded.
    """
    edges = [*(edge for edge, _ in arcs), circle]
    squares = [[matrix] for _, matrix in arcs]

    def lap(first: int, most: int) -> Floats:
        passed = [min(max(-((first - edge) // turn), 0), most) for edge in edges]
        factors = []
        for powers, (before, after) in zip(squares, pairwise(passed)):
            exponent = after - before
            while len(powers) < exponent.bit_length():
                powers.append(_times(powers[-1], powers[-1]))
            factors += [power for bit, power in enumerate(powers) if exponent >> bit & 1]
        return reduce(_times, factors)

    laps = (start + (steps - 1) * turn) // circle
    product = lap(start, steps)
    if laps > 1:
        mirrored = sorted({0, *(-edge % turn for edge in edges)})
        whole = [(edge, lap(turn - 1 - edge, circle)) for edge in mirrored]
        first = turn - 1 - (start - circle) % turn
        product = _times(product, _product(whole, turn, circle % turn or turn, first, laps - 1))
    if laps:
        taken = -((start - laps * circle) // turn)
        product = _times(product, lap((start - laps * circle) % turn, steps - taken))
    return product


def _times(one: Floats, other: Floats) -> Floats:
    """Each row is scaled to a total probability of 1, or rounding would double with each square."""
    product = one @ other
    product[:-1, :-1] /= product[:-1, :-1].sum(axis=1, keepdims=True)
    return product
