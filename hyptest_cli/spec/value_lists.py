"""The values that a parameter takes in a sweep, from a list or a range as it is typed."""

import math
from collections.abc import Callable
from fractions import Fraction

from hyptest_cli.errors import InputError, quoted
from hyptest_cli.spec.numbers import Number, evaluate

MAX_POINTS = 100_000

_STEP_ROUNDING = 1e-9  # Derived: a count of steps this close to a whole number is whole
_MOST_EXACT_POWERS = 100  # Tuned: beyond this, fractions grow to thousands of digits


def read_values(text: str) -> list[Number]:
    """`1,2,5`, `0:20:0.5` or `1e-8:1e-2:x10`, or several of these with commas between."""
    values: list[Number] = []
    for item in text.split(","):
        parts = [part.strip() for part in item.split(":")]
        if len(parts) > 3 or not all(parts):
            hint = "Write 1,2,5 or 0:20:0.5 or 1e-8:1e-2:x10."
            raise InputError(f"{quoted(text)} is no list or range of values. {hint}")
        values += _range(*parts) if len(parts) > 1 else [evaluate(parts[0])]
        check_point_count(len(values))
    return values


def _range(first: str, last: str, by: str = "1") -> list[Number]:
    """From `first` towards `last`, whichever way the step points."""
    start, end = evaluate(first), evaluate(last)
    if by[0] not in "xX×*":
        return _arithmetic(start, end, evaluate(by))
    factor = evaluate(by[1:])
    if not (factor > 0 and float(factor) != 1 and (min(start, end) > 0 or max(start, end) < 0)):
        hint = "Give a factor above 0 other than 1, and ends of one sign, neither 0."
        raise InputError(f"{quoted(f'{first}:{last}:{by}')} never reaches its end. {hint}")
    return _geometric(start, end, factor)


def _arithmetic(start: Number, end: Number, step: Number) -> list[Number]:
    if not step:
        raise InputError("a step of 0 never reaches the end. Give a larger one.")
    steps = abs(Fraction(end) - Fraction(start)) / abs(Fraction(step))
    step = step if (step > 0) == (end >= start) else -step
    return _terms(lambda k: start + k * step, float(min(steps, Fraction(10**18))), end)


def _geometric(start: Number, end: Number, factor: Number) -> list[Number]:
    steps = (math.log(abs(float(end))) - math.log(abs(float(start)))) / math.log(factor)
    factor = factor if steps >= 0 else 1 / factor
    if abs(steps) + _STEP_ROUNDING >= _MOST_EXACT_POWERS:
        factor = float(factor)
    return _terms(lambda k: start * factor**k, abs(steps), end)


def _terms(term: Callable[[int], Number], steps: float, end: Number) -> list[Number]:
    """The terms that do not pass the end. One that lands on it, but for rounding, is the end."""
    last = math.floor(steps + _STEP_ROUNDING)
    check_point_count(last + 1)
    return [*map(term, range(last)), end if steps - last < _STEP_ROUNDING else term(last)]


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        message = f"{count:,} points are past the limit of {MAX_POINTS:,}. Take larger steps."
        raise InputError(message)
