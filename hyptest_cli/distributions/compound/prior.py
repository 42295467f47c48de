"""The distribution of a drawn parameter, laid out for integrating over it.

A discrete prior is a list of atoms. A continuous one is integrated along an `Axis`, on which its
density is smooth and falls off at both ends, out to the end of the floats: the posterior of a
far-out observation can lie anywhere. The first panels end where the mass beyond them has fallen to
set levels, so the outer ones are evaluated only for integrals that are small enough to need them.
A mixture is laid out part by part.
"""

import math
from collections.abc import Sequence
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.mixture import ScalarMixture
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.axis import LOG_REACH, Axis
from hyptest_cli.numerics.quadrature import Layout
from hyptest_cli.numerics.tolerances import LOG_UNDERFLOW
from hyptest_cli.numerics.types import Bools, Floats

MOST_ATOMS = 200_000
_FEW_ATOMS = 1000  # Tuned: so many more on each side cost little
# Tuned: the logs of the masses at which panels end. Each panel is then about as smooth as the next.
_LEVELS = -np.array([3.0, 10.0, 27.0, 60.0, 120.0, 300.0, 750.0, 3e3, 1e5, 1e10])
# Tuned: the edges are chosen among distances that grow by a fifth, from half the prior's scale.
_LADDER = 0.5 * 1.2 ** np.arange(260)
_LOG_NEGLIGIBLE = -100.0  # Derived: 1e-43, which is nothing beside 1e-8 of 1e-30
_MOST_PROBES = 33  # Tuned: of a discrete prior's atoms, how many stand for all
_USUAL_NODES = 200  # Tuned: of an adaptive integral, for estimates of the work


class Part:
    """A continuous prior, or a component of one with its weight."""

    def __init__(self, distribution: Scalar, log_weight: float) -> None:
        self.distribution, self.log_weight = distribution, log_weight
        low, high = distribution.low, distribution.high
        self.axis = axis = Axis(low, high, *distribution.centres_and_scales()[0])
        anchors = [axis.centre] if axis.is_whole_line else filter(math.isfinite, (low, high))
        # Measured from its end, the density is right even where the value itself rounds to the end.
        self._from = {at: distribution.shifted(-at) if at else distribution for at in anchors}
        middle = float(axis.coordinate(np.array([axis.centre]))[0])
        (below, lower), (above, upper) = (self._side(middle, side) for side in (-1, 1))
        edges = np.concatenate([below[::-1], above[1:]])
        self.layout = Layout(edges, np.concatenate([lower[-2::-1], upper[:-1]]))
        self.log_beyond = np.concatenate([lower[::-1], upper[1:]])  # of each edge

    def weighted(self, u: Floats) -> tuple[Floats, Floats]:
        """The parameter's values at these coordinates, and the log density of the coordinate."""
        anchors, offsets = self.axis.offsets(u)
        (_, first), *others = self._from.items()
        log_density = first.log_density(offsets)
        for anchor, shifted in others:
            log_density = np.where(anchors == anchor, shifted.log_density(offsets), log_density)
        return anchors + offsets, log_density + self.axis.log_slope(u) + self.log_weight

    def _side(self, middle: float, side: int) -> tuple[Floats, Floats]:
        """Edges from the middle outwards, and the log mass beyond each.

        The mass is a generous sum along the ladder. Past the end of the floats, the density of the
        coordinate is taken to fall exponentially, as it does for every power law.
        """
        limit = LOG_REACH - (abs(math.log(self.axis.scale)) if self.axis.is_whole_line else 0)
        distances = self.axis.step() * _LADDER
        distances = distances[distances < limit - side * middle - 1]
        u = np.concatenate(
            [[middle], middle + side * distances, [side * (limit - 1), side * limit]]
        )
        log_density = self.weighted(u)[1]
        fall = log_density[-2] - log_density[-1]
        past = log_density[-1] - math.log(fall) if 0 < fall < math.inf else -math.inf
        steps = np.maximum(log_density[:-1], log_density[1:]) + np.log(np.abs(np.diff(u)))
        beyond = np.logaddexp.accumulate(np.append(steps, past)[::-1])[::-1]
        crossings = np.searchsorted(-beyond, -(_LEVELS + self.log_weight))
        kept = sorted({0, *np.minimum(crossings, len(u) - 1).tolist(), len(u) - 1})
        return u[kept], beyond[kept]


class Atoms(NamedTuple):
    values: Floats
    log_p: Floats


class Prior:
    """`atoms` and `parts` together hold all the mass."""

    def __init__(self, distribution: Scalar | Categorical) -> None:
        self.distribution = distribution
        self.parts: list[Part] = []
        self.probes = cache(self._probes)
        if isinstance(distribution, Categorical):
            self.atoms = _listed(_numbers(distribution), np.log(distribution.p))
        elif distribution.discrete:
            counts = likely_counts(distribution, MOST_ATOMS)
            if len(counts) < _FEW_ATOMS:  # then a remote observation may have its explanation too
                below = np.arange(max(counts[0] - _FEW_ATOMS, distribution.low), counts[0])
                counts = np.append(below, counts[0] + np.arange(len(counts) + _FEW_ATOMS))
            self.atoms = _listed(counts, distribution.log_density(counts))
        else:
            self.parts = _parts(distribution, 0.0)
            self.atoms = self._past_the_floats()

    def _past_the_floats(self) -> Atoms:
        """A very vague prior has mass beyond 1e-300 or 1e300, which is counted as lying there."""
        values = np.ravel([part.axis.point(part.layout.edges[[0, -1]]) for part in self.parts])
        log_p = np.ravel([part.log_beyond[[0, -1]] for part in self.parts])
        return Atoms(values[log_p > _LOG_NEGLIGIBLE], log_p[log_p > _LOG_NEGLIGIBLE])

    def with_edges(self, coordinates: Sequence[Floats]) -> Prior:
        """The same prior, with each part's first panels divided at these points of its axis."""
        divided = Prior(self.distribution)
        for part, own, more in zip(divided.parts, self.parts, coordinates):
            edges = np.union1d(own.layout.edges, more)
            panels = np.searchsorted(own.layout.edges, edges[:-1], "right") - 1
            part.layout = Layout(edges, own.layout.log_bounds[panels])
        return divided

    @property
    def work(self) -> int:
        """Roughly how many values an average takes."""
        return len(self.atoms.values) + _USUAL_NODES * len(self.parts)

    def allows(self, values: Floats) -> Bools:
        """Whether each is an atom, or lies within the ends of a continuous support."""
        if not self.parts:
            return np.isin(values, self.atoms.values)
        ends = [*self.atoms.values, *(end for part in self.parts for end in part.axis[:2])]
        return (values >= min(ends)) & (values <= max(ends))

    def draw(self, rng: Generator, count: int) -> Floats:
        draws = self.distribution.draw(rng, count)
        if isinstance(self.distribution, Categorical):
            return _numbers(self.distribution)[draws.astype(np.intp)]
        return draws

    @cached_property
    def typical(self) -> float:
        if self.parts:
            return max(self.parts, key=lambda part: part.log_weight).axis.centre
        return float(self.atoms.values[self.atoms.log_p.argmax()])

    def _probes(self, log_mass: float = -math.inf, between: int = 1) -> Floats:
        """Values across the prior, out to about where the mass beyond them is this small.

        Each panel gives its edges, and `between` points inside it.
        """
        likely = self.atoms.values[
            self.atoms.log_p >= min(log_mass, self.atoms.log_p.max(initial=0))
        ]
        values = [
            likely[np.linspace(0, len(likely) - 1, min(len(likely), _MOST_PROBES)).astype(int)]
        ]
        for part in self.parts:
            panels = np.flatnonzero(part.layout.log_bounds >= log_mass)
            low, high = part.layout.edges[panels], part.layout.edges[panels + 1]
            values.append(part.axis.point(np.linspace(low, high, between + 2).ravel()))
        return np.unique(np.concatenate([[self.typical], *values]))

    @cached_property
    def corners(self) -> Floats:
        """The values at which the prior has an atom, an end or a corner."""
        if not self.parts:
            return np.unique(self.atoms.values[self.atoms.log_p > _LOG_NEGLIGIBLE])
        values = []
        for part in self.parts:
            ends = part.axis.point(part.layout.edges[[0, -1]])
            inner = [k for k in part.distribution.knots() if part.axis.low < k < part.axis.high]
            values += [*ends[np.isfinite(part.axis[:2])], *inner]
        return np.unique(np.array(values, dtype=float))


def _parts(distribution: Scalar, log_weight: float) -> list[Part]:
    if not isinstance(distribution, ScalarMixture):
        return [Part(distribution, log_weight)]
    components = zip(distribution.parts, np.log(distribution.weights).tolist())
    return [part for each, share in components for part in _parts(each, log_weight + share)]


def _numbers(table: Categorical) -> Floats:
    try:
        return np.array(table.outcomes, dtype=float)
    except ValueError:
        raise InputError("a parameter is a number, so the table's outcomes must be too.") from None


def _listed(values: Floats, log_p: Floats) -> Atoms:
    return Atoms(values[log_p > LOG_UNDERFLOW], log_p[log_p > LOG_UNDERFLOW])


def likely_counts(distribution: Scalar, most: int) -> Floats:
    """Every count out to where the tails are negligible."""
    centre, scale = distribution.centres_and_scales()[0]
    steps = np.ceil(scale * _LADDER)
    steps = np.append(steps[steps < most], most + 1)
    below = distribution.greatest_tails(centre - steps)[0] < _LOG_NEGLIGIBLE
    above = distribution.greatest_tails(centre + steps)[1] < _LOG_NEGLIGIBLE
    low = max(math.floor(centre - steps[below.argmax()]), distribution.low)
    high = min(math.ceil(centre + steps[above.argmax()]), distribution.high)
    if not (below.any() and above.any()) or high - low > most:
        message = f"it spreads over more than {most:,} values, too many to sum."
        raise InputError(f"{message} Give it a continuous distribution.")
    return np.arange(low, high + 1.0)


class Drawn(NamedTuple):
    """A parameter that is drawn from its prior."""

    name: str
    prior: Prior
    per_sample: bool = False  # afresh for each sample, and not once for an observation
    known: bool = False  # seen by the rule
