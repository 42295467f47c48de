"""A table whose outcomes are whole numbers, read as a distribution of counts."""

import numpy as np
lazy from numpy.random import Generator

from hyptest_cli.distributions.categorical import Categorical, draw_indices, entries
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.numerics.elementwise import Value, as_float
from hyptest_cli.numerics.types import Floats


class Tabulated(Scalar):
    """Used when one state is a table and another a family of counts, such as a Poisson.

    An observation is the outcome's value here, where a `Categorical` takes its index. Each tail is
    summed from its own end, so that a small one keeps its digits.
    """

    discrete = True

    def __init__(self, table: Categorical) -> None:
        values = np.array(table.outcomes, dtype=float)
        self.table = table
        self.values, self.p = np.sort(values), table.p[..., values.argsort()]
        self.low, self.high = float(self.values[0]), float(self.values[-1])

    @property
    def is_batch(self) -> bool:
        return self.table.is_batch

    def log_density(self, y: Floats) -> Floats:
        at = np.minimum(np.searchsorted(self.values, y), len(self.values) - 1)
        return np.log(np.where(self.values[at] == y, entries(self.p, at), 0.0))

    def log_cdf(self, y: Floats) -> Floats:
        below = np.insert(self.p.cumsum(axis=-1), 0, 0.0, axis=-1)
        return entries(np.log(below), np.searchsorted(self.values, y, "right"))

    def log_sf(self, y: Floats) -> Floats:
        above = np.insert(self.p[..., ::-1].cumsum(axis=-1), 0, 0.0, axis=-1)[..., ::-1]
        return entries(np.log(above), np.searchsorted(self.values, y, "right"))

    def centres_and_scales(self) -> list[tuple[Value, Value]]:
        return [(as_float(self.p @ self.values), max((self.high - self.low) / 4, 1.0))]

    def knots(self) -> list[float]:
        return self.values.tolist()

    def draw(self, rng: Generator, count: int) -> Floats:
        return self.values[draw_indices(rng, self.p, count)]

    def describe(self) -> str:
        return self.table.describe()
