"""Several specs in one command, `find --over`, and `--get` with a format."""

import csv
import math
import shlex
from pathlib import Path
from statistics import NormalDist

import pytest

Z = NormalDist()
GAP = "parameters: {sd: 1}\nsignals: {x: 0, y: %s}\nnoise: {gaussian: {sd: sd}}\n"
TABLE = "likelihoods: {a: {table: {u: 0.9, v: 0.1}}, b: {table: {u: 0.3, v: 0.7}}}\n"
FILES = {
    "a.yaml": "name: near\n" + GAP % 2,
    "b.yaml": "name: far\n" + GAP % 6,
    "twin.yaml": "name: near\n" + GAP % 4,
    "two.yaml": GAP % 2 + "---\n" + GAP % 6,
    "t.yaml": TABLE,
    "tables.yaml": TABLE + "---\nlikelihoods: {c: {table: [0.7, 0.3]}, d: {table: [0.4, 0.6]}}",
    "np.yaml": GAP % 2 + "alpha: 0.05\nobserved: 1.5\n",
    "z.yaml": "{test: ztest, parameters: {sd: 1}, xbar: 1, n: 4, sigma: sd}",
    "pulses.yaml": """
parameters: {snr_db: 0, pulses: 1}
likelihoods:
  noise: {chi2: {df: 2 * pulses}}
  target: {chi2: {df: 2 * pulses, noncentrality: 2 * pulses * from_db(snr_db)}}
alpha: 1e-6
""",
}
FIND_SD = "--vary sd=0.1:2 --target p_error=0.1"


@pytest.fixture
def run(hyptest):
    return lambda line: hyptest(*shlex.split(line), files=FILES)


def rows(done):
    assert done.status == 0, done.err
    return list(csv.DictReader(done.out.splitlines()))


def sd_for(gap, samples=1):
    """At which the error is 0.1."""
    return gap * math.sqrt(samples) / 2 / Z.inv_cdf(0.9)


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("solve a.yaml b.yaml", "name confusion.x.y"),
        ("sweep a.yaml --vary sd=1,2", "sd p_error"),
        (f"find a.yaml {FIND_SD}", "found.sd p_miss"),
        (f"find a.yaml {FIND_SD} --over samples=1,2", "sd p_miss"),
        ("curve roc t.yaml", "eer auc"),
        ("curve risk t.yaml", "name prior"),
        ("simulate a.yaml --trials 100", "p_error risk"),
        ("decide a.yaml data.csv", "decision y"),
        ("evaluate a.yaml data.csv --label state", "n p_error"),
        ("sprt a.yaml data.csv --column y --alpha 0.2 --beta 0.2", "log_lr n"),
        ("ttest data.csv --column y", "p_value n"),
        ("ttest data.csv --column y --by state", "state df"),
        ("power ztest --effect-size 0.5 --n 20", "power n"),
        ("adjust data.csv --column p", "p_adjusted state"),
    ],
)
def test_get_picks_named_columns_in_every_format(run, line, fields):
    Path("data.csv").write_text("y,state,p\n0.1,x,0.1\n0.4,x,0.2\n2.5,y,0.3\n1.7,y,0.4\n")
    names = fields.split()
    line += "".join(f" --get {name}" for name in names)
    bare = [each.split("\t") for each in run(line).out.splitlines()]
    assert [list(row.items()) for row in rows(run(f"{line} --format csv"))] == [
        list(zip(names, values)) for values in bare
    ]
    assert [list(record) for record in run(f"{line} --json").records] == [names] * len(bare)
    header, _, *body = run(f"{line} --format table").out.splitlines()
    assert header.split() == names
    assert len(body) == len(bare) > 0


def test_a_chosen_column_keeps_a_tiny_p_value_and_writes_a_list_as_json(run):
    assert "e-350" in run("ztest --xbar 40 --sigma 1 --n 1 --get p_value --format table").out
    assert '["x", "y"]' in run("solve a.yaml --get states --format table").out


def test_two_formats_are_refused(run):
    assert "different output" in run("solve a.yaml --get risk --json --format csv").err


@pytest.mark.parametrize(
    ("specs", "names", "gaps"),
    [
        ("a.yaml b.yaml", ["near", "far"], [2, 6]),
        ("a.yaml twin.yaml", ["near (a.yaml)", "near (twin.yaml)"], [2, 4]),
        ("two.yaml a.yaml", ["two (1)", "two (2)", "near"], [2, 6, 2]),
    ],
)
def test_each_spec_has_rows_under_a_name_of_its_own(run, specs, names, gaps):
    swept = rows(run(f"sweep {specs} --vary sd=2"))
    assert list(swept[0])[:2] == ["name", "sd"]
    assert [float(row["p_error"]) for row in swept] == pytest.approx([Z.cdf(-g / 4) for g in gaps])
    found = run(f"find {specs} --vary sd=0.1:3 --target p_error=0.1 --json").records
    assert [row["sd"] for row in found] == pytest.approx(list(map(sd_for, gaps)))
    assert all(row["found"] == {"sd": row["sd"]} for row in found)
    assert [row["name"] for row in swept] == [row["name"] for row in found] == names


def test_the_points_of_several_curves_carry_their_names(run):
    curves = run("curve roc tables.yaml --json").records
    assert [each["name"] for each in curves] == ["tables (1)", "tables (2)"]
    assert [each["auc"] for each in curves] == pytest.approx([0.8, 0.65])
    points = [row["name"] for row in rows(run("curve roc tables.yaml"))]
    assert points == ["tables (1)"] * 3 + ["tables (2)"] * 3
    assert list(rows(run("curve tradeoff tables.yaml"))[0]) == [
        "name",
        *(f"risk_{s}" for s in "abcd"),
    ]


def test_specs_of_different_kinds_share_their_columns(run):
    bayes, limited, test = rows(run("sweep a.yaml np.yaml z.yaml --vary sd=1"))
    assert (bayes["observed.log_lr"], bayes["p_value"], test["risk"]) == ("", "", "")
    assert float(limited["observed.log_lr"]) == pytest.approx(1)
    assert float(test["p_value"]) == pytest.approx(2 * Z.cdf(-2))
    table = run("sweep a.yaml np.yaml --vary sd=1 --format table").out
    assert f"{Z.cdf(1):.4f}" in table  # the Bayes rule's detection, beside the other's
    assert run("sweep a.yaml z.yaml --vary sd=1 --get statistic").out == "\n2.0\n"
    assert "no field 'rsk'" in run("sweep a.yaml z.yaml --vary sd=1 --get rsk").err


def test_a_name_that_one_spec_lacks_is_refused_before_any_row(run):
    done = run("sweep a.yaml pulses.yaml --vary sd=1")
    assert (done.status, done.out) == (2, "")
    assert "'sd' cannot vary in 'pulses'" in done.err


def test_set_applies_to_the_specs_that_have_the_parameter(run):
    done = run("sweep a.yaml pulses.yaml --vary samples=1 --set sd=2 --json")
    assert done.records[0]["p_error"] == pytest.approx(Z.cdf(-0.5))


def test_required_snr_against_the_pulses(run):
    line = "find pulses.yaml --vary snr_db=-10:30 --target p_detection=0.9 --over pulses=1,10,100"
    found = rows(run(line))
    assert list(found[0])[:2] == ["pulses", "snr_db"]
    # By quadrature of the noncentral chi-square density.
    expected = [13.183490056794, 5.2674868072858, -1.2565910813605]
    assert [float(row["snr_db"]) for row in found] == pytest.approx(expected, rel=1e-9)


def test_a_whole_number_is_found_at_each_value(run):
    done = run("find a.yaml --vary samples=1:999 --target p_error=0.01 --over sd=2,5 --json")
    needed = [math.ceil((sd * Z.inv_cdf(0.99)) ** 2) for sd in (2, 5)]
    assert [row["samples"] for row in done.records] == needed


@pytest.mark.parametrize("format", ["csv", "json", "table"])
def test_a_target_out_of_reach_leaves_its_row_empty(run, format):
    done = run(f"find a.yaml {FIND_SD} --over samples=100,1,400,4 --format {format}")
    assert done.status == 0
    assert "(At samples = 400.)" in " ".join((done.out + done.err).split())
    if format != "table":
        found = [row["sd"] for row in (rows(done) if format == "csv" else done.records)]
        assert [float(sd or 0) for sd in found] == pytest.approx([0, sd_for(2), 0, sd_for(2, 4)])


@pytest.mark.parametrize(
    ("flags", "words", "lines"),
    [
        ("--over samples=100,400", "does not meet 0.1", 0),
        ("--over samples=1,0", "samples = 0", 2),
        ("--over sd=1,2", "what --vary looks for", 0),
        ("--over smples=1", "--over: 'smples' cannot vary", 0),
        ("--plot f.png", "Give --over", 0),
    ],
)
def test_a_bad_search_is_refused_and_keeps_the_rows_before_it(run, flags, words, lines):
    done = run(f"find a.yaml {FIND_SD} {flags}")
    assert (done.status, len(done.out.splitlines())) == (2, lines)
    assert words in done.err


@pytest.mark.parametrize(
    "line",
    [
        "sweep two.yaml --vary sd=1:3",
        f"find two.yaml {FIND_SD} --over samples=1,2",
        "curve roc tables.yaml",
        "curve tradeoff tables.yaml",
    ],
)
def test_a_plot_has_a_line_for_each_spec(run, line, monkeypatch):
    drawn = []
    monkeypatch.setattr(
        "hyptest_cli.report.plots.files._save", lambda draw, *_: drawn.extend(draw.args[1])
    )
    done = run(line + " --plot f.svg --format table")
    assert done.status == 0, done.err
    assert drawn
    for chart in drawn:
        assert [series.label[-3:] for series in chart.series] == ["(1)", "(2)"]
