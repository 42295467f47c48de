"""The options for ratios, margins and equivalence, which tests and their power share."""

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, anywhere
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import (
    GREATER,
    LESS,
    NULL_VALUE,
    REAL,
    Choice,
    NumberList,
    words,
)

DIFFERENCE, RATIO, ODDS_RATIO = "difference", "ratio", "odds-ratio"

COMPARE = Choice(
    name="compare",
    metavar="HOW",
    help="difference (the default), ratio or odds-ratio.",
    spellings=words(DIFFERENCE, RATIO, ODDS_RATIO),
)
WITHIN = NumberList(name="within", metavar="LOW,HIGH", help="Test for equivalence.")
COMPARISON_OPTIONS = [COMPARE, NULL_VALUE, WITHIN]
MARGINS = NULL_VALUE.name, WITHIN.name  # their text is kept, to tell a percentage

# Tuned: a smaller percentage, such as 5%, is a change typed in place of a ratio, such as 80%.
_LEAST_PERCENT_RATIO = 0.5


def stated_nulls(inputs: Inputs) -> list[Value]:
    """The values that --within or --null-value put to the test."""
    return list(inputs.within or ([] if inputs.null_value is None else [inputs.null_value]))


def refuse_odds_of_means(inputs: Inputs) -> None:
    if inputs.compare == ODDS_RATIO:
        raise InputError("means have no odds. Give ratio, or use proptest.", COMPARE.name)


def check_comparison(inputs: Inputs, has_two: bool, own_null: str = "") -> None:
    """`has_two` says whether there are two quantities to divide."""
    given = list(filter(inputs.is_given, [own_null, *MARGINS]))
    if len(given) > 1:
        raise InputError(f"{given[0]} states the null already. Give one of the two.", given[1])
    if inputs.compare != DIFFERENCE:
        if not has_two:
            raise InputError("a ratio needs two samples.", COMPARE.name)
        if own_null in given:
            raise InputError("this is no ratio. Give --null-value.", own_null)
        for name in given:
            is_percentage = "%" in inputs.typed.get(name, "")
            if is_percentage and anywhere(stated_nulls(inputs)[0] < _LEAST_PERCENT_RATIO):
                hint = "Give the ratio itself: 1.05 for 5% more, or 0.95 for 5% less."
                raise InputError(f"this percentage looks like a change. {hint}", name)
    if (ends := inputs.within) is not None:
        if len(ends) != 2 or not REAL.low <= ends[0] < ends[1] <= REAL.high:
            raise InputError("give two numbers, the lower first, as in -5,5.", WITHIN.name)
        if inputs.alternative in (LESS, GREATER):
            raise InputError("--within tests both sides. Leave this out.", "alternative")
