"""`fit` and `evaluate`. Posteriors are from closed forms, and intervals from the binomial tails."""

import numpy as np
import pytest
from scipy.stats import binomtest, norm

from hyptest_cli.decision.fitting import Moments, merged

LENGTHS = [6.21, 6.2, 6.54, 5.68, 6.22, 6.02, 6.03, 6.16, 6.42, 6.01, 6.4, 7.05, 5.04, 6.31]
WIDTHS = [1.48, 1.27, 1.44, 1.46, 1.43, 1.45, 1.95, 2.18, 1.91, 1.92, 1.92, 2.3, 1.43, 1.87]
ROWS = "length,width,flat,kind\n" + "".join(
    f"{x},{y},0.1,{kind}\n" for x, y, kind in zip(LENGTHS, WIDTHS, "a" * 6 + "b" * 8)
)
SHIFT = "{signals: {good: 0, bad: 2}, noise: {gaussian: {sd: 1}}}"


@pytest.mark.parametrize(
    ("model", "posterior"), [("naive-bayes", 0.569112), ("lda", 0.08612035), ("qda", 0.1604516)]
)
def test_posteriors(hyptest, model, posterior):
    spec = hyptest("fit", "--label", "kind", "--model", model, stdin=ROWS + "1,,0.1,a\n").out
    assert "left out: flat" in spec
    done = hyptest("decide", "m", "--json", files={"m": spec}, stdin="width,length\n1.6,6.2\n")
    assert done.record["posterior_b"] == pytest.approx(posterior, rel=1e-5, abs=0)


def test_cross_validation_by_brute_force(hyptest):
    y = np.random.default_rng(1).normal([0, 1], 1, (50, 2))
    errors = 0
    for row, state in np.ndindex(y.shape):
        rest = y[np.arange(50) % 5 != row % 5]
        errors += norm.pdf(y[row, state], rest.mean(0), rest.std(0, ddof=1)).argmax() != state
    rows = "y,k\n" + "".join(f"{a},a\n{b},b\n" for a, b in y)
    spec = hyptest("fit", "--label", "k", stdin=rows).out
    assert f"({errors} of 100 rows)" in hyptest("solve", "-", "--json", stdin=spec).out


def test_moments_merge():
    rows = np.random.default_rng(0).normal(1e6, 1, (30, 3))
    whole = merged([Moments.of(part, True) for part in np.split(rows, [1, 12])])
    assert whole.scatter / 29 == pytest.approx(np.cov(rows.T), rel=1e-7, abs=0)


@pytest.mark.parametrize("model", ["naive-bayes", "lda", "qda"])
def test_singular_spreads(hyptest, model):
    rows = "x,z,k\n1,2,a\n1,2,a\n5,10,b\n6,12,b\n7,14,b\n"
    spec = hyptest("fit", "--label", "k", "--model", model, stdin=rows).out
    assert "widened" in spec
    done = hyptest("evaluate", "m", "--label", "k", "--json", files={"m": spec}, stdin=rows)
    assert done.record["p_error"] == 0


def test_text(hyptest):
    rows = "link,k\n" + "none,ham\n" * 4 + "few,ham\n" * 2 + "few,spam\n" + "many,spam\n" * 2
    files = {"m": hyptest("fit", "--label", "k", stdin=rows).out}
    done = hyptest("decide", "m", "--json", files=files, stdin="link\nmany\n")
    assert done.record["posterior_spam"] == pytest.approx(9 / 13, abs=0, rel=1e-12)
    assert "not an outcome" in hyptest("evaluate", "m", "--label", "k", stdin="link,k\nx,ham\n").err


def test_record(hyptest):
    rows = "y,k\n" + "0,good\n" * 9 + "3,good\n" + "0,bad\n" * 2 + "3,bad\n" * 4 + "1,\n"
    record = hyptest(
        "evaluate", "m", "--label", "k", "--json", files={"m": SHIFT}, stdin=rows
    ).record
    assert (record["n"], record["counts"]["bad"]["good"]) == (16, 1)
    found = record["p_error"], record["ppv"], record["npv"], *record["intervals"]["p_miss"]
    expected = 3 / 16, 4 / 5, 9 / 11, *binomtest(2, 6).proportion_ci()
    assert found == pytest.approx(expected, rel=1e-9, abs=0)
    assert "95% interval" in hyptest("evaluate", "m", "--label", "k", stdin=rows).out


def test_refusals(hyptest):
    assert "one complete row" in hyptest("fit", "--label", "k", stdin="y,k\n1,a\n2,a\n3,b\n").err
    done = hyptest("evaluate", "m", "--label", "k", files={"m": SHIFT}, stdin="y,k\n1,ugly\n")
    assert "is not a state" in done.err


def test_the_null_is_named(hyptest):
    spec = hyptest("fit", "--label", "kind", stdin=ROWS).out
    assert "The null is a." in spec
    for null, text in ("a", spec), ("b", f"{spec}\nnull_hypothesis: b"):
        done = hyptest("evaluate", "m", "--label", "kind", files={"m": text}, stdin=ROWS)
        assert f"The null is {null}." in done.out


@pytest.mark.parametrize("name", ["<<", "a: b", "#1", "*a", "f(x", "x" * 1100], ids=range(6))
def test_any_label_survives_the_spec(hyptest, name):
    rows = f"y,{name},k\n1,{name},a\n2,z,a\n7,{name},{name}\n9,z,{name}\n"
    files = {"m": hyptest("fit", "--label", "k", stdin=rows).out}
    record = hyptest("evaluate", "m", "--label", "k", "--json", files=files, stdin=rows).record
    assert record["counts"][name] == {name: 2, "a": 0}


def test_doubtful_columns_are_named(hyptest):
    rows = "y,mass,void,k\n1,5 kg,NA,a\n2,6 kg,NA,a\n,5 kg,NA,a\n7,5 kg,NA,A\n9,6 kg,NA,A\n"
    spec = hyptest("fit", "--label", "k", stdin=rows).out
    for note in "'y' lacks the most: 1", "'5 kg' is not a", "'void' is left out", "'A' and 'a'":
        assert note in spec
    assert "'void' lacks" in hyptest("fit", "--label", "k", "--column", "void", stdin=rows).err


@pytest.mark.parametrize("cells", [10, 35, 10**6])  # blocks of 2 rows, of 7, and of all
def test_several_samples(hyptest, monkeypatch, cells):
    monkeypatch.setattr("hyptest_cli.data.observations._MOST_CELLS", cells)
    rng = np.random.default_rng(2)
    bad = rng.random(40) < 0.4
    y = rng.normal(1, 2, (40, 3))
    rows = [f"{v},{'bad' if b else 'good'}" for b, sample in zip(bad, y) for v in sample]
    text = "\n".join(["y,k", *rows, "1,bad", ",bad", "1,bad", "1,", "1,", "1,", "1,bad"])
    line, files = ("evaluate", "m", "--label", "k"), {"m": SHIFT[:-1] + ", samples: 3}"}
    record = hyptest(*line, "--json", files=files, stdin=text).record
    alarms = y.mean(axis=1) > 1
    assert record["n"] == 40
    assert record["counts"]["bad"] == {"good": sum(alarms & ~bad), "bad": sum(alarms & bad)}
    assert "1 of the 3 rows" in record["notes"][0] and record["notes"][1].endswith(": 6.")
    refused = hyptest(*line, stdin="y,k\n1,bad\n1,bad\n1,good\n").err
    assert "line 4" in refused and "label changes" in refused
