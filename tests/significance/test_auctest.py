"""`auctest`, against `ci.auc`, `var` and `roc.test` of R's pROC 1.19.1, on scores with ties."""

import pytest

ROWS = "y,a,b\n" + "".join(
    f"{int(i % 3 == 0)},{i * 7 % 11 + 3 * (i % 3 == 0)},{i * 5 % 13 + 2 * (i % 3 == 0)}\n"
    for i in range(90)
)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", {"estimate": 0.7725, "std_error": 0.0510563536700495, "null_value": 0.5}),
        ("", {"conf_low": 0.6724313856247637, "conf_high": 0.8725686143752365, "n": 90}),
        ("--higher 0", {"estimate": 0.2275, "std_error": 0.0510563536700495}),
        ("--column2 b", {"statistic": 2.1990655613219374, "p_value": 0.0278732608735546}),
        ("--column2 b", {"conf_low": 0.0186952988163017, "conf_high": 0.3251935900725875}),
        ("--column2 b --alternative greater", {"p_value": 0.0139366304367773, "conf_high": 1}),
    ],
)
def test_against_proc(hyptest, flags, expected):
    line = f"auctest --label y --column a --json {flags}"
    record = hyptest(*line.split(), stdin=ROWS + "1,,3\n,2,3\n").record
    assert {key: record[key] for key in expected} == pytest.approx(expected, rel=1e-10, abs=0)
    assert record["n_missing"] == 2
    assert bool(record["notes"]) == ("--higher" in flags)


def test_by_in_a_spec(hyptest):
    header, *lines = ROWS.splitlines()
    rows = [f"{header},g", "1,1,1,z", *(f"{line},{'ts'[i % 2]}" for i, line in enumerate(lines))]
    files = {"d.csv": "\n".join([*rows, "1,,3,s", ",2,3,s"])}
    spec = "test: auctest\ndata: d.csv\nlabel: y\ncolumn: a\nby: g\n"
    s, t, z = hyptest("solve", "-", "--json", files=files, stdin=spec).records
    found = s["estimate"], s["std_error"], t["estimate"], t["std_error"]
    expected = 0.7888888888888889, 0.0705043903797706, 0.7555555555555555, 0.0757235165845857
    assert found == pytest.approx(expected, rel=1e-10, abs=0)
    assert [(r["g"], r["n"], r["n_missing"]) for r in (s, t)] == [("s", 45, 2), ("t", 45, 0)]
    assert z["p_value"] is None and "too few rows" in z["notes"][0]
    line = "auctest d.csv --label y --column a --column2 b --by g --json --exit-code"
    done = hyptest(*line.split())
    p_values = [record["p_value"] for record in done._replace(status=0).records[:2]]
    assert p_values == pytest.approx([0.1284292362779978, 0.1227211532201732], rel=1e-10, abs=0)
    assert done.status == 2  # for the group that could not be tested


def test_a_row_without_the_second_score_is_left_out_of_both(hyptest):
    line = "auctest --label y --column a --column2 b --exit-code"
    done = hyptest(*line.split(), stdin=ROWS + "1,-9,\n")
    assert done.status == 1 and "0.7725" in done.out and "1 incomplete pair" in done.out


@pytest.mark.parametrize(
    ("flags", "rows", "cause"),
    [
        ("", "y,a\n0,1\n0,2\n1,3\n1,inf\n", "the AUC is 1"),
        ("", "y,a\n0,1\n0,2\n1,3\n", "at least 2 of each"),
        ("", "y,a\n0,1\n1,2\n2,3\n", "third label"),
        ("--column2 b", "y,a,b\n0,1,2\n0,3,6\n1,2,4\n1,4,8\n", "standard error is 0"),
        ("--column2 a", ROWS, "named twice"),
        ("--higher yes", ROWS, "not a label"),
        ("--alpha 2", ROWS, "--alpha"),
        ("--by y", ROWS, "named twice"),
        ("- other.csv", ROWS, "in one file"),
    ],
    ids=range(9),
)
def test_refusals(hyptest, flags, rows, cause):
    done = hyptest(*f"auctest --label y --column a {flags}".split(), stdin=rows)
    assert done.status == 2 and cause in done.err
