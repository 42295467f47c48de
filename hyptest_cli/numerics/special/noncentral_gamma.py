"""The noncentral gamma distribution: Gamma(a + J) at unit scale, where J is Poisson(μ).

Twice such a variable is chi-square with 2a degrees of freedom and noncentrality 2μ. This module has
the density, and `noncentral_tails.py` the tails. scipy's `ncx2` fails far out.

The density is the central one times e^−μ ₀F₁(; a; μx). That hypergeometric function is a scaled
Bessel function: with `root` = √(μx) and `order` = a − 1, it is Γ(a) root^−order I_order(2 root).
It comes from its power series for a small root, from scipy's Bessel function for a moderate one,
and from Debye's uniform asymptotic expansion when the order or the root is large.

Arrays have the shape (points,), a and μ may be numbers or arrays, and `log_x` serves where x has
underflowed. Callers turn numpy's warnings off.
"""

import math

import numpy as np
from scipy.special import gammaln, i0e, ive

from hyptest_cli.numerics.elementwise import Value, at, equals, everywhere
from hyptest_cli.numerics.special.gamma import log_gamma_density
from hyptest_cli.numerics.special.saddle_point import deviance, log_peak
from hyptest_cli.numerics.types import Floats

# Derived: for root² < a, the k-th term of the power series is under 1 / k!, and 1 / 19! is 8e-18.
_SERIES_TERMS = 18
# Derived: from this value of hypot(order, 2 root), five terms of Debye's expansion leave an error
# near 1e-12.
_DEBYE_FROM = 200.0
_DEBYE = np.array(  # Debye's polynomials u_k(p) / p^k, in ascending powers of p²
    [
        np.array([3, -5, 0, 0, 0]) / 24,
        np.array([81, -462, 385, 0, 0]) / 1152,
        np.array([30375, -369603, 765765, -425425, 0]) / 414720,
        np.array([4465125, -94121676, 349922430, -446185740, 185910725]) / 39813120,
    ]
)


def log_noncentral_density(a: Value, mu: Value, x: Floats, log_x: Floats) -> Floats:
    """The log density.

    In Debye's range, the logs of the central density, e^−μ and ₀F₁ are large and would cancel. They
    are regrouped there as two deviances from the likeliest count, which do not.
    """
    root = np.sqrt(mu) * np.sqrt(x)
    large = np.hypot(a - 1, 2 * root) > _DEBYE_FROM
    result = log_gamma_density(a, x, log_x) - mu
    result[~large] += _log_moderate_hyp0f1(at(a, ~large), root[~large])
    if large.any():
        order, mu = at(a, large) - 1, at(mu, large)
        j, log_factor = _debye(order, root[large])
        result[large] = log_factor - deviance(j, mu) - deviance(j + order, x[large], log_x[large])
    return np.where(x == np.inf, -np.inf, result)


def log_hyp0f1(a: float, root: Floats) -> Floats:
    """log ₀F₁(; a; root²). With root² = μx, the density is the central one times e^−μ ₀F₁."""
    order = a - 1
    large = np.hypot(order, 2 * root) > _DEBYE_FROM
    result = np.empty(root.shape)
    result[~large] = _log_moderate_hyp0f1(a, root[~large])
    j, log_factor = _debye(order, root[large])
    if order > 1:  # log Γ(a) may be large, so its leading terms are cancelled by hand
        log_factor -= order * np.log1p(j / order) + log_peak(order)
    else:
        log_factor += math.lgamma(a) + order * (1 - np.log(j + order))
    result[large] = 2 * j + log_factor
    return result


def likeliest_count(order: Value, root: Floats) -> Floats:
    """The j ≥ 0 with j (j + order) = root², near which the Bessel series has its largest term."""
    return root * (root / (order / 2 + np.hypot(order / 2, root)))


def _debye(order: Value, root: Floats) -> tuple[Floats, Floats]:
    """The likeliest count j, and the log of the factor F in Debye's expansion.

    The expansion is I_order(2 root) = F e^r (root / (j + order))^order, where r = 2j + order is
    hypot(order, 2 root), and F = (1 + Σ u_k(p) / order^k) / √(2πr) with p = order / r.
    """
    radius = np.hypot(order, 2 * root)
    polynomials = np.vander((order / radius) ** 2, 5, increasing=True) @ _DEBYE.T
    series = (polynomials * np.vander(1 / radius, 5, increasing=True)[:, 1:]).sum(axis=1)
    log_factor = np.log1p(series) - 0.5 * (math.log(math.tau) + np.log(radius))
    return likeliest_count(order, root), log_factor


def _log_moderate_hyp0f1(a: Value, root: Floats) -> Floats:
    """log ₀F₁(; a; root²) short of Debye's range. scipy's Bessel functions are scaled by e^−z."""
    small = root * root < a
    result = np.empty(root.shape)
    k = np.arange(_SERIES_TERMS)
    term_ratios = root[small, None] ** 2 / ((np.reshape(at(a, small), (-1, 1)) + k) * (k + 1))
    result[small] = np.log1p(term_ratios.cumprod(axis=1).sum(axis=1))
    a, z = at(a, ~small), 2 * root[~small]
    if equals(a, 1):
        bessel = i0e(z)
    elif everywhere(a >= 1):
        bessel = ive(a - 1, z)
    else:  # by the recurrence, because a − 1 would round a small a away
        bessel = 2 * a / z * ive(a, z) + ive(a + 1, z)
    result[~small] = np.log(bessel) + z + gammaln(a) - (a - 1) * np.log(z / 2)
    return result
