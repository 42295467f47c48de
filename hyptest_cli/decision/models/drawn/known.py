"""Parameters that are drawn at random and seen by the rule, as a receiver knows its channel.

Their distribution is the same in every state, so it cancels from every likelihood ratio. The best
rule for any weights is therefore the best rule given the parameters, at those same weights, and its
probabilities are the average of the conditional ones. `AveragedModel` takes that average over the
partitions of a conditional model.

If the observation is discrete, the conditional probabilities jump wherever an outcome changes its
decision, and a model for each step towards each jump would cost too much. `AveragedOutcomes` then
exchanges the sum and the integral: it integrates each outcome's probability over the values at
which it gets each decision, for all outcomes at once.
"""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from hyptest_cli.decision.models.base import Model, Partition
from hyptest_cli.decision.models.drawn.sampled import MarginalSamplingModel
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.weights import Exact, Weights
from hyptest_cli.distributions.base import Distribution
from hyptest_cli.distributions.compound.average import Values, log_averages
from hyptest_cli.distributions.compound.hierarchical import Hierarchical, unresolved
from hyptest_cli.distributions.compound.marginal import marginal
from hyptest_cli.errors import HyptestError
from hyptest_cli.numerics.logspace import log_sum
from hyptest_cli.numerics.quadrature import Accuracy
from hyptest_cli.numerics.types import Bools, Floats, Ints
from hyptest_cli.progress import progress

ACCURACY = 1e-8
# Tuned: a tenth of that for each panel. Each value costs a whole model, so only the panels that
# hold all but 5e-5 of the mass are begun before it is known that others are needed.
_QUADRATURE = Accuracy(ACCURACY / 10, log_first=-9.0)
_LOG_FLOOR = math.log(1e-31)  # Derived: just under the least probability with a stated accuracy
# Tuned: beyond this much of a prior's mass, a value that no model can take counts as the last one.
_LOG_EXTREME = -26.0
_KEPT_CELLS = 100_000  # Tuned: models × states² that are kept, to bound the memory

type Select = Callable[[ObservationModel], Model]


class Patterns:
    """The sets of decisions that are best together, numbered. Each single decision comes first."""

    def __init__(self, decisions: int) -> None:
        self.decisions = decisions
        self.tied = [*np.eye(decisions, dtype=bool), np.ones(decisions, dtype=bool)]
        self._numbers = {row.tobytes(): k for k, row in enumerate(self.tied)}

    def numbers(self, tied: Bools) -> Ints:
        numbers = tied.argmax(axis=1)
        several = np.flatnonzero(tied.sum(axis=1) > 1)
        distinct, which = np.unique(tied[several], axis=0, return_inverse=True)
        for row in distinct:
            if self._numbers.setdefault(row.tobytes(), len(self.tied)) == len(self.tied):
                self.tied.append(row)
        known = np.array([self._numbers[row.tobytes()] for row in distinct], dtype=np.intp)
        numbers[several] = known[which]
        return numbers


class _KnownModel(Model):
    accuracy = ACCURACY

    def __init__(self, observed: ObservationModel, select: Select) -> None:
        self.observation_model, self.select = observed, select
        self.states = [dist for dist in observed.distributions if isinstance(dist, Hierarchical)]
        self.known = self.states[0].known
        self.model_at = lru_cache(_KEPT_CELLS // len(self.states) ** 2)(self._model_at)

    def _model_at(self, point: tuple[float, ...]) -> Model:
        given = dict(zip(self.states[0].known_names, point))
        return self.select(conditional(self.observation_model, given))

    def from_mean(self, mean: Exact) -> Floats | None:
        """The known parameters come first in `mean`."""
        model = self.model_at(tuple(map(float, mean[: len(self.known)])))
        statistic = model.from_mean(mean[len(self.known) :].reshape(self.states[0].example.shape))
        return None if statistic is None else model.log_likelihoods(statistic)

    @abstractmethod
    def _cells(self, weights: Weights, patterns: Patterns) -> tuple[int, Cells]:
        """How many averages there are to sum, and the function that they average."""

    def partition(self, weights: Weights) -> Partition:
        """The average is begun again if it meets a tie that it has no component for."""
        patterns, states, size = Patterns(len(weights.costs)), len(self.states), 0
        count, cells = self._cells(weights, patterns)

        def log_scales(totals: Floats) -> Floats:
            """A tie is counted with some decision, so it needs no more digits than they do."""
            scales = np.maximum(log_sum(totals, axis=0), _LOG_FLOOR).reshape(-1, states)
            singles, ties = scales[: patterns.decisions], scales[patterns.decisions :]
            np.maximum(ties, singles.min(axis=0), out=ties)
            return np.broadcast_to(scales.ravel() - math.log(count) / 2, totals.shape)

        while size < len(patterns.tied):
            size = len(patterns.tied)
            accuracy = _QUADRATURE._replace(log_scales=log_scales)
            log_values, log_errors = log_averages(cells(size), self.known, count, accuracy)
        if log_sum(log_errors) > log_scales(log_values).max() + math.log(ACCURACY):
            raise unresolved()
        log_mass = log_sum(log_values, axis=0).reshape(size, states)
        return Partition(self, weights, np.array(patterns.tied), log_mass - log_sum(log_mass, 0))


# Given the number of patterns: the log masses, (points, patterns × states), at some values.
type Cells = Callable[[int], Callable[[Ints, Values], Floats]]


def conditional(observed: ObservationModel, known: Values | dict[str, float]) -> ObservationModel:
    """The problem once the known parameters have these values."""

    def given(state: Distribution) -> Distribution:
        assert isinstance(state, Hierarchical)
        at, hidden, words = state.at, state.hidden, state.words
        return marginal(lambda more: at({**known, **more}), hidden, words, observed.samples)

    return observed._replace(distributions=[given(state) for state in observed.distributions])


class AveragedModel(_KnownModel):
    """Under costs for which the conditional model must sample, the whole problem is sampled."""

    def __init__(self, observed: ObservationModel, select: Select) -> None:
        super().__init__(observed, select)
        self.typical = self.model_at(tuple(each.prior.typical for each in self.known))
        self.discrete = self.typical.discrete and not any(each.prior.parts for each in self.known)
        self.sampled = MarginalSamplingModel(observed)

    def method(self, costs: Floats) -> str:
        if self.must_sample(costs):
            return self.sampled.method(costs)
        return f"{self.typical.method(costs)}, averaged over the known parameters"

    def must_sample(self, costs: Floats) -> bool:
        return self.typical.must_sample(costs)

    def partition(self, weights: Weights) -> Partition:
        if self.must_sample(weights.costs):
            return self.sampled.partition(weights)
        return super().partition(weights)

    def _conditional(self, weights: Weights, point: tuple[float, ...]) -> Partition:
        try:
            return self.model_at(point).partition(weights)
        except HyptestError:
            ranges = [each.prior.probes(_LOG_EXTREME, 0)[[0, -1]] for each in self.known]
            nearer = tuple(float(np.clip(value, *ends)) for value, ends in zip(point, ranges))
            return self.model_at(nearer).partition(weights)

    def _cells(self, weights: Weights, patterns: Patterns) -> tuple[int, Cells]:
        @cache
        def at(point: tuple[float, ...]) -> tuple[Ints, Floats]:
            partition = self._conditional(weights, point)
            possible = partition.log_mass.max(axis=1) > -np.inf
            return patterns.numbers(partition.tied[possible]), partition.log_mass[possible]

        def cells(size: int) -> Callable[[Ints, Values], Floats]:
            def log_f(rows: Ints, values: Values) -> Floats:
                masses = np.full((len(rows), size, len(self.states)), -np.inf)
                points = zip(*(values[each.name].tolist() for each in self.known))
                with progress("Averaging over the known parameters", len(rows)) as advance:
                    for own, point in zip(masses, points):
                        numbers, log_mass = at(point)
                        np.logaddexp.at(own, numbers[numbers < size], log_mass[numbers < size])
                        advance(1)
                return masses.reshape(len(rows), -1)

            return log_f

        return 1, cells


class AveragedOutcomes(_KnownModel):
    """`of_outcome` gives the distribution of the listed `outcomes`, from that of a sample."""

    def __init__(
        self,
        observed: ObservationModel,
        select: Select,
        outcomes: Floats,
        of_outcome: Callable[[Distribution], Distribution],
    ) -> None:
        super().__init__(observed, select)
        self.outcomes, self.of_outcome = outcomes, of_outcome

    def method(self, costs: Floats) -> str:
        return "sum over the outcomes, averaged over the known parameters"

    def _log_probabilities(self, outcomes: Floats, values: Values) -> Floats:
        batches: Sequence[Distribution] = [self.of_outcome(s.at(values)) for s in self.states]
        return np.column_stack([batch.log_density(outcomes) for batch in batches])

    def _cells(self, weights: Weights, patterns: Patterns) -> tuple[int, Cells]:
        def cells(size: int) -> Callable[[Ints, Values], Floats]:
            def log_f(rows: Ints, values: Values) -> Floats:
                log_p = np.fmax(self._log_probabilities(self.outcomes[rows], values), -np.inf)
                numbers = patterns.numbers(weights.optimal(log_p))
                in_pattern = (numbers[:, None] == np.arange(size))[..., None]
                return np.where(in_pattern, log_p[:, None], -np.inf).reshape(len(rows), -1)

            return log_f

        return len(self.outcomes), cells
