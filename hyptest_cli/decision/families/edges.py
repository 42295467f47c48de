"""Observations on the very end of a continuous support, where rounding puts real data."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from hyptest_cli.decision.families.base import log_likelihoods
from hyptest_cli.decision.families.independent import Independent
from hyptest_cli.decision.families.scalar import Scalar
from hyptest_cli.numerics.logspace import Bools, Floats

# Near the end of its support a density is a power of the distance: two give its growth.
_NEAR, _NEARER = 1e-200, 1e-300
_SAME_GROWTH = 1e-7  # in the log, between those two: exponents that differ by under 5e-10


def off_edges(laws: Sequence[Any], y: Floats) -> Floats:
    """A batch, (count, samples, *shape), with such values moved just inside.

    A Rayleigh density is 0 at 0 and a chi-squared one may be infinite, but the likelihood ratio
    has a limit there. So has that of a sum of samples that are all 0.
    """
    if all(isinstance(law, Independent) for law in laws):
        features = enumerate(zip(*(law.parts for law in laws)))
        return np.stack([off_edges(parts, y[..., k]) for k, parts in features], axis=-1)
    if not isinstance(laws[0], Scalar) or laws[0].discrete:
        return y
    for end, inward in ((min(x.low for x in laws), 1), (max(x.high for x in laws), -1)):
        if math.isfinite(end) and (on_end := y == end).any():
            top = max(law.log_density(np.array([end], dtype=float))[0] for law in laws)
            if y.shape[1] > 1 or not math.isfinite(top):
                step = 1e-100 * min(spread for law in laws for _, spread in law.bulks())
                y = np.where(on_end, end + inward * max(step, math.ulp(end)), y)
    return y


def limits(laws: Sequence[Any], y: Floats) -> tuple[Bools, Floats]:
    """The observations with a value at which the densities have no ratio, and their likelihoods.

    At such a point some density is infinite, or all are 0. The log likelihoods are then their
    limits from nearby, up to a constant. A state whose density grows more slowly than another's
    has −inf, and those that grow alike keep their ratio.
    """
    features = [(laws, y)]
    if all(isinstance(law, Independent) for law in laws):
        features = [(parts, y[..., k]) for k, parts in enumerate(zip(*(x.parts for x in laws)))]
    found = [_singular_points(parts, values) for parts, values in features]
    rows = np.zeros(len(y), bool)
    for (_, values), points in zip(features, found):
        rows |= np.isin(values, list(points)).any(axis=1) if points else False
    level, growth = np.zeros((2, np.count_nonzero(rows), len(laws)))
    for (parts, values), points in zip(features, found) if rows.any() else ():
        values = values[rows]
        each = log_likelihoods(parts, values.ravel()).reshape(*values.shape, len(laws))
        for point, (near, rise) in points.items():
            each[values == point] = near
            growth += np.count_nonzero(values == point, axis=1)[:, None] * rise
        level += each.sum(axis=1)
    growth[level == -np.inf] = -np.inf
    fastest = growth.max(axis=1, keepdims=True, initial=-np.inf)
    return rows, np.where(growth >= fastest - _SAME_GROWTH, level, -np.inf)


def _singular_points(laws: Sequence[Any], values: Floats) -> dict[float, tuple[Floats, Floats]]:
    """For each such point among the values: the log densities very near it, and their growth."""
    if not isinstance(laws[0], Scalar) or laws[0].discrete:
        return {}
    ends = [knot for law in laws for knot in law.knots()]
    found = {}
    for point in np.unique(values[np.isin(values, ends)]).tolist() if ends else ():
        if not math.isfinite(max(law.log_density(np.array([point]))[0] for law in laws)):
            unit = max(1.0, min(spread for law in laws for _, spread in law.bulks()))
            offsets = unit * np.array([_NEAR, -_NEAR, _NEARER, -_NEARER])
            sides = np.array([law.shifted(-point).log_density(offsets) for law in laws]).T
            near, nearer = np.logaddexp(sides[::2], sides[1::2])
            found[point] = nearer, np.where(nearer > -np.inf, nearer - near, 0.0)
    return found
