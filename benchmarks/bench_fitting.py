"""`fit` and then `evaluate`, against pandas and scikit-learn.

HYPTEST_HUGE=1 adds 10 million rows, which writes a file of 2.4 GB.
"""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, data_file, race, run, same_numbers

_PEER = """
import sys, pandas
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
x = pandas.read_csv(sys.argv[1]); y = x.pop("kind")
cross_val_score(GaussianNB(), x, y)
print(1 - GaussianNB().fit(x, y).score(x, y))
"""


def _write(path: Path) -> None:
    import numpy as np

    rng = np.random.default_rng(0)
    kinds = rng.integers(10, size=200_000)
    x = rng.normal(0, 0.4, (10, 30))[kinds] + rng.normal(size=(len(kinds), 30))
    header = ",".join([*(f"x{k}" for k in range(30)), "kind"])
    np.savetxt(path, np.column_stack([x, kinds]), "%.5g", ",", header=header, comments="")


def _ten_million(small: Path) -> Iterator[Row]:
    """The same rows 50 times over. There is no peer, since pandas would hold them all."""

    def write(path: Path) -> None:
        header, _, body = small.read_bytes().partition(b"\n")
        with path.open("wb") as file:
            file.writelines([header + b"\n", *[body] * 50])

    path, spec = data_file("labelled-10M.csv", write), small.with_suffix(".yaml")
    fitted = run(f"hyptest fit {path} --label kind > {spec}")
    counted, expected = (
        run(f"hyptest evaluate {spec} {rows} --label kind --get p_error") for rows in (path, small)
    )
    if not same_numbers(counted.out, expected.out):
        raise RuntimeError(f"the errors differ: {counted.out} and {expected.out}")
    for name, done in ("fit", fitted), ("evaluate", counted):
        memory = f"{done.megabytes:.0f} MB; the aim is under 300"
        yield Row(f"`{name}`, 10 million rows of 30 features", "", done.seconds, remark=memory)


def rows() -> Iterator[Row]:
    path = data_file("labelled.csv", _write)
    yield race(
        "`fit` and `evaluate`, 200,000 rows of 30 features",
        f"hyptest fit {path} --label kind | hyptest evaluate - {path} --label kind --get p_error",
        "pandas and GaussianNB",
        f"{sys.executable} -c '{_PEER}' {path}",
        bar=2,
        agree=lambda ours, theirs: same_numbers(ours, theirs, 1e-3),
    )
    if "HYPTEST_HUGE" in os.environ:
        yield from _ten_million(path)
