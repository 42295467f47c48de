"""The interface between models and criteria.

A model answers one question: for these `Weights`, which decisions are best at each observation,
and how probable is each such set of decisions in each state? The answer is a `Partition`. A
criterion only chooses the weights, so every criterion works on every model.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.models.rule import MixedRule, Rule
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.ties import Preference, break_ties
from hyptest_cli.decision.weights import TIE, Exact, Weights, ratio_test
from hyptest_cli.distributions.base import log_likelihoods
from hyptest_cli.numerics.logspace import log_product, log_sum
from hyptest_cli.numerics.types import Bools, Floats

EXACT = 1e-9  # the relative accuracy that the manual states for exact methods


class Model(ABC):
    """A subclass must give `partition` and `method`. The rest suit a rule on the likelihoods.

    A model never changes: asking it or applying its rules has no effect on later answers.
    """

    observation_model: ObservationModel
    accuracy = EXACT  # relative, of each probability
    discrete = False  # whether the likelihood ratios take only separate values
    sample_on_failure = False  # whether importance sampling may succeed where this model cannot

    @abstractmethod
    def partition(self, weights: Weights) -> Partition: ...

    @abstractmethod
    def method(self, costs: Floats) -> str:
        """How the probabilities are found for these costs, in a few words."""

    def method_for(self, rule: Rule, costs: Floats) -> str:
        """`method`, with any approximation that is peculiar to this one of the model's rules."""
        return self.method(costs)

    def must_sample(self, costs: Floats) -> bool:
        """Whether the answers for these costs are estimates, which no criterion can search on."""
        return False

    def statistic(self, y: Floats) -> Floats:
        """What this model's rules read from a batch of observations."""
        return self.observation_model.log_likelihoods(y)

    def log_likelihoods(self, statistic: Floats) -> Floats:
        """(count, states), each row up to a constant."""
        return statistic

    def from_mean(self, mean: Exact) -> Floats | None:
        """The statistic of one observation, from the mean of its samples, if that is sufficient."""
        distributions, samples = self.observation_model
        if not all(distributions[0].differs_by_mean(other) for other in distributions):
            return None
        return samples * log_likelihoods(distributions, mean[None].astype(float))

    def optimal(self, weights: Weights, statistic: Floats) -> Bools:
        """Which decisions are best for each observation, as (count, decisions)."""
        return weights.optimal(self.log_likelihoods(statistic), TIE)

    def mix(self, rules: Sequence[Rule], shares: Floats) -> Rule:
        """The mixture of some of this model's rules, in the form that `describe` takes."""
        return MixedRule(rules, shares)

    def describe(self, rule: Rule, decisions: Sequence[str]) -> RuleDescription:
        return RuleDescription()

    def p_value(self, statistic: Floats, null: int) -> float:
        """Two states: the null's probability of a likelihood ratio at least as large."""
        observed = self.log_likelihoods(statistic)[0]
        partition = self.partition(ratio_test(observed[1 - null] - observed[null], null))
        return float(partition.rule([1, 0]).confusion[1, null])


class Partition:
    """The observations divided into cells, in each of which the same decisions are best.

    `tied` is (cells, decisions) and marks those decisions. `log_mass` is (cells, states). A model
    that samples also gives `replicates`, (batches, cells, states): independent estimates whose
    mean is the mass.
    """

    def __init__(
        self,
        model: Model,
        weights: Weights,
        tied: Bools,
        log_mass: Floats,
        replicates: Floats | None = None,
    ) -> None:
        self.model, self.weights = model, weights
        self.tied, self.log_mass, self.replicates = tied, log_mass, replicates

    def log_tied_mass(self) -> Floats:
        """For each state, the log probability of an observation on which decisions tie."""
        return log_sum(self.log_mass[self.tied.sum(axis=1) > 1], axis=0)

    def has_ties(self) -> bool:
        """Whether decisions tie with a probability above 0 in some state."""
        return bool(self.log_tied_mass().max() > -float("inf"))

    def rule(self, preference: Preference) -> Rule:
        return WeightRule(self, preference)


class UnmeasuredRule(Rule):
    """The best rule for some weights, applied by comparing the likelihoods themselves.

    It has no confusion matrix.
    """

    def __init__(self, model: Model, weights: Weights, preference: Preference) -> None:
        self.model, self.weights, self.preference = model, weights, preference

    def decide(self, statistic: Floats) -> Floats:
        return break_ties(self.model.optimal(self.weights, statistic), self.preference)


class WeightRule(UnmeasuredRule):
    """The same, with the confusion matrix that a partition gives it."""

    def __init__(self, partition: Partition, preference: Preference) -> None:
        super().__init__(partition.model, partition.weights, preference)
        choice = break_ties(partition.tied, preference).T
        self.log_confusion = log_product(choice, partition.log_mass)
        if partition.replicates is not None:
            self.replicates = choice @ partition.replicates
