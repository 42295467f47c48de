"""The beta-binomial distribution."""

import math
from functools import cached_property

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.families._count import Count, binomial_draws
from hyptest_cli.distributions.families.beta import Beta
from hyptest_cli.distributions.parameters import trials
from hyptest_cli.numerics.elementwise import Value, sqrt
from hyptest_cli.numerics.special.beta import log_beta_kernel, log_beta_tails
from hyptest_cli.numerics.special.saddle_point import log_binomial
from hyptest_cli.numerics.tolerances import HUGE, TINY
from hyptest_cli.numerics.types import Floats

MOST_TRIALS = 5_000_000  # Tuned: for time and memory, as the tails are sums over every count.
# Tuned: counts between exact evaluations. A longer run is cheaper, and gathers more rounding.
_BLOCK = 128
_MOST_ENTRIES = 2**18  # Tuned: for memory, the entries of a batch's tables that are held at once.


class BetaBinomial(Count):
    """The successes in n trials whose probability is drawn once from beta(a, b).

    P(y) = C(n, y) B(y + a, n − y + b) / B(a, b).
    """

    def __init__(self, *, n: Value, a: Value, b: Value) -> None:
        self.n = self.high = trials("n", n, MOST_TRIALS)
        self.prior = Beta(a=a, b=b)
        self.a, self.b = self.prior.a, self.prior.b
        sd = self.prior.spread * sqrt(self.n) * sqrt(self.n + self.a + self.b)
        self._set_moments(self.n * self.prior.centre, sd)

    def _log_density(self, y: Floats) -> Floats:
        return _log_probability(y, self.n, self.a, self.b)

    @cached_property
    def _cumulative(self) -> tuple[Floats, Floats]:
        return _cumulative(int(self.n), self.a, self.b)

    def _log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        if self.is_batch:
            lower, upper = _batch_tails(*np.broadcast_arrays(y, self.n, self.a, self.b))
        else:
            at_most_k, at_least_k = self._cumulative
            k = y.astype(np.intp)
            lower, upper = at_most_k[0, k], at_least_k[0, k + 1]
        return np.minimum(lower, 0.0), np.minimum(upper, 0.0)

    def draw(self, rng: Generator, count: int) -> Floats:
        return binomial_draws(rng, self.n, self.prior.draw(rng, count), count)

    def describe(self) -> str:
        return f"beta_binomial(n {self.n:.0f}, a {self.a:.10g}, b {self.b:.10g})"


def _log_probability(y: Floats, n: Value, a: Value, b: Value) -> Floats:
    """By Bayes' rule, P(y) is likelihood × prior / posterior, at any probability p.

    The posterior mean is taken as p. All three factors have saddle-point forms, which avoids the
    large log gammas that would cancel in the textbook formula.
    """
    a_after, b_after = a + y, b + (n - y)
    p, q = (np.maximum(shape / (a_after + b_after), TINY) for shape in (a_after, b_after))
    prior, posterior = log_beta_kernel(a, b, p, q), log_beta_kernel(a_after, b_after, p, q)
    return log_binomial(y, n - y, p, q) + (prior - posterior)


def _cumulative(n: int, a: Value, b: Value) -> tuple[Floats, Floats]:
    """log P(Y ≤ k) and log P(Y ≥ k), with a row for each a and b, and a column for each count k.

    The first probability of each block is computed directly, and the rest by the recurrence for
    P(k) / P(k − 1). Each tail is summed from its own end.
    """
    a, b = np.reshape(a, (-1, 1, 1)), np.reshape(b, (-1, 1, 1))
    block = min(_BLOCK, n + 1)
    k = np.arange(math.ceil((n + 1) / block) * block, dtype=float).reshape(-1, block)
    above, below = (n - k + 1) * (k - 1 + a), k * (n - k + b)
    steps = np.log(above / below)
    if (beyond_floats := np.abs(steps) > math.log(HUGE)).any():
        steps[beyond_floats] = np.log(above[beyond_floats]) - np.log(below[beyond_floats])
    steps[..., :1] = _log_probability(k[:, :1], n, a, b)
    log_p = np.cumsum(steps, axis=2, out=steps).reshape(len(a), -1)[:, : n + 1]
    from_above = np.logaddexp.accumulate(log_p[:, ::-1], axis=1)[:, ::-1]
    return np.logaddexp.accumulate(log_p, axis=1), from_above


def _batch_tails(y: Floats, n: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Both tails of each member, from the tables of a few members at a time.

    Past `MOST_TRIALS`, where a single distribution is refused, Y / n is taken to follow its limit,
    which is the beta distribution.
    """
    lower, upper = np.empty((2, len(y)))
    past = n > MOST_TRIALS
    lower[past], upper[past] = log_beta_tails(a[past], b[past], ((y + 1) / (n + 1))[past])
    for size in np.unique(n[~past]).astype(int).tolist():
        members = np.flatnonzero(n == size)
        step = max(_MOST_ENTRIES // (size + 1), 1)
        for rows in np.split(members, range(step, len(members), step)):
            at_most_k, at_least_k = _cumulative(size, a[rows], b[rows])
            each, k = np.arange(len(rows)), y[rows].astype(np.intp)
            lower[rows], upper[rows] = at_most_k[each, k], at_least_k[each, k + 1]
    return lower, upper
