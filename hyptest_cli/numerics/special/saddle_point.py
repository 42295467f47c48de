"""Poisson and binomial log probabilities in the saddle-point form of Loader (2000).

The textbook form, k log(mean) − mean − log k!, subtracts terms of size k log k to leave a result of
size log k, and so loses digits as k grows. Here it is split in two, neither of which cancels: the
log probability of k at a mean of k (`log_peak`), less a term for the distance of the mean from k
(`deviance`). A count of a billion is then as accurate as a count of ten.

The counts need not be whole, which makes these the gamma and beta densities too. All arguments
broadcast. Callers turn numpy's warnings off.
"""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from hyptest_cli.numerics.types import Floats

# Derived: at this |s|, the first term left out of the series for e^s − 1 − s is 3e-15 of the sum,
# and the direct subtraction, which serves beyond it, loses two digits.
_SERIES_BELOW = 0.02
# Derived: from this k, the first term left out of Stirling's series, 1 / (1188 k⁹), is 2e-16.
_STIRLING_FROM = 25
# Tuned: the direct form of the deviance cancels when mean / k is near 1. It is avoided while that
# ratio is within this distance of 2, which is from 0.2 to 3.8.
_NEAR_RATIO_RADIUS = 1.8


def exp_remainder(s: Floats) -> Floats:
    """e^s − 1 − s, with relative accuracy near zero."""
    series = s * s * (1 / 2 + s * (1 / 6 + s * (1 / 24 + s * (1 / 120 + s * (1 / 720 + s / 5040)))))
    return np.where(np.abs(s) < _SERIES_BELOW, series, np.expm1(s) - s)


def log_peak(k: ArrayLike) -> Floats:
    """log(k^k e^−k / k!): the Poisson probability of k when the mean is k too.

    For a large k this is −log √(2πk), less the error of Stirling's formula for log k!.
    """
    k = np.asarray(k, dtype=float)
    log_k = np.log(k + (k == 0))  # so that 0 log 0 is 0
    r = 1 / (k * k)
    stirling_error = (1 / 12 - r * (1 / 360 - r * (1 / 1260 - r / 1680))) / k
    direct = k * log_k - k - gammaln(k + 1)
    asymptotic = -0.5 * (math.log(math.tau) + log_k) - stirling_error
    return np.where(k < _STIRLING_FROM, direct, asymptotic)


def deviance(k: ArrayLike, mean: ArrayLike, log_mean: ArrayLike | None = None) -> Floats:
    """k log(k / mean) + mean − k, which is half the Poisson deviance of k from the mean.

    Near mean = k it is computed as k R(log(mean / k)), where R is `exp_remainder`. `log_mean`
    serves where the mean has underflowed.
    """
    k, mean = np.asarray(k, dtype=float), np.asarray(mean, dtype=float)
    excess = (mean - k) / k
    direct = mean - k - k * ((np.log(mean) if log_mean is None else log_mean) - np.log(k))
    value = np.where(
        np.abs(excess - 1) < _NEAR_RATIO_RADIUS, k * exp_remainder(np.log1p(excess)), direct
    )
    return np.where((k == 0) | (mean == np.inf), mean, value)


def log_poisson(k: ArrayLike, mean: ArrayLike, log_mean: ArrayLike | None = None) -> Floats:
    """log(mean^k e^−mean / k!), for k ≥ 0 and mean ≥ 0."""
    return log_peak(k) - deviance(k, mean, log_mean)


def log_binomial(successes: ArrayLike, failures: ArrayLike, p: ArrayLike, q: ArrayLike) -> Floats:
    """The log probability of so many successes and failures, where q = 1 − p.

    Two independent Poisson counts with means np and nq are binomial given that their total is n.
    So this is the product of their probabilities, over the probability of that total.
    """
    n = np.add(successes, failures, dtype=float)
    n, p, q = np.asarray(n, float), np.asarray(p, float), np.asarray(q, float)
    log_n = np.log(n)
    return (
        log_poisson(successes, n * p, log_n + np.log(p))
        + log_poisson(failures, n * q, log_n + np.log(q))
        - log_peak(n)
    )
