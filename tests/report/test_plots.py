import importlib.util
import os
from pathlib import Path

import numpy as np
import pytest

from hyptest_cli.report.chart import Chart, Series, terminal_chart

EXAMPLES = Path(__file__).parents[2] / "examples"
BPSK = EXAMPLES / "bpsk.yaml"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve wrong-prior", ["decide one", "threshold 0.2711"]),
        ("solve counter", ["sum of the samples"]),
        ("solve screening", ["weighted cost G", "4.71"]),
        ("solve weighted-risk", ["D2"]),
        ("solve qda", ["90% contours"]),
        ("solve unequal-variances --samples 3", ["log likelihood ratio"]),
        ("solve scores", ["score"]),
        ("curve roc radar", ["AUC 0.9966", "equal errors"]),
        ("curve risk minimax", ["least favorable prior, 0.407"]),
        ("curve tradeoff minimax", ["level set", "minimax, 4.42"]),
        ("sweep radar --vary snr_db=0:9:3 --vary alpha=0.1,0.01", ["α = 0.01", "SNR (dB)"]),
    ],
)
def test_each_kind_of_plot(hyptest, line, words):
    known = {path.stem: path for path in EXAMPLES.glob("*.yaml")}
    assert hyptest(*(known.get(word, word) for word in line.split()), "--plot", "a.svg").status == 0
    drawn = Path("a.svg").read_text(encoding="utf-8")
    assert [word for word in words if word not in drawn] == []


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_formats(hyptest, name, start):
    assert hyptest("solve", BPSK, "--plot", name).status == 0
    assert Path(name).read_bytes().startswith(start)


def test_labels_are_not_mathematics(hyptest):
    spec = "name: $5 or $\\frac\nsignals: {$\\oops$: 0, _low: 1}\nnoise: {gaussian: {sd: 1}}"
    assert hyptest("solve", "-", "--plot", "a.svg", stdin=spec).status == 0
    assert Path("a.svg").read_text(encoding="utf-8").count("_low") == 2


@pytest.mark.parametrize(("name", "cause"), [("a.jpg", ".png, .svg"), ("no/a.png", "no folder")])
def test_a_bad_path_is_refused_first(hyptest, name, cause):
    done = hyptest("solve", "absent.yaml", "--plot", name)
    assert done.status == 2
    assert cause in done.err


def test_a_failed_write_leaves_nothing(hyptest):
    Path("a.png").mkdir()
    assert hyptest("solve", BPSK, "--plot", "a.png").status == 2
    assert sorted(os.listdir()) == [".stdin", "a.png"]


def test_without_matplotlib(hyptest, monkeypatch):
    assert importlib.util.find_spec("matplotlib")
    monkeypatch.setattr("hyptest_cli.report.plots.files.find_spec", lambda name: None)
    done = hyptest("solve", BPSK, "--plot", "a.png")
    assert done.status == 2
    assert "pip install matplotlib" in done.err


@pytest.mark.parametrize("y", [[1, 1e-9, 1e-40], [0, 0, 0], [3e-200, 2e-200, np.nan]])
def test_the_terminal_chart_fits(y):
    chart = Chart("x", "y", [Series("y", np.arange(3.0), np.array(y))], log_y=y[0] == 1)
    lines = terminal_chart(chart, 80, colour=False).splitlines()
    assert "against x" in lines[0]
    assert max(map(len, lines)) <= 78


def test_letters_that_the_font_lacks_get_one_note(hyptest):
    spec = "{name: 检测, signals: [0, 1], noise: {gaussian: {sd: 1}}}"
    done = hyptest("solve", "-", "--plot", "a.png", stdin=spec)
    assert done.status == 0 and done.err.count("\n") == 1 and "font lacks" in done.err


def test_a_name_from_a_file_name_that_is_not_utf8(hyptest):
    flags = "--plot", "p.png", "--get", "name"
    done = hyptest("solve", "caf\udce9.yaml", *flags, files={"caf\udce9.yaml": "priors: [1, 0]"})
    assert (done.status, done.out) == (0, "caf\\udce9\n")
