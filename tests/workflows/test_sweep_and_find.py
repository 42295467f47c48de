import csv
import io
import math
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from hyptest_cli.numerics.search.first_crossing import least_whole
from hyptest_cli.spec.value_lists import read_values

BPSK = """
parameters: {db: 6}
signals: [-1, 1]
noise: {gaussian: {variance: 1 / (2 * from_db(db))}}
"""
SHIFT = "parameters: {d: 0.5}\nsignals: [0, d]\nnoise: {gaussian: {sd: 1}}\nalpha: 1e-6"
PULSES = """
parameters: {db: 0, pulses: 10}
likelihoods:
  noise: {chi2: {df: 2 * pulses}}
  target: {chi2: {df: 2 * pulses, noncentrality: 2 * pulses * from_db(db)}}
alpha: 1e-8
"""


def near(value, rel=1e-9):
    return pytest.approx(float(value), rel=rel, abs=0)


def find(hyptest, spec, vary, target, *flags):
    return hyptest("find", "-", "--vary", vary, "--target", target, "--json", *flags, stdin=spec)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1, 2,5", "1 2 5"),
        ("0:0.3:0.1", "0 0.1 0.2 0.3"),
        ("0:10:4", "0 4 8"),
        ("3:1", "3 2 1"),
        ("3:1:-2,-7", "3 1 -7"),
        ("1e-8:1e-2:x1000", "1e-8 1e-5 1e-2"),
        ("8:1:x2", "8 4 2 1"),
        ("2:2:5", "2"),
    ],
)
def test_values_are_exact(text, values):
    assert read_values(text) == [Fraction(value) for value in values.split()]


def test_a_sweep_is_csv_when_piped(hyptest):
    rows = list(
        csv.DictReader(io.StringIO(hyptest("sweep", "-", "--vary", "db=0:20:4", stdin=BPSK).out))
    )
    assert [next(iter(row.items())) for row in rows] == [("db", str(db)) for db in range(0, 21, 4)]
    for row in rows:
        assert float(row["p_error"]) == near(mp.erfc(mp.sqrt(10 ** (int(row["db"]) / 10))) / 2)


def test_a_grid_varies_the_last_name_fastest(hyptest):
    flags = "--vary", "samples=1,16", "--vary", "alpha=0.01,0.1", "--json"
    rows = hyptest("sweep", "-", *flags, stdin=SHIFT).records
    assert [(r["samples"], r["alpha"]) for r in rows] == [
        (1, 0.01),
        (1, 0.1),
        (16, 0.01),
        (16, 0.1),
    ]
    for row in rows:
        expected = stats.norm.sf(stats.norm.isf(row["alpha"]) - row["samples"] ** 0.5 / 2)
        assert row["p_detection"] == near(expected)


def test_a_test_spec_varies_its_own_keys(hyptest):
    spec = "{test: ztest, xbar: 1, sigma: 2, n: 4}"
    done = hyptest("sweep", "-", "--vary", "n=4,16", "--get", "n", "--get", "statistic", stdin=spec)
    assert [list(map(float, line.split())) for line in done.out.splitlines()] == [[4, 1], [16, 2]]
    found = find(hyptest, spec, "n=2:1000", "p_value=0.05").record
    assert found["found"] == {"n": math.ceil((2 * 1.959964) ** 2)}


def test_an_error_names_its_point_and_keeps_the_rows_before(hyptest):
    done = hyptest("sweep", "-", "--vary", "samples=2,1,0", "--get", "samples", stdin=SHIFT)
    assert (done.status, done.out.split()) == (2, ["2", "1"])
    assert "samples = 0" in done.err


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ("dB=1", "Did you mean 'db'"),
        ("db", "NAME=VALUE"),
        ("db=1:2:0", "never reaches"),
        ("db=0:2:x2", "never reaches"),
        ("db=1,,2", "no list or range"),
        ("db=0:1:1e-300", "limit of 100,000"),
        ("db=1e-300:1e300:x1.000001", "limit of 100,000"),
    ],
)
def test_bad_values(hyptest, vary, cause):
    done = hyptest("sweep", "-", "--vary", vary, stdin=BPSK)
    assert (done.status, done.out) == (2, "")
    assert cause in done.err


def test_the_snr_for_a_detection(hyptest):
    found = find(hyptest, PULSES, "db=-10:20", "p_detection=0.9").record
    assert found["found"]["db"] == near(6.09696494327902)


def test_a_target_far_in_the_tail(hyptest):
    found = find(hyptest, BPSK, "db=0:40", "p_error=1.04424379188e-45").record
    assert found["found"]["db"] == near(20)


@pytest.mark.parametrize(("risk", "span"), [(0.3, "-5:5"), (0.4999, "-5:5.37")])
def test_the_lowest_of_two_values(hyptest, risk, span):
    found = find(hyptest, SHIFT, f"d={span}", f"risk={risk}", "--criterion", "bayes").record
    assert found["found"]["d"] == near(2 * stats.norm.ppf(risk), 1e-8)


def test_the_start_of_a_plateau(hyptest):
    spec = "parameters: {d: 0}\nsignals: [0, d]\nnoise: {uniform: {low: 0, high: 1}}\nalpha: 0.1"
    assert find(hyptest, spec, "d=0:7", "p_detection=1").record["found"]["d"] == near(0.9)


def test_an_end_that_the_spec_refuses(hyptest):
    spec = "parameters: {sd: 1}\nsignals: [-1, 1]\nnoise: {gaussian: {sd: sd}}"
    found = find(hyptest, spec, "sd=0:3", "p_error=1e-6").record
    assert found["found"]["sd"] == near(1 / stats.norm.isf(1e-6))


@pytest.mark.parametrize(("span", "least"), [("1:10000", 146), ("1:1e12", 146), ("200:300", 200)])
def test_the_samples_needed(hyptest, span, least):
    assert find(hyptest, SHIFT, f"samples={span}", "p_detection=0.9").record["found"] == {
        "samples": least
    }


@pytest.mark.parametrize(
    ("p0", "p1", "power"), [(0.2, 0.5, 0.62), (0.2, 0.23, 0.9), (1e-3, 4e-3, 0.8)]
)
def test_the_least_n_where_detection_saws(hyptest, p0, p1, power):
    spec = f"likelihoods: {{a: {{bernoulli: {{p: {p0}}}}}, b: {{bernoulli: {{p: {p1}}}}}}}"
    flags = "--alpha", "0.05", "--deterministic"
    found = find(hyptest, spec, "samples=1:1e5", f"p_detection={power}", *flags).record
    n = range(1, 4000)
    powers = stats.binom.sf(stats.binom.isf(0.05, n, p0), n, p1)
    assert found["found"]["samples"] == n[(powers >= power).argmax()]


def test_the_least_n_for_a_field_that_nothing_bounds(hyptest):
    spec = "likelihoods: {a: {bernoulli: {p: 0.2}}, b: {bernoulli: {p: 0.3}}}"
    found = find(hyptest, spec, "samples=1:1e5", "p_miss=0.01").record
    n = np.arange(1, 1000)
    misses = stats.binom.cdf(np.floor(n * math.log(8 / 7) / math.log(12 / 7)), n, 0.3)
    assert found["found"]["samples"] == n[(misses <= 0.01).argmax()]


@pytest.mark.parametrize("period", [2, 7, 100, 3000])
def test_teeth_of_any_length(period):
    def f(n):
        return (n - 50_000) / 1e4 + 0.2 * (n % period) / period

    assert least_whole(f, 1, 10**9, False) == next(n for n in range(1, 10**5) if f(n) >= 0)


@pytest.mark.parametrize(
    ("vary", "target", "cause"),
    [
        ("samples=1:10", "p_detection=0.9", "p_detection does not meet 0.9"),
        ("d=0:1", "p_detection=0.9", "Widen"),
        ("d=0:1", "p_detect=0.9", "Did you mean 'p_detection'"),
        ("d=0:1", "confusion=0.9", "not one number"),
        ("d=0:1:2", "risk=0.9", "LOW:HIGH"),
    ],
)
def test_bad_targets(hyptest, vary, target, cause):
    done = find(hyptest, SHIFT, vary, target)
    assert done.status == 2
    assert cause in done.err


def test_a_jump_over_the_target_does_not_meet_it(hyptest):
    spec = "likelihoods: [[0.9, 0.2], [0.1, 0.8]]\ndeterministic: true"
    done = find(hyptest, spec, "alpha=0.01:0.5", "p_detection=0.5")
    assert done.status == 2
    assert "jumps past that value at alpha = 0.1" in done.err


def test_a_point_without_the_field_is_passed_over(hyptest):
    spec = "{parameters: {d: 1}, signals: [0, d], noise: {gaussian: {sd: 1}}}"
    swept = hyptest("sweep", "-", "--vary", "d=-1:1", "--get", "thresholds.0", stdin=spec)
    assert swept.out == "-0.5\n\n0.5\n"
    assert find(hyptest, spec, "d=0:5", "thresholds.0=0.01").record["found"]["d"] == near(0.02)
    assert "has no value" in find(hyptest, spec, "d=0:5", "std_error=0.1").err


def test_a_key_that_a_test_leaves_at_its_default_can_vary(hyptest):
    spec = "{test: ztest, xbar: 1, sigma: 1, n: 4}"
    rows = hyptest("sweep", "-", "--vary", "mu0=0,0.5", "--json", stdin=spec).records
    assert [row["p_value"] for row in rows] == [near(2 * stats.norm.sf(z)) for z in (2, 1)]


def test_a_range_may_start_at_an_n_too_small_to_test(hyptest):
    done = find(hyptest, "{test: power ttest, effect_size: 0.5}", "n=1:99", "power=0.8")
    assert done.record["found"] == {"n": 34}  # R's power.t.test gives 33.37


def test_find_refuses_a_second_name(hyptest):
    done = find(hyptest, PULSES, "db=0:9", "p_detection=0.9", "--vary", "pulses=1:9")
    assert done.status == 2 and "--set" in done.err


def test_varying_alpha_does_not_overrule_the_criterion_flag(hyptest):
    done = hyptest("sweep", "-", "--vary", "alpha=0.1", "--criterion", "minimax", stdin=BPSK)
    assert done.status == 2 and "no false-alarm limit" in done.err


@pytest.mark.parametrize(
    "command",
    ["sweep --vary samples=1,2", "curve roc", "simulate --trials 9", "decide p.yaml data.csv"],
)
def test_an_observation_does_not_bar_more_samples(hyptest, command):
    files = {"p.yaml": f"{BPSK}observed: 0.3", "data.csv": "1\n2\n"}
    words = command.split() + ["p.yaml"] * ("decide" not in command)
    assert hyptest(*words, "--samples", 2, files=files).status == 0


def test_a_sampled_figure_is_shown_with_its_error(hyptest):
    spec = "signals: [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]\nnoise: {gaussian: {sd: 1}}"
    assert "±" in hyptest("sweep", "-", "--vary", "samples=1", "--format", "table", stdin=spec).out
    found = hyptest("find", "-", "--vary", "samples=1:2", "--target", "p_error=0.9", stdin=spec)
    assert "±" in found.out.splitlines()[0]


def test_a_p_value_below_the_floats_is_not_shown_as_zero(hyptest):
    spec = "{test: ztest, xbar: 40, sigma: 1}"
    done = hyptest("sweep", "-", "--vary", "n=1", "--format", "table", stdin=spec)
    assert mp.nstr(2 * mp.ncdf(-40), 3) in done.out


def test_a_sweep_of_power_leads_with_what_was_solved_for(hyptest):
    spec = "{test: power ttest, power: 0.8}"
    done = hyptest("sweep", "-", "--vary", "effect_size=0.5", "--format", "table", stdin=spec)
    assert ["effect_size", "n", "power"] in map(str.split, done.out.splitlines())


def test_a_sweep_of_many_tests_names_each_group(hyptest):
    files = {"d.csv": "site,v\nnorth,1\nnorth,2\nsouth,3\nsouth,5\n"}
    spec = "{test: ttest, data: d.csv, column: v, by: site}"
    done = hyptest("sweep", "-", "--vary", "mu0=0", "--format", "table", stdin=spec, files=files)
    assert ["0", "south"] in [line.split()[:2] for line in done.out.splitlines()]


def test_a_sweep_reads_its_data_once(hyptest):
    files = {"p.yaml": "{test: ttest, data: '-'}"}
    done = hyptest("sweep", "p.yaml", "--vary", "mu0=0,1", "--json", files=files, stdin="1\n2\n4\n")
    expected = [stats.ttest_1samp([1, 2, 4], mu0).pvalue for mu0 in (0, 1)]
    assert [row["p_value"] for row in done.records] == pytest.approx(expected)


def test_the_optimal_risk_is_there_when_it_is_read(hyptest):
    done = hyptest("sweep", "-", "--vary", "d=2", "--get", "optimal_risk", stdin=SHIFT)
    assert float(done.out) == near(stats.norm.sf(1))
    found = find(hyptest, SHIFT, "d=0:9", "p_detection=0.5").record
    assert found["optimal_risk"] == near(stats.norm.sf(stats.norm.isf(1e-6) / 2))


BY = "test: ttest\ndata: d.csv\ncolumn: x\nby: g\n"
GROUP_A, GROUP_B = "a,1\na,4\na,9\n", "b,2\nb,2.5\nb,2.2\n"


def by_files(rows):
    return {"t.yaml": BY, "d.csv": f"g,x\n{rows}"}


def test_each_table_of_rows_has_its_header(hyptest):
    done = hyptest("solve", "t.yaml", "t.yaml", "--format=table", files=by_files(GROUP_A + GROUP_B))
    first, second = done.out.split("\n\n")
    assert "p_value" in first and first.strip() == second.strip()


@pytest.mark.parametrize("rows", [f"a,1\n{GROUP_B}", "a,1\n"])
def test_a_sweep_may_start_with_an_untested_group(hyptest, rows):
    done = hyptest("sweep", "t.yaml", "--vary=mu0=0,1", "--format=table", files=by_files(rows))
    assert done.status == 0 and "p_value" in done.out


def test_each_group_has_its_line(hyptest, monkeypatch):
    charts = []
    save = "hyptest_cli.report.sweep.save_charts"
    monkeypatch.setattr(save, lambda title, drawn, *rest: charts.extend(drawn))
    files = by_files(GROUP_A + GROUP_B)
    done = hyptest(
        "sweep", "t.yaml", "--vary=mu0=0:2", "--plot=p.png", "--format=json", files=files
    )
    assert [line.label for line in charts[0].series] == ["g = a", "g = b"]
    for line, rows in zip(charts[0].series, [done.records[::2], done.records[1::2]]):
        assert list(line.x) == [0, 1, 2]
        assert list(line.y) == [row["p_value"] for row in rows]


def test_a_table_keeps_the_rows_before_an_error(hyptest):
    done = hyptest("sweep", "-", "--vary=alpha=0.125,2", "--format=table", stdin=SHIFT)
    assert done.status == 2 and "At alpha = 2" in done.err
    assert "p_detection" in done.out and "0.125" in done.out


def test_find_takes_one_row(hyptest):
    command = ["find", "t.yaml", "--vary=mu0=-20:4", "--target=p_value=0.05", "--format=table"]
    several = hyptest(*command, files=by_files(GROUP_A + GROUP_B))
    assert several.status == 2 and "Remove 'by'" in several.err
    words = hyptest(*command, files=by_files(GROUP_A)).out.split()
    assert {"g", "a", "estimate", "4.667"} <= {*words} and "p_adjusted" not in words


@pytest.mark.parametrize("format", ["table", "json", "csv"])
@pytest.mark.parametrize(("observed", "is_noted"), [("0.3", True), ("{mean: 0.3}", False)])
def test_a_note_says_that_observed_is_left_out(hyptest, format, observed, is_noted):
    spec = f"{BPSK}observed: {observed}"
    done = hyptest("sweep", "-", "--vary=samples=1,2", "--format", format, stdin=spec)
    assert done.status == 0
    assert ("observed is left out" in done.out + done.err) == is_noted
