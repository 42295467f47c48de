"""Exponential tilting, which moves the bulk of a sum S to the threshold t.

Let K(θ) = log E exp(θS). The tilted distribution is that of S times exp(θs − K(θ)), under which
the terms are still independent. For every θ > 0,

    P(S > t) = exp(K(θ) − θt) · E_θ[exp(−θ(S − t)); S > t].

The first factor is the Chernoff bound. The second, at most 1, is called the *scaled tail* in this
package. The identity is exact for any θ, so θ need not be found closely: near the saddle point
(Daniels, 1954) the scaled tail is of moderate size, and can be computed to a relative accuracy.
"""

import math
from collections.abc import Sequence

import numpy as np

from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.convolution.term import Term
from hyptest_cli.numerics.search.roots import find_root
from hyptest_cli.numerics.search.widening import growing_steps, widen_bracket
from hyptest_cli.numerics.types import Floats

# Derived: exp(−700) is still a normal float. Clipping there avoids slow subnormal arithmetic.
_LEAST_EXPONENT = -700.0
# Tuned: the residual allowed in the saddle-point equation. It affects only the work done later.
_SADDLE_TOLERANCE = 0.2
# Tuned: the growth of the steps in log θ; evaluations against overshooting.
_STEP_GROWTH = 1.5
# Derived: within exp(±300), θ² and θ⁻² are floats.
_LOG_THETA_LIMIT = 300.0
# Tuned: the rounds of refining the panels for θ and finding θ again on the finer panels.
_MAX_REFINEMENTS = 8
# Tuned: panels with a log tilted mass under minus this, about 1e-35, are not refined.
_REFINEMENT_DEPTH = 80
# Tuned: `rough_quantile` bisects log(θ · scale) over ± this range, this many times. Its first step
# is about this share of the distance over which the tail falls by a factor e.
_QUANTILE_RANGE, _QUANTILE_BISECTIONS, _QUANTILE_STEP = 5.0, 14, 0.2


class Cumulants:
    """The cumulant generating function K, from each term's values and log weights.

    The terms' nodes are concatenated, and `starts` holds the index at which each term begins.
    """

    def __init__(self, draws: Sequence[int], nodes: Sequence[tuple[Floats, Floats]]) -> None:
        self.draws = np.array(draws, dtype=float)
        self.sizes = np.array([len(values) for values, _ in nodes])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.values, self.log_weights = (np.concatenate(column) for column in zip(*nodes))
        # A NaN may show as an empty term, since it passes no test of what to keep.
        if not self.sizes.all() or np.isnan(self.values).any() or np.isnan(self.log_weights).any():
            raise ComputationError("a term of the sum is lost to rounding, and cannot be tilted.")

    @classmethod
    def of(cls, terms: Sequence[Term]) -> Cumulants:
        return cls([term.draws for term in terms], [term.nodes() for term in terms])

    def _tilted(self, theta: float) -> tuple[Floats, Floats, Floats]:
        """Each term's K(θ), its nodes' tilted weights up to a factor, and their total."""
        exponent = self.log_weights + theta * self.values
        largest = np.maximum.reduceat(exponent, self.starts)
        weights = np.exp(np.maximum(exponent - np.repeat(largest, self.sizes), _LEAST_EXPONENT))
        totals = np.add.reduceat(weights, self.starts)
        return largest + np.log(totals), weights, totals

    def per_draw(self, theta: float) -> Floats:
        """K(θ) for one draw of each term, as (terms,)."""
        return self._tilted(theta)[0]

    def of_sum(self, thetas: Floats) -> Floats:
        """K of the whole sum, at each θ."""
        return np.array([self.draws @ self.per_draw(theta) for theta in thetas])

    def moments(self, theta: float) -> tuple[Floats, Floats, Floats]:
        """K(θ), the tilted mean and the tilted variance, for one draw of each term."""
        cumulants, weights, totals = self._tilted(theta)
        means = np.add.reduceat(weights * self.values, self.starts) / totals
        squares = weights * (self.values - np.repeat(means, self.sizes)) ** 2
        return cumulants, means, np.add.reduceat(squares, self.starts) / totals

    def saddle_point(self, t: float, guess: float) -> float:
        """The θ > 0 that minimizes exp(K(θ) − θt) / θ, for a t below the largest sum.

        It solves θ(K′(θ) − t) = 1. The factor 1/θ, which is in the inversion integral too, keeps
        the root positive even for a t below the mean.
        """

        def residual(log_theta: float) -> float:
            theta = math.exp(log_theta)
            return math.asinh(theta * (self.draws @ self.moments(theta)[1] - t) - 1)

        start = math.log(guess)
        at_start = residual(start)
        limit = math.copysign(_LOG_THETA_LIMIT, -at_start)
        points = growing_steps(start, 1.0, limit, _STEP_GROWTH)
        bracket = widen_bracket(residual, start, at_start, points, _SADDLE_TOLERANCE)
        if bracket is None:
            return math.exp(limit)
        return math.exp(find_root(residual, bracket, _SADDLE_TOLERANCE))

    def rough_quantile(self, log_tail: float, scale: float) -> tuple[float, float]:
        """A threshold with about this upper tail, and a first step for a search from it.

        This is the saddle-point approximation: the tilted sum is taken as Gaussian. The scaled tail
        is then exp(u²/2) Q(u), with u = θ × the tilted sd, which is close to
        √(2/π) / (u + √(u² + 8/π)).
        """
        low, high = -_QUANTILE_RANGE, _QUANTILE_RANGE
        for _ in range(_QUANTILE_BISECTIONS):
            middle = (low + high) / 2
            theta = math.exp(middle) / scale
            cumulant, mean, variance = np.array(self.moments(theta)) @ self.draws
            u = theta * math.sqrt(variance)
            scaled_tail = 0.8 / (u + math.sqrt(u * u + 2.55))
            if cumulant - theta * mean + math.log(scaled_tail) > log_tail:
                low = middle
            else:
                high = middle
        return float(mean), _QUANTILE_STEP / (theta + 1 / scale)


class Tilt:
    """The sum tilted to the saddle point for t.

    `terms` are the tilted terms, each of mass 1 and mean 0, so their sum is S − `centre`. The most
    variable come first, because their characteristic functions decay soonest. `spread` is the width
    of the scaled tail as a function of t: the tilted variance and the 1/θ² of the exponential
    factor add. `magnitude` is the size of what is summed, which sets the rounding error.
    """

    def __init__(self, terms: Sequence[Term], t: float, theta_guess: float) -> None:
        self.draws = sum(term.draws for term in terms)
        cumulants, self.theta = Cumulants.of(terms), theta_guess
        for _ in range(_MAX_REFINEMENTS):
            self.theta = cumulants.saddle_point(t, self.theta)
            floors = cumulants.per_draw(self.theta) - _REFINEMENT_DEPTH
            finer = [term.refined(floor, self.theta) for term, floor in zip(terms, floors)]
            if all(new is old for new, old in zip(finer, terms)):
                break
            terms, cumulants = finer, Cumulants.of(finer)
        per_draw, means, variances = cumulants.moments(self.theta)
        log_normalizers = per_draw - self.theta * means
        self.centre = float(cumulants.draws @ means)
        self.spread = math.sqrt(cumulants.draws @ variances + self.theta**-2)
        self.magnitude = float(cumulants.draws @ np.abs(means))
        self._log_bound_at_centre = float(cumulants.draws @ log_normalizers)
        self.terms = [
            terms[k].affine(shift=-means[k]).weighted(-log_normalizers[k], self.theta)
            for k in np.argsort(-cumulants.draws * variances)
        ]

    def log_bound(self, t: float) -> float:
        """The log of the Chernoff bound, K(θ) − θt."""
        return self._log_bound_at_centre - self.theta * (t - self.centre)

    def rough_scaled_tail(self) -> float:
        """The saddle-point approximation of the scaled tail, 1 / (√(2π) · θ · spread)."""
        return 0.4 / (self.theta * self.spread)
