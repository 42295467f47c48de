"""The key `sequential` in `solve`, `sweep`, `find` and Python.

The expected values are from closed forms and quadrature outside this package.
"""

import csv
import io
from pathlib import Path

import pytest

import hyptest_cli
from hyptest_cli.result import look_up

SHIFT = "signals: {steady: 0, shifted: 1}\nnoise: {gaussian: {sd: 1}}\n"
JUDGED = "parameters: {mu: 0.5, h: 4}\n" + SHIFT.replace("1}", "1, actual: mu}", 1)
LOTS = "likelihoods: {good: {bernoulli: {p: 0.1}}, bad: {bernoulli: {p: 0.3}}}\n"
WAITS = "likelihoods: {usual: {exponential: {mean: 1}}, slow: {exponential: {mean: 2}}}\n"
RATES = "test: sprt, alpha: 0.01, beta: 0.05"
LOT_RATES = "test: sprt, alpha: 0.05, beta: 0.2, bounds: wald"
DESIGN = "design: [steady, shifted]"
CUSUM = "test: cusum, threshold: 4"


def spec(model, settings):
    return f"{model}sequential: {{{settings}}}\n"


def runs(**means):
    return {f"expected_samples.{state}": mean for state, mean in means.items()}


KNOWN = {
    "Wald's bounds": (
        spec(JUDGED, f"{RATES}, bounds: wald, {DESIGN}"),
        {"p_false_alarm": 0.0057327536302575, "p_miss": 0.028133263859682}
        | {"confusion.shifted.actual": 0.40992800313708}
        | runs(steady=7.3077884572365, shifted=10.052643473453, actual=18.578757421051),
        1e-7,
    ),
    "attained rates": (
        spec(SHIFT, RATES),
        {"p_false_alarm": 0.01, "p_miss": 0.05, "p_detection": 0.95, "fixed_samples": 16}
        | {"log_lr_low": -2.4069524274403, "log_lr_high": 3.9747274053228},
        1e-6,
    ),
    "the second state as the null": (
        spec(SHIFT + "null_hypothesis: shifted\n", f"{RATES}, bounds: wald"),
        {"p_false_alarm": 0.0057327536302575, "confusion.shifted.steady": 0.028133263859682}
        | runs(shifted=7.3077884572365),
        1e-7,
    ),
    "lots": (
        spec(LOTS, LOT_RATES),
        {"p_false_alarm": 0.035633054996253, "p_miss": 0.17533655878039}
        | runs(good=13.201293005352, bad=15.132705595475),
        1e-7,
    ),
    "lots, cut off": (
        spec(LOTS, f"{LOT_RATES}, max_samples: 20"),
        {"p_false_alarm": 0.1066861766056, "p_miss": 0.17795478622586}
        | runs(good=11.408841908006, bad=12.560669626484),
        1e-7,
    ),
    "cusum": (spec(SHIFT, CUSUM), runs(steady=335.36757762722, shifted=8.3832021297499), 1e-7),
    "a small shift and a long run": (
        spec(SHIFT.replace("shifted: 1", "shifted: 0.2"), "test: cusum, threshold: 8"),
        runs(steady=187690.55863308, shifted=361.67352288545),
        1e-7,
    ),
    "arl": (spec(SHIFT, "test: cusum, arl: 10^3"), {"log_lr_high": 5.0707038561126}, 1e-7),
    "waiting times": (spec(WAITS, CUSUM), runs(usual=681.97994136138, slow=13.766867903001), 2e-4),
}


@pytest.mark.parametrize(("text", "expected", "tolerance"), KNOWN.values(), ids=KNOWN)
def test_known_answers(hyptest, text, expected, tolerance):
    record = hyptest("solve", "-", "--json", stdin=text).record
    found = {path: look_up(record, path) for path in expected}
    assert found == pytest.approx(expected, rel=tolerance, abs=0)


def test_the_report_sets_the_expected_samples_beside_a_fixed_tests(hyptest):
    lines = hyptest("solve", "-", stdin=spec(SHIFT, RATES)).out.splitlines()
    lines = [" ".join(line.split()) for line in lines]
    assert "Decide shifted when the sum reaches 3.9747." in lines
    assert "A fixed test needs 16 to do as well." in lines


def test_python_gives_the_same_record(hyptest):
    text = spec(SHIFT, CUSUM)
    record = hyptest("solve", "p.yaml", "--json", files={"p.yaml": text}).record
    assert hyptest_cli.solve("p.yaml") == [record]
    assert record["confusion"] is record["p_miss"] is record["fixed_samples"] is None
    (longer,) = hyptest_cli.solve("p.yaml", sequential={"test": "cusum", "arl": 1000})
    assert longer["expected_samples"]["steady"] == pytest.approx(1000)


def test_python_sweeps_and_decides(tmp_path):
    (path := tmp_path / "p.yaml").write_text(spec(JUDGED, f"{CUSUM}, {DESIGN}"))
    (row,) = hyptest_cli.sweep(path, {"mu": [1]}, fields="expected_samples.actual")
    assert row == {"expected_samples.actual": pytest.approx(8.3832021297499)}
    rows = hyptest_cli.decide(path, {"y": [3.5, 1.5]})
    assert [(row["log_lr"], row["decision"]) for row in rows] == [(3, None), (4, "shifted")]


def test_a_null_leaves_the_key_out(hyptest):
    assert "risk" in hyptest("solve", "-", "--json", stdin=SHIFT + "sequential: null").record


def test_what_plays_no_part_gets_a_note(hyptest):
    text = spec(SHIFT + "priors: [0.9, 0.1]\nsamples: 1\n", f"{RATES}, bounds: [-2, 3]")
    record = hyptest("solve", "-", "--json", stdin=text).record
    assert (record["alpha"], record["log_lr_low"], record["log_lr_high"]) == (None, -2, 3)
    assert "priors play no part" in record["notes"][0] and "set aside" in record["notes"][1]


@pytest.mark.parametrize("settings", [RATES, CUSUM])
def test_the_plot_shows_runs_in_each_state(hyptest, settings):
    done = hyptest("solve", "-", "--plot", "p.svg", stdin=spec(JUDGED, f"{settings}, {DESIGN}"))
    assert done.status == 0 and "actual: mean" in Path("p.svg").read_text()


def test_a_sweep_gives_the_operating_characteristic(hyptest):
    text = spec(JUDGED, f"{RATES}, bounds: wald, {DESIGN}")
    sweep = "sweep", "-", "--vary", "mu=0,0.5,1"
    rows = list(csv.DictReader(io.StringIO(hyptest(*sweep, stdin=text).out)))
    accepted = [float(row["confusion.steady.actual"]) for row in rows]
    assert accepted == pytest.approx([0.99426724637, 0.59007199686, 0.02813326386])
    assert float(rows[1]["expected_samples.actual"]) == pytest.approx(18.578757421051)
    table = hyptest(*sweep, "--format", "table", "--plot", "p.svg", stdin=text).out
    assert ["0.5", "0.5901", "18.58"] in map(str.split, table.splitlines())


def test_a_sweep_gives_the_run_length_against_the_shift(hyptest):
    text = spec(JUDGED, f"{CUSUM}, {DESIGN}")
    table = hyptest("sweep", "-", "--vary", "mu=0,1", "--format", "table", stdin=text).out
    assert [line.split()[:2] for line in table.splitlines()[6:8]] == [
        ["0", "335.4"],
        ["1", "8.383"],
    ]


@pytest.mark.parametrize(
    ("model", "target", "tolerance"),
    [(SHIFT, "steady=335.36757762722", 1e-7), (WAITS, "usual=681.97994136138", 2e-4)],
)
def test_find(hyptest, model, target, tolerance):
    text = spec("parameters: {h: 1}\n" + model, "test: cusum, threshold: h")
    flags = "--vary", "h=1:6", "--target", f"expected_samples.{target}", "--get", "found.h"
    assert float(hyptest("find", "-", *flags, stdin=text).out) == pytest.approx(4, rel=tolerance)


def unknown(value):
    return f"parameters: {{a: {value}}}\n" + SHIFT.replace("shifted: 1", "shifted: a")


@pytest.mark.parametrize(
    ("model", "settings", "words"),
    [
        (SHIFT, "arl: 100", "line 3: sequential: the key 'test' is missing"),
        (SHIFT, "test: sprt, alpha: 0.1", "the key 'beta' is missing"),
        (SHIFT, "test: sprt, alpha: 0.95, beta: 0.01", "sequential.alpha: alpha is the chance"),
        (SHIFT, "test: sprt, alpha: 0.2, beta: 0.8", "not the power"),
        (SHIFT, "test: sprt, bounds: [0.05, 20]", "sequential.bounds: give one below 0"),
        (SHIFT, "test: sprt, bounds: [-1]", "sequential.bounds: give one below 0"),
        (SHIFT, f"{RATES}, max_samples: 0", "sequential.max_samples: 0 is too few"),
        (SHIFT, f"{RATES}, arl: 100", "sequential.arl: this is a key of cusum"),
        (SHIFT, f"{CUSUM}, max_samples: 9", "this is a key of sprt"),
        (SHIFT, f"{CUSUM}, arl: 100", "not both"),
        (SHIFT, "test: cusum", "give 'arl'"),
        (SHIFT, "test: cusum, arl: 0.001", "cannot be an average run length"),
        (SHIFT, "test: cusum, threshold: 0", "a threshold above 0"),
        (JUDGED, CUSUM, "there are 3 states"),
        (SHIFT, f"{CUSUM}, design: [steady, steady]", "two different states"),
        (SHIFT, f"{CUSUM}, design: [steady, shifed]", "Did you mean 'shifted'?"),
        (SHIFT + "null_hypothesis: shifted\n", f"{CUSUM}, {DESIGN}", "'null_hypothesis' is"),
        ("priors: [0.5, 0.5]\n", CUSUM, "needs observations"),
        (unknown("{between: [1, 2]}"), CUSUM, "parameters.a: a sequential test needs independent"),
        (unknown("{uniform: {low: 1, high: 2}}"), CUSUM, "'per: sample'"),
        (unknown("{uniform: {low: 1, high: 2}, known: true}"), CUSUM, "'per: sample'"),
        *(
            (f"{SHIFT}{line}\n", CUSUM, f"line 3: {line.split(':')[0]}: a sequential test")
            for line in (
                *("samples: 5", "statistic: y", "criterion: minimax", "alpha: 0.1", "observed: 1"),
                *("costs: [[0, 1], [2, 0]]", "hypotheses: {a: steady, b: shifted}", "ties: last"),
                "rule: {thresholds: 1, decide: [steady, shifted]}",
            )
        ),
    ],
)
def test_refusals(hyptest, model, settings, words):
    done = hyptest("solve", "-", stdin=spec(model, settings))
    assert done.status == 2 and words in done.err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve p --alpha 0.1", "--alpha: a sequential test has its own"),
        ("decide p --criterion ml", "--criterion: a sequential test"),
        ("simulate p --samples 3", "--samples: a sequential test"),
        ("sweep p --vary alpha=0.1,0.2", "make it a parameter"),
        ("curve roc p", "does not take a sequential test"),
        ("evaluate p - --label state", "does not take a sequential test"),
    ],
)
def test_flags_and_commands_that_do_not_fit(hyptest, line, words):
    done = hyptest(*line.split(), files={"p": spec(SHIFT, RATES)})
    assert done.status == 2 and words in done.err
