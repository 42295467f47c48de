"""A covariance matrix, checked and factored.

It is held as standard deviations and a correlation matrix, and only the correlation is factored.
The checks for symmetry and singularity then do not depend on the components' units: variances of
1e-20 and 1e20 side by side are as well conditioned as two of 1.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
lazy from scipy.linalg import lapack

from hyptest_cli.distributions.base import Number
from hyptest_cli.distributions.parameters import positive
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Floats

# Tuned: by how much rounding may make a correlation differ from its mirror image, or exceed 1.
_ASYMMETRY = 1e-12
# Tuned: the share of a component's variance that the others must leave unexplained. With less, the
# matrix is refused as singular, since its inverse would keep fewer than four digits.
_LEAST_SHARE = 1e-12
# Derived: two units in the last place, for one number typed as an sd and as a variance.
_SAME_VALUE = 4e-16
# Tuned: the size from which LAPACK's triangular inverse repays the import of scipy.
_LAPACK_FROM = 1000


class Covariance:
    """Σ = D R D, where D = diag(`sd`) and R is the `correlation`.

    `factor` is the lower Cholesky factor L, with R = L L', and `inverse_factor` is L⁻¹. All three
    matrices are None if Σ is diagonal. `log_scales` is the log of the diagonal of D L, which sums
    to half the log determinant of Σ.
    """

    def __init__(self, sd: Floats, correlation: Floats | None = None) -> None:
        self.sd, self.correlation = sd, correlation
        self.factor: Floats | None = None
        self.inverse_factor: Floats | None = None
        self.log_scales = np.log(sd)
        if correlation is not None:
            self.factor, self.inverse_factor = _cholesky_and_inverse(correlation)
            self.log_scales += np.log(self.factor.diagonal())

    @classmethod
    def diagonal(cls, name: str, value: Number | Sequence[Number], size: int) -> Covariance:
        """From the `sd` or the `variance`: one number, or one for each component."""
        given = np.array(value, dtype=object)
        values = np.array([positive(name, entry) for entry in given.ravel()])
        if given.ndim and len(values) != size:
            raise InputError(
                f"{len(values)} values for a mean of {size} components. "
                "Give one number, or one for each component.",
                name,
            )
        return cls(np.broadcast_to(values if name == "sd" else np.sqrt(values), size))

    @classmethod
    def full(cls, rows: ArrayLike, size: int) -> Covariance:
        """From a matrix, which must be symmetric and positive definite."""
        matrix = _square(rows, size)
        variances = matrix.diagonal()
        if variances.min() <= 0:
            raise _refusal(
                f"is not positive definite: the variance in row {variances.argmin() + 1} is "
                f"{variances.min():g}. Give every component a variance above 0."
            )
        sd = np.sqrt(variances)
        if np.count_nonzero(matrix) == size:
            return cls(sd)
        correlation = matrix / sd / sd[:, None]
        np.fill_diagonal(correlation, 1.0)
        asymmetry = np.nan_to_num(np.abs(correlation - correlation.T))
        if asymmetry.max() > _ASYMMETRY:
            i, j = divmod(int(asymmetry.argmax()), size)
            raise _refusal(
                f"is not symmetric: row {i + 1}, column {j + 1} is {matrix[i, j]:.15g}, but "
                f"row {j + 1}, column {i + 1} is {matrix[j, i]:.15g}. Make them equal."
            )
        i, j = divmod(int(np.abs(correlation).argmax()), size)
        if abs(correlation[i, j]) > 1 + _ASYMMETRY:
            raise _refusal(
                f"is not positive definite: components {i + 1} and {j + 1} have a correlation "
                f"of {correlation[i, j]:.12g}. It must lie between -1 and 1."
            )
        return cls(sd, (correlation + correlation.T) / 2)

    def dense(self, part: Floats | None) -> Floats:
        """The correlation or one of its factors as a matrix, even if Σ is diagonal."""
        return np.eye(len(self.sd)) if part is None else part

    def whiten(self, x: Floats) -> Floats:
        """Transform rows of covariance Σ into rows of covariance I."""
        return x / self.sd if self.inverse_factor is None else (x / self.sd) @ self.inverse_factor.T

    def colour(self, z: Floats) -> Floats:
        """The inverse of `whiten`."""
        return (z if self.factor is None else z @ self.factor.T) * self.sd

    @cached_property
    def root(self) -> Floats:
        """The upper triangular matrix by which `colour` multiplies."""
        return self.dense(self.factor).T * self.sd

    @cached_property
    def precision(self) -> Floats:
        """Σ⁻¹."""
        inverse = self.dense(self.inverse_factor)
        return inverse.T @ inverse / self.sd / self.sd[:, None]

    def same_as(self, other: Covariance) -> bool:
        """Whether the two are one matrix, but for rounding."""
        if other is self:
            return True
        if (np.abs(self.sd - other.sd) > _SAME_VALUE * self.sd).any():
            return False
        if self.correlation is None or other.correlation is None:
            return self.correlation is other.correlation
        return bool(np.abs(self.correlation - other.correlation).max() <= _SAME_VALUE)


def _refusal(cause: str) -> InputError:
    return InputError(f"the covariance {cause}", "covariance")


def _square(rows: ArrayLike, size: int) -> Floats:
    try:
        matrix = np.array(rows, dtype=float)
        given = "a number" if not matrix.ndim else " by ".join(map(str, matrix.shape))
    except ValueError:
        matrix, given = np.empty(0), "rows of unequal length"
    if matrix.shape != (size, size):
        given = f"a list of {given}" if matrix.ndim == 1 and matrix.size else given
        raise _refusal(
            f"has the wrong shape: {given}, for a mean of {size} components. "
            f"Give {size} rows of {size}, or use variance for a diagonal."
        )
    if not np.isfinite(matrix).all():
        raise _refusal("holds a number that is not finite.")
    return matrix


def _inverse(lower: Floats) -> Floats:
    if len(lower) < _LAPACK_FROM:
        return np.tril(np.linalg.inv(lower))
    return lapack.dtrtri(lower, lower=1)[0]


def _cholesky_and_inverse(correlation: Floats) -> tuple[Floats, Floats]:
    """L and L⁻¹, or a refusal that says why the matrix is not positive definite.

    The squares of column k of L⁻¹ sum to the k-th diagonal entry of R⁻¹. Its reciprocal is the
    share of component k's variance that a regression on the others leaves unexplained.
    """
    try:
        factor = np.asarray(np.linalg.cholesky(correlation), dtype=float)
        inverse = _inverse(factor)
        if (inverse**2).sum(axis=0).max() < 1 / _LEAST_SHARE:
            return factor, inverse
    except np.linalg.LinAlgError:
        pass
    least = np.linalg.eigvalsh(correlation)[0]
    cause = (
        f"its correlation matrix has the negative eigenvalue {least:.3g}. Check the entries."
        if least < -_LEAST_SHARE
        else "it is singular, as one component is a combination of the others. Leave that one out."
    )
    raise _refusal(f"is not positive definite: {cause}")
