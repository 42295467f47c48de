"""What the rest of the package needs to know about a distribution with drawn parameters."""

from abc import abstractmethod
from collections.abc import Sequence

lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution
from hyptest_cli.numerics.types import Floats


class Dependent(Distribution):
    """`log_density` and `draw` are those of one sample. Several samples need not be independent.

    The values of the parameters in `known_names` are seen too. They are the first columns of each
    sample, which is then a vector.
    """

    example: Distribution  # at typical values of the parameters
    known_names: Sequence[str]
    links_samples: bool  # whether a hidden parameter is drawn once for all samples
    work: int  # roughly how many conditional densities one sample's density takes

    @abstractmethod
    def log_joint_density(self, y: Floats) -> Floats:
        """Of whole observations, (count, samples, *shape)."""

    @abstractmethod
    def draw_samples(self, rng: Generator, count: int, samples: int) -> Floats:
        """Whole observations, (count, samples, *shape)."""


def links_samples(distributions: Sequence[Distribution]) -> bool:
    return any(isinstance(dist, Dependent) and dist.links_samples for dist in distributions)


def known_names(distribution: Distribution) -> Sequence[str]:
    return distribution.known_names if isinstance(distribution, Dependent) else ()


def log_joint_density(distribution: Distribution, y: Floats) -> Floats:
    """Of whole observations, (count, samples, *shape), under any distribution."""
    if isinstance(distribution, Dependent):
        return distribution.log_joint_density(y)
    each = distribution.log_density(y.reshape(-1, *distribution.shape))
    return each.reshape(y.shape[:2]).sum(axis=1)


def draw_samples(distribution: Distribution, rng: Generator, count: int, samples: int) -> Floats:
    """Whole observations, (count, samples, *shape), from any distribution."""
    if isinstance(distribution, Dependent):
        return distribution.draw_samples(rng, count, samples)
    return distribution.draw(rng, count * samples).reshape(count, samples, *distribution.shape)


def work_of(distributions: Sequence[Distribution]) -> int:
    """Roughly how many plain densities it takes to give one sample's density in every state."""
    return sum(dist.work if isinstance(dist, Dependent) else 1 for dist in distributions)
