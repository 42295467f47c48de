"""The keys `hypotheses`, `priors` and `costs`, read against the list of states.

A state has one distribution of the observation. A hypothesis is a set of states, and is composite
if it has several. Priors have the shape (states,), and costs the shape (decisions, states).
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from hyptest_cli.decision.problem import Numbers, numbers
from hyptest_cli.errors import InputError, listed, quoted, under
from hyptest_cli.spec.numbers import Number
from hyptest_cli.spec.shares import (
    check_known,
    check_limit,
    check_rectangle,
    in_order,
    index_of,
    normalised,
)

MAX_DECISIONS = 1024
MAX_COST = 1e300  # so that sums of costs stay finite

type Hypotheses = dict[str, list[int]]  # the indices of each one's states


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def read_hypotheses(given: Mapping[str, Any] | None, states: Sequence[str]) -> Hypotheses:
    """They must partition the states. By default, each state is a hypothesis of its own."""
    if given is None:
        return {state: [index] for index, state in enumerate(states)}
    hypothesis_of: dict[str, str] = {}
    for name, members in given.items():
        for state in as_list(members):
            index_of(state, states, "a state", name)
            if state in hypothesis_of:
                message = f"{quoted(state)} is already in {quoted(hypothesis_of[state])}."
                raise InputError(f"{message} Put each state in one hypothesis.", name)
            hypothesis_of[state] = name
    if missing := [state for state in states if state not in hypothesis_of]:
        raise InputError(f"{quoted(missing[0])} is in no hypothesis. Put each state in one.")
    if clash := [name for name in given if hypothesis_of.get(name, name) != name]:
        message = f"{quoted(clash[0])} also names a state outside this hypothesis. Rename one."
        raise InputError(message, clash[0])
    hypotheses: Hypotheses = {name: [] for name in given}
    for index, state in enumerate(states):
        hypotheses[hypothesis_of[state]].append(index)
    return hypotheses


def read_priors(given: Mapping[str, Number] | Sequence[Number], states: Sequence[str]) -> Numbers:
    keys = states if isinstance(given, dict) else range(len(states))
    return normalised(in_order(given, states, "state"), keys, "Divide them by their sum.")


def equal_priors(hypotheses: Hypotheses, states: int) -> Numbers:
    """Equal for the hypotheses, and within each hypothesis equal for its states."""
    priors = [Fraction(0)] * states
    for members in hypotheses.values():
        for state in members:
            priors[state] = Fraction(1, len(hypotheses) * len(members))
    return numbers(priors)


def zero_one_costs(hypotheses: Hypotheses, states: int) -> tuple[list[str], Numbers]:
    """A decision for each hypothesis, which costs 0 if that is true and 1 otherwise."""
    costs = np.ones((len(hypotheses), states), dtype=int)
    for row, members in enumerate(hypotheses.values()):
        costs[row, members] = 0
    return list(hypotheses), costs


def read_costs(
    given: Any, states: Sequence[str], hypotheses: Hypotheses
) -> tuple[list[str], Numbers]:
    """The names of the decisions and their costs, from a mapping by decision or a bare matrix."""
    check_limit(len(given), MAX_DECISIONS, "decisions")
    if isinstance(given, dict):
        decisions, rows = list(given), _rows_by_decision(given, states, hypotheses)
    else:
        _check_matrix(given, states)
        one_for_each = len(given) == len(hypotheses)
        decisions = list(hypotheses) if one_for_each else [f"D{row}" for row in range(len(given))]
        rows = given
    costs = numbers(rows)
    if np.abs(costs).max() > MAX_COST:
        raise InputError(f"a cost is past the limit of {MAX_COST:g}. Use a larger unit.")
    return decisions, costs


def _rows_by_decision(
    given: Mapping[str, Any], states: Sequence[str], hypotheses: Hypotheses
) -> list[list[Number]]:
    _check_orientation(given, [*states, *hypotheses])
    rows = []
    for decision, row in given.items():
        with under(decision):
            rows.append(in_order(_by_state(row, states, hypotheses), states, "state"))
    return rows


def _check_matrix(rows: Sequence[Sequence[Number]], states: Sequence[str]) -> None:
    check_rectangle(rows)
    if len(rows[0]) != len(states):
        transposed = " The matrix may be transposed." if len(rows) == len(states) else ""
        raise InputError(
            f"there are {len(rows[0])} columns for {len(states)} states ({listed(states)}). "
            f"Give a row for each decision and a column for each state.{transposed}"
        )


def _check_orientation(given: Mapping[str, Any], known: Sequence[str]) -> None:
    """Explain the usual mistakes in a mapping of costs. `known` holds the states and hypotheses."""
    form = f"Write each decision with its cost in each state, as decision: {{{known[0]}: 1, ...}}."
    for name, row in given.items():
        if isinstance(row, str):
            raise InputError(f"{quoted(row)} is one value. {form}", name)
        if isinstance(row, dict) and not row.keys() & set(known):
            if name in known:
                raise InputError(f"the states and decisions are transposed. {form}", name)
            if known[0] == "H0":  # the first of the default names
                hint = "Name them in 'priors', as {name: p}, in the order of the columns."
                raise InputError(
                    f"{quoted(next(iter(row)))} is not a state: they have no names. {hint}", name
                )


def _by_state(row: Any, states: Sequence[str], hypotheses: Hypotheses) -> Any:
    """A hypothesis's cost holds for those of its states that have none of their own."""
    if not isinstance(row, dict):
        return row
    check_known(row, [*states, *hypotheses], "a state or a hypothesis")
    shared = {
        states[index]: cost for name, cost in row.items() for index in hypotheses.get(name, ())
    }
    return shared | {state: row[state] for state in states if state in row}
