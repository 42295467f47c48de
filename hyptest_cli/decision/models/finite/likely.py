"""Several independent counts, summed over the outcomes that are likely enough to matter.

A count may have no largest value, but all except a tiny probability lies on a few of them. So the
joint outcomes are listed one count at a time, and a partial outcome is dropped as soon as it is too
improbable in every state. The probability that is left out is bounded, in each state, by a chosen
amount. Every probability of a decision is then short by at most that amount, and so keeps its
relative accuracy as long as it is far larger.

A rule compares the likelihoods themselves, so it decides an outcome that is not listed as well.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from hyptest_cli.decision.models.base import EXACT, Partition
from hyptest_cli.decision.models.capabilities import ListedOutcomes
from hyptest_cli.decision.models.finite.enumerated import count_patterns, log_multinomial
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.weights import Weights
from hyptest_cli.distributions.base import Distribution, by_feature
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.distributions.sufficient import sufficient_statistic
from hyptest_cli.numerics.tolerances import HUGE, TINY
from hyptest_cli.numerics.types import Bools, Floats

# Derived: the log of the probability that may be left out. It is 1e-10 of the least probability at
# which the manual states an accuracy: 1e-300 for an exact method, and 1e-30 for the others.
_LOG_OMITTED_IF_EXACT = math.log(1e-10) + math.log(TINY)
_LOG_OMITTED = math.log(1e-40)
_ACCURACY = 1e-8  # as the manual states it, down to 1e-30
# Tuned: outcomes × states. A list within the first takes no noticeable time, and the second bounds
# the memory and the time of a search.
_FEW_CELLS, _MOST_CELLS = 400_000, 6_000_000
_BLOCK_CELLS = 1_000_000  # Tuned: the cells that are formed at once, before most are dropped
_MOST_SAMPLES = 10_000  # Tuned: without a sufficient statistic, more are never few enough to list
# Tuned: the distances from a mode, in its scales, at which a tail is tried.
_REACHES = 1.1 ** np.arange(170)
# Derived: a few log probabilities of up to 750 are summed, each rounded by some 1e-13 of that.
_TIE = 1e-11


class LikelyOutcomesModel(ListedOutcomes):
    """`log_p` is (outcomes, states), and omits at most exp(`log_omitted`) in any state."""

    def __init__(
        self, observation_model: ObservationModel, log_p: Floats, log_omitted: float
    ) -> None:
        self.observation_model, self.log_p = observation_model, log_p
        self.accuracy = EXACT if log_omitted <= _LOG_OMITTED_IF_EXACT else _ACCURACY

    @cached_property
    def _p(self) -> Floats:
        """(states, outcomes), since the sums run along each state's row."""
        return np.exp(self.log_p.T, order="C")

    def method(self, costs: Floats) -> str:
        return "exact sum over the likely combinations of the counts"

    def optimal(self, weights: Weights, statistic: Floats) -> Bools:
        return weights.optimal(statistic, _TIE)

    def partition(self, weights: Weights) -> Partition:
        """A cell for each decision where it alone is best, and one for each outcome with a tie."""
        best = weights.optimal(self.log_p, _TIE, (weights.scaled() @ self._p).T).T
        has_tie = best.sum(axis=0) > 1
        masses = (best & ~has_tie) @ self._p.T
        tied = np.vstack([np.eye(len(best), dtype=bool), best.T[has_tie]])
        return Partition(self, weights, tied, np.vstack([np.log(masses), self.log_p[has_tie]]))


def likely_outcomes(observed: ObservationModel) -> LikelyOutcomesModel | None:
    """None unless every feature is discrete, and the likely outcomes are few enough to list.

    The list reaches the end of the floats if that is cheap. Otherwise it goes the further below
    1e-30 the better the states are separated, so that it holds the outcomes on which they are
    confused. The Bayes error between two states is at least a quarter of the square of their
    Bhattacharyya coefficient, which is a product over independent counts.
    """
    features = by_feature(observed.distributions)
    if not all(_is_listable(dist) for feature in features for dist in feature):
        return None
    tables = _independent_tables(features, observed.samples, _LOG_OMITTED)
    if tables is None or (log_p := _joint_table(tables, _LOG_OMITTED, _MOST_CELLS)) is None:
        return None
    log_overlap = sum(np.log(np.exp(table.T / 2) @ np.exp(table / 2)) for table in tables)
    log_needed = max(_LOG_OMITTED + 2 * float(np.min(log_overlap)), _LOG_OMITTED_IF_EXACT)
    attempts = [(_LOG_OMITTED_IF_EXACT, _FEW_CELLS)] if log_p.size <= _FEW_CELLS else []
    if log_needed < _LOG_OMITTED + math.log(_ACCURACY):
        attempts.append((log_needed, _MOST_CELLS))
    for log_omitted, most_cells in attempts:
        tables = _independent_tables(features, observed.samples, log_omitted)
        if tables and (longer := _joint_table(tables, log_omitted, most_cells)) is not None:
            return LikelyOutcomesModel(observed, longer, log_omitted)
    return LikelyOutcomesModel(observed, log_p, _LOG_OMITTED)


def _is_listable(dist: Distribution) -> bool:
    """A count whose probabilities are integrals is too slow, and too rough, to list."""
    if isinstance(dist, Scalar):
        return dist.discrete and not dist.density_error
    return isinstance(dist, Categorical)


def _independent_tables(
    features: Sequence[Sequence[Distribution]], samples: int, log_omitted: float
) -> list[Floats] | None:
    """The log probabilities, (values, states), of independent counts that together are sufficient.

    They omit at most half of exp(`log_omitted`). None if their joint list is sure to be too long:
    a list that holds nearly all of a distribution has at least about exp(entropy) outcomes.
    """
    log_tail = log_omitted - math.log(4 * len(features) * samples)
    tables, entropies = [], np.zeros(len(features[0]))
    for feature in features:
        for table in _tables_of_samples(feature, samples, log_tail):
            if table is None:
                return None
            entropies -= (np.exp(table) * np.maximum(table, -HUGE)).sum(axis=0)
            if entropies.max() > math.log(_MOST_CELLS / len(entropies)):
                return None
            tables.append(table)
    return tables


def _tables_of_samples(
    feature: Sequence[Distribution], samples: int, log_tail: float
) -> Iterator[Floats | None]:
    """A sufficient count; or else how often each value occurs, or else each sample by itself."""
    sufficient = sufficient_statistic(feature, samples) if samples > 1 else None
    if sufficient:
        feature, samples = sufficient.distributions, 1
    table = _table(feature, log_tail)
    if table is None or samples > _MOST_SAMPLES:
        yield None
    elif samples > 1 and count_patterns(len(table), samples) * table.size <= _MOST_CELLS:
        yield log_multinomial(table, samples)
    else:
        yield from [table] * samples


def _table(feature: Sequence[Distribution], log_tail: float) -> Floats | None:
    """One count's log probabilities, between tails of at most exp(`log_tail`) in every state."""
    lows, highs = zip(*(_likely_range(dist, log_tail) for dist in feature))
    if (max(highs) - min(lows) + 1) * len(feature) > _MOST_CELLS:
        return None
    values = np.arange(min(lows), max(highs) + 1.0)
    return np.column_stack([dist.log_density(values) for dist in feature])


def _likely_range(dist: Distribution, log_tail: float) -> tuple[float, float]:
    """An end is infinite if no tail that is tried is small enough."""
    if not isinstance(dist, Scalar):
        assert isinstance(dist, Categorical)
        return 0, len(dist.p) - 1
    centre, scale = dist.centres_and_scales()[0]
    below, above = np.floor(centre - scale * _REACHES), np.ceil(centre + scale * _REACHES)
    low = below[dist.log_cdf(below) <= log_tail].max(initial=-np.inf) + 1
    high = above[dist.log_sf(above) <= log_tail].min(initial=np.inf)
    return max(low, float(dist.low)), min(high, float(dist.high))


def _joint_table(tables: Sequence[Floats], log_omitted: float, most_cells: int) -> Floats | None:
    """The likely combinations of the tables' rows; None if they take more than `most_cells`.

    Each step may omit an equal part of half of exp(`log_omitted`). It drops only combinations whose
    probability is under that part over the number of combinations.
    """
    states = tables[0].shape[1]
    joint = np.zeros((states, 1))
    for table in tables:
        log_least = log_omitted - math.log(2 * len(tables) * joint.shape[1] * len(table))
        table = table[table.max(axis=1) > log_least].T
        blocks, cells, step = [], 0, max(_BLOCK_CELLS // table.size, 1)
        for start in range(0, joint.shape[1], step):
            block = (joint[:, start : start + step, None] + table[:, None]).reshape(states, -1)
            blocks.append(block[:, block.max(axis=0) > log_least])
            if (cells := cells + blocks[-1].size) > most_cells:
                return None
        joint = np.hstack(blocks)
    return joint.T
