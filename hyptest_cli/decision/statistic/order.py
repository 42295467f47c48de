"""Order statistics of independent variables.

The k-th smallest of n is at most t exactly when at least k of them are. For copies of one variable
that count is binomial, and its tails are the incomplete beta function. Otherwise its distribution
is built up a variable at a time. Every term is positive, so small tails keep their digits.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.statistic.variable import Variable, with_atom, without_atom
from hyptest_cli.distributions.statistic import IrreducibleError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.special.beta import log_beta_tails
from hyptest_cli.numerics.special.saddle_point import log_binomial
from hyptest_cli.numerics.types import Floats

_MOST_STEPS = 100_000  # Tuned: unlike variables times the rank; each step is a pass over the points
_LOG_TINY = -600.0  # Derived: below this a probability may underflow, and only one term counts


def order_statistic(copies: Sequence[tuple[Variable, int]], rank: int) -> Variable:
    """Of so many independent copies of each variable. Rank 1 is the least."""
    total = sum(count for _, count in copies)
    if len(copies) == 1:
        return _OfCopies(*copies[0], rank) if total > 1 else copies[0][0]
    if rank in (1, total):
        extremes = [order_statistic([each], 1 if rank == 1 else each[1]) for each in copies]
        return _OfUnlike(extremes, 1 if rank == 1 else len(extremes))
    if total * min(rank, total + 1 - rank) > _MOST_STEPS:
        raise IrreducibleError(f"{total:,} values of unlike distributions are too many to rank.")
    return _OfUnlike([variable for variable, count in copies for _ in range(count)], rank)


def log_at_least(k: Floats | int, n: int, log_p: Floats, log_q: Floats) -> tuple[Floats, Floats]:
    """The log probabilities of at least k successes in n trials, and of fewer, for 1 ≤ k ≤ n."""
    p, q = np.exp(np.clip([log_p, log_q], _LOG_TINY, 0.0))
    enough, fewer = log_beta_tails(k, n + 1 - k, p, q)
    enough = enough + k * np.minimum(log_p - _LOG_TINY, 0.0)
    return enough, fewer + (n + 1 - k) * np.minimum(log_q - _LOG_TINY, 0.0)


class _Order(Variable):
    parts: Sequence[Variable]

    def __init__(self, parts: Sequence[Variable], rank: int) -> None:
        """`rank` is that of the part whose support and bulk stand for those of the whole."""
        self.parts = parts
        self.made_of(*parts)
        self.has_density = all(part.has_density for part in parts)
        rows = ([part.low, part.high, part.centre, part.scale] for part in parts)
        self.low, self.high, self.centre, self.scale = (
            np.sort(np.broadcast_arrays(*column), axis=0)[rank - 1] for column in zip(*rows)
        )

    @abstractmethod
    def _tails_from(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """Its two log tails at some cuts, from each part's, which are (parts, cuts)."""

    def _of_parts(self, t: Floats) -> Floats:
        distinct = {part: part.tails(t) for part in dict.fromkeys(self.parts)}
        return np.stack([distinct[part] for part in self.parts], axis=1)

    def tails(self, t: Floats) -> Floats:
        below, at, above = self._of_parts(t)
        if not self.has_atoms:
            return without_atom(*self._tails_from(below, above))
        before = self._tails_from(below, np.logaddexp(at, above))
        return with_atom(before, self._tails_from(np.logaddexp(below, at), above))

    @property
    def atoms(self) -> Floats:
        return np.unique(np.concatenate([part.atoms for part in dict.fromkeys(self.parts)]))


class _OfCopies(_Order):
    def __init__(self, variable: Variable, count: int, rank: int) -> None:
        super().__init__([variable], 1)
        self.count, self.rank = count, rank

    def _tails_from(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        return log_at_least(self.rank, self.count, lower[0], upper[0])

    def log_density(self, x: Floats) -> Floats:
        """One of the n lies at x, and k − 1 of the others below it."""
        counts = np.array([[self.rank - 1.0], [self.count - self.rank]])
        log_tails = self.parts[0].tails(x)[::2]
        others = log_binomial(*counts, *np.exp(np.clip(log_tails, _LOG_TINY, 0.0)))
        rest = np.where(counts > 0, counts * np.minimum(log_tails - _LOG_TINY, 0.0), 0.0)
        return math.log(self.count) + others + rest.sum(axis=0) + self.parts[0].log_density(x)


class _OfUnlike(_Order):
    """The parts are counted from the nearer end, and only until there are enough of them."""

    def __init__(self, parts: Sequence[Variable], rank: int) -> None:
        super().__init__(parts, rank)
        self.needed = min(rank, len(parts) + 1 - rank)
        self.side = 1 if self.needed == rank else -1

    def _counted(self, lower: Floats, upper: Floats, densities: Floats | None = None) -> Floats:
        """The logs of the probability of enough, of that of too few, and of the density.

        `exactly` is the probability of each count so far. `with_one_at` is the same, with one of
        the parts left out and its density as a factor.
        """
        exactly = np.full((self.needed, lower.shape[1]), -np.inf)
        with_one_at, enough = exactly.copy(), exactly[0].copy()
        exactly[0] = 0.0

        def advanced(counts: Floats, log_p: Floats, log_q: Floats) -> Floats:
            result = counts + log_q
            result[1:] = np.logaddexp(result[1:], counts[:-1] + log_p)
            return result

        for k, (log_p, log_q) in enumerate(zip(*(lower, upper)[:: self.side])):
            if densities is not None:
                with_one_at = advanced(with_one_at, log_p, log_q)
                with_one_at = np.logaddexp(with_one_at, exactly + densities[k])
            enough = np.logaddexp(enough, exactly[-1] + log_p)
            exactly = advanced(exactly, log_p, log_q)
        return np.array([enough, log_sum(exactly, axis=0), with_one_at[-1]])

    def _tails_from(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        below, above = self._counted(lower, upper)[:2][:: self.side]
        return below, above

    def log_density(self, x: Floats) -> Floats:
        densities = np.array([part.log_density(x) for part in self.parts])
        below, _, above = self._of_parts(x)
        return self._counted(below, above, densities)[2]
