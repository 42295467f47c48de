"""A formula that is written once, and shown in symbols and then in numbers."""

import math
import re
from collections.abc import Mapping, Sequence

from hyptest_cli.report.sections import Formula, Part
from hyptest_cli.report.text import figure

type Step = tuple[str, Sequence[Part]]
type Values = Mapping[str, str]  # the number that stands for each symbol

# Tuned: two digits more than a result has, so that the arithmetic shown gives that result.
_DIGITS, _MOST_DIGITS = 6, 16
MOST_TERMS = 6  # Tuned: a longer sum is not written out
_NOT_A_SYMBOL = r"\\text\{.*?\}|\\[a-z]+|_\{.*?\}|_.|[a-zA-Z]+"


def number(value: float, scale: float = math.inf) -> str:
    """A number to put in a formula. `scale` is a difference from it that must keep its digits."""
    ratio = abs(value) / abs(scale) if scale else 1
    extra = int(math.log10(ratio)) if 1 < ratio < math.inf else 0
    text = figure(value, min(_DIGITS + extra, _MOST_DIGITS))
    return re.sub(r"(\.\d*[1-9])0+(?=$|e)|\.0+(?=$|e)", r"\1", text)


def substituted(expression: str, values: Values) -> str:
    """A number is bracketed where its sign or its power of ten could be misread."""

    def replaced(found: re.Match[str]) -> str:
        if (text := values.get(found[0])) is None:
            return found[0]
        before, after = expression[: found.start()].rstrip(), expression[found.end() :]
        follows_sign = text[0] == "-" and before.endswith(tuple("+-*"))
        is_base = after.startswith("^") and (text[0] == "-" or "e" in text)
        return f"({text})" if follows_sign or is_base else text

    symbols = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    return re.sub(rf"(?:{symbols})(?!\w)|{_NOT_A_SYMBOL}", replaced, expression).replace("*", "×")


def worked(name: str, expression: str, values: Values, result: float | str) -> Formula:
    """name = expression = the expression in numbers = result. No side is said twice."""
    value = result if isinstance(result, str) else figure(result)
    return Formula([*dict.fromkeys([name, expression, substituted(expression, values), value])])


def given(values: Values) -> Formula:
    return Formula([r", \quad ".join(f"{symbol} = {text}" for symbol, text in values.items())])
