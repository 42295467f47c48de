"""Arithmetic on a number or an array alike. Numbers alone never import numpy.

A significance test is written once with these functions, and serves both one test on typed-in
summaries and a million tests on arrays. The first case is why they exist: importing numpy takes
some 45 ms and scipy.special some 150 ms, where starting Python takes 8 ms.

Each function is numpy's of the same meaning if any argument is an array, and otherwise the standard
library's. Unlike an `if`, `where` evaluates both branches, and on plain numbers a domain error or
an overflow raises, so both branches must be safe.
"""

import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

lazy import numpy as np

# A number, or an array with one for each test. A union of the two would need a cast at every use.
Value = Any


def is_array(value: Value) -> bool:
    """Whether this has a dimension. It asks for `ndim`, since numpy may not be imported."""
    return getattr(value, "ndim", 0) > 0


def quietly() -> AbstractContextManager[object]:
    """Turns numpy's warnings off, if numpy is in use: here log 0 and overflow are meant."""
    return np.errstate(all="ignore") if "numpy" in sys.modules else nullcontext()


def _number_or_array(on_numbers: Callable[..., Any], numpy_name: str) -> Callable[..., Value]:
    """A function that calls `on_numbers`, or numpy's of this name if it is given an array."""

    def apply(*values: Value) -> Value:
        if not any(map(is_array, values)):
            return on_numbers(*values)
        return getattr(np, numpy_name)(*values)

    return apply


sqrt = _number_or_array(math.sqrt, "sqrt")
hypot = _number_or_array(math.hypot, "hypot")
arcsin = _number_or_array(math.asin, "arcsin")
exp = _number_or_array(math.exp, "exp")
log = _number_or_array(lambda x: math.log(x) if x else -math.inf, "log")
log1p = _number_or_array(math.log1p, "log1p")
minimum = _number_or_array(min, "minimum")
maximum = _number_or_array(max, "maximum")
negation = _number_or_array(lambda condition: not condition, "logical_not")
anywhere = _number_or_array(bool, "any")
where = _number_or_array(lambda condition, yes, no: yes if condition else no, "where")
everywhere = _number_or_array(bool, "all")


def as_float(value: Value) -> Value:
    """A number as a float. An array is returned as it is."""
    return value if is_array(value) else float(value)


def add(first: Value, second: Value) -> Value:
    """The sum, exact for two Fractions. With +, a Fraction and an array would give objects."""
    if is_array(first) or is_array(second):
        return as_float(first) + as_float(second)
    return first + second


def at(value: Value, chosen: Value) -> Value:
    """The chosen elements of an array. A number stands for them all, and is returned as it is."""
    return value[chosen] if is_array(value) else value


def equals(value: Value, number: float) -> bool:
    """Whether the value is this one number. An array never is, whatever it holds."""
    return not is_array(value) and bool(value == number)
