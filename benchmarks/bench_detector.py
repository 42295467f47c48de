"""`decide` on a large file, and `solve` on many labelled scores."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import Row, data_file, python, race, run

BPSK = "{priors: [0.7, 0.3], signals: {zero: -1, one: 1}, noise: {gaussian: {sd: 0.8}}}"
# It decides about every other row, which is the most work that a running sum can be given.
SPRT = "{signals: [-1, 1], noise: {gaussian: {sd: 0.8}}, sequential: {test: sprt, bounds: [-4, 4]}}"

DECIDE = """
import sys, numpy as np, pandas as pd
from scipy.special import expit
from scipy.stats import norm
rows = pd.read_csv(sys.argv[1])
odds = norm.logpdf(rows.y, 1, 0.8) - norm.logpdf(rows.y, -1, 0.8) + np.log(0.3 / 0.7)
rows["decision"] = np.where(odds > 0, "one", "zero")
rows["posterior_zero"], rows["posterior_one"] = expit(-odds), expit(odds)
rows.to_csv(sys.stdout, index=False)
"""

ROC = """
import sys, pandas as pd
from sklearn.metrics import roc_curve
rows = pd.read_csv(sys.argv[1])
false_alarm, detection, _ = roc_curve(rows.label, rows.score)
share = rows.label.mean()
print(((1 - share) * false_alarm + share * (1 - detection)).min())
"""


def write_signals(count: int, path: Path) -> None:
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(1)
    y = rng.normal(np.where(rng.random(count) < 0.3, 1.0, -1.0), 0.8)
    pl.DataFrame({"id": np.arange(count), "y": y}).write_csv(path, float_precision=6)


def write_scores(path: Path) -> None:
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(2)
    label = (rng.random(5_000_000) < 0.3).astype(int)
    score = 1 / (1 + np.exp(1 - rng.normal(1.5 * label)))
    pl.DataFrame({"label": label, "score": score}).write_csv(path, float_precision=9)


def rows() -> Iterator[Row]:
    bpsk = data_file("detector-bpsk.yaml", lambda path: path.write_text(BPSK))
    small, large = (
        data_file(f"signals-{count}.csv", partial(write_signals, count))
        for count in (2_000_000, 20_000_000)
    )
    yield race(
        "`decide`, 2 million rows, CSV to CSV",
        f"hyptest decide {bpsk} {small}",
        "pandas and scipy",
        f"{python(DECIDE)} {small}",
        bar=3,
        turns=3,
    )
    done = run(f"hyptest decide {bpsk} {large} > /dev/null")
    remark = f"{done.megabytes:.0f} MB; aim: under 300"
    yield Row("`decide`, 20 million rows", "", done.seconds, remark=remark)
    sprt = data_file("detector-sprt.yaml", lambda path: path.write_text(SPRT))
    yield race(
        "`decide` with an SPRT, 2 million rows",
        f"hyptest decide {sprt} {small}",
        "`decide` row by row",
        f"hyptest decide {bpsk} {small}",
        bar=0.5,
        turns=3,
        agree=lambda ours, theirs: ours.split(",")[:2] == theirs.split(",")[:2],  # two rules
    )
    done = run(f"hyptest decide {sprt} {large} > /dev/null")
    remark = f"{done.megabytes:.0f} MB; aim: under 300"
    yield Row("`decide` with an SPRT, 20 million rows", "", done.seconds, remark=remark)
    scores = data_file("scores.csv", write_scores)
    text = f"scores: {{file: {scores.name}, label: label, score: score}}"
    spec = data_file("scores.yaml", lambda path: path.write_text(text))
    yield race(
        "`solve`, 5 million scores",
        f"hyptest solve {spec} --get risk",
        "pandas and `roc_curve`",
        f"{python(ROC)} {scores}",
        bar=2,
        turns=3,
    )
