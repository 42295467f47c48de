"""The model whose only rules are thresholds on the user's statistic."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hyptest_cli.decision.models.base import Partition
from hyptest_cli.decision.models.capabilities import Insufficient
from hyptest_cli.decision.models.description import Region, RuleDescription
from hyptest_cli.decision.models.llr.distribution import cell_masses
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.statistic.thresholds import Line, Threshold
from hyptest_cli.decision.statistic.variable import Variable
from hyptest_cli.decision.ties import Preference
from hyptest_cli.decision.weights import Weights
from hyptest_cli.distributions.base import Number
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.logspace import log_product
from hyptest_cli.numerics.types import Floats


def verdict_rows(problem: Problem) -> list[int]:
    """The decision below the threshold, and the one above it."""
    if len(problem.hypotheses) != 2:
        cause = f"a statistic needs two hypotheses, and there are {len(problem.hypotheses)}."
        raise InputError(f"{cause} Group the states under 'hypotheses'.")
    if len(problem.decisions) != 2 or problem.verdicts is None:
        raise InputError(
            "one threshold chooses between two decisions, one for each hypothesis. Give two, "
            "named after the hypotheses."
        )
    return list(problem.verdicts.first_of_each())


class CutRule(Rule):
    """`choice` has a row for each open interval between the `cuts` and for each cut, by turns."""

    def __init__(self, line: Line, cuts: Floats, choice: Floats) -> None:
        self.line, self.cuts, self.choice = line, cuts, choice
        self.is_randomized = bool(np.count_nonzero(choice) > len(choice))
        cells = np.zeros((1, len(line.variables)))
        if len(cuts):
            cells = cell_masses(list(line.tails(cuts).swapaxes(0, 1)))
        self.log_confusion = log_product(choice.T, cells)

    def decide(self, statistic: Floats) -> Floats:
        slack = np.array([self.line.slack(cut) for cut in self.cuts.tolist()])
        entered = np.searchsorted(self.cuts - slack, statistic, "right")
        return self.choice[entered + np.searchsorted(self.cuts + slack, statistic, "left")]


class StatisticModel(Insufficient):
    """`variables` holds the distribution of the statistic in each state."""

    def __init__(self, problem: Problem, variables: Sequence[Variable]) -> None:
        assert problem.observation_model and problem.statistic
        self.observation_model, self.expression = problem.observation_model, problem.statistic
        self.statistic_name, self.rows = problem.statistic.text, verdict_rows(problem)
        self.line = Line(variables)
        self.accuracy, self.discrete = self.line.accuracy, self.line.is_discrete
        self.has_ties = self.line.has_atoms
        self.spread = float(min(variable.scale for variable in variables))

    def method(self, costs: Floats) -> str:
        methods = sorted(frozenset().union(*(each.methods for each in self.line.variables)))
        return f"the tails of the statistic, by {' and '.join(methods) or 'exact formulas'}"

    def statistic(self, y: Floats) -> Floats:
        return self.expression.of(y)

    def partition(self, weights: Weights) -> Partition:
        return _BestThreshold(self, weights)

    def rule_at(self, threshold: Threshold) -> CutRule:
        t, chance = threshold
        chances = [0.0, chance, 1.0] if math.isfinite(t) else [float(t < 0)]
        choice = np.column_stack([np.subtract(1, chances), chances])[:, self.rows]
        return CutRule(self.line, np.array([t] * math.isfinite(t)), choice)

    def threshold_rule(self, statistic: str, thresholds: Sequence[Number], choice: Floats) -> Rule:
        """A value on a threshold belongs to the interval above it."""
        return CutRule(self.line, np.array(thresholds, dtype=float), choice.repeat(2, axis=0)[1:])

    def describe(self, rule: Rule, decisions: Sequence[str]) -> RuleDescription:
        """A cut has a region of its own only if it is not decided as the values above it are."""
        assert isinstance(rule, CutRule)
        cuts = rule.cuts.tolist()
        edges = [min([self.line.low, *cuts]), *np.repeat(cuts, 2), max([self.line.high, *cuts])]
        regions: list[Region] = [
            {
                "low": float(edges[k]),
                "high": float(edges[k + 1]),
                "decide": {name: chance for name, chance in zip(decisions, row.tolist()) if chance},
            }
            for k, row in enumerate(rule.choice)
            if k % 2 == 0 or (row != rule.choice[k + 1]).any()
        ]
        return RuleDescription(statistic=self.statistic_name, regions=regions)


class _BestThreshold(Partition):
    """The best rule for the weights among thresholds. Its cells are not listed."""

    model: StatisticModel

    def __init__(self, model: StatisticModel, weights: Weights) -> None:
        self.model, self.weights = model, weights

    @cached_property
    def _ends(self) -> tuple[Threshold, Threshold]:
        log_weights = self.weights.log_priors + np.log(self.weights.costs[self.model.rows])
        return self.model.line.least_risk(log_weights)

    def has_ties(self) -> bool:
        return False

    def rule(self, preference: Preference) -> Rule:
        strict, loose = self._ends
        if preference is None and self.model.line.is_atom(loose.value):
            is_one_atom = self.model.line.closed(Threshold(loose.value, 0.0)) == strict != loose
            return self.model.rule_at(loose._replace(chance=0.5) if is_one_atom else strict)
        prefers_rejecting = preference is not None and preference[0] == self.model.rows[1]
        return self.model.rule_at(loose if prefers_rejecting else strict)
