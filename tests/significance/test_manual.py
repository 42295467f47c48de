"""The recipes and examples run, and the manual names every key and field."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from hyptest_cli.significance.record import FIELDS
from hyptest_cli.significance.registry import TESTS
from hyptest_cli.spec.significance import keys_of
from hyptest_cli.spec.validation import DIALECT

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/significance.md").read_text()
RECIPES = re.findall(
    r"```sh\n(.*?)```\n```text\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL
)


@pytest.mark.parametrize(("script", "shown"), RECIPES, ids=range(len(RECIPES)))
def test_a_recipe_prints_what_the_page_shows(tmp_path, script, shown):
    script = f'hyptest() {{ "{sys.executable}" -m hyptest_cli "$@"; }}\n{script}'
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    assert (
        subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=environment, text=True)
        == shown
    )


def test_every_key_and_field_is_documented(hyptest):
    text = MANUAL + (ROOT / "docs/data.md").read_text()
    names = {*FIELDS, *hyptest("power", "ztest", "--n=9", "--power=0.8", "--json").record}
    names.update(key for test in [*TESTS, "power"] for key in keys_of(test))
    spelt = {name: name.replace("_", "[_-]") for name in names}
    assert not [name for name in names if not re.search(rf"(`|--){spelt[name]}\b", text)]


@pytest.mark.parametrize("test", [*TESTS, "power"])
def test_a_spec_takes_the_flags_as_keys(hyptest, test):
    flags = set(re.findall(r"^  --([\w-]+)", hyptest(test, "--help").out, re.MULTILINE))
    flags -= {"format", "json", "get", "plot", "exit-code", "explain"}
    keys = set(keys_of(test)) - {"test", "name", "parameters", "plot", "data", "of"}
    assert {flag.replace("-", "_") for flag in flags} | {*DIALECT} == keys


def test_the_manuals_specs_run(hyptest, tmp_path):
    (tmp_path / "in").mkdir()
    trial = "\ufeffResults\r\n\r\nArm;Score\r\nb;0,3\r\na;0,1\r\na; 0,2\r\n;\r\nb;0,4\r\na;NA\r\n"
    files = {
        "in/p.yaml": re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1],
        "in/trial.csv": trial + "a;0,3\r\nb;0,6\r\n",
    }
    t, plan = hyptest("solve", "in/p.yaml", "--json", "--decimal=,", files=files).records
    assert [t["p_value"], t["n_missing"]] == pytest.approx([0.0912602444439858, 1], rel=1e-9, abs=0)
    assert plan["n"] == 34  # Cohen's table


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ztest", {"p_value": 0.366002854260363, "p_two_sided": 0.732005708520726}),
        ("cats", {"statistic": 4.11596604342021, "p_value": 1.92780535781018e-5}),
        ("coin", {"p_value": 0.0300068459474644, "critical_low": 0.49510009003865}),
        ("poll", {"p_value": 0.0744896521009702, "std_error": 0.0635421120202972}),
    ],
)
def test_the_worked_examples(hyptest, name, expected):
    record = hyptest("solve", ROOT / f"examples/{name}.yaml", "--json").record
    assert {key: record[key] for key in expected} == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    "line",
    [
        "ttest --column v --group g",
        "ttest --column v --by g --format table",
        "proptest --column g --success $x^$",
        "ranktest --column v --group g",
        "chisq --column v --column2 g",
        "chisq --counts 1,5;4,0",
        "chisq --counts 30,50,20",
        "anova --column v --group g",
        "power ttest --effect-size 1 --power 0.8",
    ],
)
def test_reports_fit_and_plots_draw_whatever_the_labels(hyptest, tmp_path, line):
    rows = [f"{g},{v * v + len(g)}\n" for g in ("$x^$", "[red]\x1b[2J") for v in range(4)]
    done = hyptest(*line.split(), "--plot=p.svg", stdin="g,v\n" + "".join(rows))
    assert done.status == 0, done.err
    assert "\x1b" not in done.out and "accept" not in done.out
    assert max(map(len, done.out.splitlines())) <= 80
    assert "</svg>" in (tmp_path / "p.svg").read_text()
