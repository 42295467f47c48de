"""A walk of normal steps, by the method of Nyström.

The integral in u(x) = E u(x + X) becomes a Gauss-Legendre sum over nodes between the bounds, which
leaves linear equations for u at those nodes. The kernel and u are both analytic there, so the error
falls exponentially with the number of nodes to a standard deviation.

The interval is cut into equal blocks, each too long for a step to cross. The equations are then
block tridiagonal, and elimination from the bottom up takes time in proportion to the blocks. It
adds only positive terms, apart from one small inverse for each block, so a probability of 1e-100
has as many digits as one of 0.1.
"""

import math
from collections.abc import Iterator
from itertools import count

import numpy as np

from hyptest_cli.numerics.random_walk.step import NormalStep
from hyptest_cli.numerics.random_walk.walk import Barriers, Exits, too_long, total_of
from hyptest_cli.numerics.special.log_concave import gauss_legendre
from hyptest_cli.numerics.special.normal import LOG_ROOT_TAU, log_sf_of_many
from hyptest_cli.numerics.types import Floats

# Derived: a step falls this many standard deviations from its mean with a probability of 2e-23.
# On the way to a rare exit the mean is mirrored, so a block is this much longer than its size.
_REACH = 10.0
# Tuned: a panel is at most so many standard deviations long. With the nodes that follow, so many
# and so many more for each standard deviation, a step's probability errs by about 1e-13.
_LONGEST_PANEL, _LEAST_NODES, _NODES_PER_SD = 20.0, 9.0, 1.8
REFINEMENTS = (1.0, 1.3, 2.0, 4.0, 8.0)  # multiples of those nodes, in the order tried
# Tuned: so many blocks, or nodes in one, take a tenth of a second; a search takes ten such.
_MOST_BLOCKS, _MOST_NODES = 2000, 1200
# Tuned: multiplications, a few seconds' worth; and the cost of a call to numpy in those units.
_MOST_WORK, _CALL = 1e10, 1e5


class _Nodes:
    """Positions are in standard deviations, as (blocks, nodes in a block)."""

    def __init__(self, step: NormalStep, barriers: Barriers, refinement: float) -> None:
        self.mean = step.mean / step.sd
        self.low, self.high, self.cut = (
            x / step.sd for x in (barriers.low, barriers.high, barriers.cut)
        )
        width = self.high - self.low
        blocks = max(int(width / (_REACH + abs(self.mean))), 1)
        length = width / blocks
        panels = math.ceil(length / _LONGEST_PANEL)
        order = math.ceil(refinement * (_LEAST_NODES + _NODES_PER_SD * length / panels))
        size = panels * order
        if blocks > _MOST_BLOCKS or size > _MOST_NODES:
            raise too_long()
        self.work_per_step = 3 * blocks * size**2 + _CALL
        unit, weights = gauss_legendre(order)
        within = (np.arange(panels)[:, None] + unit).ravel() * (length / panels)
        self.weights = np.tile(weights, panels) * (length / panels)
        self.x = self.low + length * np.arange(blocks)[:, None] + within
        moves = within - within[:, None]
        self.down, self.stay, self.up = (self.arriving(moves + k * length) for k in (-1, 0, 1))

    def arriving(self, moves: Floats) -> Floats:
        """The probability that a step goes to each node, given the moves to them."""
        return np.exp(-0.5 * (moves - self.mean) ** 2 - LOG_ROOT_TAU) * self.weights

    def leaving(self, x: Floats, low: float, high: float) -> Floats:
        """The probabilities that a step from each x ends under `low`, and over `high`."""
        z = np.stack([x + self.mean - low, high - x - self.mean], axis=-1)
        return np.exp(log_sf_of_many(z))


def normal_exits(step: NormalStep, barriers: Barriers, refinement: float) -> Exits:
    nodes = _Nodes(step, barriers, refinement)
    if barriers.most_steps:
        return total_of(_steps(nodes, barriers.most_steps), _MOST_WORK / nodes.work_per_step)
    first = nodes.leaving(np.zeros(1), nodes.low, nodes.high)[0]
    later = np.tensordot(nodes.arriving(nodes.x), _solved(nodes), 2)
    return Exits(*(np.append(first, 1.0) + later).tolist())


def _solved(nodes: _Nodes) -> Floats:
    """The three `Exits` from each node, by block elimination and back-substitution."""
    blocks, size = nodes.x.shape
    u = np.dstack([nodes.leaving(nodes.x, nodes.low, nodes.high), np.ones((blocks, size))])
    # From each node of a block, where the walk first enters the block above.
    entering = np.zeros((blocks, size, size))
    for k in range(blocks):
        returning = nodes.stay
        if k:
            returning = returning + nodes.down @ entering[k - 1]
            u[k] += nodes.down @ u[k - 1]
        visits = np.linalg.inv(np.eye(size) - returning)
        u[k], entering[k] = visits @ u[k], visits @ nodes.up
    for k in reversed(range(blocks - 1)):
        u[k] += entering[k] @ u[k + 1]
    return u


def _steps(nodes: _Nodes, most_steps: int) -> Iterator[tuple[float, float, float]]:
    """The walk's distribution is carried forward, a step at a time."""
    leaving = nodes.leaving(nodes.x.ravel(), nodes.low, nodes.high)
    x, masses = np.zeros(1), np.ones(1)
    for n in count(1):
        if n == most_steps:
            low, high = masses.ravel() @ nodes.leaving(x, nodes.cut, nodes.cut)
            yield low, high, 0.0
            return
        if n == 1:
            low, high = nodes.leaving(x, nodes.low, nodes.high)[0]
            x, masses = nodes.x.ravel(), nodes.arriving(nodes.x)
        else:
            low, high = masses.ravel() @ leaving
            masses, before = masses @ nodes.stay, masses
            masses[1:] += before[:-1] @ nodes.up
            masses[:-1] += before[1:] @ nodes.down
        yield low, high, masses.sum()
