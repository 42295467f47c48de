"""The compound distribution of one number: a density and two tails, each an average over θ.

Where many values are asked for, as in a search or on a file of observations, these are interpolated
to within the quadrature's own error. The support, the corners and the modes are read from the
conditional distribution at values across the prior.

Far out under a heavy-tailed prior, f(y | θ) can be a peak in θ that is narrower than the spacing of
the floats. The tails are still smooth steps, and the density is then taken as their derivative.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np

from hyptest_cli.distributions.compound.average import FULL, Values, combinations, log_averages
from hyptest_cli.distributions.compound.hierarchical import Conditional, Hierarchical, unresolved
from hyptest_cli.distributions.compound.prior import Drawn
from hyptest_cli.distributions.leading_term import LeadingTerm
from hyptest_cli.distributions.scalar import RatioOrder, Scalar
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.axis import Axis
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.interpolation import Interpolated, Remembered
from hyptest_cli.numerics.logspace import log_complement
from hyptest_cli.numerics.types import Floats, Ints

_LOG_RESOLVED = math.log(1e-9)  # Tuned: a tenth of the stated accuracy
_LOG_UNSTATED = -100.0  # Derived: 1e-43, far below the least probability with a stated accuracy
_CALL_COST = 8  # Tuned: one call of the quadrature costs as much as so many more values of y
# Derived: a five-point derivative over this share of the local scale has an error of about its
# fourth power, and loses three digits of the tails.
_DERIVATIVE_STEP = 1e-3
_STENCIL, _STENCIL_WEIGHTS = np.array([-2.0, -1.0, 1.0, 2.0]), np.array([1, -8, 8, -1]) / 12
# Derived: the ends of a prior are probed at 1e∓300, so a value past these is 0 or infinite.
_ZERO, _INFINITE = 1e-100, 1e100
_DISTINCT_MODE = 4  # Tuned: a mode at an end of the prior is listed if it is so much narrower
_NARROWEST_MODE = 1e-9  # Tuned: of the whole; a narrower one is a limit, and lies on a knot
_NEAR_KNOT = np.array([1e-60, 1e-80])  # Derived: in scales; only the leading term is left there
_NEAR_IN_ULPS = np.array([4096.0, 64.0])  # Derived: the same, as near as floats allow away from 0
_BLENDED_MODES = 32  # Tuned: how many stand for modes that lie within a scale of one another
_MOST_FEATURES = 1500  # Tuned: the scan's work grows with their square, to some seconds
_SUPPORT_PROBES = 30  # Tuned: in each panel, so that an extreme inside the prior is nearly met


class Compound(Hierarchical, Scalar):
    example: Scalar
    density_error = 5 * FULL.tolerance

    def __init__(self, at: Conditional, drawn: Sequence[Drawn], words: str) -> None:
        super().__init__(at, drawn, words)
        self.discrete = self.example.discrete
        between = _SUPPORT_PROBES if len(drawn) == 1 else 1
        self._across = self._batch({d.name: d.prior.probes(between=between) for d in drawn})
        self.low = _limit(np.min(self._across.low))
        self.high = _limit(np.max(self._across.high))

    def _batch(self, values: Values) -> Scalar:
        return self._at(combinations(values))

    def _at(self, values: Values) -> Scalar:
        batch = self.at(values)
        assert isinstance(batch, Scalar)
        return batch

    def log_density(self, y: Floats) -> Floats:
        possible = np.isfinite(y) & (y >= np.min(self._across.low)) | (y == self.low)
        possible &= np.isfinite(y) & (y <= self.high)
        log_density = np.full(y.shape, -np.inf)
        if possible.any():
            log_density[possible] = self._densities(y[possible])[:, 0]
        return log_density

    def log_tails(self, y: Floats) -> tuple[Floats, Floats]:
        above = y >= self.high
        inside = ~above & (y >= self.low if self.discrete else y > self.low)
        lower, upper = np.where(above, 0.0, -np.inf), np.where(above, -np.inf, 0.0)
        if inside.any():
            lower[inside], upper[inside] = np.minimum(self._tails(y[inside]), 0.0).T
        return lower, upper

    def log_cdf(self, y: Floats) -> Floats:
        return self.log_tails(y)[0]

    def log_sf(self, y: Floats) -> Floats:
        return self.log_tails(y)[1]

    @cached_property
    def _densities(self) -> Callable[[Floats], Floats]:
        return self._remembering(self._integrated_density)

    @cached_property
    def _tails(self) -> Callable[[Floats], Floats]:
        return self._remembering(self._integrated_tails)

    def _remembering(self, function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
        """Counts are evaluated once for each distinct value, and real numbers are interpolated."""

        def of_distinct(y: Floats) -> Floats:
            distinct, rows = np.unique(y, return_inverse=True)
            return function(distinct)[rows]

        if self.discrete:
            return Remembered(function)
        overhead = _CALL_COST if len(self.drawn) == 1 else 0
        return Interpolated(of_distinct, self._coordinate, self._point, FULL.tolerance, overhead)

    @cached_property
    def _axis(self) -> tuple[Axis, Floats, float]:
        """With its middle and its step there, from which the cells of interpolation widen."""
        axis = Axis(self.low, self.high, *self.centres_and_scales()[0])
        return axis, axis.coordinate(np.array([axis.centre])), axis.step()

    def _coordinate(self, y: Floats) -> Floats:
        axis, middle, step = self._axis
        return np.arcsinh((axis.coordinate(y) - middle) / step)

    def _point(self, x: Floats) -> Floats:
        axis, middle, step = self._axis
        return axis.point(middle + step * np.sinh(x))

    def _integrated_density(self, y: Floats) -> Floats:
        """A density can exceed 1 / d only within about d of a knot, which gives its unit."""
        centre, scale = self.centres_and_scales()[0]
        to_knot = np.abs(y[:, None] - self.knots()).min(axis=1, initial=np.inf)
        narrowest = min(scale for _, scale in self.centres_and_scales())
        log_units = 0.0 if self.discrete else -np.log(np.minimum(to_knot, narrowest))
        log_values, log_errors = self._joint(y[:, None], FULL, log_units)
        lost = np.flatnonzero(log_errors > log_values + _LOG_RESOLVED)
        if len(lost) and not self.discrete:
            local = np.minimum(to_knot, scale + np.abs(y - centre))[lost]
            log_values[lost] = self._derivative(y[lost], _DERIVATIVE_STEP * local, log_values[lost])
        for row in np.flatnonzero(to_knot == 0).tolist():
            if self._diverges(y[row], log_values[row]):
                log_values[row] = math.inf
        return log_values[:, None]

    def _diverges(self, y: float, log_value: float) -> bool:
        """Whether the density has a pole at a prior's end, which still counts as floats end."""
        typical = {each.name: each.prior.typical for each in self.drawn}
        for name, part in [(each.name, part) for each in self.drawn for part in each.prior.parts]:
            ends, log_weights = part.weighted(part.layout.edges[[0, -1]])
            logs = self.at({**typical, name: ends}).log_density(np.full(2, y))
            if (
                (logs > math.log(_INFINITE)) & (logs + log_weights > log_value + _LOG_RESOLVED)
            ).any():
                return True
        return False

    def _derivative(self, y: Floats, step: Floats, otherwise: Floats) -> Floats:
        """The log density as the smaller tail times the slope of that tail's logarithm."""
        points = np.column_stack([y, y[:, None] + step[:, None] * _STENCIL])
        lower, upper = self._integrated_tails(points.ravel()).reshape(*points.shape, 2).T
        tail = np.where(lower[0] < upper[0], lower, upper)
        log_density = tail[0] + np.log(np.abs(_STENCIL_WEIGHTS @ tail[1:]) / step)
        return np.where(np.isfinite(log_density), log_density, otherwise)

    def _integrated_tails(self, y: Floats) -> Floats:
        def log_f(rows: Ints, values: Values) -> Floats:
            return np.column_stack(self._at(values).log_tails(y[rows]))

        tails, log_errors = log_averages(log_f, self.drawn, len(y))
        smaller = tails.min(axis=1, keepdims=True)
        if (log_errors > np.maximum(smaller[:, 0], _LOG_UNSTATED) + _LOG_RESOLVED + 2).any():
            raise unresolved()
        return np.where(tails == smaller, tails, log_complement(smaller))

    def greatest_tails(self, y: Floats) -> tuple[Floats, Floats]:
        """The largest conditional tails, among values of θ that are not negligible."""
        values = combinations({d.name: d.prior.probes(_LOG_UNSTATED, 0) for d in self.drawn})
        size = len(next(iter(values.values())))
        batch = self._at({name: np.tile(column, len(y)) for name, column in values.items()})
        lower, upper = (tail.reshape(-1, size) for tail in batch.log_tails(y.repeat(size)))
        return np.fmax.reduce(lower, axis=1), np.fmax.reduce(upper, axis=1)

    def centres_and_scales(self) -> list[tuple[float, float]]:
        return self._modes

    @cached_property
    def _modes(self) -> list[tuple[float, float]]:
        """The whole, and any narrow feature that an atom or an end of the prior leaves in it."""
        bulk = self._batch({d.name: d.prior.probes(-2.0, 0) for d in self.drawn})
        modes = []
        for (centre, scale), (centres, _) in zip(
            self.example.centres_and_scales(), bulk.centres_and_scales()
        ):
            reach = np.abs(centres - centre)
            modes.append((centre, math.hypot(scale, float(np.median(reach)))))
        widest = max(scale for _, scale in modes)
        for centres, scales in self._at_corners.centres_and_scales():
            for centre, scale in _resolved(*map(np.ravel, np.broadcast_arrays(centres, scales))):
                is_apart = abs(centre - modes[0][0]) > _DISTINCT_MODE * widest
                broadest = _INFINITE if is_apart else widest / _DISTINCT_MODE
                if _NARROWEST_MODE * widest < scale < broadest:
                    modes.append((centre, scale))
        return _within_limit(list(dict.fromkeys(modes)))

    @cached_property
    def _at_corners(self) -> Scalar:
        return self._batch(
            {
                d.name: c if len(c := d.prior.corners) else np.array([d.prior.typical])
                for d in self.drawn
            }
        )

    def knots(self) -> list[float]:
        return self._knots

    @cached_property
    def _knots(self) -> list[float]:
        """A conditional knot that moves with θ is smoothed, except at the prior's own corners.

        A mixture of scales about one centre may have a corner or a pole there.
        """
        has_corners = any(len(each.prior.corners) for each in self.drawn)
        moving = [k for k in self._at_corners.knots() if has_corners or not np.ndim(k)]
        knots = [self.low, self.high, *(_limit(k) for each in moving for k in np.ravel(each))]
        if (centre := self.symmetry()) is not None:
            knots.append(centre)
        return _within_limit(sorted({knot for knot in knots if math.isfinite(knot)}))

    def symmetry(self) -> float | None:
        centre = self._across.symmetry()
        return None if centre is None or np.ndim(centre) else centre

    def leading_term(self, point: float) -> LeadingTerm:
        """Where the density is 0 or infinite, the power law through two points very near."""
        term = super().leading_term(point)
        if math.isfinite(term.log_coefficient) or (point and term.log_coefficient < 0):
            return term
        distances = self.centres_and_scales()[0][1] * _NEAR_KNOT
        distances = np.maximum(distances, np.spacing(abs(point)) * _NEAR_IN_ULPS)
        near, nearer = self.log_density(point + (distances if self.high > point else -distances))
        if not math.isfinite(near - nearer):
            return term
        power = round(float((near - nearer) / np.log(distances[0] / distances[1])), 9)
        return LeadingTerm(float(near - power * np.log(distances[0])), power)

    def ratio_orders(self) -> Iterable[RatioOrder]:
        """Those of the conditional distributions, with a rank for each value of θ."""
        return self._across.ratio_orders()

    def mapped(self, function: Callable[[Scalar], Scalar]) -> Compound:
        """The compound of a statistic, whose distribution given θ this function gives."""
        return Compound(lambda values: function(self._at(values)), self.drawn, self.words)

    def _sum_of(self, n: int) -> Scalar | None:
        """Only if every parameter is drawn once, so that the sum is one of like terms given θ."""
        if any(each.per_sample for each in self.drawn) or self.example.sum_of(n) is None:
            return None
        if self._across.sum_of(n) is None:
            return None
        return self.mapped(lambda given: given.sum_of(n) or given)


def _resolved(centres: Floats, scales: Floats) -> list[tuple[float, float]]:
    """Every mode that stands apart from its neighbours, and a few of those that blend together."""
    centres, scales = np.unique([centres, scales], axis=1)
    gaps = np.maximum(np.diff(centres, prepend=-np.inf), np.diff(centres, append=np.inf))
    kept = (gaps > scales) | (np.arange(len(gaps)) % (1 + len(gaps) // _BLENDED_MODES) == 0)
    return list(zip(centres[kept].tolist(), scales[kept].tolist()))


def _within_limit[Feature](features: list[Feature]) -> list[Feature]:
    if len(features) > _MOST_FEATURES:
        raise ComputationError(
            f"the values of a discrete parameter give the density over {_MOST_FEATURES:,} peaks or "
            "corners, too many to scan. Give it a continuous distribution."
        )
    return features


def _limit(value: Value) -> float:
    if abs(value) > _INFINITE:
        return math.copysign(math.inf, value)
    return 0.0 if abs(value) < _ZERO else float(value)
