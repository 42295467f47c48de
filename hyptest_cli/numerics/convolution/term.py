"""The distribution of one term of a sum: atoms, and a continuous part held as polynomials.

The continuous part is cut into panels. A panel is the unit interval of some coordinate u, on which
the variable x(u) and the log density of u are both polynomials, stored by their values at the
Gauss-Legendre nodes. So x may be any smooth function of an observation: it need not be monotone,
and its own density, which is infinite where x turns, is never formed.

An expectation is a Gauss-Legendre sum over the panels. Where the integrand varies too quickly for
that, the panel is subdivided by interpolation, with no need of the original distribution.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.special.log_concave import gauss_legendre
from hyptest_cli.numerics.types import Bools, Floats

# Tuned: the nodes in a panel. More would allow wider panels, each at a higher cost.
ORDER = 12
NODES, WEIGHTS = gauss_legendre(ORDER)
NO_PANELS: Floats = np.empty((0, ORDER))

# Derived: the least positive float is about exp(−744.4), so a smaller probability changes none.
LOG_FLOOR = -760.0

# Tuned: how far an exponent or a phase may change across one panel; accuracy against panels.
_MAX_EXPONENT_CHANGE = 12.0
# Derived: 30 quarterings shrink a panel by 1e18, beyond the precision of floats.
_MAX_SUBDIVISIONS = 30
# Tuned: a panel whose values agree this closely, relatively, is constant but for rounding.
_CONSTANT = 1e-13
# Derived: 4^−22 is just under `_CONSTANT`.
_MAX_SUBDIVISIONS_AT_MAXIMUM = 22
# Tuned: how far a polynomial may pass its largest nodal value, as a share of its range. The outer
# nodes are 0.9% of the panel from its ends, so this allows for five times the mean slope.
_OVERSHOOT = 0.05


def _chebyshev(u: Floats) -> Floats:
    """The Chebyshev polynomials on [0, 1], as (degrees, points)."""
    return np.cos(np.arange(ORDER)[:, None] * np.arccos(2 * u - 1))


# A row of values at the nodes, times this, gives the Chebyshev coefficients.
_TO_COEFFICIENTS = np.linalg.inv(_chebyshev(NODES))


def misfit(rows: Floats) -> Floats:
    """How badly a polynomial fits each row of values at the nodes: its last two coefficients."""
    return np.abs((rows - rows[:, :1]) @ _TO_COEFFICIENTS[:, -2:]).sum(axis=1)


@cache
def _to_quarters() -> Floats:
    return _TO_COEFFICIENTS @ _chebyshev((np.arange(4)[:, None] + NODES).ravel() / 4)


def _quarters(rows: Floats) -> Floats:
    """Each panel's polynomial at the nodes of its four quarters, as (4 × panels, ORDER)."""
    first = rows[:, :1]  # subtracted so that rounding scales with the range, not the size
    return (first + (rows - first) @ _to_quarters()).reshape(-1, ORDER)


def _panel_maxima(rows: Floats) -> Floats:
    """A heuristic upper bound on each panel's polynomial, between its nodes and beyond them."""
    largest = rows.max(axis=1)
    return largest + _OVERSHOOT * (largest - rows.min(axis=1))


class Term(NamedTuple):
    """A variable of which the sum has `draws` independent copies. Its mass may be below 1."""

    draws: int
    atoms: Floats  # (atoms,): the values that have a positive probability
    log_atoms: Floats  # (atoms,): the logs of those probabilities
    values: Floats = NO_PANELS  # (panels, ORDER): the variable at each node
    log_density: Floats = NO_PANELS  # (panels, ORDER): of the panel's coordinate, at each node

    @property
    def has_atoms(self) -> bool:
        return len(self.atoms) > 0

    @property
    def has_panels(self) -> bool:
        return len(self.values) > 0

    def nodes(self) -> tuple[Floats, Floats]:
        """Values and log weights whose weighted sum integrates a smooth function of the term."""
        log_weights = self.log_density + np.log(WEIGHTS)
        return np.append(self.atoms, self.values), np.append(self.log_atoms, log_weights)

    def log_mass(self) -> float:
        return float(log_sum(self.nodes()[1]))

    def largest(self) -> float:
        """The largest atom or nodal value; −inf if the term is empty."""
        return float(max(self.atoms.max(initial=-np.inf), self.values.max(initial=-np.inf)))

    def upper_bound(self) -> float:
        """`largest`, with an allowance for a maximum that lies between nodes."""
        return float(_panel_maxima(self.values).max(initial=self.largest()))

    def panel_ranges(self) -> tuple[Floats, Floats]:
        """The least and the greatest value on each panel, with the same allowance."""
        return -_panel_maxima(-self.values), _panel_maxima(self.values)

    def quantile(self, mass: float) -> float:
        """Roughly, the value with this much mass below it: the nodes count as atoms."""
        values, log_weights = self.nodes()
        order = np.argsort(values)
        return float(values[order[np.searchsorted(np.exp(log_weights[order]).cumsum(), mass)]])

    def affine(self, factor: float = 1.0, shift: float = 0.0) -> Term:
        """The distribution of factor · x + shift."""
        return self._replace(atoms=factor * self.atoms + shift, values=factor * self.values + shift)

    def weighted(self, log_factor: float, theta: float = 0.0) -> Term:
        """The distribution multiplied by exp(log_factor + θx)."""
        return self._replace(
            log_atoms=self.log_atoms + (theta * self.atoms + log_factor),
            log_density=self.log_density + (theta * self.values + log_factor),
        )

    def discrete_part(self) -> Term:
        return Term(self.draws, self.atoms, self.log_atoms)

    def continuous_part(self) -> Term:
        return self._replace(atoms=np.empty(0), log_atoms=np.empty(0))

    def quarters(self, panels: Bools) -> Term:
        """Only these panels, each cut in four."""
        log_density = _quarters(self.log_density[panels]) - np.log(4.0)
        return Term(
            self.draws, np.empty(0), np.empty(0), _quarters(self.values[panels]), log_density
        )

    def without_lighter(self, log_floor: float) -> Term:
        """Without the atoms and panels whose log mass is under the floor."""
        return self._select(self.log_atoms > log_floor, _panel_maxima(self.log_density) > log_floor)

    def without_lowest(self, mass: float) -> Term:
        """Without its lowest values, up to this mass in all."""
        least = self.quantile(mass)
        return self._select(self.atoms >= least, self.values.max(axis=1) >= least)

    def split_at(self, limit: float, margin: float) -> tuple[Term, Term]:
        """Two parts: the first ends by limit + margin, and the second lies above the limit."""

        def straddles(term: Term) -> Bools:
            return (term.values.min(axis=1) <= limit) & (term.values.max(axis=1) > limit + margin)

        term = self._subdivided(straddles)
        atoms, panels = term.atoms > limit, term.values.min(axis=1) > limit
        return term._select(~atoms, ~panels), term._select(atoms, panels)

    def refined(self, log_floor: float, theta: float = 0.0, frequency: float = 0.0) -> Term:
        """With panels narrow enough to integrate exp((θ + i·frequency)x) above the floor.

        If they already are, the result is this very object.
        """

        def is_coarse(term: Term) -> Bools:
            exponent = term.log_density + theta * term.values
            change = np.ptp(exponent, axis=1) + frequency * np.ptp(term.values, axis=1)
            return (change > _MAX_EXPONENT_CHANGE) & (_panel_maxima(exponent) > log_floor)

        return self._subdivided(is_coarse)

    def narrowed(self, width: float, reach: float, log_floor: float) -> Term:
        """With no panel wider than this, if it comes within `reach` of 0 and is above the floor."""

        def is_coarse(term: Term) -> Bools:
            least, greatest = term.panel_ranges()
            matters = (least < reach) & (greatest > -reach)
            matters &= term.log_density.max(axis=1) > log_floor
            return matters & (np.ptp(term.values, axis=1) > width)

        return self._subdivided(is_coarse)

    def panels_for(self, frequency: float) -> float:
        """About how many panels `refined` adds for this frequency."""
        return frequency * float(np.ptp(self.values, axis=1).sum()) / _MAX_EXPONENT_CHANGE

    def refined_in_parts(self, frequency: float, most_panels: int) -> Iterator[Term]:
        """Parts that add up to the term refined for this frequency, each made when it is due."""
        if self.panels_for(frequency) <= most_panels:
            yield self.refined(-np.inf, frequency=frequency)
            return
        if self.has_atoms:
            yield self.discrete_part()
        rest = self.quarters(np.ones(1, bool)) if len(self.values) == 1 else self.continuous_part()
        no_atoms, is_even = np.empty(0, bool), np.arange(len(rest.values)) % 2 == 0
        for half in (is_even, ~is_even):
            yield from rest._select(no_atoms, half).refined_in_parts(frequency, most_panels)

    def refined_at_maximum(self) -> Term:
        """With ever smaller panels around the maximum, so that `largest` is accurate."""

        def is_coarse(term: Term) -> Bools:
            largest = term.largest()
            varies = np.ptp(term.values, axis=1) > _CONSTANT * abs(largest)
            return varies & (_panel_maxima(term.values) > largest)

        return self._subdivided(is_coarse, _MAX_SUBDIVISIONS_AT_MAXIMUM)

    def _select(self, atoms: Bools, panels: Bools) -> Term:
        kept = self.atoms[atoms], self.log_atoms[atoms]
        return Term(self.draws, *kept, self.values[panels], self.log_density[panels])

    def _subdivided(
        self, is_coarse: Callable[[Term], Bools], rounds: int = _MAX_SUBDIVISIONS
    ) -> Term:
        """With panels cut in four until none is coarse."""
        if not self.has_panels:
            return self
        term = self
        for _ in range(rounds):
            cut = is_coarse(term)
            if not cut.any():
                break
            quarters = term.quarters(cut)
            term = term._replace(
                values=np.vstack([term.values[~cut], quarters.values]),
                log_density=np.vstack([term.log_density[~cut], quarters.log_density]),
            )
        return term
