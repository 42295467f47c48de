"""Every report on a spec repeats its notes."""

import pytest

SPEC = """
notes: [Measured in March.]
parameters: {d: 1}
signals: {a: 0, b: d}
noise: {gaussian: {sd: 1}}
"""


@pytest.mark.parametrize(
    "line",
    [
        "sweep spec.yaml --vary d=1,2",
        "curve roc spec.yaml",
        "curve roc spec.yaml --format table",
        "curve risk spec.yaml --json",
        "sprt spec.yaml y --alpha 0.05 --beta 0.05",
    ],
)
def test_notes_are_repeated_once(hyptest, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spec.yaml").write_text(SPEC)
    (tmp_path / "y").write_text("1\n2\n3\n4\n")
    result = hyptest(*line.split())
    assert (result.out + result.err).count("Measured in March.") == 1


def test_a_note_that_resembles_one_of_the_solvers_is_kept(hyptest, tmp_path):
    spec = tmp_path / "spec.yaml"
    spec.write_text(SPEC.replace("Measured in March.", "We need no posterior.") + "statistic: y")
    assert "We need no posterior." in hyptest("solve", str(spec), "--json").record["notes"]
