"""Random problems, degenerate ones included, through every command and format.

Each must give an answer that a simulation or an identity confirms, or a clear refusal. Then one
problem of each kind of model, under each criterion and in each command, where none may be refused.
"""

import json
import re
from functools import partial
from itertools import product

import numpy as np
import pytest
from scipy.stats import binomtest

from hyptest_cli.decision.analysis import sampled_frontier
from hyptest_cli.decision.criteria import sampled as sampled_search
from hyptest_cli.decision.models.drawn import sampled as drawn
from hyptest_cli.decision.models.importance import model as importance
from hyptest_cli.report.records import json_text
from tests.distributions.random_distributions import random_distributions
from tests.seeds import seeds

READABLE = ["table", "markdown", "latex"]
FORMATS = [*READABLE, "csv", "json"]


def _table(rng, size=None):
    counts = rng.integers(0, 4, size or 3)
    return {"counts": counts + np.eye(len(counts), dtype=int)[rng.integers(len(counts))]}


def _signals(rng, states, dimensions):
    scale = 10.0 ** rng.choice([0, 0, 0, -150, 150, -7])
    offset = rng.choice([0, 0, 1e9]) * (scale == 1)
    points = rng.integers(-3, 4, (states, dimensions) if dimensions else states) * scale + offset
    noises = [
        {"gaussian": {"sd": scale}},
        {"gaussian": {"sd": scale * rng.choice([0.05, 3])}},
        {"laplace": {"scale": scale}},
        {"uniform": {"low": 0, "high": scale * rng.choice([0.5, 4])}},
        {"exponential": {"mean": scale}},
        {"cauchy": {"scale": scale}},
    ]
    return {"signals": points, "noise": noises[rng.integers(2 if dimensions > 1 else 6)]}


def _gaussian(rng, dimensions):
    root = rng.integers(-1, 2, (dimensions, dimensions))
    covariance = root @ root.T + np.eye(dimensions)
    return {"gaussian": {"mean": rng.integers(-2, 3, dimensions), "covariance": covariance}}


def _source(rng, states):
    kind, size = rng.integers(8), int(rng.integers(1, 5))
    if kind == 0:
        return {"priors": np.ones(states) / states}
    if kind in (1, 2):
        return _signals(rng, states, rng.choice([0, 0, 0, 1, 2, 3]))
    if kind == 3:
        distributions = [_table(rng, size) for _ in range(states)]
    elif kind == 4:
        distributions = [_gaussian(rng, min(size, 3)) for _ in range(states)]
    elif kind == 5:
        second = (
            random_distributions(rng, states)[0]
            if size < 3
            else [_table(rng) for _ in range(states)]
        )
        distributions = [{"independent": {"u": _table(rng), "v": dist}} for dist in second]
    else:
        distributions = random_distributions(rng, states)[0]
    if rng.random() < 0.1:
        distributions[-1] = distributions[0]
    return {"likelihoods": {f"H{k}": dist for k, dist in enumerate(distributions)}}


def random_problem(seed):
    rng = np.random.default_rng(seed)
    states = int(rng.choice([1, 2, 2, 2, 2, 3, 4]))
    spec = _source(rng, states)
    if "priors" not in spec and rng.random() < 0.35:
        spec["samples"] = rng.choice([2, 5, 30])
    if rng.random() < 0.6:
        weights = rng.integers(0, 4, states) + np.eye(states)[rng.integers(states)]
        spec["priors"] = weights / weights.sum()
    if grouped := (states > 2 and rng.random() < 0.5):
        names, split = [f"H{k}" for k in range(states)], rng.integers(1, states)
        spec["hypotheses"] = {"no": names[:split], "yes": names[split:]}
    if rng.random() < 0.4:
        unit = 10.0 ** rng.choice([0, 0, -150, 150])
        spec[rng.choice(["costs", "gains"])] = (
            rng.integers(-1, 6, (rng.integers(1, 5), states)) * unit
        )
    criteria = ["bayes", "bayes", "map", "ml", "minimax", *["np"] * 2 * (states == 2 or grouped)]
    spec["criterion"] = rng.choice(criteria)
    if spec["criterion"] == "np":
        spec["alpha"] = rng.choice([0.5, 0.05, 1e-4, 1e-30])
    if spec["criterion"] in ("np", "minimax") and states == 2 and rng.random() < 0.2:
        spec["deterministic"] = True
    else:
        spec["ties"] = rng.choice(["first", "last", "split"])
    return json_text({str(key): value for key, value in spec.items()})


def answered(done):
    """Whether a command gave an answer. If not, it refused in one line."""
    assert not re.search(r"\bnan\b", done.out + done.err, re.IGNORECASE)
    assert done.status == 0 or (done.status in (2, 3) and done.err.count("\n") == 1), done.err
    return done.status == 0


@pytest.mark.parametrize("seed", seeds(40))
def test_every_command_answers_or_refuses(hyptest, seed):
    spec = random_problem(seed)
    style = FORMATS[seed % len(FORMATS)]

    def command(*words, **more):
        return hyptest(*words, files={"p.yaml": spec}, **more)

    if not answered(done := command("solve", "p.yaml", "--json")):
        assert re.search("a decision for each|two decisions|accuracy|within|narrow", done.err)
        return
    found, size = (
        done.record,
        np.abs(json.loads(spec).get("costs", json.loads(spec).get("gains", 1))).max(),
    )
    slack = size * (0.03 if "sampled" in str(found["notes"]) else 2e-4)
    columns = np.array([list(row.values()) for row in found["confusion"].values()]).sum(axis=0)
    np.testing.assert_allclose(columns, 1, atol=0.03 if found["std_error"] else 2e-4)
    assert found["optimal_risk"] <= min(found["risk"], found["risk_without_data"]) + slack
    if found["alpha"]:
        error = (found["std_errors"] or {}).get("max_false_alarm", 0)
        assert found["max_false_alarm"] <= found["alpha"] + 4 * error
    working = ["--explain"] if style in READABLE else []
    assert answered(command("solve", "p.yaml", "--format", style, *working))
    assert command("simulate", "p.yaml", "--trials", "20000", "--json").record["agrees"]
    if found["samples"]:
        draws = command("simulate", "p.yaml", "--trials", "20", "--emit").out
        assert answered(command("decide", "p.yaml", "--format", style, "--seed", "1", stdin=draws))
        answered(command("sprt", "p.yaml", "--alpha", "0.1", "--beta", "0.1", stdin=draws))
    kind = ["roc", "risk", "tradeoff"][seed // 3 % 3]
    if answered(done := command("curve", kind, "p.yaml", "--json")) and kind == "roc":
        x, y = np.array([list(point.values())[:2] for point in done.record["points"]]).T
        assert (x[0], y[0], x[-1], y[-1]) == pytest.approx((0, 0, 1, 1))
        assert min(np.diff(x).min(), np.diff(y).min()) >= -1e-12
        assert done.record["auc"] == pytest.approx(np.trapezoid(y, x), abs=1e-3)
    elif done.status == 0 and len(found["states"]) == 2:
        assert (
            found["optimal_risk"] - slack
            <= done.record["minimax_risk"]
            <= found["max_risk"] + slack
        )


UNKNOWNS = [
    {"table": {"0.5": 0.5, "2": 0.5}},
    {"table": {"0.5": 0.5, "2": 0.5}, "known": True},
    {"uniform": {"low": 0.5, "high": 1.5}, "per": "sample"},
    {"between": [0.5, 2]},
]
STATISTICS = ["max(y)", "-mean(y)", "sum(y > 1)", "cell - kth(window, 2)"]
SEQUENTIAL = [
    {"test": "sprt", "alpha": 0.05, "beta": 0.1, "bounds": "wald"},
    {"test": "sprt", "bounds": [-2, 3], "max_samples": 5},
    {"test": "cusum", "arl": 50},
]
CONSTELLATIONS = [{"psk": 2}, {"pam": 4}, {"qam": 4}]
STRUCTURES = ["unknown", "statistic", "sequential", "constellation", "features"]


def structured_problem(seed):
    """Each of `STRUCTURES` in turn, and each of its forms, on a random family and criterion."""
    rng = np.random.default_rng(seed)
    turn, place = divmod(seed, len(STRUCTURES))
    kind = STRUCTURES[place]
    spec = {"parameters": {"d": 2, "u": 1}, "notes": ["50% of $x_1 | {y}"]}
    spec["plot"] = {"title": "$", "xlim": [0, None]}
    if kind == "constellation":
        spec["constellation"] = CONSTELLATIONS[turn % len(CONSTELLATIONS)]
        return json_text(spec | {"noise": {"gaussian": {"sd": "1 / d"}}})
    family, more = [("gaussian", {"sd": 1}), ("poisson", {}), ("exponential", {})][rng.integers(3)]
    models = [{family: {"mean": mean, **more}} for mean in (1, "1 + d * u")]
    if kind == "sequential":
        spec["sequential"] = SEQUENTIAL[turn % len(SEQUENTIAL)]
    else:
        spec |= rng.choice([{"criterion": "minimax"}, {"alpha": 0.05}])
    if kind == "unknown":
        spec["parameters"]["u"] = UNKNOWNS[turn % len(UNKNOWNS)]
    if kind == "statistic":
        spec["statistic"] = STATISTICS[turn % len(STATISTICS)]
        window = {"repeat": 2, **models[0]}
        models = [{"independent": {"cell": cell, "window": window}} for cell in models]
    if kind == "features":
        spec["features"] = ["in phase", "y1"]
        models = [{"gaussian": {"mean": [mean, 1], "sd": 1}} for mean in (0, "d")]
    return json_text(spec | {"likelihoods": dict(zip(["a_b%", "$x|y&"], models))})


@pytest.mark.parametrize("seed", seeds(20))
def test_a_structured_problem_is_confirmed_and_written_in_any_format(hyptest, seed):
    spec = structured_problem(seed)
    style = ["--format", FORMATS[(seed + seed // len(STRUCTURES)) % len(FORMATS)]]

    def command(*words, **more):
        return hyptest(*words, "p.yaml", files={"p.yaml": spec}, **more)

    assert command("simulate", "--trials", "4000", "--json").record["agrees"]
    assert answered(command("solve", "--explain", "--format", READABLE[seed % 3]))
    assert answered(command("sweep", "p.yaml", "--vary", "d=1.5", "--get", "parameters.d", *style))
    rows = command("simulate", "--trials", "20", "--emit").out
    assert answered(command("decide", "--seed", "1", *style, stdin=rows))
    evaluated = command("evaluate", "--label", "state", *style, stdin=rows)
    assert answered(evaluated) == ("sequential" not in spec)


@pytest.mark.parametrize(
    "line",
    [
        "ttest --xbar 5 --sd 0.1 --xbar2 1e-300 --sd2 1",
        "ttest --xbar 0 --sd 1e300 --xbar2 1e-9 --sd2 1 --equal-var",
        "ztest --xbar 1e300 --sigma 1 --xbar2 1e-9 --sigma2 1",
        "ztest --xbar 1 --sigma 1 --xbar2 1e-9 --sigma2 1e300",
    ],
)
def test_a_ratio_of_means_past_the_floats_is_refused(hyptest, line):
    done = hyptest(*line.split(), "--n", 2, "--n2", 20, "--compare", "ratio")
    assert not answered(done)
    assert "too near 0" in done.err


def _pair(null, alternative, more=""):
    return f"likelihoods: {{H0: {null}, H1: {alternative}}}\n{more}"


def _trio(first, second, alternative, more=""):
    """Two null states, so that every criterion and curve applies."""
    return (
        f"likelihoods: {{a: {first}, b: {second}, c: {alternative}}}\n"
        f"hypotheses: {{H0: [a, b], H1: [c]}}\n{more}"
    )


def _normal(mean, sd=1):
    return f"{{gaussian: {{mean: {mean}, sd: {sd}}}}}"


def _laplace(location):
    return f"{{laplace: {{location: {location}, scale: 1}}}}"


def _poisson(mean):
    return f"{{poisson: {{mean: {mean}}}}}"


def _features(x, y):
    return f"{{independent: {{x: {x}, y: {y}}}}}"


def _blend(one, other):
    return f"{{mixture: [{{weight: 0.7, {one[1:]}, {{weight: 0.3, {other[1:]}]}}"


# Each kind of model, with a strength d that is 2 unless it is varied; and its unknown parameter u.
KINDS = {
    "table": _trio("{counts: [7, 2, 1]}", "{counts: [5, 4, 1]}", "{counts: [1, 2, 3 * d]}"),
    "one number": _trio(_normal(0), _laplace(0), _normal("d")),
    "one count": _pair(_poisson(2), _poisson("2 + d")),
    "sufficient statistic": _pair(_normal(0), _normal(0, "1 + d / 2"), "samples: 4"),
    "convolved": _pair(_laplace(0), _normal("d / 2"), "samples: 3"),
    "two Gaussians": _pair(_normal([0, 0, 0]), _normal("[d, 0, 0]", [1, 2, 1])),
    "the plane": _trio(_normal([0, 0]), _normal([0, 1]), _normal("[d, 0]")),
    "the plane, two covariances": _trio(_normal([0, 0]), _normal([0, 1], 2), _normal("[d, 0]")),
    "several counts": _trio(
        *(_features(_poisson(x), _poisson(y)) for x, y in [(1, 2), (2, 1), ("2 + d", 2)])
    ),
    "sampled Gaussians": _trio(_normal(0), _normal(0, 1.5), _normal("d / 2", 1.5), "samples: 4"),
    "sampled features": _trio(_laplace(0), _laplace(-1), _laplace("d / 2"), "samples: 3"),
    "sampled mixture": _pair(_normal([0] * 3), _blend(_normal("[d, 0, 0]"), _normal([0, 2, 1], 2))),
    "sampled pool": _pair(
        _normal([0, 0]), _blend(_normal("[d, 0]"), _normal([0, 1])), "samples: 2"
    ),
    "drawn": (_pair(_normal(0), _normal("d * u")), "{uniform: {low: 0.5, high: 1.5}}"),
    "drawn for each sample": (
        _pair(_poisson(2), _poisson("2 + d * u"), "samples: 2"),
        "{exponential: {mean: 1}, per: sample}",
    ),
    "drawn and known": (
        _pair(_normal(0), _normal("d * u")),
        "{table: {1: 0.5, 2: 0.5}, known: true}",
    ),
    "drawn and sampled": (
        _pair(_normal([0, 0]), _normal("[d * u, u * u]")),
        "{uniform: {low: 0.5, high: 1.5}}",
    ),
    "between": (_pair(_normal(0), _normal("d * u")), "{between: [0.8, 1.5]}"),
    "statistic": _pair(_normal(0), _normal("d / 2"), "samples: 3\nstatistic: max(y)"),
}
CRITERIA = {"bayes": "criterion: bayes", "minimax": "criterion: minimax", "np": "alpha: 0.05"}


@pytest.fixture
def on_kind(hyptest, monkeypatch):
    """Runs a command on one of `KINDS`, with few draws where it is sampled."""
    for module, name, value in [
        (importance, "_BUDGET", 2e7),
        (importance, "_SET_BUDGET", 2e7),
        (importance, "_POOL_SIZE", 2**11),
        (importance, "_LEAST_POOL", 2**10),
        (drawn, "_BUDGET", 1e6),
        (sampled_search, "_DRAWS_PER_STATE", 2**12),
        (sampled_frontier, "_DRAWS", 2**16),
        (sampled_frontier, "_MOST_RUNGS", 1),
    ]:
        monkeypatch.setattr(module, name, value)

    def run(kind, criterion, *words, **more):
        model, *unknown = KINDS[kind] if isinstance(KINDS[kind], tuple) else [KINDS[kind]]
        parameters = ", u: ".join(["d: 2", *unknown])
        spec = f"{model}\nparameters: {{{parameters}}}\n{CRITERIA[criterion]}"
        done = hyptest(*words, "p.yaml", files={"p.yaml": spec}, **more)
        assert done.status == 0, done.err
        return done

    return run


# A range has no average, so it has no Bayes rule.
@pytest.mark.parametrize(
    ("kind", "criterion"),
    [cell for cell in product(KINDS, CRITERIA) if cell != ("between", "bayes")],
)
def test_every_criterion_answers_on_every_kind_of_model(on_kind, kind, criterion):
    """`simulate` confirms the figures, and `decide` that it applies the same rule to raw rows."""
    command = partial(on_kind, kind, criterion)
    found = command("solve", "--json").record
    errors = found["std_errors"] or {}
    assert errors or "sampled" not in kind
    assert command("simulate", "--trials", "4000", "--json").record["agrees"]
    if criterion == "np":
        allowed = 4 * errors.get("max_false_alarm", 0) + 1e-5
        assert found["max_false_alarm"] == pytest.approx(0.05, abs=allowed)
    if criterion == "minimax":  # the Bayes risk at the least favorable priors bounds it from below
        priors, risks = found["least_favorable_priors"], found["conditional_risks"]
        least = sum(priors[state] * risk for state, risk in risks.items())
        assert found["max_risk"] == pytest.approx(least, abs=6 * errors.get("max_risk", 0) + 1e-4)
    rows = command("simulate", "--trials", "500", "--emit").out
    decided = command("decide", "--json", "--seed", "1", stdin=rows).records
    wrong = [(row["state"] in ("c", "H1")) != (row["decision"] == "H1") for row in decided]
    assert binomtest(sum(wrong), 500, found["p_error"]).pvalue > 1e-5


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_can_be_explored(on_kind, kind):
    """`find` undoes `sweep`, and the curves pass through what `solve` and `sweep` give."""
    number = list(KINDS).index(kind)
    criterion = "np" if kind == "between" else list(CRITERIA)[number % 3]
    command = partial(on_kind, kind, criterion)
    field = {"bayes": "risk", "minimax": "max_risk", "np": "p_miss"}[criterion]
    swept = command("sweep", "--vary", "d=1.8,2", "--json").records
    assert swept[0][field] > swept[1][field] * 0.98
    slack = 0.1 if swept[1].get("std_error") else 1e-3
    target = f"{field}={swept[1][field]}"
    found = command("find", "--vary", "d=1.5:2.5", "--target", target, "--json").record
    assert found[field] == pytest.approx(swept[1][field], rel=slack, abs=0)
    points = command("curve", "roc", "--json").record["points"]
    x, y = np.array([[point["p_false_alarm"], point["p_detection"]] for point in points]).T
    best = np.interp(swept[1]["p_false_alarm"], x, y)
    assert swept[1]["p_detection"] <= best * (1 + slack)
    if "hypotheses" not in str(KINDS[kind]):
        assert swept[1]["p_detection"] >= best * (1 - slack)
    curve = command("curve", ["risk", "tradeoff"][number % 2], "--json").record
    assert swept[1]["optimal_risk"] * (1 - slack) <= curve["minimax_risk"]
    assert curve["minimax_risk"] <= swept[1]["max_risk"] * (1 + slack)
