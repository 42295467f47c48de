"""A statistic that the user wrote, as a tree that can be evaluated on observations.

`spec/statistic.py` builds the tree, and `decision/statistic/` finds its distribution. The value of
a node is an array of (observations, samples, columns), where the last two axes may have length 1.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Floats


@dataclass(frozen=True)
class Constant:
    value: float


@dataclass(frozen=True)
class Constants:
    """A number for each column of a vector, or for each sample."""

    values: tuple[float, ...]
    by_sample: bool = False


@dataclass(frozen=True)
class Columns:
    """Some of the numbers in a sample."""

    indices: tuple[int, ...]
    name: str = field(default="", compare=False)


@dataclass(frozen=True)
class Apply:
    """An operator or function, element by element. `>` and `>=` compare one operand with 0."""

    name: str
    operands: tuple[Node, ...]
    function: Callable[..., Any] = field(compare=False)


@dataclass(frozen=True)
class Reduce:
    """The sum of a vector's elements or, with a `rank`, the one that is so many from the least."""

    operand: Node
    samples: int
    columns: int
    rank: int | None = None


Node = Constant | Constants | Columns | Apply | Reduce

ARGUMENT = Columns(())  # the x of a function of one number


class Statistic(NamedTuple):
    text: str
    root: Node
    outcomes: Mapping[int, Floats]  # for a column that holds a table's index, each outcome's value
    known: int  # how many columns of known parameters come before the observation's own
    # Distributions and thresholds that have been found, which the points of a sweep share.
    kept: dict[Hashable, Any]
    models: Sequence[Hashable] = ()  # for each state, a key that changes whenever its model does

    def of(self, y: Floats) -> Floats:
        """Its value for each observation of a batch, (count, samples, *shape)."""
        y = y.reshape(*y.shape[:2], -1)[..., self.known :]
        if self.outcomes:
            y = y.copy()
            for column, values in self.outcomes.items():
                y[..., column] = values[y[..., column].astype(np.intp)]
        return evaluate(self.root, lambda leaf: y[..., list(leaf.indices)]).reshape(len(y))


class IrreducibleError(InputError):
    """The statistic has values, but its distribution cannot be found."""

    def __init__(self, cause: str) -> None:
        hint = "Give a 'rule' with a threshold, and 'simulate' will judge it."
        super().__init__(f"{cause} {hint}")
        self.cause = cause


def evaluate(node: Node, read: Callable[[Columns], Floats]) -> Any:
    match node:
        case Constant(value):
            return np.float64(value)
        case Constants(values, by_sample):
            return np.reshape(values, (1, -1, 1) if by_sample else (1, 1, -1))
        case Columns():
            return read(node)
        case Apply(_, operands, function):
            return function(*(evaluate(operand, read) for operand in operands))
    elements = evaluate(node.operand, read)
    if node.rank is None:  # one sample may stand for all, if it is their mean
        return elements.sum(axis=(1, 2), keepdims=True) * (node.samples / elements.shape[1])
    elements = elements.reshape(len(elements), 1, -1)
    ranked = np.partition(elements, node.rank - 1, axis=2)[..., node.rank - 1 : node.rank]
    return np.where(np.isnan(elements).any(axis=2, keepdims=True), np.nan, ranked)


def value_at(function: Node, x: Floats) -> Floats:
    """A function of `ARGUMENT`, at these values of it."""
    return evaluate(function, lambda _: x)


def nodes_of(node: Node, into_vectors: bool = True) -> Iterator[Node]:
    """Every node of a tree, each after its operands."""
    if isinstance(node, Apply):
        for operand in node.operands:
            yield from nodes_of(operand, into_vectors)
    elif isinstance(node, Reduce) and into_vectors:
        yield from nodes_of(node.operand)
    yield node


def columns_of(node: Node) -> dict[int, str]:
    """The columns that it reads, with the name by which it does."""
    leaves = (leaf for leaf in nodes_of(node) if isinstance(leaf, Columns))
    return {index: leaf.name for leaf in leaves for index in leaf.indices}


def rewritten(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """The tree with each node replaced by its `change`, where that is not None."""
    if (changed := change(node)) is not None:
        return changed
    if isinstance(node, Apply):
        return replace(node, operands=tuple(rewritten(each, change) for each in node.operands))
    return node


def elements_of(total: Reduce) -> Iterator[tuple[Node, int]]:
    """Each element of the vector as a tree on single columns, and how many samples have it."""
    differ = any(isinstance(n, Constants) and n.by_sample for n in nodes_of(total.operand))

    def element(sample: int, column: int) -> Node:
        def change(node: Node) -> Node | None:
            if isinstance(node, Constants):
                return Constant(node.values[sample if node.by_sample else column])
            if isinstance(node, Columns):
                return Columns((node.indices[column],), node.name)
            return None

        return rewritten(total.operand, change)

    for sample in range(total.samples if differ else 1):
        for column in range(total.columns):
            yield element(sample, column), 1 if differ else total.samples
