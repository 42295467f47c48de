"""`decide` with a sequential test."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hyptest_cli.data import observations

SHIFT = "signals: {steady: 0, shifted: 1}\nnoise: {gaussian: {sd: 1}}\n"  # log_lr is y − 1/2
CUSUM = SHIFT + "sequential: {test: cusum, threshold: 2}"
COINS = "likelihoods: {good: {bernoulli: {p: 0.1}}, bad: {bernoulli: {p: 0.3}}}\n"


@pytest.fixture
def decide(hyptest):
    def call(spec, values, *flags):
        text = "\n".join(values.split()) + "\n"
        return hyptest("decide", "p.yaml", "--json", *flags, files={"p.yaml": spec}, stdin=text)

    return call


def results(done):
    return [(row["log_lr"], row["decision"]) for row in done.records]


def test_a_cusum_is_floored_and_starts_again(decide):
    expected = [(0, None), (1, None), (2.5, "shifted"), (0.5, None)]
    assert results(decide(CUSUM, "-1 1.5 2 1")) == expected


def test_an_sprt_decides_both_ways_and_at_its_last_sample(decide):
    spec = SHIFT + "sequential: {test: sprt, bounds: [-1, 2], max_samples: 2}"
    expected = [(-1, "steady"), (2, "shifted"), (1, None), (None, None), (0.5, "shifted")]
    assert results(decide(spec, "-0.5 2.5 1.5 NA 0 1 0")) == [*expected, (0.5, None), (0, "steady")]


def test_the_design_sets_the_direction(decide):
    spec = "signals: {a: 0, b: 5, c: 1}\nnoise: {gaussian: {sd: 1}}\n"
    done = decide(spec + "sequential: {test: cusum, threshold: 2, design: [c, a]}", "-0.5 -1")
    assert results(done) == [(1, None), (2.5, "a")]


def test_exit_code_stops_at_the_first_alarm_whatever_follows(decide):
    done = decide(CUSUM, "1.5 NA 2 9 nonsense", "--exit-code")
    assert (done.status, results(done)) == (1, [(1, None), (None, None), (2.5, "shifted")])


@pytest.mark.parametrize(
    ("settings", "values", "status"),
    [
        ("test: cusum, threshold: 3", "0 0", 2),  # two defectives would give 2 log 3, under 3
        ("test: cusum, threshold: 3", "0 0 0", 0),
        ("test: sprt, bounds: [-0.1, 30]", "0 0", 0),
        ("test: sprt, bounds: [-30, 30], max_samples: 2", "0 1", 1),
    ],
)
def test_exit_code_does_not_pass_data_that_could_not_fail(decide, settings, values, status):
    assert decide(f"{COINS}sequential: {{{settings}}}", values, "--exit-code").status == status


def test_the_rows_above_a_bad_one_are_answered_once(decide):
    done = decide(CUSUM, "1 1 1 x 1")
    assert done.status == 2 and "line 4" in done.err
    assert [json.loads(line)["log_lr"] for line in done.out.splitlines()] == [0.5, 1, 1.5]


@pytest.mark.parametrize("flags", [["--exit-code"], ["--plot", "p.png"]])
def test_its_flags_need_a_sequential_test(decide, flags):
    done = decide(SHIFT, "1", *flags)
    assert done.status == 2 and f"{flags[0]}: this is for a sequential test" in done.err


VECTORS = """
signals: {a: [0, 0, 0], b: [0.3, 0.7, -0.2]}
noise: {gaussian: {covariance: [[1, 0.3, 0.1], [0.3, 2, 0.2], [0.1, 0.2, 0.7]]}}
"""
GAMMAS = "likelihoods: {a: {gamma: {shape: 2, scale: 1}}, b: {gamma: {shape: 3, scale: 0.9}}}\n"


@pytest.mark.parametrize(
    ("model", "width", "slack"), [(SHIFT, 1, 0), (GAMMAS, 1, 0), (VECTORS, 3, 1e-13)]
)
def test_blocks_of_any_size_give_the_same_rows(decide, monkeypatch, model, width, slack):
    """A product of matrices is rounded in an order that depends on their size."""
    y = np.random.default_rng(3).exponential(size=(300, width))
    spec = model + "sequential: {test: sprt, bounds: [-3, 3]}"
    values = " ".join(",".join(map(str, row)) for row in y)
    whole_sums, whole_decisions = zip(*results(decide(spec, values)))
    assert len(whole_sums) == 300
    for cells in (1, 50):
        monkeypatch.setattr(observations, "_MOST_CELLS", cells)
        sums, decisions = zip(*results(decide(spec, values)))
        assert decisions == whole_decisions
        assert sums == pytest.approx(whole_sums, rel=0, abs=slack)


@pytest.mark.parametrize("repeats", [1, 1000])
def test_the_plot_marks_the_decisions(decide, repeats):
    spec = SHIFT + "sequential: {test: sprt, bounds: [-1, 2]}"
    assert decide(spec, "-3 1 9 " * repeats, "--plot", "p.svg").status == 0
    assert all(f"decided {name}" in Path("p.svg").read_text() for name in ("steady", "shifted"))


def test_an_open_pipe_is_answered_at_once_and_plotted_at_ctrl_c(tmp_path):
    (spec := tmp_path / "p.yaml").write_text(CUSUM)
    plot = tmp_path / "p.svg"
    with subprocess.Popen(
        [sys.executable, "-m", "hyptest_cli", "decide", spec, "--get", "log_lr", "--plot", plot],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        for value, expected in ((1.5, 1), (2, 2.5)):
            print(value, file=child.stdin, flush=True)
            assert float(child.stdout.readline()) == expected
        child.send_signal(signal.SIGINT)
        assert child.wait() == 130
    assert "decided shifted" in plot.read_text()


def test_sprt_sets_the_specs_test_aside(hyptest):
    rates = "--alpha", "0.05", "--beta", "0.05"
    found = hyptest("sprt", "p", *rates, "--json", files={"p": CUSUM}, stdin="3\n3\n").record
    assert (found["n"], found["decision"]) == (2, "shifted")
    assert "'sequential' is set aside" in found["notes"][0]
