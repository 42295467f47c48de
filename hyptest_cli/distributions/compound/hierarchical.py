"""The distribution of any observation whose model has drawn parameters.

Given the parameters, the samples are independent. So the density of a whole observation is the
product of its samples' densities, each averaged over the parameters that are drawn per sample, and
then averaged over those that are drawn once. A known parameter is not averaged over: it is read
from the observation. Its own density is the same in every state, and is left out.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.compound.average import FULL, Averages, Values, log_averages
from hyptest_cli.distributions.compound.base import Dependent
from hyptest_cli.distributions.compound.prior import Drawn
from hyptest_cli.distributions.mixture import Mixture
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import ComputationError, InputError
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.quadrature import Accuracy
from hyptest_cli.numerics.types import Floats, Ints

# Derived: stands for the log of 0 outside a moving support. It is below every true log density,
# and leaves room to be multiplied by a distance.
_OUTSIDE, _FURTHEST = -1e200, 1e90
_MOST_VALUES = 1 << 18  # Tuned: evaluated at once, to bound the memory with many samples
_MOST_ROWS = 1 << 10  # Tuned: averages that are refined together, likewise
_LOG_MEMBERS = -12.0  # Tuned: `members` reach so far into the priors' tails
_LOG_ACCEPTED = math.log(1e-8)  # the accuracy that the manual states
_ROUGH = Accuracy(1e-4, log_first=-20.0)  # Tuned: far below the error of sampling

# A distribution at given values of its parameters; a batch of them, if the values are arrays.
type Conditional = Callable[[Mapping[str, Value]], Distribution]


class Hierarchical(Dependent):
    """`drawn` holds the hidden parameters that this state depends on, and all known ones."""

    def __init__(self, at: Conditional, drawn: Sequence[Drawn], words: str) -> None:
        self.at, self.drawn, self.words = at, drawn, words
        self.known = [each for each in drawn if each.known]
        self.hidden = [each for each in drawn if not each.known]
        self.known_names = [each.name for each in self.known]
        self.links_samples = not all(each.per_sample for each in self.hidden)
        self.example = at({each.name: each.prior.typical for each in drawn})
        self.work = math.prod(each.prior.work for each in self.hidden)
        self.shape = self.example.shape
        if self.known:
            self.shape = (len(self.known) + math.prod(self.shape),)

    def describe(self) -> str:
        return self.words

    def points(self) -> Iterator[dict[str, float]]:
        """Values across the priors."""
        between = 1 if len(self.drawn) == 1 else 0
        probes = {d.name: d.prior.probes(_LOG_MEMBERS, between).tolist() for d in self.drawn}
        return (dict(zip(probes, values)) for values in product(*probes.values()))

    def members(self) -> Iterator[Distribution]:
        """The distribution at each of those values, but for any past a family's limits."""
        for point in self.points():
            with suppress(InputError):
                yield self.at(point)

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.draw_samples(rng, count, 1)[:, 0]

    def draw_samples(self, rng: Generator, count: int, samples: int) -> Floats:
        size, values = count * samples, {}
        for name, prior, per_sample, _ in self.drawn:
            once = not per_sample
            values[name] = prior.draw(rng, count).repeat(samples) if once else prior.draw(rng, size)
        y = self.at(values).draw(rng, size)
        if self.known:
            y = np.column_stack([*(values[name] for name in self.known_names), y])
        return y.reshape(count, samples, *self.shape)

    def log_density(self, y: Floats) -> Floats:
        return self.log_joint_density(y[:, None])

    def log_joint_density(self, y: Floats) -> Floats:
        """An observation is impossible if a known parameter has a value that it cannot take."""
        possible = np.ones(len(y), dtype=bool)
        for column, each in enumerate(self.known):
            possible &= each.prior.allows(y[:, :, column]).all(axis=1)
        log_values, log_errors = self._joint(y[possible], FULL, math.inf)
        if (log_errors > log_values + _LOG_ACCEPTED).any():
            raise unresolved()
        log_density = np.full(len(y), -np.inf)
        log_density[possible] = log_values
        return log_density

    def rough_joint_density(self, y: Floats) -> Floats:
        """Its log to about four digits, with far less work, for observations that are likely."""
        return self._joint(y, _ROUGH, -math.inf).log_values

    def fewest_samples(self, y: Floats) -> Floats:
        """Whole observations as the fewest samples that have the same mean log density."""
        is_alike = y.shape[1] > 1 and not any(each.per_sample or each.known for each in self.drawn)
        return self.example.condensed(y) if is_alike and isinstance(self.example, Scalar) else y

    def _joint(self, y: Floats, accuracy: Accuracy, log_units: Floats | float) -> Averages:
        """One log density for each observation, and what could not be resolved of it."""
        if not len(y):
            return Averages(np.empty(0), np.empty(0))
        units, parts = np.broadcast_to(log_units, len(y)), []
        for start in range(0, len(y), _MOST_ROWS if self.hidden else len(y)):
            rows = slice(start, start + _MOST_ROWS if self.hidden else None)
            parts.append(self._averaged(y[rows], accuracy, units[rows]))
        log_values, log_errors = (np.concatenate(column) for column in zip(*parts))
        possible = log_values > _OUTSIDE / 2
        return Averages(
            np.where(possible, log_values, -np.inf), np.where(possible, log_errors, -np.inf)
        )

    def _averaged(self, y: Floats, accuracy: Accuracy, log_units: Floats) -> Averages:
        count, samples = y.shape[:2]
        once = [each for each in self.hidden if samples == 1 or not each.per_sample]
        fresh = [each for each in self.hidden if samples > 1 and each.per_sample]
        y = self.fewest_samples(y)
        kept, step = y.shape[1], max(_MOST_VALUES // math.prod(y.shape[1:]), 1)

        def log_f(rows: Ints, values: Values) -> Floats:
            if samples == 1:
                return self._given(values, y[rows, 0], fresh, accuracy)
            sums = []
            for start in range(0, len(rows), step):
                part = slice(start, start + step)
                repeated = {name: column[part].repeat(kept) for name, column in values.items()}
                terms = self._given(
                    repeated, y[rows[part]].reshape(-1, *self.shape), fresh, accuracy
                )
                sums.append(_total(terms).reshape(-1, kept).mean(axis=1) * samples)
            return np.concatenate(sums)[:, None]

        of_sum = accuracy._replace(log_scales=_of_largest)
        log_values, log_errors = log_averages(log_f, once, count, of_sum, log_units)
        return Averages(_total(log_values), log_errors)

    def _given(
        self, values: Values, y: Floats, fresh: Sequence[Drawn], accuracy: Accuracy
    ) -> Floats:
        """The terms of each sample's log density, given the parameters that are not `fresh`."""
        if self.known:
            values = {**values, **dict(zip(self.known_names, y.T))}
            y = y[:, len(self.known) :].reshape(-1, *self.example.shape)
        if not fresh:
            return _log_terms(self.at(values), y)

        def log_f(rows: Ints, more: Values) -> Floats:
            given = {name: column[rows] for name, column in values.items()}
            return _log_terms(self.at({**given, **more}), y[rows])

        of_sum = accuracy._replace(log_scales=_of_largest)
        return log_averages(log_f, fresh, len(y), of_sum, math.inf).log_values


def unresolved() -> ComputationError:
    return ComputationError(
        "the average over a drawn parameter cannot be found to 1e-8: the model changes with it "
        "more finely than floats resolve."
    )


def _total(terms: Floats) -> Floats:
    return terms[:, 0] if terms.shape[1] == 1 else log_sum(terms, axis=1)


def _of_largest(totals: Floats) -> Floats:
    return np.broadcast_to(totals.max(axis=1, keepdims=True), totals.shape)


def _log_terms(batch: Distribution, y: Floats) -> Floats:
    """Logs that sum to the density, as (points, terms), in which the quadrature can find any peak.

    A mixture gives a term for each component, since a narrow one would hide under a wide one.
    Outside a support that moves with the parameter, −inf would not tell which way the support
    lies. A huge negative number stands in for it there, and falls with the distance.
    """
    if isinstance(batch, Mixture):
        return batch.log_terms(y)
    if len(features := batch.features()) > 1 or features[0] is not batch:
        terms = [_total(_log_terms(feature, y[:, k])) for k, feature in enumerate(features)]
        return np.sum(terms, axis=0)[:, None]
    log_density = batch.log_density(y)
    if isinstance(batch, Scalar) and (np.ndim(batch.low) or np.ndim(batch.high)):
        distance = np.maximum(batch.low - y, y - batch.high) / batch.centres_and_scales()[0][1]
        stand_in = _OUTSIDE * (1 + np.minimum(distance, _FURTHEST))
        log_density = np.where(distance > 0, stand_in, log_density)
    return log_density[:, None]
