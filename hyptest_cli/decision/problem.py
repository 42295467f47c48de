"""A decision problem, and what follows from its statement alone.

Nature is in one of several states, each with a prior and a distribution of the observation. States
are grouped into hypotheses, one to each unless the spec says otherwise. Each decision has a cost in
each state. Numbers stay fractions wherever they were typed exactly, so that ties are exact.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.parameters import Parameters
from hyptest_cli.decision.ties import Preference, preference_for
from hyptest_cli.decision.weights import Weights
from hyptest_cli.distributions.statistic import Statistic
from hyptest_cli.numerics.types import Bools, Floats

type Numbers = NDArray[Any]  # fractions if all were typed exactly, else floats

# Tuned: past these sizes exact arithmetic takes longer than all else, and floats are used.
MOST_FRACTIONS = 20_000
_MOST_DENOMINATOR_BITS = 4096
_MOST_EXACT_WEIGHTS = 4096


def numbers(values: Any) -> Numbers:
    """Fractions, unless one is a float or they are too many or too unwieldy to sum."""
    exact = np.array(values, dtype=object)
    if exact.size > MOST_FRACTIONS or not all(isinstance(v, Fraction | int) for v in exact.flat):
        return exact.astype(float)
    common = 1
    for denominator in {value.denominator for value in exact.flat}:
        if (common := math.lcm(common, denominator)).bit_length() > _MOST_DENOMINATOR_BITS:
            return exact.astype(float)
    return exact


def is_exact(*arrays: Numbers) -> bool:
    return all(array.dtype != float for array in arrays)


@np.errstate(divide="ignore")
def weights_for(priors: Numbers, costs: Numbers) -> Weights:
    excess = costs - costs.min(axis=0)
    exact = (
        priors * excess if is_exact(priors, costs) and costs.size <= _MOST_EXACT_WEIGHTS else None
    )
    return Weights(np.log(priors.astype(float)), excess.astype(float), exact)


class Observation(NamedTuple):
    """Raw values as (samples, *shape), or else the mean of the samples, as (*shape)."""

    values: Numbers
    is_mean: bool = False
    text: str = ""  # as the report repeats it


class GivenRule(NamedTuple):
    """The user's own rule: a decision for each outcome, or for each region between thresholds."""

    decide: list[int]
    thresholds: list[Fraction | float] | None = None
    statistic: str | None = None


class Verdicts(NamedTuple):
    """With two hypotheses: the decisions that stand for the null, and for the alternative."""

    accept_null: Bools
    reject_null: Bools

    def first_of_each(self) -> tuple[int, int]:
        return int(self.accept_null.argmax()), int(self.reject_null.argmax())


@dataclass(frozen=True)
class Problem:
    name: str
    states: list[str]
    observation_model: ObservationModel | None  # None where nothing is observed
    priors: Numbers
    priors_assumed: bool
    hypotheses: dict[str, list[int]]
    null_hypothesis: str
    decisions: list[str]
    costs: Numbers  # (decisions, states)
    costs_given_as: str | None  # "costs", "gains", or None for the default
    criterion: str = "bayes"
    alpha: float | None = None
    ties: str = "first"
    deterministic: bool = False
    observed: Observation | None = None
    true_priors: Numbers | None = None
    given_rule: GivenRule | None = None
    statistic: Statistic | None = None  # if the rule must be one threshold on this
    parameters: Parameters = field(default_factory=Parameters)
    # Neyman-Pearson makes the largest of these averages of the miss least: (averages, states).
    # There is just the one under the priors, unless ranges are being searched.
    miss_averages: Floats | None = None
    features: tuple[str, ...] = ()  # the names of a vector's components, if the spec gives them
    notes: tuple[str, ...] = ()  # the spec's own

    @property
    def samples(self) -> int | None:
        return self.observation_model.samples if self.observation_model else None

    @cached_property
    def in_null(self) -> Bools:
        mask = np.zeros(len(self.states), dtype=bool)
        mask[self.hypotheses[self.null_hypothesis]] = True
        return mask

    @property
    def null(self) -> int:
        """The null's first state."""
        return self.hypotheses[self.null_hypothesis][0]

    @cached_property
    def right(self) -> Bools:
        """(decisions, states): which decisions are right in each state.

        It is the one named like the state's hypothesis, or else its cheapest. Of equally cheap
        ones, those count that are not the only right decision of another hypothesis.
        """
        right = self.costs == self.costs.min(axis=0)
        rows = {name: row for row, name in enumerate(self.decisions)}
        for name, states in self.hypotheses.items():
            if name in rows:
                right[:, states] = False
                right[rows[name], states] = True
        settled = right & (right.sum(axis=0) == 1)
        for states in self.hypotheses.values():
            for state in (state for state in states if right[:, state].sum() > 1):
                free = right[:, state] & ~np.delete(settled, states, axis=1).any(axis=1)
                right[:, state] = free if free.any() else right[:, state]
        return right

    @cached_property
    def wrong(self) -> Bools:
        """(decisions, states): the errors. A decision that is right for no state is none."""
        return ~self.right & self.right.any(axis=1, keepdims=True)

    @cached_property
    def wrong_bits(self) -> Floats | None:
        """(decisions, states): the share of bits that differ, if both are the same bit strings."""
        length = len(self.states[0])
        are_bits = all(len(name) == length and not name.strip("01") for name in self.states)
        if not (are_bits and set(self.decisions) == set(self.states)):
            return None
        decided, sent = (
            np.array([[bit == "1" for bit in name] for name in names], dtype=float)
            for names in (self.decisions, self.states)
        )
        return (decided @ (1 - sent).T + (1 - decided) @ sent.T) / length

    @cached_property
    def verdicts(self) -> Verdicts | None:
        if len(self.hypotheses) != 2:
            return None
        null, other = np.array([self.right @ self.in_null, self.right @ ~self.in_null])
        verdicts = Verdicts(null & ~other, other & ~null)
        return verdicts if verdicts.accept_null.any() and verdicts.reject_null.any() else None

    @property
    def two_by_two(self) -> bool:
        return self.costs.shape == (2, 2)

    @property
    def is_bayesian(self) -> bool:
        """Whether the criterion has its weights from the statement, with no search."""
        return self.criterion in ("bayes", "map", "ml")

    @cached_property
    def error_cells(self) -> tuple[tuple[int, int], tuple[int, int]] | None:
        """The false alarm's and the miss's (decision, state), if a threshold τ is defined."""
        if not (self.two_by_two and self.verdicts):
            return None
        accept_null, reject_null = self.verdicts.first_of_each()
        null, other, costs = self.null, 1 - self.null, self.costs
        strict = (
            costs[reject_null, null] > costs[accept_null, null]
            and costs[accept_null, other] > costs[reject_null, other]
        )
        return ((reject_null, null), (accept_null, other)) if strict else None

    @property
    def risk_without_data(self) -> float:
        exact = self.weights.exact is not None
        costs, priors = (a if exact else a.astype(float) for a in (self.costs, self.priors))
        return float((costs @ priors).min())

    @cached_property
    def weights(self) -> Weights:
        return weights_for(self.priors, self.costs)

    @property
    def preference(self) -> Preference:
        return preference_for(self.ties, len(self.decisions))

    def within(self, states: Bools) -> Numbers:
        """The priors given that the state is one of these; equal if they have none."""
        shares = self.priors * states
        if not shares.any():
            shares = numbers([Fraction(int(inside)) for inside in states])
        return shares / shares.sum()

    @property
    def alternatives(self) -> Floats:
        """The weights of the states in each average miss, as (averages, states)."""
        if self.miss_averages is not None:
            return self.miss_averages
        return self.within(~self.in_null).astype(float)[None]

    def by_state(self, values: Any) -> dict[str, float]:
        return dict(zip(self.states, map(float, values)))

    def by_decision(self, values: Any) -> dict[str, float]:
        return dict(zip(self.decisions, map(float, values)))


def as_float(value: Fraction | float) -> float:
    """The nearest float, which is infinite for a fraction beyond their range."""
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
