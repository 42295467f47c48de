"""A model of two states, given the distribution of their log-likelihood ratio L.

Each decision's expected cost is linear in the likelihood ratio, so the best decision changes at a
few thresholds on L. Those divide the line into cells: the open intervals, and the thresholds
themselves, where decisions tie and L may have an atom. The probability of each cell comes from the
tails of L. If the supports differ L can be ±∞, and those are cells too where they matter.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from hyptest_cli.decision.models.base import Model, Partition, WeightRule
from hyptest_cli.decision.models.capabilities import ThresholdGuess, Thresholds, UnevenCost
from hyptest_cli.decision.models.description import Regions, RuleDescription
from hyptest_cli.decision.models.interval_rule import IntervalRule, describe_regions
from hyptest_cli.decision.models.llr.distribution import (
    LogRatioDistribution,
    MergedAtom,
    apply_merging,
    cell_masses,
)
from hyptest_cli.decision.models.rule import MixedRule, Rule
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.ties import Preference
from hyptest_cli.decision.weights import TIE, Exact, Weights, ratio_test
from hyptest_cli.distributions.base import Number
from hyptest_cli.numerics.logspace import log_product
from hyptest_cli.numerics.types import Bools, Floats

# Derived: a few units in the last place, the relative rounding of a large L.
_ROUNDING = 1e-15
# Tuned: the answers kept, since a search and a report come back to the same thresholds.
_CACHE_SIZE = 64


class LogRatioModel(Thresholds, ThresholdGuess, UnevenCost):
    """The statistic is L = log p1(y) / p0(y), with p0 the null's distribution.

    `distribution` has the null first. Indexing by `order` turns its columns into the problem's
    order of states, and back.
    """

    statistic_name = "log_lr"

    def __init__(
        self, observation_model: ObservationModel, distribution: LogRatioDistribution, null: int
    ) -> None:
        self.observation_model, self.distribution, self.null = observation_model, distribution, null
        self.order = [null, 1 - null]
        self.sample_on_failure = distribution.is_convolved
        self._tails_at = lru_cache(maxsize=_CACHE_SIZE)(distribution.tails_at)

    def method(self, costs: Floats) -> str:
        return self.distribution.method

    def method_for(self, rule: Rule, costs: Floats) -> str:
        widths = [atom.high - atom.low for atom in _merged_atoms(rule)]
        if not widths:
            return self.method(costs)
        return f"{self.method(costs)}, values up to {max(widths):.0e} apart taken as tied"

    def has_exact_ties(self, rule: Rule) -> bool:
        """Whether L is a sum of independent terms, and the rule ties only on true atoms of it."""
        return self.distribution.is_sum_with_atoms() and not _merged_atoms(rule)

    @property
    def accuracy(self) -> float:  # type: ignore[override]
        return self.distribution.accuracy

    def log_tails(self, t: float) -> Floats:
        return self._tails_at((t,)).log_tails[0]

    def statistic(self, y: Floats) -> Floats:
        return self.distribution.log_ratio(y)

    def log_likelihoods(self, statistic: Floats) -> Floats:
        """The larger of each pair is 0, so that an infinite L gives no NaN."""
        return np.minimum(np.array([-statistic, statistic]), 0.0)[self.order].T

    def from_mean(self, mean: Exact) -> Floats | None:
        log_likelihoods = super().from_mean(mean)
        if log_likelihoods is None:
            return None
        return log_likelihoods[:, 1 - self.null] - log_likelihoods[:, self.null]

    def threshold_rule(
        self, statistic: str, thresholds: Sequence[Number], choice: Floats
    ) -> Rule | None:
        if statistic != self.statistic_name:
            return None
        cuts = np.array(thresholds, dtype=float)
        log_mass = cell_masses(self._tails_at(tuple(cuts.tolist())).log_tails)[:, self.order]
        by_cell = choice.repeat(2, axis=0)[1:]  # a threshold goes with the interval above it
        return IntervalRule(cuts, choice, log_product(by_cell.T, log_mass))

    def optimal(self, weights: Weights, statistic: Floats) -> Bools:
        size = np.where(np.isfinite(statistic), np.abs(statistic), 0.0)
        resolution = max(self.distribution.resolution, TIE * min(self.distribution.scale, 1.0))
        return weights.optimal(self.log_likelihoods(statistic), resolution + _ROUNDING * size)

    def search_start(self, log_alpha: float) -> tuple[float, float]:
        return self.distribution.search_start(log_alpha)

    def thresholds(self, weights: Weights) -> Floats:
        """The finite values of L at which the best decision changes, ascending.

        Two decisions break even at one L if each is the cheaper in one state. That L is a threshold
        if no third decision is better there.
        """
        null_costs, other_costs = weights.costs.T[self.order]
        log_odds = np.subtract(*weights.log_priors[self.order])
        if np.isinf(log_odds):
            return np.empty(0)
        upper, lower = np.nonzero(
            (null_costs[:, None] > null_costs) & (other_costs[:, None] < other_costs)
        )
        extra_cost = null_costs[upper] - null_costs[lower]
        saving = other_costs[lower] - other_costs[upper]
        cuts = log_odds + (np.log(extra_cost) - np.log(saving))
        if len(cuts) > 1:
            best, rows = self.optimal(weights, cuts), np.arange(len(cuts))
            cuts = np.sort(cuts[best[rows, upper] & best[rows, lower]])
            cuts = cuts[np.diff(cuts, prepend=-np.inf) > TIE]
        return cuts

    def partition(self, weights: Weights) -> Partition:
        cuts = self.thresholds(weights)
        inside = _interval_values(cuts)
        at_ends = self.optimal(weights, np.array([-np.inf, inside[0], inside[-1], np.inf]))
        if (at_ends[0] != at_ends[1]).any():
            cuts = np.append(-np.inf, cuts)
        if (at_ends[2] != at_ends[3]).any():
            cuts = np.append(cuts, np.inf)
        tails = self._tails_at(tuple(cuts.tolist()))
        tied = self.optimal(weights, _cell_values(cuts))
        partition = RatioPartition(self, weights, tied, cell_masses(tails.log_tails)[:, self.order])
        partition.merged_atoms = tails.merged_atoms
        return partition

    def is_quick(self, weights: Weights) -> bool:
        if not self.distribution.is_convolved:
            return True
        return all(map(self.distribution.is_quick, self.thresholds(weights).tolist()))

    def describe(self, rule: Rule, decisions: Sequence[str]) -> RuleDescription:
        """Regions of L. A threshold is a region of its own only if L can equal it."""
        parts, shares = _components(rule)
        cuts = np.unique(np.concatenate([self.thresholds(part.weights) for part in parts]))
        is_distinct = np.ones(len(cuts), dtype=bool)
        is_distinct[:-1] = np.diff(cuts) > TIE * (1 + np.abs(cuts[1:]))
        cuts = cuts[is_distinct]
        boundary = self.distribution.boundary(cuts[0]) if len(cuts) == 1 else None
        if any(np.isinf(part.weights.log_priors).any() for part in parts):
            cuts = np.concatenate([[-np.inf], cuts, [np.inf]])
        values = _cell_values(cuts)
        choice = np.tensordot(shares, [part.decide_unmerged(values) for part in parts], 1)
        shown = np.isfinite(values)
        shown[1::2] = [self.log_tails(t)[1].max() > -np.inf for t in cuts.tolist()]
        lows, choice = np.append(-np.inf, np.repeat(cuts, 2))[shown], choice[shown]
        changes = np.append(True, (choice[1:] != choice[:-1]).any(axis=1))
        edges = [*lows[changes].tolist(), math.inf]
        return RuleDescription(
            **describe_regions(self.statistic_name, edges, choice[changes], decisions),
            boundary=boundary,
            sufficient=self._on_sufficient_statistic(rule, decisions),
        )

    def _on_sufficient_statistic(self, rule: Rule, decisions: Sequence[str]) -> Regions | None:
        """The same rule as regions of the sufficient statistic, where L comes from one."""
        if not isinstance(self.distribution, SufficientLogRatio):
            return None
        model, (parts, shares) = self.distribution.model, _components(rule)
        rules = [model.partition(part.weights).rule(part.preference) for part in parts]
        same_rule = model.mix(rules, shares) if isinstance(rule, MixedRule) else rules[0]
        description = model.describe(same_rule, decisions)
        assert description.statistic and description.regions
        return Regions(statistic=description.statistic, regions=description.regions)

    def p_value(self, statistic: Floats, null: int) -> float:
        """Inside a merged atom, the whole of that atom counts as at least as large."""
        merged_atoms = self._tails_at((float(statistic[0]),)).merged_atoms
        observed = float(apply_merging(statistic, merged_atoms)[0])
        return min(float(np.exp(self.log_tails(observed)[1:, 0]).sum()), 1.0)


class RatioPartition(Partition):
    merged_atoms: Sequence[MergedAtom] = ()  # the masses are those of L with these merged

    def rule(self, preference: Preference) -> Rule:
        return RatioRule(self, preference)


class RatioRule(WeightRule):
    """Keeps the merged atoms behind its probabilities, so that its decisions agree with those."""

    def __init__(self, partition: RatioPartition, preference: Preference) -> None:
        super().__init__(partition, preference)
        self.merged_atoms = partition.merged_atoms

    def decide(self, statistic: Floats) -> Floats:
        return self.decide_unmerged(apply_merging(statistic, self.merged_atoms))

    def decide_unmerged(self, ratios: Floats) -> Floats:
        return super().decide(ratios)


class SufficientLogRatio(LogRatioDistribution):
    """The distribution of L from any model of two states: each tail is a likelihood-ratio test."""

    def __init__(self, model: Model, null: int) -> None:
        self.model, self.null = model, null
        self.observation_model = model.observation_model.null_first(null)
        self.method, self.accuracy = model.method(1 - np.eye(2)), model.accuracy

    def log_tails(self, t: float) -> Floats:
        partition = self.model.partition(ratio_test(t, self.null))
        accept_null, reject_null = partition.tied.T
        cells = np.array([~reject_null, accept_null & reject_null, ~accept_null], dtype=float)
        return log_product(cells, partition.log_mass)[:, [self.null, 1 - self.null]]

    def log_ratio(self, y: Floats) -> Floats:
        log_likelihoods = self.model.log_likelihoods(self.model.statistic(y))
        return log_likelihoods[:, 1 - self.null] - log_likelihoods[:, self.null]


def _components(rule: Rule) -> tuple[list[RatioRule], Floats]:
    """One of this model's rules as a mixture: the rules that it follows, and their shares."""
    rules, shares = (rule.rules, rule.shares) if isinstance(rule, MixedRule) else ([rule], [1.0])
    parts = [part for part in rules if isinstance(part, RatioRule)]
    assert len(parts) == len(rules)
    return parts, np.asarray(shares)


def _merged_atoms(rule: Rule) -> list[MergedAtom]:
    return [atom for part in _components(rule)[0] for atom in part.merged_atoms]


def _interval_values(cuts: Floats) -> Floats:
    """A value of L in each open interval that some finite cuts make."""
    if not len(cuts):
        return np.zeros(1)
    margin = 1 + np.abs(cuts).max()
    return np.concatenate([cuts[:1] - margin, (cuts[1:] + cuts[:-1]) / 2, cuts[-1:] + margin])


def _cell_values(cuts: Floats) -> Floats:
    """A value of L in each cell. The empty interval beyond an infinite cut takes that infinity."""
    inside = _interval_values(cuts[np.isfinite(cuts)])
    values = np.empty(2 * len(cuts) + 1)
    values[0::2] = np.concatenate([cuts[cuts == -np.inf], inside, cuts[cuts == np.inf]])
    values[1::2] = cuts
    return values
