"""`solve`, `sweep` and `find`, whole process, against the scripts that people write today."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import hyptest_cli
from benchmarks.bench_unknowns import EXAMPLES as WITH_UNKNOWNS
from benchmarks.harness import ROOT, Row, data_file, in_process, python, race, run, same_numbers

SMALL_TABLE = """
import numpy as np
from scipy import stats
p = stats.bernoulli([0.05, 0.9]).pmf([[0], [1]])
print((np.array([[0, 100], [5, 10]]) * [0.99, 0.01] @ p.T).min(axis=0).sum())
"""
BPSK = "from scipy import stats; print(stats.norm.sf((2 * 10**0.6) ** 0.5))"
MINIMAX = """
import sys, numpy as np, pandas as pd
from scipy import optimize, sparse
p = pd.read_csv(sys.argv[1], index_col=0).to_numpy()
n, k = p.shape
risks = np.hstack([(p * row).T for row in 1 - np.eye(k)]) * n
one_each = sparse.hstack([sparse.eye(n)] * k + [sparse.csr_array((n, 1))])
limits = sparse.csr_array(np.hstack([risks, -np.ones((k, 1))]))
goal = np.append(np.zeros(n * k), 1)
print(optimize.linprog(goal, limits, np.zeros(k), one_each, np.ones(n), method="highs").fun / n)
"""
PULSES = """
import numpy as np, sdr
print(*sdr.p_d(np.linspace(-10, 10, 201), 1e-8, detector="square-law", n_nc=10), sep="\\n")
"""
QUADRATIC_SPEC = """
parameters: {x: 5}
likelihoods:
  a: {gaussian: {mean: [2, 4], covariance: [[1, 1.5], [1.5, 3]]}}
  b: {gaussian: {mean: [x, 0], variance: [3, 1]}}
"""
QUADRATIC = """
import warnings, numpy as np, gx2
warnings.simplefilter("ignore")
for x in np.linspace(0, 5, 201):
    moments = [np.array(a, float) for a in ([2, 4], [[1, 1.5], [1.5, 3]], [x, 0], [[3, 0], [0, 1]])]
    print(float(gx2.norm_err(*moments, gx2.norm_class_opt_bd(*moments))))
"""


def _table(outcomes: int, states: int) -> Path:
    def write(path: Path) -> None:
        import polars as pl

        p = np.random.default_rng(outcomes).dirichlet(np.ones(outcomes), states)
        pl.DataFrame({"y": np.arange(outcomes)} | {f"s{k}": c for k, c in enumerate(p)}).write_csv(
            path
        )

    return data_file(f"table-{outcomes}-{states}.csv", write)


def _on(table: Path, flags: str) -> str:
    return f"echo 'likelihoods: {table}' | hyptest solve - {flags}"


def rows() -> Iterator[Row]:
    script, solve = "a scipy.stats script", "hyptest solve examples/{}.yaml --get risk".format
    yield race("`solve`, a small table", solve("screening"), script, python(SMALL_TABLE), 2, 15)
    yield race("`solve`, BPSK", solve("bpsk"), script, python(BPSK), 1.7, 15)
    yield race(
        "`solve`, BPSK, the whole report",
        "hyptest solve examples/bpsk.yaml",
        script,
        python(BPSK),
        turns=15,
        agree=lambda ours, theirs: f"{float(theirs):.4g}" in ours,
    )
    table = _table(100_000, 4)
    yield race(
        "minimax, 100,000 outcomes and 4 states",
        _on(table, "--criterion minimax --get max_risk"),
        "one HiGHS programme through scipy",
        f"{python(MINIMAX)} {table}",
        8,
        3,
    )
    for outcomes in (100_000, 1_000_000):
        done = min(run(_on(_table(outcomes, 10), "--get risk")) for _ in range(3))
        job = f"Bayes, {outcomes:,} outcomes and 10 states"
        yield Row(job, "", done.seconds, remark=f"{done.megabytes:.0f} MB")
    yield race(
        "`sweep`, ten pulses, 201 points",
        "hyptest sweep examples/radar-pulses.yaml --vary snr_db=-10:10:0.1 --get p_detection",
        "`sdr.p_d`",
        python(PULSES),
        2,
    )
    yield race(
        "`sweep`, a quadratic boundary, 201 points",
        f"echo '{QUADRATIC_SPEC}' | hyptest sweep - --vary x=0:5:0.025 --get p_error",
        "gx2",
        python(QUADRATIC),
        5,
        3,
        lambda ours, theirs: same_numbers(ours, theirs, 1e-2),  # gx2 gives about three digits
    )
    scalar = [
        path
        for path in sorted((ROOT / "examples").glob("*.yaml"))
        if path.stem not in WITH_UNKNOWNS
        and (hyptest_cli.solve(path)[0].get("rule") or {}).get("statistic") in ("y", "mean", "sum")
    ]
    seconds, name = max((in_process(lambda p=p: hyptest_cli.solve(p)), p.stem) for p in scalar)
    yield Row("the slowest scalar example, after imports", "", seconds, remark=f"{name}; aim 50 ms")
