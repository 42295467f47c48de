"""A document as a decision problem."""

from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from hyptest_cli.decision.observation_model import ObservationModel
from hyptest_cli.decision.parameters import Parameters
from hyptest_cli.decision.problem import Numbers, Problem, numbers
from hyptest_cli.decision.result.table_fields import WeightedCosts
from hyptest_cli.distributions.compound.base import Dependent
from hyptest_cli.distributions.fields import shared_fields
from hyptest_cli.errors import InputError, in_full, under
from hyptest_cli.spec import costs
from hyptest_cli.spec.constellations import with_signals
from hyptest_cli.spec.distributions import features_in
from hyptest_cli.spec.document import MAX_STATES, NULLS, Document
from hyptest_cli.spec.likelihoods import read_likelihoods, read_signals, unnamed_states
from hyptest_cli.spec.numbers import Number
from hyptest_cli.spec.parameters import Scope, parameters_of
from hyptest_cli.spec.schema import SOURCES, check_problem
from hyptest_cli.spec.shares import check_limit, check_rectangle, index_of
lazy from hyptest_cli.spec.observed import read_observation, read_rule, read_rule_on_statistic
lazy from hyptest_cli.spec.scores import label_shares, read_scores
lazy from hyptest_cli.spec.statistic import model_keys, read_statistic
lazy from hyptest_cli.spec.unknowns import Unknowns

MAX_SAMPLES = 10**12
MIN_ALPHA = 1e-300

_MODEL_KEYS = ("likelihoods", "signals", "noise")  # the only ones that may use an unknown parameter
_LABELLED = ("name", "null_hypothesis", "observed")  # elsewhere, null leaves a key out
type _Spec = dict[str, Any]


def problem_of(document: Document) -> Problem:
    """For the commands that take nothing but a decision problem."""
    if "test" in document.content:
        hint = "Run it with 'hyptest solve'."
        raise InputError(f"this command needs a decision problem, not a test. {hint}", "test")
    if document.is_sequential:
        hint = "Use 'sweep' for its operating characteristic, or 'decide' to run it on data."
        raise InputError(f"this command does not take a sequential test. {hint}", "sequential")
    return read_problem(document, parameters_of(document))


def _checked(
    document: Document, parameters: Mapping[str, Number], unknowns: Unknowns | None = None
) -> _Spec:
    content = {
        key: value
        for key, value in document.content.items()
        if key != "parameters" and (value not in NULLS or key in _LABELLED)
    }
    spec = {"name": Path(document.source).stem}
    if unknowns:
        models = {key: content.pop(key) for key in _MODEL_KEYS if key in content}
        with unknowns.blaming():
            spec |= check_problem(models, unknowns.typical())
    spec |= check_problem(content, parameters)
    for rivals in (SOURCES, ("costs", "gains")):
        if len(given := [key for key in rivals if key in spec]) > 1:
            raise InputError(f"'{given[0]}' is given too. Keep one of the two.", given[1])
    for key, partner in (("signals", "noise"), ("noise", "signals")):
        if key in spec and partner not in spec:
            raise InputError(f"'{partner}' is missing. 'signals' and 'noise' go together.", key)
    return spec


def read_weighted_costs(document: Document, parameters: Mapping[str, Number]) -> WeightedCosts:
    spec = _checked(document, parameters)
    for key in spec:
        if key not in ("name", "weighted_costs", "ties", "encoding", "plot"):
            raise InputError("'weighted_costs' states the whole problem. Leave this out.", key)
    with under("weighted_costs"):
        check_rectangle(spec["weighted_costs"])
    return WeightedCosts(spec["name"], numbers(spec["weighted_costs"]), spec.get("ties", "first"))


@np.errstate(all="ignore")
def read_problem(document: Document, parameters: Scope) -> Problem:
    if "constellation" in document.content:
        document = with_signals(document, parameters)
    unknowns = None
    if parameters.unknown:
        unknowns = Unknowns(document, parameters)
    spec = _checked(document, parameters, unknowns)
    if "weighted_costs" in spec:
        raise InputError("this command needs the likelihoods and costs apart.", "weighted_costs")
    # The spec's own priors still name the states when a flag replaces them.
    naming = (document.written or {}).get("priors"), spec.get("priors")
    spec["state_names"] = next((list(priors) for priors in naming if isinstance(priors, dict)), [])
    cost_key = next((key for key in ("costs", "gains") if key in spec), None)
    features = {}
    if unknowns or "statistic" in spec:  # which also refuses a `repeat` that is not fixed
        features = features_in({key: spec.get(key) for key in _MODEL_KEYS}, parameters)
    with unknowns.blaming() if unknowns else nullcontext():
        values = unknowns.typical() if unknowns else parameters
        states, observation_model, shares = _observation_model(spec, values, document, cost_key)
    stated = Parameters()
    if unknowns and observation_model:
        distributions, stated = unknowns.states(states, *observation_model)
        observation_model = observation_model._replace(distributions=distributions)
    fixed = {name: float(value) for name, value in parameters.fixed.items()}
    with under("hypotheses"):
        hypotheses = costs.read_hypotheses(spec.get("hypotheses"), states)
    null = spec.get("null_hypothesis", next(iter(hypotheses)))
    index_of(null, list(hypotheses), "a hypothesis", "null_hypothesis")
    if cost_key:
        with under(cost_key):
            decisions, matrix = costs.read_costs(spec[cost_key], states, hypotheses)
    else:
        decisions, matrix = costs.zero_one_costs(hypotheses, len(states))
    shares = costs.equal_priors(hypotheses, len(states)) if shares is None else shares
    optional: dict[str, Any] = {"priors": shares}
    for key in [key for key in ("priors", "true_priors") if key in spec]:
        with under(key):
            optional[key] = costs.read_priors(spec[key], states)
    if observation_model and "statistic" in spec:
        with under("statistic"):
            if "scores" in spec:
                raise InputError("the scores are already one. Leave this out.")
            text = spec["statistic"]
            statistic = read_statistic(text, observation_model, features, parameters)
        # Other models are recognised by their distributions, which compounds do not allow.
        optional["statistic"] = statistic._replace(
            models=model_keys(document.content) if unknowns else ()
        )
    if observation_model and ("observed" in spec or "rule" in spec):
        optional |= _to_judge(spec, observation_model, decisions, parameters)
    return Problem(
        name=spec["name"],
        states=states,
        observation_model=observation_model,
        priors_assumed="priors" not in spec,
        hypotheses=hypotheses,
        null_hypothesis=null,
        decisions=decisions,
        costs=-matrix if cost_key == "gains" else matrix,
        costs_given_as=cost_key,
        parameters=stated._replace(fixed=fixed),
        features=_feature_names(spec, observation_model),
        notes=tuple(costs.as_list(spec.get("notes", []))),
        **_criterion(spec),
        **optional,
    )


def _observation_model(
    spec: _Spec, parameters: Mapping[str, Number], document: Document, cost_key: str | None
) -> tuple[list[str], ObservationModel | None, Numbers | None]:
    """The states, what is observed, and the states' shares if they come from data."""
    samples = spec.get("samples", 1)
    if samples < 1:
        raise InputError(f"{samples} is too few. Give 1 or more.", "samples")
    check_limit(samples, MAX_SAMPLES, "samples", "samples")
    if "scores" in spec:
        states, data = read_scores(spec, document)
        return states, data.observation_model(), label_shares(data)
    if "likelihoods" in spec:
        with under("likelihoods"):
            states, distributions = read_likelihoods(spec, parameters, document)
    elif "signals" in spec:
        states, distributions = read_signals(spec, parameters)
    else:
        states = _unobserved_states(spec, cost_key)
        check_limit(len(states), MAX_STATES, "states")
        for key in ("observed", "rule", "statistic", *["samples"] * (samples > 1)):
            if key in spec:
                raise InputError("nothing is observed. Add 'likelihoods' or 'signals'.", key)
        return states, None, None
    return states, ObservationModel(distributions, samples), None


def _feature_names(spec: _Spec, observed: ObservationModel | None) -> tuple[str, ...]:
    if not (names := tuple(spec.get("features", ()))):
        return ()
    fields = shared_fields(observed.distributions) if observed else []
    if any(field.named for field in fields):
        raise InputError("the observation's parts have names already. Leave this out.", "features")
    if not len(names) == len(set(names)) == len(fields):
        message = (
            f"give a different name to each part of the observation, which has {len(fields):,}."
        )
        raise InputError(message, "features")
    return names


def _unobserved_states(spec: _Spec, cost_key: str | None) -> list[str]:
    if spec["state_names"]:
        return spec["state_names"]
    priors = spec.get("priors")
    if "hypotheses" in spec:
        return list({s: None for part in spec["hypotheses"].values() for s in costs.as_list(part)})
    if not cost_key and not priors:
        raise InputError("there is no problem here. Give 'likelihoods', 'signals' or 'costs'.")
    rows: Any = spec[cost_key] if cost_key else [priors]
    first = next(iter(rows.values() if isinstance(rows, dict) else rows))
    first = [first] if isinstance(first, str) else first
    return list(first) if isinstance(first, dict) else unnamed_states(spec, len(first))


def _criterion(spec: _Spec) -> _Spec:
    alpha = spec.get("alpha")
    criterion = spec.get("criterion", "bayes" if alpha is None else "neyman-pearson")
    if criterion == "neyman-pearson" and alpha is None:
        raise InputError("neyman-pearson needs 'alpha', the false-alarm limit.", "criterion")
    if criterion != "neyman-pearson" and alpha is not None:
        hint = "Leave it out, or choose neyman-pearson."
        raise InputError(f"{criterion} has no false-alarm limit. {hint}", "alpha")
    if alpha is not None and not MIN_ALPHA <= alpha < 1:
        hint = f"Give a probability from {MIN_ALPHA:g} to below 1, such as 0.05 or 5%."
        raise InputError(f"{in_full(alpha)} cannot be a false-alarm limit. {hint}", "alpha")
    if spec.get("deterministic") and spec.get("ties") == "split":
        raise InputError("'split' tosses a coin, which 'deterministic' forbids. Drop one.", "ties")
    choices = {key: spec[key] for key in ("ties", "deterministic") if key in spec}
    return choices | {"criterion": criterion, "alpha": alpha}


def _to_judge(
    spec: _Spec,
    observation_model: ObservationModel,
    decisions: list[str],
    parameters: Mapping[str, Number],
) -> _Spec:
    found: _Spec = {}
    if "observed" in spec:
        with under("observed"):
            found["observed"] = read_observation(spec["observed"], observation_model, parameters)
    if "rule" in spec and "statistic" in spec:
        with under("rule"):
            found["given_rule"] = read_rule_on_statistic(spec["rule"], decisions, parameters)
    elif "rule" in spec:
        with under("rule"):
            found["given_rule"] = read_rule(
                spec["rule"], _without_known(observation_model), decisions, parameters
            )
    return found


def _without_known(observed: ObservationModel) -> ObservationModel:
    """The user's rule reads the observation alone."""
    examples = [
        dist.example if isinstance(dist, Dependent) else dist for dist in observed.distributions
    ]
    return observed._replace(distributions=examples)
