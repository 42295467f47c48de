"""The design of sequential tests. The peer is R's spc (r-cran-spc)."""

import shlex
from collections.abc import Iterator
from functools import partial

import hyptest_cli
from benchmarks.harness import Row, in_process, race

SPRT, CUSUM = {"test": "sprt", "alpha": 0.01, "beta": 0.05}, {"test": "cusum", "arl": 1000}
GAUSSIANS = {
    f"a shift of {shift}": [{"gaussian": {"mean": mean, "sd": 1}} for mean in (0, shift)]
    for shift in (0.2, 1, 3)
}
FAMILIES = {
    name: [{name: fixed | {varied: value}} for value in values]
    for name, fixed, varied, values in [
        ("bernoulli", {}, "p", (0.01, 0.02)),
        ("poisson", {}, "mean", (3, 5)),
        ("exponential", {}, "mean", (1, 1.5)),
        ("gamma", {"scale": 1}, "shape", (2, 3)),
        ("gaussian", {"mean": 0}, "sd", (1, 2)),
        ("laplace", {"scale": 1}, "location", (0, 1)),
        ("cauchy", {"scale": 1}, "location", (0, 1)),
    ]
}
TABLE = {"three outcomes": [{"table": [0.5, 0.3, 0.2]}, {"table": [0.2, 0.35, 0.45]}]}

SPC = """
library(spc)
h <- xcusum.crit(0.5, 1000)
writeLines(format(sapply(seq(0, 2, 0.1), function(mu) xcusum.arl(0.5, h, mu)), digits = 12))
"""


def rows() -> Iterator[Row]:
    for kind, models, aim in [
        ("Gaussians", GAUSSIANS, "50 ms"),
        ("seven other families", FAMILIES, "1 s"),
        ("a table", TABLE, "1 s"),
    ]:
        times = []
        for name, pair in models.items():
            for test in (SPRT, CUSUM):
                spec = {"likelihoods": dict(zip("ab", pair)), "sequential": test}
                times.append((in_process(partial(hyptest_cli.solve, spec), 3), test["test"], name))
        seconds, slowest, name = max(times)
        job = f"the slowest sequential design on {kind}, after imports"
        yield Row(job, "", seconds, remark=f"{slowest}, {name}; aim {aim}")
    yield race(
        "`sweep`, a CUSUM's run length at 21 shifts",
        "hyptest sweep examples/cusum.yaml --vary shift=0:2:0.1 --get expected_samples.actual",
        "R spc",
        f"Rscript -e {shlex.quote(SPC.strip().replace('\n', '; '))}",
    )
