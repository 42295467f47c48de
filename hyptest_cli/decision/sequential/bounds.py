"""The bounds at which a sequential test has the error rates, or the mean run, that were asked for.

Moving an SPRT's upper bound out lowers the false alarm and raises the miss, and moving the lower
bound out does the reverse. So each bound in turn is moved out just far enough to keep its own rate.
Neither can pass any pair of bounds that keeps both rates, so they converge to the innermost such
pair. That holds where the rates jump, as on counts, and it shows when there is no such pair.

Where the rates are continuous, the quicker method of Broyden is tried first. Each log rate falls by
about 1 for each unit that its own bound moves out, which gives its first Jacobian.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from hyptest_cli.decision.sequential.plan import TIE, StoppingRule, wald_bounds
from hyptest_cli.numerics.random_walk.solve import QUADRATURE, ROUGH, Walk
from hyptest_cli.numerics.random_walk.walk import Barriers, Exits
from hyptest_cli.numerics.search.widening import growing_steps, widen_bracket
from hyptest_cli.numerics.types import Floats

# Tuned: the nearest that a bound is put to 0, as a share of the size of a step.
_INNERMOST = 1e-6
# Tuned: a rate counts as attained within this share of the method's accuracy.
_ATTAINED = 0.1
# Tuned: a round need remove all but this share of a log rate's excess. The next takes the rest.
_LEFT_FOR_LATER = 0.05
# Derived: Wald's bounds always keep a rate that is not cut off. This much further out, a bound is
# reached e^20 times less often than that, so it is the cut-off that makes the errors.
_BEYOND_WALD = 20.0
# Tuned: a few rounds are enough, unless a cut-off makes most of the errors.
_MOST_ROUNDS = 300
_BROYDEN_STEPS = 12  # Tuned: twice what it usually takes
# Derived: a normal walk overshoots a distant bound by about 0.583 of a step's standard deviation.
_OVERSHOOT = 0.583

type _Solver = Callable[[Walk, Barriers], Exits]
# Of the miss and of the false alarm, given the distances of the lower and the upper bound from 0.
type _Excesses = tuple[Callable[[float, float], float], Callable[[float, float], float]]


def innermost(null: Walk) -> float:
    return _INNERMOST * null.size


def threshold_for(null: Walk, arl: float) -> float:
    """A CUSUM's mean run under the null is at least e to its threshold, which ends the search."""

    def shortfall(exits: _Solver, target: float, high: float) -> float:
        return float(np.log(target / exits(null, StoppingRule(0.0, high).barriers).run_length))

    limit = math.log(arl) + 1
    # Brownian motion has a mean run of 2(eʰ − h − 1) / σ², which it reaches near this threshold.
    scale = null.size * math.sqrt(arl)
    likely = min(math.log1p(scale + scale * scale / 2), limit)
    barriers = StoppingRule(0.0, likely).barriers
    search, threshold = _Search(null.method(barriers).accuracy, null.is_discrete), innermost(null)
    for exits, margin in _passes(null, barriers):
        excess = partial(shortfall, exits, arl * (1 - margin))  # a first pass must fall short
        threshold = search.least(excess, threshold, limit, longest=likely) or limit
    return _on_lattice(null, threshold)


def bounds_for(
    null: Walk, alternative: Walk, alpha: float, beta: float, most: int | None
) -> StoppingRule | None:
    """None if the cut-off at `most` samples makes too many errors, whatever the bounds."""

    def over_alpha(exits: _Solver, margin: float, depth: float, high: float) -> float:
        rate = exits(null, StoppingRule(-depth, high, most).barriers).p_high
        return float(np.log(max(rate, 0.0) / alpha)) + margin

    def over_beta(exits: _Solver, margin: float, depth: float, high: float) -> float:
        rate = exits(alternative, StoppingRule(-depth, high, most).barriers).p_low
        return float(np.log(max(rate, 0.0) / beta)) + margin

    wald = StoppingRule(*wald_bounds(alpha, beta), most)
    search = _Search(null.method(wald.barriers).accuracy, null.is_discrete)
    least, limits = innermost(null), _BEYOND_WALD - np.log([beta, alpha])
    found = np.array([least, least])
    for settings in _passes(null, wald.barriers):
        excesses = partial(over_beta, *settings), partial(over_alpha, *settings)
        if not null.is_discrete:
            start = np.array([-wald.low, wald.high]) - _OVERSHOOT * null.size
            if (both := search.broyden(excesses, start, least, limits)) is not None:
                return StoppingRule(-float(both[0]), float(both[1]), most)
        if (both := search.in_turn(excesses, found, limits)) is None:
            return None
        found = both
    return StoppingRule(-_on_lattice(null, found[0]), _on_lattice(null, found[1]), most)


def _passes(null: Walk, barriers: Barriers) -> list[tuple[_Solver, float]]:
    """For each pass of a search, its solver and the relative error to allow for.

    Rates that jump take dozens of trials, and an accurate one may be slow. Then the coarsest
    grid finds the bounds, and a second pass checks them and moves them out if need be.
    """
    if null.is_discrete and not null.is_quick(barriers):
        return [(Walk.rough_exits, ROUGH), (Walk.exits, 0.0)]
    return [(Walk.rough_exits if null.method(barriers) is QUADRATURE else Walk.exits, 0.0)]


class _Search:
    """For the root of an excess: the log of a rate over its target."""

    def __init__(self, accuracy: float, has_jumps: bool) -> None:
        self.near = _ATTAINED * accuracy
        # A rate that jumps must be kept, so only what lies under the target is near enough. The
        # bound is then placed just past a jump, by far more than a tie.
        self.margin, self.placing = (self.near, accuracy) if has_jumps else (0.0, self.near)

    def least(
        self,
        excess: Callable[[float], float],
        start: float,
        limit: float,
        left: float = 0.0,
        longest: float = math.inf,
    ) -> float | None:
        """The least bound from `start` up at which a falling excess is gone; or None.

        It may stop short of that, once no more than the share `left` of the excess remains.
        Its first step is no longer than `longest`.
        """
        if (at_start := excess(start) + self.margin) <= self.near:
            return start

        def f(bound: float) -> float:
            value = excess(bound) + self.margin
            return 0.0 if -self.near <= value <= max(self.near, left * at_start) else value

        step = max(min(at_start * (1 - left / 2), longest), self.placing)
        if not (bracket := widen_bracket(f, start, at_start, growing_steps(start, step, limit))):
            return None
        while abs(bracket.a - bracket.b) > self.placing and not bracket.done:
            bound = bracket.guess()
            bracket.update(bound, f(bound))
        return bracket.a if bracket.fa <= 0 else bracket.b

    def in_turn(self, excesses: _Excesses, x: Floats, limits: Floats) -> Floats | None:
        """Each distance from 0 in turn, until neither moves; None if one passes its limit."""
        (over_beta, over_alpha), (depth, high) = excesses, x.tolist()
        for _ in range(_MOST_ROUNDS):
            higher = self.least(partial(over_alpha, depth), high, limits[1], _LEFT_FOR_LATER)
            if higher is None:
                break
            deeper = self.least(
                partial(_at_height, over_beta, higher), depth, limits[0], _LEFT_FOR_LATER
            )
            if deeper is None:
                break
            if (deeper, higher) == (depth, high):
                return np.array([depth, high])
            depth, high = deeper, higher
        return None

    def broyden(
        self, excesses: _Excesses, x: Floats, least: float, limits: Floats
    ) -> Floats | None:
        """Both distances from 0 at once; None if they stray or do not settle."""
        jacobian, f, move = -np.eye(2), np.zeros(2), np.zeros(2)
        for _ in range(_BROYDEN_STEPS):
            if not ((x > least) & (x < limits)).all():
                break
            f, before = np.array([excess(*x) for excess in excesses]), f
            if np.abs(f).max() <= self.near:
                return x
            if move.any():
                jacobian += np.outer(f - before - jacobian @ move, move) / (move @ move)
            if not abs(np.linalg.det(jacobian)) > 0:
                break
            move = -np.linalg.solve(jacobian, f)
            x = x + move
        return None


def _at_height(excess: Callable[[float, float], float], high: float, depth: float) -> float:
    return excess(depth, high)


def _on_lattice(null: Walk, bound: float) -> float:
    """If all sums are multiples of one unit, the multiple that stops the same ones."""
    if null.lattice and (unit := null.lattice.unit()):
        return math.ceil(bound * (1 - TIE) / unit) * unit
    return float(bound)
