"""The values in its ranges at which a state does worst under a rule.

The loss is evaluated on a lattice, and at and between the values that the rule was made for, since
a rule does worst in the gaps between those. Each local maximum is then climbed by a compass search,
whose step is halved whenever no neighbour is higher. The loss is a logarithm, so a narrow peak
still shows as a local maximum between distant points. The search is not a proof.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

# Tuned: points along each range, for a state with one range and with two.
_LATTICE = {1: 33, 2: 13}
_MOST_CLIMBS = 12  # Tuned: the highest local maxima that are climbed
# Derived: a step stops when neither side differs by more than this, which is a thousandth of the
# stated accuracy, or when it is this small a share of the range.
_FLAT, _LEAST_STEP = 1e-9, 1e-12
_PROBE = 1e-4  # Tuned: of a step, how far inside an end it is checked that the loss still rises

type Place = tuple[float, ...]  # a share of each range


class Peak(NamedTuple):
    loss: float
    place: Place


def peaks(loss: Callable[[Place], float], known: Sequence[Place]) -> list[Peak]:
    """The local maxima above all of `known`, the highest first; then the highest of `known`."""
    loss, dimensions = cache(loss), len(known[0])
    if not dimensions:
        return [Peak(loss(()), ())]
    axes = []
    for values in map(sorted, zip(*known)):
        gaps = [(low + high) / 2 for low, high in pairwise(values)]
        extra = [*values, *gaps] if dimensions == 1 else []
        axes.append(np.unique([*np.linspace(0, 1, _LATTICE[dimensions]), *extra]))
    losses = np.reshape(
        [loss(place) for place in product(*map(np.ndarray.tolist, axes))], [*map(len, axes)]
    )
    padded, is_peak = np.pad(losses, 1, constant_values=-np.inf), losses > -np.inf
    for axis, shift in product(range(dimensions), (-1, 1)):
        neighbours = np.roll(padded, shift, axis)[(slice(1, -1),) * dimensions]
        is_peak &= losses > neighbours if shift > 0 else losses >= neighbours
    starts = sorted(np.argwhere(is_peak).tolist(), key=lambda index: -losses[tuple(index)])
    found = [Peak(loss(place), place) for place in known]
    best_known = max(found, key=lambda peak: peak.loss)
    for index in starts[:_MOST_CLIMBS]:
        place = tuple(float(axis[k]) for axis, k in zip(axes, index))
        step = max(np.diff(axis[max(k - 1, 0) : k + 2]).max() for axis, k in zip(axes, index))
        found.append(_climb(loss, place, float(step) / 2))
    higher = [peak for peak in found[len(known) :] if peak.loss > best_known.loss + _FLAT / 1000]
    return [*sorted(higher, reverse=True), best_known]


def _climb(loss: Callable[[Place], float], place: Place, step: float) -> Peak:
    def around(step: float) -> list[Peak]:
        moves = product(*({max(x - step, 0.0), x, min(x + step, 1.0)} for x in place))
        return [Peak(loss(move), move) for move in moves]

    is_corner = all(x in (0.0, 1.0) for x in place)
    if is_corner and all(max(around(s)).loss <= loss(place) for s in (step, _PROBE * step)):
        return Peak(loss(place), place)
    while step > _LEAST_STEP:
        near = around(step)
        best = max(near)
        if not best.loss - min(near).loss > _FLAT:
            break
        if best.loss > loss(place):
            place = best.place
        else:
            step /= 2
    return Peak(loss(place), place)
