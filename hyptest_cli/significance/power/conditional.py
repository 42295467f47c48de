"""The exact power of the tests of pairs and of an odds ratio, by conditioning on a total.

The total is that of the discordant pairs, or of both groups' successes. Given it, one count decides
the test, so the power is a mean over the totals of the chance of that count's rejection region.
"""

import math

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.search.integers import least_integers
from hyptest_cli.numerics.tolerances import EPSILON
from hyptest_cli.numerics.types import Floats
from hyptest_cli.significance.comparisons import stated_nulls
from hyptest_cli.significance.likeliest_proportions import paired_score
from hyptest_cli.significance.null_distributions.counts import (
    Binomial,
    CountDistribution,
    NoncentralHypergeometric,
)
from hyptest_cli.significance.options import GREATER, LESS
from hyptest_cli.significance.pivots import isf
from hyptest_cli.significance.power.inputs import PowerInputs
from hyptest_cli.significance.power.model import Chances, Effect, PowerModel
from hyptest_cli.significance.power.proportions import ProportionPower, region_chances, region_ends

# Derived: by Bernstein's inequality, under 1e-13 of a total lies beyond so many sds and counts.
_REACH_IN_SDS, _REACH_IN_COUNTS = 8, 22


def _likely_totals(mean: float, variance: float, most: float) -> Floats:
    reach = _REACH_IN_SDS * math.sqrt(variance) + _REACH_IN_COUNTS
    return np.arange(max(math.floor(mean - reach), 0), min(mean + reach, most) + 0.5)


class ConditionalPower(PowerModel):
    def totals(self, n: float, effect: float) -> tuple[Floats, Floats, CountDistribution]:
        """The likely totals, their log probabilities, and the count's distribution given each."""
        raise NotImplementedError

    def critical_counts(
        self, n: float, totals: Floats, null: float, side: str
    ) -> tuple[Floats, Floats]:
        raise NotImplementedError

    def chances(self, n: float, effect: float) -> Chances:
        totals, log_weights, count = self.totals(n, effect)
        ends = [self.critical_counts(n, totals, *test) for test in zip(self.nulls, self.sides)]
        given_total = region_chances(count, *region_ends(ends), bool(self.inputs.within))
        weights = np.exp(log_weights)
        return Chances._make(np.average(chance, weights=weights) for chance in given_total)

    def size(self, n: float) -> float:
        return self.size_at_nulls(n)

    def notes(self, n: int, effect: float) -> list[str]:
        if self.inputs.n is None:
            return ["The exact power is not quite monotone in n, so it may cross again nearby."]
        return []


class PairedPower(ConditionalPower):
    """Of McNemar's test, or with a margin of Tango's. The effect is the true difference."""

    effect_flags = "--delta"
    most_n = 1e7  # Tuned: bounds the time

    def __init__(self, inputs: PowerInputs) -> None:
        super().__init__(inputs)
        if inputs.discordant is None:
            raise InputError("it is missing. Give the share of pairs that disagree.", "discordant")
        self.discordant, self.is_exact = inputs.discordant, not stated_nulls(inputs)
        self.method = "McNemar's exact test" if self.is_exact else "Tango's score test"

    def stated_effect(self) -> tuple[str, float | None]:
        for name in filter(
            self.inputs.is_given, ["p0", "p1", "effect_size", "sigma", "sd", "baseline"]
        ):
            raise InputError(
                "for pairs, give only --delta, the difference of the proportions.", name
            )
        if abs(self.inputs.delta or 0) > self.discordant:
            raise InputError("it cannot be larger in size than --discordant.", "delta")
        return "delta", self.inputs.delta

    def trial_effects(self) -> list[float]:
        sign = -1 if self.inputs.alternative == LESS else 1
        if sign * self.nulls[0] >= self.discordant:
            cause = "no difference beyond it is possible, since none can exceed --discordant."
            raise InputError(f"{cause} Give a larger share, or a nearer null.", "null_value")
        return [sign * self.discordant]

    def describe(self, effect: float) -> Effect:
        return Effect(None, effect)

    def notes(self, n: int, effect: float) -> list[str]:
        notes = super().notes(n, effect)
        if abs(effect) > self.discordant:
            notes.append(
                "That difference needs more discordant pairs than were stated. "
                "Every difference that they allow has more power."
            )
        return notes

    def totals(self, n: float, effect: float) -> tuple[Floats, Floats, CountDistribution]:
        share = max(self.discordant, abs(effect))  # a null value may need more than were stated
        totals = _likely_totals(n * share, n * share * (1 - share), n)
        wins = Binomial(totals, (1 + effect / share) / 2)
        return totals, Binomial(np.full(len(totals), n), share).log_pmf(totals), wins

    def critical_counts(
        self, n: float, totals: Floats, null: float, side: str
    ) -> tuple[Floats, Floats]:
        if self.is_exact:
            return Binomial(totals, 0.5).critical_counts(self.inputs.alpha, side)

        def least_wins(z: float) -> Floats:
            return least_integers(
                lambda rows, wins: paired_score(wins, totals[rows] - wins, n, null)[0] >= z,
                (totals + n * null + z * np.sqrt(totals)) / 2,
                np.zeros(len(totals)),
                totals,
            )

        z = isf(self.tail_alpha, None)
        low = least_wins(-z) - 1 if side != GREATER else np.full(len(totals), -1.0)
        return low, least_wins(z) if side != LESS else totals + 1


class FisherPower(ConditionalPower, ProportionPower):
    """Of Fisher's test against any odds ratio. The effect is the first group's proportion."""

    method = "Fisher's exact test"
    most_n = 1e5  # Tuned: bounds the time

    def effect_at(self, null: float) -> float:
        return null * self.p0 / (null * self.p0 + (1 - self.p0))

    def _odds_ratio(self, p1: float) -> float:
        return p1 / (1 - p1) * (1 - self.p0) / self.p0 if p1 < 1 else math.inf

    def describe(self, effect: float) -> Effect:
        return super().describe(effect)._replace(ratio=self._odds_ratio(effect))

    def totals(self, n: float, effect: float) -> tuple[Floats, Floats, CountDistribution]:
        """A total's probability is any table's, over that table's probability given the total."""
        p0, n2 = self.p0, self.inputs.second_size(n)
        p1 = min(max(effect, EPSILON), 1 - EPSILON)  # which keeps the odds ratio finite
        variance = n * p1 * (1 - p1) + n2 * p0 * (1 - p0)
        totals = _likely_totals(n * p1 + n2 * p0, variance, n + n2)
        count = NoncentralHypergeometric(n, n2, totals, self._odds_ratio(p1))
        k = count.mean
        table = Binomial(count.n, p1).log_pmf(k) + Binomial(count.n2, p0).log_pmf(totals - k)
        return totals, table - count.log_pmf(k), count

    def critical_counts(
        self, n: float, totals: Floats, null: float, side: str
    ) -> tuple[Floats, Floats]:
        count = NoncentralHypergeometric(n, self.inputs.second_size(n), totals, null)
        return count.critical_counts(self.inputs.alpha, side)
