"""Exact intervals for error rates that were counted on labelled rows."""

import numpy as np
lazy from scipy.special import betaincinv

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.performance import measures
from hyptest_cli.numerics.types import Floats

_TAIL = 0.025  # on each side of a 95% interval
_SAME_SHARE = 1e-12  # Tuned: far above rounding, and far below one row's share.


def clopper_pearson(k: int, n: int) -> list[float]:
    """The chances that neither binomial tail rejects, whose ends are beta quantiles."""
    low = betaincinv(k, n - k + 1, _TAIL) if k else 0.0
    return [float(low), float(betaincinv(k + 1, n - k, 1 - _TAIL)) if k < n else 1.0]


def rate_intervals(problem: Problem, counts: Floats) -> dict[str, list[float]]:
    """From counts as (decisions, states), for each rate that is a plain share of some rows.

    One that weights the states otherwise than the rows do is not binomial, and has no interval.
    Nor has one whose count is an average over a coin.
    """
    intervals = {}
    for name, (values, priors) in measures(problem).items():
        weights = priors.astype(float)
        among = counts * (weights > 0)
        if not name.startswith("p_") or not (n := among.sum()):
            continue
        k = float((values * among).sum())
        if k.is_integer() and np.allclose(among.sum(axis=0) / n, weights, _SAME_SHARE, 0):
            intervals[name] = clopper_pearson(int(k), round(n))
    return intervals
