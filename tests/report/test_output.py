import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hyptest_cli
from hyptest_cli.report.text import estimate, figure, from_log10

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.yaml"))
ANY_TYPER_PROGRAM = "import typer\ndef main(x: int = 0): pass\ntyper.run(main)"
TABLE = "likelihoods: [[0.9, 0.2], [0.1, 0.8]]\n"


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_every_example_in_every_form(hyptest, path):
    assert hyptest("example", path.stem).out == path.read_text(encoding="utf-8")
    assert path.stem in hyptest("example").out
    report = hyptest("solve", path)
    assert report.status == 0
    assert max(map(len, report.out.splitlines())) <= 80
    record = hyptest("solve", path, "--json").record
    (row,) = csv.DictReader(io.StringIO(hyptest("solve", path, "--format", "csv").out))
    field = next(name for name in ("risk", "p_value", "power", "log_lr_high") if name in record)
    assert float(row[field]) == record[field] == hyptest_cli.solve(path)[0][field]
    assert float(hyptest("solve", path, "--get", field).out) == record[field]


def test_the_rule_is_a_sentence(hyptest):
    spec = "priors: [.7, .3]\nsignals: {zero: -1, one: 1}\nnoise: {gaussian: {sd: 0.8}}"
    assert "Decide one when y > 0.2711." in hyptest("solve", "-", stdin=spec).out


def test_a_huge_table_is_shortened(hyptest):
    p = np.random.default_rng(1).dirichlet(np.ones(3000), 12).T
    rows = [",".join(map(str, [k, *row])) for k, row in enumerate(p)]
    files = {"t.csv": "\n".join(["y," + ",".join("abcdefghijkl"), *rows])}
    lines = hyptest("solve", "-", stdin="likelihoods: t.csv", files=files).out.splitlines()
    assert 20 < len(lines) < 120
    assert max(map(len, lines)) <= 80


def test_labels_stay_text(hyptest):
    spec = 'likelihoods: {"[bold]a": {table: [.9, .1]}, "=1+1\\e[2J": {table: [.2, .8]}}\n'
    report = hyptest("solve", "-", stdin=spec).out
    assert "[bold]a" in report
    assert "\x1b" not in report
    spec += 'null_hypothesis: "=1+1\\e[2J"\ngains: [[1, 0], [0, 1]]'
    (row,) = csv.DictReader(io.StringIO(hyptest("solve", "-", "--format", "csv", stdin=spec).out))
    assert row["null_hypothesis"].startswith("'=1+1")
    assert float(row["risk"]) == -0.85


def test_several_documents_and_the_exit_code(hyptest):
    spec = "{test: ztest, xbar: 3, sigma: 1, n: 1}\n---\n" + TABLE
    done = hyptest("solve", "-", "--json", "--exit-code", stdin=spec)
    assert done.status == 1
    assert [record.get("risk") for record in done.records] == [None, 0.15]


def test_an_unknown_field(hyptest):
    done = hyptest("solve", "-", "--get", "p_mis", stdin=TABLE)
    assert (done.status, done.out) == (2, "")
    assert "Did you mean 'p_miss'" in done.err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (figure(0.5), "0.5"),
        (figure(0.250001), "0.2500"),
        (figure(0.9999931), "0.999993"),
        (figure(1.04424e-45), "1.044e-45"),
        (estimate(0.123456, 0.002), "0.123 ± 0.002"),
        (estimate(6.8779e-10, 3e-12), "(6.88 ± 0.03)e-10"),
        (from_log10(-349.135976463682), "7.31e-350"),
    ],
)
def test_figures(text, expected):
    assert text == expected


def test_the_schema_knows_the_keys(hyptest):
    schema = json.loads(hyptest("schema").out)
    assert {"likelihoods", "priors"} < set(schema["anyOf"][0]["properties"])
    assert "amplitude" in schema["$defs"]["model"]["properties"]["rice"]["required"]


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("ztest --xbar 1 --sigma 1 --n 4 --get p_value", "numpy rich yaml"),
        ("ttest --xbar 1 --sd 1 --n 4 --json", "numpy scipy rich yaml pydantic_core"),
        (f"solve {EXAMPLES[0].with_name('bpsk.yaml')} --json", "scipy rich polars pydantic"),
    ],
)
def test_a_command_imports_only_what_it_needs(line, unneeded):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        return {row.split("|")[-1].strip() for row in done.stderr.splitlines()}

    own = imported("-m", "hyptest_cli", *line.split()) - imported("-c", ANY_TYPER_PROGRAM)
    assert "hyptest_cli.cli.app" in own
    assert not own & set(unneeded.split())


def test_ctrl_c_is_quiet():
    command = [sys.executable, "-m", "hyptest_cli", "decide", EXAMPLES[0].with_name("bpsk.yaml")]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, **pipes, preexec_fn=_interruptible) as child:
        os.write(child.stdin.fileno(), b"0.5\n")
        assert b"decision" in child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert (child.wait(30), child.stderr.read().strip()) == (130, b"")


def _interruptible():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a job in the background inherits SIG_IGN


@pytest.mark.parametrize("group", [[], ["curve"]])
def test_a_list_of_commands_cuts_no_summary_short(hyptest, monkeypatch, group):
    monkeypatch.setenv("COLUMNS", "80")
    listing = hyptest(*group, "--help").out.partition("--help")[2]
    assert "risk" in listing and "..." not in listing


def test_help_lists_commands_by_task_and_flags_by_topic(hyptest):
    def under(heading, *command):
        lines = hyptest(*command, "--help").out.split(f"\n{heading}:\n")[1].split("\n\n")[0]
        return [line.split()[0] for line in lines.splitlines()]

    assert "ttest" in under("Significance tests") and "solve" in under("Design a detector")
    assert "--alpha," in under("Changes to the spec", "curve", "roc")
    assert "--alpha" in under("Options", "ttest") and "--column" in under("Raw data", "ttest")
    assert "--column" in under("Options", "decide") and "--json" in under("Output", "decide")
