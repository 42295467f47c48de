"""Both tails of the beta distribution, as logarithms with relative accuracy.

These are the regularized incomplete beta function and its complement. The smaller tail is computed,
and the larger is 1 minus that. scipy's `betainc` and `betaincc` give it for moderate shapes and
probabilities. They cannot serve alone: they underflow far out, and they lose digits and speed when
both shapes are large. With both at 1e12, `betainc` is off by up to 1e-3 of the tail (scipy 1.18).
In those cases the tail is integrated instead, over the log odds, in which the density is log-
concave for all shapes.

Throughout, a and b are the shapes, and y is 1 − x.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincc

from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.special.log_concave import log_tail_ratio
from hyptest_cli.numerics.special.saddle_point import exp_remainder, log_binomial
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: with both shapes above this the density is nearly Gaussian, as the fixed quadrature rule
# needs near the mean. Below it, scipy keeps its digits.
_LARGE_SHAPE = 2e4
# Tuned: well above underflow, and far enough out that the tail is nearly exponential.
_FAR_TAIL = 1e-100
# Derived: from this b on, bX is gamma to rounding, so the tails depend on b and x only through bx.
# A larger b is brought down to it, because scipy can give NaN at 1e200.
_GAMMA_LIMIT = 1e50


def log_beta_kernel(a: ArrayLike, b: ArrayLike, x: ArrayLike, complement: ArrayLike) -> Floats:
    """log(x^a (1 − x)^b / B(a, b)): the density of the log odds."""
    product_over_sum = np.minimum(a, b) * (np.maximum(a, b) / np.add(a, b))  # cannot underflow
    return np.log(product_over_sum) + log_binomial(a, b, x, complement)


def log_beta_tails(
    a: ArrayLike, b: ArrayLike, x: ArrayLike, complement: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    """log P(X ≤ x) and log P(X > x), for 0 ≤ x ≤ 1. The arguments broadcast.

    `complement` is 1 − x, for a caller who knows it better than the subtraction does.
    """
    with np.errstate(all="ignore"):
        given = (a, b, x, 1.0 - np.asarray(x, float) if complement is None else complement)
        a, b, x, y = np.broadcast_arrays(*(np.asarray(value, dtype=float) for value in given))
        # 1 − X is Beta(b, a). Work with whichever of x and y is smaller, as it has more digits.
        mirrored = x > y
        a, b, x, y = np.where(mirrored, (b, a, y, x), (a, b, x, y))
        lower_is_small, log_small = _smaller_tail(a.ravel(), b.ravel(), x.ravel(), y.ravel())
        lower_is_small = lower_is_small.reshape(mirrored.shape) != mirrored
        log_small = log_small.reshape(mirrored.shape)
        log_large = log_complement(log_small)
        log_lower = np.where(lower_is_small, log_small, log_large)
        return log_lower, np.where(lower_is_small, log_large, log_small)


def _smaller_tail(a: Floats, b: Floats, x: Floats, y: Floats) -> tuple[Bools, Floats]:
    """Whether the smaller tail is the lower, and its logarithm, for x ≤ 1/2."""
    large = np.minimum(a, b) > _LARGE_SHAPE
    lower, upper = np.zeros((2, len(x)))  # large shapes keep these zeros, and so are integrated
    held_b = np.minimum(b, _GAMMA_LIMIT)
    held_x = np.minimum(x * (b / held_b), 0.5)
    betainc(a, held_b, held_x, out=lower, where=~large)
    betaincc(a, held_b, held_x, out=upper, where=~large)
    lower_is_small, small = lower < upper, np.minimum(lower, upper)
    lower_is_small[x == 0] = True
    log_small = np.log(small)
    integrate = (small < _FAR_TAIL) & (x > 0)
    if integrate.any():
        a, b, x, y = a[integrate], b[integrate], x[integrate], y[integrate]
        lower_is_small[integrate] = a * y > b * x
        log_small[integrate] = _log_outer_tail(a, b, x, y)
    return lower_is_small, log_small


def _log_outer_tail(a: Floats, b: Floats, x: Floats, y: Floats) -> Floats:
    """The log of the tail on the side of x away from the mean. All arrays are (points,).

    A step u in the log odds changes the log of their density by
    (ay − bx) u − (a + b) log(1 + x R(yu) + y R(−xu)), where R is `exp_remainder`. The terms inside
    the logarithm are positive, so they do not cancel however large the shapes are.
    """
    n, slope = a + b, a * y - b * x
    outward = np.where(slope > 0, -1.0, 1.0)
    y_rate, x_rate = (outward * y)[:, None], (-outward * x)[:, None]

    def remainder(s: Floats) -> Floats:
        excess = x[:, None] * exp_remainder(y_rate * s) + y[:, None] * exp_remainder(x_rate * s)
        return n[:, None] * np.log1p(excess)

    return log_beta_kernel(a, b, x, y) + log_tail_ratio(np.abs(slope), n * x * y, remainder)
