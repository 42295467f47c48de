"""An expression as a polynomial of degree two at most, in exact fractions."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from hyptest_cli.distributions.statistic import Apply, Columns, Constant, Node, Reduce, elements_of

# The coefficient of each product of columns: () for the constant, (i,), and (i, j) with i ≤ j.
# A function's argument counts as column 0.
type Polynomial = dict[tuple[int, ...], Fraction]


def polynomial(node: Node) -> Polynomial | None:
    """None if it is not one. A sum stands for the part of it that one sample gives."""
    match node:
        case Constant(value):
            return {(): Fraction(value)}
        case Columns(indices):
            return {indices or (0,): Fraction(1)}
        case Reduce(rank=None):
            return _sum(polynomial(element) for element, _ in elements_of(node))
        case Apply("^", (Apply("abs", (base,)), Constant(2)) | (base, Constant(2))):
            return _product(inner := polynomial(base), inner)
        case Apply("^", (base, Constant(1))):
            return polynomial(base)
        case Apply("/", (left, Constant(divisor))):
            return _product(polynomial(left), {(): 1 / Fraction(divisor)})
        case Apply("*", (left, right)):
            return _product(polynomial(left), polynomial(right))
        case Apply("+" | "-" as sign, (left, right)):
            return _sum([polynomial(left), _product(polynomial(right), {(): Fraction(f"{sign}1")})])
    return None


def _sum(parts: Iterable[Polynomial | None]) -> Polynomial | None:
    total: Polynomial = defaultdict(Fraction)
    for part in parts:
        if part is None:
            return None
        for columns, coefficient in part.items():
            total[columns] += coefficient
    return dict(total)


def _product(one: Polynomial | None, other: Polynomial | None) -> Polynomial | None:
    if one is None or other is None or max(map(len, one)) + max(map(len, other)) > 2:
        return None
    return _sum({tuple(sorted(i + j)): a * b} for i, a in one.items() for j, b in other.items())
