"""The distribution of the log likelihood ratio of one observation, in any state.

The ratio is that of the two states of the design, and the state that gives the observation may be
a third. Between Gaussians it is a sum of quadratics in independent standard normals, and is itself
normal if the squares vanish. Otherwise it is a sum over the independent features.
"""

import math
from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.models.scores.distribution import PooledScores
from hyptest_cli.distributions.base import Distribution, by_feature
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.compound.base import known_names
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.distributions.vector_gaussian import VectorGaussian, as_gaussians
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.convolution.term import NODES, Term
from hyptest_cli.numerics.random_walk.masses import NEGLIGIBLE, NO_POINTS, Points
from hyptest_cli.numerics.random_walk.step import NormalStep, Step, Summand
from hyptest_cli.numerics.special.normal import LOG_ROOT_TAU
from hyptest_cli.numerics.types import Floats
lazy from hyptest_cli.decision.models.llr.terms import ratio_in_last

# Tuned: each feature is convolved in turn, and so many take several seconds.
MOST_FEATURES = 200
# Derived: a standard normal is beyond this with a probability under `NEGLIGIBLE`.
_NORMAL_REACH = 25
# Derived: an eigenvalue below this share of the largest coefficient is rounding.
_ROUNDING = 1e-14


def increment(
    null: Distribution, alternative: Distribution, state: Distribution
) -> Step | NormalStep:
    """The distribution of log p(y | alternative) / p(y | null), for y drawn from `state`."""
    distributions = [null, alternative, state]
    if gaussians := as_gaussians(distributions):
        squares, slopes, constant = _quadratic(*gaussians)
        if not squares.any():
            return NormalStep(constant, math.hypot(*slopes))
        curved = squares != 0
        _check_count(int(curved.sum()))
        parts = [(a, b, 0.0) for a, b in zip(squares[curved], slopes[curved])]
        parts[0] = (*parts[0][:2], constant)
        if slopes[~curved].any():
            parts.append((0.0, math.hypot(*slopes[~curved]), 0.0))
        return Step([_of_normal(*part) for part in parts])
    features = by_feature(distributions)
    _check_count(len(features))
    summands = [_of_feature(feature) for feature in features]
    ruling_out = [{*s.atoms.values[np.isinf(s.atoms.values)].tolist()} for s in summands]
    if len(set().union(*ruling_out)) > 1 and sum(map(bool, ruling_out)) > 1:
        raise _undefined()
    return Step(summands)


def _check_count(features: int) -> None:
    if features > MOST_FEATURES:
        raise InputError(
            f"a sequential test takes at most {MOST_FEATURES} features, unless they are Gaussian "
            f"with one covariance. There are {features:,}."
        )


def _undefined() -> InputError:
    return InputError(
        "a state can give an observation that neither state of the design can, so that its "
        "likelihood ratio is undefined."
    )


def _of_feature(distributions: Sequence[Distribution]) -> Summand:
    if not all(isinstance(dist, Scalar | Categorical) for dist in distributions):
        raise InputError(
            f"the run of a sequential test needs the distribution of the log likelihood ratio, "
            f"which is not known {_unknown_because(distributions[0])}. 'hyptest sprt' runs "
            "Wald's test without it."
        )
    *design, state = distributions
    scalars = [dist for dist in design if isinstance(dist, Scalar)]
    if isinstance(state, Scalar) and scalars:
        low, high = min(dist.low for dist in scalars), max(dist.high for dist in scalars)
        if state.low < low or state.high > high:
            raise _undefined()
    term = ratio_in_last(design if state is design[1] else distributions)
    atoms = Points(term.atoms, np.exp(term.log_atoms))
    atoms = atoms.where(atoms.masses > NEGLIGIBLE)
    if np.isnan(atoms.values).any():
        raise _undefined()
    return Summand(atoms, term.continuous_part())


def _unknown_because(distribution: Distribution) -> str:
    if isinstance(distribution, PooledScores):
        return "from labelled scores"
    if known_names(distribution):
        return "with a 'known' parameter"
    return "for vectors that are neither Gaussian nor of independent features"


def _quadratic(
    null: VectorGaussian, alternative: VectorGaussian, state: VectorGaussian
) -> tuple[Floats, Floats, float]:
    """a, b and c such that the ratio is Σ (a z² + b z) + c, for independent standard normal z.

    Whitened by either state of the design, the observation is d + Bz. The ratio is half the
    difference of the two squared lengths, and the eigenvectors of its quadratic part separate it.
    """
    one, other, own = null.covariance, alternative.covariance, state.covariance
    d = one.whiten(null.offsets([state])[0])
    if one.same_as(other):
        gap = one.whiten(null.offsets([alternative])[0])
        if own.same_as(one):
            slopes = gap
        elif own.correlation is None and one.correlation is None:
            slopes = gap * own.sd / one.sd
        else:
            slopes = one.whiten(own.colour(np.eye(len(d)))) @ gap
        return np.zeros(len(slopes)), slopes, float(gap @ (d - gap / 2))
    e = other.whiten(alternative.offsets([state])[0])
    constant = float((d - e) @ (d + e) / 2 + (one.log_scales - other.log_scales).sum())
    _check_count(len(d))
    draws = own.colour(np.eye(len(d)))
    first, second = one.whiten(draws), other.whiten(draws)
    squares, axes = np.linalg.eigh((first @ first.T - second @ second.T) / 2)
    slopes = (first @ d - second @ e) @ axes
    squares[np.abs(squares) < _ROUNDING * np.abs([squares, slopes]).max()] = 0.0
    return squares, slopes, constant


def _of_normal(square: float, slope: float, constant: float) -> Summand:
    """On panels of unit width, in which the value and the log density are both quadratics."""
    z = np.arange(-_NORMAL_REACH, _NORMAL_REACH)[:, None] + NODES
    values, log_density = (square * z + slope) * z + constant, -z * z / 2 - LOG_ROOT_TAU
    term = Term(1, *NO_POINTS, values, log_density)
    return Summand(NO_POINTS, term.refined(math.log(NEGLIGIBLE)))
