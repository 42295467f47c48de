"""The choice of a model for a problem.

`_CANDIDATES` lists the ways of solving, from the most exact to the least. Each is a function that
returns a model if it applies and None if not, and the first that applies is used. Importance
sampling serves whatever is left.

Most models are `lazy` imports, so a candidate must not touch its model before it knows that it
applies: a small problem is solved in less time than the others, and scipy, take to import.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import cast

import numpy as np

from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.models.finite.enumerated import (
    MAX_LISTED,
    CountsModel,
    ProductModel,
    as_finite,
    count_patterns,
)
from hyptest_cli.decision.models.finite.table import TableModel
from hyptest_cli.decision.models.scores.distribution import PooledScores
from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.distributions.base import by_feature
from hyptest_cli.distributions.categorical import Categorical
from hyptest_cli.distributions.compound.base import Dependent, known_names, links_samples
from hyptest_cli.distributions.independent import Independent
from hyptest_cli.distributions.scalar import Scalar
from hyptest_cli.errors import InputError
lazy from hyptest_cli.decision.models.drawn.sampled import MarginalSamplingModel
lazy from hyptest_cli.decision.models.drawn.select import on_statistic, with_known
lazy from hyptest_cli.decision.models.finite.likely import likely_outcomes
lazy from hyptest_cli.decision.models.gaussian.conic import ConicModel
lazy from hyptest_cli.decision.models.gaussian.curved import (
    of_one_covariance,
    of_several_covariances,
)
lazy from hyptest_cli.decision.models.gaussian.means import (
    WIDEST,
    along_a_line,
    in_the_plane,
    planar_differences,
    whitened_means,
)
lazy from hyptest_cli.decision.models.gaussian.polygon import PolygonModel
lazy from hyptest_cli.decision.models.gaussian.polytope import PolytopeModel
lazy from hyptest_cli.decision.models.importance.draws import SamplingModel
lazy from hyptest_cli.decision.models.importance.model import ImportanceSamplingModel
lazy from hyptest_cli.decision.models.llr.gaussian import GaussianLogRatio
lazy from hyptest_cli.decision.models.llr.model import LogRatioModel, SufficientLogRatio
lazy from hyptest_cli.decision.models.llr.sum import ratio_sum
lazy from hyptest_cli.decision.models.scalar.model import ScalarModel
lazy from hyptest_cli.decision.models.scores.model import ScoresModel
lazy from hyptest_cli.distributions.families.gaussian import Gaussian
lazy from hyptest_cli.distributions.sufficient import sufficient_statistic
lazy from hyptest_cli.distributions.vector_gaussian import (
    VectorGaussian,
    as_gaussians,
    share_covariance,
)

# Tuned: the memory and time that a list of outcomes may take, as its number of entries.
MAX_ENUMERATED_CELLS = 10_000_000
_MOST_COUNTED_SAMPLES = 10_000
# Tuned: up to this many states, sampling a state at a time does better than a polytope at a time.
_FEW_STATES = 10
# Tuned: a table of draws grows with the cube of the states. So many take about 20 s to search.
_MOST_SEARCHED_STATES = 64

NOTHING = "no observation"


def select_model(observation_model: ObservationModel | None, states: int, null: int) -> Model:
    """The most exact model. A problem without an observation has a table of one certain outcome."""
    if observation_model is None:
        observation_model = ObservationModel([Categorical([NOTHING], [Fraction(1)])] * states)
    if observation_model.distributions[0].shape and (gaussians := _gaussians(observation_model)):
        # Independent features that are all Gaussian count as one Gaussian vector.
        observation_model = ObservationModel(gaussians, observation_model.samples)
    for candidate in _CANDIDATES:
        model = candidate(observation_model, null)
        if model is not None:
            return model
    return sampled_model(observation_model)


def sampler_of(model: Model) -> SamplingModel:
    """The model itself if it can hand over its draws, or else one that can."""
    if (states := len(model.observation_model.distributions)) > _MOST_SEARCHED_STATES:
        raise InputError(
            "this model is sampled, so minimax, neyman-pearson and the curves take at most "
            f"{_MOST_SEARCHED_STATES} states, and there are {states:,}. Use bayes, map or ml."
        )
    return model if isinstance(model, SamplingModel) else sampled_model(model.observation_model)


def sampled_model(observation_model: ObservationModel) -> SamplingModel:
    """Sampling, which applies to every problem."""
    if _needs_averaging(observation_model):
        return MarginalSamplingModel(observation_model)
    return ImportanceSamplingModel(observation_model)


def _scores(observed: ObservationModel, null: int) -> Model | None:
    """Labelled scores, which stand in for known distributions."""
    first = observed.distributions[0]
    if not isinstance(first, PooledScores):
        return None
    return ScoresModel(first.data)


def _known_parameters(observed: ObservationModel, null: int) -> Model | None:
    """Parameters that are drawn and seen, for each value of which there is a problem to solve."""
    if not known_names(observed.distributions[0]):
        return None
    states = len(observed.distributions)
    return with_known(observed, lambda given: select_model(given, states, null))


def _hidden_parameters(observed: ObservationModel, null: int) -> Model | None:
    """A hidden parameter that several samples or components share."""
    if not _needs_averaging(observed):
        return None
    model = on_statistic(observed)
    return _stated_on_ratio(model, null) if model else sampled_model(observed)


def _table(observed: ObservationModel, null: int) -> Model | None:
    """One draw from a table of outcomes."""
    if observed.samples > 1 or not isinstance(observed.distributions[0], Categorical):
        return None
    table = as_finite(observed.distributions)
    assert table is not None
    return TableModel(observed, table.labels, table.p, table.exact)


def _feature_table(observed: ObservationModel, null: int) -> Model | None:
    """One draw of independent finite features, with few enough combinations to list."""
    states = [dist for dist in observed.distributions if isinstance(dist, Independent)]
    if observed.samples > 1 or len(states) < len(observed.distributions):
        return None
    tables = [as_finite(feature) for feature in by_feature(states)]
    finite = [table for table in tables if table is not None]
    most = MAX_LISTED if len(states) == 2 else MAX_ENUMERATED_CELLS // len(states)
    if len(finite) < len(tables) or math.prod(len(table.p) for table in finite) > most:
        return None
    return ProductModel(observed, states[0].names, finite)


def _one_number(observed: ObservationModel, null: int) -> Model | None:
    """One draw of one number."""
    if observed.samples > 1 or not isinstance(observed.distributions[0], Scalar):
        return None
    return ScalarModel(observed, cast(Sequence[Scalar], observed.distributions))


def _sufficient_statistic(observed: ObservationModel, null: int) -> Model | None:
    """Several draws that one number of known distribution can replace."""
    if not isinstance(observed.distributions[0], Scalar | Categorical):
        return None
    sufficient = sufficient_statistic(observed.distributions, observed.samples)
    if sufficient is None:
        return None
    model = ScalarModel(observed, sufficient.distributions, sufficient.name, sufficient.of)
    return _stated_on_ratio(model, null)


def _stated_on_ratio(model: ScalarModel, null: int) -> Model:
    """Between two states a rule is stated on the likelihood ratio, unless on the mean or sum."""
    observed = model.observation_model
    if len(observed.distributions) != 2 or model.statistic_name in ("mean", "sum"):
        return model
    return LogRatioModel(observed, SufficientLogRatio(model, null), null)


def _two_gaussians(observed: ObservationModel, null: int) -> Model | None:
    """Two Gaussians, of any dimension and number of samples."""
    if len(observed.distributions) != 2 or not _gaussians(observed):
        return None
    return LogRatioModel(observed, GaussianLogRatio(observed.null_first(null)), null)


def _one_component_gaussians(observed: ObservationModel, null: int) -> Model | None:
    """Gaussian vectors of one component whose mean is sufficient: one sample, or one variance."""
    gaussians = _gaussians(observed, shared_covariance=observed.samples > 1)
    if not gaussians or gaussians[0].shape != (1,):
        return None
    root = math.sqrt(observed.samples)
    means = [Gaussian(mean=dist.mean[0], sd=dist.covariance.sd[0] / root) for dist in gaussians]
    return _on_the_mean(observed, means)


def _polygons(observed: ObservationModel, null: int) -> Model | None:
    """Gaussians of one covariance whose means lie in a plane.

    For costs that do not give polygons, the problem is scalar if the means lie on a line, and has
    curved regions if not.
    """
    gaussians = _gaussians(observed, shared_covariance=True)
    if not gaussians:
        return None
    differences = planar_differences(gaussians, observed.samples)
    if differences is None:
        return None

    def fallback() -> Model:
        if positions := along_a_line(differences):
            return _on_the_mean(observed, positions)
        means = in_the_plane(differences)
        return sampled_model(observed) if means is None else of_one_covariance(observed, means)

    return PolygonModel(observed, gaussians, fallback, differences)


def _conics(observed: ObservationModel, null: int) -> Model | None:
    """One draw from Gaussians of two components, with any covariances."""
    gaussians = _gaussians(observed)
    if not gaussians or observed.samples > 1 or gaussians[0].shape != (2,):
        return None

    def fallback() -> Model:
        return of_several_covariances(observed, gaussians) or sampled_model(observed)

    return ConicModel(observed, gaussians, fallback)


def _sum_of_log_ratios(observed: ObservationModel, null: int) -> Model | None:
    """Two states, and an observation made of independent numbers or outcomes."""
    if len(observed.distributions) != 2:
        return None
    first, second = observed.distributions
    has_features = isinstance(first, Independent)
    if has_features != isinstance(second, Independent) or (first.shape and not has_features):
        return None
    return LogRatioModel(observed, ratio_sum(observed.null_first(null)), null)


def _counts(observed: ObservationModel, null: int) -> Model | None:
    """Several draws of a finite outcome, with few enough patterns of counts to list."""
    table = as_finite(observed.distributions)
    if table is None or observed.samples > _MOST_COUNTED_SAMPLES:
        return None
    entries = count_patterns(len(table.p), observed.samples) * np.prod(table.p.shape)
    return CountsModel(observed, table) if entries <= MAX_ENUMERATED_CELLS else None


def _likely_counts(observed: ObservationModel, null: int) -> Model | None:
    """Several counts, as features or as draws, whose likely outcomes are few enough to list."""
    return likely_outcomes(observed)


def _polytopes(observed: ObservationModel, null: int) -> Model | None:
    """Many Gaussians of one covariance, in any dimension. This model samples."""
    gaussians = _gaussians(observed, shared_covariance=True)
    if not gaussians or len(gaussians) <= _FEW_STATES:
        return None
    means = whitened_means(gaussians, observed.samples)
    if not np.abs(means).max() < WIDEST:
        return None
    return PolytopeModel(observed, gaussians, lambda: sampled_model(observed), means)


_CANDIDATES: Sequence[Callable[[ObservationModel, int], Model | None]] = (
    _scores,
    _known_parameters,
    _hidden_parameters,
    _table,
    _feature_table,
    _one_number,
    _sufficient_statistic,
    _two_gaussians,
    _one_component_gaussians,
    _polygons,
    _conics,
    _sum_of_log_ratios,
    _counts,
    _likely_counts,
    _polytopes,
)


def _needs_averaging(observed: ObservationModel) -> bool:
    """Whether a drawn parameter spans more than one number of an observation."""
    distributions, samples = observed
    in_vector = any(isinstance(dist, Dependent) and dist.shape for dist in distributions)
    return in_vector or (samples > 1 and links_samples(distributions))


def _gaussians(
    observed: ObservationModel, shared_covariance: bool = False
) -> list[VectorGaussian] | None:
    """The states as Gaussian vectors, if all are Gaussian and, if so asked, have one covariance."""
    gaussians = as_gaussians(observed.distributions)
    if gaussians and shared_covariance and not share_covariance(gaussians):
        return None
    return gaussians


def _on_the_mean(observed: ObservationModel, distributions: Sequence[Scalar]) -> Model:
    """The scalar model for a sample mean with these distributions.

    Its own rules can read only vectors of one component. For longer ones it serves as a fallback,
    of which only the probabilities are used.
    """
    name = "y" if observed.samples == 1 else "mean"
    return ScalarModel(observed, distributions, name, lambda y: y.reshape(len(y), -1).mean(axis=1))
