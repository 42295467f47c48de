"""Searches along the line for one threshold, given the statistic's distribution in each state.

As the threshold rises, every state's probability of rejection falls. So a false alarm of α, or two
equal risks, is the root of a monotone function. If that jumps across zero, it does so on an atom,
and a coin tossed there meets the condition exactly.

The Bayes risk can have several local minima. But each state's part of it is monotone, which bounds
it between any two thresholds, and intervals are divided while they could hold a clearly lower risk.
"""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.statistic.integrals import LOG_FLOORS
from hyptest_cli.decision.statistic.variable import EXACT, ON_ATOM, ROUNDING, Variable
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import log_difference, log_sum
from hyptest_cli.numerics.search.roots import Bracket, find_root
from hyptest_cli.numerics.search.widening import growing_steps, widen_bracket
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Bools, Floats

_BALANCED = 5e-13  # Derived: logs this close are equal, as in the other criteria's searches
_SHORTFALL = 1e-3  # Tuned: of the balance, that the spacing of the floats may leave unused
_AROUND_CENTRE = np.array([-30, -8, -3, -1.5, -0.5, 0, 0.5, 1.5, 3, 8, 30])  # Tuned: in scales
_FEW_ATOMS = 64  # Tuned: so many are all tried at once
_MOST_ROUNDS = 80  # Derived: of halving, which reaches the spacing of the floats in about 55
_OUTWARD_GROWTH = 4.0  # Tuned: of each step into a tail
_LOG_CLEARLY_LOWER = math.log(0.9)  # Tuned: a nearer bound would take many more thresholds
# Derived: where the risk is within this of its least on both sides, they lie within about a
# hundredth of a scale, and a quartic through five points finds the least to the fourth power of it.
_NEARLY_FLAT = 1e-5
_TIED = 1e-12  # Derived: risks this close, relatively, differ only by rounding
# Derived: a value on an atom is well within this of it, relatively, and so many halvings of that
# distance reach the spacing of the floats.
_FARTHEST_ATOM, _HALVINGS_TO_ATOM = 1e-8, 28
_FIVE_POINTS = np.linspace(-1, 1, 5)

# From log P(decision | state), as (accept or reject, states), to a number that falls with t.
type Excess = Callable[[Floats], float]


class Threshold(NamedTuple):
    """The null is rejected above `value`, and on it with the probability `chance`."""

    value: float
    chance: float = 1.0


def log_verdicts(tails: Floats, chance: float) -> Floats:
    """From the three tails, on the first axis, those of accepting and rejecting."""
    below, at, above = tails
    return np.logaddexp([below, above], [at + np.log1p(-chance), at + np.log(chance)])


class Line:
    """The statistic in some states."""

    def __init__(self, variables: Sequence[Variable]) -> None:
        self.variables = variables
        self.low = float(min(variable.low for variable in variables))
        self.high = float(max(variable.high for variable in variables))
        self.centre, self.scale = float(variables[0].centre), float(variables[0].scale)
        self.accuracy = max(variable.accuracy for variable in variables)
        self.has_atoms = any(variable.has_atoms for variable in variables)
        self.is_discrete = all(variable.is_discrete for variable in variables)
        self.atoms = np.unique(np.concatenate([variable.atoms for variable in variables]))

    def tails(self, thresholds: Sequence[float] | Floats) -> Floats:
        """(3, thresholds, states)."""
        wanted = np.asarray(thresholds, dtype=float).tolist()
        return np.array([variable.tails_once(wanted) for variable in self.variables]).T

    def verdicts(self, threshold: Threshold) -> Floats:
        """(accept or reject, states)."""
        return log_verdicts(self.tails([threshold.value])[:, 0], threshold.chance)

    def is_atom(self, t: float) -> bool:
        return self.has_atoms and bool(self.tails([t])[1].max() > -np.inf)

    def balanced(self, excess: Excess) -> Threshold:
        """The threshold at which the excess is 0, or else the nearest at which it is below."""

        def nearest_to_zero(t: float) -> float:
            strict, loose = (excess(self.verdicts(Threshold(t, chance))) for chance in (0.0, 1.0))
            return strict if strict > 0 else min(loose, 0.0)

        start = nearest_to_zero(self.centre)
        end, far = (self.high, HUGE) if start > 0 else (self.low, -HUGE)
        end = float(np.clip(end, -HUGE, HUGE))
        steps = chain(growing_steps(self.centre, 2 * self.scale, end, 2.0, 1.5), [far])
        bracket = widen_bracket(nearest_to_zero, self.centre, start, steps, _BALANCED)
        if bracket is None:
            return Threshold(math.copysign(math.inf, far))
        while not bracket.done and min(abs(bracket.fa), abs(bracket.fb)) > _BALANCED:
            inside = self._atoms_between(*sorted((bracket.a, bracket.b)))
            t = float(inside[len(inside) // 2]) if len(inside) else bracket.guess()
            bracket.update(t, nearest_to_zero(t))
        ends = sorted([(bracket.fa, bracket.a), (bracket.fb, bracket.b)])
        t = ends[1][1] if ends[1][0] <= _BALANCED else ends[0][1]
        if not self.is_atom(t):
            between = np.ptp(np.exp(self.tails([bracket.a, bracket.b])[2]), axis=0).max()
            if min(abs(bracket.fa), abs(bracket.fb)) > _SHORTFALL and between > self.accuracy:
                raise ComputationError(
                    f"the threshold lies nearer to {t:.6g} than floats resolve. Leave out any "
                    "function that squeezes the statistic there."
                )
            return self.closed(Threshold(t, 0.0))
        t = self._tidied(t)

        def with_coin(chance: float) -> float:
            return excess(self.verdicts(Threshold(t, chance)))

        strict, loose = with_coin(0.0), with_coin(1.0)
        if loose <= _BALANCED or strict >= -_BALANCED:
            return self.closed(Threshold(t, float(loose <= _BALANCED)))
        return Threshold(t, find_root(with_coin, Bracket(0.0, strict, 1.0, loose)))

    def _tidied(self, t: float) -> float:
        """The atom that t is on. A search stops anywhere within the rounding that is allowed."""
        on_it = self.tails([t])[1]

        def is_same(others: Floats) -> Bools:
            return np.isclose(self.tails(others)[1], on_it, 0.0, self.accuracy).all(axis=1)

        reach = _FARTHEST_ATOM * (abs(t) + self.scale)
        near = self.atoms[np.argsort(np.abs(self.atoms - t))[:1]]
        if len(near) and abs(near[0] - t) < reach and is_same(near)[0]:
            atom = float(near[0])
        else:
            inside, outside = np.array([t, t]), np.array([t - reach, t + reach])
            for _ in range(_HALVINGS_TO_ATOM):
                holds = is_same(middle := inside / 2 + outside / 2)
                inside, outside = np.where(holds, middle, inside), np.where(holds, outside, middle)
            atom = float(inside.mean())
        short = float(f"{atom:.12g}") if abs(atom) > ROUNDING * self.scale else 0.0
        is_close = abs(short - atom) <= ROUNDING * (abs(atom) + self.scale)
        return short if is_close and is_same(np.array([short]))[0] else atom

    def slack(self, t: float) -> float:
        """How far a computed value of the statistic may lie from t, and still be on it."""
        if not self.is_atom(t):
            return 0.0
        gaps = np.abs(self.atoms - t)
        to_next = gaps[gaps > ON_ATOM * abs(t)].min(initial=math.inf) if t else math.inf
        return min(ROUNDING * abs(t) + ON_ATOM * self.scale, to_next / 4)

    def closed(self, threshold: Threshold) -> Threshold:
        """The same rule as one that rejects on its threshold, if there is such a form."""
        t, chance = threshold
        if self.is_atom(t) and chance > 0:
            return Threshold(self._tidied(t), chance)
        later = self._atoms_between(t, math.inf)[:1].tolist() if self.is_discrete else []
        for form in map(Threshold, [*later, *([math.inf] if self.is_discrete else []), t]):
            if np.allclose(self.verdicts(form), self.verdicts(threshold), 0.0, _TIED):
                return Threshold(self._tidied(form.value)) if self.is_atom(form.value) else form
        return threshold

    def _atoms_between(self, low: float, high: float) -> Floats:
        slack = ON_ATOM * np.abs(self.atoms)
        return self.atoms[(self.atoms - slack > low) & (self.atoms + slack < high)]

    def first_grid(self) -> Floats:
        """Thresholds about each state's bulk, and at both ends."""
        bulk = np.ravel([each.centre + each.scale * _AROUND_CENTRE for each in self.variables])
        if self.is_discrete and len(self.atoms):
            bulk = self.atoms[np.searchsorted(self.atoms, bulk).clip(max=len(self.atoms) - 1)]
        atoms = self.atoms if len(self.atoms) <= _FEW_ATOMS else self.atoms[:0]
        inner = np.clip([self.low, self.high, *bulk, *atoms], self.low, self.high)
        return np.unique([-np.inf, *inner, np.inf])

    def divided(self, grid: Floats, chosen: Bools) -> Floats:
        """The grid with a point inside each chosen interval that has any probability."""
        tails = self.tails(grid)
        inside = np.minimum(tails[2, :-1], tails[0, 1:]).max(axis=1) > LOG_FLOORS[self.accuracy]
        if self.is_discrete:
            inside &= ~np.isclose(tails[2, :-1], np.logaddexp(*tails[1:, 1:]), 0.0, _TIED).all(1)
        cells = np.flatnonzero(chosen & inside).tolist()
        return np.union1d(grid, [self._inside(grid[k], grid[k + 1]) for k in cells])

    def _inside(self, low: float, high: float) -> float:
        if len(atoms := self._atoms_between(low, high)):
            return float(atoms[len(atoms) // 2])
        if math.isinf(high - low):
            end, side = (low, 1) if high == math.inf else (high, -1)
            step = _OUTWARD_GROWTH * (abs(end - self.centre) + self.scale)
            return float(np.clip(end + side * step, -HUGE, HUGE))
        if high - low <= _TIED * abs(low):
            return low
        share = 1 / 8 if low == self.low else 7 / 8 if high == self.high else 1 / 2
        return low + share * (high - low)

    def least_risk(self, log_weights: Floats) -> tuple[Threshold, Threshold]:
        """The best thresholds that reject least and most. The weights are (verdicts, states)."""
        grid = self.first_grid()
        for _ in range(_MOST_ROUNDS):
            risks = _Risks(self, grid, log_weights)
            chosen, best = risks.may_be_lower(), risks.best // 2
            if not (is_flat := risks.rise() < _NEARLY_FLAT and not self.is_atom(grid[best])):
                chosen[max(best - 1, 0) : best + 1] = True
            if is_flat and not chosen.any():
                if (found := self._polished(grid[best - 1 : best + 2], log_weights)) is not None:
                    return found, found
                chosen[best - 1 : best + 1] = risks.rise() > _TIED
            if len(finer := self.divided(grid, chosen)) == len(grid):
                break
            grid = finer
        tied = risks.tied()
        strict, loose = (Threshold(float(grid[k // 2]), 1.0 - k % 2) for k in (tied[-1], tied[0]))
        return self._simplest(strict), self._simplest(loose)

    def _simplest(self, threshold: Threshold) -> Threshold:
        """A rule that always gives one verdict has no threshold."""
        never = self.verdicts(threshold).max(axis=1) == -np.inf
        if never.any():
            return Threshold(-math.inf if never[0] else math.inf)
        return self.closed(threshold)

    def _polished(self, around: Floats, log_weights: Floats) -> Threshold | None:
        """The least of a quartic through five points; None if the risk has a corner there."""
        middle, step = around[1], np.diff(around).max()
        points = middle + step * _FIVE_POINTS
        quartic = np.polyfit(_FIVE_POINTS, _Risks(self, points, log_weights).excess()[::2], 4)
        roots = np.roots(np.polyder(quartic))
        inside = roots.real[(roots.imag == 0) & (np.abs(roots) < 1)]
        is_smooth = abs(quartic[0]) < 0.01 * quartic[2] or self.accuracy > EXACT
        if not (is_smooth and len(inside) == 1):
            return None if self.accuracy == EXACT else Threshold(float(middle))
        t = float(middle + step * inside[0])
        return Threshold(t if abs(t) > _TIED * self.scale else 0.0)


class _Risks:
    """The weighted risks of some ascending thresholds: each with a chance of 1, and then of 0.

    They are compared through each state's smaller probability, so that a gain keeps its digits
    beside a risk that is far larger.
    """

    def __init__(self, line: Line, grid: Floats, log_weights: Floats) -> None:
        tails, self.grid = line.tails(grid), grid
        pairs = np.stack([log_verdicts(tails, 1.0), log_verdicts(tails, 0.0)], axis=2)
        self.verdicts = pairs.reshape(2, 2 * len(grid), -1)
        self.parts = log_sum(self.verdicts + log_weights[:, None], axis=0)
        self.log_slopes = log_difference(log_weights.max(axis=0), log_weights.min(axis=0))
        self.signs = np.where(log_weights[1] > log_weights[0], 1.0, -1.0)
        self.best = int(log_sum(self.parts, axis=1).argmin())
        for _ in range(2 * len(grid)):
            gains, sizes = self._changes()
            better = np.where(gains < -_TIED, np.log(-gains) + sizes, -np.inf)
            if better.max() <= LOG_FLOORS[line.accuracy] + self.log_slopes.max():
                break
            self.best = int(better.argmax())

    def _changes(self) -> tuple[Floats, Floats]:
        """Each risk less the best, in a unit of its own; and the logs of those units."""
        accepts, rejects = self.verdicts
        by_rejects = rejects[self.best] < accepts[self.best]
        terms = np.where(by_rejects, rejects, accepts) + self.log_slopes
        sizes = np.maximum(np.maximum(terms, terms[self.best]).max(axis=1), -HUGE)[:, None]
        changes = np.exp(terms - sizes) - np.exp(terms[self.best] - sizes)
        return changes @ np.where(by_rejects, self.signs, -self.signs), sizes[:, 0]

    def excess(self) -> Floats:
        """Each risk less the best, in one unit."""
        changes, sizes = self._changes()
        return changes * np.exp(sizes - sizes.max())

    def rise(self) -> float:
        """The larger relative change from the best threshold to a neighbour, if both are finite."""
        k = self.best // 2
        if not (0 < k < len(self.grid) - 1 and np.isfinite(self.grid[[k - 1, k + 1]]).all()):
            return math.inf
        return float(np.abs(self._changes()[0][[2 * k - 2, 2 * k + 2]]).max())

    def tied(self) -> list[int]:
        return np.flatnonzero(np.abs(self._changes()[0]) <= _TIED).tolist()

    def may_be_lower(self) -> Bools:
        """For each interval, whether its bound is clearly below the best."""
        bounds = log_sum(np.minimum(self.parts[1:-1:2], self.parts[2::2]), axis=1)
        return bounds < log_sum(self.parts[self.best]) + _LOG_CLEARLY_LOWER
