"""The distribution of a function of one observation, as a `Term` for the convolution.

`ratio_terms` gives that of the log-likelihood ratio, under each of its two states, and
`ratio_in_last` under any state. `function_term` gives that of any other function.

A table or a count gives one atom for each outcome. A continuous observation gives panels (see
panels.py), except that a stretch on which the ratio is constant, as beyond both centres in Laplace
noise, becomes an atom. The total mass is checked, which catches any that floats could not reach.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.models.llr.panels import (
    EFFECTIVELY_INFINITE,
    Function,
    Points,
    evaluate,
    joined,
    no_panels,
    panels_by_stretch,
)
from hyptest_cli.decision.models.scalar.grid import Grid
from hyptest_cli.decision.weights import TIE
from hyptest_cli.distributions.base import (
    Distribution,
    ProbabilityTable,
    log_likelihoods,
    probability_tables,
)
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.convolution.atoms import VALUE_ROUNDING, merge_equal
from hyptest_cli.numerics.convolution.term import LOG_FLOOR, WEIGHTS, Term
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats

# Tuned: a count with a smaller range than this is listed in full.
_SHORT_RANGE = 2000
# Tuned: a longer one is listed down to the floor of floats if that takes at most the first number
# of values, and otherwise to `_LOG_UNLIKELY`, up to the second; time and memory against reach.
_FEW_COUNTS, _MAX_COUNTS = 20_000, 3_000_000
# Tuned: about 2e-48, which leaves a margin under 1e-30 even for 1e10 draws.
_LOG_UNLIKELY = -110.0
# Tuned: panels are refined at once down to this log mass. A tilt refines the rest if it needs them.
_LOG_REFINED = -120.0
# Tuned: the longest table whose differences are taken in fractions; speed against digits.
_MAX_EXACT_TABLE = 1000
# Tuned: how far the log of the total mass may be from 0.
_MASS_TOLERANCE = 1e-8
# Tuned: atoms that are all under 1/this merge at a relative tolerance, so that they stay distinct.
_TINY_ATOMS = 1e6
# Tuned: the relative rounding of a log density, with a margin, and so the noise in a difference.
_RATIO_ROUNDING = 1e-14
# Tuned: a ratio that varies by less than this, well inside the tolerance for ties, is constant.
_FLAT = TIE / 10


class FeatureRatio(NamedTuple):
    """One feature's log-likelihood ratio in one state.

    It can be −∞ in the null and +∞ in the alternative, where the other state is impossible.
    """

    finite: Term | None  # its distribution given that it is finite; None if it never is
    log_finite: float  # the probability of that
    log_infinite: float


def ratio_terms(distributions: Sequence[Distribution]) -> tuple[FeatureRatio, FeatureRatio]:
    """The distribution of log p1(y) / p0(y) for one draw, under p0 and under p1.

    The two distributions must both be tables, both counts or both continuous scalars.
    """
    atoms, panels = _ratio_points(distributions)
    return _in_state(atoms, panels, 0), _in_state(atoms, panels, 1)


def ratio_in_last(distributions: Sequence[Distribution]) -> Term:
    """The distribution of that ratio of the first two, under the last.

    Its atoms include the infinite values, and NaN where the first two are both impossible.
    """
    atoms, panels = _ratio_points(distributions)
    log_atoms, log_density = atoms.log_weights[:, -1], panels.log_weights[..., -1]
    term = Term(1, atoms.values, log_atoms, panels.values, log_density).without_lighter(LOG_FLOOR)
    term = term.refined(_LOG_REFINED)
    log_mass = term.log_mass()
    _check_mass(log_mass)
    return term._replace(
        log_atoms=term.log_atoms - log_mass, log_density=term.log_density - log_mass
    )


def _ratio_points(distributions: Sequence[Distribution]) -> tuple[Points, Points]:
    """The atoms and the panels of the ratio of the first two, weighted by each distribution."""
    if tables := probability_tables(distributions):
        return _table_ratios(tables), no_panels(len(distributions))
    scalars = [dist for dist in distributions if isinstance(dist, Scalar)]
    if scalars[0].discrete:
        return _count_atoms(scalars, _log_ratio), no_panels(len(distributions))
    return _continuous_ratios(scalars)


def function_term(distribution: Scalar, function: Function) -> Term:
    """The distribution of a function of one draw, whose values should be of order one.

    For a continuous draw the function must be smooth between the distribution's knots. No atom is
    made of a stretch on which it is constant.
    """

    def bounded(distributions: Sequence[Scalar], y: Floats, knot: float) -> Floats:
        return function(distributions, y, knot).clip(-EFFECTIVELY_INFINITE, EFFECTIVELY_INFINITE)

    if distribution.discrete:
        atoms, panels = _count_atoms([distribution], bounded), no_panels(1)
    else:
        atoms = Points(np.empty(0), np.empty((0, 1)))
        panels = joined(panels_by_stretch([distribution], bounded))
    term = _in_state(atoms, panels, 0).finite
    assert term is not None
    return term


def _in_state(atoms: Points, panels: Points, state: int) -> FeatureRatio:
    log_atoms = atoms.log_weights[:, state]
    log_infinite = float(log_sum(log_atoms[np.isinf(atoms.values)]))
    finite = np.isfinite(atoms.values) & (log_atoms > LOG_FLOOR)
    largest = np.abs(atoms.values[finite]).max(initial=0.0)
    tolerance = VALUE_ROUNDING * min(1.0, _TINY_ATOMS * largest)
    distinct = merge_equal(atoms.values[finite], log_atoms[finite], tolerance)
    term = Term(1, *distinct, panels.values, panels.log_weights[..., state])
    if term.has_panels:
        term = term.without_lighter(LOG_FLOOR).refined(_LOG_REFINED)
    log_finite = term.log_mass()
    log_total = np.logaddexp(log_finite, log_infinite)
    _check_mass(log_total)
    given_finite = term.weighted(-log_finite) if log_finite > -math.inf else None
    return FeatureRatio(given_finite, log_finite - log_total, log_infinite - log_total)


def _check_mass(log_total: float) -> None:
    if not abs(log_total) < _MASS_TOLERANCE:
        raise ComputationError(
            "a state's distribution has mass at scales that floats cannot resolve, so it cannot be "
            "convolved. A very small shape parameter does this."
        )


def _log_ratio(distributions: Sequence[Scalar], y: Floats, _knot: float) -> Floats:
    by_state = log_likelihoods(distributions[:2], y.ravel())
    return (by_state[:, 1] - by_state[:, 0]).reshape(y.shape)


def _table_ratios(tables: Sequence[ProbabilityTable]) -> Points:
    """The ratio comes from the difference of two probabilities, so a tiny one keeps its digits."""
    null, other = tables[:2]
    log_p = np.log([table.p for table in tables]).T
    difference = other.p - null.p
    if null.exact is not None and other.exact is not None and len(null.p) <= _MAX_EXACT_TABLE:
        difference = (other.exact - null.exact).astype(float)
    ratios = np.copysign(np.log1p(np.abs(difference) / np.minimum(null.p, other.p)), difference)
    return Points(np.where(np.isfinite(ratios), ratios, log_p[:, 1] - log_p[:, 0]), log_p)


def _count_atoms(distributions: Sequence[Scalar], function: Function) -> Points:
    """An atom for each count that matters in any state. A grid shows which runs of counts do."""
    low, high = min(dist.low for dist in distributions), max(dist.high for dist in distributions)
    if high - low < _SHORT_RANGE:
        return evaluate(distributions, function, np.arange(low, high + 1))
    y = Grid(distributions).points.y
    log_p = Distribution.log_likelihoods(distributions, y).max(axis=1)
    for log_floor, most in ((LOG_FLOOR, _FEW_COUNTS), (_LOG_UNLIKELY, _MAX_COUNTS)):
        matters = log_p > log_floor
        runs = np.flatnonzero(matters[:-1] | matters[1:])
        if np.diff(y)[runs].sum() <= most:
            counts = np.concatenate([y[matters], *(np.arange(y[k], y[k + 1]) for k in runs)])
            return evaluate(distributions, function, np.unique(counts))
    raise ComputationError(
        f"a count spreads over more than {_MAX_COUNTS:,} values, too many to convolve. "
        "Describe it by a continuous family."
    )


def _continuous_ratios(distributions: Sequence[Scalar]) -> tuple[Points, Points]:
    """Atoms for where the ratio is infinite or constant, and panels for the rest."""
    values, log_masses, varying = [], [], [no_panels(len(distributions))]
    for stretch in panels_by_stretch(distributions, _log_ratio):
        infinite = np.abs(stretch.values).min(axis=1) > EFFECTIVELY_INFINITE
        for sign in (-1, 1):
            values.append(sign * math.inf)
            log_masses.append(_log_mass(stretch.rows(infinite & (sign * stretch.values[:, 0] > 0))))
        finite = stretch.rows(~infinite)
        if not len(finite.values):
            continue
        constant = _constant_ratio(finite)
        if constant is None:
            varying.append(finite)
        else:
            values.append(constant)
            log_masses.append(_log_mass(finite))
    return Points(np.array(values), np.array(log_masses)), joined(varying)


def _constant_ratio(panels: Points) -> float | None:
    """The ratio at the likeliest node, if it is the same at all the others but for rounding."""
    log_density = panels.log_weights.max(axis=2)
    ratio = panels.values.ravel()[log_density.argmax()]
    if not (np.abs(panels.values - ratio) <= _FLAT + _RATIO_ROUNDING * np.abs(log_density)).all():
        return None
    return ratio if abs(ratio) > _RATIO_ROUNDING else 0.0


def _log_mass(panels: Points) -> Floats:
    """Of all these panels, in each state."""
    states = panels.log_weights.shape[-1]
    return log_sum((panels.log_weights + np.log(WEIGHTS)[:, None]).reshape(-1, states), axis=0)
