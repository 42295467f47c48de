"""The model of labelled classifier scores, whose rules are thresholds on the score.

The pools of the isotonic regression are treated as the outcomes of a table, with each label's
shares as its probabilities. The pools' likelihood ratios rise with the score, so the table's best
rule is a set of thresholds. Every vertex of the ROC's convex hull is a cut between pools, so no
other thresholds in that order have a lower risk on these data.

A rule's error probabilities are counted on the labelled scores themselves. They are optimistic for
a rule that was fitted to those scores, which `folds` lets a caller measure by cross-validation.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from hyptest_cli.decision.models.base import Partition
from hyptest_cli.decision.models.capabilities import Fitted, ListedOutcomes, SizeRequest, Thresholds
from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.models.finite.table import TableModel
from hyptest_cli.decision.models.interval_rule import (
    IntervalRule,
    as_interval_rule,
    describe_regions,
    mixed_cells,
)
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.models.scores.distribution import LabelledScores
from hyptest_cli.decision.models.scores.order_statistic import cut_for_new_data
from hyptest_cli.decision.ties import Preference, break_ties
from hyptest_cli.decision.weights import Weights
from hyptest_cli.distributions.base import Number
from hyptest_cli.numerics.delong import auc_std_error
from hyptest_cli.numerics.types import Floats


class ScoresModel(Fitted, Thresholds, ListedOutcomes):
    """`cuts` separate the pools, and `table` has a row for each pool."""

    statistic_name = "score"

    def __init__(self, data: LabelledScores) -> None:
        self.data, self.observation_model, self.notes = data, data.observation_model(), data.notes
        self.cuts, counts = data.pools
        self.sizes = counts.sum(axis=0).tolist()
        exact = counts.astype(object) * [Fraction(1, size) for size in self.sizes]
        self.table = TableModel(self.observation_model, [], counts / self.sizes, exact)
        self.log_p = self.table.log_p
        self.spread = float(np.ptp(data.finite_range())) or math.inf

    @property
    def auc(self) -> float:
        return self.data.rank_auc

    @property
    def auc_std_error(self) -> float | None:
        low, high = self.data.scores
        return auc_std_error(low, high, self.auc)

    def roc_thresholds(self, null: int, false_alarm: Floats, detection: Floats) -> Floats:
        """The cut at each of these vertices of the ROC's hull.

        From one vertex to the next, the sum of the two rates rises by a pool's shares. A point's
        sum, to its nearest, therefore counts the pools that reject the null.
        """
        from_rejecting_end = slice(None, None, 1 if null else -1)
        cuts = np.array([-np.inf, *self.cuts, np.inf])[from_rejecting_end]
        steps = np.exp(self.log_p).sum(axis=1)[from_rejecting_end]
        return cuts[np.searchsorted(steps.cumsum() - steps / 2, false_alarm + detection)]

    def method(self, costs: Floats) -> str:
        return "shares of the labelled scores, pooled by isotonic regression"

    def statistic(self, y: Floats) -> Floats:
        return y[:, 0]

    def log_likelihoods(self, statistic: Floats) -> Floats:
        return self.log_p[np.searchsorted(self.cuts, statistic, "right")]

    def smoothed_log_likelihoods(self, statistic: Floats) -> Floats:
        """Only an end pool can lack a label. With m scores it gets the odds (m + ½) : ½.

        Those are the mean under Jeffreys' prior. If the next pool's odds are longer it gets
        them instead, so that the likelihood ratio still never falls as the score rises.
        """
        counts = self.data.pools.counts
        smoothed = counts.astype(float)
        for end, beside, absent in ((0, 1, 1), (-1, -2, 0)):
            if counts[end, absent] == 0:
                m = counts[end, 1 - absent]
                odds = max(2 * m + 1, counts[beside, 1 - absent] / counts[beside, absent])
                smoothed[end, absent] = m / odds
        return np.log(smoothed / self.sizes)[np.searchsorted(self.cuts, statistic, "right")]

    def partition(self, weights: Weights) -> Partition:
        return _PoolPartition(self, weights, self.table.partition(weights).tied, self.log_p)

    def mix(self, rules: Sequence[Rule], shares: Floats) -> Rule:
        return ScoresRule(self.data, *mixed_cells(rules, shares))

    def threshold_rule(
        self, statistic: str, thresholds: Sequence[Number], choice: Floats
    ) -> Rule | None:
        if statistic not in ("score", "y"):
            return None
        return ScoresRule(self.data, np.array(thresholds, dtype=float), choice)

    def describe(self, rule: Rule, decisions: Sequence[str]) -> RuleDescription:
        rule = as_interval_rule(rule)
        edges = [-math.inf, *rule.cuts.tolist(), math.inf]
        return RuleDescription(**describe_regions("score", edges, rule.choice, decisions))

    def rule_for_new_data(self, request: SizeRequest) -> tuple[Rule, float]:
        """τ is the likelihood ratio of the pool on the side of the cut that accepts the null."""
        null = request.null
        cut = cut_for_new_data(self.data, request.alpha, null)
        if cut is None:
            return ScoresRule(self.data, np.empty(0), request.accept_null[None]), math.inf
        if null == 0:
            choice = [request.accept_null, request.reject_null]
            pool = np.searchsorted(self.cuts, cut, "left")
        else:
            choice = [request.reject_null, request.accept_null]
            pool = np.searchsorted(self.cuts, cut, "right")
        rule = ScoresRule(self.data, np.array([cut]), np.array(choice))
        return rule, self.log_p[pool, 1 - null] - self.log_p[pool, null]

    def folds(self, count: int) -> Iterator[ScoresModel]:
        """Stratified folds: each label's scores are shared evenly, at random, among the parts."""
        rng, numbers = np.random.default_rng(0), np.arange(count, dtype=np.uint8)
        by_label = [rng.permuted(np.tile(numbers, size // count + 1)[:size]) for size in self.sizes]
        for left_out in range(count):
            yield ScoresModel(self.data.keeping([parts != left_out for parts in by_label]))

    def tally(self, rule: Rule) -> Floats:
        rule = as_interval_rule(rule)
        return _tally(self.data, rule.cuts, rule.choice)


class ScoresRule(IntervalRule):
    """Thresholds on the score, whose confusion matrix is counted on these data."""

    def __init__(self, data: LabelledScores, cuts: Floats, choice: Floats) -> None:
        shares = _tally(data, cuts, choice) / [len(scores) for scores in data.scores]
        super().__init__(cuts, choice, np.log(shares))
        self.confusion = np.minimum(shares, 1.0)  # without the rounding of exp(log(share))


class _PoolPartition(Partition):
    model: ScoresModel

    def rule(self, preference: Preference) -> Rule:
        return ScoresRule(self.model.data, self.model.cuts, break_ties(self.tied, preference))


def _tally(data: LabelledScores, cuts: Floats, choice: Floats) -> Floats:
    """The expected number of each label's scores that get each decision, as (decisions, 2)."""
    by_label = []
    for scores in data.scores:
        in_cells = np.diff(np.searchsorted(scores, cuts), prepend=0, append=len(scores))
        by_label.append(in_cells @ choice)
    return np.array(by_label).T
