"""Minimax and Neyman-Pearson on a model that samples.

A rule that is chosen on some draws fits their noise, so it must be judged on others. The steps:

1. Aim. The criterion's own search runs on a table of fixed draws. Importance sampling serves only
   the rules near those that it aims at, so each table is aimed at the rule found on the last, until
   one measures its rule well. A small α is approached by two decades at a time.
2. Choose. Three sets of draws, too large to search on, measure that rule. The table is reweighted
   to agree with them, and the search runs once more. The rule's true figures then differ from what
   the criterion asks by about 1/√3 of one set's standard error.
3. Judge. One more set gives the reported figures and their standard errors.

If a judged false alarm is too far from α to be put down to chance, steps 2 and 3 are repeated.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hyptest_cli.decision.criteria.barrier import by_barrier, held_states
from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.importance.batches import (
    SMALLEST_PROMISED,
    normalised_replicates,
    standard_error,
)
from hyptest_cli.decision.models.importance.draws import Draws, SamplingModel, joined
from hyptest_cli.decision.models.importance.fixed_draws import FixedDraws
from hyptest_cli.decision.models.rule import MixedRule, Rule
from hyptest_cli.decision.models.select import sampler_of
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.weights import Weights
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.types import Floats
from hyptest_cli.progress import progress

# Tuned: a table's draws for each state, and a limit on draws × states. Each step of a search takes
# a pass over the table. One that serves only to aim has a share of them.
_DRAWS_PER_STATE, _MOST_ENTRIES, _AIMING_SHARE = 2**15, 2**22, 1 / 4
# Tuned: the factor by which each aim lowers the false alarm, and the most aims.
_REACH, _MOST_AIMS = 1e-2, 20
# Tuned: the relative standard error up to which a figure counts as measured. One draw gives 1.
_ROUGHEST = 0.25
# Tuned: a steep loss can pass for an atom in one band, but not in one narrower by this factor.
_NARROWER = 1 / 8
_CHOOSING_SETS = 3
# Tuned: the share of a set's standard error that the table may add, and the tries at that.
_TABLE_PART, _MOST_CALIBRATIONS = 0.5, 3
# Derived: the manual allows four standard errors. A right rule is further than this from α once in
# 200 runs, so three attempts all fail once in millions.
_ALLOWED_ERRORS, _MOST_ATTEMPTS = 3.5, 3

type Criterion = Callable[[Problem, Model], Design]


class EstimatedRule(Rule):
    """A rule with the figures that some draws give it: (batches, decisions, states)."""

    replicates: Floats

    def __init__(self, rule: Rule, masses: Floats) -> None:
        self.rule, self.replicates = rule, normalised_replicates(masses)
        self.log_confusion = np.log(self.replicates.mean(axis=0))

    def decide(self, statistic: Floats) -> Floats:
        return self.rule.decide(statistic)


def on_draws(criterion: Criterion, problem: Problem, model: Model, costs: Floats) -> Design:
    """`costs` are those of the criterion's search: under Neyman-Pearson, 1 for either error."""
    problem = replace(problem, deterministic=False)  # which is settled on the judged rules
    with progress("Sampling the rules", None) as advance:
        search = _Search(criterion, problem, model, costs, advance)
        aims = search.aim()
        table, chosen = search.solve(problem, search.table(aims, 1.0), aims[0])
        for attempt in range(_MOST_ATTEMPTS):
            first = 1 + attempt * (_CHOOSING_SETS + 1)
            table, chosen = search.choose(table, chosen, aims, first)
            rules = [chosen.rule, *chosen.nonrandomized]
            rule, *nonrandomized = search.measure(rules, aims, first + _CHOOSING_SETS)
            if search.is_confirmed(chosen.rule, rule):
                return Design(rule, chosen.weights, None, chosen.on_tie, nonrandomized)
    raise _too_rough(problem)


class _Search:
    def __init__(
        self,
        criterion: Criterion,
        problem: Problem,
        model: Model,
        costs: Floats,
        advance: Callable[[float], None],
    ) -> None:
        self.criterion, self.problem, self.costs, self.advance = criterion, problem, costs, advance
        self.source: SamplingModel = sampler_of(model)
        self.held = held_states(problem)

    def table(self, aims: Sequence[Weights], share: float) -> FixedDraws:
        states = len(self.held)
        most = int(share * min(_DRAWS_PER_STATE * states, _MOST_ENTRIES / states))
        return FixedDraws(self.source, joined(self._draws(aims, 0, most))).smoothed(aims[0])

    def _draws(self, aims: Sequence[Weights], stream: int, most: int | None) -> Iterator[Draws]:
        for block in self.source.draws(aims, stream, most):
            self.advance(1)
            yield block

    def aim(self) -> list[Weights]:
        """The weights of a rule near the optimum; if that is in doubt, also those before them."""
        aims, problem, reach = [Weights(np.zeros(len(self.held)), self.costs)], self.problem, 1.0
        for _ in range(_MOST_AIMS):
            reach *= _REACH
            nearer = replace(problem, alpha=problem.alpha and max(problem.alpha, reach))
            table, design = self.solve(nearer, self.table(aims, _AIMING_SHARE), aims[0])
            rule = self._estimated([design.rule], [table.draws])[0]
            is_measured = self._is_measured(rule, or_zero=False)
            is_stuck = np.array_equal(design.weights.log_priors, aims[0].log_priors)
            aims = [design.weights] if is_measured else [design.weights, aims[0]]
            if nearer.alpha == problem.alpha and (is_measured or is_stuck):
                break
        return aims

    def solve(
        self, problem: Problem, table: FixedDraws, start: Weights
    ) -> tuple[FixedDraws, Design]:
        """With the table that was searched: smoothed, unless the rule must randomize on an atom."""
        self.advance(1)
        for width in (table.width, table.width * _NARROWER) if table.width else ():
            table = table.with_width(width)
            with suppress(ComputationError):  # at an atom the smoothed losses can be too steep
                design = by_barrier(problem, table, start) or self.criterion(problem, table)
                if not table.hides_atom(design.rule, self.costs * self.held):
                    return table, design
        table = table.with_width(0.0)
        return table, self.criterion(problem, table)

    def choose(
        self, table: FixedDraws, design: Design, aims: Sequence[Weights], stream: int
    ) -> tuple[FixedDraws, Design]:
        """Step 2. It is repeated on the same draws while the table's part in the error is large."""
        for _ in range(_MOST_CALIBRATIONS):
            before, parts = design.rule, _parts(design.rule)
            sets = [self.measure(parts, aims, stream + k) for k in range(_CHOOSING_SETS)]
            confusions = np.mean([[rule.confusion for rule in each] for each in sets], axis=0)
            table, design = self.solve(
                self.problem, table.calibrated(parts, confusions), design.weights
            )
            old, new = self._estimated([before, design.rule], [table.draws])
            of_change = standard_error(self._replicates(new) - self._replicates(old))
            of_set = max(self._losses(rule)[1].max() for rule in sets[0])
            if of_change.max() <= _TABLE_PART * of_set:
                break
        return table, design

    def measure(
        self, rules: Sequence[Rule], aims: Sequence[Weights], stream: int
    ) -> list[EstimatedRule]:
        return self._estimated(rules, self._draws(aims, stream, None))

    def _estimated(self, rules: Sequence[Rule], blocks: Iterable[Draws]) -> list[EstimatedRule]:
        masses: Floats | float = 0.0
        for block in blocks:
            chances = [rule.decide(block.log_likelihoods.T) for rule in rules]
            masses = masses + np.array([block.masses(each) for each in chances])
        return [EstimatedRule(*pair) for pair in zip(rules, np.asarray(masses))]

    def _replicates(self, rule: EstimatedRule) -> Floats:
        return (self.costs * rule.replicates).sum(axis=1)[:, self.held]

    def _losses(self, rule: EstimatedRule) -> tuple[Floats, Floats]:
        """Those of the held states, and their standard errors."""
        losses = self._replicates(rule)
        return losses.mean(axis=0), standard_error(losses)

    def _is_measured(self, rule: EstimatedRule, or_zero: bool) -> bool:
        """Whether the largest of those losses is known roughly, or is too small to be promised."""
        losses, errors = self._losses(rule)
        largest = losses.argmax()
        least = min(self.problem.alpha or math.inf, SMALLEST_PROMISED * self.costs.max())
        is_negligible = or_zero and losses[largest] + _ALLOWED_ERRORS * errors[largest] <= least
        return bool(errors[largest] < _ROUGHEST * losses[largest] or is_negligible)

    def is_confirmed(self, chosen: Rule, judged: EstimatedRule) -> bool:
        """Whether no false alarm is clearly over α, nor the largest clearly under its aim."""
        if not self._is_measured(judged, or_zero=True):
            raise _too_rough(self.problem)
        if not self.problem.alpha:
            return True
        sizes, errors = self._losses(judged)
        meant = (self.costs * chosen.confusion).sum(axis=0)[self.held].max()
        allowed, largest = _ALLOWED_ERRORS * errors, sizes.argmax()
        is_held = (sizes - allowed <= self.problem.alpha).all()
        return bool(is_held and sizes[largest] + allowed[largest] >= meant)


def _parts(rule: Rule) -> list[Rule]:
    """The rules that a mixture is made of, or else the rule itself."""
    if not isinstance(rule, MixedRule):
        return [rule]
    return [part for each in rule.rules for part in _parts(each)]


def _too_rough(problem: Problem) -> ComputationError:
    if problem.alpha:
        return ComputationError(
            f"sampling could not hold this model's false alarm within its standard errors of "
            f"{problem.alpha:g}. Raise alpha."
        )
    return ComputationError(f"sampling could not find the largest risk to within {_ROUGHEST:.0%}.")
