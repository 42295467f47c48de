"""Student's t for the t-test: its density, upper tail and quantile, for df ≥ 1.

The tail is a hypergeometric function, summed as a series for t < 2 and as a continued fraction from
there on. Its logarithm is good to about 1e-14 of its size against mpmath, for df up to 1e14.

The `student_t` family computes the same tail separately, from the incomplete beta function. Neither
can do the other's work. The family's needs scipy, whose import (some 150 ms) a t-test on summaries
must not pay, and it is ten times slower on 100,000 points. This one is 4 to 16 times slower on
arrays of 10 to 100 points, and the search for a threshold evaluates many small arrays. Its series
also takes of the order of 1 / df terms, and the family allows a df down to 1e-6.
"""

import math

lazy import numpy as np

from hyptest_cli.numerics.elementwise import (
    Value,
    anywhere,
    exp,
    is_array,
    log,
    log1p,
    maximum,
    minimum,
    sqrt,
)
from hyptest_cli.numerics.search.roots import Bracket, find_root
from hyptest_cli.numerics.special import normal

# Tuned: the series serves under this t, and the continued fraction from it on. The series loses
# digits as t grows (a factor of at most 22 here), and the fraction needs more levels as t shrinks.
_SERIES_BELOW = 2.0
# Derived: the series sums to 1 or more, so a term under this is lost in rounding.
_NEGLIGIBLE_TERM = 1e-17
# Tuned: testing a whole array for convergence has a cost, so it is done once in this many terms.
_TERMS_PER_CHECK = 4
# Tuned: the continued fraction has about _LEAST_DEPTH + _DEPTH_SCALE / t² pairs of levels. The
# tests compare the result with mpmath.
_LEAST_DEPTH = 12
_DEPTH_SCALE = 240
# Derived: from an argument of 20, the first term left out of the series for a ratio of gamma
# functions is 3e-15.
_STIRLING_SHIFT = 20
# Tuned: arrays of this many elements stay in the processor's cache through a series.
_BLOCK = 8192
# Derived: this times a t under 2, or over a larger t, fits in a byte, and bytes sort in one pass.
_GRADES = 100
# Tuned: the share by which the bounds on a quantile are widened, so that rounding cannot put the
# root outside them.
_BOUND_MARGIN = 0.1
# Derived: a log tail this near its target is as near as rounding allows.
_LOG_TAIL_TOLERANCE = 1e-16


def _log_density_at_zero(df: Value) -> Value:
    """log(Γ(a + 1/2) / (Γ(a) √(π df))), where a = df / 2.

    A difference of two log gammas would cancel at a large df. So the ratio comes from its own
    asymptotic series at a shifted argument, and Γ(a + 1) = a Γ(a) brings it back to a.
    """
    a, product = df / 2, 1.0
    for step in range(_STIRLING_SHIFT):
        shifted = a + step
        product = product * (shifted / (shifted + 0.5))
    r = 1 / (a + _STIRLING_SHIFT)
    series = r * (-1 / 8 + r * r * (1 / 192 + r * r * (-1 / 640 + r * r * 17 / 14336)))
    return series + log(product * sqrt(1 + _STIRLING_SHIFT / a)) - normal.LOG_ROOT_TAU


def log_density(t: Value, df: Value) -> Value:
    """The log density, with log(1 + t² / df) arranged so that t² cannot overflow."""
    ratio = abs(t) / sqrt(df)
    large = maximum(ratio, 1.0)
    log_base = 2 * log(large) + log1p((minimum(ratio, 1.0) / large) ** 2)
    return _log_density_at_zero(df) - (df + 1) / 2 * log_base


def _log_sf_by_fraction(t: Value, df: Value) -> Value:
    """The log of P(T > t) = f(t) (t / df + 1 / t) ₂F₁(1/2, 1; df/2 + 1; −df / t²), for density f.

    Gauss's continued fraction for ₂F₁ is evaluated from its deepest level up. All its terms are
    positive, so nothing cancels.
    """
    a, w, fraction = df / 2, df / t / t, 1.0
    least_t = t.min() if is_array(t) else t
    depth = _LEAST_DEPTH + int(_DEPTH_SCALE / least_t / least_t)
    for n in range(depth, -1, -1):
        a_n, a_2n = a + n, a + 2 * n
        shared = a_2n + 1
        even = (n + 1) * (a_n + 0.5) / (shared * (a_2n + 2))
        odd = (n + 0.5) * a_n / (a_2n * shared)
        fraction = 1 + odd * w / (1 + even * w / fraction)
    return log_density(t, df) + log((t / df + 1 / t) / fraction)


def _log_sf_by_series(t: Value, df: Value) -> Value:
    """The log of P(T > t) = 1/2 − t f(t) ₂F₁((df + 1)/2, 1; 3/2; y), with y = t² / (df + t²)."""
    y = t * t / (df + t * t)
    term, total, n = 1.0, 0.0, 0
    numerator = y * (df + 1) / 2  # of the ratio of term n + 1 to term n
    while anywhere(term > _NEGLIGIBLE_TERM):
        for _ in range(_TERMS_PER_CHECK):
            total += term
            term *= numerator * (1 / (1.5 + n))
            numerator = numerator + y
            n += 1
    return log(0.5 - exp(log_density(t, df)) * t * total)


def log_sf(t: Value, df: Value) -> Value:
    """log P(T > t) for t ≥ 0. If t has the shape (tests,), df may have it too."""
    if is_array(t):
        return _log_sf_of_array(t, df)
    if t == math.inf:
        return -math.inf
    return _log_sf_by_series(t, df) if t < _SERIES_BELOW else _log_sf_by_fraction(t, df)


def _log_sf_of_array(t: Value, df: Value) -> Value:
    log_tails, df = np.full(len(t), -np.inf), np.broadcast_to(df, len(t))
    central = np.flatnonzero(t < _SERIES_BELOW)
    outer = np.flatnonzero((t >= _SERIES_BELOW) & (t < np.inf))
    # A block takes as many terms as its slowest element, so elements of like t go together.
    central = central[(t[central] * _GRADES).astype(np.uint8).argsort(kind="stable")]
    outer = outer[(_GRADES / t[outer]).astype(np.uint8).argsort(kind="stable")]
    for method, rows in [(_log_sf_by_series, central), (_log_sf_by_fraction, outer)]:
        for start in range(0, len(rows), _BLOCK):
            block = rows[start : start + _BLOCK]
            log_tails[block] = method(t[block], df[block])
    return log_tails


def isf(p: float, df: float) -> float:
    """The t with P(T > t) = p, for p ≥ 1e-300.

    It is found as a root between the quantiles of the normal and the Cauchy.
    """
    if p == 0.5:
        return 0.0
    if p > 0.5:
        return -isf(1 - p, df)

    def excess(t: float) -> float:
        return log_sf(t, df) - math.log(p)

    low = (1 - _BOUND_MARGIN) * normal.isf(p)
    high = (1 + _BOUND_MARGIN) / math.tan(math.pi * p)
    return find_root(excess, Bracket(low, excess(low), high, excess(high)), _LOG_TAIL_TOLERANCE)
