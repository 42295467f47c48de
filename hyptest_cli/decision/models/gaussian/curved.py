"""Gaussians in the plane, under any costs.

With erasures, bit costs or composite hypotheses, a decision's discriminant is a sum of several
densities, and its region has curved edges. `numerics.gaussian_mass.square_quadrature` integrates
such regions. It finds probabilities under standard normals, so this module poses the problem once
for each covariance, in the coordinates that whiten it.

Different Gaussians are linearly independent and analytic. So two discriminants are equal on a set
of probability zero, unless they have the same weight on every distribution. Such decisions tie
everywhere, and share one region. A decision that costs at least as much as another in every state
has none.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.models.base import Model, Partition
from hyptest_cli.decision.models.gaussian.base import (
    REACHES,
    SMALLEST_PROMISED,
    first_identical,
    sums_to_one,
)
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.weights import TIE, Weights
from hyptest_cli.distributions.vector_gaussian import VectorGaussian
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.gaussian_mass.square_quadrature import masses
from hyptest_cli.numerics.gaussian_mass.squares import Discriminants
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Bools, Floats, Ints

# Arbitrary: the angle of the squares, in radians. No edge of a typed problem should run along it.
_ANGLE = 0.6173
_ROTATION = np.array([[math.cos(_ANGLE), math.sin(_ANGLE)], [-math.sin(_ANGLE), math.cos(_ANGLE)]])
# Tuned: with several covariances, minimax on so many states takes about 20 s, and minutes on 16.
_MOST_STATES = 8
# Tuned: the largest ratio of two states' sds in any direction. The squares that a thin state needs
# grow in number with it.
_LARGEST_SD_RATIO = 100.0
# Derived: with several covariances, a log density d sds from its mean is rounded by about 1e-16 d².
# That is 1e-10 at the first limit. Where states meet it is about 1e-14, which moves the boundary of
# two that differ by the second limit, in sds, by 1e-10.
_FARTHEST, _LEAST_DIFFERENCE = 1e3, 1e-4


class _Frame(NamedTuple):
    """The distinct distributions, in coordinates in which some of them are standard normal."""

    standard: Ints  # those that are
    means: Floats
    whiteners: Floats | None = None  # as in `Discriminants`


class CurvedModel(Model):
    """Each distinct distribution is standard in one of `frames`. `which` gives each state's."""

    accuracy = 1e-8

    def __init__(
        self, observation_model: ObservationModel, frames: Sequence[_Frame], which: Ints
    ) -> None:
        self.observation_model, self.frames, self.which = observation_model, frames, which

    def method(self, costs: Floats) -> str:
        return "adaptive integration over each decision's region"

    def partition(self, weights: Weights) -> Partition:
        log_weights, costs = _by_distribution(weights, self.which)
        counts = log_weights > -np.inf
        tied = _admissible(costs[:, counts])
        if len(tied) == 1:
            return Partition(self, weights, tied, np.zeros((1, len(self.which))))
        costs = costs[tied.argmax(axis=1)][:, counts]
        mass = np.zeros((len(tied), len(log_weights)))
        for standard, means, whiteners in self.frames:
            log_peaks = log_weights[counts]
            if whiteners is not None:
                whiteners = whiteners[counts]
                log_peaks = log_peaks + np.linalg.slogdet(whiteners)[1]
            discriminants = Discriminants(means[counts], log_peaks, costs, whiteners)
            mass[:, standard] = _masses(discriminants, means[standard])
        if not sums_to_one(log_mass := np.log(mass)):
            raise ComputationError("the decision regions cannot be integrated to their accuracy.")
        return Partition(self, weights, tied, log_mass[:, self.which])


def of_one_covariance(observation_model: ObservationModel, means: Floats) -> CurvedModel:
    """`means` are (states, 2), in sds of the whitened noise and from a central state."""
    distinct, which = np.unique(means + 0.0, axis=0, return_inverse=True)  # −0.0 + 0.0 is 0.0
    frame = _Frame(np.arange(len(distinct)), distinct @ _ROTATION)
    return CurvedModel(observation_model, [frame], which)


def of_several_covariances(
    observation_model: ObservationModel, gaussians: Sequence[VectorGaussian]
) -> CurvedModel | None:
    """None if the states are too many, too unlike or too alike to integrate."""
    first, which = np.unique(first_identical(gaussians), return_inverse=True)
    if len(first) > _MOST_STATES:
        return None
    distinct = [gaussians[state] for state in first.tolist()]
    typed_roots = np.array([gaussian.covariance.root for gaussian in distinct])
    frames: list[_Frame] = []
    for k, gaussian in enumerate(distinct):
        covariance = gaussian.covariance
        means, roots = covariance.whiten(gaussian.offsets(distinct)), covariance.whiten(typed_roots)
        if not _is_resolved(np.delete(means, k, axis=0), np.delete(roots, k, axis=0)):
            return None
        same = [j for j, other in enumerate(distinct) if covariance.same_as(other.covariance)]
        standard = np.setdiff1d(same, [j for frame in frames for j in frame.standard])
        if len(standard):
            whiteners = np.linalg.inv(roots @ _ROTATION).swapaxes(1, 2).astype(float)
            frames.append(_Frame(standard, means @ _ROTATION, whiteners))
    return CurvedModel(observation_model, frames, which)


def _is_resolved(means: Floats, roots: Floats) -> bool:
    """Whether the other states are within the limits, in coordinates that make one standard."""
    differences = np.abs(np.column_stack([means, (roots - np.eye(2)).reshape(-1, 4)])).max(axis=1)
    if not ((differences >= _LEAST_DIFFERENCE) & (differences <= _FARTHEST)).all():
        return False
    return bool((np.linalg.svd(roots, compute_uv=False) <= _LARGEST_SD_RATIO).all())


def _masses(discriminants: Discriminants, means: Floats) -> Floats:
    """A state that hardly ever leaves one region is integrated again, further out."""
    mass, states = np.zeros((len(discriminants.costs), len(means))), np.arange(len(means))
    for reach in REACHES:
        mass[:, states] = masses(discriminants, means[states], reach)
        states = np.flatnonzero(np.sort(mass, axis=0)[:-1].sum(axis=0) < SMALLEST_PROMISED)
        if not len(states):
            break
    return mass


def _by_distribution(weights: Weights, which: Ints) -> tuple[Floats, Floats]:
    """The log weight and the costs, at most 1, of each distribution, summed over its states."""
    largest = weights.costs.max(axis=0)
    by_state = weights.log_priors + np.log(largest)
    log_weights = np.full(which.max() + 1, -np.inf)
    costs = np.zeros((len(weights.costs), len(log_weights)))
    for k in np.unique(which[by_state > -np.inf]).tolist():
        own = np.flatnonzero((which == k) & (by_state > -np.inf))
        log_weights[k] = log_sum(by_state[own])
        column = (weights.costs[:, own] / largest[own]) @ np.exp(by_state[own] - log_weights[k])
        costs[:, k] = _without_rounding(column) if len(own) > 1 else column
    return log_weights - np.nan_to_num(log_weights.max(), neginf=0.0), costs


def _without_rounding(values: Floats) -> Floats:
    """Values that differ only by rounding are made equal."""
    ordered = np.sort(values)
    distinct = ordered[np.append(True, np.diff(ordered) > TIE * ordered[1:])]
    return distinct[np.searchsorted(distinct, values, side="right") - 1]


def _admissible(costs: Floats) -> Bools:
    """(regions, decisions): each set of decisions with equal costs, that no other dominates."""
    regions, seen = [], np.zeros(len(costs), dtype=bool)
    for decision, row in enumerate(costs):
        if not seen[decision]:
            no_worse = np.flatnonzero((costs <= row).all(axis=1))
            if (costs[no_worse] == row).all():
                regions.append(np.isin(np.arange(len(costs)), no_worse))
                seen[no_worse] = True
    return np.array(regions)
