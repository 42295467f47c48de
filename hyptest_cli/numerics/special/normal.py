"""The standard normal's upper tail and its inverse, for single numbers.

scipy has both, but importing it takes some 150 ms, where starting Python takes 8 ms. These need
only the standard library, so that a z-test on summaries imports no numpy or scipy.
"""

import math

lazy import numpy as np

from hyptest_cli.numerics.types import Floats

LOG_ROOT_TAU = 0.5 * math.log(math.tau)

# Tuned: erfc underflows near z = 37.5. From this z on, a continued fraction of this depth is exact
# to rounding, and serves instead.
_FAR_Z = 30
_FRACTION_DEPTH = 8
# Derived: Newton's error is about the square of its last step, so after this one it is rounding.
_LAST_STEP = 1e-10
# Tuned: a guard against an endless search.
_MOST_STEPS = 50


def log_sf(z: float) -> float:
    """log P(Z > z), also where the probability is below the range of floats."""
    if z < 0:
        return math.log1p(-0.5 * math.erfc(-z / math.sqrt(2)))
    if z < _FAR_Z:
        return math.log(0.5 * math.erfc(z / math.sqrt(2)))
    return -0.5 * z * z - LOG_ROOT_TAU - math.log(_hazard(z))


def log_sf_of_many(z: Floats) -> Floats:
    """`log_sf` of each. Only those near 0 are taken one at a time, since numpy has no erfc."""
    size = np.abs(z).clip(min=_FAR_Z)
    log_small = -0.5 * size * size - LOG_ROOT_TAU - np.log(_hazard(size))
    result = np.where(z < 0, -np.exp(log_small), log_small)
    near = np.abs(z) < _FAR_Z
    result[near] = list(map(log_sf, z[near].tolist()))
    return result


def _hazard[Z: (float, Floats)](z: Z) -> Z:
    """The density over the upper tail for a large z, by Laplace's continued fraction."""
    value = z
    for k in range(_FRACTION_DEPTH, 0, -1):
        value = z + k / value
    return value


def isf(p: float) -> float:
    """The z with P(Z > z) = p, for 0 < p < 1.

    It is found by Newton's method on `log_sf`. The start lies above the root, because
    P(Z > z) < exp(−z²/2), and `log_sf` is concave, so the steps descend without overshooting.
    """
    if p == 0.5:
        return 0.0
    if p > 0.5:
        return -isf(1 - p)
    target = math.log(p)
    z = math.sqrt(-2 * target)
    for _ in range(_MOST_STEPS):
        log_tail = log_sf(z)
        step = (log_tail - target) * math.exp(log_tail + 0.5 * z * z + LOG_ROOT_TAU)
        z += step
        if abs(step) < _LAST_STEP:
            break
    return z
