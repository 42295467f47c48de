"""The model of a table: finitely many outcomes, each with a probability in each state.

The best decision for an outcome y minimises Σ_j W[i, j] p_j(y), which for all outcomes at once is
one matrix product. A rule is a decision, or a probability of each decision, for every outcome, and
its confusion matrix is a sum over the outcomes.

Ties matter here, since an outcome has a positive probability, and floats can both make and hide
them. So where the costs, priors and table were all typed exactly, the outcomes that floats leave
tied are compared again in fractions. Small tables also give their confusion matrix in fractions.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np

from hyptest_cli.decision.models.base import Partition
from hyptest_cli.decision.models.capabilities import Cells, Divisible, ListedOutcomes
from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.ties import Preference, break_ties
from hyptest_cli.decision.weights import TIE, Exact, Weights
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Tuned: arithmetic in fractions is slow. These limit outcomes × states × decisions, for a confusion
# matrix and for the outcomes whose ties are checked.
MAX_EXACT_CELLS = 20_000
_MAX_EXACT_TIE_CELLS = 1_000_000
# Tuned: with more outcomes for each state, a programme over them is slower than one over rules.
_MOST_CELLS_PER_STATE = 200


class TableModel(ListedOutcomes, Divisible):
    """`p` is (outcomes, states), and `exact` is the same in fractions, if it was typed so.

    The statistic is the index of the outcome.
    """

    def __init__(
        self,
        observation_model: ObservationModel,
        outcomes: Sequence[str],
        p: Floats,
        exact: Exact | None,
    ) -> None:
        self.observation_model, self.outcomes, self.exact = observation_model, outcomes, exact
        self.p = np.asfortranarray(p)  # the sums run down each state's column

    @cached_property
    def log_p(self) -> Floats:  # type: ignore[override]
        return np.log(self.p)

    def method(self, costs: Floats) -> str:
        return "exact sum over the outcomes"

    def exact_rows(self, rows: Ints) -> Exact | None:
        """These rows of `p` in fractions, if the table was typed exactly."""
        return None if self.exact is None else self.exact[rows]

    def statistic(self, y: Floats) -> Floats:
        return y[:, 0]

    def log_likelihoods(self, statistic: Floats) -> Floats:
        return self.log_p[statistic.astype(np.intp)]

    def partition(self, weights: Weights) -> Partition:
        tied = weights.optimal(self.log_p, TIE, (weights.scaled() @ self.p.T).T)
        if weights.exact is not None and np.count_nonzero(tied) > len(tied):
            self._check_ties_exactly(tied, weights.exact)
        return _TablePartition(self, weights, tied, self.log_p)

    def _check_ties_exactly(self, tied: Bools, weights: Exact) -> None:
        """Correct `tied`, (outcomes, decisions), in place, if the fractions are known and few."""
        doubtful = np.flatnonzero(tied.sum(axis=1) > 1)
        if len(doubtful) * weights.size > _MAX_EXACT_TIE_CELLS:
            return
        p = self.exact_rows(doubtful)
        if p is not None:
            weighted_costs = p @ weights.T
            tied[doubtful] = weighted_costs == weighted_costs.min(axis=1, keepdims=True)

    def mix(self, rules: Sequence[Rule], shares: Floats) -> Rule:
        parts = [_as_table_rule(rule) for rule in rules]
        decisions = parts[0].decisions
        choice = np.zeros((len(self.p), decisions))
        for share, part in zip(shares, parts):
            choice += share * part.rows()
        return TableRule(self, choice / choice.sum(axis=1, keepdims=True), decisions)

    def cells(self, rules: Sequence[Rule]) -> Cells | None:
        is_few = len(self.p) <= _MOST_CELLS_PER_STATE * self.p.shape[1]
        return _OutcomeCells(self) if is_few else None

    def describe(self, rule: Rule, decisions: Sequence[str]) -> RuleDescription:
        matrix = _as_table_rule(rule).rows().T
        return RuleDescription(outcomes=list(self.outcomes), decision_matrix=matrix)


class _OutcomeCells(Cells):
    def __init__(self, model: TableModel) -> None:
        self.model, self.mass = model, model.p

    def holds(self, rule: Rule) -> bool:
        return True

    def choice_of(self, rule: Rule) -> Floats:
        return _as_table_rule(rule).rows()

    def rule(self, choice: Floats) -> Rule:
        is_pure = np.count_nonzero(choice) == len(choice)
        return TableRule(self.model, choice.argmax(axis=1) if is_pure else choice, choice.shape[1])


class _TablePartition(Partition):
    """Each outcome is a cell of its own."""

    model: TableModel

    def rule(self, preference: Preference) -> Rule:
        decisions = self.tied.shape[1]
        if preference is None:
            return TableRule(self.model, break_ties(self.tied, None), decisions, splits_evenly=True)
        chosen = np.zeros(len(self.tied), dtype=np.min_scalar_type(decisions))
        for decision in reversed(preference):
            # Sets `chosen` to `decision` where that is best. Unlike a masked assignment it does not
            # branch, which counts on millions of outcomes. The unsigned wrap-around cancels.
            chosen += self.tied[:, decision] * (decision - chosen)
        return TableRule(self.model, chosen, decisions)


class TableRule(Rule):
    """`choice` is the index of a decision for each outcome, or (outcomes, decisions) probabilities.

    `splits_evenly` says that each outcome's decisions are equally probable, so that their
    probabilities are known as fractions.
    """

    def __init__(
        self, model: TableModel, choice: Ints | Floats, decisions: int, splits_evenly: bool = False
    ) -> None:
        self.model, self.choice, self.decisions = model, choice, decisions
        self._has_exact_choice = choice.ndim == 1 or splits_evenly
        if choice.ndim == 1:
            chosen = choice.astype(np.intp)
            sums = np.array([np.bincount(chosen, column, decisions) for column in model.p.T]).T
        else:
            sums = choice.T @ model.p
        self.confusion = np.minimum(sums, 1.0)
        self.log_confusion = np.log(self.confusion)

    def rows(self, outcomes: Ints | slice = slice(None)) -> Floats:
        """The probability of each decision, as (outcomes, decisions)."""
        chosen = self.choice[outcomes]
        if chosen.ndim == 1:
            return np.eye(self.decisions)[chosen.astype(np.intp, copy=False)]
        return chosen.astype(float, copy=False)

    def by_outcome(self, decisions: Sequence[str]) -> dict[str, str]:
        """The decision for each outcome, if the rule is not randomized."""
        chosen = self.rows().argmax(axis=1).tolist()
        return {outcome: decisions[k] for outcome, k in zip(self.model.outcomes, chosen)}

    def decide(self, statistic: Floats) -> Floats:
        return self.rows(statistic.astype(np.intp))

    @cached_property
    def exact_confusion(self) -> Exact | None:  # type: ignore[override]
        if not self._has_exact_choice or self.model.p.size * self.decisions > MAX_EXACT_CELLS:
            return None
        p = self.model.exact_rows(np.arange(len(self.choice)))
        if p is None:
            return None
        is_taken = self.rows() > 0
        shares = np.array([Fraction(1, int(count)) for count in is_taken.sum(axis=1)])
        # Adding Fraction(0) makes a fraction of the empty sum, for a decision that is never taken.
        return np.array([shares[rows] @ p[rows] + Fraction(0) for rows in is_taken.T])


def _as_table_rule(rule: Rule) -> TableRule:
    assert isinstance(rule, TableRule)
    return rule
