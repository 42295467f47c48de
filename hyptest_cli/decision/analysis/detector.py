"""A solved problem's rule, applied to observations or to a classifier's probabilities."""

from typing import NamedTuple

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.posterior import IMPOSSIBLE, Evidence, posteriors
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.ties import break_ties
from hyptest_cli.decision.weights import Weights
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Bools, Floats, Ints

MAX_VALUES = 10_000_000  # samples × parts in one observation
# Derived: probabilities rounded to two places miss a sum of 1 by up to this much each. In all,
# no more than four such errors are allowed, and a trace for the floats themselves.
_ROUNDED_PROBABILITY, _MOST_ROUNDED, _TRACE = 0.005, 4, 1e-9
_SUMS_TO_ONE = 1e-15  # Derived: a row this close to 1 is left with the digits that were typed


class Judged(NamedTuple):
    chances: Floats  # of each decision, (count, decisions)
    posteriors: Floats  # (count, states)
    refused: Bools  # where nothing can be judged


def check_size(problem: Problem, hint: str) -> int:
    """How many values one observation holds."""
    observation_model = problem.observation_model
    size = (
        observation_model.samples * int(np.prod(observation_model.distributions[0].shape))
        if observation_model
        else 1
    )
    if size > MAX_VALUES:
        limit = f"past this command's limit of {MAX_VALUES:,}"
        raise InputError(f"one decision would take {size:,} values, {limit}. {hint}", "samples")
    return size


def judge(solution: Solution, y: Floats) -> Judged:
    """For a batch of observations. Those that no state can give are refused."""
    evidence = Evidence.of(solution.model, y)
    each, impossible = evidence.log_likelihoods()
    impossible = evidence.impossible(solution.problem, impossible)
    if impossible.any():
        return Judged(each, each, impossible)
    if solution.problem.parameters.ranged:  # which have no posterior
        return Judged(evidence.chances(solution.design), np.full(each.shape, np.nan), impossible)
    priors = solution.problem.priors.astype(float)
    return Judged(evidence.chances(solution.design), posteriors(priors, each), impossible)


def why_refused(problem: Problem, y: Floats) -> str:
    """The rest of a sentence that begins with an observation which `judge` refused."""
    if problem.statistic and np.isnan(problem.statistic.of(y[None])[0]):
        text = quoted(problem.statistic.text)
        return f"leaves the statistic {text} undefined, as 0/0 or the log of a negative number is."
    return IMPOSSIBLE


class CostRule:
    """The decision of least cost, given the probability of each state."""

    def __init__(self, problem: Problem) -> None:
        if problem.criterion not in ("bayes", "map"):
            raise InputError(
                f"{problem.criterion} needs likelihoods, and a classifier's probabilities are "
                "posteriors. Use bayes or map, or give labelled data as 'scores'.",
                "alpha" if problem.alpha else "criterion",
            )
        costs = problem.weights.costs if problem.criterion == "bayes" else 1 - problem.right
        self.weights = Weights(np.zeros(len(problem.states)), costs.astype(float))
        self.preference = problem.preference
        self.slack = _ROUNDED_PROBABILITY * min(len(problem.states), _MOST_ROUNDED) + _TRACE

    def judge(self, p: Floats) -> Judged:
        """Rows that are not probabilities are refused."""
        total = p.sum(axis=1, keepdims=True)
        refused = (np.abs(total[:, 0] - 1) > self.slack) | (p < 0).any(axis=1)
        if refused.any():
            return Judged(p, p, refused)
        p = np.where(np.abs(total - 1) < _SUMS_TO_ONE, p, p / total)
        return Judged(break_ties(self.weights.optimal(np.log(p)), self.preference), p, refused)


class Randomizer:
    """Draws each decision with the probability that a randomized rule gives it.

    Only a row that is in doubt uses up a random number, so a seed gives the same decisions
    however the rows arrive.
    """

    def __init__(self, seed: int | None) -> None:
        self.seed = seed
        self.rng: Generator | None = None  # until a row is in doubt

    def pick(self, chances: Floats) -> Ints:
        picks = chances.argmax(axis=1)
        if np.count_nonzero(chances) > len(chances):
            rows = np.flatnonzero(np.count_nonzero(chances, axis=1) > 1)
            self.rng = self.rng or np.random.default_rng(self.seed)
            ends = chances[rows].cumsum(axis=1)
            picks[rows] = (self.rng.random((len(rows), 1)) * ends[:, -1:] < ends).argmax(axis=1)
        return picks
