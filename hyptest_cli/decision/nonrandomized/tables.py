"""The best non-randomized rule on a table, by branch and bound (Land and Doig, 1960).

A table is a finite sample space: a list of outcomes, with the probability of each under each state.
`ranking.py` defines a rule's losses, their limits, its value and its Lagrangian.

Each outcome adds its own part to a rule's losses, so this is a knapsack problem, and a threshold on
the likelihood ratio need not be best. Outcomes are given decisions one at a time, in descending
order of their largest probability under any state. A partial rule is dropped if every completion
breaks a limit, or if a lower bound shows that none beats the best rule so far. The bound is the
larger of two:

- the value, if each remaining outcome adds the least that it can to each loss separately;
- the Lagrangian, if each remaining outcome adds the least that it can to that.

Nothing else is dropped, so a search that finishes has found the best of all rules. A small table,
of up to 20 outcomes, is searched in full, within a cap on the work. With three decisions or more
the bounds are weak, and a small table whose search is long goes to an integer programme. A larger
table gets a heuristic: a brief search, on up to 60 outcomes that are nearest to a tie, from the
randomized optimum rounded off.
"""

import numpy as np

from hyptest_cli.decision.models.finite.table import TableModel, TableRule
from hyptest_cli.decision.nonrandomized.ranking import ROUNDING, Ranking
from hyptest_cli.numerics.tolerances import HUGE, TINY
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.progress import progress
lazy from hyptest_cli.numerics.highs import minimax_assignment

# Tuned: each of these trades time against the chance of a better rule.
_MOST_OUTCOMES = 20  # in a table whose rules are all searched
_MOST_FREE = 60  # in a larger table, the outcomes whose decisions may change
# Work is counted in losses summed, not in seconds, so that every machine gives the same result.
_FULL_WORK = 1e9  # about 20 s
_BRIEF_WORK = 2e6  # about 40 ms
# Tuned: the losses that are summed at once, and the work that is charged for any batch's overhead.
# Larger batches suit numpy, and smaller ones reach a complete rule sooner.
_BATCH = 1 << 16
_BATCH_OVERHEAD = _BATCH / 20


def best_table_rule(ranking: Ranking, optimum: TableRule) -> tuple[TableRule, bool]:
    """The best rule found, and whether it is proven the best of all."""
    model, decisions = optimum.model, np.array(ranking.decisions)
    costs = ranking.costs[decisions]
    # For each outcome, an index into `decisions`.
    chosen = _rounded(optimum.rows()[:, decisions], model.p @ ranking.rows[0])

    free = _nearest_to_ties(ranking, model)
    free = free[np.argsort(-model.p[free].max(axis=1), kind="stable")]
    is_fixed = np.ones(len(chosen), bool)
    is_fixed[free] = False
    fixed_risks = (costs[chosen[is_fixed]] * model.p[is_fixed]).sum(axis=0)
    added = (model.p[free, None] * costs) @ ranking.rows.T
    search = _BranchAndBound(ranking, ranking.losses_from_risks(fixed_risks), added, chosen[free])

    if len(chosen) > _MOST_OUTCOMES:
        search.run(_BRIEF_WORK)
        is_proven = False
    elif len(decisions) > 2:
        is_proven = search.run(_BRIEF_WORK) or search.run_integer_programme()
    else:
        is_proven = search.run(_FULL_WORK)
    chosen[free] = search.best_choices
    return TableRule(model, decisions[chosen], optimum.decisions), is_proven


def _rounded(choice: Floats, masses: Floats) -> Ints:
    """A decision for each outcome, close to the randomized `choice`, (outcomes, decisions).

    Outcomes with the same randomized row are shared among its decisions, so that each decision gets
    about its share of their `masses`. The first never gets more than its share: under
    Neyman-Pearson it is rejection, and the masses are those of the first null state.
    """
    chosen = choice.argmax(axis=1)
    randomized = np.flatnonzero(np.count_nonzero(choice, axis=1) > 1)
    distinct_rows, group_of = np.unique(choice[randomized], axis=0, return_inverse=True)
    for group, row in enumerate(distinct_rows):
        outcomes = randomized[group_of == group]
        running_mass = np.cumsum(masses[outcomes] + TINY)
        running_share = running_mass / running_mass[-1] * (1 - ROUNDING)
        chosen[outcomes] = np.searchsorted(np.cumsum(row)[:-1], running_share)
    return chosen


def _nearest_to_ties(ranking: Ranking, model: TableModel) -> Ints:
    """The outcomes at which the second best decision raises the Lagrangian least."""
    if len(model.p) <= _MOST_FREE:
        return np.arange(len(model.p))
    weights = ranking.costs[ranking.decisions] * (ranking.multipliers @ ranking.rows)
    best, second_best = np.partition(weights @ model.p.T, 1, axis=0)[:2]
    return np.argpartition(second_best - best, _MOST_FREE)[:_MOST_FREE]


def _sums_from(terms: Floats) -> Floats:
    """Row k is the sum of the rows from k on. One more row, of zeros, ends it."""
    return np.concatenate([np.cumsum(terms[::-1], axis=0)[::-1], np.zeros_like(terms[:1])])


class _BranchAndBound:
    """A rule's losses are `start` plus, for each outcome, `added[outcome, its decision]`.

    `added` is (outcomes, decisions, losses). `best_choices` is the best rule so far, at first the
    given one, and `best_losses` are its losses.
    """

    def __init__(self, ranking: Ranking, start: Floats, added: Floats, choices: Ints) -> None:
        self.ranking, self.start, self.added = ranking, start, added
        self.best_choices, self.best_losses = choices, self._losses_of(choices)
        # Row k holds the least that the outcomes from k on can add.
        self._least_losses = _sums_from(added.min(axis=1))
        self._least_sum = _sums_from(added.sum(axis=2).min(axis=1))
        self._least_lagrangian = _sums_from((added @ ranking.multipliers).min(axis=1))

    def run(self, work_left: float) -> bool:
        """Search depth first, taking the lowest bounds first. False if it was cut short."""
        outcomes, decisions, width = self.added.shape
        batch = max(_BATCH // (decisions * width), 1)
        # Batches of partial rules: their losses, and their choices as (rules, outcomes assigned).
        stack: list[tuple[Floats, Ints]] = [(self.start[None], np.empty((1, 0), np.int16))]
        with progress("Searching the rules", None) as advance:
            while stack and work_left > 0:
                losses, choices = stack.pop()
                work_left -= losses.size * decisions + _BATCH_OVERHEAD
                advance(1)
                losses, choices = self._branch(losses, choices)
                if choices.shape[1] == outcomes:
                    self._keep_best(losses, choices)
                    continue
                for first in reversed(range(0, len(losses), batch)):
                    stack.append((losses[first : first + batch], choices[first : first + batch]))
        return not stack

    def run_integer_programme(self) -> bool:
        """Only for minimax, which limits no loss. False if the optimum was not proven."""
        unit = float((self.best_losses - self.start).max()) or 1.0
        choices, is_proven = minimax_assignment(self.start / unit, self.added / unit)
        self._keep_best(self._losses_of(choices)[None], choices[None])
        return is_proven

    def _losses_of(self, choices: Ints) -> Floats:
        return self.start + self.added[np.arange(len(choices)), choices].sum(axis=0)

    def _keep_best(self, losses: Floats, choices: Ints) -> None:
        """Replace the best rule so far, if one of these complete rules beats it."""
        winner = self.ranking.best(np.vstack([self.best_losses, losses]))
        if winner > 0:
            self.best_losses, self.best_choices = losses[winner - 1], choices[winner - 1]

    def _branch(self, losses: Floats, choices: Ints) -> tuple[Floats, Ints]:
        """Give the next outcome each decision in turn, and keep the promising partial rules."""
        outcome = choices.shape[1]
        _, decisions, width = self.added.shape
        losses = (losses[:, None] + self.added[outcome]).reshape(-1, width)
        kept = self._promising(losses, outcome + 1)
        parent, decision = np.divmod(kept, decisions)
        return losses[kept], np.column_stack([choices[parent], decision.astype(np.int16)])

    def _promising(self, losses: Floats, assigned: int) -> Ints:
        """The partial rules that may yet beat the best, in order of their bounds.

        One that can only equal its value is kept if it may have a smaller sum of losses.
        """
        ranking = self.ranking
        least_losses = losses + self._least_losses[assigned]
        least_lagrangian = ranking.lagrangian(losses) + self._least_lagrangian[assigned]
        least_sum = losses.sum(axis=1) + self._least_sum[assigned]
        bound = np.maximum(ranking.value(least_losses), least_lagrangian)

        best_is_allowed = not ranking.excess(self.best_losses)
        to_beat = float(ranking.value(self.best_losses)) if best_is_allowed else np.inf
        slack = ROUNDING * min(abs(to_beat), HUGE)
        may_win = bound < to_beat - slack
        may_win_tie = (bound <= to_beat + slack) & (least_sum < self.best_losses.sum() - slack)
        kept = np.flatnonzero((may_win | may_win_tie) & (ranking.excess(least_losses) == 0))
        return kept[np.argsort(bound[kept], kind="stable")]
