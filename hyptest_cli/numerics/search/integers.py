"""The least integer at which a condition holds, given that it then holds at all larger ones.

The method is exponential (galloping) search: lengthen the step until the condition changes, then
bisect. The condition is always false at `below` and true at `above`, and the search ends when they
are neighbours. So the work grows with the logarithm of the distance to the answer, not with the
range. If the condition is not monotone, the result is still a point at which it turns true, but
perhaps not the first.
"""

from collections.abc import Callable

lazy import numpy as np

from hyptest_cli.numerics.types import Bools, Floats, Ints


def least_integer(holds: Callable[[int], bool], low: int, high: int, growth: int = 2) -> int | None:
    """The least n in [low, high] with `holds(n)`, or None if it does not hold even at `high`.

    The search starts at `low`, and multiplies its distance from low − 1 by `growth` at each step.
    """
    origin = low - 1
    below, above = origin, low
    while not holds(above):
        if above >= high:
            return None
        below, above = above, min(origin + growth * (above - origin), high)
    while above - below > 1:
        middle = (below + above) // 2
        if holds(middle):
            above = middle
        else:
            below = middle
    return above


def least_integers(
    holds: Callable[[Ints, Floats], Bools], guess: Floats, low: Floats, high: Floats
) -> Floats:
    """Many searches at once: for each row the least k in [low, high] that holds, or high + 1.

    All arrays have the shape (rows,), and the integers are held as floats. `holds(rows, k)` judges
    one k for each of the rows that are still unsettled. Each search starts at its `guess` and moves
    either way in doubling steps, but never past the middle of what remains.
    """
    below, above = low - 1, high + 1
    trial, step = np.clip(np.round(guess), low, high), 1.0
    rows = np.flatnonzero(low <= high)
    while len(rows):
        tried = trial[rows]
        held = holds(rows, tried)
        above[rows[held]] = tried[held]
        below[rows[~held]] = tried[~held]
        middle = np.floor((below[rows] + above[rows]) / 2)
        downward, upward = np.maximum(tried - step, middle), np.minimum(tried + step, middle)
        trial[rows] = np.where(held, downward, upward)
        rows = rows[above[rows] - below[rows] > 1]
        step *= 2
    return above
