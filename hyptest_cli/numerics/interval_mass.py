"""The probability of an interval, with relative accuracy however narrow or far out it is.

It is a difference of two lower tails or of two upper tails, whichever pair is smaller. For a narrow
interval that difference cancels, so the mass is found from the density instead: summed over a short
run of counts, and otherwise integrated by Gauss-Legendre rules of two orders. The integral is used
only if the two agree to within the estimated error of the difference. Where they do not, as at a
pole or a corner of the density, the difference stands.
"""

from collections.abc import Callable

import numpy as np

from hyptest_cli.numerics.logspace import log_difference, log_sum
from hyptest_cli.numerics.special.log_concave import gauss_legendre
from hyptest_cli.numerics.types import Floats, Ints

type LogDensity = Callable[[Floats], Floats]

# Tuned: a difference this much smaller than its terms has lost two digits, and is recomputed.
_LOG_CANCELLED = np.log(1e-2)
# Tuned: a narrow interval of more counts than this is smooth enough to integrate, and slow to sum.
_MOST_TERMS = 4096
# Tuned: the orders of the two rules. Few nodes suffice, as the interval holds little of its tail.
_COARSE_ORDER, _FINE_ORDER = 6, 12
# Tuned: the relative error assumed in a tail. Cancellation multiplies it by tail / mass, a factor
# whose logarithm is capped so that a difference of 0 does not make any integral acceptable.
_TAIL_ERROR = 1e-12
_MOST_LOG_CANCELLATION = 20.0
# Tuned: the rounding allowed in a log mass, relative to its size. It matters far out in a tail.
_LOG_ROUNDING = 1e-14


def log_interval_mass(
    edges: Floats,
    log_cdf: Floats,
    log_sf: Floats,
    log_density: LogDensity,
    discrete: bool,
) -> Floats:
    """log P(edges[k] < Y ≤ edges[k + 1]), given both tails at each edge.

    The three arrays have the shape (intervals + 1,). If `discrete`, the edges are whole numbers.
    """
    use_lower = log_cdf[1:] < log_sf[:-1]
    larger_tail = np.where(use_lower, log_cdf[1:], log_sf[:-1])
    smaller_tail = np.where(use_lower, log_cdf[:-1], log_sf[1:])
    mass = log_difference(larger_tail, smaller_tail)
    narrow = np.flatnonzero((mass < larger_tail + _LOG_CANCELLED) & (edges[:-1] < edges[1:]))
    if not len(narrow):
        return mass

    low, width = edges[narrow], np.diff(edges)[narrow]
    if discrete:
        few = width <= _MOST_TERMS
        mass[narrow[few]] = _log_run_sums(log_density, low[few] + 1, width[few].astype(np.intp))
        # The rest are integrated, with the continuity correction of half a count.
        narrow, low, width = narrow[~few], low[~few] + 0.5, width[~few]
        log_density = interpolated(log_density)

    coarse = _log_integrals(log_density, low, width, _COARSE_ORDER)
    fine = _log_integrals(log_density, low, width, _FINE_ORDER)
    cancellation = np.exp(np.minimum(larger_tail - mass, _MOST_LOG_CANCELLATION))[narrow]
    agreed = np.abs(coarse - fine) < _TAIL_ERROR * cancellation + _LOG_ROUNDING * np.abs(fine)
    mass[narrow[agreed]] = fine[agreed]
    return mass


def interpolated(log_probability: LogDensity) -> LogDensity:
    """A count's log probability, joined by straight lines between the whole numbers."""

    def between(y: Floats) -> Floats:
        whole = np.floor(y)
        here, after = log_probability(whole), log_probability(whole + 1)
        return np.where(np.isfinite(here + after), here + (y - whole) * (after - here), here)

    return between


def _log_run_sums(log_probability: LogDensity, first: Floats, lengths: Ints) -> Floats:
    """The log of the total probability of each run of consecutive counts."""
    starts = np.cumsum(lengths) - lengths
    counts = np.repeat(first, lengths) + (np.arange(lengths.sum()) - np.repeat(starts, lengths))
    return np.logaddexp.reduceat(log_probability(counts), starts)


def _log_integrals(log_density: LogDensity, low: Floats, width: Floats, order: int) -> Floats:
    """The log of the density's integral over each interval, by one Gauss-Legendre rule."""
    nodes, weights = gauss_legendre(order)
    values = log_density((low[:, None] + width[:, None] * nodes).ravel()).reshape(-1, order)
    return log_sum(values + np.log(weights), axis=1) + np.log(width)
