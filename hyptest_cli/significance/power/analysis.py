"""Of the effect, the sample size and the power, the one that the other two imply.

The test's `PowerModel` gives the power at any size and effect. A size is found by integer search,
and the least detectable effect by bracketing and root finding, since the power rises with it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.search.roots import find_root
from hyptest_cli.numerics.search.widening import widen_bracket
from hyptest_cli.result import Record, Result
from hyptest_cli.significance.comparisons import DIFFERENCE, check_comparison
from hyptest_cli.significance.options import GREATER, LESS
from hyptest_cli.significance.power.inputs import PowerInputs
from hyptest_cli.significance.power.model import Chances, Effect, PowerModel
from hyptest_cli.significance.record import PlainRecord

# Tuned, for plots: how many sizes are drawn, and the least at which the curve may end.
_CURVE_POINTS, _LEAST_CURVE_END = 240, 12


@dataclass(frozen=True)
class PowerAnalysis(Result):
    KIND = "power"
    FIELDS = (
        *("inputs.name", "inputs.test", "method", "alternative", "inputs.alpha"),
        *("solved_for", "n", "n2", "n_total", "chances.power", "chances.beta", "size"),
        *("described.effect_size", "described.delta", "described.p0", "described.p1", "notes"),
        "described.ratio",
    )

    model: PowerModel
    solved_for: Literal["n", "power", "effect"]
    n: int  # of the first sample
    effect: float  # in the model's terms

    @property
    def inputs(self) -> PowerInputs:
        return self.model.inputs

    @property
    def method(self) -> str:
        return self.model.method + (", for equivalence" if self.inputs.within else "")

    @property
    def alternative(self) -> str | None:
        return None if self.inputs.within else self.inputs.alternative

    @property
    def n2(self) -> int | None:
        return self.inputs.second_size(self.n) if self.inputs.two_sample else None

    @property
    def n_total(self) -> int:
        return self.n + (self.n2 or 0)

    @cached_property
    def chances(self) -> Chances:
        """The power and β attained at this whole n."""
        with np.errstate(all="ignore"):
            return Chances._make(map(float, self.model.chances(self.n, self.effect)))

    @cached_property
    def size(self) -> float:
        """The probability of a type I error, which for an exact test is under α."""
        with np.errstate(all="ignore"):
            return self.model.size(self.n)

    @property
    def described(self) -> Effect:
        return self.model.describe(self.effect)

    @property
    def notes(self) -> list[str]:
        notes = self.model.notes(self.n, self.effect)
        if _points_away(self.model, self.effect):
            notes.append("The effect points away from the alternative, so it is rarely detected.")
        return notes

    @np.errstate(all="ignore")
    def curve(self) -> tuple[list[int], list[float]]:
        """Sizes up to twice this one, and the power at each."""
        last = max(2 * self.n, _LEAST_CURVE_END)
        sizes = np.linspace(self.model.least_n, last, _CURVE_POINTS).round().astype(int)
        sizes = np.union1d(sizes, [self.n])
        return sizes.tolist(), [float(self.model.chances(n, self.effect).power) for n in sizes]

    def to_record(self) -> Record:
        return PlainRecord(self, self.inputs.name)


def _points_away(model: PowerModel, effect: float) -> bool:
    """Whether the effect lies on the other side of a null from its one-sided alternative."""
    return any(
        {LESS: effect > null, GREATER: effect < null}.get(side, False)
        for null, side in zip(model.null_effects, model.sides)
    )


def _least_effect(model: PowerModel, n: float, power: float) -> float:
    def surplus(effect: float) -> float:
        chances = model.chances(n, effect)
        return (1 - power) - chances.beta if power > 0.5 else chances.power - power

    (null,) = model.null_effects
    bracket = widen_bracket(surplus, null, surplus(null), model.trial_effects())
    if bracket is None:
        raise InputError(f"no effect has that power at n = {n:.0f}. Give a larger n.", "n")
    return find_root(surplus, bracket)


def _require_two(model: PowerModel, effect: float | None) -> None:
    quantities = {"the effect": effect, "n": model.inputs.n, "power": model.inputs.power}
    given = [name for name, value in quantities.items() if value is not None]
    if len(given) == 2:
        return
    what = f"only {given[0]} is" if len(given) == 1 else "all three are" if given else "none is"
    flags = model.effect_flags
    raise InputError(f"give two of the effect ({flags}), --n and --power: {what} given.")


def check_design(inputs: PowerInputs) -> None:
    """Refuses options that do not go together, whatever the test."""
    if inputs.is_given("allocation") and not inputs.two_sample:
        raise InputError("it needs two groups. Give --two-sample too.", "allocation")
    if inputs.paired and inputs.two_sample:
        raise InputError("two groups are not pairs. Give one of the two.", "paired")
    if inputs.compare != DIFFERENCE and not inputs.two_sample:
        raise InputError("the power of a ratio is for two groups. Give --two-sample.", "compare")
    if inputs.is_given("discordant") and not inputs.paired:
        raise InputError("it is a share of pairs. Give --paired too.", "discordant")
    check_comparison(inputs, inputs.two_sample)


@np.errstate(all="ignore")
def analyse_power(model: PowerModel) -> PowerAnalysis:
    inputs, power = model.inputs, model.inputs.power
    option, effect = model.stated_effect()
    if inputs.within and effect is None:
        raise InputError(f"give the true effect too ({model.effect_flags}).", "within")
    if inputs.n is not None and inputs.n > model.most_n:
        raise InputError(f"the limit for this test is {model.most_n:.0e}. Give less.", "n")
    _require_two(model, effect)
    if power is None:
        assert effect is not None
        return PowerAnalysis(model, "power", int(inputs.n), effect)
    if power <= inputs.alpha:
        hint = f"Ask for more than alpha, {inputs.alpha:g}."
        raise InputError(f"a power of {power:g} needs no effect at all. {hint}", "power")
    if effect is None:
        return PowerAnalysis(model, "effect", int(inputs.n), _least_effect(model, inputs.n, power))
    if inputs.within and (_points_away(model, effect) or effect in model.null_effects):
        raise InputError("the effect is not inside --within, so no n gives that power.", option)
    if effect in model.null_effects:
        null = "the null value" if inputs.null_value else "zero"
        raise InputError(f"the effect is {null}, so no n gives that power. Give an effect.", option)
    if _points_away(model, effect):
        cause = f"the effect points away from the alternative {inputs.alternative}."
        raise InputError(f"{cause} Reverse the effect, or change the alternative.", option)
    return PowerAnalysis(model, "n", model.sample_size(effect, power), effect)
