"""Finite mixtures: component k is chosen with probability wₖ, and then observed."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.categorical import draw_indices
from hyptest_cli.distributions.leading_term import LeadingTerm, dominant_coefficients
from hyptest_cli.distributions.parameters import stacked
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.numerics.elementwise import Value, everywhere, is_array, maximum, minimum, where
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats

_MOST_DESCRIBED = 3  # Tuned: the components that fit in a line of the report.


class Mixture(Distribution):
    """The density Σ wₖ fₖ(y). Components of weight 0 are dropped.

    `weights` has the shape (parts,), or (parts, N) if any weight is an array.
    """

    def __init__(self, weights: Sequence[Value], parts: Sequence[Distribution]) -> None:
        kept = [k for k, weight in enumerate(weights) if is_array(weight) or weight > 0]
        self.weights = stacked([weights[k] for k in kept])
        self.parts: Sequence[Distribution] = [parts[k] for k in kept]
        self.shape = parts[0].shape

    @property
    def is_batch(self) -> bool:
        return self.weights.ndim > 1 or any(part.is_batch for part in self.parts)

    def _log_weighted(self, log_values: Iterable[Floats]) -> list[Floats]:
        """log wₖ vₖ, from log vₖ for each component. A weight of 0 cancels an infinite density."""
        return [
            where(weight > 0, np.log(weight) + value, -np.inf)
            if is_array(weight)
            else np.log(weight) + value
            for weight, value in zip(self.weights, log_values)
        ]

    def log_terms(self, y: Floats) -> Floats:
        """log wₖ fₖ(y), of shape (count, parts)."""
        return np.stack(self._log_weighted(part.log_density(y) for part in self.parts), axis=-1)

    def _log_average(self, log_values: Iterable[Floats]) -> Floats:
        """log Σ wₖ vₖ, from log vₖ for each component."""
        return log_sum(self._log_weighted(log_values), axis=0)

    def log_density(self, y: Floats) -> Floats:
        return self._log_average(part.log_density(y) for part in self.parts)

    def draw(self, rng: Generator, count: int) -> Floats:
        if self.is_batch:  # every member draws from every part, and keeps one of its draws
            of_each_part = np.stack([part.draw(rng, count) for part in self.parts])
            return of_each_part[draw_indices(rng, self.weights.T, count), np.arange(count)]
        chosen = rng.choice(len(self.parts), count, p=self.weights)
        draws = np.empty((count, *self.shape))
        for k, part in enumerate(self.parts):
            draws[chosen == k] = part.draw(rng, int(np.sum(chosen == k)))
        return draws

    def describe(self) -> str:
        if len(self.parts) > _MOST_DESCRIBED:
            return f"mixture of {len(self.parts)} components"
        return " + ".join(f"{w:.6g} {part.describe()}" for w, part in zip(self.weights, self.parts))


class ScalarMixture(Mixture, Scalar):
    """A mixture on the line. Its tails are sums of positive terms, as accurate as the parts'."""

    parts: Sequence[Scalar]

    def __init__(self, weights: Sequence[Value], parts: Sequence[Scalar]) -> None:
        super().__init__(weights, parts)
        self.discrete = parts[0].discrete
        self.low = reduce(minimum, (part.low for part in self.parts))
        self.high = reduce(maximum, (part.high for part in self.parts))

    def log_cdf(self, y: Floats) -> Floats:
        return self._log_average(part.log_cdf(y) for part in self.parts)

    def log_sf(self, y: Floats) -> Floats:
        return self._log_average(part.log_sf(y) for part in self.parts)

    def log_masses(self, edges: Floats) -> Floats:
        return self._log_average(part.log_masses(edges) for part in self.parts)

    def centres_and_scales(self) -> list[tuple[Value, Value]]:
        return [mode for part in self.parts for mode in part.centres_and_scales()]

    def knots(self) -> list[Value]:
        return [knot for part in self.parts for knot in part.knots()]

    def leading_term(self, point: float) -> LeadingTerm:
        """The weighted sum of the leading terms of the components that dominate at the point."""
        terms = np.array([part.leading_term(point) for part in self.parts])
        log_coefficients = dominant_coefficients(terms) + np.log(self.weights)
        _, power, decay = terms[log_coefficients.argmax()].tolist()
        return LeadingTerm(float(log_sum(log_coefficients)), power, decay)

    def symmetry(self) -> Value | None:
        first, *others = (part.symmetry() for part in self.parts)
        return first if all(everywhere(centre == first) for centre in others) else None

    def shifted(self, by: Value) -> Scalar:
        return ScalarMixture(list(self.weights), [part.shifted(by) for part in self.parts])
