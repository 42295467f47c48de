"""What only some models can do. A model inherits those that it has, and callers test for them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.weights import Weights
from hyptest_cli.distributions.base import Number
from hyptest_cli.numerics.types import Bools, Floats


class ListedOutcomes(Model):
    """Every outcome is listed, so a curve can sort them by their likelihood ratios."""

    discrete = True
    log_p: Floats  # (outcomes, states)


class Thresholds(Model):
    """Rules are intervals of one number, on which a user can state a rule too."""

    statistic_name: str
    spread = math.inf  # the least distance over which the statistic's distribution changes much

    @abstractmethod
    def threshold_rule(
        self, statistic: str, thresholds: Sequence[Number], choice: Floats
    ) -> Rule | None:
        """The rule that takes row k of `choice` in the k-th interval of the named statistic.

        None if this model cannot judge that statistic.
        """


class Insufficient(Thresholds):
    """The statistic is the user's choice, so the likelihoods must come from the data themselves."""

    has_ties: bool  # whether it may equal a threshold with a probability above 0


class MovableThresholds(Model):
    """Thresholds can be moved by any amount, which can take the place of randomization."""

    @abstractmethod
    def derandomize(self, rule: Rule, weights: Weights, state: int) -> Rule:
        """A mixture of almost equal rules as one rule that performs the same in `state`."""

    @abstractmethod
    def fit_thresholds(
        self, guess: Rule, costs: Floats, log_losses: Floats, states: Bools
    ) -> Rule | None:
        """`guess` with its thresholds moved, to have these conditional risks in these states."""


class Cells(ABC):
    """The observations divided into sets, on each of which a rule may do as it likes.

    A `choice` is the probability of each decision in each cell, as (cells, decisions).
    """

    mass: Floats  # (cells, states)

    @abstractmethod
    def holds(self, rule: Rule) -> bool:
        """Whether the rule does the same all through each cell."""

    @abstractmethod
    def choice_of(self, rule: Rule) -> Floats:
        """For a rule that the cells hold."""

    @abstractmethod
    def rule(self, choice: Floats) -> Rule: ...


class Divisible(Model):
    """A rule can be put together cell by cell."""

    @abstractmethod
    def cells(self, rules: Sequence[Rule]) -> Cells | None:
        """Cells that hold these rules, and are as fine as is cheap. None if they are too many."""


class SizeRequest(NamedTuple):
    """A test between two states whose false alarm is to be α."""

    alpha: float
    null: int
    accept_null: Floats  # the probability of each decision where the null is accepted
    reject_null: Floats


class MonotoneRatio(Model):
    """Where the likelihood ratio is monotone, the threshold of a test is a quantile of the null."""

    @abstractmethod
    def rule_of_size(self, request: SizeRequest) -> tuple[Rule, Callable[[], float]] | None:
        """The most powerful rule and its log τ; None if the ratio is not monotone after all."""


class ThresholdGuess(Model):
    """A search for log τ would take many steps if it began at 0."""

    @abstractmethod
    def search_start(self, log_alpha: float) -> tuple[float, float]:
        """A guess at the log τ with this false alarm, and a first step from it."""


class Fitted(Model):
    """The probabilities are shares of labelled data, so a rule may do worse on new data."""

    notes: Sequence[str]  # on those data
    sizes: Sequence[int]  # how many observations each state has

    @property
    @abstractmethod
    def auc(self) -> float:
        """The area under the ROC of the data as they are ranked, before any fitting."""

    @abstractmethod
    def smoothed_log_likelihoods(self, statistic: Floats) -> Floats:
        """As `log_likelihoods`, but never −∞: finite data rule no state out. No rule uses them."""

    @abstractmethod
    def rule_for_new_data(self, request: SizeRequest) -> tuple[Rule, float]:
        """The rule whose false alarm on new data is at most α on average, and its log τ."""

    @abstractmethod
    def folds(self, count: int) -> Iterator[Fitted]:
        """Models of all the data but one part, for each of `count` parts. The same on every run."""

    @abstractmethod
    def tally(self, rule: Rule) -> Floats:
        """How many of the observations get each decision, as (decisions, states)."""


class UnevenCost(Model):
    """Some weights cost far more than their neighbours, so a curve does well to avoid them."""

    @abstractmethod
    def is_quick(self, weights: Weights) -> bool:
        """Whether `partition` is quick here. Finding out is quick, and the work is not repeated."""
