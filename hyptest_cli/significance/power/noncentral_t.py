"""A quadrature rule for the power of a t-test, which is a tail of the noncentral t distribution.

The statistic is T = (Z + δ) / S, where Z is standard normal, δ is the noncentrality, and S² is an
independent χ² over its degrees of freedom. Given S, the chance that T exceeds a critical value c is
Φ(δ − cS). So the power and the type II error are each a normal probability averaged over S, with
positive terms only, and each keeps its relative accuracy. scipy's noncentral t gives NaN or loses
every digit at a small α or a large effect.
"""

import math

import numpy as np

from hyptest_cli.numerics.special.log_concave import gauss_legendre
from hyptest_cli.numerics.special.saddle_point import exp_remainder
from hyptest_cli.numerics.types import Floats

# Tuned: unit steps that cover the range in which a normal tail is a float, which ends near 38.5.
# They go further upward, because S is skewed to the right when df is small.
_UNIT_STEPS = np.arange(-40.0, 57.0)
# Derived: near S = 0 the density of log S falls as exp(df log S). These steps of df log S, a factor
# of e⁴ each, follow it down to e^−756, which is under the least float.
_LOWER_TAIL_STEP = -4
_LOWER_TAIL_PANELS = 189
# Tuned: values of cS from e^−1 to e^−29, under which Φ(δ − cS) has all but stopped changing.
_SMALL_PRODUCTS = np.exp(-np.arange(1.0, 30.0))
# Tuned: the Gauss-Legendre nodes in each panel, which trade accuracy against time.
_ORDER = 20


def scale_nodes(df: float, critical: float, shifts: list[float]) -> tuple[Floats, Floats]:
    """Values of S and weights that sum to 1, both of shape (nodes,). `shifts` has each test's δ.

    This is a composite Gauss-Legendre rule in u = log S, whose density is proportional to
    exp(−df (e^2u − 1 − 2u) / 2). It has no error estimate, and relies on the panels being narrow
    wherever either factor of the integrand changes. Callers turn numpy's warnings off.
    """
    edges = _panel_edges(df, critical, shifts)
    nodes, weights = gauss_legendre(_ORDER)
    widths = np.diff(edges)[:, None]
    log_scale = (edges[:-1, None] + widths * nodes).ravel()
    mass = (widths * weights).ravel() * np.exp(-df / 2 * exp_remainder(2 * log_scale))
    return np.exp(log_scale), mass / mass.sum()


def _panel_edges(df: float, critical: float, shifts: list[float]) -> Floats:
    """Ascending values of log S that resolve both its density and Φ(±δ − cS).

    A candidate with S ≤ 0 has a logarithm that is not finite, and is dropped.
    """
    bulk = np.log1p(_UNIT_STEPS / math.sqrt(2 * df))  # S has an sd of about 1 / √(2 df)
    lower_tail = _LOWER_TAIL_STEP / df * np.arange(1, _LOWER_TAIL_PANELS + 1)
    steps = [sign * shift + _UNIT_STEPS for shift in shifts for sign in (1, -1)]
    kink = (shifts[0] - shifts[-1]) / 2  # past this cS, two tests of equivalence cannot both reject
    products = np.concatenate([*steps, _SMALL_PRODUCTS, [kink]])
    low, high = min(bulk[np.isfinite(bulk)].min(), lower_tail[-1]), bulk[-1]
    edges = np.concatenate([bulk, lower_tail, np.log(products / critical)])
    return np.unique(edges[(edges >= low) & (edges <= high)])
