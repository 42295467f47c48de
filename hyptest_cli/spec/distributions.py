"""From the models in a spec to distributions.

A model is a mapping with one key: a family, a `table` or `counts`, a `mixture` of models, or
`independent` features with a model each.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.families import family
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.independent import Independent
from hyptest_cli.distributions.mixture import Mixture, ScalarMixture
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import InputError, listed, quoted, suggest, under
from hyptest_cli.numerics.elementwise import Value, as_float, is_array
from hyptest_cli.spec.numbers import Number
from hyptest_cli.spec.observation_kinds import of_one_kind
from hyptest_cli.spec.schema import (
    MODELS,
    TABLES,
    check_number,
    check_whole,
    family_keys,
    family_validator,
)
from hyptest_cli.spec.shares import check_limit, in_order, normalised
lazy from hyptest_cli.distributions.vector_batch import VectorGaussianBatch, holds_array
lazy from hyptest_cli.distributions.vector_gaussian import VectorGaussian

MAX_FEATURES = 10_000
MAX_COMPONENTS = 256

COUNTS_HINT = "If they are counts or weights, give them as 'counts'."
_EXAMPLE = "as in {gaussian: {mean: 0, sd: 1}} or {table: [0.9, 0.1]}"


class DistributionReader:
    """Reads the models of one problem.

    The first state fixes the order of the outcomes and of the features. The reader remembers it,
    and puts those of the later states in the same order.
    """

    def __init__(self, parameters: Mapping[str, Value], is_noise: bool = False) -> None:
        self.parameters, self.is_noise = parameters, is_noise
        self.outcomes: dict[str | None, list[str]] = {}  # by feature; None if there are no features
        self.features: list[str] = []
        self.copies: dict[str, list[str]] = {}  # the names of each feature's columns

    def at(self, parameters: Mapping[str, Value]) -> DistributionReader:
        """A reader for other values of the parameters, which keeps this one's order."""
        reader = DistributionReader(parameters, self.is_noise)
        reader.outcomes, reader.features = self.outcomes, self.features
        return reader

    def survey(self, model: object, feature: str | None = None) -> set[str | None]:
        """Take from a model the order that reading it would fix, without evaluating a number.

        It returns the features that the model gives as a family of counts. A model of the wrong
        form is left for `read` to refuse.
        """
        name, given = _name_and_content(model)
        inner: list[tuple[object, str | None]] = []
        if name == "mixture" and isinstance(given, list):
            inner = [(_without_weight(part), feature) for part in given if _has_weight(part)]
        elif name == "independent" and isinstance(given, dict):
            self.features = self.features or list(given)
            inner = [(_without_repeat(part), key) for key, part in given.items()]
        elif name in TABLES and isinstance(given, dict | list):
            self.outcomes.setdefault(feature, _labels(given))
        elif name not in (*TABLES, "mixture", "independent") and family(name).discrete:
            return {feature}
        counted: set[str | None] = set()
        for part, key in inner:
            with suppress(InputError):
                counted |= self.survey(part, key)
        return counted

    def read(self, model: object, feature: str | None = None) -> Distribution:
        """The distribution of a model, which describes the named feature if one is given."""
        name, given = _name_and_content(model)
        with under(name):
            if name == "mixture":
                return self._mixture(given, feature)
            if name == "independent":
                return self._independent(given, feature)
            checked = family_validator(name)(given, self.parameters)
            if name in TABLES:
                return self._table(checked, COUNTS_HINT if name == "table" else None, feature)
            return self._family(name, checked)

    def _family(self, name: str, given: dict[str, Any]) -> Distribution:
        kind = family(name)
        location = kind.location_key
        if location not in given and family_keys(name).get(location):
            if not self.is_noise:
                raise InputError(f"the key '{location}' is missing. Add it.")
            given = {location: Fraction(0)} | given
        if kind is Gaussian and any(isinstance(value, list) for value in given.values()):
            return vector_gaussian(given)
        return kind(**given)

    def _table(
        self, given: dict[str, Number] | list[Number], hint: str | None, feature: str | None
    ) -> Categorical:
        """A list's outcomes are 0, 1, .... With a `hint` for the error, the sum must be 1."""
        labels = _labels(given)
        outcomes = self.outcomes.setdefault(feature, labels)
        if isinstance(given, list):
            if labels[:1] != outcomes[:1] and sorted(labels) != sorted(outcomes):
                message = f"another state names its outcomes ({listed(outcomes)}). Name them."
                raise InputError(message)
            if len(given) == len(outcomes):
                given = dict(zip(labels, given))
        values = in_order(given, outcomes, "outcome")
        return Categorical(outcomes, normalised(values, outcomes, hint))

    def _independent(self, given: object, feature: str | None) -> Distribution:
        if feature is not None:
            raise InputError("features cannot nest. List them all at one level.")
        if not isinstance(given, dict) or not given:
            raise InputError("give a model for each feature, as in {x: MODEL, y: MODEL}.")
        check_limit(len(given), MAX_FEATURES, "features")
        self.features = self.features or list(given)
        parts: dict[str, Distribution] = {}
        for name, model in zip(self.features, in_order(given, self.features, "feature")):
            with under(name):
                copies = _copies(name, model, self.parameters)
                if copies != self.copies.setdefault(name, copies):
                    message = f"another model has {listed(self.copies[name], 3)}."
                    raise InputError(f"{message} Give this feature the same 'repeat' in each.")
                if taken := [
                    copy for copy in copies if copy in parts or copy in given.keys() - {name}
                ]:
                    raise InputError(f"two features are named {quoted(taken[0])}. Rename one.")
                part = self.read(_without_repeat(model), name)
                if part.shape:
                    raise InputError("a feature is one number or outcome, not a vector.")
                parts |= dict.fromkeys(copies, part)
                check_limit(len(parts), MAX_FEATURES, "features")
        return Independent(parts)

    def _mixture(self, given: object, feature: str | None) -> Distribution:
        if not (isinstance(given, list) and given and all(map(_has_weight, given))):
            raise InputError("give a list of components, each as {weight: 0.5, gaussian: {...}}.")
        check_limit(len(given), MAX_COMPONENTS, "components")
        weights, parts = [], []
        for index, part in enumerate(given):
            with under(index, "weight"):
                weights.append(check_number(part["weight"], self.parameters))
            with under(index):
                parts.append(self.read(_without_weight(part), feature))
        _check_no_spike(parts)
        keys = range(len(parts))
        shares = normalised(weights, keys, "Divide the weights by their sum.")
        return _mixed(list(shares), of_one_kind(parts, keys))


def _name_and_content(model: object) -> tuple[str, object]:
    """The one key of a model, and its value."""
    if not isinstance(model, dict) or not model:
        raise InputError(f"a model is the name of a family with its parameters, {_EXAMPLE}.")
    for key in model:
        if key == "repeat":
            hint = "For copies of the whole observation, use 'samples'."
            raise InputError(f"only a feature of 'independent' can be repeated. {hint}", key)
        if key not in MODELS:
            hint = f"Name the family first, {_EXAMPLE}." if len(model) > 1 else suggest(key, MODELS)
            raise InputError(f"{quoted(key)} is not a model. {hint}", key)
    if len(model) > 1:
        raise InputError(f"{listed(model)} are {len(model)} models. Give one, or a 'mixture'.")
    return next(iter(model.items()))


def _without_repeat(feature: object) -> object:
    if not isinstance(feature, dict):
        return feature
    return {key: value for key, value in feature.items() if key != "repeat"}


def _copies(name: str, feature: object, parameters: Mapping[str, Value]) -> list[str]:
    """A feature's own name or, if it is repeated, those of its numbered copies."""
    if not (isinstance(feature, dict) and "repeat" in feature):
        return [name]
    with under("repeat"):
        if (count := check_whole(feature["repeat"], parameters)) < 1:
            raise InputError(f"{count} is too few. Give 1 or more.")
        check_limit(count, MAX_FEATURES, "features")
    return [f"{name}{k + 1}" for k in range(count)]


def features_in(node: object, parameters: Mapping[str, Value]) -> dict[str, list[str]]:
    """The features of any models in this part of a spec, each with the names of its columns."""
    found: dict[str, list[str]] = {}
    items = (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    )
    for key, item in items:
        with under(key):
            if key == "independent" and isinstance(item, dict):
                for name, feature in item.items():
                    with under(name):
                        found[name] = _copies(name, feature, parameters)
            elif isinstance(item, dict) or key == "mixture":
                found |= features_in(item, parameters)
    return found


def _has_weight(component: object) -> bool:
    return isinstance(component, dict) and "weight" in component


def _without_weight(component: Mapping[str, object]) -> object:
    return {key: value for key, value in component.items() if key != "weight"}


def _labels(table: dict[str, Any] | list[Any]) -> list[str]:
    return list(table) if isinstance(table, dict) else [str(k) for k in range(len(table))]


def vector_gaussian(given: dict[str, Any]) -> Distribution:
    """A mean of one number is repeated to the length of the first parameter that is a list."""
    if not isinstance(given["mean"], list):
        size = next(len(value) for value in given.values() if isinstance(value, list))
        given = given | {"mean": [given["mean"]] * size}
    if holds_array(list(given.values())):
        return VectorGaussianBatch.of(**given)
    return VectorGaussian(**given)


def _check_no_spike(parts: Sequence[Distribution]) -> None:
    """Point masses and a density have no density in common, by which to mix them."""
    numbers = [part for part in parts if isinstance(part, Scalar | Categorical)]
    if len({isinstance(part, Scalar) and not part.discrete for part in numbers}) > 1:
        raise InputError(
            "a mixture cannot join point masses (a table or counts) to a density. Write a "
            "spike-and-slab prior as the product of two parameters, such as "
            "{bernoulli: {p: 0.5}} and {gaussian: {mean: 0, sd: 1}}."
        )


def _mixed(weights: Sequence[Value], parts: Sequence[Distribution]) -> Distribution:
    """The mixture of parts of one kind. A mixture of tables is itself a table."""
    if tables := [part for part in parts if isinstance(part, Categorical)]:
        if any(map(is_array, weights)) or any(table.is_batch for table in tables):
            rows = sum(np.reshape(as_float(w), (-1, 1)) * t.p for w, t in zip(weights, tables))
            return Categorical(tables[0].outcomes, np.transpose(rows))
        exact = [table.exact for table in tables if table.exact is not None]
        columns: Sequence[Any] = (
            exact if len(exact) == len(tables) else [table.p for table in tables]
        )
        weighted = [weight * column for weight, column in zip(weights, columns)]
        total = sum(weighted[1:], weighted[0])
        return Categorical(tables[0].outcomes, normalised(list(total), range(len(parts)), None))
    if scalars := [part for part in parts if isinstance(part, Scalar)]:
        return ScalarMixture(weights, scalars)
    return Mixture(weights, parts)
