"""The categorical distribution: a table of outcomes and their probabilities."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
lazy from numpy.random import Generator

from hyptest_cli.distributions.base import Distribution, ProbabilityTable
from hyptest_cli.distributions.parameters import stacked
from hyptest_cli.distributions.scalar import Reduction, Scalar, blaming_samples
from hyptest_cli.numerics.elementwise import Value, is_array
from hyptest_cli.numerics.types import Floats, Ints
lazy from hyptest_cli.distributions.families.binomial import Binomial

_MOST_DESCRIBED = 6  # Tuned: the outcomes that fit in a line of the report.


def entries(table: Floats, indices: Ints) -> Floats:
    """The entries of one table at the indices, or of a batch of tables, one from each row."""
    return table[indices] if table.ndim == 1 else table[np.arange(len(table)), indices]


def draw_indices(rng: Generator, p: Floats, count: int) -> Ints:
    """Index k with probability p[k]: from one table, or one from each row of a batch of tables."""
    if p.ndim == 1:
        return rng.choice(len(p), count, p=p)
    cumulative = p.cumsum(axis=1)
    return (cumulative <= rng.random((count, 1)) * cumulative[:, -1:]).sum(axis=1)


class Categorical(Distribution):
    """Outcome k has probability p[k]. An observation is the index k, as a float.

    `exact` holds p as Fractions if every entry was typed exactly, and is None otherwise. A batch
    is given a number or an array for each outcome, and its `p` has the shape (N, outcomes).
    """

    def __init__(self, outcomes: Sequence[str], p: Sequence[Value] | NDArray[np.generic]) -> None:
        if p.ndim > 1 if isinstance(p, np.ndarray) else any(map(is_array, p)):
            table = ProbabilityTable(outcomes, stacked(list(p)).T, None)
        else:
            table = ProbabilityTable.of(outcomes, p)
        self.outcomes, self.p, self.exact = table

    @property
    def is_batch(self) -> bool:
        return self.p.ndim > 1

    def probability_table(self) -> ProbabilityTable:
        return ProbabilityTable(self.outcomes, self.p, self.exact)

    def log_density(self, y: Floats) -> Floats:
        return np.log(entries(self.p, y.astype(np.intp)))

    def sum_of(self, n: int) -> Scalar | None:
        """The distribution of the sum of n outcomes, which is binomial if they are 0 and 1."""
        if sorted(self.outcomes) != ["0", "1"]:
            return None
        with blaming_samples(n):
            return self._count_of(self.outcomes.index("1"), n)

    def reductions(self, n: int, unit: float) -> Iterator[Reduction]:
        """With two outcomes, the count of one is sufficient: of "1", or else of the second."""
        if len(self.outcomes) != 2:
            return
        is_binary = sorted(self.outcomes) == ["0", "1"]
        counted = self.outcomes.index("1") if is_binary else 1
        yield Reduction(
            "sum" if is_binary else f"count of {self.outcomes[counted]}",
            lambda y: (y == counted).sum(axis=1).astype(float),
            lambda _: self._count_of(counted, n),
            key="table",
        )

    def _count_of(self, outcome: int, n: int) -> Scalar:
        """The binomial count of an outcome. Its p is a Fraction, so that a tiny 1 − p survives."""
        if self.is_batch:
            return Binomial(n=n, p=self.p[:, outcome])
        shares = list(map(Fraction, self.p if self.exact is None else self.exact))
        return Binomial(n=n, p=shares[outcome] / sum(shares))

    def draw(self, rng: Generator, count: int) -> Floats:
        return draw_indices(rng, self.p, count).astype(float)

    def describe(self) -> str:
        if len(self.p) > _MOST_DESCRIBED:
            return f"table of {len(self.p):,} outcomes"
        return ", ".join(f"{name}: {p:.6g}" for name, p in zip(self.outcomes, self.p))
