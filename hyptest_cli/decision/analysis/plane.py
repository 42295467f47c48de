"""The numbers behind the picture of decision regions, for an observation of two real numbers.

Every constant here is tuned by eye, and changes only how a picture looks.
"""

import math
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.analysis.pictures import Limits, widened
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.statistic.model import StatisticModel
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.compound.base import known_names, work_of
from hyptest_cli.distributions.fields import REAL, shared_fields
from hyptest_cli.numerics.types import Floats, Ints

_PIXELS = 360
_COARSER = 0.25  # where a density is an integral, the pixels are fewer by this power of its work
_LEAST_PIXELS = 24
_DRAWS = 2000  # from each state, which place the axes and the contours
_CENTRAL_PERCENTILES, _CENTRAL_WIDTHS = (16, 84), 1.8  # ±1 sd of a Gaussian; the axes span ±3.6
_MARGIN = 0.38  # round the centres, where their names go; it shrinks as they grow many
_MAX_CONTOURED_STATES = 4


class Plane(NamedTuple):
    """The decision at each pixel, and what is needed to draw each state's contours."""

    names: list[str]
    x: Floats
    y: Floats
    decisions: Ints  # (y, x)
    centres: Floats  # (states, 2)
    depths: list[Floats]  # for a few states, (y, x): the share of the mass at higher densities
    observed: Floats | None


@np.errstate(all="ignore")
def plane_of(solution: Solution, x_limits: Limits, y_limits: Limits) -> Plane | None:
    """The rule is applied at every pixel. The axes come from a fixed sample of each state."""
    problem = solution.problem
    if not problem.observation_model or isinstance(solution.model, StatisticModel):
        return None
    distributions, samples = problem.observation_model
    if samples != 1 or distributions[0].shape != (2,):
        return None
    fields = shared_fields(distributions)
    if any(field.kind != REAL for field in fields):
        return None
    # With the same random numbers for each, states that differ by a shift are drawn alike.
    draws = np.array([dist.draw(np.random.default_rng(0), _DRAWS) for dist in distributions])
    centres = np.median(draws, axis=1)
    radii = _CENTRAL_WIDTHS * np.ptp(np.percentile(draws, _CENTRAL_PERCENTILES, axis=1), axis=0)
    margin = _MARGIN * np.ptp(centres, axis=0) / len(centres) ** 0.25
    low = np.minimum((centres - radii).min(axis=0), centres.min(axis=0) - margin)
    high = np.maximum((centres + radii).max(axis=0), centres.max(axis=0) + margin)
    is_averaged = work_of(distributions) > len(distributions)
    if known_names(distributions[0]):  # the axis of a known parameter stays within its prior
        low[0], high[0] = max(low[0], draws[..., 0].min()), min(high[0], draws[..., 0].max())
    observed = problem.observed.values.astype(float).ravel() if problem.observed else None
    for k, limits in enumerate((x_limits, y_limits)):
        marks = [] if observed is None else [observed[k]]
        low[k], high[k] = widened(low[k], high[k], marks, limits)
    size = (
        max(_PIXELS // int(work_of(distributions) ** _COARSER), _LEAST_PIXELS)
        if is_averaged
        else _PIXELS
    )
    x, y = np.linspace(low, high, size).T
    rows = [np.column_stack([x, np.full(size, height)]) for height in y]
    decisions = []
    for row in rows:
        statistic = np.nan_to_num(solution.model.statistic(row[:, None]))
        decisions.append(solution.design.rule.decide(statistic).argmax(axis=1))
    depths = []
    if len(distributions) <= _MAX_CONTOURED_STATES and not known_names(distributions[0]):
        pixels = np.concatenate(rows)
        depths = [_mass_inside(dist, sample, pixels) for dist, sample in zip(distributions, draws)]
    names = [field.name for field in fields]
    return Plane(names, x, y, np.array(decisions), centres, depths, observed)


def _mass_inside(dist: Distribution, sample: Floats, pixels: Floats) -> Floats:
    """For each pixel, the share of the sample that has a higher density: its contour's mass."""
    ranked = np.sort(dist.log_density(sample))
    log_density = dist.log_density(pixels).reshape(-1, math.isqrt(len(pixels)))
    return np.interp(log_density, ranked, np.linspace(1, 0, len(ranked)))
