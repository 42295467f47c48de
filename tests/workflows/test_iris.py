"""`fit`, `evaluate` and `auctest` against other tools, on the iris data.

Edgar Anderson measured the flowers, and R. A. Fisher published them in 1936. `iris.csv` is
scikit-learn's copy. Posteriors are from `lda` and `qda` of R's MASS 7.3, errors from scikit-learn
1.10 with the same folds, and DeLong's test from pROC 1.19.
"""

from pathlib import Path

import pytest

IRIS = Path(__file__).with_name("iris.csv")
POSTERIORS = {  # by row of the file, from 1
    "lda": {
        1: [1.0, 3.89635792768648e-22, 2.61116827494812e-42],
        71: [7.40811758162482e-28, 0.253228224738179, 0.746771775261821],
        134: [1.28389062432076e-28, 0.729388128031796, 0.270611871968204],
    },
    "qda": {
        1: [1.0, 4.91851688566781e-26, 2.98154145500971e-41],
        71: [1.05272330017379e-103, 0.335944183124146, 0.664055816875854],
        134: [4.55066993764714e-111, 0.604961131512462, 0.395038868487538],
    },
}


def fitted(hyptest, model):
    return {"m": hyptest("fit", IRIS, "--label", "species", "--model", model).out}


@pytest.mark.parametrize("model", POSTERIORS)
def test_posteriors(hyptest, model):
    records = hyptest("decide", "m", IRIS, "--json", files=fitted(hyptest, model)).records
    for row, expected in POSTERIORS[model].items():
        found = [records[row - 1][f"posterior_{state}"] for state in range(3)]
        assert found == pytest.approx(expected, rel=2e-5, abs=0)  # 8 digits of a log of -250


@pytest.mark.parametrize(
    ("model", "held_out", "in_sample"), [("naive-bayes", 7, 6), ("lda", 3, 3), ("qda", 4, 3)]
)
def test_errors(hyptest, model, held_out, in_sample):
    files = fitted(hyptest, model)
    assert f"({held_out} of 150 rows)" in files["m"]
    done = hyptest("evaluate", "m", IRIS, "--label", "species", "--get", "p_error", files=files)
    assert float(done.out) == pytest.approx(in_sample / 150, rel=1e-12, abs=0)


def test_two_areas(hyptest):
    header, *rows = IRIS.read_text().splitlines()
    line = "auctest --label species --column sepal_length --column2 sepal_width --json"
    record = hyptest(*line.split(), stdin="\n".join([header, *rows[50:]])).record
    expected = 2.5272310048201247, 0.0114965855874288
    assert (record["statistic"], record["p_value"]) == pytest.approx(expected, rel=1e-10, abs=0)
