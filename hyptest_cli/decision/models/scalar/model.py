"""The model of one real number or one count, with any distribution in each state.

The best rule for any weights takes one decision on each of some intervals. `regions.py` finds the
intervals from the densities, and their probabilities come from the distributions' tails, so nothing
is integrated numerically or sampled here. This class only converts between the user's numbers and
its own, and passes each question to the module that answers it.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from hyptest_cli.decision.models.base import EXACT, Partition, WeightRule
from hyptest_cli.decision.models.capabilities import (
    Cells,
    Divisible,
    MonotoneRatio,
    MovableThresholds,
    SizeRequest,
    Thresholds,
)
from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.models.interval_rule import (
    IntervalRule,
    as_interval_rule,
    describe_regions,
    mixed_cells,
)
from hyptest_cli.decision.models.rule import MixedRule, Rule
from hyptest_cli.decision.models.scalar.cells import IntervalCells, log_cell_masses, rule_on_cells
from hyptest_cli.decision.models.scalar.derandomize import derandomized
from hyptest_cli.decision.models.scalar.fit_thresholds import fitted_cuts
from hyptest_cli.decision.models.scalar.flat_ratio import flat_ratio_p_value
from hyptest_cli.decision.models.scalar.grid import Grid
from hyptest_cli.decision.models.scalar.monotone import TailTests, ordered_tests, tail_tests
from hyptest_cli.decision.models.scalar.regions import DecisionRegions, find_regions
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.ties import Preference, break_ties
from hyptest_cli.decision.weights import Exact, Weights
from hyptest_cli.distributions.base import Number, log_likelihoods
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: a mean of counts may be typed to few digits. A sum this near a whole number is that number.
_WHOLE_SUM = 1e-6
# Tuned: the distributions' extent is the range of their modes plus this many scales. The origin is
# moved if they lie that many extents from 0, where about one digit or more would be lost.
_SCALES_IN_EXTENT = 100
_EXTENTS_FROM_ZERO = 10
_COMPOUND_ACCURACY = 1e-8  # as the manual states it


class ScalarModel(Thresholds, MovableThresholds, MonotoneRatio, Divisible):
    """`distributions` are those of the statistic, which `reduce` forms from (count, samples) draws.

    Inside the model and its rules, the statistic is measured from `origin`, so that a mean of 1e9
    with a standard deviation of 1 loses no digits. `self.distributions` are shifted to match.
    """

    def __init__(
        self,
        observation_model: ObservationModel,
        distributions: Sequence[Scalar],
        name: str = "y",
        reduce: Callable[[Floats], Floats] = lambda y: y[:, 0],
    ) -> None:
        self.observation_model, self.statistic_name, self.reduce = observation_model, name, reduce
        self.discrete = distributions[0].discrete
        self.origin = _origin(distributions)
        if self.origin:
            distributions = [dist.shifted(-Fraction(self.origin)) for dist in distributions]
        self.distributions = distributions
        self.low = min(dist.low for dist in distributions)
        self.high = max(dist.high for dist in distributions)
        self.is_compound = any(dist.density_error for dist in distributions)
        self.accuracy = _COMPOUND_ACCURACY if self.is_compound else EXACT

    @cached_property
    def grid(self) -> Grid:
        return Grid(self.distributions)

    @cached_property
    def spread(self) -> float:  # type: ignore[override]
        return min(scale for dist in self.distributions for _, scale in dist.centres_and_scales())

    def method(self, costs: Floats) -> str:
        if self.is_compound:
            return "tail probabilities between the thresholds, averaged by adaptive quadrature"
        return "exact tail probabilities between the thresholds"

    def statistic(self, y: Floats) -> Floats:
        return self.reduce(y) - self.origin

    def from_mean(self, mean: Exact) -> Floats | None:
        values = self._converted("mean", [mean.item()])
        if values is None or not self.discrete:
            return values
        return np.where(np.abs(values - values.round()) < _WHOLE_SUM, values.round(), values)

    def log_likelihoods(self, statistic: Floats) -> Floats:
        return log_likelihoods(self.distributions, statistic)

    def partition(self, weights: Weights) -> Partition:
        return _IntervalPartition(self, weights, find_regions(self.grid, weights))

    def threshold_rule(
        self, statistic: str, thresholds: Sequence[Number], choice: Floats
    ) -> Rule | None:
        cuts = self._converted(statistic, thresholds)
        return None if cuts is None else rule_on_cells(self.distributions, cuts, choice)

    def adopt(self, rule: Rule, source: ScalarModel) -> Rule:
        """A rule of another model of the same statistic, with its confusion matrix in this one."""
        rule = as_interval_rule(rule)
        return rule_on_cells(
            self.distributions, rule.cuts + (source.origin - self.origin), rule.choice
        )

    def mix(self, rules: Sequence[Rule], shares: Floats) -> Rule:
        cuts, choice = mixed_cells(rules, shares)
        return IntervalRule(cuts, choice, MixedRule(rules, shares).log_confusion)

    def cells(self, rules: Sequence[Rule]) -> Cells | None:
        if self.is_compound:  # each tail is an integral
            return None
        cuts = [self.grid.fine_cuts, *(as_interval_rule(rule).cuts for rule in rules)]
        return IntervalCells(self.distributions, np.unique(np.concatenate(cuts)))

    def describe(self, rule: Rule, decisions: Sequence[str]) -> RuleDescription:
        rule = as_interval_rule(rule)
        low, high = min([self.low, *rule.cuts[:1]]), max([self.high, *rule.cuts[-1:]])
        edges = np.concatenate([[low], rule.cuts, [high]]) + self.origin
        regions = describe_regions(
            self.statistic_name, edges.tolist(), rule.choice, decisions, self.discrete
        )
        return RuleDescription(**regions)

    def derandomize(self, rule: Rule, weights: Weights, state: int) -> Rule:
        if self.discrete:
            return rule
        return derandomized(self.grid, as_interval_rule(rule), weights, state)

    def fit_thresholds(
        self, guess: Rule, costs: Floats, log_losses: Floats, states: Bools
    ) -> Rule | None:
        guess = as_interval_rule(guess)
        if self.discrete or not len(guess.cuts) or not states.any():
            return None
        fitted = [dist for dist, is_fitted in zip(self.distributions, states) if is_fitted]
        cuts = fitted_cuts(fitted, guess.cuts, guess.choice @ costs[:, states], log_losses[states])
        if cuts is None or not (self.grid.low < cuts[0] and cuts[-1] < self.grid.high):
            return None
        return rule_on_cells(self.distributions, cuts, guess.choice)

    def rule_of_size(self, request: SizeRequest) -> tuple[Rule, Callable[[], float]] | None:
        return self._tail_tests.rule_of_size(request) if self._tail_tests else None

    def p_value(self, statistic: Floats, null: int) -> float:
        if self._tail_tests:
            return self._tail_tests.p_value(statistic[0], null)
        corrected = None if self.discrete else flat_ratio_p_value(self.grid, statistic[0], null)
        return super().p_value(statistic, null) if corrected is None else corrected

    @cached_property
    def _tail_tests(self) -> TailTests | None:
        return ordered_tests(self.distributions) or tail_tests(self.grid)

    def _converted(self, statistic: str, values: Sequence[Number]) -> Floats | None:
        """Values of the named statistic as values of this model's, if one determines the other."""
        samples = self.observation_model.samples
        multiples_of_mean = {"mean": 1, "sum": samples}
        if samples == 1:
            multiples_of_mean["y"] = 1
        if statistic not in multiples_of_mean or self.statistic_name not in multiples_of_mean:
            return None
        factor = Fraction(multiples_of_mean[self.statistic_name], multiples_of_mean[statistic])
        return np.array([float(value * factor - Fraction(self.origin)) for value in values])


class _IntervalPartition(Partition):
    def __init__(self, model: ScalarModel, weights: Weights, regions: DecisionRegions) -> None:
        log_mass = log_cell_masses(model.distributions, regions.cuts)
        super().__init__(model, weights, regions.tied, log_mass)
        self.cuts = regions.cuts

    def rule(self, preference: Preference) -> Rule:
        by_likelihoods = WeightRule(self, preference)
        choice = break_ties(self.tied, preference)
        # Between counts, a cut is only the first count of a cell, and no tie lies on it.
        on_cut = None if self.model.discrete else by_likelihoods
        return IntervalRule(self.cuts, choice, by_likelihoods.log_confusion, on_cut)


def _origin(distributions: Sequence[Scalar]) -> float:
    """The first mode, if all lie so far from 0 that floats are coarse there; otherwise 0."""
    if distributions[0].discrete or not all(map(_shifts_exactly, distributions)):
        return 0.0
    centres, scales = zip(*(mode for dist in distributions for mode in dist.centres_and_scales()))
    extent = max(centres) - min(centres) + _SCALES_IN_EXTENT * max(scales)
    return centres[0] if abs(centres[0]) > _EXTENTS_FROM_ZERO * extent else 0.0


def _shifts_exactly(dist: Scalar) -> bool:
    """Whether a shift goes into a parameter. The default `shifted` would add it back to each y."""
    return type(dist).shifted is not Scalar.shifted
