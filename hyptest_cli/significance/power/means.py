"""The power of the z-test and of the t-test. The effect is in standard deviations.

The statistic's numerator is a standard normal plus the noncentrality, effect × √n for one sample
and effect × √(n n2 / (n + n2)) for two. The t-test divides that by S, the ratio of the
sample's sd to σ. So its power is that of a z-test whose critical value is multiplied by S,
averaged over S. The same holds for the two tests of equivalence, which share one S.

A ratio r is tested as mean − r · mean2 = 0, so r² weights the second group's share of the variance.
"""

import math
from collections.abc import Iterator

from scipy.special import ndtr

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.significance.comparisons import MARGINS, RATIO, refuse_odds_of_means
from hyptest_cli.significance.options import GREATER, LESS, TWO_SIDED
from hyptest_cli.significance.pivots import isf
from hyptest_cli.significance.power.inputs import PowerInputs
from hyptest_cli.significance.power.model import Chances, Effect, PowerModel, all_reject
from hyptest_cli.significance.power.noncentral_t import scale_nodes

# Derived: finite, yet far past the largest critical value, some 1e300 for t on one df.
_MAX_NONCENTRALITY = 1e305
# Tuned: the factor between the effects that are tried for a bracket.
_EFFECT_GROWTH = 16


def normal_chances(shift: float, critical: Value, side: str) -> Chances:
    """Of a test that compares a standard normal plus `shift` with ±critical. Both tails count."""
    shift = {GREATER: shift, LESS: -shift, TWO_SIDED: abs(shift)}[side]
    far_tail = ndtr(-critical - shift) if side == TWO_SIDED else 0.0
    return Chances(ndtr(shift - critical) + far_tail, ndtr(critical - shift) - far_tail)


class MeanPower(PowerModel):
    effect_flags = "--effect-size or --delta"

    def __init__(self, inputs: PowerInputs, name: str) -> None:
        super().__init__(inputs)
        design = "two-sample" if inputs.two_sample else "paired" if inputs.paired else "one-sample"
        self.is_ratio = inputs.compare == RATIO
        self.method = f"{design} {name}{' of a ratio' if self.is_ratio else ''}"
        self.sd = inputs.sigma or inputs.sd
        refuse_odds_of_means(inputs)
        if self.is_ratio and inputs.baseline is None:
            raise InputError("it is missing. A ratio needs the second group's mean.", "baseline")
        if inputs.baseline and not self.is_ratio:
            raise InputError("only a ratio needs it. Give --compare ratio too.", "baseline")
        for key in ["baseline"] if self.is_ratio else MARGINS:
            if "%" in inputs.typed.get(key, ""):
                message = "a percentage is no difference of means. Give the data's units."
                raise InputError(message, key)
            if getattr(inputs, key) and not self.sd:
                raise InputError("it is in the data's units. Give --sigma or --sd too.", key)

    def effect_at(self, null: float) -> float:
        baseline = self.inputs.baseline
        return ((null - 1) * baseline if baseline else null) / (self.sd or 1.0)

    def stated_effect(self) -> tuple[str, float | None]:
        inputs = self.inputs
        self.refuse_options(["p0", "p1", "discordant"], "--effect-size, or --delta with its sd")
        if inputs.sigma is not None and inputs.sd is not None:
            raise InputError("sigma and sd are the same thing here. Give one.", "sd")
        if inputs.sd == 0:
            raise InputError("0 cannot be sd. Give a positive number.", "sd")
        if inputs.delta is None:
            return "effect_size", inputs.effect_size
        self.refuse_second_effect("delta")
        if not self.sd:
            raise InputError("it needs the standard deviation. Give --sigma or --sd too.", "delta")
        return "delta", max(-HUGE, min(inputs.delta / self.sd, HUGE))

    def trial_effects(self) -> Iterator[float]:
        effect = -1.0 if self.inputs.alternative == LESS else 1.0
        (null,) = self.null_effects
        yield null + effect
        while abs(effect) <= HUGE:
            effect *= _EFFECT_GROWTH
            yield null + effect

    def describe(self, effect: float) -> Effect:
        delta, baseline = self.inputs.delta, self.inputs.baseline
        if delta is None and self.sd is not None:
            delta = effect * self.sd
        return Effect(
            effect, delta, ratio=1 + delta / baseline if baseline and delta is not None else None
        )

    def noncentralities(self, n: float, effect: float) -> list[float]:
        """One for each null."""
        second = 1 / math.sqrt(self.inputs.second_size(n)) if self.inputs.two_sample else 0.0
        shifts = (
            (effect - self.effect_at(null))
            / math.hypot(1 / math.sqrt(n), second * (null if self.is_ratio else 1))
            for null in self.nulls
        )
        return [max(-_MAX_NONCENTRALITY, min(shift, _MAX_NONCENTRALITY)) for shift in shifts]

    def given_critical(self, shifts: list[float], critical: Value) -> Chances:
        tests = zip(shifts, self.sides)
        return all_reject([normal_chances(shift, critical, side) for shift, side in tests])

    def notes(self, n: int, effect: float) -> list[str]:
        if self.is_ratio and self.inputs.within:
            return ["This power is a lower bound, which is close where the power is high."]
        return []


class ZPower(MeanPower):
    def __init__(self, inputs: PowerInputs) -> None:
        super().__init__(inputs, "z-test")

    def chances(self, n: float, effect: float) -> Chances:
        return self.given_critical(self.noncentralities(n, effect), isf(self.tail_alpha, None))


class TPower(MeanPower):
    least_n = 2

    def __init__(self, inputs: PowerInputs) -> None:
        super().__init__(inputs, "t-test")
        if inputs.n == 1:
            raise InputError("a t-test needs an n of at least 2.", "n")

    def chances(self, n: float, effect: float) -> Chances:
        df = n - 1 + (self.inputs.second_size(n) - 1 if self.inputs.two_sample else 0)
        shifts, critical = self.noncentralities(n, effect), isf(self.tail_alpha, df)
        scales, weights = scale_nodes(df, critical, shifts)
        given_scale = self.given_critical(shifts, critical * scales)
        power, beta = given_scale.power @ weights, given_scale.beta @ weights
        return Chances(1 - beta, beta) if beta < power else Chances(power, 1 - power)

    def notes(self, n: int, effect: float) -> list[str]:
        notes = super().notes(n, effect)
        if self.inputs.two_sample:
            same = "size and sd" if self.inputs.allocation == 1 else "sd"
            notes.append(f"The two groups are taken to have the same {same}.")
        return notes
