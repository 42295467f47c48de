"""`hyptest sprt`."""

import math
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest

LOTS = "likelihoods: {good: {bernoulli: {p: 0.01}}, bad: {bernoulli: {p: 0.06}}}\n"
COIN = "likelihoods: {low: {table: {t: 0.75, h: 0.25}}, high: {table: {t: 0.25, h: 0.75}}}\n"
BOXES = "likelihoods: {a: {uniform: {low: 0, high: 2}}, b: {uniform: {low: 1, high: 3}}}"


@pytest.fixture
def sprt(hyptest):
    def call(spec, values, *flags, alpha="0.05", beta="0.1"):
        arguments = "sprt", "p.yaml", "--alpha", alpha, "--beta", beta, *flags
        return hyptest(*arguments, files={"p.yaml": spec}, stdin="".join(f"{y}\n" for y in values))

    return call


def test_a_worked_example(sprt):
    record = sprt(LOTS, [0, 1, 0, 0, 1, 0, 0], "--json").record
    assert (record["decision"], record["n"]) == ("bad", 5)
    found = [record[name] for name in ("log_lr", "log_lr_low", "log_lr_high")]
    ratios = [36 * Fraction(94, 99) ** 3, Fraction(10, 95), 18]
    assert found == pytest.approx(list(map(math.log, ratios)), rel=1e-12, abs=0)


@pytest.mark.parametrize("seed", range(10))
def test_it_stops_where_exact_arithmetic_does(sprt, seed):
    """The ratio lands exactly on the bounds, 81 and 1/81."""
    flips, ratio, n = np.random.default_rng(seed).choice(["h", "t"], 300), Fraction(1), 0
    while Fraction(1, 81) < ratio < 81:
        ratio, n = ratio * (3 if flips[n] == "h" else Fraction(1, 3)), n + 1
    record = sprt(COIN, flips, "--json", alpha="1/82", beta="1/82").record
    assert (record["decision"], record["n"]) == ("high" if ratio > 1 else "low", n)


def test_the_sum_runs_on_across_blocks(sprt):
    spec = "{signals: {a: [0, 0], b: [0.01, 0]}, noise: {gaussian: {sd: 1}}}"
    record = sprt(spec, ["0.01,7"] * 70_000, "--json").record
    assert (record["decision"], record["n"]) == ("b", math.ceil(math.log(18) / 5e-5))


def test_data_that_run_out_give_no_decision(sprt):
    record = sprt(LOTS, [0, "NA", 1], "--json").record
    assert (record["decision"], record["n"], record["n_missing"]) == (None, 2, 1)
    assert "No decision after 2 observations." in sprt(LOTS, [0, 1]).out


def test_nothing_after_the_decision_counts(sprt):
    record = sprt(LOTS, [1, "", 1, "NA", 7, "junk"], "--json").record
    assert (record["decision"], record["n"], record["n_missing"]) == ("bad", 2, 1)


def test_an_observation_that_rules_a_state_out_decides(sprt):
    assert sprt(BOXES, [1.5, 0.5], "--get", "decision", "--get", "log_lr").out == "a\t-inf\n"


def test_the_null_sets_the_direction_and_the_exit_status(sprt):
    assert sprt(LOTS, [1, 1], "--exit-code").status == 1
    done = sprt(LOTS + "null_hypothesis: bad", [1, 1], "--exit-code", "--json")
    assert done.status == 0 and done.record["decision"] == "bad" and done.record["log_lr"] < 0


def test_a_fixed_size_design_in_the_spec_is_set_aside(sprt):
    record = sprt(LOTS + "samples: 50\nalpha: 0.5\nobserved: {sum: 3}", [1, 1], "--json").record
    assert (record["n"], record["alpha"]) == (2, 0.05) and "samples" in record["notes"][0]


@pytest.mark.parametrize(
    ("spec", "values", "rates", "words"),
    [
        (LOTS, [0, 2], {}, "line 2: '2' is impossible"),
        (LOTS, [], {}, "no data"),
        (LOTS, [0], {"alpha": "0"}, "--alpha"),
        (LOTS, [0], {"alpha": "low"}, "--alpha"),
        (LOTS, [0], {"beta": "0.95"}, "--beta"),
        ("{signals: [0, 1, 2], noise: {gaussian: {sd: 1}}}", [0], {}, "two states"),
        ("costs: [[0, 1], [1, 0]]", [0], {}, "likelihoods"),
    ],
)
def test_refusals(sprt, spec, values, rates, words):
    done = sprt(spec, values, **rates)
    assert done.status == 2 and words in done.err


def test_it_does_not_wait_for_the_end_of_a_pipe(tmp_path):
    (spec := tmp_path / "p.yaml").write_text(LOTS)
    command = [sys.executable, "-m", "hyptest_cli", "sprt", spec, "--alpha", "5%", "--beta", "0.1"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        print("1\n1", file=child.stdin, flush=True)
        assert "Decide bad after 2 observations." in child.stdout.read()
    assert child.returncode == 0
