"""The key `sequential`: a problem whose test takes one observation at a time until it can stop."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.sequential.checks import ON_SCORES, check_error_rates, check_observations
from hyptest_cli.decision.sequential.plan import SequentialPlan
from hyptest_cli.distributions.compound.base import known_names
from hyptest_cli.errors import InputError, in_full, listed, quoted, under
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.parameters import Scope
from hyptest_cli.spec.problem import read_problem
from hyptest_cli.spec.schema import SEQUENTIAL
from hyptest_cli.spec.shares import index_of
from hyptest_cli.spec.validation import validator

_BY_RATES = "is set by its error rates or its run length"
# The keys that have no meaning beside `sequential`. Each reason follows "a sequential test".
_UNFIT = {
    "alpha": "has its own 'alpha', under 'sequential'. To change it by a flag, make it a parameter",
    "criterion": f"{_BY_RATES}. Leave this out",
    **dict.fromkeys(["costs", "gains", "weighted_costs"], f"{_BY_RATES}. Leave this out"),
    "samples": "takes as many as it needs. Leave this out; 'max_samples' cuts an sprt short",
    "statistic": "sums log likelihood ratios. Leave this out",
    "hypotheses": "is between two states. Name them with 'design', and any others are judged",
    "rule": "takes your own rule as 'bounds' or 'threshold', under 'sequential'",
    "observed": "takes its observations from 'hyptest decide'. Leave this out",
    "true_priors": "is judged in each state, with no priors. Leave this out",
    **dict.fromkeys(["ties", "deterministic"], "decides on reaching a bound. Leave this out"),
}
_OWN_KEYS = {"sprt": ("alpha", "beta", "bounds", "max_samples"), "cusum": ("arl", "threshold")}

_check = validator(SEQUENTIAL)


def read_sequential(document: Document, parameters: Scope) -> tuple[Problem, SequentialPlan]:
    """The problem's `notes` gain one for whatever is stated and plays no part."""
    content = dict(document.content)
    for key, reason in _UNFIT.items():
        if document.states(key) and (key, content[key]) != ("samples", "1"):
            raise InputError(f"a sequential test {reason}.", key)
    with under("sequential"):
        given = _check(content.pop("sequential"), parameters)
        settings = _settings(given)
    problem = read_problem(document._replace(content=content), parameters)
    check_observations(problem, "a sequential test")
    _check_known(problem, parameters)
    design = _design(given.get("design"), problem, "null_hypothesis" in content)
    notes = list(problem.notes)
    if not problem.priors_assumed:
        notes.append("The priors play no part in a sequential test.")
    if {"alpha", "beta"} & (given.keys() - settings.keys()):
        notes.append("'alpha' and 'beta' are set aside, since the bounds are given.")
    if "scores" in content:
        notes.append(ON_SCORES)
    problem = replace(problem, null_hypothesis=problem.states[design[0]], notes=tuple(notes))
    return problem, SequentialPlan(given["test"], design, **settings)


def _settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of the plan that set its bounds."""
    test = given["test"]
    for other, keys in _OWN_KEYS.items():
        for key in keys:
            if other != test and key in given:
                hint = f"{test} takes {listed(_OWN_KEYS[test])}."
                raise InputError(f"this is a key of {other}, and {hint}", key)
    settings = {key: given[key] for key in _OWN_KEYS[test] if key in given}
    return _of_sprt(settings) if test == "sprt" else _of_cusum(settings)


def _of_sprt(settings: dict[str, Any]) -> dict[str, Any]:
    if (most := settings.get("max_samples", 1)) < 1:
        raise InputError(f"{most} is too few. Give 1 or more.", "max_samples")
    if isinstance(bounds := settings.get("bounds"), list):
        if not (len(bounds) == 2 and bounds[0] < 0 < bounds[1]):
            hint = "They bound the sum of log ratios, which starts at 0."
            raise InputError(f"give one below 0 and one above, as in [-3, 4.5]. {hint}", "bounds")
        return {"bounds": tuple(bounds), "max_samples": settings.get("max_samples")}
    if missing := [key for key in ("alpha", "beta") if key not in settings]:
        hint = "Give the false alarm 'alpha' and the miss 'beta', or 'bounds: [LOW, HIGH]'."
        raise InputError(f"the key '{missing[0]}' is missing. {hint}")
    check_error_rates(settings["alpha"], settings["beta"])
    return settings


def _of_cusum(settings: dict[str, Any]) -> dict[str, Any]:
    if len(settings) != 1:
        choices = "'arl', the mean run to a false alarm, or the 'threshold' on the sum"
        raise InputError(f"give {choices}{', not both' if settings else ''}.")
    if (arl := settings.get("arl", 2)) <= 1:
        hint = "Give the mean number of samples to a false alarm, above 1."
        raise InputError(f"{in_full(arl)} cannot be an average run length. {hint}", "arl")
    if (threshold := settings.get("threshold", 1)) <= 0:
        message = f"the sum starts at 0, which reaches {in_full(threshold)}."
        raise InputError(f"{message} Give a threshold above 0.", "threshold")
    return settings


def _check_known(problem: Problem, parameters: Scope) -> None:
    """A parameter that the rule sees is held over the run too, unless it is drawn each time."""
    assert problem.observation_model
    for name in known_names(problem.observation_model.distributions[0]):
        if parameters.unknown[name].get("per", "").lower() != "sample":
            message = f"{quoted(name)} would keep one value through a sequential test's run."
            hint = "Fix it, or draw it with 'per: sample'."
            raise InputError(f"{message} {hint}", "parameters", name)


def _design(names: list[str] | None, problem: Problem, has_null: bool) -> tuple[int, int]:
    states = problem.states
    if names is None:
        if len(states) != 2:
            found = f"there are {len(states):,} states ({listed(states)})."
            hint = "Name the two whose ratio is summed, as 'design: [NULL, ALTERNATIVE]'."
            raise InputError(f"{found} {hint}", "sequential")
        return problem.null, 1 - problem.null
    with under("sequential", "design"):
        if len(names) != 2 or names[0] == names[1]:
            raise InputError("name two different states: the null, then the alternative.")
        null, alternative = (index_of(name, states, "a state") for name in names)
        if has_null and null != problem.null:
            stated = quoted(problem.null_hypothesis)
            raise InputError(f"its first state is the null, but 'null_hypothesis' is {stated}.")
    return null, alternative
