"""The key `statistic`: an expression in the observation, such as `cell / mean(window)`.

No code is run. As in `numbers.py`, Python's parser sees only operators, brackets and placeholders,
and its tree is turned here into one of `distributions/statistic.py`. Parts that read no data are
worked out at once, exactly. Every name, and the size of every vector, is checked on the way.
"""

import ast
import operator
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.distributions.compound.base import known_names
from hyptest_cli.distributions.fields import OUTCOME, Field, shared_fields
from hyptest_cli.distributions.statistic import (
    Apply,
    Columns,
    Constant,
    Constants,
    Node,
    Reduce,
    Statistic,
    columns_of,
)
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.numerics.types import Floats
from hyptest_cli.spec.arithmetic import FUNCTIONS, OPERATORS, MeaninglessError, Operation
from hyptest_cli.spec.numbers import DECIMAL, MAX_TOKENS, NAME, Number, evaluate
from hyptest_cli.spec.reuse import reused

MAX_CHARACTERS = 1_000_000

# The groups are a number or a name, an operator or bracket, and anything else.
_TOKEN = re.compile(rf"\s*(?:({DECIMAL}(?:\s*%)?|{NAME})|(\*\*|[<>]=?|[-+*/^(),\[\]])|(\S))")
_TYPOGRAPHY = str.maketrans({"−": "-", "–": "-", "×": "*", "·": "*", "≥": ">=", "≤": "<="})
_SYMBOLS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "^"}
_STEPS = {
    ">": Operation(lambda x: int(x > 0), lambda x: np.heaviside(x, 0.0)),
    ">=": Operation(lambda x: int(x >= 0), lambda x: np.heaviside(x, 1.0)),
}
_OF_VECTORS = ("sum", "mean", "max", "min", "kth", "dot")
_FORM = "Write one like mean(y), sum(y > 2) or cell / kth(window, 18)."


class _Data(NamedTuple):
    """A part of the expression that reads the observation. One number has the shape 1 × 1."""

    node: Node
    samples: int = 1
    columns: int = 1
    name: str = ""  # of the feature that makes it a vector

    @property
    def size(self) -> int:
        return self.samples * self.columns


type _Part = _Data | Number | list[Number]


def read_statistic(
    text: str,
    observed: ObservationModel,
    groups: Mapping[str, Sequence[str]],
    parameters: Mapping[str, Number],
) -> Statistic:
    """`groups` has the names of the copies of each repeated feature."""
    known = len(known_names(observed.distributions[0]))
    fields = shared_fields(observed.distributions)[known:]
    position = {field.name: k for k, field in enumerate(fields)}
    names = {"y": tuple(range(len(fields)))}
    names |= {name: tuple(position[copy] for copy in copies) for name, copies in groups.items()}
    names |= {name: (k,) for name, k in position.items()}
    tree, leaves = _parse(text)
    whole = _Reader(leaves, names, observed.samples, parameters).read(tree)
    if not isinstance(whole, _Data):
        raise InputError(f"{quoted(text)} does not depend on the observation. {_FORM}")
    if whole.size > 1:
        raise _not_one_number(whole)
    tables = [k for k in columns_of(whole.node) if fields[k].kind == OUTCOME]
    outcomes = {k: _outcome_values(fields[k]) for k in tables}
    return Statistic(" ".join(text.split()), whole.node, outcomes, known, reused("statistic", dict))


def model_keys(content: Mapping[str, Any]) -> list[str]:
    """Each state's model as it is written, with every parameter that it may use, at any remove."""
    given, defined = content.get("signals", content.get("likelihoods")), content["parameters"]
    if not isinstance(given, dict):
        given = dict(enumerate(given)) if "signals" in content else {}
    keys = []
    for model in given.values():
        texts, used = [repr((model, content.get("noise")))], set[str]()
        for text in texts:  # which grows
            names = {name for name in defined.keys() - used if name in text}
            texts += [f"{name}: {defined[name]!r}" for name in sorted(names)]
            used |= names
        keys.append("\n".join(texts))
    return keys


@lru_cache(maxsize=64)
def _parse(text: str) -> tuple[ast.expr, Mapping[str, str]]:
    """The syntax tree, and the text of each leaf. A list may be long, but no entry of it may."""
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"it has more than {MAX_CHARACTERS:,} characters.")
    leaves: dict[str, str] = {}
    words, lengths = [], [0]
    for leaf, symbol, stray in _TOKEN.findall(text.translate(_TYPOGRAPHY).rstrip()):
        if stray:
            raise InputError(f"a statistic cannot hold {quoted(stray)}. {_FORM}")
        if symbol == "[":
            lengths.append(0)
        elif symbol == "]" and len(lengths) > 1:
            lengths.pop()
        lengths[-1] = 0 if symbol == "," and len(lengths) > 1 else lengths[-1] + 1
        if sum(lengths) > MAX_TOKENS:
            raise InputError(f"an expression holds at most {MAX_TOKENS} terms and operators.")
        words.append(symbol.replace("^", "**") or f"v{len(leaves)}")
        if leaf:
            leaves[words[-1]] = leaf
    try:
        return ast.parse(" ".join(words), mode="eval").body, leaves
    except SyntaxError:
        raise InputError(f"{quoted(text)} is not an expression. {_FORM}") from None


class _Reader(NamedTuple):
    leaves: Mapping[str, str]
    names: Mapping[str, tuple[int, ...]]  # the columns that each stands for
    samples: int
    parameters: Mapping[str, Number]

    def read(self, node: ast.expr) -> _Part:
        match node:
            case ast.Name(placeholder):
                return self._leaf(self.leaves[placeholder])
            case ast.List([_, *_] as items):
                entries = [self.read(item) for item in items]
                numbers = [entry for entry in entries if not isinstance(entry, _Data | list)]
                if len(numbers) < len(entries):
                    raise InputError("a list holds only fixed numbers, as in dot([1, -1], y).")
                return numbers
            case ast.UnaryOp(op, operand):
                return _arithmetic(ast.Mult, -1 if type(op) is ast.USub else 1, self.read(operand))
            case ast.BinOp(left, op, right) if type(op) in _SYMBOLS:
                return _arithmetic(type(op), self.read(left), self.read(right))
            case ast.Compare(left, [op], [right]):
                sides = (left, right) if isinstance(op, ast.Gt | ast.GtE) else (right, left)
                step = ">" if isinstance(op, ast.Gt | ast.Lt) else ">="
                return _applied(step, _STEPS[step], _arithmetic(ast.Sub, *map(self.read, sides)))
            case ast.Call(ast.Name(placeholder), [_, *_] as arguments, []):
                name = self.leaves[placeholder]
                if name not in (*FUNCTIONS, *_OF_VECTORS):
                    hint = suggest(name, [*_OF_VECTORS, *FUNCTIONS])
                    raise InputError(f"there is no function {quoted(name)}. {hint}")
                return _called(name, [self.read(argument) for argument in arguments])
        raise InputError(f"this is not a form that a statistic can take. {_FORM}")

    def _leaf(self, text: str) -> _Part:
        if text in self.names and text in self.parameters:
            raise InputError(f"{quoted(text)} names both the data and a parameter. Rename one.")
        if text in self.names:
            return _Data(Columns(self.names[text], text), self.samples, len(self.names[text]), text)
        if text.isidentifier() and text not in self.parameters and text != "pi":
            hint = suggest(text, [*self.names, *self.parameters])
            raise InputError(f"there is no feature or parameter {quoted(text)}. {hint}")
        return evaluate(text, self.parameters)


def _called(name: str, arguments: list[_Part]) -> _Part:
    first, count = arguments[0], len(arguments)
    if name in ("max", "min") and count > 1:
        return reduce(lambda a, b: _applied(name, FUNCTIONS[name], a, b), arguments)
    if count != (2 if name in ("kth", "dot") else 1):
        example = {"kth": "kth(y, 3)", "dot": "dot([1, -1], y)"}.get(name, f"{name}(y)")
        raise InputError(f"{name} has the wrong number of arguments. Write it as in {example}.")
    if name not in _OF_VECTORS:
        if name == "Qinv" and isinstance(first, _Data):
            raise InputError("Qinv takes only a fixed number.")
        return _applied(name, FUNCTIONS[name], first)
    if name == "dot":
        if not all(isinstance(argument, _Data | list) for argument in arguments):
            raise InputError("dot takes two vectors, as in dot([1, -1], y).")
        return _called("sum", [_arithmetic(ast.Mult, *arguments)])
    size = first.size if isinstance(first, _Data) else len(first) if isinstance(first, list) else 1
    rank: Any = arguments[1] if name == "kth" else {"min": 1, "max": size}.get(name)
    if name == "kth" and (isinstance(rank, _Data | list) or rank % 1 or not 1 <= rank <= size):
        raise InputError(f"k counts from the smallest. Give a whole number from 1 to {size:,}.")
    total: _Part = first
    if isinstance(first, list):
        total = sum(first) if rank is None else sorted(first)[int(rank) - 1]
    elif isinstance(first, _Data) and size > 1:
        total = _Data(Reduce(*first[:3], rank and int(rank)))
    return _arithmetic(ast.Div, total, size) if name == "mean" else total


def _arithmetic(kind: type, *operands: _Part) -> _Part:
    divisor = operands[-1] if isinstance(operands[-1], list) else [operands[-1]]
    if kind is ast.Div and 0 in divisor:
        raise InputError("it divides by zero.")
    return _applied(_SYMBOLS[kind], OPERATORS[kind], *operands)


def _applied(name: str, operation: Operation, *operands: _Part) -> _Part:
    """Element by element. One number stands beside every element of a vector."""
    data = [operand for operand in operands if isinstance(operand, _Data)]
    lists = [operand for operand in operands if isinstance(operand, list)]
    widest = max(data, key=operator.attrgetter("size"), default=None)
    size = len(lists[0]) if widest is None and lists else 1
    if widest is not None:
        size = widest.columns if widest.columns > 1 else widest.samples
        for other in data:
            if other.size > 1 and other[1:3] != widest[1:3]:
                sizes = f"{widest.size:,} and {other.size:,} values"
                raise InputError(f"{widest.name} and {other.name} have {sizes}, and do not pair.")
    for entries in lists:
        if len(entries) != size:
            raise InputError(
                f"a list of {len(entries):,} stands beside {size:,} values. Match them."
            )
    if widest is None:
        rows = zip(*(each if isinstance(each, list) else [each] * size for each in operands))
        values = [_exactly(name, operation, row) for row in rows]
        return values if lists else values[0]

    def node(operand: _Part) -> Node:
        if isinstance(operand, list) and size > 1:
            return Constants(tuple(map(float, operand)), by_sample=widest.columns == 1)
        if isinstance(operand, _Data):
            return operand.node
        return Constant(float(operand[0] if isinstance(operand, list) else operand))

    return widest._replace(node=Apply(name, tuple(map(node, operands)), operation.array_function))


def _exactly(name: str, operation: Operation, operands: Sequence[Any]) -> Number:
    try:
        return operation.apply(*operands)
    except ArithmeticError, ValueError, MeaninglessError:
        shown = " and ".join(f"{float(operand):g}" for operand in operands)
        raise InputError(f"{quoted(name)} of {shown} is not a finite number.") from None


def _not_one_number(vector: _Data) -> InputError:
    name = vector.name
    return InputError(
        f"a statistic is one number, but {quoted(name)} is a vector of {vector.size:,} values. "
        f"Reduce it, as in mean({name}), sum({name}^2), max({name}) or kth({name}, 2)."
    )


def _outcome_values(field: Field) -> Floats:
    try:
        if np.isfinite(values := np.array(field.outcomes, dtype=float)).all():
            return values
    except ValueError:
        pass
    raise InputError(
        f"the outcomes of {quoted(field.name)} are not numbers. Name each by a number."
    )
