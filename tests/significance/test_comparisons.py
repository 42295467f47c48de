"""Ratios, margins, equivalence and unequal groups, against values from other tools."""

import pytest

AB = "proptest --successes 1100 --n 10000 --successes2 1000 --n2 10000"
FEW = "proptest --successes 15 --n 100 --successes2 5 --n2 100"
TRIAL = "proptest --successes 85 --n 100 --successes2 88 --n2 100"
PAIRS = "proptest --paired --successes 85 --successes2 75 --n 100"
XY = "ttest xy --column x --column2 y --paired --compare ratio"
KNOWN = {
    # R: fisher.test(or = ), mcnemar.test(correct = FALSE), and t.test of x - r * y. Tango's p-value
    # is from the likelihood maximised by optimize(), which is good to about 1e-7.
    f"{FEW} --compare odds-ratio --null-value 2": {
        "p_value": 0.46143781327233,
        "p_less": 0.88920026724314,
        "p_greater": 0.24045560082147,
    },
    f"{FEW} --compare odds-ratio --within 0.9,12": {"p_value": 0.026714202671814},
    f"{PAIRS} --both 70": {"p_value": 0.041389465332031, "conf_low": 0.0134467608},
    f"{PAIRS} --both 70 --method z": {"p_value": 0.025347318677468},
    f"{PAIRS} --both 70 --within=-0.05,0.9": {"p_value": 0.00075426563960727},
    f"{XY} --null-value 1.02": {
        "p_value": 0.24079407888417,
        "conf_low": 1.0016246933099,
        "conf_high": 1.0722601691897,
    },
    f"{TRIAL} --compare ratio --null-value 0.9": {"p_value": 0.22244739771976},
    "power proptest --two-sample --p0 .1 --p1 .15 --n 500 --allocation 2": {
        "power": 0.79857176812794
    },
    "power ztest --two-sample --effect-size .5 --n 30 --allocation 2": {"power": 0.60877948464546},
    f"{TRIAL} --null-value -0.1": {"conf_low": -0.12803801401, "conf_high": 0.06699384151},
    "proptest pairs --column a --column2 b --weight n --paired": {
        "p_value": 0.041389465332031,
        "estimate": 0.1,
        "conf_low": 0.0134467608,
        "conf_high": 0.1923965054,
    },
    f"{AB} --compare ratio": {
        "conf_low": 1.0144174110058,
        "conf_high": 1.1928271895653,
        "p_value": 0.021075189273798,
    },
    f"{FEW} --compare odds-ratio": {
        "estimate": 3.3338573934341,
        "conf_low": 1.0928543913474,
        "conf_high": 12.231492997665,
    },
    f"{TRIAL} --null-value -0.1 --alternative greater": {"p_value": 0.077906139710922},
    f"{TRIAL} --within=-0.1,0.2": {"p_value": 0.077906139710922},
    "ttest a b --compare ratio": {"conf_low": 1.0102436595714, "conf_high": 1.0499602477242},
    "ttest a b --compare ratio --null-value 1.05 --alternative greater": {
        "p_value": 0.97514830474105
    },
    "ttest a b --within=-5,5": {
        "p_value": 0.021247575719744,
        "conf_low": 1.4613969048007,
        "conf_high": 4.4814602380564,
    },
    "power ttest --two-sample --effect-size 0.5 --power 0.8 --allocation 2": {
        "n": 48,
        "n2": 96,
        "power": 0.80213954966777,
    },
    "power ttest --two-sample --delta 0 --sd 2 --null-value -1 --n 48 --allocation 2": {
        "power": 0.80213954966777
    },
}


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a").write_text("102\n103\n103\n104\n103.5\n102.5\n102.8\n")
    (tmp_path / "pairs").write_text("a,b,n\n1,1,70\n1,0,15\n0,1,5\n0,0,10\n")
    (tmp_path / "xy").write_text("x,y\n102,100\n110,104\n95,96\n120,111\n99,97\n104.5,99\n")
    (tmp_path / "b").write_text("101\n99\n100\n102\n98\n")


@pytest.mark.parametrize("line", KNOWN)
def test_known_values(hyptest, line):
    record = hyptest(*line.split(), "--json").record
    assert {name: record[name] for name in KNOWN[line]} == pytest.approx(KNOWN[line], 1e-7, abs=0)
    assert hyptest(*line.split()).out


def test_arms_against_a_control(hyptest, tmp_path):
    arms = {
        "a": "15.2 21.5 17.6 9.7 14.5 10 8.2 9.4 16.5 9.7",
        "base": "4.2 11.5 7.3 5.8 6.4 10 11.2 11.2 5.2 7",
        "c": "9 8 12 11",
    }
    rows = "".join(f"{arm},{y}\n" for arm, values in arms.items() for y in values.split())
    (tmp_path / "d.csv").write_text(f"arm,y\n{rows}")
    line = "ttest d.csv --group arm --control base --get p_adjusted --plot forest.svg"
    found = list(map(float, hyptest(*line.split()).out.split()))
    assert found == pytest.approx([0.012717213528194, 0.14513278900991], 1e-9, abs=0)


@pytest.mark.parametrize("alternative", ["two-sided", "less", "greater"])
def test_pairs_that_all_agree(hyptest, tmp_path, alternative):
    (tmp_path / "d.csv").write_text("a,b\n1,1\n0,0\n1,1\n")
    line = f"proptest d.csv --column a --column2 b --paired --alternative {alternative}".split()
    record = hyptest(*line, "--json").record
    assert (record["p_value"], record["estimate"], record["n"]) == (1, 0, 3)
    assert "so few discordant pairs" in hyptest(*line).out


@pytest.mark.parametrize("flags", ["--compare ratio", "--mu0 1", ""])
def test_a_batch_ignores_the_null_value_of_an_earlier_result(hyptest, tmp_path, flags):
    (tmp_path / "first.csv").write_text("xbar,sd,n,xbar2,sd2,n2\n10,3,20,8,4,25\n")
    (tmp_path / "again.csv").write_text(hyptest("ttest", "--batch", "first.csv").out)
    first, again = (
        hyptest("ttest", "--batch", name, *flags.split(), "--get", "p_value").out
        for name in ("first.csv", "again.csv")
    )
    assert float(again) == float(first)


@pytest.mark.parametrize(
    "line",
    [
        f"{AB} --compare ratio --null-value 5%",
        "ttest a b --compare ratio --within=-5%,5%",
        "power ttest --two-sample --delta 0 --sd 10 --null-value -5% --power 0.8",
    ],
)
def test_a_relative_change_is_refused_as_a_margin(hyptest, line):
    result = hyptest(*line.split())
    assert "percentage" in result.err
    assert not result.out


def test_a_ratio_may_be_a_percentage(hyptest):
    line = ["ttest", "a", "b", "--compare", "ratio", "--json", "--within"]
    assert hyptest(*line, "80%,125%").record == hyptest(*line, "0.8,1.25").record


def test_pairs_in_exact_proportion_do_not_reject_their_own_ratio(hyptest):
    rows = "x,y\n" + "".join(f"{1.1 * y},{y}\n" for y in (1.3, 2.7, 3.1, 9.4))
    line = "ttest --column x --column2 y --paired --compare ratio --null-value 1.1 --json"
    assert hyptest(*line.split(), stdin=rows).record["p_value"] > 0.9


def test_ratios_of_pairs_by_group(hyptest, tmp_path):
    rows = "".join(f"b,{row}\n" for row in (tmp_path / "xy").read_text().split()[1:])
    line = XY.replace(" xy", "") + " --by g --null-value 1.02 --json"
    a, b = hyptest(*line.split(), stdin=f"g,x,y\n{rows}b,,3\na,1,\n").records
    assert a["p_value"] is None
    assert b["p_value"] == pytest.approx(0.24079407888417, 1e-9, abs=0)


def test_paired_summaries_in_a_batch_and_a_spec(hyptest):
    files = {
        "b.csv": "successes,successes2,both,n\n85,75,70,100\n15,5,0,100\n",
        "s.yaml": "{test: proptest, paired: true, successes: 85, successes2: 75, both: 70, n: 100}",
    }
    records = hyptest("proptest", "--paired", "--batch=b.csv", "--json", files=files).records
    records.append(hyptest("solve", "s.yaml", "--json").record)
    assert [row["p_value"] for row in records] == pytest.approx([0.041389465332031] * 3)


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ("proptest", "successes,n\n3,10\n"),
        ("proptest", "successes,n,successes2,n2\n3,10,5,12\n30,100,50,120\n"),
        ("proptest --paired", "successes,successes2,both,n\n85,75,70,100\n"),
        ("ttest", "xbar,sd,n\n3,2,5\n"),
    ],
)
def test_output_goes_back_into_a_batch(hyptest, test, rows):
    line = [*test.split(), "--batch", "-"]
    again = hyptest(*line, "--get=p_value", stdin=hyptest(*line, stdin=rows).out)
    assert again.status == 0
    assert again.out == hyptest(*line, "--get=p_value", stdin=rows).out


def test_a_batch_of_arms_matches_their_raw_data(hyptest):
    arms = [("u", 1, 30, 100), ("u", 0, 20, 100), ("u", 2, 4, 9), ("v", 1, 25, 80), ("v", 0, 9, 90)]
    files = {
        "sums": "site,arm,successes,n\n" + "".join("{},{},{},{}\n".format(*arm) for arm in arms),
        "raw": "site,arm,y,w\n"
        + "".join(f"{s},{a},1,{k}\n{s},{a},0,{n - k}\n" for s, a, k, n in arms),
    }
    line = ["proptest", "--group", "arm", "--control", "0.0", "--by", "site", "--json"]
    batch = hyptest(*line, "--batch=sums", files=files).records
    raw = [row for row in hyptest(*line, "raw", "--weight=w").records if row["n"]]
    assert len(batch) == 3
    for name in ("site", "group", "group2", "n2", "estimate", "p_adjusted"):
        assert [row[name] for row in batch] == [row[name] for row in raw]


ARMS = "proptest --batch - --group arm --control a"


@pytest.mark.parametrize(
    ("line", "rows", "said"),
    [
        (ARMS, "b,1,5\nc,1,5", "'a' is no group"),
        (ARMS, "a,1,5\na,1,5\nb,1,5", "line 3"),
        (ARMS, "b,1,5\na,6,5", "line 3"),
        (ARMS, "a,1,5\n,1,5", "Name the row's group"),
        (ARMS, "a,1,5", "only the control"),
        (f"{ARMS} --n2 5", "a,1,5\nb,1,5", "no second sample"),
        (f"{FEW} --control a", "", "--batch"),
        (PAIRS, "", "--both: it is missing"),
        (f"{PAIRS} --both 76", "", "no more than either"),
        (f"{PAIRS} --both 59", "", "at least successes"),
        (f"{PAIRS} --both 70 --n2 100", "", "n counts the pairs"),
        (f"{PAIRS} --both 70 --compare ratio", "", "difference only"),
        (f"{FEW} --both 2", "", "--paired"),
    ],
)
def test_refusals(hyptest, line, rows, said):
    result = hyptest(*line.split(), stdin=f"arm,successes,n\n{rows}\n")
    assert (result.status, result.out) == (2, "")
    assert said in result.err


@pytest.mark.parametrize(
    ("flags", "n", "n2"),
    [
        ("--within 0.3,0.6", 30, None),
        ("--within 0.3,0.6 --method z", 30, None),
        ("--within=-0.2,0.3", 12, 9),
        ("--within 0.7,1.25 --compare ratio", 12, 9),
        ("--within 0.1,8 --compare odds-ratio", 12, 9),
        ("--within=-0.2,0.3 --paired --both 0", 12, 12),
    ],
)
def test_equivalence_passes_the_gate_only_if_some_outcome_rejects(hyptest, flags, n, n2):
    line = ["proptest", *flags.split(), "--n", n]
    outcomes = [(k, k2) for k in range(n + 1) for k2 in range((n2 or 0) + 1)]
    if "--paired" in flags:
        outcomes = [pair for pair in outcomes if sum(pair) <= n]
    elif n2:
        line += ["--n2", n2]
    rows = f"successes,{'successes2' if n2 else 'x'}\n" + "".join(f"{a},{b}\n" for a, b in outcomes)
    least = min(map(float, hyptest(*line, "--batch=-", "--get=p_value", stdin=rows).out.split()))
    line += ["--successes", n, *(["--successes2", 0] if n2 else []), "--exit-code", "--get=reject"]
    assert hyptest(*line, "--alpha", least * 0.99).status == 2
    assert hyptest(*line, "--alpha", least * 1.2).status == 0


@pytest.mark.parametrize(("n", "status"), [(10, 2), (11, 0)])
def test_a_known_sigma_may_put_equivalence_out_of_reach(hyptest, n, status):
    line = f"ztest --xbar 3 --sigma 2 --n {n} --within 0,2 --exit-code"  # 1.645 · 2 = √10.8
    assert hyptest(*line.split()).status == status


@pytest.mark.parametrize(("n", "verdict"), [(100, "is shown."), (10, "is not shown.")])
def test_the_report_says_whether_equivalence_is_shown(hyptest, n, verdict):
    report = hyptest("ztest", "--xbar", 1, "--sigma", 10, "--n", n, "--within", "-5,5").out
    assert f"Equivalence within -5 to 5 {verdict}" in report
