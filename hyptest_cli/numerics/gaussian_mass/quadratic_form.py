"""The tails of a quadratic form Q in normal variables (a generalized chi-square distribution).

With K the cumulant generating function of Q, P(Q > t) is the integral of exp(K(s) − st) / (2πi s)
up any vertical line to the right of zero on which K exists. This inverse Laplace transform is
exact for every such line, so the path can be chosen for accuracy:

- It crosses the real axis near the integrand's saddle point. There the integrand is of the
  answer's own size and does not oscillate, so a tail of 1e-300 has as many digits as one of 0.1.
- It is bent into a hyperbola, towards the side on which the integrand decays. All singularities
  are on the real axis, so bending crosses none.

The integrand is analytic about the path, so the error of the trapezoid rule falls exponentially as
its step shrinks (Trefethen and Weideman 2014). A result is accepted only if it agrees with that of
twice the step and its terms do not cancel; if none is, ComputationError is raised.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.search.roots import Bracket, find_root
from hyptest_cli.numerics.search.widening import growing_steps, widen_bracket
from hyptest_cli.numerics.special import normal
from hyptest_cli.numerics.types import Floats

# Derived: exp(−730) is among the least positive floats. A saddle point past it leaves a tail of 0.
_LEAST_LOG_GAP = -730.0
# Tuned: the first step of the search for the saddle point, in the log of the gap.
_FIRST_STEP = 2.0
# Tuned: how near the path must pass to the saddle point, in widths of the integrand. The integral
# does not depend on this, and only its oscillation does.
_SADDLE_TOLERANCE = 0.2
# Tuned: a term whose variance the tilt shrinks below this is measured from its vertex.
_SHRUNK = 0.5
# Tuned: below this |2as|, log(1 − 2as) is more accurate from 2as than from the gap.
_SMALL_TILT = 0.5
# Tuned: beside a log of this size, that of the integral is negligible and is not computed.
_LEAST_LOG_PEAK = -1e12
# Tuned: the angles of the hyperbola from the vertical, in the order tried. A larger one needs fewer
# nodes, but the integrand may grow along it.
_ANGLES = (math.pi / 8, math.pi / 32, math.pi / 128)
# Tuned: where the end of the path is sought. A short scan usually finds it.
_SCANS = tuple(np.arange(0.5, end, 0.5) for end in (4.0, 7.0, 80.0))
# Derived: the first term is of order one, and exp(−36) is about the spacing of floats there.
_LOG_NEGLIGIBLE = -36.0
# Tuned: limits on cancellation. The log of the largest term, and Σ|terms| over their sum.
_MOST_LOG_GROWTH, _MOST_CANCELLATION = 3, 1e3
# Derived: halving the step squares the relative error. So if a step and its double agree to this,
# the error of the finer is about 1e-16.
_AGREEMENT = 1e-8
# Tuned: how many steps are tried, each half the last, before another angle is.
_STEPS_TRIED = 3
# Derived: below this |y|, the first term that the series of `log1p_excess` omits is under 1e-17 of
# the result. Above it, the plain difference loses at most four digits.
_SERIES_LIMIT = 0.03
# Derived: within this radius, the first power left out is under 1e-16 of the first.
_POWER_SERIES_RADIUS, _POWERS = 0.5, 54
# Tuned: from this many terms on, their power series is quicker than each of them at each node.
_MANY_TERMS = 200


class QuadraticForm(NamedTuple):
    """The sum of `copies` independent draws of Σ (a z² + b z + c), each z standard normal.

    In place of c, each term gives its `mean`, a + c, and its `vertex`, c − b² / 4a. Either can
    lose all its digits when it is found from the other. The arrays have one entry for each term.
    """

    a: Floats
    b: Floats
    mean: Floats
    vertex: Floats
    copies: int = 1

    @property
    def sd(self) -> float:
        return math.sqrt(self.copies) * math.hypot(*(math.sqrt(2) * self.a), *self.b)

    def log_tails(self, t: float) -> tuple[float, float]:
        """log P(Q < t) and log P(Q > t). The form must not be constant.

        The tail that holds the mean is never small, so it is the complement of the other.
        """
        excess = t - self.copies * float(self.mean.sum())
        if math.isinf(t) or not self.a.any():
            z = t if math.isinf(t) else excess / self.sd
            return normal.log_sf(-z), normal.log_sf(z)
        if excess >= 0:
            upper = self._log_upper(t)
            return math.log1p(-math.exp(upper)), upper
        negated = QuadraticForm(-self.a, self.b, -self.mean, -self.vertex, self.copies)
        lower = negated._log_upper(-t)
        return lower, math.log1p(-math.exp(lower))

    def _log_upper(self, t: float) -> float:
        """log P(Q > t), for a t that is at least the mean."""
        bounded = (self.a < 0) | ((self.a == 0) & (self.b == 0))
        if bounded.all() and t >= self.copies * self.vertex[self.a < 0].sum():
            return -math.inf

        def saddle_offset(log_gap: float) -> float:  # asinh keeps it fit for interpolation
            return math.asinh(_Contour(self, t, math.exp(log_gap)).saddle_offset)

        start = math.log(2 * self.sd)  # here s is always below the saddle point
        points = growing_steps(start, _FIRST_STEP, _LEAST_LOG_GAP)
        ends = widen_bracket(saddle_offset, start, saddle_offset(start), points)
        if ends is None:
            return -math.inf
        ascending = Bracket(ends.b, ends.fb, ends.a, ends.fa)
        log_gap = find_root(saddle_offset, ascending, near_enough=_SADDLE_TOLERANCE)
        return _Contour(self, t, math.exp(log_gap)).log_tail()


class _Contour:
    """The integral for P(Q > t) along a path that crosses the real axis at s.

    K exists where r = 1/s exceeds 0 and every 2a. A far tail puts r very near that limit, so s is
    given by the `gap` between them, which keeps its digits.

    Under the exponential tilt exp(sQ), each z is normal with variance 1 / (1 − 2as). In terms of z
    standardised again, sQ is another quadratic form, with coefficients `tilted_a` and the root of
    `tilted_b2`. At the point s(1 + u), the integrand is the generating function of that form at u.
    """

    def __init__(self, form: QuadraticForm, t: float, gap: float) -> None:
        limit = max(2 * float(form.a.max()), 0.0)
        self.form, self.r = form, limit + gap
        self.v = gap + (limit - 2 * form.a)  # (1 − 2as) / s
        z_mean, z_variance = form.b / self.v, self.r / self.v
        self.z_mean = z_mean
        self.tilted_a, self.tilted_b2 = form.a / self.v, z_mean * (z_mean * z_variance)

        # To avoid cancellation, each term is measured from whichever the tilt leaves it nearer to:
        # its vertex or its mean. `origin_excess` is s times the sum of those origins less t.
        self.at_vertex = z_variance < _SHRUNK
        origins = np.where(self.at_vertex, form.vertex, form.mean)
        self.origin_excess = (form.copies * float(origins.sum()) - t) / self.r
        from_vertex = self.tilted_a + self.tilted_b2 / (4 * self.tilted_a)
        from_mean = 2 * self.tilted_a * form.a / self.r + z_mean * (z_mean + form.b / self.r) / 2
        tilted_mean = float(np.where(self.at_vertex, from_vertex, from_mean).sum())

        # The first two derivatives of the log integrand by u are sK′ − st − 1 and s²K″ + 1.
        slope = form.copies * tilted_mean + self.origin_excess - 1
        variance = form.copies * (2 * self.tilted_a * self.tilted_a + self.tilted_b2).sum()
        root_curvature = np.sqrt(1 + variance)
        self.width = float(1 / root_curvature)
        self.saddle_offset = float(slope / root_curvature)  # of s above the saddle point, in widths
        if math.isnan(self.saddle_offset):  # only too large an s can overflow the moments
            self.saddle_offset = -math.inf if self.origin_excess == -math.inf else math.inf

    def log_tail(self) -> float:
        log_peak = self._log_peak()
        if not log_peak > _LEAST_LOG_PEAK:
            return log_peak if log_peak < 0 else -math.inf
        if self.width:
            for angle in _ANGLES:
                integral = self._integral(angle)
                if integral is not None:
                    return log_peak + math.log(integral)
        raise ComputationError("the error probability of a quadratic boundary did not converge.")

    def _log_peak(self) -> float:
        """K(s) − st, the log of the Chernoff bound on the tail."""
        form, y = self.form, -2 * self.form.a / self.r
        log1p_y = np.log(self.v) - math.log(self.r)
        from_vertex = self.z_mean * (form.b / (4 * form.a)) - log1p_y / 2
        excess = np.where(np.abs(y) < _SMALL_TILT, log1p_excess(y), log1p_y - y)
        from_mean = (self.z_mean * (form.b / self.r) - excess) / 2
        terms = np.where(self.at_vertex, from_vertex, from_mean)
        return form.copies * float(terms.sum()) + self.origin_excess

    def _log_integrand(self, x: Floats, angle: Floats | float) -> NDArray[np.complex128]:
        """At the parameter x of a hyperbola whose asymptotes are `angle` to the right of vertical.

        The factors exp(`_log_peak`) and `width` are left out.
        """
        sinh, cosh = np.sinh(x), np.cosh(x)
        upwards, sideways = 1j * np.cos(angle), np.sin(angle)
        u = self.width * (upwards * sinh + sideways * (cosh - 1))
        nonlinear = _sum_over_terms(u, -2 * self.tilted_a, self.tilted_b2)
        # sK′ − st. The search misses by a width only if floats cannot resolve the saddle point, and
        # s is then taken to be on it.
        slope = 1 + (self.saddle_offset / self.width if abs(self.saddle_offset) < 1 else 0.0)
        jacobian = (upwards * cosh + sideways * sinh) / (1 + u)
        return self.form.copies / 2 * nonlinear + slope * u + np.log(jacobian)

    def _decaying_path(self, angle: float) -> tuple[float, float] | None:
        """±`angle` and the x at which to stop, on the side where the integrand first decays."""
        angles = np.array([[angle], [-angle]])
        for scan in _SCANS:
            log_sizes = self._log_integrand(scan, angles).real
            never_grew = np.maximum.accumulate(log_sizes, axis=1) < _MOST_LOG_GROWTH
            decayed = (log_sizes < _LOG_NEGLIGIBLE) & never_grew
            if decayed.any():
                end, side = divmod(int(decayed.T.argmax()), 2)
                return float(angles[side, 0]), float(scan[end])
        return None

    def _integral(self, angle: float) -> float | None:
        """The tail over its Chernoff bound, by the trapezoid rule; None if it cannot be trusted.

        The two halves of the path are conjugate, so the upper one is enough. The integrand is
        taken to be analytic within `angle` of it, which makes the first step's error exp(−4π²).
        """
        path = self._decaying_path(angle)
        if path is None:
            return None
        signed_angle, end = path
        step = angle / math.tau
        for _ in range(_STEPS_TRIED):
            x = np.arange(0.0, end + step, step)
            terms = np.exp(self._log_integrand(x, signed_angle)).imag
            terms[0] /= 2
            fine, coarse = float(terms.sum()), 2 * float(terms[::2].sum())
            converged = abs(fine - coarse) < _AGREEMENT * fine
            if converged and np.abs(terms).sum() < _MOST_CANCELLATION * fine:
                return fine * step * self.width / math.pi
            step /= 2
        return None


def _sum_over_terms(u: NDArray[np.complex128], c: Floats, b2: Floats) -> NDArray[np.complex128]:
    """Σ b2 u² / (1 + cu) − log(1 + cu) + cu at each u, where c and b2 have an entry for each term.

    Among many terms most have a small cu. Together they are one power series in u, in which the
    coefficient of u² (−u)ᵏ is Σ cᵏ (b2 + c² / (k + 2)), so they are not visited for each u.
    """
    reach, series = float(np.abs(u).max()), np.zeros_like(u)
    is_small = np.abs(c) * reach < _POWER_SERIES_RADIUS
    if np.count_nonzero(is_small) >= _MANY_TERMS:
        scaled = c[is_small] * reach  # as u is divided by it, so that no power overflows
        rows, powers = np.array([b2[is_small] * reach * reach, scaled**2]), np.ones(len(scaled))
        coefficients = []
        for k in range(_POWERS):
            from_b, from_c = rows @ powers
            coefficients.append(from_b + from_c / (k + 2))
            powers *= scaled
        series = (u / reach) ** 2 * np.polyval(coefficients[::-1], -u / reach)
        c, b2 = c[~is_small], b2[~is_small]
    y = u[..., None] * c
    return series + ((u * u) * ((1 / (1 + y)) @ b2) - log1p_excess(y).sum(axis=-1))


def log1p_excess[Scalar: (np.float64, np.complex128)](y: NDArray[Scalar]) -> NDArray[Scalar]:
    """log(1 + y) − y for real or complex y, with relative accuracy where y is small."""
    w = 1 + y
    excess = np.log(np.abs(w)) - y
    if np.iscomplexobj(y):
        excess.imag += np.arctan2(w.imag, w.real)
    small = np.abs(y) < _SERIES_LIMIT
    if small.any():
        x = y[small]
        q = x / (2 + x)  # log(1 + x) = 2 artanh q
        q2 = q * q
        excess[small] = q * (q2 * (2 / 3 + q2 * (2 / 5 + q2 * (2 / 7 + q2 * 2 / 9))) - x)
    return excess
