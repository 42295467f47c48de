"""Any problem with drawn parameters, by seeded Monte Carlo.

Equally many observations are drawn from each state, and each gets its exact likelihood in every
state, by quadrature. Together they are a sample from the average of the states' distributions. A
draw from any state therefore counts towards state j, with the weight p_j / Σ_k p_k: the balance
heuristic of Veach and Guibas (1995). So the errors of one state are found from the draws of those
that it is mistaken for, too. Each batch of draws gives an independent estimate, from which come the
standard errors.

Errors may be so rare that no state draws them, as at a high SNR or a tiny α.
The proposals of `affine.py` then join the states in that average.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from hyptest_cli.decision.models.base import Partition
from hyptest_cli.decision.models.drawn.affine import Affine, fit_affines, rough_log_density
from hyptest_cli.decision.models.importance.batches import BATCHES, normalised_replicates
from hyptest_cli.decision.models.importance.cells import CellIndex, sum_by_cell
from hyptest_cli.decision.models.importance.draws import Draws, SamplingModel, joined
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.weights import TIE, Weights
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.compound.base import draw_samples
from hyptest_cli.distributions.compound.hierarchical import Hierarchical
from hyptest_cli.errors import ComputationError, TooRareError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.types import Floats
from hyptest_cli.progress import progress

# Tuned: the conditional densities that are evaluated for one set of draws, in about a second. A
# state's draws in each batch stay within the next two numbers, unless the work passes the last.
_BUDGET, _LEAST_DRAWS, _MOST_DRAWS, _MOST_WORK = 2e7, 4, 2048, 1.5e9
_SETS = 2  # Tuned: for a rule that needs no search; one that does takes five or more
# Tuned: a state gets a proposal of its own if its loss rests on under this share of its draws.
_POOR_YIELD = 0.01
_LEAST_EFFECTIVE = 50  # Tuned: draws on which a risk must rest; its standard error is then 14%


class MarginalSamplingModel(SamplingModel):
    tie_tolerance = 1e-4  # Derived: the accuracy of the draws' likelihoods
    aims_quickly = False

    def __init__(self, observation_model: ObservationModel) -> None:
        self.observation_model = observation_model
        self._set, self._proposals = cache(self._draw_set), cache(self._fit_proposals)

    def method(self, costs: Floats) -> str:
        return "seeded sampling, with the likelihoods by quadrature"

    def partition(self, weights: Weights) -> Partition:
        proposals, index = self._proposals(weights), CellIndex(weights, TIE)
        draws = joined(self._set(k, proposals) for k in range(_SETS))
        _check_seen(weights, draws)
        cells = index.classify(draws.log_likelihoods)
        slots, size = draws.batches * len(index) + cells, BATCHES * len(index)
        sums = np.array([sum_by_cell(slots, each / _SETS, size) for each in draws.weights])
        replicates = normalised_replicates(sums.T.reshape(BATCHES, len(index), -1))
        log_mass = np.log(replicates.mean(axis=0))
        return Partition(self, weights, np.array(index.tied), log_mass, replicates)

    def draws(
        self, aims: Sequence[Weights], stream: int, most: int | None = None
    ) -> Iterator[Draws]:
        yield self._set(stream, self._proposals(aims[0]))

    def _log_likelihoods(self, y: Floats) -> Floats:
        return np.array([rough_log_density(s, y) for s in self.observation_model.distributions])

    def _draw_set(self, stream: int, proposals: tuple[Affine, ...]) -> Draws:
        states, samples = self.observation_model
        size = samples * math.prod(states[0].shape)
        # For one draw from each state and proposal in each batch.
        work = (
            BATCHES
            * (len(states) + len(proposals))
            * sum(_work(state, samples, size) for state in states)
        )
        if work * _LEAST_DRAWS > _MOST_WORK:
            raise ComputationError(
                f"{size:,} values with these drawn parameters have no sufficient statistic, and "
                "are too many to sample. Use fewer samples, or give a 'statistic'."
            )
        count = int(np.clip(_BUDGET / work, _LEAST_DRAWS, _MOST_DRAWS))
        rng, blocks = np.random.default_rng(stream), []
        with progress("Sampling", BATCHES) as advance:
            for batch in range(BATCHES):
                parts = [draw_samples(state, rng, count, samples) for state in states]
                y = np.concatenate(
                    [*parts, *(each.draw(rng, count, samples) for each in proposals)]
                )
                logs = self._log_likelihoods(y)
                log_mixture = log_sum([*logs, *(each.log_density(y) for each in proposals)], axis=0)
                logs = np.fmax(logs - log_mixture, -np.inf)
                logs = logs[:, logs.max(axis=0) > -np.inf]  # a proposal may leave every support
                batches = np.full(logs.shape[1], batch)
                blocks.append(Draws(logs, np.indices(logs.shape)[0], np.exp(logs) / count, batches))
                advance(1)
        return joined(blocks)

    def _fit_proposals(self, aim: Weights) -> tuple[Affine, ...]:
        """For the states whose losses under this rule rest on too few of the states' own draws."""
        (states, samples), draws = self.observation_model, self._set(0, ())
        decisions = aim.discriminants(draws.log_likelihoods.T).argmin(axis=1)
        terms = draws.weights * aim.costs[decisions].T
        terms /= terms.sum(axis=1, keepdims=True)
        effective_sizes = 1 / (terms**2).sum(axis=1)
        is_served = effective_sizes >= _POOR_YIELD * len(decisions) / len(states)
        fitted = (
            fit_affines(
                states[k], samples, partial(self._margin, aim, k), np.random.default_rng([k, 1])
            )
            for k in np.flatnonzero(~is_served & aim.costs.any(axis=0)).tolist()
        )
        return tuple(proposal for each in fitted for proposal in each)

    def _margin(self, aim: Weights, state: int, y: Floats) -> Floats:
        """Positive where the rule's decision costs something in this state."""
        log_g = np.log(aim.discriminants(self._log_likelihoods(y).T))
        is_right = aim.costs[:, state] == 0
        return np.fmax(log_g[:, is_right].min(axis=1) - log_g[:, ~is_right].min(axis=1), -np.inf)


def _check_seen(weights: Weights, draws: Draws) -> None:
    """Refuse a risk that rests on a few draws: the region that holds most of it may have none."""
    decisions = weights.discriminants(draws.log_likelihoods.T).argmin(axis=1)
    priors = np.exp(weights.log_priors - weights.log_priors.max())
    terms = priors @ (draws.weights * weights.costs[decisions].T)
    is_trivial = not (priors * weights.costs).sum(axis=1).all()  # one decision never costs
    if not (is_trivial or 1 / ((terms / terms.sum()) ** 2).sum() >= _LEAST_EFFECTIVE):
        raise TooRareError(
            "the errors are too rare for sampling to find with these drawn parameters. Give a "
            "'statistic', or state the model on a sufficient one. --get still gives 'observed'."
        )


def _work(state: Distribution, samples: int, size: int) -> int:
    """Roughly how many plain densities that of one observation takes."""
    if not isinstance(state, Hierarchical):
        return size
    kept = state.fewest_samples(np.empty((0, samples))).shape[1]
    return size + state.work * kept * (size // samples)
