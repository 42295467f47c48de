"""The binomial and hypergeometric distributions, and the exact test that either gives.

Every parameter, count and result is an array of shape (tests,), so many tests are done at once.
Tails are logarithms, and critical counts are found by search, so no distribution is ever listed.
"""

from copy import copy
from typing import Self

import numpy as np
from scipy.special import betaln, ndtri

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.search.integers import least_integers
from hyptest_cli.numerics.special.beta import log_beta_tails
from hyptest_cli.numerics.special.saddle_point import log_binomial
from hyptest_cli.numerics.types import Bools, Floats, Ints
from hyptest_cli.significance.options import GREATER, LESS, TWO_SIDED
from hyptest_cli.significance.result import Curve, snapped

# Tuned: bounds the time of Fisher's test, whose tail is a sum of up to about ten sds of terms.
MAX_FISHER_SD = 1e5
# Tuned, to agree with R: log probabilities this close count as equal.
_AS_LIKELY = 1e-7
# Derived: what follows a term this small, relative to the first, is below a float's precision of
# the sum. See `_tail_over_first_term`.
_NEGLIGIBLE_TERM = 1e-18
# Tuned: the terms of a tail come in runs that start this short and double, up to so many in all
# the tests together. That trades wasted terms against calls to numpy, and bounds the memory.
_FIRST_RUN, _MOST_TERMS = 8, 1_000_000


class CountDistribution:
    """A unimodal distribution on the whole numbers from `low` to `high`.

    Its probabilities rise up to the mean and fall beyond it, which the searches here rely on.
    """

    low: Floats
    high: Floats
    mean: Floats
    sd: Floats

    def __init__(self, *parameters: Value) -> None:
        self.parameters = np.broadcast_arrays(*(np.atleast_1d(p) * 1.0 for p in parameters))

    def take(self, rows: Ints) -> Self:
        return type(self)(*(parameter[rows] for parameter in self.parameters))

    def log_pmf(self, k: Floats) -> Floats:
        raise NotImplementedError

    def _log_tails(self, k: Floats) -> tuple[Floats, Floats]:
        """As `log_tails`, for low ≤ k < high."""
        raise NotImplementedError

    def log_tails(self, k: Floats) -> tuple[Floats, Floats]:
        """log P(X ≤ k) and log P(X > k), for any whole k."""
        lower, upper = np.where(k < self.low, -np.inf, 0.0), np.where(k < self.low, 0.0, -np.inf)
        rows = np.flatnonzero((k >= self.low) & (k < self.high))
        if len(rows):
            lower[rows], upper[rows] = self.take(rows)._log_tails(k[rows])
        return lower, upper

    def log_p(self, k: Floats, side: str) -> Floats:
        """The log p-value of the count k.

        Two-sided, it is the probability of all outcomes no likelier than k, as in R's `binom.test`
        and `fisher.test`. Those form two tails. One ends at k, and the end of the other is searched
        for across the mean, starting from k's mirror image.
        """
        if side != TWO_SIDED:
            return self.log_tails(k)[0] if side == LESS else self.log_tails(k - 1)[1]
        log_limit, is_left = self.log_pmf(k) + _AS_LIKELY, k < self.mean
        boundary = least_integers(
            lambda rows, j: (self.take(rows).log_pmf(j) <= log_limit[rows]) == is_left[rows],
            2 * self.mean - k,
            np.where(is_left, np.ceil(self.mean), self.low),
            np.where(is_left, self.high, np.floor(self.mean)),
        )
        lower_end, upper_start = np.where(is_left, k, boundary - 1), np.where(is_left, boundary, k)
        both = np.logaddexp(self.log_tails(lower_end)[0], self.log_tails(upper_start - 1)[1])
        tails_meet = (upper_start - lower_end <= 1) | (k == self.mean)
        return np.where(tails_meet, 0.0, np.minimum(both, 0.0))

    def critical_counts(self, alpha: Value, side: str) -> tuple[Floats, Floats]:
        """The test rejects up to the first and from the second. Either may be an impossible count.

        The p-value falls away from the mean, so each is found by search. The normal approximation
        gives the first guess.
        """
        alpha = np.broadcast_to(alpha, self.mean.shape)
        two_sided = side == TWO_SIDED
        reach = -ndtri(alpha / 2 if two_sided else alpha) * self.sd + 0.5

        def rejects(rows: Ints, k: Floats) -> Bools:
            return snapped(np.exp(self.take(rows).log_p(k, side)), alpha[rows]) <= alpha[rows]

        def accepts(rows: Ints, k: Floats) -> Bools:
            return ~rejects(rows, k)

        low, high = self.low - 1, self.high + 1
        if side != GREATER:
            top = np.floor(self.mean) if two_sided else self.high
            low = least_integers(accepts, self.mean - reach, self.low, top) - 1
        if side != LESS:
            bottom = np.ceil(self.mean) if two_sided else self.low
            high = least_integers(rejects, self.mean + reach, bottom, self.high)
        return low, high

    def possible(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """Critical counts, with NaN for those that cannot occur."""
        return np.where(low < self.low, np.nan, low), np.where(high > self.high, np.nan, high)

    def least_p(self, side: str) -> Floats:
        """The p-value of the most extreme count."""
        low, high = self.log_pmf(np.array([self.low, self.high]))
        tied = (abs(low - high) <= _AS_LIKELY) & (self.low < self.high)
        two_sided = np.minimum(low, high) + np.where(tied, np.log(2), 0.0)
        return np.exp({LESS: low, GREATER: high, TWO_SIDED: two_sided}[side])

    def cannot_reach(self, alpha: Value, side: str) -> Bools:
        return snapped(self.least_p(side), alpha) > alpha

    def curve(self, observed: float) -> Curve:
        """Of a single test: the bulk, widened to the observed count unless that is far out."""
        mean, reach = self.mean[0], 4.5 * self.sd[0] + 2
        reach = max(reach, min(1.1 * abs(observed - mean), 3 * reach))
        first, last = max(self.low[0], mean - reach), min(self.high[0], mean + reach)
        k = np.unique(np.linspace(first, last, 801, dtype=np.float64).round())
        return Curve(x=k, height=np.exp(self.log_pmf(k)), discrete=True)


class Binomial(CountDistribution):
    """P(X > k) is the lower tail of Beta(k + 1, n − k) at p."""

    def __init__(self, n: Value, p: Value) -> None:
        super().__init__(n, p)
        self.high, self.p = self.parameters
        self.low, self.mean = np.zeros(len(self.p)), self.high * self.p
        self.sd = np.sqrt(self.mean * (1 - self.p))

    def log_pmf(self, k: Floats) -> Floats:
        return log_binomial(k, self.high - k, self.p, 1 - self.p)

    def _log_tails(self, k: Floats) -> tuple[Floats, Floats]:
        upper, lower = log_beta_tails(k + 1, self.high - k, self.p)
        return lower, upper


class Hypergeometric(CountDistribution):
    """The successes that fall in the first of two samples, given their total.

    A probability is that of two binomial counts, over that of their sum. Any success rate would do
    there; the pooled one keeps all three near their modes, so that their logs do not cancel. The
    tail away from the mean is summed term by term, and the other is its complement.
    """

    odds_ratio: Value = 1.0

    def __init__(self, n: Value, n2: Value, successes: Value) -> None:
        super().__init__(n, n2, successes)
        self.n, self.n2, self.successes = n, n2, successes = self.parameters
        total = n + n2
        self.low, self.high = np.maximum(successes - n2, 0), np.minimum(successes, n)
        self.p, self.q = successes / total, (total - successes) / total
        self.mean = np.clip(n * successes / total, self.low, self.high)
        self.sd = np.sqrt(n * self.p * self.q * n2 / (total - 1))
        if self.sd.max() > MAX_FISHER_SD:
            limit = "these counts are past the limit of Fisher's test, about 1e10 in each cell."
            raise InputError(f"{limit} The approximation is good there: use auto.", "method")

    def log_pmf(self, k: Floats) -> Floats:
        p, q, rest = self.p, self.q, self.successes - k
        return (
            log_binomial(k, self.n - k, p, q)
            + log_binomial(rest, self.n2 - rest, p, q)
            - log_binomial(self.successes, self.n + self.n2 - self.successes, p, q)
        )

    def _log_tails(self, k: Floats) -> tuple[Floats, Floats]:
        is_left = k + 0.5 < self.mean
        first = np.where(is_left, k, k + 1)
        outer = np.minimum(self.log_pmf(first) + np.log(self._tail_over(first, is_left)), 0.0)
        inner = log_complement(outer)
        return np.where(is_left, outer, inner), np.where(is_left, inner, outer)

    def _tail_over(self, a: Floats, is_left: Value) -> Floats:
        """The tail that starts at the count a, over its first term."""
        b, c = self.n - a, self.successes - a  # the table is [[a, b], [c, d]]
        d = self.n2 - c
        tilt = np.where(is_left, 1 / self.odds_ratio, self.odds_ratio)
        a, d, b, c = np.where(is_left, (a, d, b, c), (b, c, a, d))
        return _tail_over_first_term(a, d, b, c, tilt)


class NoncentralHypergeometric(Hypergeometric):
    """Fisher's: each probability is tilted by the odds ratio to the power of the count.

    The mode stands in for `mean`, since the searches need only the point at which the probabilities
    turn. The two tails that start there sum to the normalising constant.
    """

    def __init__(self, n: Value, n2: Value, successes: Value, odds_ratio: Value) -> None:
        CountDistribution.__init__(self, n, n2, successes, odds_ratio)
        self.n, self.n2, self.successes, self.odds_ratio = parameters = self.parameters
        n, n2, successes, odds_ratio = parameters
        super().__init__(n, n2, successes)
        self.parameters = parameters

        def falls_after(rows: Ints, k: Floats) -> Bools:
            rest = successes[rows] - k
            return odds_ratio[rows] * (n[rows] - k) * rest <= (k + 1) * (n2[rows] - rest + 1)

        self.mean = mode = least_integers(falls_after, self.mean, self.low, self.high)
        cells = np.array([mode, n - mode, successes - mode, n2 - successes + mode])
        self.sd = (1 / (cells + 0.5)).sum(axis=0) ** -0.5  # Woolf's, which is near enough to search
        total = self._tail_over(mode, True) + self._tail_over(mode, False) - 1
        self._log_scale = super().log_pmf(mode) + np.log(total)

    def take(self, rows: Ints) -> Self:
        """This keeps the normalising constants, which are costly."""
        taken = copy(self)
        vars(taken).update({k: np.asarray(v)[..., rows] for k, v in vars(self).items()})
        return taken

    def log_pmf(self, k: Floats) -> Floats:
        tilt: Floats = (k - self.mean) * np.log(self.odds_ratio)
        return super().log_pmf(k) - self._log_scale + tilt


def least_fisher_p(n: Value, n2: Value, side: str) -> Floats:
    """The p-value if one sample were all successes, and the other all failures."""
    one_way = np.exp(betaln(n + 1, n2 + 1)) * (n + n2 + 1)  # 1 / C(n + n2, n)
    return one_way * np.where((side == TWO_SIDED) & (n == n2), 2, 1)


def _tail_over_first_term(a: Floats, d: Floats, b: Floats, c: Floats, tilt: Floats) -> Floats:
    """A hypergeometric tail over its first term, as cells a and d shrink and b and c grow.

    Step j multiplies the probability by tilt · (a − j)(d − j) / ((b + j + 1)(c + j + 1)). These
    ratios fall with j. So the terms after any term t sum to at most t times the whole, and the sum
    can stop at a negligible t.
    """
    total, term = np.ones((2, len(a)))
    rows, done = np.arange(len(a)), 0
    while len(rows):
        j = done + np.arange(max(2, min(done + _FIRST_RUN, _MOST_TERMS // len(rows))))
        falling = np.maximum(a[rows, None] - j, 0) * np.maximum(d[rows, None] - j, 0)
        ratios = tilt[rows, None] * falling / ((b[rows, None] + j + 1) * (c[rows, None] + j + 1))
        terms = term[rows, None] * ratios.cumprod(axis=1)
        total[rows] += terms.sum(axis=1)
        term[rows] = terms[:, -1]
        rows, done = rows[terms[:, -1] > _NEGLIGIBLE_TERM], done + len(j)
    return total
