"""The power of a test as a function of its size and the effect: what each test must supply."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.search.integers import least_integer
from hyptest_cli.significance.comparisons import DIFFERENCE, stated_nulls
from hyptest_cli.significance.options import GREATER, LESS, MAX_COUNT
from hyptest_cli.significance.power.inputs import PowerInputs

# Tuned: sizes span fifteen decades, so the search for one lengthens its steps by this factor.
_SIZE_GROWTH = 8


class Chances(NamedTuple):
    """The probabilities of rejecting and of not rejecting. Each is accurate when it is small."""

    power: Value
    beta: Value

    def reach(self, power: float) -> Value:
        return self.beta <= 1 - power if power > 0.5 else self.power >= power


def all_reject(tests: Sequence[Chances]) -> Chances:
    """Of one test, or of the two that must both reject to show equivalence.

    Two tests of one estimate can both fail only if they cannot both reject, so their βs add, up to
    1. Of any other two, that is Bonferroni's bound.
    """
    if len(tests) == 1:
        return tests[0]
    above, below = tests
    power = np.minimum(above.power, below.power) - np.minimum(above.beta, below.beta)
    return Chances(np.maximum(power, 0.0), np.minimum(above.beta + below.beta, 1.0))


class Effect(NamedTuple):
    """An effect in each of the forms that a record reports."""

    effect_size: float | None
    delta: float | None
    p0: float | None = None
    p1: float | None = None
    ratio: float | None = None


class PowerModel:
    """A test under a design. An `effect` is one number, in the model's own terms."""

    method: str  # the test's name in a report
    effect_flags: str  # those that can state the effect, for a message
    least_n = 1
    most_n = MAX_COUNT

    def __init__(self, inputs: PowerInputs) -> None:
        self.inputs = inputs
        # The null value and the side of each test that must reject: for equivalence, of two.
        self.nulls = stated_nulls(inputs) or [0.0 if inputs.compare == DIFFERENCE else 1.0]
        self.sides = [GREATER, LESS] if inputs.within else [inputs.alternative]
        self.tail_alpha = inputs.alpha if inputs.within else inputs.tail_alpha

    def effect_at(self, null: float) -> float:
        """The effect at which the tested quantity has this value."""
        return null

    @property
    def null_effects(self) -> list[float]:
        return list(map(self.effect_at, self.nulls))

    def stated_effect(self) -> tuple[str, float | None]:
        """The option that states the effect, and the effect, if the user gave one."""
        raise NotImplementedError

    def chances(self, n: float, effect: float) -> Chances:
        raise NotImplementedError

    def trial_effects(self) -> Iterable[float]:
        """Ever larger effects in the direction of the alternative, for bracketing a power."""
        raise NotImplementedError

    def describe(self, effect: float) -> Effect:
        raise NotImplementedError

    def size(self, n: float) -> float:
        """The probability of a type I error."""
        return self.size_at_nulls(n) if self.inputs.within else self.inputs.alpha

    def size_at_nulls(self, n: float) -> float:
        return max(float(self.chances(n, effect).power) for effect in self.null_effects)

    def sample_size(self, effect: float, power: float) -> int:
        """The least n that has this power, given that the power rises with n."""
        return least_size(lambda n: self.chances(n, effect).reach(power), self.least_n, self.most_n)

    def notes(self, n: int, effect: float) -> list[str]:
        return []

    def refuse_options(self, names: Iterable[str], instead: str) -> None:
        for name in filter(self.inputs.is_given, names):
            raise InputError(f"this does not apply to {self.inputs.test}. Give {instead}.", name)

    def refuse_second_effect(self, name: str) -> None:
        if self.inputs.effect_size is not None:
            message = f"{name} states the effect already. Give one of the two."
            raise InputError(message, "effect_size")


def least_size(is_enough: Callable[[int], bool], least: int, most: float) -> int:
    size = least_integer(is_enough, least, int(most), _SIZE_GROWTH)
    if size is None:
        hint = "Ask for a larger effect or less power."
        raise InputError(f"it takes an n above the limit of {most:.0e}. {hint}", "power")
    return size
