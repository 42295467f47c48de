"""One spec solved at many values of its parameters."""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import product
from typing import Any

from hyptest_cli.errors import ComputationError, HyptestError, InputError, quoted, suggest
from hyptest_cli.progress import progress
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.numbers import Number, evaluate
from hyptest_cli.spec.overrides import override
from hyptest_cli.spec.reuse import reusing
from hyptest_cli.workflows.documents import without
from hyptest_cli.workflows.solve import solve_document
lazy from hyptest_cli.spec.significance import number_keys

MAX_POINTS = 100_000

_FLAG = "--vary"
_STEP_ROUNDING = 1e-9  # Derived: a count of steps this close to a whole number is whole
_MOST_EXACT_POWERS = 100  # Tuned: beyond this, fractions grow to thousands of digits

Point = dict[str, int | float]


def check_names(document: Document, names: Sequence[str]) -> None:
    """What can vary: a parameter, `samples`, `alpha`, or any key of a test that takes a number."""
    content = document.content
    parameters = content.get("parameters")
    known = list(parameters) if isinstance(parameters, dict) else []
    if "test" in content:
        known += sorted(number_keys(document), key=lambda key: key not in content)
    else:
        known += ["alpha", "samples"]
    for index, name in enumerate(names):
        if name not in known:
            hint = f"{suggest(name, known)} To vary another number, make it a parameter."
            raise InputError(f"{quoted(name)} cannot vary. {hint}", where=_FLAG)
        if name in names[:index]:
            raise InputError(f"{quoted(name)} is given twice. Keep one.", where=_FLAG)


def shown(value: Number) -> int | float:
    return int(value) if value == int(value) and abs(float(value)) < 1e15 else float(value)


def _sets_observed_aside(document: Document, names: Collection[str]) -> bool:
    """An observation fits only one number of `samples`, unless it is a mean or a sum."""
    content = document.content
    if "samples" not in names or "observed" not in content:
        return False
    parameters, observed = content.get("parameters"), content["observed"]
    if isinstance(parameters, dict) and "samples" in parameters:
        return False
    return not (isinstance(observed, dict) and {*observed} <= {"mean", "sum"})


def notes_on(document: Document, names: Collection[str]) -> list[str]:
    """What a user should know of a sweep of these names as a whole."""
    if _sets_observed_aside(document, names):
        return ["The spec's observed is left out, since it fits only one value of samples."]
    return []


@contextmanager
def solved_at(document: Document, values: Mapping[str, Number]) -> Iterator[Any]:
    """The result with these values in place. An error in solving or reading it names them."""
    parameters = document.content.get("parameters") or {}
    texts = {name: str(value) for name, value in values.items()}
    changes: dict[str, Any] = {name: text for name, text in texts.items() if name not in parameters}
    if own := {name: text for name, text in texts.items() if name in parameters}:
        changes["parameters"] = own
    if "alpha" in changes and ("criterion",) in document.flags:
        changes["criterion"] = document.content["criterion"]
    if _sets_observed_aside(document, values):
        document = without(document, "observed")
    place = ", ".join(f"{name} = {shown(value)}" for name, value in values.items())
    try:
        result = solve_document(override(document, changes, _FLAG))
    except HyptestError as error:
        error.message += f" (At {place}.)"
        raise
    try:
        yield result
    except ComputationError as error:  # of a field that is computed when it is read
        error.message += f" (At {place}.)"
        error.where = error.where or document.where(error.key)
        raise


def read_values(text: str) -> list[Number]:
    """`1,2,5`, `0:20:0.5` or `1e-8:1e-2:x10`, or several of these with commas between."""
    values: list[Number] = []
    for item in text.split(","):
        parts = [part.strip() for part in item.split(":")]
        if len(parts) > 3 or not all(parts):
            hint = "Write 1,2,5 or 0:20:0.5 or 1e-8:1e-2:x10."
            raise InputError(f"{quoted(text)} is no list or range of values. {hint}")
        values += _range(*parts) if len(parts) > 1 else [evaluate(parts[0])]
        _check_size(len(values))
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
    _check_size(last + 1)
    return [*map(term, range(last)), end if steps - last < _STEP_ROUNDING else term(last)]


def _check_size(count: int) -> None:
    if count > MAX_POINTS:
        message = f"{count:,} points are past the limit of {MAX_POINTS:,}. Take larger steps."
        raise InputError(message, where=_FLAG)


def sweep(
    document: Document, varied: Sequence[tuple[str, str]], take: Callable[[Point, Any], None]
) -> None:
    """Pass each point of the grid to `take`, with its result. The last name varies fastest."""
    names = [name for name, _ in varied]
    check_names(document, names)
    axes = []
    for name, text in varied:
        try:
            axes.append(read_values(text))
        except InputError as error:
            error.where = f"{_FLAG} {name}"
            raise
        _check_size(total := math.prod(map(len, axes)))
    with reusing(), progress("Sweeping", total) as advance:
        for values in product(*axes):
            with solved_at(document, dict(zip(names, values))) as result:
                take(dict(zip(names, map(shown, values))), result)
            advance(1)
