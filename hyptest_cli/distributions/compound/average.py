"""Averages over drawn parameters, in logarithms and with relative accuracy.

Atoms are summed, and continuous parts are integrated by `numerics.quadrature`. Several parameters
are independent, so their averages are nested. An inner average is needed only to the accuracy at
which it counts in the outer one, which spares most of the work at unlikely values.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.distributions.compound.prior import Atoms, Drawn, Part
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.quadrature import Accuracy, Integrand, log_integrals
from hyptest_cli.numerics.types import Floats, Ints

# Tuned: a thousandth of the stated 1e-8, since the errors of many panels add up, and differences of
# tails lose up to two digits. Panels whose mass is below the second number wait until needed.
FULL = Accuracy(1e-11, log_first=-30.0)
# Tuned: an inner average is measured against the outer integrand's peak, less this in logarithms,
# since the peak may be a hundred times narrower than the range over which the errors add up.
_LOG_MARGIN = 5.0
_MOST_TERMS = 1 << 16  # Tuned: atoms times averages at once, to stay in the cache

type Values = Mapping[str, Floats]
# Logs of some functions, as (points, components), given each point's average and parameters.
type Function = Callable[[Ints, Values], Floats]


class Averages(NamedTuple):
    log_values: Floats  # (averages, components)
    log_errors: Floats  # (averages,): of what could not be resolved, and otherwise −inf


def log_averages(
    log_f: Function,
    drawn: Sequence[Drawn],
    count: int,
    accuracy: Accuracy = FULL,
    log_units: Floats | float = 0.0,
) -> Averages:
    """`count` averages over these parameters.

    In each one's unit, the function must be at most of order one wherever the prior is negligible.
    An infinite unit makes no such promise, and all of the prior's range is then searched.
    """
    if not drawn:
        return Averages(log_f(np.arange(count), {}), np.full(count, -np.inf))
    first, *others = drawn
    units = np.broadcast_to(log_units, count)
    peaks, log_errors = np.full(count, -np.inf), np.full(count, -np.inf)

    def weighted(rows: Ints, values: Floats, log_weights: Floats) -> Floats:
        if not others:
            return log_f(rows, {first.name: values}) + log_weights[:, None]

        def inner(points: Ints, more: Values) -> Floats:
            return log_f(rows[points], {first.name: values[points], **more})

        def log_scales(totals: Floats) -> Floats:
            heights = peaks.copy()
            np.fmax.at(heights, rows, totals.min(axis=1) + log_weights)
            return np.fmax(totals, (heights[rows] - log_weights - _LOG_MARGIN)[:, None])

        within = accuracy._replace(log_scales=log_scales)
        found = log_averages(inner, others, len(rows), within, units[rows])
        np.fmax.at(peaks, rows, found.log_values.min(axis=1) + log_weights)
        np.fmax.at(log_errors, rows, found.log_errors + log_weights)
        return found.log_values + log_weights[:, None]

    def along(part: Part) -> Integrand:
        return lambda rows, u: weighted(rows, *part.weighted(u))

    terms = [_summed(weighted, first.prior.atoms, count)] if len(first.prior.atoms.values) else []
    for part in first.prior.parts:
        log_values, errors = log_integrals(along(part), part.layout, count, accuracy, units)
        terms.append(log_values)
        np.fmax(log_errors, errors, out=log_errors)
    return Averages(terms[0] if len(terms) == 1 else log_sum(terms, axis=0), log_errors)


def _summed(weighted: Callable[[Ints, Floats, Floats], Floats], atoms: Atoms, count: int) -> Floats:
    size = len(atoms.values)
    step, sums = max(_MOST_TERMS // size, 1), []
    for start in range(0, count, step):
        rows = np.arange(start, min(start + step, count))
        terms = weighted(rows.repeat(size), *(np.tile(column, len(rows)) for column in atoms))
        sums.append(log_sum(terms.reshape(len(rows), size, -1), axis=1))
    return np.concatenate(sums)


def combinations(values: Values) -> Values:
    """Every combination of the parameters' values, as flat arrays of one length."""
    return dict(zip(values, map(np.ravel, np.meshgrid(*values.values(), indexing="ij"))))
