"""A sequential test's bounds, and what they attain.

Each state's figures are those of a random walk (`numerics/random_walk`) whose step is the log
likelihood ratio of one observation in that state.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from hyptest_cli.decision.sequential.bounds import bounds_for, innermost, threshold_for
from hyptest_cli.decision.sequential.fixed import fixed_samples
from hyptest_cli.decision.sequential.increments import increment
from hyptest_cli.decision.sequential.plan import TIE, SequentialPlan, StoppingRule, wald_bounds
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.random_walk.solve import Method, Walk
from hyptest_cli.numerics.random_walk.walk import Exits


class Design:
    """A state is a position in `distributions`. Nothing is computed until it is read."""

    def __init__(self, plan: SequentialPlan, distributions: Sequence[Distribution]) -> None:
        self.plan, self.distributions = plan, distributions
        self.null, self.alternative = plan.design
        self._walk = cache(self._walk_in)
        self._test = cache(lambda state: self._walk(state).exits(self.rule.barriers))

    @np.errstate(all="ignore")
    def _walk_in(self, state: int) -> Walk:
        chosen = (self.distributions[k] for k in (self.null, self.alternative, state))
        walk = Walk(increment(*chosen))
        if not walk.size > TIE:
            where = "the two states of the design are the same"
            if state not in self.plan.design:
                where = "in one state, no observation tells those of the design apart"
            raise InputError(f"{where}, so the sum would never move.")
        return walk

    @cached_property
    @np.errstate(all="ignore")
    def rule(self) -> StoppingRule:
        plan = self.plan
        if plan.threshold:
            return StoppingRule(0.0, plan.threshold)
        if plan.arl:
            return StoppingRule(0.0, threshold_for(self._walk(self.null), plan.arl))
        if isinstance(plan.bounds, tuple):
            return StoppingRule(*plan.bounds, plan.max_samples)
        assert plan.alpha and plan.beta
        if plan.bounds == "wald":
            return StoppingRule(*wald_bounds(plan.alpha, plan.beta), plan.max_samples)
        walks = self._walk(self.null), self._walk(self.alternative)
        if rule := bounds_for(*walks, plan.alpha, plan.beta, plan.max_samples):
            return rule
        needed, most = self._fixed(plan.alpha, plan.beta, 0.0) or 0, plan.max_samples or 0
        hint = f" Even the best fixed test takes {needed:,}." if needed > most else ""
        message = f"no bounds keep both rates if the sign of the sum decides at sample {most:,}"
        raise InputError(f"{message}.{hint} Allow more, or larger error rates.", "max_samples")

    @np.errstate(all="ignore")
    def exits(self, state: int) -> Exits:
        """For a CUSUM, the alarm is certain unless the mean run is infinite."""
        test = self._test(state)
        if not self.rule.is_cusum:
            return test
        return Exits(0.0, float(test.p_high > 0), test.run_length)

    @cached_property
    @np.errstate(all="ignore")
    def _method(self) -> Method:
        """The least accurate of the states'."""
        walks = map(self._walk, range(len(self.distributions)))
        methods = [walk.method(self.rule.barriers) for walk in walks]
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
        return self._fixed(*rates, self.accuracy)

    def _fixed(self, alpha: float, beta: float, accuracy: float) -> int | None:
        pair = [self.distributions[state] for state in self.plan.design]
        steps = [self._walk(state).step for state in self.plan.design]
        return fixed_samples(pair, steps, alpha, beta, accuracy)

    @cached_property
    def notes(self) -> list[str]:
        plan, rule = self.plan, self.rule
        if plan.bounds or plan.threshold:
            return []
        null = self._walk(self.null)
        if min(rule.high, -rule.low or math.inf) <= innermost(null):
            return [
                "One observation tells so much that a bound next to 0 already does better than "
                "was asked."
            ]
        if null.is_discrete:
            return [
                "The figures jump as a bound passes each sum that the data can give, so the target "
                "is kept and not attained. A bound that is rounded towards 0 may not keep it."
            ]
        return []
