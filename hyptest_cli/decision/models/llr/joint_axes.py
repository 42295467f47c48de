"""The axes along which two Gaussians both have independent components.

This is the simultaneous diagonalization of two covariances, a generalized eigenvalue problem.
Whitening makes the first Gaussian standard normal. A rotation leaves it so, and a rotation onto
the eigenvectors of the second one's whitened covariance makes that diagonal too.

Error probabilities depend on each variance ratio to its own relative accuracy, and on its
difference from 1 when the covariances are close. So there are three ways, in order of preference:
the eigenvalues of the difference of the covariances, if the ratios are of similar size; an ordinary
singular value decomposition (SVD) of the ratio of their Cholesky factors, which bears the square of
that range; and a Jacobi SVD, for ratios of any range that come from the components' units.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import lapack, qr

from hyptest_cli.distributions.covariance import Covariance
from hyptest_cli.distributions.vector_gaussian import VectorGaussian
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.types import Floats

# Derived: eigenvalues and singular values have errors of about 1e-16 of the largest. Within this
# range the least keeps twelve digits, and within the second it keeps ten.
_MOST_RANGE, _MOST_RANGE_WITHOUT_JACOBI = 1e4, 1e6
# Derived: an eigenvalue below this share of the largest is rounding, and is taken to be 0.
_ROUNDING = 1e-15
# Tuned: above this many dimensions, Jacobi's method is too slow.
_MOST_JACOBI = 1000
# Tuned: a ratio of sds above this leaves too little room below overflow for the factorizations.
_LARGEST_RATIO = 1e200


class Axes(NamedTuple):
    """On each axis the first Gaussian is standard normal, and the second has this mean and sd."""

    mean: Floats
    sd: Floats
    variance_excess: Floats  # sd² − 1, with its own relative accuracy


def joint_axes(first: VectorGaussian, second: VectorGaussian) -> Axes:
    one, other = first.covariance, second.covariance
    mean = one.whiten(first.offsets([second])[0])
    if one.same_as(other):
        return Axes(mean, np.ones(len(mean)), np.zeros(len(mean)))
    ratio = other.sd / one.sd
    if one.correlation is None and other.correlation is None:
        return Axes(mean, ratio, (other.sd - one.sd) / one.sd * (ratio + 1))
    if ratio.max() < _MOST_RANGE:
        inverse = one.dense(one.inverse_factor)
        difference = other.dense(other.correlation) * ratio * ratio[:, None]
        difference -= one.dense(one.correlation)
        excess, rotation = np.linalg.eigh(inverse @ difference @ inverse.T)
        if (1 + excess[0]) * _MOST_RANGE > max(1 + excess[-1], 1):
            excess[np.abs(excess) < _ROUNDING * np.abs(excess).max()] = 0.0
            return Axes(mean @ rotation, np.sqrt(1 + excess), excess)
    rotation, sd = _factor_ratio_svd(one, other, ratio)
    return Axes(mean @ rotation, sd, (sd - 1) * (sd + 1))


def _factor_ratio_svd(one: Covariance, other: Covariance, ratio: Floats) -> tuple[Floats, Floats]:
    """The left singular vectors and the singular values of one⁻¹·other, as Cholesky factors."""
    if not ratio.max() < _LARGEST_RATIO:
        raise ComputationError("two states' standard deviations differ by too large a factor.")
    left, right = one.dense(one.inverse_factor) * ratio, other.dense(other.factor)
    rotation, sd, _ = np.linalg.svd(left @ right)
    can_use_jacobi = len(sd) <= _MOST_JACOBI
    if sd[-1] * (_MOST_RANGE if can_use_jacobi else _MOST_RANGE_WITHOUT_JACOBI) > sd[0]:
        return rotation, sd
    if can_use_jacobi:
        # Algorithm 3.1 of Demmel et al. (1999). Pivoted QR turns the unequal scales of the columns
        # into scales of rows, which do not affect the relative accuracy of a one-sided Jacobi SVD.
        q, r, order = qr(left, pivoting=True)
        sd, _, vectors, scale, _, failed = lapack.dgejsv((r @ right[order]).T, joba=0, jobr=0)
        if not failed:
            return q @ vectors, sd * (scale[0] / scale[1])
    raise ComputationError(
        "the two covariances differ by factors that are too far apart, from one direction to "
        f"another, to be resolved in more than {_MOST_JACOBI:,} dimensions."
    )
