"""An observation of several independent features."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from string import digits
from typing import Self

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution, by_feature, log_likelihoods
from hyptest_cli.errors import listed
from hyptest_cli.numerics.types import Floats

# Tuned: how many features fit in a line of the report, with their distributions and by name alone.
_MOST_DESCRIBED = 3
_MOST_NAMED = 5


class Independent(Distribution):
    """The product of the features' distributions, as in naive Bayes.

    Each feature is one number or outcome. Observations have shape (count, features), and every
    state of a problem lists the features in the same order.
    """

    def __init__(self, features: Mapping[str, Distribution]) -> None:
        self.names = list(features)
        self.parts = list(features.values())
        self.shape = (len(features),)

    @property
    def is_batch(self) -> bool:
        return any(part.is_batch for part in self.parts)

    def features(self) -> Sequence[Distribution]:
        return self.parts

    def log_density(self, y: Floats) -> Floats:
        return np.sum([part.log_density(y[:, k]) for k, part in enumerate(self.parts)], axis=0)

    @classmethod
    def log_likelihoods(cls, distributions: Sequence[Self], y: Floats) -> Floats:
        total = np.zeros((len(y), len(distributions)))
        for k, feature in enumerate(by_feature(distributions)):
            total += log_likelihoods(feature, y[:, k])
        return total

    def draw(self, rng: Generator, count: int) -> Floats:
        return np.stack([part.draw(rng, count) for part in self.parts], axis=-1)

    def describe(self) -> str:
        """The copies of a repeated feature are described together."""
        runs = groupby(zip(self.names, self.parts), lambda pair: (pair[0].rstrip(digits), pair[1]))
        named = [([name for name, _ in run], part) for (_, part), run in runs]
        if len(named) > _MOST_DESCRIBED:
            return f"{len(self.parts)} independent features: {listed(self.names, _MOST_NAMED)}"
        return "; ".join(
            f"{' to '.join(dict.fromkeys([names[0], names[-1]]))} ({part.describe()})"
            for names, part in named
        )
