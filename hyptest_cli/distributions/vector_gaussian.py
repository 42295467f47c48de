"""The multivariate Gaussian distribution."""

import math
from collections.abc import Sequence
from copy import copy
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution, Number
from hyptest_cli.distributions.covariance import Covariance
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.parameters import one_of
from hyptest_cli.distributions.vector_batch import VectorGaussianBatch
from hyptest_cli.errors import InputError, listed
from hyptest_cli.numerics.elementwise import Value, add, is_array
from hyptest_cli.numerics.special.normal import LOG_ROOT_TAU
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats

# Tuned: for time and memory, the most components with a full covariance and with a diagonal one.
MAX_DIMENSIONS = 4096
MAX_INDEPENDENT = 10_000
# Tuned: a state whose log ratio to the reference exceeds this becomes the reference, so that the
# rounding of the ratios that matter stays near 1e-13. Each change is one more pass over those rows.
_FAR = 1e3
_MOST_REFERENCE_CHANGES = 3
# Tuned: a description lists this many components. Its means have 5 digits, and one more for each
# decade of |mean| / sd up to the limit, which gives the 17 digits that a float has.
_MOST_DESCRIBED = 4
_LARGEST_MEAN_TO_SD = 1e12
# Tuned: unequal covariances take several passes for each state, so the rows go in pieces of about
# this many values, which stay in the cache, but of enough rows to repay a piece's fixed cost.
_CACHED_VALUES, _LEAST_ROWS = 1 << 15, 1000


class VectorGaussian(Distribution):
    """The density exp(−(y − mean)' Σ⁻¹ (y − mean) / 2) / √det(2πΣ).

    Give Σ as a `covariance` matrix, or a diagonal one by `sd` or `variance`: one number, or one for
    each component. `mean` is kept as it was typed. `centre` holds its floats and `residue` what
    their rounding dropped, so that 1e9 + 0.1 is still 0.1 away from 1e9.
    """

    def __init__(
        self,
        *,
        mean: Sequence[Number],
        sd: Number | Sequence[Number] | None = None,
        variance: Number | Sequence[Number] | None = None,
        covariance: ArrayLike | None = None,
    ) -> None:
        name = one_of(covariance=covariance, sd=sd, variance=variance)
        size = len(mean)
        most = MAX_DIMENSIONS if name == "covariance" else MAX_INDEPENDENT
        if not 1 <= size <= most:
            raise InputError(f"{size:,} components. Give 1 to {most:,}.", "mean")
        self.shape = (size,)
        self._set_mean(mean)
        spread = variance if sd is None else sd
        if covariance is not None:
            self.covariance = Covariance.full(covariance, size)
        elif spread is not None:
            self.covariance = Covariance.diagonal(name, spread, size)

    def _set_mean(self, mean: Sequence[Number]) -> None:
        self.mean = list(mean)
        self.centre = np.array(self.mean, dtype=float)
        self.residue = np.array(list(map(_rounding_error, mean, self.centre.tolist())))

    def shifted(self, by: Sequence[Value]) -> Self | VectorGaussianBatch:
        """The distribution of Y + by, which shares this one's Cholesky factor."""
        if len(by) != len(self.mean):
            raise InputError(f"{len(by)} components, but the noise has {len(self.mean)}.")
        if any(map(is_array, by)):
            return VectorGaussianBatch(list(map(add, self.mean, by)), self.covariance)
        moved = copy(self)
        moved._set_mean([m + step if m else step for m, step in zip(self.mean, by)])
        return moved

    def offsets(self, others: Sequence[VectorGaussian]) -> Floats:
        """The others' means less this one's, of shape (others, components)."""
        centres = np.array([dist.centre for dist in others]) - self.centre
        return centres + (np.array([dist.residue for dist in others]) - self.residue)

    def differs_by_mean(self, other: Distribution) -> bool:
        return isinstance(other, VectorGaussian) and self.covariance.same_as(other.covariance)

    def log_density(self, y: Floats) -> Floats:
        z = self.covariance.whiten(y - self.centre - self.residue)
        return -0.5 * (z * z).sum(axis=1) - (self.covariance.log_scales + LOG_ROOT_TAU).sum()

    @classmethod
    def log_likelihoods(cls, distributions: Sequence[Self], y: Floats) -> Floats:
        """Log ratios against the first state, redone against a much likelier one if there is one.

        The rounding error of a ratio grows with its size, so the reference must be near the
        likeliest state for the leading states to be told apart.
        """
        centres = np.array([dist.centre for dist in distributions])
        residues = np.array([dist.residue for dist in distributions])
        unequal = [] if share_covariance(distributions) else distributions

        def against(state: int, y: Floats) -> Floats:
            offsets = (centres - centres[state]) + (residues - residues[state])
            pieces = max(y.size // _CACHED_VALUES, 1) if unequal else 1
            parts = np.array_split(y, min(pieces, max(len(y) // _LEAST_ROWS, 1)))
            each = [distributions[state]._log_ratios(offsets, unequal, part) for part in parts]
            return np.concatenate(each) if len(each) > 1 else each[0]

        log_ratios = against(0, y)
        for _ in range(min(len(distributions) - 1, _MOST_REFERENCE_CHANGES)):
            far = np.flatnonzero(log_ratios.max(axis=1) > _FAR)
            likeliest = log_ratios[far].argmax(axis=1)
            for state in set(likeliest.tolist()):
                rows = far[likeliest == state]
                log_ratios[rows] = against(state, y[rows])
        return log_ratios

    def _log_ratios(self, offsets: Floats, distributions: Sequence[Self], y: Floats) -> Floats:
        """Each state's log density less this one's, of shape (count, states).

        `distributions` may be empty if all have this covariance.

        Let z be y whitened by this state. A state of the same covariance, whose whitened mean is m,
        has the linear ratio z·m − |m|² / 2. For any other, with its own whitened z + d, the
        difference of squares is factored as d·(d + 2z). A ratio beyond floats is given as ±HUGE.
        """
        centred = y - self.centre - self.residue
        z, m = self.covariance.whiten(centred), self.covariance.whiten(offsets)
        log_ratios = z @ m.T - 0.5 * (m * m).sum(axis=1)
        twice_z = 2 * z if distributions else z
        for k, other in enumerate(dist.covariance for dist in distributions):
            if not self.covariance.same_as(other):
                d = other.whiten(centred)  # and then in place, since these arrays are large
                d -= z
                d -= other.whiten(offsets[k])
                d *= d + twice_z
                squares = d.sum(axis=1)
                log_scale_ratio = (self.covariance.log_scales - other.log_scales).sum()
                log_ratios[:, k] = log_scale_ratio - squares / 2
        return np.nan_to_num(log_ratios, nan=-HUGE, posinf=HUGE, neginf=-HUGE)

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.centre + self.covariance.colour(rng.standard_normal((count, *self.shape)))

    def describe(self) -> str:
        def row(values: Floats, digits: int = 4) -> str:
            return f"[{listed((f'{value:.{digits}g}' for value in values), _MOST_DESCRIBED)}]"

        sd, correlation = self.covariance.sd, self.covariance.correlation
        spread = f"sd {sd[0]:.4g}" if (sd == sd[0]).all() else f"sd {row(sd)}"
        if correlation is not None:
            spread += f", correlation {correlation[0, 1]:.4g}" if len(sd) == 2 else ", correlated"
        size = f", {len(sd):,} components" if len(sd) > _MOST_DESCRIBED else ""
        mean_to_sd = float(np.clip((np.abs(self.centre) / sd).max(), 1.0, _LARGEST_MEAN_TO_SD))
        mean = row(self.centre, 5 + int(math.log10(mean_to_sd)))
        return f"gaussian(mean {mean}, {spread}{size})"


def _rounding_error(exact: Number, rounded: float) -> float:
    """exact − rounded, in whole-number arithmetic."""
    (p, q), (r, s) = exact.as_integer_ratio(), rounded.as_integer_ratio()
    return (p * s - r * q) / (q * s)


def as_gaussians(distributions: Sequence[Distribution]) -> list[VectorGaussian] | None:
    """The states as vector Gaussians, if each is one, or has only Gaussian features."""
    gaussians = []
    for dist in distributions:
        if isinstance(dist, VectorGaussian):
            gaussians.append(dist)
            continue
        parts = [part for part in dist.features() if isinstance(part, Gaussian)]
        if len(parts) < len(dist.features()):
            return None
        means, sds = [part.mean for part in parts], [part.sd for part in parts]
        gaussians.append(VectorGaussian(mean=means, sd=sds))
    return gaussians


def share_covariance(distributions: Sequence[VectorGaussian]) -> bool:
    return all(distributions[0].covariance.same_as(dist.covariance) for dist in distributions)
