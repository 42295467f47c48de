"""Exponential tilts of the true state, by the log likelihood ratios of all states against it.

With p the true density and l(y) the vector of those ratios, the tilt by θ has the density
q(y) = p(y) exp(θ·l − ψ(θ)). Here ψ is the cumulant generating function of l. It is convex, and its
gradient and Hessian are the mean and covariance of l under q. θ = 0 gives p, and θ = 1 on one state
alone gives that state's density where p > 0, so the tilts in between lead from one to the other.
"""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hyptest_cli.numerics.types import Floats, Ints

# Tuned: limits of Newton's method, which only has to come near. Lengths are in sds of the tilt.
_MOST_STEPS, _LONGEST_STEP, _NEAR_ENOUGH = 20, 8.0, 0.1
# Tuned: a step that does not improve the fit is divided by the first, at most the second times.
_BACKTRACKING, _MOST_BACKTRACKS = 3, 8
# Tuned: a ratio is taken to be constant, and left alone, if its sd is below this share of its mean,
# or so small that its square nears underflow.
_CONSTANT, _LEAST_SD = 1e-12, 1e-150
# Tuned: ratios are often linearly dependent. Singular values below this share are taken to be 0.
_RANK_TOLERANCE = 1e-9
# Derived: exp(±700) is near the ends of the range of floats, and leaves room for sums.
_LOG_LIMIT = 700.0


class Tilt(NamedTuple):
    """θ is `theta` on `states` and zero on the rest. The moments are of those states' ratios."""

    states: Ints
    theta: Floats
    log_norm: float  # ψ(θ)
    mean: Floats
    covariance: Floats

    @property
    def rate(self) -> float:
        """The Kullback-Leibler divergence from the true distribution.

        This is the large-deviations rate: what the tilt typically draws has a true probability of
        roughly exp(−rate).
        """
        return float(self.theta @ self.mean) - self.log_norm


class RatioSampler(ABC):
    """Draws the log likelihood ratios of one true state, under any tilt.

    A draw is a column with a row for each state. A subclass may add further rows, such as the log
    ratio of a defensive proposal, which can then be tilted like those of the states.
    """

    cost: float  # of one draw, in rough nanoseconds, by a fixed formula so that runs repeat
    differs_by_batch = False  # whether the distribution is itself an estimate; see `for_batch`

    @abstractmethod
    def tilt(self, states: Ints, theta: Floats) -> Tilt | None:
        """None if the tilted density has no finite integral."""

    @abstractmethod
    def draw(self, tilt: Tilt, rng: Generator, count: int) -> Floats:
        """(rows, count). Any stratification is within batches, where draw k is in k mod BATCHES."""

    def defensive_tilts(self) -> list[Tilt]:
        """The proposals that aim at no boundary: the true distribution, and any wider ones."""
        untilted = self.tilt(np.empty(0, np.intp), np.empty(0))
        assert untilted
        return [untilted]

    def for_batch(self, batch: int) -> RatioSampler:
        """The sampler that one batch should use."""
        return self

    def log_likelihoods(self, draws: Floats) -> Floats:
        """The draws as a rule reads them: (states, count), with −inf for an impossible state."""
        return draws

    def tilt_with_mean(self, states: Ints, start: Floats, target: Floats) -> Tilt | None:
        """The tilt on `states` whose mean is near `target`, or None if θ = `start` gives no tilt.

        A damped Newton's method maximizes the concave θ·target − ψ(θ), whose gradient is the target
        less the mean. If the target cannot be reached, the best tilt so far is returned.
        """
        best = self.tilt(states, start)
        if best is None:
            return None
        for _ in range(_MOST_STEPS):
            better = self._newton_step(best, target)
            if better is None:
                break
            best = better
        return best if math.isfinite(best.rate) else None

    def _newton_step(self, tilt: Tilt, target: Floats) -> Tilt | None:
        """A tilt that fits better; None if this one is near enough or cannot be improved."""
        if not np.isfinite(tilt.covariance).all():
            return None
        sd = np.sqrt(np.abs(tilt.covariance.diagonal()))
        sd[sd <= _CONSTANT * np.abs(tilt.mean) + _LEAST_SD] = np.inf
        gap = (target - tilt.mean) / sd
        step = np.linalg.lstsq(tilt.covariance / sd / sd[:, None], gap, rcond=_RANK_TOLERANCE)[0]
        length = math.sqrt(abs(step @ gap))
        if not _NEAR_ENOUGH < length < math.inf:
            return None
        step *= min(1.0, _LONGEST_STEP / length) / sd
        for _ in range(_MOST_BACKTRACKS):
            trial = self.tilt(tilt.states, tilt.theta + step)
            if trial and step @ target > trial.log_norm - tilt.log_norm:
                return trial
            step /= _BACKTRACKING
        return None


def density_ratios(tilts: list[Tilt], draws: Floats) -> Floats:
    """q/p for each tilt at each draw, as (tilts, count)."""
    logs = np.empty((len(tilts), draws.shape[1]))
    for row, tilt in zip(logs, tilts):
        np.dot(tilt.theta, draws[tilt.states], out=row)
        row -= tilt.log_norm
    return np.exp(np.clip(logs, -_LOG_LIMIT, _LOG_LIMIT, out=logs), out=logs)
