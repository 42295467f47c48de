"""What observations say about the state, and what the rule makes of them.

The posterior is Bayes' theorem on the model's log likelihoods. Rounded data can lie on the very end
of a support, where a density is 0 or infinite and the likelihoods have no ratio. Such a singular
observation is judged by the limit of the ratios from nearby.
"""

from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.capabilities import Fitted, Insufficient
from hyptest_cli.decision.problem import Problem
from hyptest_cli.distributions.compound.base import log_joint_density
from hyptest_cli.distributions.edges import limits, off_edges
from hyptest_cli.errors import InputError, TooRareError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.result import Result

IMPOSSIBLE = "is impossible in every state. Check it against the likelihoods."
_BELOW_ONE = 1 - 1e-15  # Derived: keeps a uniform number of exactly 1 inside the last decision


@dataclass(frozen=True)
class Observed(Result):
    """The field `observed`. There is no posterior if only states of prior 0 can give it."""

    decision: str | None  # None if the rule is randomized here
    decide: dict[str, float]
    posterior: dict[str, float] | None = None
    hypothesis_posterior: dict[str, float] | None = None
    posterior_costs: dict[str, float] | None = None
    log_lr: float | None = None  # with two states
    p_value: float | None = None
    bayes_factor: float | None = None  # with two hypotheses
    log_bayes_factor: float | None = None
    statistic: float | None = None  # the value of the spec's own


class Evidence(NamedTuple):
    """A batch of observations, as a model reads it."""

    model: Model
    statistic: Floats
    y: Floats | None = None  # (count, samples, *shape), unless only the statistic is known
    singular: tuple[Bools, Floats] | None = None  # the rows judged by their limits, and those

    @classmethod
    def of(cls, model: Model, y: Floats) -> Evidence:
        distributions = model.observation_model.distributions
        rows, each = limits(distributions, y)
        return cls(
            model,
            model.statistic(y if isinstance(model, Insufficient) else off_edges(distributions, y)),
            y,
            (rows, each) if rows.any() else None,
        )

    @classmethod
    def of_mean(cls, model: Model, mean: Any) -> Evidence:
        """One observation, from its samples' mean. On an end of the support, all lie there."""
        if (statistic := model.from_mean(mean)) is None:
            raise InputError("the mean and the sum are not sufficient here. List every sample.")
        distributions, samples = model.observation_model
        rows, each = limits(distributions, mean[None, None].astype(float))
        return cls(model, statistic, None, (rows, samples * each) if rows.any() else None)

    def lost(self) -> Bools:
        """The observations that have no statistic, and no limit either."""
        lost: Any = np.isnan(self.statistic).reshape(len(self.statistic), -1).any(axis=1)
        return lost & ~self.singular[0] if self.singular and self._is_sufficient else lost

    @property
    def _is_sufficient(self) -> bool:
        return not isinstance(self.model, Insufficient)

    def _numbers(self) -> Floats:
        return np.nan_to_num(self.statistic) if np.isnan(self.statistic).any() else self.statistic

    def log_likelihoods(self) -> tuple[Floats, Bools]:
        """(count, states), and which observations no state can give."""
        if isinstance(self.model, Fitted):
            each = self.model.smoothed_log_likelihoods(self._numbers())
        elif self._is_sufficient or self.y is None:
            each = self.model.log_likelihoods(self._numbers())
        else:
            each = self.model.observation_model.log_likelihoods(self.y)
        if self.singular:
            rows, at_limits = self.singular
            each = each.copy()
            each[rows] = at_limits
        return each, self.lost() | ~(np.asfortranarray(each).max(axis=1) > -np.inf)

    def impossible(self, problem: Problem, in_every_state: Bools) -> Bools:
        """With ranges the states are at their worst values, and others may allow more."""
        if self.y is None or not (problem.parameters.ranged and in_every_state.any()):
            return in_every_state
        ranged, y = problem.parameters.ranged.values(), self.y[in_every_state]
        ends = [s.at(dict(zip(s.ranges, at))) for s in ranged for at in product(*s.ranges.values())]
        still = in_every_state.copy()
        still[in_every_state] = ~(np.max([log_joint_density(d, y) for d in ends], axis=0) > -np.inf)
        return still

    def chances(self, design: Design) -> Floats:
        """The probability of each decision, (count, decisions)."""
        chances = design.rule.decide(self._numbers())
        # A point has no mass, so the regions of a rule on the likelihoods need not hold it.
        if self.singular and self._is_sufficient:
            rows, at_limits = self.singular
            best = design.weights.optimal(at_limits)
            sure = best.sum(axis=1) == 1
            chances[np.flatnonzero(rows)[sure]] = best[sure]
        in_doubt = np.flatnonzero(chances.max(axis=1) < 1) if design.tie_break else ()
        if design.tie_break and self.y is not None and len(in_doubt):
            ends = chances[in_doubt].cumsum(axis=1)
            uniform = design.tie_break(self.y[in_doubt])[:, None] * _BELOW_ONE
            chances[in_doubt] = np.eye(ends.shape[1])[
                (uniform * ends[:, -1:] < ends).argmax(axis=1)
            ]
        return chances


def posteriors(priors: Floats, log_likelihoods: Floats) -> Floats:
    """(count, states); NaN where only states of no prior can give the observation."""
    joint = np.add(log_likelihoods.T, np.log(priors)[:, None], order="C")
    joint = np.exp(joint - joint.max(axis=0))
    return (joint / joint.sum(axis=0)).T


def judge_observation(problem: Problem, model: Model, design: Design) -> Observed:
    evidence = evidence_of(problem, model)
    log_likelihoods, impossible = evidence.log_likelihoods()
    chances = problem.by_decision(evidence.chances(design)[0])
    decide = {name: chance for name, chance in chances.items() if chance}
    judged = Observed(next(iter(decide)) if len(decide) == 1 else None, decide)
    if not (has_ranges := bool(problem.parameters.ranged)):
        judged = with_posterior(problem, judged, log_likelihoods)
    if len(problem.states) != 2 or (has_ranges and (impossible[0] or not design.is_ratio_test)):
        return judged
    log_lr = float(log_likelihoods[0, 1 - problem.null] - log_likelihoods[0, problem.null])
    if evidence.singular and np.isinf(log_lr):  # no ratio is larger, or none is smaller
        return replace(judged, log_lr=log_lr, p_value=float(log_lr < 0))
    try:
        p_value = model.p_value(evidence.statistic, problem.null)
    except TooRareError:
        p_value = None
    return replace(judged, log_lr=log_lr, p_value=p_value)


def with_posterior(problem: Problem, judged: Observed, log_likelihoods: Floats) -> Observed:
    """With the fields that follow from the likelihoods, (1, states), whatever the rule."""
    posterior = posteriors(problem.priors.astype(float), log_likelihoods)[0]
    if len(problem.hypotheses) == 2:
        log_factor = _log_bayes_factor(problem, log_likelihoods[0])
        if not np.isnan(log_factor):
            judged = replace(
                judged, bayes_factor=float(np.exp(log_factor)), log_bayes_factor=log_factor
            )
    if not np.isnan(posterior).any():
        judged = replace(
            judged,
            posterior=problem.by_state(posterior),
            hypothesis_posterior={
                name: min(float(posterior[states].sum()), 1.0)
                for name, states in problem.hypotheses.items()
            },
            posterior_costs=problem.by_decision(problem.costs.astype(float) @ posterior),
        )
    return judged


def _log_bayes_factor(problem: Problem, log_likelihoods: Floats) -> float:
    """Each hypothesis's likelihood is the average of its states', by their priors within it."""
    null, alternative = (
        log_sum(log_likelihoods + np.log(problem.within(states).astype(float)))
        for states in (problem.in_null, ~problem.in_null)
    )
    return float(alternative - null)


def evidence_of(problem: Problem, model: Model) -> Evidence:
    """The spec's observation, if some state can give it."""
    assert problem.observed
    values, is_mean, text = problem.observed
    if is_mean:
        evidence = Evidence.of_mean(model, values)
    else:
        evidence = Evidence.of(model, values[None].astype(float))
    if not evidence.impossible(problem, evidence.log_likelihoods()[1])[0]:
        return evidence
    if is_mean and model.discrete and evidence.statistic[0] % 1:
        hint = "Give their total, as {sum: 2}."
        raise InputError(f"{text} is not the mean of whole counts. {hint}")
    raise InputError(f"{text} {IMPOSSIBLE}")
