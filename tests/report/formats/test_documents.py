"""Markdown and LaTeX: every command writes them, and labels stay text."""

import re
from pathlib import Path

import pytest

from hyptest_cli.report.formats.latex import Latex
from hyptest_cli.report.formats.markdown import Markdown
from hyptest_cli.report.formats.tex import SYMBOLS, escaped
from hyptest_cli.report.sections import Table

EXAMPLES = Path(__file__).parents[3] / "examples"
AWKWARD = """
name: '#1: σ² & $5 ~^\\ {x} <b>'
signals: {'[a_1] & b -- "q"': 0, '*50% | c* é ą 合 µΩ': 2, '`x` LONG': 9}
noise: {gaussian: {sd: 0.3}}
""".replace("LONG", "and so on " * 8)
COMMANDS = [
    "solve bpsk.yaml",
    "sweep bpsk.yaml --vary ebn0_db=0:2",
    "find bpsk.yaml --vary ebn0_db=0:12 --target p_error=0.01",
    "curve roc bpsk.yaml",
    "decide scores.yaml scores.csv",
    "ttest scores.csv --column score --by fraud",
    "power ztest --effect-size 0.5 --power 0.9",
]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("format", "rule"), [("markdown", "| ---"), ("latex", r"\begin{tabular}")])
def test_commands_write_tables(hyptest, command, format, rule):
    words = [EXAMPLES / x if x.endswith((".yaml", ".csv")) else x for x in command.split()]
    done = hyptest(*words, "--format", format)
    assert done.status == 0, done.err
    assert rule in done.out
    assert "─" not in done.out


def test_latex_keeps_labels_as_text(hyptest):
    spec = "{name: t, signals: {'a_1 & b': 0, '50% | c': 2}, noise: {gaussian: {sd: 1}}}"
    out = hyptest("solve", "-", "--format", "latex", stdin=spec).out
    for text in (r"\toprule", r"a\_1 \& b", r"50\% \textbar{} c", "0.1587"):  # Q(1)
        assert text in out


def test_a_test_in_markdown(hyptest):
    out = hyptest(
        *["ztest", "--xbar", "0.52", "--sigma", "7.89", "--n", "27", "--format", "markdown"]
    ).out
    assert "| **two-sided (≠ 0)** | **0.7320** |" in out


@pytest.mark.parametrize(
    ("label", "written"),
    [
        ("p_error < 1 & more", "p_error < 1 & more"),
        ("_a_ *b* `c` $d$", r"\_a\_ \*b\* \`c\` \$d\$"),
        ("<b>&amp; [a](b) a|b", r"\<b>\&amp; \[a\](b) a\|b"),
        ("http://a www.b :x:", r"http\://a www\.b \:x:"),
        ("- a", r"\- a"),
        ("1. a", r"1\. a"),
        ("1.5 a", "1.5 a"),
    ],
)
def test_markdown_escapes_only_markup(label, written):
    assert Markdown().sentence(label) == written


def test_latex_sets_powers_of_ten_in_figures_but_not_in_labels():
    written = Latex().table(Table(["1e5", "p"], [["1e-3", -2.5e-7]]))
    assert r"1e5 & p \\" in written
    assert r"1e-3 & $-$2.5${}\times 10^{-7}$ \\" in written


def test_a_large_table_is_cut_and_loses_no_cell():
    rows = [[f"r{i}", *(1000 * i + k for k in range(1, 30))] for i in range(1, 90)]
    written = Latex().table(Table(["row", *(f"c{k}" for k in range(1, 30))], rows))
    found = {}
    for tabular in written.split("\n\n"):
        header, *body = (x.split(" & ") for x in re.findall(r"^(.*) \\\\$", tabular, re.MULTILINE))
        assert len(body) < 40
        assert len(header) < 12
        found |= {(row[0], name): x for row in body for name, x in zip(header[1:], row[1:])}
    assert found == {(r[0], f"c{k}"): str(r[k]) for r in rows for k in range(1, 30)}


def test_latex_compiles_within_its_margins(hyptest, pdflatex):
    letters = " ".join([*map(chr, range(33, 127)), *map(chr, range(0xA0, 0x250)), *SYMBOLS])
    body = hyptest("solve", "-", "--format", "latex", stdin=AWKWARD).out
    body += Latex().table(Table(["a"], [[x] for x in ("[1]", "*", "Σ₀")]))
    assert "Overfull" not in pdflatex(rf"{body}\raggedright {escaped(letters)}")
