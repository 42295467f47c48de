"""The samples that a fixed test needs, to do as well as a sequential one.

The best fixed test is that of Neyman and Pearson. With randomization its miss at one false alarm
never rises with the samples, so the least number that will do is found by bisection. The search
starts from the normal approximation to the sum, which is exact for normal increments.
"""

import math
from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.problem import Problem
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.random_walk.step import NormalStep, Step
from hyptest_cli.numerics.random_walk.walk import LEAST_PROBABILITY
from hyptest_cli.numerics.search.integers import least_integers
from hyptest_cli.numerics.special.normal import isf
from hyptest_cli.numerics.types import Bools, Floats, Ints
lazy from hyptest_cli.decision.criteria import apply_criterion
lazy from hyptest_cli.decision.models.select import select_model

_MOST_SAMPLES = 1e12  # as in a spec
# Tuned: for the first guess only, an increment counts as no larger than this.
_LARGEST_INCREMENT = 30.0
# Derived: the rounding of a number of samples that is whole, as when one sample is the whole test.
_ROUNDING = 1e-7


def fixed_samples(
    pair: Sequence[Distribution],
    steps: Sequence[Step | NormalStep],
    alpha: float,
    beta: float,
    accuracy: float,
) -> int | None:
    """For the null and the alternative, with their increments. None if it cannot be computed."""
    alpha, beta = max(alpha, LEAST_PROBABILITY), max(beta, LEAST_PROBABILITY)
    null, alternative = map(_as_normal, steps)
    root = (isf(alpha) * null.sd + isf(beta) * alternative.sd) / (alternative.mean - null.mean)
    guess = max(math.ceil(max(root, 0.0) ** 2 * (1 - _ROUNDING)), 1)
    if isinstance(steps[0], NormalStep):
        return guess

    def will_do(_rows: Ints, samples: Floats) -> Bools:
        miss = _miss(ObservationModel(pair, int(samples[0])), alpha)
        return np.array([miss <= beta * (1 + accuracy)])

    try:
        least = least_integers(will_do, *np.array([[guess], [1], [_MOST_SAMPLES]]))[0]
    except ComputationError:
        return None
    return int(least) if least <= _MOST_SAMPLES else None


def _as_normal(step: Step | NormalStep) -> NormalStep:
    if isinstance(step, NormalStep):
        return step
    mean = variance = 0.0
    for values, masses in step.points:
        values = values.clip(-_LARGEST_INCREMENT, _LARGEST_INCREMENT)
        own = masses @ values
        mean, variance = mean + own, variance + masses @ (values - own) ** 2
    return NormalStep(mean, math.sqrt(variance))


def _miss(observed: ObservationModel, alpha: float) -> float:
    names = ["null", "alternative"]
    problem = Problem(
        name="",
        states=names,
        observation_model=observed,
        priors=np.full(2, 0.5),
        priors_assumed=True,
        hypotheses={"null": [0], "alternative": [1]},
        null_hypothesis="null",
        decisions=names,
        costs=1 - np.eye(2),
        costs_given_as=None,
        criterion="neyman-pearson",
        alpha=alpha,
    )
    return float(apply_criterion(problem, select_model(observed, 2, 0)).rule.confusion[0, 1])
