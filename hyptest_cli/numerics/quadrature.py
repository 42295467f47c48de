"""Many integrals of positive functions at once, each with relative accuracy however small.

The method is adaptive Gauss-Lobatto quadrature on the logarithm's values. Each panel's error is
judged from the last Legendre coefficients of the integrand on it, and a panel is divided until its
error is a negligible share of its own integral's total. The nodes include both ends of the panel,
so no jump or corner can hide next to an end.

A peak narrower than the nodes' spacing leaves the integrand itself near zero at every node, but not
its logarithm: that has a local maximum at the nearest node. If the logarithm is concave there, the
chords to the neighbours bound how high the peak can rise, and the panel is divided until that bound
too is negligible. One extra node beyond each end tells whether an end is such a maximum.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.tolerances import EPSILON
from hyptest_cli.numerics.types import Bools, Floats, Ints

_ORDER = 15  # Tuned: nodes in a panel; more waste work at corners, and fewer on smooth stretches
_PARTS = 3  # Tuned: into which a panel is divided; more take fewer rounds, and more evaluations
# Derived: a jump leaves an error in proportion to its panel's width, and 3^-40 is 1e-19.
_MOST_ROUNDS = 40
_MOST_PANELS = 400  # Tuned: open at once for one integral; only rounding noise asks for more
_RESOLVED_FALL = 4.0  # Tuned: a maximum whose logarithm falls by less to its neighbours is seen
_ROUNDINGS = 50  # Tuned: of the total's logarithm, within which no accuracy can be had
_BATCH = 1 << 12  # Tuned: panels evaluated at once, so that their arrays stay in the cache

# The logarithms of some integrands, as (points, components), given each point's integral and place.
type Integrand = Callable[[Ints, Floats], Floats]


def _lobatto() -> tuple[Floats, Floats, Floats]:
    """Nodes and weights on [0, 1], and the matrix from values to Legendre coefficients."""
    k = np.arange(1.0, _ORDER - 2)
    jacobi = np.diag(np.sqrt(k * (k + 2) / ((2 * k + 1) * (2 * k + 3))), -1)
    x = np.concatenate([[-1.0], np.linalg.eigvalsh(jacobi), [1.0]])
    legendre = [np.ones(_ORDER), x]
    for n in range(1, _ORDER - 1):
        legendre.append(((2 * n + 1) * x * legendre[n] - n * legendre[n - 1]) / (n + 1))
    weights = 1 / (_ORDER * (_ORDER - 1) * legendre[-1] ** 2)
    return (x + 1) / 2, weights, np.linalg.inv(np.array(legendre)).astype(float)


NODES, WEIGHTS, _TO_COEFFICIENTS = _lobatto()
_GUARDED = np.concatenate([[-NODES[1]], NODES, [1 + NODES[1]]])
_GAPS = np.diff(_GUARDED)
# The integral, then two coefficients from the middle of the series, and its last two.
_MEASURES = np.column_stack([WEIGHTS, _TO_COEFFICIENTS[:, [_ORDER // 2, _ORDER // 2 + 1, -2, -1]]])


class Layout(NamedTuple):
    """The first panels of an integral, which lie between ascending `edges`.

    `log_bounds` bound each panel's integral from above. A panel is not evaluated at all while its
    bound is negligible.
    """

    edges: Floats
    log_bounds: Floats


class Panels(NamedTuple):
    rows: Ints  # the integral that each belongs to
    low: Floats
    high: Floats

    def picked(self, chosen: Bools | slice) -> Panels:
        return Panels(self.rows[chosen], self.low[chosen], self.high[chosen])

    def divided(self) -> Panels:
        edges = np.linspace(self.low, self.high, _PARTS + 1, axis=1)
        return Panels(self.rows.repeat(_PARTS), edges[:, :-1].ravel(), edges[:, 1:].ravel())

    def points(self, nodes: Floats = NODES) -> Floats:
        return self.low[:, None] + (self.high - self.low)[:, None] * nodes


def _joined(*parts: Panels) -> Panels:
    return Panels(*(np.concatenate(column) for column in zip(*parts)))


class Integrals(NamedTuple):
    log_values: Floats  # (integrals, components)
    log_errors: Floats  # (integrals,): of panels that were given up, and otherwise −inf


class Accuracy(NamedTuple):
    tolerance: float  # relative, for each panel
    log_first: float  # panels with a smaller bound wait for the first estimate
    # From the totals so far, the logs to which the tolerance is relative. These may be larger, for
    # an integral that is only a small part of what is wanted.
    log_scales: Callable[[Floats], Floats] = np.asarray


def log_integrals(
    log_f: Integrand,
    layout: Layout,
    count: int,
    accuracy: Accuracy,
    log_units: Floats | float = 0.0,
) -> Integrals:
    """`count` integrals over one range. The bounds are in the units that each is given here.

    The integrand is also asked for points a little outside the range.
    """
    waiting = np.ones((count, len(layout.log_bounds)), dtype=bool)
    due = waiting & (layout.log_bounds > accuracy.log_first)
    unresolved, settled = np.full(count, -np.inf), None
    panels = Panels(np.empty(0, np.intp), np.empty(0), np.empty(0))
    for round_ in range(2 * _MOST_ROUNDS):
        rows, slots = np.nonzero(due)
        waiting &= ~due
        panels = _joined(panels, Panels(rows, layout.edges[slots], layout.edges[slots + 1]))
        if not len(panels.rows):
            break
        log_values, log_errors = _measured(log_f, panels)
        if settled is None:
            settled = np.full((count, log_values.shape[1]), -np.inf)
        totals = accuracy.log_scales(_added(settled, panels.rows, log_values))
        noise = _ROUNDINGS * EPSILON * np.abs(np.where(totals > -np.inf, totals, 0.0))
        allowed = totals + np.log(accuracy.tolerance + noise) + noise
        is_open = np.asarray((log_errors > allowed[panels.rows]).any(axis=1))
        if (abandoned := is_open & _is_hopeless(panels, is_open, round_)).any():
            failing = np.where(log_errors > allowed[panels.rows], log_errors, -np.inf)
            unresolved = _added(unresolved, panels.rows[abandoned], failing[abandoned].max(axis=1))
            is_open &= ~abandoned
        settled = _added(settled, panels.rows[~is_open], log_values[~is_open])
        panels = panels.picked(is_open).divided()
        due = waiting & (layout.log_bounds > (allowed.min(axis=1) - log_units)[:, None])
    assert settled is not None
    return Integrals(settled, unresolved)


def _measured(log_f: Integrand, panels: Panels) -> tuple[Floats, Floats]:
    """The log of each panel's integral, and of a generous estimate of its error."""
    if len(panels.rows) > _BATCH:
        starts = range(0, len(panels.rows), _BATCH)
        parts = [_measured(log_f, panels.picked(slice(k, k + _BATCH))) for k in starts]
        return np.concatenate([p[0] for p in parts]), np.concatenate([p[1] for p in parts])
    logs = log_f(panels.rows.repeat(len(_GUARDED)), panels.points(_GUARDED).ravel())
    logs = np.where(logs < np.inf, logs, -np.inf)  # a singular point has no mass; nor has NaN
    logs = logs.reshape(len(panels.rows), len(_GUARDED), -1).swapaxes(1, 2)
    inside = logs[..., 1:-1]
    top = inside.max(axis=2)
    scaled = np.exp(inside - np.where(top > -np.inf, top, 0.0)[..., None])
    measures = np.abs(scaled @ _MEASURES)
    middle, last = measures[..., 1] + measures[..., 2], measures[..., 3] + measures[..., 4]
    # The rule is exact to twice the series' degree, so it gains again what the series has gained.
    log_errors = top + np.log(last * np.minimum(last / (middle + EPSILON), 1.0))
    log_widths = np.log(panels.high - panels.low)[:, None]
    log_values = top + np.log(measures[..., 0])
    return log_values + log_widths, np.maximum(log_errors, _hidden_peaks(logs)) + log_widths


def _hidden_peaks(logs: Floats) -> Floats:
    """The highest that a concave logarithm could rise beside its unresolved local maxima.

    In the gap between two nodes, it lies under the chords of the gaps on either side.
    """
    steps = np.diff(logs, axis=2)
    rise, fall = steps[..., :-1], -steps[..., 1:]
    panel, component, node = np.nonzero((rise >= 0) & (fall >= 0) & (rise + fall > _RESOLVED_FALL))
    peaks = np.full(logs.shape[:2], -np.inf)
    if len(panel):
        own, slopes = logs[panel, component], steps[panel, component] / _GAPS
        from_left, from_right = np.full((2, *slopes.shape), np.inf)
        from_left[:, 1:] = own[:, 1:-1] + slopes[:, :-1] * _GAPS[1:]
        from_right[:, :-1] = own[:, 1:-1] - slopes[:, 1:] * _GAPS[:-1]
        in_gaps = np.fmin(from_left, from_right)
        beside = np.take_along_axis(in_gaps, node[:, None] + np.arange(2), axis=1)
        heights = np.where(beside < np.inf, beside, -np.inf).max(axis=1)
        np.maximum.at(
            peaks, (panel, component), np.maximum(heights, logs[panel, component, node + 1])
        )
    return peaks


def _added(log_totals: Floats, rows: Ints, log_terms: Floats) -> Floats:
    log_totals = log_totals.copy()
    np.logaddexp.at(log_totals, rows, log_terms)
    return log_totals


def _is_hopeless(panels: Panels, is_open: Bools, round_: int) -> Bools:
    """Panels that floats cannot divide, or whose integral has too many that are open."""
    width = panels.high - panels.low
    is_tiny = width < _ROUNDINGS * EPSILON * np.abs(panels.low)
    is_noisy = np.bincount(panels.rows, is_open)[panels.rows] > _MOST_PANELS
    return is_tiny | is_noisy | (round_ >= _MOST_ROUNDS)
