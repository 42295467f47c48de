"""The functions of `hyptest_cli` give what the commands give, from data in any form."""

import doctest
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import hyptest_cli as h
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.report.records import plain

ROOT = Path(__file__).parents[1]
BPSK, SCREENING = (ROOT / f"examples/{name}.yaml" for name in ("bpsk", "screening"))
GAP = {"signals": {"a": 0, "b": 2}, "noise": {"gaussian": {"sd": 1}}}
COLUMNS = {
    "y": [0.1, -0.4, 1.3, 0.6, 2.5, 1.7, 0.8, 2.2, None],
    "colour": ["red", "red", "blue", "red", "blue", "blue", "red", "blue", "red"],
    "state": ["a", "a", "a", "a", "b", "b", "b", "b", "b"],
}
FORMS = {
    "lists": COLUMNS,
    "arrays": {k: np.array(v, float if k == "y" else str) for k, v in COLUMNS.items()},
    "frame": pl.DataFrame(COLUMNS).with_columns(pl.col("state").cast(pl.Categorical)),
    "rows": pl.DataFrame(COLUMNS).to_dicts(),
    "path": Path("data.csv"),
}


@pytest.fixture
def command(hyptest):
    pl.DataFrame(COLUMNS).write_csv("data.csv")
    return lambda line: hyptest(*shlex.split(line))


def as_json(rows):
    return plain(rows, sys.float_info.max)


def test_the_manuals_examples_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    done = doctest.testfile("docs/python.md", module_relative=False, optionflags=doctest.ELLIPSIS)
    assert done.attempted and not done.failed


def test_exploring_gives_the_commands_records(command):
    swept = h.sweep(
        [BPSK, BPSK], {"ebn0_db": np.array([0.1, 4]), "samples": "1:2"}, priors=[1 / 4, 3 / 4]
    )
    line = f"sweep {BPSK} {BPSK} --vary ebn0_db=0.1,4 --vary samples=1:2 --priors 0.25,0.75 --json"
    assert as_json(swept) == command(line).records
    assert pl.DataFrame(swept).height == 8

    line = f"find {BPSK} --vary samples=1:50 --target p_error=1e-9 --json"
    search = (BPSK, {"samples": (1, 50)}, {"p_error": 1e-9})
    assert as_json(h.find(*search)) == command(line).records
    found = h.find(*search, over={"ebn0_db": range(-9, 2, 10)})
    assert as_json(found) == command(f"{line} --over ebn0_db=-9,1").records

    assert as_json(h.curve(SCREENING)) == command(f"curve roc {SCREENING} --json").record["points"]


@pytest.mark.parametrize("form", FORMS)
def test_labelled_data_in_any_form_give_what_their_file_gives(command, form, capfd):
    data, spec = FORMS[form], h.fit(FORMS[form], "state")
    decided, evaluated = h.decide(spec, data), h.evaluate(spec, data, "state")
    solved = h.solve(spec, fields="p_error")
    assert capfd.readouterr() == ("", "")
    assert spec.notes and set(spec.notes) <= set(decided.notes) & set(solved.notes)

    assert spec.text == command("fit data.csv --label state").out
    Path("spec.yaml").write_text(spec.text)
    assert decided == command("decide spec.yaml data.csv --json").records
    assert evaluated == command("evaluate spec.yaml data.csv --label state --json").records
    assert solved == command("solve spec.yaml --get p_error --json").records


@pytest.mark.parametrize("labels", [("a", "b"), ("no", "null"), ("#x", "y: z"), ("01", "1e3")])
def test_a_fitted_specs_text_keeps_what_was_added(command, labels):
    data = COLUMNS | {"state": [labels[0]] * 4 + [labels[1]] * 5}
    spec = h.fit(data, "state")
    spec["costs"] = np.array([[0, 1e-8], [1, 0]])
    spec["priors"][labels[0]], spec["priors"][labels[1]] = 0.75, 0.25
    Path("spec.yaml").write_text(spec.text)
    saved = command("solve spec.yaml --json").record
    assert saved["priors"] == dict(zip(labels, (0.75, 0.25)))
    assert saved["risk_without_data"] == pytest.approx(0.25e-8, abs=0)
    assert saved["risk"] == h.solve(spec)[0]["risk"]


@pytest.mark.parametrize("form", ["arrays", "frame", "rows"])
def test_data_inside_a_spec_give_what_their_file_gives(command, form):
    def figures(data):
        scores = {"scores": {"file": data, "label": "state", "score": "y"}}
        test = {"test": "ttest", "data": data, "column": "y", "group": "state"}
        return h.solve([scores, test], fields=["risk", "thresholds", "p_value"])

    assert figures(FORMS[form]) == figures("data.csv")


@pytest.mark.parametrize("wrap", [lambda x: {"x": np.array(x)}, np.array, list, pl.Series])
def test_one_sample_needs_no_table(wrap):
    data = wrap([102.0, 103, 103, 104, 103.5, 102.5, 102.8])
    (record,) = h.solve({"test": "ttest", "data": data, "mu0": 100})
    assert record["p_value"] == pytest.approx(1.9386309823967e-05, rel=1e-9, abs=0)  # by quadrature


def test_a_batch_is_a_table_too():
    rows = h.solve({"test": "ztest", "batch": {"xbar": [0, 1.959963984540054]}, "n": 1, "sigma": 1})
    assert [row["p_value"] for row in rows] == pytest.approx([1, 0.05])


@pytest.mark.parametrize("outcomes", [{"y": ["u", "v"]}, {"outcome": [0, 1]}, {}])
def test_likelihoods_in_memory_stay_apart_in_one_sweep(outcomes):
    tables = [outcomes | {"a": [0.9, 0.1], "b": [p, 1 - p]} for p in (0.3, 0.5)]
    specs = [{"likelihoods": tables[0]}, {"likelihoods": pl.DataFrame(tables[1])}]
    assert [row["p_error"] for row in h.sweep(specs, {"samples": 1})] == pytest.approx([0.2, 0.3])


def test_an_array_has_numbered_columns():
    spec = {"signals": {"a": np.zeros(2), "b": np.ones(2)}, "noise": {"gaussian": {"sd": 1}}}
    rows = h.decide(spec, np.array([[0.2, 0.3], [0.9, 0.4]]), fields=["y2", "decision"])
    assert rows == [{"y2": 0.3, "decision": "a"}, {"y2": 0.4, "decision": "b"}]


def test_other_columns_pass_through_with_their_types():
    data = {"id": [7, None], "long": [10**30, 1], "y": [np.float64("nan"), 3]}
    rows = h.decide(GAP, data, columns="y", fields=["id", "long", "decision"])
    assert [list(row.values()) for row in rows] == [[7, str(10**30), None], [None, "1", "b"]]


@pytest.mark.parametrize("fields", [None, "risk", "notes"])
def test_no_note_is_lost_whichever_fields_are_chosen(fields):
    notes = [f"Remark {k}." for k in range(12)]
    assert h.solve(GAP, notes=notes, fields=fields).notes == notes
    assert h.sweep(GAP, {"samples": [1, 2]}, notes=notes, fields=fields).notes == notes


def test_only_the_fields_asked_for_are_computed(monkeypatch):
    monkeypatch.setattr(Solution, "optimum", property(lambda _: pytest.fail("it was computed")))
    assert h.solve(GAP, fields=["thresholds.0"]) == [{"thresholds.0": pytest.approx(1)}]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: h.decide(GAP, {"y": [1, 2], "z": [1]}), "'y' has 2 values"),
        (lambda: h.decide(GAP, {"y": [1, "two"]}), "data, row 2"),
        (lambda: h.decide(GAP, {"y": 1}), "not a list"),
        (lambda: h.decide(GAP, {"y": []}), "no data"),
        (lambda: h.decide(GAP, {}), "no data"),
        (lambda: h.decide(GAP, np.zeros((2, 2, 2))), "no table"),
        (lambda: h.decide([GAP, GAP], [1.0]), "there are 2"),
        (lambda: h.solve(GAP, costs=pl.DataFrame({"a": [0, 1], "b": [1, 0]})), "costs: a data"),
        (lambda: h.solve(3), "no spec"),
        (lambda: h.solve(GAP, fields="rsk"), "Did you mean 'risk'"),
        (lambda: h.sweep(GAP, "samples=1,2"), "give a mapping"),
        (lambda: h.curve(GAP, "det"), "Choose from: roc"),
        (lambda: h.fit(np.eye(2), np.array([0, 1])), "not the labels themselves"),
        (lambda: h.evaluate(GAP, {"y": [0, 2]}, ["a", "b"]), "not the labels themselves"),
        (lambda: h.fit(COLUMNS, "state", model="svm"), "Choose from: naive-bayes"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(h.InputError) as refusal:
        call()
    assert words in str(refusal.value)


@pytest.mark.parametrize(
    ("call", "keyword"),
    [
        (lambda: h.sweep(GAP, {"x": [1, 2]}), "vary"),
        (lambda: h.find(GAP, {"samples": (1, 2)}, {"p_error": 1e-99}), "target"),
        (lambda: h.solve(GAP, true_priors=[1, 1]), "true_priors"),
        (lambda: h.solve(BPSK, parameters={"ebn0_db": "loud"}), "parameters.ebn0_db"),
        (lambda: h.solve(GAP, fields=1), "fields"),
        (lambda: h.find(GAP, {"samples": (1, 2)}, {"risk": 0.2}, over=np.arange(3)), "over"),
        (lambda: h.fit(COLUMNS, "state", smoothing=[1, 2]), "smoothing"),
        (lambda: h.decide(GAP, [1.0], seed=-1), "seed"),
        (lambda: h.decide(GAP, [1.0], delimiter=[","]), "delimiter"),
        (lambda: h.decide(GAP, [1.0], header="perhaps"), "header"),
        (lambda: h.fit(COLUMNS, "state", smothing=2), "smothing"),
    ],
)
def test_an_error_names_the_keyword_and_not_the_flag(call, keyword):
    with pytest.raises(h.InputError, match=f"^{keyword}: "):
        call()


def test_importing_and_a_test_on_summaries_need_no_large_library():
    script = (
        "import sys, hyptest_cli;"
        "hyptest_cli.solve({'test': 'ztest', 'xbar': 1, 'sigma': 1, 'n': 4});"
        "print({'numpy', 'polars', 'typer', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr
