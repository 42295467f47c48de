"""Listing the atoms of a sum of discrete terms, by direct convolution.

Lists are convolved one at a time, equal sums are merged, and a partial sum whose mass is under a
floor is dropped. No mass exceeds 1, so a dropped partial sum leads only to atoms under the floor.

Many draws from a few values are listed by how often each value occurs. Those multinomial counts are
independent Poisson variables conditioned on their total (Levin, 1981), so each value gives a list
of its own, and the lists convolve like any others. They carry the number of draws used (see
`Atoms`), and the condition is imposed at the end.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.convolution.atoms import ZERO, AtomPairs, Atoms, merge_equal
from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats, Ints

# Tuned: sums merge at this share of the tolerance for ties, so that successive merges, each of
# which moves a value, seldom add up to the tolerance.
_MERGE_SHARE = 1 / 16

# Tuned: two heuristics give up early, to save work that would end at the limit anyway. The first
# applies with more terms than this, if the likeliest outcome has less than this log probability.
_MANY_TERMS, _LOG_DIFFUSE = 50, -60
# The second forecasts the final number of pairs, once there are this many and few have merged. It
# counts the atoms above this share of the log floor, and allows this margin in the log.
_FORECAST_FROM, _FORECAST_DEPTH, _FORECAST_MARGIN = 1e5, 1 / 8, 2

# Tuned: Poisson probabilities are kept this far below the floor, in the log.
_POISSON_MARGIN = 20
# Tuned: memory against reach, in multiples of the limit on a list. The first bounds the pairs
# formed before merging, and the second the size of a table of all pairs.
_MAX_UNMERGED, _MAX_PAIR_TABLE = 3, 40


class TooManyAtoms(Exception):
    """A list would pass its limit."""


class _Counts(NamedTuple):
    """The draws of one term, as a Poisson count for each of its values."""

    lists: list[Atoms]  # the likeliest value first
    enumerator: Enumerator  # with the floor lowered by the probability of the right total
    log_factor: float  # turns the Poisson masses with the right total into the term's


class Enumerator(NamedTuple):
    """Lists atoms down to a floor, or raises `TooManyAtoms`."""

    log_floor: float
    limit: int  # on the length of any one list
    tolerance: float  # an atom this near a threshold will count as on it

    def in_two_lists(self, terms: Sequence[Term]) -> AtomPairs:
        """The sum as two lists of similar length, which reaches up to `limit`² atoms."""
        if len(terms) == 1 and terms[0].draws > len(terms[0].atoms) > 2:
            draws, counts = terms[0].draws, self._counts(terms[0])
            left = counts.enumerator._convolve_all(counts.lists[0::2], draws)
            right = counts.enumerator._convolve_all(counts.lists[1::2], draws)
            return AtomPairs(left, Atoms(right.values, right.log_mass + counts.log_factor), draws)
        if len(terms) == 1 and 1 < terms[0].draws <= len(terms[0].atoms):
            lists = self._lists(terms)  # all alike, so one half serves for both
            half = self._convolve_all(lists[: len(lists) // 2])
            return AtomPairs(half, self._convolve(half, lists[0]) if len(lists) % 2 else half)
        if len(terms) > _MANY_TERMS and log_likeliest(terms) < _LOG_DIFFUSE:
            raise TooManyAtoms
        return self._balanced(sorted(self._lists(terms), key=lambda atoms: -len(atoms.values)))

    def in_one_list(self, terms: Sequence[Term]) -> Atoms:
        return self._convolve_all(self._lists(terms))

    def _balanced(self, lists: Sequence[Atoms]) -> AtomPairs:
        """Convolve each list into whichever half is the shorter so far."""
        log_likely = self.log_floor * _FORECAST_DEPTH
        log_growth = np.log([max(int((atoms.log_mass > log_likely).sum()), 1) for atoms in lists])
        log_most_pairs = 2 * math.log(self.limit) + _FORECAST_MARGIN
        halves, combinations = [ZERO, ZERO], 1.0
        for k, atoms in enumerate(lists):
            shorter = int(len(halves[1].values) < len(halves[0].values))
            halves[shorter] = self._convolve(halves[shorter], atoms)
            combinations *= len(atoms.values)
            pairs = len(halves[0].values) * len(halves[1].values)
            few_merged = pairs > max(combinations / 2, _FORECAST_FROM)
            if few_merged and math.log(pairs) + log_growth[k + 1 :].sum() > log_most_pairs:
                raise TooManyAtoms
        return AtomPairs(halves[0], halves[1])

    def _lists(self, terms: Sequence[Term]) -> list[Atoms]:
        """Lists of real values whose convolution is the sum."""
        lists = []
        for term in terms:
            if len(term.atoms) == 1:
                lists.append(Atoms(term.draws * term.atoms, term.draws * term.log_atoms))
            elif term.draws <= len(term.atoms):
                lists += [Atoms(term.atoms, term.log_atoms)] * term.draws
            else:
                lists.append(self._sum_by_counts(term))
        return lists

    def _sum_by_counts(self, term: Term) -> Atoms:
        """All the draws of a term. Its likeliest value takes the draws that the others leave."""
        counts = self._counts(term)
        likeliest = counts.lists[0]
        others = counts.enumerator._convolve_all(counts.lists[1:], term.draws)
        rows = (term.draws - others.values.real - likeliest.values[0].real).astype(np.intp)
        listed = (rows >= 0) & (rows < len(likeliest.values))
        values = (others.values[listed] + likeliest.values[rows[listed]]).imag
        log_mass = others.log_mass[listed] + likeliest.log_mass[rows[listed]] + counts.log_factor
        kept = log_mass > self.log_floor
        return merge_equal(values[kept], log_mass[kept], self.tolerance * _MERGE_SHARE)

    def _counts(self, term: Term) -> _Counts:
        n, log_mass = term.draws, float(log_sum(term.log_atoms))
        totals, log_totals = self._poisson(math.log(n), n)
        log_right_total = float(log_totals[totals == n][0])
        lists = []
        for k in np.argsort(-term.log_atoms):
            used, log_p = self._poisson(math.log(n) + term.log_atoms[k] - log_mass, n)
            lists.append(Atoms(used * complex(1, term.atoms[k]), log_p))
        enumerator = self._replace(log_floor=self.log_floor + log_right_total)
        return _Counts(lists, enumerator, n * log_mass - log_right_total)

    def _poisson(self, log_mean: float, most: int) -> tuple[Floats, Floats]:
        """The Poisson counts up to `most` that can matter, and their log probabilities.

        By Bernstein's inequality, each tail outside the range tried is under exp(−depth).
        """
        mean, depth = math.exp(log_mean), _POISSON_MARGIN - min(self.log_floor, -_POISSON_MARGIN)
        radius = math.sqrt(2 * depth * mean)
        if radius > self.limit:
            raise TooManyAtoms
        k = np.arange(max(math.floor(mean - radius), 0), mean + radius + depth, dtype=float)
        log_p = np.append(0.0, np.cumsum(log_mean - np.log(k[1:])))
        log_p -= log_sum(log_p)
        kept = (k <= most) & (log_p > -depth)
        return k[kept], log_p[kept]

    def _convolve_all(self, lists: Sequence[Atoms], most_draws: int | None = None) -> Atoms:
        total = ZERO
        for atoms in lists:
            total = self._convolve(total, atoms, most_draws)
        return total

    def _convolve(self, one: Atoms, other: Atoms, most_draws: int | None = None) -> Atoms:
        in_other, in_one = self._pairs_above_floor(one.log_mass, other.log_mass)
        values = one.values[in_one] + other.values[in_other]
        log_mass = one.log_mass[in_one] + other.log_mass[in_other]
        if most_draws is not None:
            possible = values.real <= most_draws
            values, log_mass = values[possible], log_mass[possible]
        total = merge_equal(values, log_mass, self.tolerance * _MERGE_SHARE)
        if len(total.values) > self.limit:
            raise TooManyAtoms
        return total

    def _pairs_above_floor(self, one: Floats, other: Floats) -> tuple[Ints, Ints]:
        """The indices in `other` and in `one` of the log masses whose sum passes the floor."""
        least = self.log_floor - other
        if len(one) * len(other) <= _MAX_PAIR_TABLE * self.limit:
            passing = one > least[:, None]  # this order leaves ascending runs, which sort quickly
            if np.count_nonzero(passing) > _MAX_UNMERGED * self.limit:
                raise TooManyAtoms
            return np.divmod(np.flatnonzero(passing), len(one))
        heaviest_first = np.argsort(-one)
        partners = np.searchsorted(-one[heaviest_first], -least)
        if partners.sum() > _MAX_UNMERGED * self.limit:
            raise TooManyAtoms
        rows = np.repeat(np.arange(len(partners)), partners)
        ranks = np.arange(len(rows)) - (np.cumsum(partners) - partners)[rows]
        return rows, heaviest_first[ranks]


def log_likeliest(terms: Sequence[Term]) -> float:
    """The log probability that every draw is its term's likeliest atom."""
    return sum(term.draws * term.log_atoms.max() for term in terms)
