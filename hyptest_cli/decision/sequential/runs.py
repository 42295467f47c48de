"""Random runs of a sequential test, each from a sum of 0 to its decision."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.sequential.running_sum import UNDECIDED, Path, RunningSum
from hyptest_cli.decision.sequential.solution import SequentialSolution
from hyptest_cli.distributions.base import log_likelihoods
from hyptest_cli.distributions.edges import limits
from hyptest_cli.errors import ComputationError
from hyptest_cli.numerics.types import Floats

_BATCH_VALUES = 250_000  # Tuned: more take memory and gain no speed
_FIRST_BATCH = 64  # Tuned: batches double from here, so that a few short runs waste few draws


class Stretch(NamedTuple):
    """Consecutive observations, (count, *shape), and the path that they make."""

    y: Floats
    path: Path


def draw_runs(
    solution: SequentialSolution, state: int, runs: int, most_samples: int, seed: int
) -> Iterator[Stretch]:
    """One run after another in this state, until there have been `runs` or `most_samples`.

    The test starts afresh after each decision, so the runs of one stream are independent. They are
    decided by the code that decides real data.
    """
    distribution, running = solution.distributions[state], RunningSum(solution.rule)
    rng, batch = np.random.default_rng([seed, state]), _FIRST_BATCH
    largest = max(_BATCH_VALUES // math.prod(distribution.shape), 1)
    while runs and most_samples:
        batch = min(2 * batch, largest, most_samples)
        y = distribution.draw(rng, batch)
        path = running.add(_log_lrs(solution, y, state))
        ends = np.flatnonzero(path.decisions != UNDECIDED)[:runs]
        runs, most_samples = runs - len(ends), most_samples - batch
        kept = slice(None if runs else ends[-1] + 1)
        yield Stretch(y[kept], Path(path.sums[kept], path.decisions[kept]))


@np.errstate(all="ignore")
def _log_lrs(solution: SequentialSolution, y: Floats, state: int) -> Floats:
    each = log_likelihoods(solution.pair, y)
    singular, at_limits = limits(solution.pair, y[:, None])
    each[singular] = at_limits
    if np.isnan(log_lrs := each[:, 1] - each[:, 0]).any():
        name = solution.problem.states[state]
        raise ComputationError(f"some draws in the state {name} have no likelihood ratio.")
    return log_lrs
