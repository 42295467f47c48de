"""Both tails of the gamma distribution, as logarithms with relative accuracy.

These are the regularized incomplete gamma functions. The smaller tail is computed, and the larger
is its complement. scipy's `gammainc` and `gammaincc` give it for moderate shapes and probabilities.
They cannot serve alone: they underflow far out, and from a shape of about a million the lower one
is wrong beyond 4.5 standard deviations. At a shape of 1e8 and 6 standard deviations, its logarithm
is off by 0.34 (scipy 1.18). In those cases the tail is integrated instead, over log x, in which the
density is log-concave for every shape.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammainc, gammaincc, gammaln

from hyptest_cli.numerics.elementwise import Value, everywhere
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.special.log_concave import log_tail_ratio
from hyptest_cli.numerics.special.saddle_point import exp_remainder, log_poisson
from hyptest_cli.numerics.types import Floats

# Tuned: well under the shapes at which scipy fails, and large enough that the density is nearly
# Gaussian, as the fixed quadrature rule needs near the mean.
_LARGE_SHAPE = 2e4
# Tuned: well above underflow, and far enough out that the tail is nearly exponential.
_FAR_TAIL = 1e-100
# Tuned: a little above where floats lose digits. Under it only log x is trusted, and the first term
# of the lower tail's series, x^a / Γ(a + 1), is exact to rounding.
_TINY_X = 1e-290


def log_gamma_density(shape: Value, x: Floats, log_x: Floats) -> Floats:
    """The log density at unit scale. `log_x` serves where x has underflowed."""
    if everywhere(shape >= 1):
        return log_poisson(shape - 1, x, log_x)
    direct = (shape - 1) * log_x - x - gammaln(shape)
    if everywhere(shape < 1):
        return direct
    return np.where(shape < 1, direct, log_poisson(shape - 1, x, log_x))


def log_gamma_tails(
    shape: ArrayLike, x: ArrayLike, log_x: ArrayLike | None = None
) -> tuple[Floats, Floats]:
    """log P(X ≤ x) and log P(X > x) at unit scale, for 0 ≤ x ≤ inf. The arguments broadcast.

    `log_x` serves where x has underflowed.
    """
    with np.errstate(all="ignore"):
        a, x = np.broadcast_arrays(np.asarray(shape, dtype=float), np.asarray(x, dtype=float))
        lower, upper = gammainc(a, x), gammaincc(a, x)
        lower_is_small, small = np.array(lower < upper), np.minimum(lower, upper)
        log_small = np.array(np.log(small))
        integrate = (small < _FAR_TAIL) | (a > _LARGE_SHAPE) | (x < _TINY_X)
        if integrate.any():
            integrate &= x < np.inf
            log_x = np.log(x) if log_x is None else np.broadcast_to(log_x, x.shape)
            lower_is_small[integrate] = x[integrate] < a[integrate]
            log_small[integrate] = _log_outer_tail(a[integrate], x[integrate], log_x[integrate])
        log_large = log_complement(log_small)
        log_lower = np.where(lower_is_small, log_small, log_large)
        return log_lower, np.where(lower_is_small, log_large, log_small)


def _log_outer_tail(a: Floats, x: Floats, log_x: Floats) -> Floats:
    """The log of the tail on the side of x away from the mean a. All arrays are (points,).

    The density of log X at log x is x^a e^−x / Γ(a), which is a times a Poisson probability. A step
    s outward lowers its logarithm by |x − a| s + x R(±s), where R is `exp_remainder`.
    """
    outward = np.where(x < a, -1.0, 1.0)[:, None]
    log_ratio = log_tail_ratio(np.abs(x - a), x, lambda s: x[:, None] * exp_remainder(outward * s))
    log_tail = np.log(a) + log_poisson(a, x, log_x) + log_ratio
    return np.where(x < _TINY_X, a * log_x - gammaln(a + 1), log_tail)
