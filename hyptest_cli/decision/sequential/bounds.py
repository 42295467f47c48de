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
from hyptest_cli.numerics.random_walk.solve import Walk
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
# Tuned: sums of counts are recognised as multiples of a span over at most so many. Their offset
# may miss a multiple by this share of the span, which a thousand steps would not add up to a tie.
_MOST_PARTS, _OFFSET_ROUNDING = 12, 1e-14


def innermost(null: Walk) -> float:
    return _INNERMOST * null.size


def threshold_for(null: Walk, arl: float) -> float:
    """A CUSUM's mean run under the null is at least e to its threshold, which ends the search."""

    def shortfall(high: float) -> float:
        exits = null.exits(StoppingRule(0.0, high).barriers, rough=True)
        return math.log(arl) - math.log(exits.run_length)

    limit = math.log(arl) + 1
    accuracy = null.method(StoppingRule(0.0, limit).barriers).accuracy
    threshold = _Search(accuracy, null.is_discrete).least(shortfall, innermost(null), limit)
    assert threshold is not None
    return _on_lattice(null, threshold)


def bounds_for(
    null: Walk, alternative: Walk, alpha: float, beta: float, most: int | None
) -> StoppingRule | None:
    """None if the cut-off at `most` samples makes too many errors, whatever the bounds."""

    def over_alpha(depth: float, high: float) -> float:
        exits = null.exits(StoppingRule(-depth, high, most).barriers, rough=True)
        return float(np.log(exits.p_high / alpha))

    def over_beta(depth: float, high: float) -> float:
        exits = alternative.exits(StoppingRule(-depth, high, most).barriers, rough=True)
        return float(np.log(exits.p_low / beta))

    wald = StoppingRule(*wald_bounds(alpha, beta), most)
    search = _Search(null.method(wald.barriers).accuracy, null.is_discrete)
    least, limits = innermost(null), _BEYOND_WALD - np.log([beta, alpha])
    if not null.is_discrete:
        start = np.array([-wald.low, wald.high]) - _OVERSHOOT * null.size
        found = search.broyden(
            lambda x: np.array([over_beta(*x), over_alpha(*x)]), start, least, limits
        )
        if found is not None:
            return StoppingRule(-float(found[0]), float(found[1]), most)
    depth = high = least
    for _ in range(_MOST_ROUNDS):
        higher = search.least(partial(over_alpha, depth), high, limits[1], _LEFT_FOR_LATER)
        if higher is None:
            return None
        deeper = search.least(partial(over_beta, high=higher), depth, limits[0], _LEFT_FOR_LATER)
        if deeper is None:
            return None
        if (deeper, higher) == (depth, high):
            return StoppingRule(-_on_lattice(null, depth), _on_lattice(null, high), most)
        depth, high = deeper, higher
    return None


class _Search:
    """For the root of an excess: the log of a rate over its target."""

    def __init__(self, accuracy: float, has_jumps: bool) -> None:
        self.near = _ATTAINED * accuracy
        # A rate that jumps must be kept, so only what lies under the target is near enough. The
        # bound is then placed just past a jump, by far more than a tie.
        self.margin, self.placing = (self.near, accuracy) if has_jumps else (0.0, self.near)

    def least(
        self, excess: Callable[[float], float], start: float, limit: float, left: float = 0.0
    ) -> float | None:
        """The least bound from `start` up at which a falling excess is gone; or None.

        It may stop short of that, once no more than the share `left` of the excess remains.
        """
        if (at_start := excess(start) + self.margin) <= self.near:
            return start

        def f(bound: float) -> float:
            value = excess(bound) + self.margin
            return 0.0 if -self.near <= value <= max(self.near, left * at_start) else value

        points = growing_steps(start, max(at_start * (1 - left / 2), self.placing), limit)
        if not (bracket := widen_bracket(f, start, at_start, points)):
            return None
        while abs(bracket.a - bracket.b) > self.placing and not bracket.done:
            bound = bracket.guess()
            bracket.update(bound, f(bound))
        return bracket.a if bracket.fa <= 0 else bracket.b

    def broyden(
        self, excess: Callable[[Floats], Floats], x: Floats, least: float, limits: Floats
    ) -> Floats | None:
        """Both distances from 0 at once; None if they stray or do not settle."""
        jacobian, f, move = -np.eye(2), np.zeros(2), np.zeros(2)
        for _ in range(_BROYDEN_STEPS):
            if not ((x > least) & (x < limits)).all():
                break
            f, before = excess(x), f
            if np.abs(f).max() <= self.near:
                return x
            if move.any():
                jacobian += np.outer(f - before - jacobian @ move, move) / (move @ move)
            if not abs(np.linalg.det(jacobian)) > 0:
                break
            move = -np.linalg.solve(jacobian, f)
            x = x + move
        return None


def _on_lattice(null: Walk, bound: float) -> float:
    """If all sums are multiples of one unit, the multiple that stops the same ones."""
    if lattice := null.lattice:
        for unit in (lattice.span / parts for parts in range(1, _MOST_PARTS + 1)):
            if abs(math.remainder(lattice.offset, unit)) < _OFFSET_ROUNDING * lattice.span:
                return math.ceil(bound * (1 - TIE) / unit) * unit
    return float(bound)
