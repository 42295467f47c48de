"""The best non-randomized rule: which search finds it, and what can be claimed for the result.

Without randomization the set of rules is not convex, so the best need not be a likelihood-ratio
test, and no one method finds it for every model. `_SEARCHES` lists the methods in order. Each
returns None unless it applies, and the first result is taken. If none applies, the result is the
best of the non-randomized rules that the criterion met on its way to the optimum.

Every result says among which rules it is known to be the best.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.criteria import apply_criterion
from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.finite.table import TableRule
from hyptest_cli.decision.models.interval_rule import as_interval_rule
from hyptest_cli.decision.models.llr.model import LogRatioModel, SufficientLogRatio
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.models.scalar.model import ScalarModel
from hyptest_cli.decision.nonrandomized.continuous import continuous_rules
from hyptest_cli.decision.nonrandomized.discrete import best_discrete_rule
from hyptest_cli.decision.nonrandomized.positions import threshold_positions
from hyptest_cli.decision.nonrandomized.ranking import Ranking
from hyptest_cli.decision.nonrandomized.tables import best_table_rule
from hyptest_cli.decision.nonrandomized.tie_break import QuantileTieBreak, quantile_tie_break
from hyptest_cli.decision.problem import Problem
from hyptest_cli.distributions.compound.base import known_names

# The values of the field `among`.
ALL = "all rules"
THRESHOLDS = "thresholds"  # the rules that keep the optimum's order of decisions along the line
NEARBY = "nearby rules"  # only those that a heuristic tried

# Derived: the accuracy of the exact methods. A rule this close to the least value of the
# Lagrangian, relatively, is a likelihood-ratio test.
_RATIO_TEST_TOLERANCE = 1e-9


class Nonrandomized(NamedTuple):
    model: Model  # whose statistic the rule reads
    rule: Rule
    among: str
    tie_break: QuantileTieBreak | None = None  # stands in for any randomization left in `rule`

    def by_outcome(self, decisions: Sequence[str]) -> dict[str, str] | None:
        """On a table whose rules were all searched, the decision for each outcome."""
        if not (isinstance(self.rule, TableRule) and self.among == ALL):
            return None
        return self.rule.by_outcome(decisions)


class _Optimum(NamedTuple):
    """What every search starts from: the randomized optimum, and how to rank rules against it."""

    problem: Problem
    model: Model
    design: Design
    ranking: Ranking

    def best_with(self, *rules: Rule) -> Rule:
        """The best of these and of the non-randomized rules that the criterion met."""
        return self.ranking.best_rule([*self.design.nonrandomized, *rules])


def _search_table(optimum: _Optimum) -> Nonrandomized | None:
    """Applies to a table of outcomes: branch and bound."""
    if not isinstance(optimum.design.rule, TableRule):
        return None
    rule, is_proven = best_table_rule(optimum.ranking, optimum.design.rule)
    return Nonrandomized(optimum.model, optimum.best_with(rule), ALL if is_proven else NEARBY)


def _search_discrete_line(optimum: _Optimum) -> Nonrandomized | None:
    """Applies to a count or to labelled scores: a pattern search on the thresholds."""
    positions = threshold_positions(optimum.model)
    if positions is None:
        return None
    randomized = as_interval_rule(optimum.design.rule)
    rule, is_proven = best_discrete_rule(optimum.ranking, positions, randomized)
    among = THRESHOLDS if is_proven else NEARBY
    return Nonrandomized(optimum.model, optimum.best_with(rule), among)


def _search_continuous_line(optimum: _Optimum) -> Nonrandomized | None:
    """Applies to one continuous number: more thresholds, until they match the optimum."""
    model = optimum.model
    if not isinstance(model, ScalarModel) or model.discrete:
        return None
    tried = []
    for rule in continuous_rules(optimum.ranking, model, as_interval_rule(optimum.design.rule)):
        if optimum.ranking.is_optimal(rule, model.accuracy):
            return Nonrandomized(model, rule, THRESHOLDS)
        tried.append(rule)
    return Nonrandomized(model, optimum.best_with(*tried), NEARBY)


def _search_sufficient_statistic(optimum: _Optimum) -> Nonrandomized | None:
    """Applies where log L comes from a continuous sufficient statistic: solve again on that.

    The statistic tells apart the observations on which the likelihood ratio ties.
    """
    model = optimum.model
    if not (
        isinstance(model, LogRatioModel) and isinstance(model.distribution, SufficientLogRatio)
    ):
        return None
    sufficient = model.distribution.model
    if sufficient.discrete:
        return None
    design = apply_criterion(optimum.problem, sufficient)
    if design.nonrandomized:
        return best_nonrandomized(optimum.problem, sufficient, design)
    return Nonrandomized(sufficient, design.rule, THRESHOLDS)


def _break_ties_by_quantile(optimum: _Optimum) -> Nonrandomized | None:
    """Applies where log L is a sum with a continuous term, and has an atom at the threshold."""
    model, design = optimum.model, optimum.design
    if not isinstance(model, LogRatioModel) or isinstance(model.distribution, SufficientLogRatio):
        return None
    assert design.partition is not None
    has_atom = design.partition.log_tied_mass().min() > -np.inf
    if not (has_atom and model.has_exact_ties(design.rule)):
        return None
    tie_break = quantile_tie_break(model.observation_model, model.null)
    return None if tie_break is None else Nonrandomized(model, design.rule, ALL, tie_break)


_SEARCHES: Sequence[Callable[[_Optimum], Nonrandomized | None]] = (
    _search_table,
    _search_discrete_line,
    _search_continuous_line,
    _search_sufficient_statistic,
    _break_ties_by_quantile,
)


def best_nonrandomized(problem: Problem, model: Model, design: Design) -> Nonrandomized:
    """`design` is the optimum on this model, and is randomized."""
    optimum = _Optimum(problem, model, design, Ranking(problem, design))
    for search in _SEARCHES:
        result = search(optimum)
        if result is not None:
            return result
    rule = optimum.best_with()
    if optimum.ranking.is_optimal(rule, model.accuracy):
        return Nonrandomized(model, rule, ALL)
    # With two states and decisions, the optimum mixes the two thresholds on log L nearest to it.
    # A known parameter's value may give a flat stretch, inside which no threshold is tried.
    is_best = problem.two_by_two and not known_names(model.observation_model.distributions[0])
    return Nonrandomized(model, rule, THRESHOLDS if is_best else NEARBY)


def nonrandomized_design(problem: Problem, model: Model, design: Design) -> tuple[Model, Design]:
    """The design that `deterministic` asks for, and the model whose statistic its rule reads."""
    best = best_nonrandomized(problem, model, design)
    tolerance = max(_RATIO_TEST_TOLERANCE, best.model.accuracy)
    return best.model, design._replace(
        rule=best.rule,
        on_tie=None,
        nonrandomized=(),
        tie_break=best.tie_break,
        is_ratio_test=Ranking(problem, design).minimises_lagrangian(best.rule, tolerance),
        notes=_notes(best, problem.decisions),
    )


def _notes(best: Nonrandomized, decisions: Sequence[str]) -> list[str]:
    notes = []
    if best.among == NEARBY:
        notes.append("This is the best rule without a coin that was found; a better one may exist.")
    if best.tie_break is not None:
        for region in best.model.describe(best.rule, decisions).regions or []:
            if len(region["decide"]) > 1:
                notes.append(best.tie_break.describe(region["decide"]))
    return notes
