"""`simulate` on a sequential test."""

import csv
import io

import pytest

from hyptest_cli.decision.sequential import runs, simulation
from hyptest_cli.decision.sequential.solution import SequentialSolution

SHIFT = "signals: {steady: 0, shifted: 1}\nnoise: {gaussian: {sd: 1}}\n"
SPRT = "sequential: {test: sprt, alpha: 0.05, beta: 0.2, bounds: wald, max_samples: 20}"
LOTS = "likelihoods: {good: {bernoulli: {p: 0.1}}, bad: {bernoulli: {p: 0.3}}}\n" + SPRT
CUSUM = SHIFT + "sequential: {test: cusum, threshold: 4}"
DRAWN = """
parameters: {a: {exponential: {mean: 3}, per: sample}}
likelihoods: {noise: {chi2: {df: 2}}, target: {chi2: {df: 2, noncentrality: a}}}
"""
TABLES = """
likelihoods: {a: {table: {x: 0.7, y: 0.3, z: 0}}, b: {table: {z: 0.1, y: 0.5, x: 0.4}}}
"""


@pytest.fixture
def simulate(hyptest):
    return lambda spec, *flags: hyptest("simulate", "-", *flags, stdin=spec)


def test_the_counts_meet_known_figures(simulate):
    found = simulate(LOTS, "--json").record
    assert found["agrees"] and found["trials_by_state"] == {"good": 50_000, "bad": 50_000}
    assert found["p_false_alarm"] == pytest.approx(0.1066861766056, abs=0.005)
    assert found["p_miss"] == pytest.approx(0.17795478622586, abs=0.006)
    assert found["expected_samples"] == pytest.approx({"good": 11.4088, "bad": 12.5607}, abs=0.1)


@pytest.mark.parametrize("spec", [CUSUM, DRAWN + SPRT, TABLES + SPRT])
def test_runs_agree_with_the_solution(simulate, spec):
    assert "They agree" in simulate(spec, "--trials", "1000").out


def test_emitted_runs_are_the_counted_ones_and_decide_ends_each(simulate, hyptest, monkeypatch):
    monkeypatch.setattr(runs, "_BATCH_VALUES", 100)  # so that runs span batches
    found = simulate(CUSUM, "--trials", "7", "--json").record
    emitted = simulate(CUSUM, "--trials", "7", "--emit").out
    decided = hyptest("decide", "p", files={"p": CUSUM}, stdin=emitted).out
    for state, count in {"steady": 4, "shifted": 3}.items():
        own = [
            row["decision"] for row in csv.DictReader(io.StringIO(decided)) if row["state"] == state
        ]
        assert own.count("shifted") == count and own[-1] == "shifted"
        assert found["expected_samples"][state] == len(own) / count


@pytest.mark.parametrize(
    ("field", "wrong", "words"),
    [
        ("expected_samples", {"good": 11.41, "bad": 13.2}, "The mean run in state bad"),
        ("expected_samples", {"good": 11.41, "bad": 1.5}, "were stopped"),
        (
            "confusion",
            {"good": {"good": 0.95, "bad": 0.18}, "bad": {"good": 0.05, "bad": 0.82}},
            "decided bad in state good",
        ),
    ],
)
def test_a_wrong_solution_is_caught(simulate, monkeypatch, field, wrong, words):
    monkeypatch.setattr(SequentialSolution, field, wrong)
    found = simulate(LOTS, "--trials", "10000", "--json").record
    assert not found["agrees"] and words in " ".join(found["notes"])


def test_runs_that_are_too_long_are_left_out(simulate):
    found = simulate(
        SHIFT + "sequential: {test: cusum, arl: 1e10}", "--json", "--trials", "100"
    ).record
    assert found["agrees"] and found["trials_by_state"] == {"steady": 0, "shifted": 50}
    assert found["expected_samples"]["steady"] is None
    assert "The runs in steady are too long" in found["notes"][-1]


def test_the_limit_cuts_the_trials_short_or_refuses(simulate, monkeypatch):
    monkeypatch.setattr(simulation, "MAX_DRAWS", 40_000)
    found = simulate(CUSUM, "--trials", "200", "--json").record
    assert found["trials_by_state"] == {"steady": 20_000 // 336, "shifted": 100}
    monkeypatch.setattr(simulation, "MAX_DRAWS", 100)
    done = simulate(CUSUM, "--trials", "200")
    assert done.status == 2 and "too long" in done.err
