"""The user's own rule, with its confusion matrix.

A rule on a table names a decision for each outcome. Any other has thresholds on a statistic, whose
distribution comes from the model if that is its own statistic, from the model's likelihood-ratio
tests if it is `log_lr`, and from the distribution of a sum if it is the samples' mean or sum.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.capabilities import Thresholds
from hyptest_cli.decision.models.finite.table import TableModel, TableRule
from hyptest_cli.decision.models.interval_rule import IntervalRule
from hyptest_cli.decision.models.llr.model import LogRatioModel, SufficientLogRatio
from hyptest_cli.decision.models.rule import Rule
from hyptest_cli.decision.models.select import select_model
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.problem import Problem
from hyptest_cli.distributions.base import Number
from hyptest_cli.distributions.compound.base import known_names
from hyptest_cli.errors import InputError, listed
from hyptest_cli.numerics.logspace import log_product
from hyptest_cli.numerics.types import Floats
lazy from hyptest_cli.decision.result.sample_sum import has_sum, sum_masses
lazy from hyptest_cli.distributions.compound.marginal import with_nothing_known


class JudgedRule(NamedTuple):
    rule: Rule
    notes: tuple[str, ...] = ()


def judge_given_rule(problem: Problem, model: Model) -> JudgedRule:
    assert problem.given_rule and problem.observation_model
    decide, thresholds, statistic = problem.given_rule
    if statistic != "log_lr" and known_names(problem.observation_model.distributions[0]):
        return _without_known(problem)
    if thresholds is None:
        assert isinstance(model, TableModel)
        return JudgedRule(TableRule(model, np.array(decide), len(problem.decisions)))
    choice = np.eye(len(problem.decisions))[decide]
    own = model.statistic_name if isinstance(model, Thresholds) else None
    has_ratio = len(problem.states) == 2 and not model.must_sample(problem.weights.costs)
    if statistic == "log_lr" != own and has_ratio:
        ratio = SufficientLogRatio(model, problem.null)
        model = LogRatioModel(problem.observation_model, ratio, problem.null)
    if isinstance(model, Thresholds) and (
        rule := model.threshold_rule(statistic or model.statistic_name, thresholds, choice)
    ):
        return JudgedRule(rule)
    is_summable = all(map(has_sum, problem.observation_model.distributions))
    if statistic in ("mean", "sum") and is_summable:
        return _on_sum(problem.observation_model, statistic, thresholds, choice)
    possible = {"log_lr": has_ratio, "mean": is_summable, "sum": is_summable}
    possible |= {"y": own == "y", "score": own == "score"}
    if not any(possible.values()):
        raise InputError("this problem has no single number for thresholds to apply to.")
    raise InputError(
        f"thresholds on {statistic or 'y'} cannot be judged in this problem. "
        f"Set 'statistic' to one of: {listed(name for name in possible if possible[name])}.",
        "statistic",
    )


def _without_known(problem: Problem) -> JudgedRule:
    """A rule that reads only the observation fares as if the known parameters were hidden."""
    assert problem.observation_model
    distributions, samples = problem.observation_model
    observed = ObservationModel([with_nothing_known(d, samples) for d in distributions], samples)
    model = select_model(observed, len(distributions), problem.null)
    return judge_given_rule(replace(problem, observation_model=observed), model)


def _on_sum(
    observed: ObservationModel, statistic: str, thresholds: Sequence[Number], choice: Floats
) -> JudgedRule:
    distributions, samples = observed
    totals = [cut * samples if statistic == "mean" else cut for cut in thresholds]
    sums = [sum_masses(distribution, samples, totals) for distribution in distributions]
    log_confusion = log_product(choice.T, np.array([each.log_masses for each in sums]).T)
    rule = IntervalRule(np.array(thresholds, dtype=float), choice, log_confusion)
    if not any(each.convolved for each in sums):
        return JudgedRule(rule)
    note = f"Your rule is judged by a convolution for the samples' {statistic}, to 1e-4."
    return JudgedRule(rule, (note,))
