"""A batch of multivariate Gaussians: the mean or the covariance has entries that are arrays."""

from collections.abc import Sequence
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.covariance import Covariance
from hyptest_cli.distributions.parameters import one_of, positive, real, stacked
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, add, is_array
from hyptest_cli.numerics.special.normal import LOG_ROOT_TAU
from hyptest_cli.numerics.tolerances import HUGE, TINY
from hyptest_cli.numerics.types import Floats

# Tuned: by how much rounding may make a correlation matrix asymmetric, or an eigenvalue negative.
_ROUNDING = 1e-12


def holds_array(value: Value) -> bool:
    """Whether this is an array, or a list that holds one at any depth."""
    return any(map(holds_array, value)) if isinstance(value, list) else is_array(value)


class Covariances:
    """N covariance matrices, held and used as `Covariance` holds one.

    `sd` has the shape (N, d). `factor`, the lower Cholesky factors of the correlation matrices, has
    the shape (N, d, d), and is None if they are diagonal.
    """

    def __init__(self, sd: Floats, factor: Floats | None = None) -> None:
        self.sd, self.factor = sd, factor
        self.log_scales = np.log(sd)
        if factor is not None:
            self.log_scales += np.log(factor.diagonal(axis1=1, axis2=2))

    @classmethod
    def diagonal(cls, name: str, value: Value, size: int) -> Self:
        """From the `sd` or the `variance`: one array, or a list of one for each component."""
        entries = value if isinstance(value, list) else [value] * size
        Covariance.diagonal(name, [1.0] * len(entries), size)  # refuses a list of the wrong length
        values = stacked([positive(name, entry) for entry in entries]).T
        return cls(values if name == "sd" else np.sqrt(values))

    @classmethod
    def full(cls, rows: Sequence[Sequence[Value]], size: int) -> Self:
        """From a matrix. Where a variance has left the range of floats, correlations count as 0."""
        if len(rows) != size or any(len(row) != size for row in rows):
            message = f"has the wrong shape for a mean of {size} components"
            raise InputError(f"the covariance {message}. Give {size} rows of {size}.", "covariance")
        cells = stacked([real("covariance", cell) for row in rows for cell in row])
        matrices = cells.T.reshape(-1, size, size)
        variances = positive("covariance", matrices.diagonal(axis1=1, axis2=2))
        sd = np.sqrt(variances)
        correlations = matrices / sd[:, :, None] / sd[:, None, :]
        correlations[((variances <= TINY) | (variances >= HUGE)).any(axis=1)] = np.eye(size)
        if not (np.abs(correlations - correlations.transpose(0, 2, 1)) <= _ROUNDING).all():
            raise InputError("the covariance is not symmetric. Make it so.", "covariance")
        return cls(sd, _cholesky(correlations))

    def whiten(self, x: Floats) -> Floats:
        """Give each row the covariance I in place of its own, by forward substitution."""
        z = x / self.sd
        if self.factor is not None:
            for k in range(z.shape[1]):
                z[:, k] -= (self.factor[:, k, :k] * z[:, :k]).sum(axis=1)
                z[:, k] /= self.factor[:, k, k]
        return z

    def colour(self, z: Floats) -> Floats:
        """The inverse of `whiten`."""
        return (z if self.factor is None else np.einsum("nij,nj->ni", self.factor, z)) * self.sd


def _cholesky(correlations: Floats) -> Floats:
    """The factors. A matrix that is singular, as at a correlation of 1, is moved just inside."""
    try:
        return np.asarray(np.linalg.cholesky(correlations), dtype=float)
    except np.linalg.LinAlgError:
        least = np.linalg.eigvalsh(correlations)[:, 0]
    if least.min() < -_ROUNDING:
        raise InputError(
            "the covariance is not positive definite: its correlation matrix has the negative "
            f"eigenvalue {least.min():.3g}. Check the entries.",
            "covariance",
        )
    ridge = np.maximum(_ROUNDING - least, 0.0)[:, None, None] * np.eye(correlations.shape[1])
    return np.asarray(np.linalg.cholesky(correlations + ridge), dtype=float)


class VectorGaussianBatch(Distribution):
    """N multivariate Gaussians. `centre` has the shape (N, d), even if the mean is shared."""

    def __init__(self, mean: Sequence[Value], covariance: Covariance | Covariances) -> None:
        self.shape = (len(mean),)
        self.covariance = covariance
        self.mean = list(mean)
        centre = stacked([real("mean", entry) for entry in mean]).T
        self.centre = centre if centre.ndim > 1 else np.broadcast_to(centre, covariance.sd.shape)

    @classmethod
    def of(
        cls,
        *,
        mean: Sequence[Value],
        sd: Value = None,
        variance: Value = None,
        covariance: Value = None,
    ) -> Self:
        """From the keys of a spec, as `VectorGaussian` takes them."""
        name = one_of(covariance=covariance, sd=sd, variance=variance)
        spread = {"covariance": covariance, "sd": sd, "variance": variance}[name]
        kind = Covariances if holds_array(spread) else Covariance
        if name == "covariance":
            return cls(mean, kind.full(spread, len(mean)))
        return cls(mean, kind.diagonal(name, spread, len(mean)))

    @property
    def is_batch(self) -> bool:
        return True

    def shifted(self, by: Sequence[Value]) -> Self:
        return type(self)(list(map(add, self.mean, by)), self.covariance)

    def log_density(self, y: Floats) -> Floats:
        """A whitened y that overflows may hold NaN, and is too far out to have a density."""
        z = self.covariance.whiten(y - self.centre)
        log_height = -(self.covariance.log_scales + LOG_ROOT_TAU).sum(axis=-1)
        return np.fmax(log_height - 0.5 * np.einsum("ij,ij->i", z, z), -np.inf)

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.centre + self.covariance.colour(rng.standard_normal((count, *self.shape)))

    def describe(self) -> str:
        return f"{len(self.centre):,} gaussians of {self.shape[0]} components"
