"""The power of the tests of proportions. The effect is the true proportion, p1."""

import math

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.types import Floats
from hyptest_cli.significance.comparisons import DIFFERENCE, RATIO
from hyptest_cli.significance.likeliest_proportions import (
    likeliest_with_difference,
    likeliest_with_ratio,
)
from hyptest_cli.significance.null_distributions.counts import Binomial, CountDistribution
from hyptest_cli.significance.options import GREATER, LESS
from hyptest_cli.significance.pivots import isf
from hyptest_cli.significance.power.inputs import PowerInputs
from hyptest_cli.significance.power.means import normal_chances
from hyptest_cli.significance.power.model import Chances, Effect, PowerModel, all_reject, least_size
from hyptest_cli.significance.proportion_measures import FEW_EXPECTED, cohens_h

# Tuned: bounds the time of the search for the exact test's sample size.
MAX_EXACT_SIZE = 1e10
# Tuned: the counts by which a critical count is assumed to stray, at most, from its trend in n.
_CRITICAL_SLACK = 2
# Tuned: how many sizes of a range are judged at first, before the gaps between them are split.
_FIRST_SIZES = 2048


class ProportionPower(PowerModel):
    effect_flags = "--p1"

    def __init__(self, inputs: PowerInputs) -> None:
        super().__init__(inputs)
        self.p0 = inputs.p0

    def stated_effect(self) -> tuple[str, float | None]:
        inputs = self.inputs
        self.refuse_options(["delta", "sigma", "sd", "baseline"], "--p1 with --p0")
        if inputs.two_sample and not inputs.is_given("p0"):
            raise InputError("it is missing. Give the proportion in the baseline group.", "p0")
        if not all(0 < effect < 1 for effect in self.null_effects):
            cause = "plus" if inputs.compare == DIFFERENCE else "times"
            key = "within" if inputs.within else "null_value"
            raise InputError(f"p0 {cause} this must lie between 0 and 1.", key)
        if inputs.p1 is not None:
            self.refuse_second_effect("p1")
            return "p1", inputs.p1
        if inputs.effect_size is None:
            return "effect_size", None
        angle = math.asin(math.sqrt(self.p0)) + inputs.effect_size / 2  # inverts Cohen's h
        if not 0 <= angle <= math.pi / 2:
            raise InputError("no proportion is that far from p0. Give --p1.", "effect_size")
        return "effect_size", math.sin(angle) ** 2

    def trial_effects(self) -> list[float]:
        return [0.0 if self.inputs.alternative == LESS else 1.0]

    def describe(self, effect: float) -> Effect:
        return Effect(cohens_h(effect, self.p0), effect - self.p0, self.p0, effect)


class TwoProportionPower(ProportionPower):
    """By the normal approximation.

    As Farrington and Manning do, this takes the null's variance at the likeliest proportions that
    it allows, given the expected counts.
    """

    def __init__(self, inputs: PowerInputs) -> None:
        super().__init__(inputs)
        self.is_ratio = inputs.compare == RATIO
        self.method = "z-test of two proportions"
        if self.is_ratio or any(self.nulls):
            self.method = f"score test of a {inputs.compare} of proportions"

    def effect_at(self, null: float) -> float:
        return self.p0 * null if self.is_ratio else self.p0 + null

    def describe(self, effect: float) -> Effect:
        return super().describe(effect)._replace(ratio=effect / self.p0 if self.is_ratio else None)

    def chances(self, n: float, effect: float) -> Chances:
        return all_reject([self._against(n, effect, *test) for test in zip(self.nulls, self.sides)])

    def _against(self, n: float, p1: float, null: float, side: str) -> Chances:
        share = self.inputs.second_size(n) / n  # the first group has p1, and the second p0
        weight = null**2 / share if self.is_ratio else 1 / share

        def sd_at(first: float, second: float) -> float:
            return math.sqrt(first * (1 - first) + weight * second * (1 - second))

        expected = p1, 1, share * self.p0, share
        if self.is_ratio or not null:
            likeliest = likeliest_with_ratio(*expected, null or 1.0)
        else:
            likeliest = likeliest_with_difference(*expected, null)
        sd = sd_at(p1, self.p0)
        critical = isf(self.tail_alpha, None) * sd_at(*likeliest) / sd
        return normal_chances((p1 - self.effect_at(null)) * math.sqrt(n) / sd, critical, side)

    def notes(self, n: int, effect: float) -> list[str]:
        pooled = (self.p0 + effect) / 2
        if min(n, self.inputs.second_size(n)) * min(pooled, 1 - pooled) < FEW_EXPECTED:
            return [f"An expected count is under {FEW_EXPECTED}, so this power is rough."]
        return []


def region_chances(
    distribution: CountDistribution, low: Floats, high: Floats, is_equivalence: bool
) -> Chances:
    """Of a test that rejects up to `low` and from `high`, or for equivalence, between the two.

    The chance of the counts between is the difference of two lower tails or of two upper tails,
    whichever pair is the smaller.
    """
    below, not_below = np.exp(distribution.log_tails(low))
    not_above, above = np.exp(distribution.log_tails(high - 1))
    between = np.where(not_above < not_below, not_above - below, not_below - above)
    beyond, between = np.minimum(below + above, 1.0), np.maximum(between, 0.0)
    return Chances(between, beyond) if is_equivalence else Chances(beyond, between)


def region_ends(criticals: list[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """The `low` and `high` of `region_chances`, from the critical counts of each null's test."""
    if len(criticals) == 1:
        return criticals[0]
    (_, least), (most, _) = criticals
    return least - 1, most + 1


class BinomialPower(ProportionPower):
    """Exact: the probability under p1 of the counts at which the exact binomial test rejects."""

    method = "exact binomial test"

    def __init__(self, inputs: PowerInputs) -> None:
        super().__init__(inputs)
        if inputs.null_value is not None:
            raise InputError("the null of one proportion is --p0. Give that.", "null_value")
        if inputs.within:
            for name in filter(inputs.is_given, ["p0", "effect_size"]):
                raise InputError("--within states the null. Give only --p1 beside it.", name)
        else:
            self.nulls = [self.p0]

    def describe(self, effect: float) -> Effect:
        return Effect(None, None, p1=effect) if self.inputs.within else super().describe(effect)

    def _critical_counts(self, n: Value) -> tuple[Floats, Floats]:
        alpha, tests = self.inputs.alpha, zip(self.nulls, self.sides)
        return region_ends([Binomial(n, null).critical_counts(alpha, side) for null, side in tests])

    def _region_chances(self, n: Value, p1: float, low: Floats, high: Floats) -> Chances:
        return region_chances(Binomial(n, p1), low, high, bool(self.inputs.within))

    def chances(self, n: float, effect: float) -> Chances:
        power, beta = self._region_chances(n, effect, *self._critical_counts(n))
        return Chances(power.item(), beta.item())

    def size(self, n: float) -> float:
        return self.size_at_nulls(n)

    def notes(self, n: int, effect: float) -> list[str]:
        if self.inputs.n is None:
            return ["The exact power is not monotone in n. It holds from this n on."]
        return []

    def sample_size(self, effect: float, power: float) -> int:
        """The n from which on the test always has the power.

        The power is not monotone in n: it jumps whenever a critical count moves. So this first
        finds a size that has the power even with its critical counts moved against it by
        `_CRITICAL_SLACK`. It then works downwards to the largest size that falls short. That all
        sizes above the starting one have the power is a heuristic, and is not proved.
        """
        if self.p0 > 0.5:  # count the failures, whose critical counts change less often
            side = self.inputs.alternative
            mirrored = {LESS: GREATER, GREATER: LESS}.get(side, side)
            failures = BinomialPower(self.inputs.replace(p0=1 - self.p0, alternative=mirrored))
            return failures.sample_size(1 - effect, power)

        def has_power_to_spare(n: int) -> bool:
            low, high = self._critical_counts(n)
            slack = -_CRITICAL_SLACK if self.inputs.within else _CRITICAL_SLACK
            chances = self._region_chances(n, effect, low - slack, high + slack)
            return bool(chances.reach(power)[0])

        last = least_size(has_power_to_spare, 1, MAX_EXACT_SIZE)
        # Each trial adds |p1 − p0| to the shift, so about one stride uses up the slack. Any stride
        # gives the same answer.
        stride = int(4 * _CRITICAL_SLACK / min(abs(effect - null) for null in self.nulls)) + 16
        while last > 0:
            first = max(last - stride, 1)
            shortfall = self._last_shortfall(effect, power, first, last)
            if shortfall is not None:
                return shortfall + 1
            last = first - 1
        return 1

    def _last_shortfall(self, p1: float, power: float, first: int, last: int) -> int | None:
        """The largest n in a range at which the test lacks the power.

        The range is sampled, and gaps are halved until none can hide a shortfall. A gap is passed
        over if its two ends have the same critical counts and the same verdict: with the counts
        fixed, each tail's probability is monotone in n.
        """

        def judged(n: Floats) -> Floats:
            """Shape (4, sizes): n, its two critical counts, and whether it has the power."""
            low, high = self._critical_counts(n)
            return np.array([n, low, high, self._region_chances(n, p1, low, high).reach(power)])

        table = judged(np.unique(np.linspace(first, last, _FIRST_SIZES).round()))
        while True:
            shortfalls = np.flatnonzero(table[3] == 0)
            if len(shortfalls):
                table = table[:, shortfalls[-1] :]
            steps = np.diff(table)
            gaps = np.flatnonzero((steps[0] > 1) & steps[1:].any(axis=0))
            if not len(gaps):
                return int(table[0, 0]) if len(shortfalls) else None
            middles = table[0, gaps] + steps[0, gaps] // 2
            table = np.insert(table, gaps + 1, judged(middles), axis=1)
