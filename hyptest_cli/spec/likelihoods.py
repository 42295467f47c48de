"""The distribution of the observation in each state, from either of a spec's two forms.

`likelihoods` gives a model for each state, or a matrix of outcomes by states, typed or in a file.
`signals` gives a number or a vector for each state, and one model of `noise` is added to them all.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.data.io.dialect import StatedDialect
from hyptest_cli.decision.problem import MOST_FRACTIONS, Numbers, numbers
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.fields import OUTCOME, component_names, fields_of
from hyptest_cli.distributions.independent import Independent
from hyptest_cli.distributions.mixture import Mixture
from hyptest_cli.errors import InputError, quoted, under
from hyptest_cli.numerics.elementwise import Value, equals
from hyptest_cli.spec.distributions import MAX_FEATURES, DistributionReader, vector_gaussian
from hyptest_cli.spec.document import MAX_STATES, Document
from hyptest_cli.spec.numbers import Number, evaluate, evaluate_float
from hyptest_cli.spec.observation_kinds import of_one_kind, with_counts
from hyptest_cli.spec.reuse import reused
from hyptest_cli.spec.schema import check_number, check_point
from hyptest_cli.spec.shares import SLACK, check_limit, check_rectangle, normalised
from hyptest_cli.spec.validation import DIALECT
lazy from hyptest_cli.data.likelihoods import read_likelihood_file

_COUNTS_HINT = "Divide by that, or give each state as {counts: [...]}."

type StateReader = Callable[[Mapping[str, Value]], Distribution]


class States(NamedTuple):
    names: list[str]
    distributions: list[Distribution]


def dialect_of(spec: Mapping[str, Any]) -> StatedDialect:
    """The spec's keys that say how its data file is written."""
    return StatedDialect(**{key: spec.get(key) for key in DIALECT})


def unnamed_states(spec: Mapping[str, Any], count: int) -> list[str]:
    """Names for states given by position: those that other keys use, or else H0, H1, ...."""
    names = spec["state_names"]
    return names if len(names) == count else [f"H{k}" for k in range(count)]


def read_likelihoods(
    spec: Mapping[str, Any], parameters: Mapping[str, Number], document: Document
) -> States:
    """The states of `likelihoods`."""
    given = spec["likelihoods"]
    if isinstance(given, str):
        path = document.located(given)
        return reused(
            path, lambda: _from_file(*read_likelihood_file(path, dialect_of(spec), evaluate_float))
        )
    if isinstance(given, list):
        check_rectangle(given)
        outcomes = [str(k) for k in range(len(given))]
        return _from_matrix(outcomes, unnamed_states(spec, len(given[0])), numbers(given))
    check_limit(len(given), MAX_STATES, "states")
    reader, distributions = DistributionReader(parameters), []
    for state, model in given.items():
        with under(state):
            distributions.append(reader.read(model))
    return States(list(given), of_one_kind(distributions, list(given)))


def _from_file(outcomes: list[str], states: list[str], matrix: Numbers) -> States:
    """The states of a matrix read as floats.

    A small one is made exact again, taking each float's shortest decimal as the number typed.
    """
    if matrix.size > MOST_FRACTIONS:
        return _from_matrix(outcomes, states, matrix)
    if _are_probabilities(outcomes):
        hint = "Put a column that names the outcomes before it."
        raise InputError(f"the file's first column holds probabilities. {hint}")
    rows = [[evaluate(repr(cell)) for cell in row] for row in matrix.tolist()]
    return _from_matrix(outcomes, states, numbers(rows))


def _are_probabilities(labels: Sequence[str]) -> bool:
    """Whether the outcomes' names look like a column of the matrix: decimals that sum to 1."""
    if not all(re.fullmatch(r"0?[.,]\d+|[01]", label) for label in labels):
        return False
    values = [float(label.replace(",", ".")) for label in labels]
    return abs(sum(values) - 1) <= SLACK and max(values) < 1


def _from_matrix(outcomes: Sequence[str], states: list[str], matrix: Numbers) -> States:
    """A table for each column of a matrix of shape (outcomes, states)."""
    check_limit(len(states), MAX_STATES, "states")
    rounded = np.asarray(matrix, dtype=float)
    column_error = np.abs(rounded.sum(axis=0) - 1).max()
    row_error = np.abs(rounded.sum(axis=1) - 1).max()
    if row_error <= SLACK < column_error:
        raise InputError(
            "the rows sum to 1 and the columns do not, so the matrix is transposed. "
            "Give a row for each outcome and a column for each state."
        )
    return States(states, [_column(outcomes, *column) for column in zip(states, matrix.T)])


def _column(outcomes: Sequence[str], state: str, p: Numbers | list[Value]) -> Distribution:
    try:
        return Categorical(outcomes, normalised(p, outcomes, _COUNTS_HINT))
    except InputError as error:
        row = f", outcome {quoted(error.key[0])}" if error.key else ""
        raise InputError(f"state {quoted(state)}{row}: {error.message}") from None


def read_signals(spec: Mapping[str, Any], parameters: Mapping[str, Number]) -> States:
    """The states of `signals`, each the distribution of the noise shifted by its signal."""
    given = spec["signals"]
    check_limit(len(given), MAX_STATES, "states", "signals")
    keyed = given if isinstance(given, dict) else dict(enumerate(given))
    sizes = [len(signal) if isinstance(signal, list) else None for signal in keyed.values()]
    for key, size in zip(keyed, sizes):
        if size != sizes[0]:
            message = f"this is {_size(size)}, but the first signal is {_size(sizes[0])}."
            raise InputError(f"{message} Give them all one size.", "signals", key)
    check_limit(sizes[0] or 1, MAX_FEATURES, "components", "signals")
    noise = _read_noise(spec["noise"], parameters, sizes[0])
    distributions = []
    for key, signal in keyed.items():
        with under("signals", key):
            distributions.append(_shifted(noise, signal))
    names = list(given) if isinstance(given, dict) else unnamed_states(spec, len(given))
    return States(names, distributions)


def _read_noise(model: object, parameters: Mapping[str, Value], size: int | None) -> Distribution:
    with under("noise"):
        return _sized_to_signals(DistributionReader(parameters, is_noise=True).read(model), size)


def _size(size: int | None) -> str:
    return "one number" if size is None else f"a vector of {size}"


def _sized_to_signals(noise: Distribution, size: int | None) -> Distribution:
    """The noise for signals of `size` components, or of one number if that is None.

    Scalar noise on vector signals is drawn independently for each component.
    """
    if any(field.kind == OUTCOME for field in fields_of(noise)):
        raise InputError("a table cannot be added to a signal. Give 'likelihoods' instead.")
    if noise.shape and noise.shape[0] != size:
        raise InputError(f"this is {_size(noise.shape[0])}, but each signal is {_size(size)}.")
    if noise.shape or size is None:
        return noise
    if not isinstance(noise, Gaussian):
        return Independent(dict.fromkeys(component_names(size), noise))
    mean = Fraction(0) if equals(noise.mean, 0) else noise.mean
    return vector_gaussian({"mean": [mean] * size, "sd": noise.sd})


def _shifted(noise: Any, signal: Any) -> Distribution:
    """The distribution of noise + signal, where the signal is a number or a list of them."""
    if isinstance(noise, Independent):
        return Independent(dict(zip(noise.names, map(_shifted, noise.parts, signal))))
    if isinstance(noise, Mixture) and noise.shape:
        return Mixture(list(noise.weights), [_shifted(part, signal) for part in noise.parts])
    return noise.shifted(signal)


def state_reader(spec: Mapping[str, Any], state_index: int) -> StateReader:
    """A function from the parameters to one state's distribution: a batch, if it uses an array.

    `spec` holds `likelihoods` (models, or a typed matrix), or `signals` and `noise`, with their
    numbers still as text. The function checks its own state, and its errors carry their keys from
    the top of the spec. That the states agree with each other is for `read_likelihoods` or
    `read_signals` to check, at any one value of the parameters.
    """
    if "signals" in spec:
        return _signal_reader(spec["signals"], spec["noise"], state_index)
    given = spec["likelihoods"]
    if isinstance(given, list):
        names = unnamed_states({"state_names": [], **spec}, len(given[0]))
        return _column_reader(given, state_index, names[state_index])
    return _model_reader(given, list(given)[state_index])


def _model_reader(models: Mapping[str, object], state: str) -> StateReader:
    ordered, counted = DistributionReader({}), set()
    for name, model in models.items():
        with under("likelihoods", name):
            counted |= ordered.survey(model)

    def read(parameters: Mapping[str, Value]) -> Distribution:
        with under("likelihoods", state):
            dist = (reader := ordered.at(parameters)).read(models[state])
        copies = {copy for name in counted for copy in reader.copies.get(name or "", ())}
        return with_counts(dist, counted | copies) if counted else dist

    return read


def _column_reader(rows: Sequence[Sequence[object]], column: int, state: str) -> StateReader:
    with under("likelihoods"):
        check_rectangle(rows)
    outcomes = [str(k) for k in range(len(rows))]

    def read(parameters: Mapping[str, Value]) -> Distribution:
        cells = []
        for index, row in enumerate(rows):
            with under("likelihoods", index, column):
                cells.append(check_number(row[column], parameters))
        with under("likelihoods"):
            return _column(outcomes, state, cells)

    return read


def _signal_reader(signals: Any, noise_model: object, state_index: int) -> StateReader:
    """Noise that uses no parameter is read once, here."""
    key = list(signals)[state_index] if isinstance(signals, dict) else state_index
    size = len(signals[key]) if isinstance(signals[key], list) else None
    try:
        fixed_noise = _read_noise(noise_model, {}, size)
    except InputError:  # it uses a parameter, or has a fault that reading will meet again
        fixed_noise = None

    def read(parameters: Mapping[str, Value]) -> Distribution:
        noise = fixed_noise
        if noise is None or "pi" in parameters:  # a parameter may take the constant's name
            noise = _read_noise(noise_model, parameters, size)
        with under("signals", key):
            return _shifted(noise, check_point(signals[key], parameters))

    return read
