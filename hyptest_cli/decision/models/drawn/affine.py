"""Proposals for errors too rare to be among any state's draws.

A likelihood with drawn parameters has no exponential tilt that can be drawn from. But a state's
draws can be moved and stretched, and the density of the result follows from the state's own. Each
real field gets one such affine map, which treats the mean of its samples apart from their
deviations from that mean. A field with a lower end is only stretched about that end, so that no gap
opens beside it. Any other field is left as it is.

A map is fitted by the cross-entropy method (de Boer et al. 2005): in each round, to the draws that
come nearest to an error. A map that moves the draws finds only one part of a region that has
several, as where a signal may have either sign. So another only stretches them, on all sides.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.compound.base import Dependent, draw_samples, log_joint_density
from hyptest_cli.distributions.compound.hierarchical import Hierarchical
from hyptest_cli.distributions.independent import Independent
from hyptest_cli.distributions.mixture import Mixture
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.distributions.vector_gaussian import VectorGaussian
from hyptest_cli.numerics.types import Floats

# Tuned: the draws of a round, those that the map is fitted to, and the rank at which their weights
# are capped so that no single draw decides it. Each round reaches about two decades further.
_PILOT, _ELITE, _CAPPED_RANK, _MOST_ROUNDS = 512, 50, 10, 8

type Margin = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class Affine:
    """A state's observations, mapped. Each array has an entry for each field."""

    state: Distribution
    offsets: Floats
    of_mean: Floats  # the factors on the samples' mean
    of_deviations: Floats

    def draw(self, rng: Generator, count: int, samples: int) -> Floats:
        y = draw_samples(self.state, rng, count, samples)
        return self._stretched(y, 1) + self.offsets.reshape(self.state.shape)

    def log_density(self, y: Floats) -> Floats:
        log_jacobian = np.sum(np.log(self.of_mean) + (y.shape[1] - 1) * np.log(self.of_deviations))
        unmapped = self._stretched(y - self.offsets.reshape(self.state.shape), -1)
        return rough_log_density(self.state, unmapped) - log_jacobian

    def _stretched(self, y: Floats, power: int) -> Floats:
        """In this form, factors of 1 leave a count or a known parameter exactly as it was."""
        a, b = (
            each.reshape(self.state.shape) ** power for each in (self.of_mean, self.of_deviations)
        )
        return b * y + (a - b) * y.mean(axis=1, keepdims=True)


def rough_log_density(state: Distribution, y: Floats) -> Floats:
    """Of whole observations, to about four digits."""
    if isinstance(state, Hierarchical):
        return np.fmax(state.rough_joint_density(y), -np.inf)
    return np.fmax(log_joint_density(state, y), -np.inf)


def fit_affines(state: Distribution, samples: int, margin: Margin, rng: Generator) -> list[Affine]:
    """Aimed at the observations whose `margin` is positive; none if no field can be mapped."""
    lows = np.array(_lower_ends(state))
    if np.isnan(lows).all():
        return []
    fit = _Fit(state, samples, lows, rng)
    stretched, has_reached = fit.towards(margin, moves=False)
    if not (lows == -np.inf).any():
        return [stretched]
    moved, _ = fit.towards(margin, moves=True)
    if has_reached:
        return [stretched, moved]
    # In many dimensions stretching does not reach the region. Its other part is likeliest opposite.
    opposite = 2 * fit.centres * (1 - moved.of_mean) - moved.offsets
    return [moved, replace(moved, offsets=opposite)]


class _Fit:
    def __init__(self, state: Distribution, samples: int, lows: Floats, rng: Generator) -> None:
        self.state, self.samples, self.rng, self.is_free = state, samples, rng, lows == -np.inf
        self.is_mapped, ones = ~np.isnan(lows), np.ones(len(lows))
        self.identity = Affine(state, 0 * ones, ones, ones)
        self.pilot = draw_samples(state, rng, _PILOT, samples)
        medians = np.median(self.pilot.reshape(-1, len(lows)), axis=0)
        self.centres = np.where(self.is_free, medians, np.nan_to_num(lows))
        self.spreads = _spreads(self.pilot, np.full(_PILOT, 1 / _PILOT), self.centres)

    def towards(self, margin: Margin, moves: bool) -> tuple[Affine, bool]:
        """The last map, and whether its rounds reached the errors."""
        proposal, y = self.identity, self.pilot
        for _ in range(_MOST_ROUNDS):
            margins = margin(y)
            errors = np.count_nonzero(margins > 0)
            elite = y[np.argsort(-margins)[: max(errors, _ELITE)]]
            logs = rough_log_density(self.state, elite) - proposal.log_density(elite)
            weights = np.exp(np.fmin(logs - np.sort(logs)[-_CAPPED_RANK], 0.0))
            proposal = self._matching(elite, weights / weights.sum(), moves)
            if errors >= _ELITE:
                return proposal, True
            y = proposal.draw(self.rng, _PILOT, self.samples)
        return proposal, False

    def _matching(self, elite: Floats, shares: Floats, moves: bool) -> Affine:
        """The map with the elite's centres and spreads. No field without an end is narrowed."""
        means = shares @ elite.mean(axis=1).reshape(len(elite), -1)
        targets = np.where(self.is_free & moves, means, self.centres)
        factors = _spreads(elite, shares, targets) / self.spreads
        factors = np.where(self.is_free, np.maximum(factors, 1.0), factors[0])
        of_mean, of_deviations = np.where(
            self.is_mapped & (factors > 0) & (factors < np.inf), factors, 1.0
        )
        return Affine(self.state, targets - of_mean * self.centres, of_mean, of_deviations)


def _spreads(y: Floats, shares: Floats, centres: Floats) -> Floats:
    """(2, fields): the mean distance of the samples' mean from the centre, and theirs from it."""
    fields = y.reshape(*y.shape[:2], -1)
    means = fields.mean(axis=1)
    deviations = np.abs(fields - means[:, None]).mean(axis=1)
    return np.array([shares @ np.abs(means - centres), shares @ deviations])


def _lower_ends(dist: Distribution) -> list[float]:
    """For each field, at typical values of the parameters. NaN for one that cannot be moved."""
    if isinstance(dist, Dependent):
        return [*[math.nan] * len(dist.known_names), *_lower_ends(dist.example)]
    if isinstance(dist, Scalar):
        return [math.nan if dist.discrete or dist.high < math.inf else float(dist.low)]
    if isinstance(dist, Mixture):
        return list(np.min([_lower_ends(part) for part in dist.parts], axis=0))
    if isinstance(dist, Independent):
        return [low for part in dist.parts for low in _lower_ends(part)]
    return [-math.inf if isinstance(dist, VectorGaussian) else math.nan] * math.prod(dist.shape)
