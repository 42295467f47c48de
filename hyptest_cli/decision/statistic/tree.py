"""Queries and checks on the tree of a statistic's expression, which need no distribution."""

from collections.abc import Iterator
from dataclasses import replace

from hyptest_cli.decision.statistic.polynomial import polynomial
from hyptest_cli.distributions.statistic import (
    Apply,
    Columns,
    Constant,
    Constants,
    IrreducibleError,
    Node,
    Reduce,
    Statistic,
    columns_of,
    nodes_of,
)
from hyptest_cli.errors import quoted


def core_of(node: Node) -> Node:
    """The least part of the tree of which the rest is a function of one number."""
    inputs = {n for n in nodes_of(node, into_vectors=False) if isinstance(n, Columns | Reduce)}
    if len(inputs) == 1:
        return inputs.pop()
    assert isinstance(node, Apply)
    varying = [operand for operand in node.operands if not isinstance(operand, Constant)]
    return core_of(varying[0]) if len(varying) == 1 else node


def has_products(node: Node) -> bool:
    """Whether it is a sum of a quadratic in which one column multiplies another."""
    if not (isinstance(node, Reduce) and node.rank is None):
        return False
    inputs = {each for each in nodes_of(node.operand) if isinstance(each, Columns | Reduce)}
    if len(inputs) < 2 or any(isinstance(each, Reduce) for each in inputs):
        return False
    return any(len(set(columns)) > 1 for columns in polynomial(node) or ())


def terms_of(element: Node) -> Iterator[Node]:
    """The summands of an element, as far as they read different columns."""
    if isinstance(element, Apply) and element.name in ("+", "-") and core_of(element) is element:
        first, second = element.operands
        check_disjoint(first, second)
        yield from terms_of(first)
        for term in terms_of(second):
            yield replace(element, operands=(Constant(0.0), term))
    else:
        yield element


def weighs_samples(total: Reduce) -> bool:
    """Whether a list in it has an entry for each sample, so that no one sample stands for all."""
    return any(isinstance(node, Constants) and node.by_sample for node in nodes_of(total.operand))


def reads_only_sums(statistic: Statistic) -> bool:
    """Whether each sample counts only through linear functions that are summed over them all."""
    for node in nodes_of(statistic.root, into_vectors=False):
        if isinstance(node, Reduce):
            inner = list(nodes_of(node.operand))
            if any(isinstance(n, Reduce) or getattr(n, "by_sample", False) for n in inner):
                return False
            if (form := polynomial(node)) is None or max(map(len, form)) > 1:
                return False
        elif isinstance(node, Columns):
            return False
    return True


def check_no_shared_number(root: Node) -> None:
    """One number beside a vector, as in sum(cell > window), is in each of its elements."""
    for total in nodes_of(root):
        if isinstance(total, Reduce):
            for leaf in nodes_of(total.operand, into_vectors=False):
                if isinstance(leaf, Columns) and len(leaf.indices) < total.columns:
                    raise IrreducibleError(
                        f"the elements of a vector share {quoted(leaf.name)}, and so are "
                        "dependent. If you can, take it outside, as in cell - max(window)."
                    )


def check_disjoint(*nodes: Node) -> None:
    seen: set[int] = set()
    for node in nodes:
        columns = columns_of(node)
        if shared := seen & columns.keys():
            name = quoted(columns[min(shared)])
            raise IrreducibleError(f"{name} is used twice, so its parts are not independent.")
        seen |= columns.keys()
