"""A sequential test's bounds, and what they attain.

Page (1954) showed that a CUSUM is a series of tests between 0 and its threshold, each started at 0,
of which the first to leave by the top raises the alarm. So its mean run is one test's mean duration
over that test's probability of leaving by the top. Both keep their digits, however long the run.

Moving an SPRT's upper bound out lowers the false alarm and raises the miss, and moving the lower
bound out does the reverse. So each bound in turn is moved out just far enough to keep its own rate.
Neither can pass any pair of bounds that keeps both rates, so they converge to the innermost such
pair. Where the ratio is continuous, that pair attains the rates.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from hyptest_cli.decision.sequential.fixed import fixed_samples
from hyptest_cli.decision.sequential.increments import increment
from hyptest_cli.decision.sequential.plan import TIE, SequentialPlan, StoppingRule, wald_bounds
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.random_walk.solve import Method, Walk
from hyptest_cli.numerics.random_walk.step import NormalStep
from hyptest_cli.numerics.random_walk.walk import Barriers, Exits
from hyptest_cli.numerics.search.widening import growing_steps, widen_bracket

# Tuned: the nearest that a bound is put to 0, as a share of the size of a step.
_INNERMOST = 1e-6
# Tuned: a rate counts as attained within this share of the method's accuracy.
_ATTAINED = 0.05
# Tuned: a bound is placed on a jump of its rate to within this, or that share of the accuracy if
# it is more. It is far wider than a tie, and too narrow to hold another jump that matters.
_PLACING = 1e-8
# Derived: Wald's bounds always keep a rate that is not cut off. This much further out, a bound is
# reached e^20 times less often than that, so it is the cut-off that makes the errors.
_BEYOND_WALD = 20.0
# Tuned: each round leaves about αβ of the distance, unless a cut-off makes most of the errors.
_MOST_ROUNDS = 300
# Tuned: the first move of a bound, as a multiple of its log rate's excess. The slope is near 1.
_FIRST_MOVE = 1.05
# Tuned: sums of counts are taken to be multiples of a span divided into at most so many parts.
_MOST_PARTS = 12


class Design:
    """A state is a position in `distributions`. Nothing is computed until it is read."""

    def __init__(self, plan: SequentialPlan, distributions: Sequence[Distribution]) -> None:
        self.plan, self.distributions = plan, distributions
        self.null, self.alternative = plan.design
        self._walk = cache(self._walk_in)
        self._test = cache(lambda state: self._walk(state).exits(_barriers(self.rule)))

    @np.errstate(all="ignore")
    def _walk_in(self, state: int) -> Walk:
        chosen = (self.distributions[k] for k in (self.null, self.alternative, state))
        walk = Walk(increment(*chosen))
        if not _size(walk) > TIE:
            where = "the two states of the design are the same"
            if state not in self.plan.design:
                where = "in one state, no observation tells those of the design apart"
            raise InputError(f"{where}, so the sum would never move.")
        return walk

    @cached_property
    @np.errstate(all="ignore")
    def rule(self) -> StoppingRule:
        plan = self.plan
        if plan.test == "cusum":
            return StoppingRule(0.0, plan.threshold or self._threshold())
        if isinstance(plan.bounds, tuple):
            return StoppingRule(*plan.bounds, plan.max_samples)
        assert plan.alpha and plan.beta
        if plan.bounds == "wald":
            return StoppingRule(*wald_bounds(plan.alpha, plan.beta), plan.max_samples)
        return self._attaining(plan.alpha, plan.beta)

    @np.errstate(all="ignore")
    def exits(self, state: int) -> Exits:
        """For a CUSUM, the alarm is certain unless the mean run is infinite."""
        test = self._test(state)
        if not self.rule.is_cusum:
            return test
        return Exits(0.0, float(test.p_high > 0), _run_length(test))

    @cached_property
    @np.errstate(all="ignore")
    def _method(self) -> Method:
        """The least accurate of the states'."""
        walks = map(self._walk, range(len(self.distributions)))
        methods = [walk.method(_barriers(self.rule)) for walk in walks]
        return max(methods, key=lambda method: method.accuracy)

    @property
    def method(self) -> str:
        return self._method.name

    @property
    def accuracy(self) -> float:
        return self._method.accuracy

    @cached_property
    @np.errstate(all="ignore")
    def fixed_samples(self) -> int | None:
        if self.rule.is_cusum:
            return None
        rates = self._test(self.null).p_high, self._test(self.alternative).p_low
        pair = [self.distributions[state] for state in self.plan.design]
        steps = [self._walk(state).step for state in self.plan.design]
        return fixed_samples(pair, steps, *rates, self.accuracy)

    @cached_property
    def notes(self) -> list[str]:
        plan, rule = self.plan, self.rule
        if plan.bounds or plan.threshold:
            return []
        notes, innermost = [], 2 * self._innermost
        if rule.high < innermost or 0 < -rule.low < innermost:
            notes.append(
                "One observation tells so much that a bound next to 0 already does better than "
                "was asked."
            )
        elif self._has_jumps:
            notes.append(
                "The figures jump as a bound passes each sum that the data can give, so the target "
                "is kept and not attained. A bound that is rounded towards 0 may not keep it."
            )
        return notes

    @property
    def _has_jumps(self) -> bool:
        step = self._walk(self.null).step
        return not isinstance(step, NormalStep) and step.all_atoms is not None

    @cached_property
    def _innermost(self) -> float:
        return _INNERMOST * _size(self._walk(self.null))

    def _threshold(self) -> float:
        """The mean run under the null is at least e to the threshold (Lorden 1971)."""
        assert self.plan.arl
        log_arl, walk = math.log(self.plan.arl), self._walk(self.null)

        def shortfall(high: float) -> float:
            test = walk.exits(_barriers(StoppingRule(0.0, high)), rough=True)
            return log_arl - math.log(_run_length(test))

        threshold = self._least(shortfall, self._innermost, log_arl + 1, StoppingRule(0.0, log_arl))
        assert threshold is not None
        return self._on_lattice(threshold)

    def _attaining(self, alpha: float, beta: float) -> StoppingRule:
        most = self.plan.max_samples
        wald = StoppingRule(*wald_bounds(alpha, beta), most)
        null, alternative = self._walk(self.null), self._walk(self.alternative)
        depth = high = self._innermost

        def over_alpha(bound: float) -> float:
            barriers = _barriers(StoppingRule(-depth, bound, most))
            return float(np.log(null.exits(barriers, rough=True).p_high / alpha))

        def over_beta(bound: float) -> float:
            barriers = _barriers(StoppingRule(-bound, high, most))
            return float(np.log(alternative.exits(barriers, rough=True).p_low / beta))

        for round_ in range(_MOST_ROUNDS):
            if not (higher := self._least(over_alpha, high, _BEYOND_WALD - math.log(alpha), wald)):
                break
            is_settled, high = round_ and higher == high, higher
            if not is_settled:
                if not (
                    deeper := self._least(over_beta, depth, _BEYOND_WALD - math.log(beta), wald)
                ):
                    break
                is_settled, depth = deeper == depth, deeper
            if is_settled:
                return StoppingRule(-self._on_lattice(depth), self._on_lattice(high), most)
        pair = [self.distributions[state] for state in self.plan.design]
        needed = fixed_samples(pair, [null.step, alternative.step], alpha, beta, 0.0)
        hint = (
            f" Even the best fixed test takes {needed:,}."
            if needed and needed > (most or 0)
            else ""
        )
        message = (
            f"no bounds keep alpha and beta if the sign of the sum decides at {most:,} samples"
        )
        raise InputError(f"{message}.{hint} Allow more, or larger error rates.", "max_samples")

    def _least(
        self, excess: Callable[[float], float], start: float, limit: float, widest: StoppingRule
    ) -> float | None:
        """The least bound from `start` up at which a falling excess is 0 or under; or None."""
        near = _ATTAINED * self._walk(self.null).method(_barriers(widest)).accuracy
        # Where the rate jumps it must be kept, so only what lies under the target is near enough.
        margin = near if self._has_jumps else 0.0

        def f(bound: float) -> float:
            return excess(bound) + margin

        if (at_start := f(start)) <= near:
            return start
        placing = max(near, _PLACING) if self._has_jumps else near
        points = growing_steps(start, max(_FIRST_MOVE * at_start, placing), limit)
        if not (bracket := widen_bracket(f, start, at_start, points, near)):
            return None
        while (
            abs(bracket.a - bracket.b) > placing and min(map(abs, (bracket.fa, bracket.fb))) > near
        ):
            bound = bracket.guess()
            bracket.update(bound, f(bound))
        return min(
            end for end, at in ((bracket.a, bracket.fa), (bracket.b, bracket.fb)) if at <= near
        )

    def _on_lattice(self, bound: float) -> float:
        """If all sums are multiples of one unit, the multiple that stops the same ones."""
        if lattice := self._walk(self.null).lattice:
            for unit in (lattice.span / parts for parts in range(1, _MOST_PARTS + 1)):
                if abs(math.remainder(lattice.offset, unit)) < TIE * _INNERMOST**0.5 * unit:
                    return math.ceil(bound * (1 - TIE) / unit) * unit
        return bound


def design_test(plan: SequentialPlan, distributions: Sequence[Distribution]) -> Design:
    return Design(plan, distributions)


def _barriers(rule: StoppingRule) -> Barriers:
    return Barriers(*rule.reach, rule.max_samples, TIE)


def _run_length(test: Exits) -> float:
    return test.expected_samples / test.p_high if test.p_high else math.inf


def _size(walk: Walk) -> float:
    """Of a step, up to about 1."""
    step = walk.step
    return min(math.hypot(*step), 1.0) if isinstance(step, NormalStep) else step.spread(1.0)
