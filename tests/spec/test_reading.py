"""Specs as people type and save them, and the errors that wrong ones get."""

import json
import math
from fractions import Fraction

import pytest

from hyptest_cli.spec.numbers import evaluate

TABLE = "likelihoods: [[0.9, 0.2], [0.1, 0.8]]\n"
SHIFT = "signals: {a: 0, b: 1}\nnoise: {gaussian: {sd: 1}}\n"
CLEAN = "name: Café\npriors: {sain: 0.7, né: 0.3}\nsignals:\n  sain: -1\n  né: 1\n" + (
    "noise: {gaussian: {sd: 0.8}}\ncriterion: bayes\n"
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("010", Fraction(10)),
        ("1e-6", Fraction(1, 10**6)),
        ("12.5 %", Fraction(1, 8)),
        ("−.5", Fraction(-1, 2)),
        ("1 - 1/3", Fraction(2, 3)),
        ("-2^2 + 2**3^0", Fraction(-2)),
        ("from_db(2 * lambda)", Fraction(100)),
        ("cos(pi) * sqrt(2)", -math.sqrt(2)),
    ],
)
def test_numbers(text, value):
    found = evaluate(text, {"lambda": Fraction(10)})
    assert (found, type(found)) == (value, type(value))


def test_a_label_is_its_text(hyptest):
    spec = (
        "likelihoods: {null: {counts: {no: 010, 01: 1, 1: 1}}, on: {counts: {no: 1, 01: 9, 1: 2}}}"
    )
    record = hyptest("solve", "-", "--json", stdin=spec).record
    assert (record["states"], record["rule"]["outcomes"]) == (["null", "on"], ["no", "01", "1"])
    assert record["risk_fraction"] == "1/8"


@pytest.mark.parametrize(
    ("saved", "flags"),
    [
        (CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), []),
        (CLEAN.replace("\n", "\r").encode(), []),
        (CLEAN.replace("\n", "\t # a remark\n\n").encode(), []),
        (CLEAN.replace("-1", "−1").replace("bayes", "Bayes").encode(), []),
        (CLEAN.replace(" ", "\xa0").encode(), []),
        (f"---\n{CLEAN}---\n".encode(), []),
        (CLEAN.encode("cp1252"), ["--encoding", "cp1252"]),
        (CLEAN.encode("utf-16"), []),
    ],
)
def test_an_untidy_spec_gives_the_clean_result(hyptest, saved, flags):
    clean = hyptest("solve", "-", "--json", stdin=CLEAN).record
    assert hyptest("solve", "-", "--json", *flags, stdin=saved).record == clean


ALIASES = "a0: &a0 [1, 1, 1, 1]\n" + "".join(
    f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 12)
)


@pytest.mark.parametrize(
    ("spec", "causes"),
    [
        ("", ["empty"]),
        ("just words", ["no spec"]),
        (CLEAN.encode("cp1252"), ["--encoding"]),
        (CLEAN.encode("utf-16-le"), ["--encoding"]),
        ("signals:\n\ta: 1", ["line 2", "tabs"]),
        ("priors: [.5, .5]\n" + TABLE + "priors: [1, 0]", ["p.yaml, line 3", "repeated", "line 1"]),
        (TABLE + "priros: [.9, .1]", ["line 2", "Did you mean 'priors'"]),
        (TABLE + "priors: [.9, .2]", ["sum to 1.1"]),
        (TABLE + "priors:\n  - 1.1\n  - -0.1", ["line 4", "negative"]),
        (TABLE + "priors: [0, 7, 0, 3]", ["4 values for 2 states"]),
        (TABLE + "costs: {x: {H0: 1}, y: [0, 1]}", ["costs.x", "'H1' is missing"]),
        (TABLE + "costs: [[0, 1]]\ngains: [[0, 1]]", ["Keep one"]),
        (TABLE + "criterion: np", ["'alpha'"]),
        (TABLE + "alpha: 5", ["5%"]),
        (TABLE + "samples: 2.5", ["whole"]),
        (TABLE + "observed: 2", ["not an outcome"]),
        (TABLE + "hypotheses: {x: [H0]}", ["'H1' is in no hypothesis"]),
        ("likelihoods: [[0.9, 0.1], [0.2, 0.8]]", ["transposed"]),
        ("likelihoods: {a: {table: [9, 1]}, b: {table: [2, 8]}}", ["sum to 10", "counts"]),
        ("likelihoods: {a: {table: {yes: 1}}, b: {table: {yse: 1}}}", ["'yse'"]),
        ("likelihoods: {a: {poisson: {mean: 1}}, b: {gaussian: {mean: 0, sd: 1}}}", ["same kind"]),
        ("likelihoods: absent.csv", ["absent.csv", "cannot read"]),
        (SHIFT.replace("gaussian", "gausian"), ["Did you mean 'gaussian'"]),
        (SHIFT.replace("sd: 1", "sd: -1"), ["line 2", "noise.gaussian.sd", "-1"]),
        (SHIFT.replace("sd: 1", "sd:1"), ["space after the colon"]),
        (SHIFT.replace("sd: 1", "sigma: 1"), ["Did you mean 'sd'"]),
        (SHIFT + "costs: {a: {go: 1, stay: 0}, b: {go: 0, stay: 1}}", ["transposed"]),
        (SHIFT + "costs: {miss: 10, false_alarm: 1}", ["its cost in each state"]),
        (SHIFT.replace("sd: 1", "sd: 0,8"), ["decimal mark"]),
        (SHIFT.replace("b: 1", "b:1"), ["space after the colon"]),
        ("priors: {a: 0,5, b: 0,5}", ["decimal mark"]),
        (
            "name: é\nweighted_costs: [[1, 2], [0,5, -1,5]]",
            ["line 2", "[0,5, -1,5]", "decimal mark"],
        ),
        ("priors: " + "[" * 2000, ["limit", "32"]),
        (SHIFT.replace("b: 1", "b: \"__import__('os')\""), ["__import__", "not a number"]),
        (SHIFT.replace("b: 1", "b: 9^9^9^9"), ["too large"]),
        (SHIFT.replace("b: 1", "b: 1e999999999"), ["range of floats"]),
        (SHIFT.replace("b: 1", "b: " + "1+" * 400 + "1"), ["at most 300"]),
        (SHIFT + "parameters: {x: y, y: x}", ["circle"]),
        (SHIFT + "samples: 3\nrule: {thresholds: [0], decide: [a, b]}", ["'statistic'"]),
        (SHIFT + "samples: 1e13", ["limit"]),
        ("name: !!python/object/apply:os.getpid []", ["no tag"]),
        ("a: " + "[" * 5000, ["nesting"]),
        ("a: " + "[" * 40 + "]" * 40, ["limit of 32"]),
        (f"signals: {[[0] * 10_001]}\nnoise: {{laplace: {{scale: 1}}}}", ["limit of 10,000"]),
        (f"priors: {[0] * 500_001}", ["limit of 500,000"]),
        (f"likelihoods:\n  - {[0] * 2000}\n  - [not read", ["line 2", "2,000 states"]),
        (ALIASES, ["aliases expand"]),
        (f"signals: {list(range(1025))}\nnoise: {{gaussian: {{sd: 1}}}}", ["limit of 1,024"]),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_an_error_names_its_cause(hyptest, spec, causes):
    done = hyptest("solve", "p.yaml", files={"p.yaml": spec})
    assert (done.status, done.out) == (2, "")
    assert [cause for cause in causes if cause not in done.err] == [], done.err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--priors 0.5,0.6", "--priors: the probabilities sum to 1.1"),
        ("--set x=1", "no parameter 'x'"),
        (
            "--criterion minmax",
            "--criterion: 'minmax' is not a choice here. Did you mean 'minimax'",
        ),
        ("--json --format csv", "--format csv and --json"),
    ],
)
def test_an_error_names_its_flag(hyptest, flags, cause):
    done = hyptest("solve", "-", *flags.split(), stdin=TABLE)
    assert done.status == 2
    assert cause in done.err


@pytest.mark.parametrize("priors", ["ill=.01,well=.99", ".99,.01"])
def test_a_flag_leaves_the_states_their_names(hyptest, priors):
    spec = "priors: {well: .5, ill: .5}\nlikelihoods: [[.95, .1], [.05, .9]]\n"
    spec += "costs: {go: {well: 0, ill: 100}, treat: {well: 5, ill: 10}}"
    assert hyptest("solve", "-", "--priors", priors, "--json", stdin=spec).record["risk"] == 0.4375


@pytest.mark.parametrize("rows", ["x,0.9,0.2\nz,0.1,0.8", "x,90%,1/5\nz,10%,4/5"])
def test_a_small_file_of_likelihoods_is_exact(hyptest, rows):
    done = hyptest(
        "solve", "-", "--json", stdin="likelihoods: t.csv", files={"t.csv": f"y,a,b\n{rows}"}
    )
    assert done.record["risk_fraction"] == "3/20"


def test_json_as_programs_write_it(hyptest):
    spec = json.dumps({"name": "\U0001f600", "alpha": None, "likelihoods": [[1, 0], [0, 1]]})
    assert hyptest("solve", "-", "--json", stdin=spec).record["name"] == "\U0001f600"


def test_a_parameter_is_set_in_the_documents_that_have_it(hyptest):
    spec = f"{TABLE}---\n{TABLE}parameters: {{p: 0.5}}\npriors: [p, 1 - p]"
    assert hyptest("solve", "-", "--set", "p=1", "--get", "risk", stdin=spec).out == "0.15\n0.0\n"
