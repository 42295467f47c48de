"""The model that samples. The package's docstring describes the method.

This module chooses how the log likelihood ratios are drawn, samples each true state from a random
stream of its own, and refuses a result that is too rough to report.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import default_rng

from hyptest_cli.decision.models.base import Partition
from hyptest_cli.decision.models.importance.batches import (
    BATCHES,
    SMALLEST_PROMISED,
    normalised_replicates,
)
from hyptest_cli.decision.models.importance.binning import Bins, bin_feature
from hyptest_cli.decision.models.importance.cells import CellIndex
from hyptest_cli.decision.models.importance.draws import Draws, SamplingModel
from hyptest_cli.decision.models.importance.estimate import (
    affordable_draws,
    estimate_cells,
    most_draws,
    weighted_draws,
)
from hyptest_cli.decision.models.importance.pool import draw_pool
from hyptest_cli.decision.models.importance.proposals import ProposalMixture, blend, choose_mixture
from hyptest_cli.decision.models.importance.tables import PoolSampler, TableSampler
from hyptest_cli.decision.models.importance.tilts import RatioSampler
from hyptest_cli.decision.models.weighted_likelihood import best_decisions
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.weights import TIE, Weights
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.independent import Independent
from hyptest_cli.distributions.mixture import Mixture
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.distributions.vector_gaussian import VectorGaussian, as_gaussians
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.progress import progress
lazy from hyptest_cli.decision.models.importance.gaussians import gaussian_sampler

METHOD = "seeded importance sampling"

# Tuned: the work for all states, in the units of `RatioSampler.cost`: about three seconds.
_BUDGET = 3e9
# Tuned: the relative standard error of the error probability past which nothing is reported.
_WORST_ERROR = 0.05
# Tuned: a pool's draws × states, and its fewest draws. Past `_MANY_SAMPLES` it gets the fewest,
# since each draw of the ratios then costs as much as a pass over the whole pool.
_POOL_SIZE, _LEAST_POOL, _MANY_SAMPLES = 2**17, 2**13, 4096
# Tuned: sums of log ratios from tables tie within a fixed allowance for the tables' own error, plus
# one for the rounding of each term, up to a limit on the terms.
_TABLE_TIE, _TERM_TIE, _MOST_TIE_TERMS = 1e-10, 1e-14, 1e6

# Tuned: a search takes four sets of draws. Each is this share of a run that has this budget. A
# table holds at least so many draws of each state, whatever they cost.
_SET_SHARE, _SET_BUDGET, _LEAST_TABLE = 0.4, 2e9, 2048
_KEPT_POOLS = 4 * BATCHES + 1  # Derived: the pilot's, and those of the sets that are read again
_KEPT_MIXTURES = 64  # Tuned: for each state; more than the aims of any curve

_STATE_STREAM, _POOL_STREAM, _SET_STREAM = 0, 1, 2  # keep the uses of the seed apart


class _Component(NamedTuple):
    """What is sampled as one true state: a state of the problem, or one part of its mixture."""

    distribution: Distribution
    state: int
    share: float


class ImportanceSamplingModel(SamplingModel):
    def __init__(self, observation_model: ObservationModel, seed: int = 0) -> None:
        self.observation_model, self.seed = observation_model, seed
        self.components = list(_components(observation_model))
        self.distributions = [component.distribution for component in self.components]
        self._states = np.array([component.state for component in self.components])
        self._shares = np.array([component.share for component in self.components])
        self._mixture = lru_cache(_KEPT_MIXTURES * len(self.components))(self._mixture_for)
        self.gaussians = as_gaussians(self.distributions)
        terms = observation_model.samples * math.prod(self.distributions[0].shape)
        table_tolerance = _TABLE_TIE + _TERM_TIE * min(terms, _MOST_TIE_TERMS)
        self.tie_tolerance = TIE if self.gaussians else table_tolerance

    def method(self, costs: Floats) -> str:
        return METHOD

    def optimal(self, weights: Weights, statistic: Floats) -> Bools:
        return best_decisions(weights, self.tie_tolerance)(statistic)

    def partition(self, weights: Weights) -> Partition:
        index = self._cells(weights)
        mixing = np.eye(len(weights.log_priors))[self._states] * self._shares[:, None]
        replicates = normalised_replicates(self._sample_components(index)) @ mixing
        tied = np.array(index.tied)
        _check_accuracy(replicates, tied, weights.log_priors)
        return Partition(self, weights, tied, np.log(replicates.mean(axis=0)), replicates)

    def draws(
        self, aims: Sequence[Weights], stream: int, most: int | None = None
    ) -> Iterator[Draws]:
        count = len(self.components)
        for k, (_, state, share) in enumerate(self.components):
            sampler, mixture = self._sampler_for(k), blend([self._mixture(k, aim) for aim in aims])
            if most is None:
                size = _SET_SHARE * most_draws(sampler, mixture, count, _SET_BUDGET / count)
            else:
                affordable = affordable_draws(sampler, mixture, count, _SET_BUDGET / count)
                size = min(most / count, max(_SET_SHARE * affordable, _LEAST_TABLE))
            rng = default_rng([self.seed, _SET_STREAM, stream, k])
            for block in weighted_draws(sampler, mixture, size, count, stream, rng):
                states = np.full((1, len(block.weights)), state)
                by_state = self._by_state(block.log_likelihoods)
                yield Draws(by_state, states, share * block.weights[None], block.batches)

    def _mixture_for(self, component: int, aim: Weights) -> ProposalMixture:
        rng = default_rng([self.seed, _STATE_STREAM, component])
        return choose_mixture(self._sampler_for(component), component, self._cells(aim), rng)

    def _cells(self, weights: Weights) -> CellIndex:
        """For draws that have a log likelihood for each component."""
        log_priors = weights.log_priors[self._states] + np.log(self._shares)
        return CellIndex(Weights(log_priors, weights.costs[:, self._states]), self.tie_tolerance)

    def _by_state(self, log_likelihoods: Floats) -> Floats:
        """From (components, count) to (states, count)."""
        if len(self.components) == len(self.observation_model.distributions):
            return log_likelihoods
        terms = log_likelihoods + np.log(self._shares)[:, None]
        parts = np.split(terms, np.flatnonzero(np.diff(self._states)) + 1)
        return np.array([part[0] if len(part) == 1 else log_sum(part, axis=0) for part in parts])

    def _sample_components(self, index: CellIndex) -> Floats:
        """Estimates (batches, cells, components)."""
        count, estimates = len(self.components), []
        with progress("Sampling", count) as advance:
            for k in range(count):
                sampler, rng = self._sampler_for(k), default_rng([self.seed, _STATE_STREAM, k])
                estimates.append(estimate_cells(sampler, k, index, _BUDGET / count, rng, advance))
        padded = np.zeros((BATCHES, len(index), count))  # later components may have met new ties
        for k, masses in enumerate(estimates):
            padded[:, : masses.shape[1], k] = masses
        return padded

    @cached_property
    def _sampler_for(self) -> Callable[[int], RatioSampler]:
        """Makes the sampler for a true component. All of them share the tables or the pools."""
        distributions, samples = self.distributions, self.observation_model.samples
        if self.gaussians:
            return partial(gaussian_sampler, self.gaussians, samples)
        if features := _independent_features(distributions):
            continuous = sum(isinstance(f[0], Scalar) and not f[0].discrete for f in features)
            terms = samples * max(continuous, 1)
            return partial(TableSampler, [bin_feature(f, terms) for f in features], samples)
        size = _LEAST_POOL
        if samples <= _MANY_SAMPLES:
            size = max(_POOL_SIZE // len(distributions), _LEAST_POOL)

        @lru_cache(_KEPT_POOLS)
        def pool(number: int) -> Bins:
            rng = default_rng([self.seed, _POOL_STREAM, number])
            own_size = size if number <= BATCHES else max(int(_SET_SHARE * size), _LEAST_POOL)
            return draw_pool(distributions, samples, rng, own_size)

        return partial(PoolSampler, pool, samples)


def _check_accuracy(replicates: Floats, tied: Bools, log_priors: Floats) -> None:
    """Refuse if the probability of error is in the promised range but too rough to report.

    Here an error is a cell that shares no decision with its state's likeliest cell.
    """
    is_error = ~(tied @ tied[replicates.sum(axis=0).argmax(axis=0)].T)
    errors = (replicates * is_error).sum(axis=1) @ np.exp(log_priors - log_priors.max())
    mean, standard_error = errors.mean(), errors.std() / math.sqrt(BATCHES)
    if not (mean <= SMALLEST_PROMISED or standard_error <= _WORST_ERROR * mean):
        raise ComputationError(
            "sampling could not find this model's error probabilities to within "
            f"{_WORST_ERROR:.0%}."
        )


def _components(observation_model: ObservationModel) -> Iterator[_Component]:
    """One draw from a mixture of vectors is a composite hypothesis, with a state for each part.

    Split so, a mixture of Gaussians can be tilted exactly.
    """

    def split(dist: Distribution, state: int, share: float) -> Iterator[_Component]:
        if observation_model.samples == 1 and isinstance(dist, Mixture) and dist.shape:
            for part, weight in zip(dist.parts, dist.weights):
                yield from split(part, state, share * weight)
        else:
            yield _Component(dist, state, share)

    for state, dist in enumerate(observation_model.distributions):
        yield from split(dist, state, 1.0)


def _independent_features(
    distributions: Sequence[Distribution],
) -> list[Sequence[Distribution]] | None:
    """Each feature's distribution in every state, if all states split into independent features."""
    by_state: list[Sequence[Distribution]] = []
    for dist in distributions:
        if isinstance(dist, VectorGaussian) and dist.covariance.correlation is None:
            pairs = zip(dist.mean, dist.covariance.sd)
            by_state.append([Gaussian(mean=mean, sd=sd) for mean, sd in pairs])
        elif isinstance(dist, Independent) or not dist.shape:
            by_state.append(dist.features())
        else:
            return None
    return list(zip(*by_state))
