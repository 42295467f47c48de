"""The operators and functions of an expression, on numbers and on arrays.

Numbers stay Fractions where the result is exact, and a result beyond floats is an error. An array
holds a parameter's values at the nodes of a quadrature. The outermost nodes carry no weight, so an
array may overflow to infinity. Numbers alone never import numpy.
"""

import ast
import math
import operator
import sys
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

lazy import numpy as np
lazy from scipy.special import ndtr, ndtri

from hyptest_cli.numerics.elementwise import Value, as_float, is_array, maximum, minimum
from hyptest_cli.numerics.special import normal

# Tuned: a fraction with more bits becomes a float, which bounds the time that 9^9^9 can take.
_MAX_EXACT_BITS = 8192
_QINV_DOMAIN = "Qinv takes a probability above 0 and below 1."


class MeaninglessError(Exception):
    """An expression that parses but has no value. Its text completes "... is not a number:"."""


class Operation(NamedTuple):
    on_numbers: Callable[..., Value]
    on_arrays: Callable[..., Value] | str  # a function, or the name of numpy's
    takes_several: bool = False  # whether, as a function, it takes two or more arguments

    @property
    def array_function(self) -> Callable[..., Value]:
        return getattr(np, self.on_arrays) if isinstance(self.on_arrays, str) else self.on_arrays

    def apply(self, *operands: Value) -> Value:
        """The result. It raises as `math` does, and `MeaninglessError` with a cause of its own."""
        if any(map(is_array, operands)):
            return self._apply_to_arrays(*map(as_float, operands))
        result = self.on_numbers(*operands)
        if not math.isfinite(result):
            raise OverflowError
        if isinstance(result, Fraction) and result.denominator.bit_length() > _MAX_EXACT_BITS:
            return float(result)
        return result

    def _apply_to_arrays(self, *operands: Value) -> Value:
        """An infinity here is a finite number that overflowed.

        So 0 · inf and inf / inf have values, which are taken at the largest float. Any NaN that is
        left is a true error.
        """
        function = self.array_function
        with np.errstate(all="ignore"):
            result = function(*operands)
            undefined = np.isnan(result)
            if not undefined.any():
                return result
            largest = sys.float_info.max
            finite = (np.clip(operand, -largest, largest) for operand in operands)
            result = np.where(undefined, function(*finite), result)
        if np.isnan(result).any():
            raise ZeroDivisionError if function is operator.truediv else ValueError
        return result


def _power(base: Value, exponent: Value) -> Value:
    if isinstance(base, Fraction) and isinstance(exponent, Fraction) and exponent.denominator == 1:
        bits = base.numerator.bit_length() + base.denominator.bit_length()
        if bits * abs(exponent) <= _MAX_EXACT_BITS:
            return base**exponent.numerator
    return math.pow(base, exponent)


def _q_inverse(p: Value) -> float:
    """Above 1/2, the complement is taken before the rounding, so 1 − 1e-20 keeps its digits."""
    smaller = float(min(p, 1 - p))
    if smaller <= 0:
        raise MeaninglessError(_QINV_DOMAIN)
    return normal.isf(smaller) if p <= 0.5 else -normal.isf(smaller)


def _q_inverse_of_array(p: Value) -> Value:
    if ((p < 0) | (p > 1)).any():
        raise MeaninglessError(_QINV_DOMAIN)
    return -ndtri(p)


FUNCTIONS = {
    "sqrt": Operation(math.sqrt, "sqrt"),
    "exp": Operation(math.exp, "exp"),
    "log": Operation(math.log, "log"),
    "log2": Operation(math.log2, "log2"),
    "log10": Operation(math.log10, "log10"),
    "sin": Operation(math.sin, "sin"),
    "cos": Operation(math.cos, "cos"),
    "tanh": Operation(math.tanh, "tanh"),
    "abs": Operation(abs, abs),
    "sign": Operation(lambda x: Fraction(int(x > 0) - int(x < 0)), "sign"),
    "min": Operation(min, lambda *values: reduce(minimum, values), takes_several=True),
    "max": Operation(max, lambda *values: reduce(maximum, values), takes_several=True),
    "from_db": Operation(lambda x: _power(Fraction(10), x / 10), lambda x: 10.0 ** (x / 10)),
    "to_db": Operation(lambda x: 10 * math.log10(x), lambda x: 10 * np.log10(x)),
    "Q": Operation(lambda x: math.erfc(x / math.sqrt(2)) / 2, lambda x: ndtr(-x)),
    "Qinv": Operation(_q_inverse, _q_inverse_of_array),
}
OPERATORS: dict[type, Operation] = {
    ast.Add: Operation(operator.add, operator.add),
    ast.Sub: Operation(operator.sub, operator.sub),
    ast.Mult: Operation(operator.mul, operator.mul),
    ast.Div: Operation(operator.truediv, operator.truediv),
    ast.Pow: Operation(_power, operator.pow),
    ast.USub: Operation(operator.neg, operator.neg),
    ast.UAdd: Operation(operator.pos, operator.pos),
}
