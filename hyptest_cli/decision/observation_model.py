"""What is observed, and how it is distributed in each state."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.distributions.base import Distribution, log_likelihoods
from hyptest_cli.distributions.compound.base import links_samples, log_joint_density
from hyptest_cli.numerics.types import Floats


class ObservationModel(NamedTuple):
    """What is observed: `samples` draws from the distribution of the true state.

    They are independent, unless a hidden parameter is drawn once for all of them.
    A batch of observations is an array of (count, samples, *shape).
    """

    distributions: Sequence[Distribution]
    samples: int = 1

    def null_first(self, null: int) -> ObservationModel:
        """Two states, in the order of the null and the alternative."""
        return self._replace(distributions=[self.distributions[null], self.distributions[1 - null]])

    def log_likelihoods(self, y: Floats) -> Floats:
        """(count, states), each row up to a constant."""
        if self.samples > 1 and links_samples(self.distributions):
            return np.column_stack([log_joint_density(dist, y) for dist in self.distributions])
        each = log_likelihoods(self.distributions, y.reshape(-1, *y.shape[2:]))
        return each.reshape(*y.shape[:2], len(self.distributions)).sum(axis=1)
