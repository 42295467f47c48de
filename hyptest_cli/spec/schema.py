"""The keys of a decision problem, and the form of each one's value.

The same schemas check a spec and generate its JSON Schema. A family's keys are not listed here:
they are read from the keyword arguments of its class.
"""

from collections.abc import Callable
from functools import cache
from inspect import signature
from typing import Any

from pydantic_core import core_schema as cs

from hyptest_cli.decision.criteria import CRITERIA
from hyptest_cli.decision.problem import MOST_FRACTIONS
from hyptest_cli.distributions.families import ALIASES, FAMILIES, family
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.spec.plot import PLOT
from hyptest_cli.spec.validation import (
    DIALECT,
    FLOAT,
    LABEL,
    NUMBER,
    SWITCH,
    WHOLE,
    Schema,
    choice,
    closed,
    either,
    many,
    matrix,
    named,
    validator,
)

SOURCES = ("likelihoods", "signals", "scores", "weighted_costs")  # a problem has one at most
TABLES = ("table", "counts")
MODELS = (*TABLES, *FAMILIES, *ALIASES, "mixture", "independent")

_MATRIX = matrix(NUMBER, MOST_FRACTIONS)
_SHARES = either(items=many(NUMBER), mapping=named(NUMBER))
_POINT = either(text=NUMBER, items=many(NUMBER))
_COSTS = either(
    items=_MATRIX, mapping=named(either(text=LABEL, items=many(NUMBER), mapping=named(NUMBER)))
)
_LABELS = either(text=LABEL, items=many(LABEL))

# Each key of a problem, with its description in the JSON Schema.
KEYS = {
    "name": "The title of the report.",
    "parameters": "Named numbers. One that is not known has a distribution, or a range.",
    "likelihoods": "A model for each state; a matrix, outcomes by states; or the path of a CSV.",
    "signals": "A number or vector for each state, to which the noise is added.",
    "constellation": "Gray-labelled signals with a mean energy of 1: psk, qam or pam, and a size.",
    "noise": "The model of the noise. Its location defaults to 0.",
    "scores": "A file of classifier scores with their true labels.",
    "weighted_costs": "The matrix G itself, decisions by outcomes.",
    "features": "The names of a vector's components, by which their columns are found.",
    "notes": "Sentences that the reports repeat.",
    "priors": "The probability of each state.",
    "hypotheses": "The states that make up each hypothesis.",
    "null_hypothesis": "Which hypothesis is the null. Default: the first.",
    "costs": "The cost of each decision in each state or hypothesis.",
    "gains": "The same as costs, with the opposite sign.",
    "samples": "How many independent observations the rule sees.",
    "statistic": "An expression in the observation. The rule is then one threshold on it.",
    "sequential": "A test that takes observations until it can stop: an SPRT or a CUSUM.",
    "criterion": "What the rule is to be best at.",
    "alpha": "The false-alarm limit of neyman-pearson.",
    "ties": "Which of equally good decisions to take.",
    "deterministic": "Allow no coin under minimax or neyman-pearson.",
    "observed": "An observation to judge.",
    "true_priors": "Other priors under which to judge the rule.",
    "rule": "Your own rule, to judge beside the optimum.",
    "plot": "The title, axis labels, limits and size of the spec's figures.",
    "delimiter": "The column separator of the spec's data file.",
    "decimal": "The decimal mark of the spec's data file.",
    "encoding": "The encoding of the spec's data file.",
    "header": "Whether the first row of the spec's data file names the columns.",
    "missing": "The texts that mean a missing value in the spec's data file.",
}

# Beside the family of a drawn parameter, and in place of it.
DRAWING = {"per": choice("observation", "sample"), "known": SWITCH}
RANGE = many(NUMBER)

# A user's own `rule`, when it is given by thresholds.
THRESHOLDS = closed(
    {
        "thresholds": either(text=NUMBER, items=cs.list_schema(NUMBER)),
        "decide": _LABELS,
        "statistic": choice("y", "mean", "sum", "log_lr", "score"),
    },
    required=["thresholds", "decide"],
)

_SEQUENTIAL_KEYS = {
    "test": (choice("sprt", "cusum"), "Wald's test between two states, or Page's for a change."),
    "design": (many(LABEL), "The null and the alternative, whose ratio is summed."),
    "alpha": (FLOAT, "The false alarm of an sprt."),
    "beta": (FLOAT, "The miss of an sprt."),
    "bounds": (either(text=choice("wald"), items=many(FLOAT)), "Wald's, or your own two."),
    "max_samples": (WHOLE, "At this many, the sign of an sprt's sum decides."),
    "arl": (FLOAT, "A cusum's mean run to a false alarm."),
    "threshold": (FLOAT, "The sum at which a cusum alarms."),
}
SEQUENTIAL = closed(
    {key: schema for key, (schema, _) in _SEQUENTIAL_KEYS.items()},
    required=["test"],
    descriptions={key: words for key, (_, words) in _SEQUENTIAL_KEYS.items()},
)


def problem_schema(model: Schema, unknown: Schema) -> Schema:
    """The schema of a whole problem, given those of a model and of an unknown parameter.

    Solving accepts any model here and checks each one later, so that it imports only the families
    that the spec names.
    """
    fields = {
        "name": LABEL,
        "parameters": named(either(text=NUMBER, mapping=unknown)),
        "likelihoods": either(text=LABEL, items=_MATRIX, mapping=named(model)),
        "signals": either(items=many(_POINT), mapping=named(_POINT)),
        "constellation": closed(dict.fromkeys(["psk", "qam", "pam"], WHOLE)),
        "noise": model,
        "scores": closed(
            dict.fromkeys(["file", "label", "score", "higher"], LABEL), ["file", "label", "score"]
        ),
        "weighted_costs": _MATRIX,
        "features": many(LABEL),
        "notes": _LABELS,
        "priors": _SHARES,
        "hypotheses": named(_LABELS),
        "null_hypothesis": LABEL,
        "costs": _COSTS,
        "gains": _COSTS,
        "samples": WHOLE,
        "statistic": LABEL,
        "sequential": SEQUENTIAL,
        "criterion": choice(*CRITERIA, np="neyman-pearson"),
        "alpha": FLOAT,
        "ties": choice("first", "last", "split"),
        "deterministic": SWITCH,
        "observed": cs.any_schema(),
        "true_priors": _SHARES,
        "rule": named(cs.any_schema()),
        "plot": PLOT,
        **DIALECT,
    }
    return closed(fields, descriptions=KEYS)


@cache
def family_keys(name: str) -> dict[str, bool]:
    """A family's keys, and whether each must be given."""
    keys = signature(family(name)).parameters
    return {key: parameter.default is parameter.empty for key, parameter in keys.items()}


def family_schema(name: str) -> Schema:
    """The schema of a table or of a family's parameters.

    The location is never required here, because noise may omit it.
    """
    if name in TABLES:
        return _SHARES
    if family(name) is Gaussian:  # which also has a vector form
        points = dict.fromkeys(["mean", "sd", "variance"], _POINT)
        return closed(points | {"covariance": matrix(FLOAT, MOST_FRACTIONS)})
    keys, location = family_keys(name), family(name).location_key
    required = [key for key, needed in keys.items() if needed and key != location]
    return closed(dict.fromkeys(keys, NUMBER), required)


@cache
def family_validator(name: str) -> Callable[..., Any]:
    return validator(family_schema(name))


check_problem = validator(problem_schema(cs.any_schema(), cs.any_schema()))
check_number = validator(NUMBER)
check_whole = validator(WHOLE)
check_point = validator(_POINT)
