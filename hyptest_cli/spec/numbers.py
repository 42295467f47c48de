"""Numbers as users type them: decimals, percentages and arithmetic, such as `2 * sqrt(snr)`.

A decimal is read as an exact fraction, so `0.1 + 0.2` is 3/10, and a tie between two decisions is a
true tie. Arithmetic stays exact until a function or a fractional power makes the result a float.

No code is run. The text is split into tokens, and Python's parser sees only operators, brackets and
placeholders. The tree that it returns is evaluated here, by the tables of `arithmetic.py`.

A parameter may be an array of floats, and then so is any expression that uses it.
"""

import ast
import math
import re
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate, takewhile
from typing import Any

from hyptest_cli.errors import InputError, quoted, suggest, under
from hyptest_cli.numerics.elementwise import Value, as_float
from hyptest_cli.spec.arithmetic import FUNCTIONS, OPERATORS, MeaninglessError, Operation

Number = Fraction | float  # a Fraction is exact

MAX_TOKENS = 300
MAX_DIGITS = 400
# Derived: a decimal this short, with an exponent below 200, lies between 1e-300 and 1e300.
_MOST_PLAIN_CHARACTERS = 100

DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
NAME = r"[^\W\d]\w*"
# The groups are a decimal, its percent sign, a name, an operator or bracket, and anything else.
_TOKEN = re.compile(rf"\s*(?:({DECIMAL})(\s*%)?|({NAME})|(\*\*|[-+*/^()])|(\S))")
_ENDS_IN_NAME = re.compile(rf"({NAME})\s*$")
_ENDS_IN_WHOLE = re.compile(r"(?<![\w.])[0-9]+$")
_PLAIN = re.compile(rf"[+-]?{DECIMAL}")
# In decimals joined by commas: any letter but an exponent's, or an exponent of 200 or more.
_NOT_PLAIN = re.compile(r"[^-+.,0-9](?:(?<![eE])|[+-]?(?:[2-9][0-9]{2}|[0-9]{4}))")
_DECIMAL_COMMA = "write the decimal mark as a point, and no thousands separator."
_BRACKETS = {"(": 1, ")": -1}  # the change of depth
_TYPOGRAPHY = str.maketrans("−–×·", "--**")


type Leaves = Mapping[str, Fraction | str]  # the number or name behind each placeholder


def _refuse(text: str, why: str) -> InputError:
    return InputError(f"{quoted(text)} is not a number: {why}")


@lru_cache(maxsize=4096)
def _decimal(text: str) -> Fraction:
    """The exact value. The range is checked first, since 1e999999999 would fill the memory."""
    rounded = float(text)
    if len(text) > MAX_DIGITS:
        raise _refuse(text, f"it has more than {MAX_DIGITS} digits.")
    if rounded == 0 and not re.match(r"[^eE]*[1-9]", text):
        return Fraction(0)
    if rounded == 0 or math.isinf(rounded):
        raise _refuse(text, "it lies outside the range of floats, 1e-308 to 1e308.")
    return Fraction(Decimal(text))  # three times as fast as from the text


@lru_cache(maxsize=4096)
def _parse(text: str) -> tuple[ast.expr, Leaves]:
    """The syntax tree, and the number or name behind each of its leaves.

    Leaves are renamed before Python's parser sees them, so `010` is ten and `lambda` a name.
    """
    leaves: dict[str, Fraction | str] = {}
    words: list[str] = []
    for token in _TOKEN.finditer(text.translate(_TYPOGRAPHY).rstrip()):
        decimal, percent, name, symbol, stray = token.groups()
        if len(words) == MAX_TOKENS:
            raise _refuse(text, f"an expression holds at most {MAX_TOKENS} terms and operators.")
        if stray == ",":
            _check_comma(text, token.end())
            words.append(stray)
        elif stray:
            raise _refuse(text, f"an expression cannot hold {quoted(stray)}.")
        elif symbol:
            words.append(symbol.replace("^", "**"))
        else:
            words.append(f"v{len(leaves)}")
            leaves[words[-1]] = name or _decimal(decimal) / (100 if percent else 1)
    try:
        return ast.parse(" ".join(words), mode="eval").body, leaves
    except SyntaxError:
        raise _refuse(text, "write one like 0.25, 25%, 1/4 or 2 * sqrt(x).") from None


def _check_comma(text: str, end: int) -> None:
    """Refuse the comma before `end`, unless it separates the arguments of a function of several.

    In `max(x, 0,5)`, where other commas have a space, the one between digits is a decimal mark.
    """
    depth, start = 0, end
    while start and depth >= 0:  # back to the bracket that is still open
        start -= 1
        depth -= _BRACKETS.get(text[start], 0)
    call = _ENDS_IN_NAME.search(text, 0, start) if depth < 0 else None
    if call is None:
        raise _refuse(text, _DECIMAL_COMMA)
    if call[1] not in FUNCTIONS:
        raise _refuse(text, _no_such_function(call[1]))
    if not FUNCTIONS[call[1]].takes_several:
        raise _refuse(text, f"{call[1]} takes one argument, and a decimal mark is a point.")
    in_number = _ENDS_IN_WHOLE.search(text, 0, end - 1) and text[end : end + 1].isdigit()
    if in_number and ", " in _own_text(text[start + 1 :]):
        hint = "Put a space after a comma that separates arguments."
        raise _refuse(text, f"write the decimal mark as a point. {hint}")


def _own_text(rest: str) -> str:
    """A call's arguments, from the text after its bracket, without what inner brackets hold."""
    depths = accumulate(_BRACKETS.get(character, 0) for character in rest)
    within = takewhile(lambda pair: pair[1] >= 0, zip(rest, depths))
    return "".join(character for character, depth in within if not depth)


def names_in(text: str) -> set[str]:
    """The names that an expression reads as parameters, `pi` among them; not its functions."""
    tree, leaves = _parse(text)
    nodes = list(ast.walk(tree))
    called = [node.func for node in nodes if isinstance(node, ast.Call)]
    read = (leaves[node.id] for node in nodes if isinstance(node, ast.Name) and node not in called)
    return {leaf for leaf in read if isinstance(leaf, str)}


def _no_such_function(name: str) -> str:
    return f"there is no function {quoted(name)}. {suggest(name, FUNCTIONS)}"


def _value_of_name(name: str, parameters: Mapping[str, Value]) -> Value:
    if name in parameters or name == "pi":
        return parameters.get(name, math.pi)
    if name.lower() in ("inf", "infinity", "nan"):
        raise MeaninglessError("give a finite one.")
    hint = suggest(name, parameters) if parameters else "Give a number, or add it to 'parameters'."
    raise MeaninglessError(f"there is no parameter {quoted(name)}. {hint}")


def _value(node: ast.expr, leaves: Leaves, parameters: Mapping[str, Value]) -> Value:
    match node:
        case ast.Name(placeholder):
            leaf = leaves[placeholder]
            return _value_of_name(leaf, parameters) if isinstance(leaf, str) else leaf
        case ast.UnaryOp(op, operand):
            operation, operands = OPERATORS[type(op)], [operand]
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            operation, operands = OPERATORS[type(op)], [left, right]
        case ast.Call(ast.Name(placeholder), [_, *_] as arguments, []) if isinstance(
            leaves[placeholder], str
        ):
            operation, operands = _function(str(leaves[placeholder]), len(arguments)), arguments
        case _:
            raise MeaninglessError("write * for a product, and give a function one argument.")
    return operation.apply(*[_value(operand, leaves, parameters) for operand in operands])


def _function(name: str, arguments: int) -> Operation:
    if name not in FUNCTIONS:
        raise MeaninglessError(_no_such_function(name))
    if FUNCTIONS[name].takes_several and arguments < 2:
        raise MeaninglessError(f"{name} takes two or more arguments, as in {name}(x, 0).")
    return FUNCTIONS[name]


def evaluate(text: str, parameters: Mapping[str, Value] | None = None) -> Value:
    """The value of an expression: a Fraction if it is exact, a finite float, or an array."""
    if _PLAIN.fullmatch(text):
        return _decimal(text)
    try:
        return _value(*_parse(text), parameters or {})
    except MeaninglessError as error:
        raise _refuse(text, str(error)) from None
    except ZeroDivisionError:
        raise _refuse(text, "it divides by zero.") from None
    except OverflowError:
        raise _refuse(text, "it is too large for a float.") from None
    except ValueError:
        raise _refuse(text, "it takes a root, power or logarithm that is not real.") from None


def evaluate_float(text: str, parameters: Mapping[str, Value] | None = None) -> Value:
    return as_float(evaluate(text, parameters))


def plain_floats(texts: list[Any]) -> list[float] | None:
    """The fast path for a long row of decimals that are well inside the range of floats.

    None if the row holds anything else, and then each entry must go through `evaluate`.
    """
    try:
        joined = ",".join(texts)
        unusual = _NOT_PLAIN.search(joined)
        return (
            None
            if unusual or max(map(len, texts)) > _MOST_PLAIN_CHARACTERS
            else list(map(float, texts))
        )
    except TypeError, ValueError:
        return None


def check_name(name: str) -> None:
    if not re.fullmatch(NAME, name):
        hint = "Use letters, digits and _, and start with a letter."
        raise InputError(f"{quoted(name)} cannot name a parameter. {hint}", name)


def resolve(
    definitions: Mapping[str, str], given: Mapping[str, Value] | None = None
) -> dict[str, Value]:
    """The value of each parameter. They may use one another, in any order but not in a circle.

    They may also use those `given`, which are returned with them.
    """
    needs = {}
    for name, text in definitions.items():
        check_name(name)
        with under(name):
            needs[name] = sorted(names_in(text) & definitions.keys())
    values: dict[str, Value] = {**(given or {}), **dict.fromkeys(definitions, math.nan)}
    try:
        for parameter in map(str, TopologicalSorter(needs).static_order()):
            with under(parameter):
                values[parameter] = evaluate(definitions[parameter], values)
    except CycleError as error:
        circle = error.args[1]
        message = f"these are defined in a circle: {' → '.join(circle)}. Give one a number."
        raise InputError(message, circle[0]) from None
    return values
