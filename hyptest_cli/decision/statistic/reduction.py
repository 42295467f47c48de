"""From a statistic and one state's distribution to the distribution of the statistic.

The tree is taken from its root. A stretch with only one input that reads the data is a function of
one variable. A node with two such inputs combines them, and they must read different columns to be
independent. A sum or an order statistic takes the elements of its vector in the same way.

Components of a correlated Gaussian are not independent, so there the node must be a linear or
quadratic form. Drawn parameters are held fixed for all this, and averaged over last.
"""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hyptest_cli.decision.statistic.function import function_of
from hyptest_cli.decision.statistic.integrals import (
    Averaged,
    Combination,
    Mixed,
    has_atom_at_zero,
    is_quick_to_integrate,
)
from hyptest_cli.decision.statistic.interpolated import quicker
from hyptest_cli.decision.statistic.listed import listed_pair, listed_sum
from hyptest_cli.decision.statistic.pieces import zero_divisor
from hyptest_cli.decision.statistic.polynomial import polynomial
from hyptest_cli.decision.statistic.sums import (
    Copies,
    closed_sum,
    form_of_gaussians,
    square_of,
)
from hyptest_cli.decision.statistic.tree import (
    check_disjoint,
    check_no_shared_number,
    core_of,
    has_products,
    terms_of,
    weighs_samples,
)
from hyptest_cli.decision.statistic.variable import (
    Known,
    NotInBatch,
    Table,
    Variable,
    affine,
    unscaled,
)
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.compound.average import Values
from hyptest_cli.distributions.compound.hierarchical import Conditional, Hierarchical
from hyptest_cli.distributions.compound.marginal import marginal
from hyptest_cli.distributions.compound.scalar import Compound
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.family import Family
from hyptest_cli.distributions.mixture import Mixture
from hyptest_cli.distributions.scalar import Scalar, Shifted
from hyptest_cli.distributions.statistic import (
    ARGUMENT,
    Apply,
    Columns,
    Constant,
    IrreducibleError,
    Node,
    Reduce,
    Statistic,
    columns_of,
    elements_of,
    nodes_of,
    rewritten,
)
from hyptest_cli.distributions.vector_batch import VectorGaussianBatch
from hyptest_cli.distributions.vector_gaussian import MAX_DIMENSIONS, VectorGaussian, as_gaussians
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Ints
lazy from hyptest_cli.decision.statistic.convolved import Convolved
lazy from hyptest_cli.decision.statistic.order import order_statistic

_MOST_KEPT = 256  # Tuned: the parts that a sweep shares are asked for again well before this
_SQUARE = Apply("^", (ARGUMENT, Constant(2.0)), np.power)


def remembered[Kept](kept: dict[Hashable, Any], key: Hashable, find: Callable[[], Kept]) -> Kept:
    """What `find` gave for this key, if it was asked for lately."""
    kept[key] = value = kept.pop(key) if key in kept else find()
    if len(kept) > _MOST_KEPT:
        del kept[next(iter(kept))]
    return value


def distribution_of(statistic: Statistic, state: Distribution, samples: int) -> Variable:
    """The rule does not look at known parameters, so they are averaged over like hidden ones."""
    check_no_shared_number(statistic.root)
    if not isinstance(state, Hierarchical):
        return _State(lambda _: state, {}, samples, statistic.kept).variable(statistic.root)
    drawn = [each._replace(known=False) for each in state.drawn]
    once = [each for each in drawn if samples == 1 or not each.per_sample]
    fresh = [each for each in drawn if each not in once]

    def at(values: Any) -> Distribution:
        if fresh and any(map(np.ndim, values.values())):
            raise NotInBatch
        return marginal(lambda more: state.at({**values, **more}), fresh, state.words, samples)

    def given(values: Values) -> Variable:
        return _State(at, values, samples, statistic.kept).variable(statistic.root)

    return Averaged(given, once) if once else given({})


@dataclass(frozen=True)
class _State:
    """The distribution of a sample at some values of the parameters that are drawn once."""

    at: Conditional
    values: Values
    samples: int
    kept: dict[Hashable, Any]

    @cached_property
    def sample(self) -> Distribution:
        return self.at(self.values)

    def variable(self, node: Node) -> Variable:
        """A part whose columns are distributed as they were before is not worked out again."""
        features = self.sample.features()
        read = [features[k] for k in columns_of(node)] if len(features) > 1 else features
        identities = {feature: _identity(feature) for feature in dict.fromkeys(read)}
        if any(feature.is_batch for feature in identities):
            return self._reduced(node)
        key = node, *(identities[feature] for feature in read)
        return remembered(self.kept, key, lambda: self._reduced(node))

    @cached_property
    def _is_independent(self) -> bool:
        if isinstance(self.sample, VectorGaussian | VectorGaussianBatch):
            return self.sample.covariance.factor is None
        return not (self.sample.shape and isinstance(self.sample, Mixture | Hierarchical))

    def _column(self, index: int) -> Distribution:
        return _column_of(self.sample, index)

    def _reduced(self, node: Node) -> Variable:
        if self.sample.shape and isinstance(self.sample, Mixture) and self.samples == 1:
            parts = [self._component(k).variable(node) for k in range(len(self.sample.parts))]
            return Mixed(self.sample.weights, parts)
        core = core_of(node)
        function = rewritten(node, lambda each: ARGUMENT if each == core else None)
        if not self._is_independent and len(columns_of(core)) > 1:
            inner = self._of_dependent(core)
        elif has_products(core) and (gaussian := self._as_gaussian()):
            inner = self._gaussian_form(core, gaussian)
        elif isinstance(core, Columns):
            inner = _drawn_from(self._column(core.indices[0]))
        elif isinstance(core, Reduce):
            inner = self._of_vector(core)
        else:
            assert isinstance(core, Apply)
            inner = self._of_two(core)
        return _transformed(inner, function)

    def _as_gaussian(self) -> VectorGaussian | None:
        if self.sample.is_batch:
            raise NotInBatch
        gaussians = as_gaussians([self.sample]) if self.sample.shape[0] <= MAX_DIMENSIONS else None
        return gaussians[0] if gaussians else None

    def _component(self, k: int) -> _State:
        return replace(self, at=lambda values: vars(self.at(values))["parts"][k])

    def _of_vector(self, total: Reduce) -> Variable:
        if any(isinstance(node, Reduce) for node in nodes_of(total.operand)):
            inputs = nodes_of(total.operand, into_vectors=False)
            check_disjoint(*dict.fromkeys(n for n in inputs if not isinstance(n, Apply)))
            raise IrreducibleError("the elements of a vector share a part, and so are dependent.")
        counts, first = Counter[Hashable](), dict[Hashable, Node]()
        for element, count in elements_of(total):
            for term in terms_of(element) if total.rank is None else [element]:
                counts[key := self._likeness(term)] += count
                first.setdefault(key, term)
        copies = [(self._reduced(first[key]), count) for key, count in counts.items()]
        return _sum(copies) if total.rank is None else order_statistic(copies, total.rank)

    def _likeness(self, element: Node) -> Hashable:
        """Equal for elements that are one function of equally distributed columns."""
        order = {index: k for k, index in enumerate(columns_of(element))}
        form = rewritten(
            element, lambda n: Columns((order[n.indices[0]],)) if isinstance(n, Columns) else None
        )
        return form, *(_identity(self._column(index)) for index in order)

    def _of_two(self, node: Apply) -> Variable:
        check_disjoint(*node.operands)
        if node.name == "^":
            raise IrreducibleError("both the base and the exponent of a power depend on the data.")
        a, b = map(self.variable, node.operands)
        if node.name in ("max", "min"):
            return order_statistic([(a, 1), (b, 1)], 1 if node.name == "min" else 2)
        signs = 1, -1 if node.name == "-" else 1
        if node.name == "/":
            if np.any((b.low < 0) & (b.high > 0)) or has_atom_at_zero(b):
                raise zero_divisor()
            signs = (1, 1) if np.all(b.low >= 0) else (-1, -1)
        pair = list(map(affine, (a, b), signs))
        operator = "+" if node.name == "-" else node.name
        if operator == "+" and (total := closed_sum([(part, 1) for part in pair])):
            return total

        if table := listed_pair(operator, *pair):
            return table
        pair = [self._quicker(part) for part in pair]

        def parts(rows: Ints | None) -> Sequence[Variable]:
            if rows is None or not (a.is_batch or b.is_batch):
                return pair
            some = replace(self, values={name: each[rows] for name, each in self.values.items()})
            return [
                affine(some.variable(operand), sign) if part.is_batch else part
                for part, operand, sign in zip(pair, node.operands, signs)
            ]

        return Combination(operator, parts)

    def _quicker(self, part: Variable) -> Variable:
        base, factor, shift = unscaled(part)
        if not part.is_costly or base.is_batch or is_quick_to_integrate(base):
            return part
        quick = remembered(self.kept, ("quicker", base), lambda: quicker(base))
        return affine(quick, factor, shift)

    def _of_dependent(self, node: Node) -> Variable:
        sample = self.sample
        if sample.is_batch:
            raise NotInBatch
        if isinstance(sample, VectorGaussian):
            return self._gaussian_form(node, sample)
        if not (isinstance(node, Reduce) and self.samples > 1):
            raise IrreducibleError("its parts read components of a sample that are dependent.")
        if node.rank is None and isinstance(sample, Hierarchical) and not weighs_samples(node):
            return _sum([(self._of_one_sample(replace(node, samples=1), sample), node.samples)])
        raise IrreducibleError("the components of each sample are dependent.")

    def _of_one_sample(self, total: Reduce, sample: Hierarchical) -> Variable:
        """The part of a sum that one sample gives, averaged over what is drawn for that sample."""

        def given(values: Any) -> Scalar:
            variable = _State(sample.at, values, 1, self.kept).variable(total)
            if not isinstance(variable, Known):
                raise NotInBatch
            return variable.distribution

        try:
            return Known(Compound(given, sample.drawn, sample.words))
        except NotInBatch:
            message = "the components of each sample share a parameter, and have no simple sum."
            raise IrreducibleError(message) from None

    def _gaussian_form(self, node: Node, sample: VectorGaussian) -> Variable:
        if isinstance(node, Apply):
            check_disjoint(*node.operands)
        is_sum = isinstance(node, Reduce) and not any(
            isinstance(each, Reduce) for each in nodes_of(node.operand)
        )
        # Samples that count differently are stacked into one long vector, of independent blocks.
        parts, copies, (size,) = [node], self.samples, sample.shape
        if isinstance(node, Reduce) and node.rank is None and is_sum and weighs_samples(node):
            parts, copies = [element for element, _ in elements_of(node)], 1
        forms = [form for part in parts if (form := polynomial(part)) is not None]
        if len(forms) < len(parts) or not (self.samples == 1 or is_sum):
            raise IrreducibleError("correlated components allow only a linear or quadratic form.")
        if len(parts) > 1 and len(parts) * size > MAX_DIMENSIONS:
            message = (
                f"with a weight for each sample, a form is limited to {MAX_DIMENSIONS:,} values."
            )
            raise IrreducibleError(message)
        squares, linear = np.zeros((len(parts) * size,) * 2), np.zeros(len(parts) * size)
        for block, form in enumerate(forms):
            for columns, coefficient in form.items():
                if place := tuple(block * size + column for column in columns):
                    (linear if len(place) == 1 else squares)[place] = float(coefficient)
        centre = np.tile(sample.centre, len(parts))
        root = np.kron(np.eye(len(parts)), sample.covariance.root).astype(float)
        total = form_of_gaussians((squares + squares.T) / 2, linear, centre, root, copies)
        return affine(total, 1.0, copies * float(sum(form.get((), 0) for form in forms)))


def _column_of(sample: Distribution, index: int) -> Distribution:
    """The marginal distribution of one column."""
    if isinstance(sample, VectorGaussian | VectorGaussianBatch):
        return Gaussian(mean=sample.centre.T[index], sd=sample.covariance.sd.T[index])
    if sample.shape and isinstance(sample, Hierarchical):
        at, drawn = sample.at, sample.drawn
        return marginal(lambda values: _column_of(at(values), index), drawn, sample.words, 1)
    if sample.shape and isinstance(sample, Mixture):
        if sample.is_batch:
            raise NotInBatch
        raise IrreducibleError("several samples from a mixture of vectors cannot be reduced.")
    return sample.features()[index]


def _identity(distribution: Distribution) -> Hashable:
    """Equal for distributions that are known to be equal."""
    if isinstance(distribution, Family | Shifted) and not distribution.is_batch:
        values = vars(distribution).values()
        return type(distribution), *(_identity(v) if isinstance(v, Scalar) else v for v in values)
    return distribution


def _drawn_from(distribution: Distribution) -> Variable:
    if isinstance(distribution, Shifted):
        return affine(Known(distribution.distribution), 1.0, distribution.by)
    if isinstance(distribution, Scalar):
        return Known(distribution)
    if not isinstance(distribution, Categorical) or distribution.is_batch:
        raise NotInBatch
    return Table(np.array(distribution.outcomes, dtype=float), np.log(distribution.p))


def _transformed(variable: Variable, function: Node) -> Variable:
    """A linear function keeps the family, and a quadratic is a square, perhaps a chi-square."""
    if function == ARGUMENT:
        return variable
    if (form := polynomial(function)) is not None:
        if max(map(abs, form.values())) > sys.float_info.max:
            raise InputError("it can be too large for a float.")
        c, b, a = (form.get(columns, 0) for columns in ((), (0,), (0, 0)))
        if not a:
            return affine(variable, float(b), float(c))
        moved = affine(variable, 1.0, float(b / (2 * a)))
        square = square_of(moved) or function_of(moved, _SQUARE)
        return affine(square, float(a), float(c - b * b / (4 * a)))
    return function_of(variable, function)


def _sum(copies: Copies) -> Variable:
    if total := closed_sum(copies):
        return total
    if any(variable.is_batch for variable, _ in copies):
        raise NotInBatch
    if total := listed_sum(copies):
        return total
    return Convolved(copies)
