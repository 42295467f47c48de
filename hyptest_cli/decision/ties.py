"""Which decision is taken where several are equally good."""

from collections.abc import Sequence

import numpy as np

from hyptest_cli.numerics.types import Bools, Floats

# How to settle a tie: the decisions from most to least preferred, or None to split it evenly.
type Preference = Sequence[int] | None


def preference_for(ties: str, decisions: int) -> Preference:
    return {"first": range(decisions), "last": range(decisions)[::-1], "split": None}[ties]


def break_ties(tied: Bools, preference: Preference) -> Floats:
    """The probability of each decision, given which are best."""
    if preference is None:
        return tied / tied.sum(axis=1, keepdims=True)
    order = np.asarray(preference)
    choice = np.zeros(tied.shape)
    choice[np.arange(len(tied)), order[tied[:, order].argmax(axis=1)]] = 1.0
    return choice
