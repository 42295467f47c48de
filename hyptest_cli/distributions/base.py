"""The interface of every distribution that an observation can have in a state.

An observation is a number (`Scalar`), an outcome of a table (`Categorical`) or a vector
(`VectorGaussian`, `Independent`). Probabilities are held as logarithms throughout, and −inf means
impossible. Callers turn numpy's floating-point warnings off.

If any parameter is a flat array of length N, the object is a batch: it stands for N distributions.
Its methods take N observations and pair each with its own distribution, and `draw(rng, N)` draws
one from each. `log_likelihoods`, `describe`, `probability_table`, `leading_term` and `log_masses`
are for single distributions only.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
lazy from numpy.random import Generator

from hyptest_cli.numerics.types import Floats

type Number = Fraction | float  # a Fraction is a number that the user typed exactly


class ProbabilityTable(NamedTuple):
    """Outcomes and their probabilities. An observation is the index of its outcome."""

    outcomes: Sequence[str]
    p: Floats
    exact: NDArray[np.object_] | None  # p as Fractions, if every entry was typed exactly

    @classmethod
    def of(cls, outcomes: Sequence[str], p: Sequence[Number] | NDArray[np.generic]) -> Self:
        is_exact = all(isinstance(value, Fraction) for value in p)
        exact = np.array(p, dtype=object) if is_exact else None
        return cls(outcomes, np.asarray(p, dtype=float), exact)


class Distribution(ABC):
    """The distribution of one observation. Several observations have shape (count, *shape)."""

    shape: tuple[int, ...] = ()

    @property
    def is_batch(self) -> bool:
        """Whether a parameter is an array, so that this stands for many distributions."""
        return False

    @abstractmethod
    def log_density(self, y: Floats) -> Floats:
        """The log density, or log probability, of each observation; −inf where impossible."""

    @abstractmethod
    def draw(self, rng: Generator, count: int) -> Floats:
        """Independent random observations, as floats of shape (count, *shape)."""

    @abstractmethod
    def describe(self) -> str:
        """A few words for the report, such as `gaussian(mean 0, sd 1)`."""

    def features(self) -> Sequence[Distribution]:
        """The independent features of an observation: just itself, unless it lists several."""
        return [self]

    def probability_table(self) -> ProbabilityTable | None:
        """The probabilities, if the parameters are the table itself, as for a Bernoulli trial.

        Such a table can be worked in exact fractions, so that ties are found without rounding.
        """
        return None

    def differs_by_mean(self, other: Distribution) -> bool:
        """Whether both are vector Gaussians of one covariance, so that the mean is sufficient."""
        return False

    @classmethod
    def log_likelihoods(cls, distributions: Sequence[Self], y: Floats) -> Floats:
        """Log densities, of shape (count, distributions), each row up to an additive constant.

        Only the differences within a row matter to a decision. Far out in a tail the log densities
        are large and nearly equal, so a subclass overrides this where it can cancel their shared
        terms algebraically.
        """
        return np.stack([dist.log_density(y) for dist in distributions], axis=-1)


def log_likelihoods(distributions: Sequence[Distribution], y: Floats) -> Floats:
    """`Distribution.log_likelihoods`, by the more accurate override if all are of one class."""
    kind = type(distributions[0])
    if all(type(dist) is kind for dist in distributions):
        return kind.log_likelihoods(distributions, y)
    return Distribution.log_likelihoods(distributions, y)


def by_feature(distributions: Sequence[Distribution]) -> list[Sequence[Distribution]]:
    """For each independent feature, its distribution in every state.

    Unless every state splits into as many features, the whole observation is the one feature.
    """
    features = [dist.features() for dist in distributions]
    if len(set(map(len, features))) > 1:
        return [distributions]
    return list(zip(*features))


def probability_tables(distributions: Sequence[Distribution]) -> list[ProbabilityTable] | None:
    """Each state's `probability_table`, if all have one."""
    tables = [table for dist in distributions if (table := dist.probability_table()) is not None]
    return tables if len(tables) == len(distributions) else None
