"""Significance tests against R, and against pandas with scipy.

HYPTEST_HUGE=1 adds Welch's test on 100 million rows, which writes a file of 1 GB.
"""

import os
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.harness import Row, data_file, python, race, run

SCIPY_T = """
from scipy.stats import ttest_ind_from_stats
print(ttest_ind_from_stats(14, 4, 64, 12, 5, 36, equal_var=False).pvalue)
"""
R_WELCH = """
library(data.table); setDTthreads(0); d <- fread("{path}")
cat(format(t.test(d[arm == "a", ms], d[arm == "b", ms])$p.value, digits = 12))
"""
PANDAS_WELCH = """
import sys, numpy as np, pandas as pd
from scipy.stats import t
{read}
v, v2 = d.sd**2 / d.n, d.sd2**2 / d.n2
estimate, se = d.xbar - d.xbar2, np.sqrt(v + v2)
df = (v + v2) ** 2 / (v**2 / (d.n - 1) + v2**2 / (d.n2 - 1))
x = estimate / se
outer = t.sf(abs(x), df)
"""
READ_GROUPS = """
g = pd.read_csv("{path}").groupby(["key", "arm"]).ms.agg(["mean", "std", "count"]).unstack()
d = pd.DataFrame(g.to_numpy(), g.index, ["xbar", "xbar2", "sd", "sd2", "n", "n2"])
"""
WRITE_P = "pd.Series(2 * outer).to_csv(sys.stdout, index=False, header=False)"
WRITE_ALL = """
q, less = t.isf(0.025, df), np.where(x < 0, outer, 1 - outer)
d.drop(columns=["n", "n2"]).assign(
    test="ttest", method="Welch's t-test", alternative="two-sided", alpha=0.05, null_value=0.0,
    estimate=estimate, std_error=se, statistic=x, df=df, df2=None, p_value=2 * outer,
    log10_p_value=np.log10(2 * outer), p_less=less, p_greater=np.where(x < 0, 1 - outer, outer),
    p_two_sided=2 * outer, reject=outer <= 0.025, conf_low=estimate - q * se,
    conf_high=estimate + q * se, critical_low=-q * se, critical_high=q * se,
    critical_statistic_low=-q, critical_statistic_high=q,
    effect_size=estimate / np.sqrt((d.sd**2 + d.sd2**2) / 2),
    n=d.n, n2=d.n2, n_missing=None, notes="",
).to_csv(sys.stdout, index=False)
"""
R_BATCH = """
library(data.table); setDTthreads(0); d <- fread("{path}")
v <- d$sd^2 / d$n; v2 <- d$sd2^2 / d$n2; estimate <- d$xbar - d$xbar2; se <- sqrt(v + v2)
df <- (v + v2)^2 / (v^2 / (d$n - 1) + v2^2 / (d$n2 - 1)); x <- estimate / se
outer <- pt(-abs(x), df)
"""
R_WRITE_P = "fwrite(list(2 * outer))"
R_WRITE_ALL = """
q <- -qt(0.025, df)
fwrite(data.table(d[, !c("n", "n2")], test = "ttest", method = "Welch's t-test",
  alternative = "two-sided", alpha = 0.05, null_value = 0, estimate, std_error = se,
  statistic = x, df, df2 = NA, p_value = 2 * outer, log10_p_value = log10(2 * outer),
  p_less = fifelse(x < 0, outer, 1 - outer), p_greater = fifelse(x < 0, 1 - outer, outer),
  p_two_sided = 2 * outer, reject = outer <= 0.025, conf_low = estimate - q * se,
  conf_high = estimate + q * se, critical_low = -q * se, critical_high = q * se,
  critical_statistic_low = -q, critical_statistic_high = q,
  effect_size = estimate / sqrt((d$sd^2 + d$sd2^2) / 2), n = d$n, n2 = d$n2,
  n_missing = NA, notes = NA))
"""


def rscript(script: str) -> str:
    return f"Rscript -e {shlex.quote(script.strip())}"


def trial(millions: int, keys: int = 0, prefix: str = "") -> Callable[[Path], None]:
    def write(path: Path) -> None:
        import numpy as np
        import polars as pl

        random, size = np.random.default_rng(1), 1_000_000
        with path.open("wb") as file:
            for part in range(millions):
                frame = pl.DataFrame(
                    {
                        **({"key": random.integers(keys, size=size)} if keys else {}),
                        "arm": pl.Series(["a", "b"]).gather(random.integers(2, size=size)),
                        "ms": random.normal(100, 15, size).round(4),
                    }
                )
                if prefix:
                    frame = frame.with_columns(key=prefix + pl.col("key").cast(pl.String))
                frame.write_csv(file, include_header=part == 0)

    return write


def summaries(path: Path) -> None:
    import numpy as np
    import polars as pl

    random, size = np.random.default_rng(2), 1_000_000
    columns = {"id": np.arange(size)}
    for sample in ("", "2"):
        columns[f"xbar{sample}"] = random.normal(10, 0.3, size).round(4)
        columns[f"sd{sample}"] = random.uniform(1, 3, size).round(4)
        columns[f"n{sample}"] = random.integers(5, 500, size)
    pl.DataFrame(columns).write_csv(path)


def welch(millions: int, bar: float, turns: int) -> Iterator[Row]:
    path = data_file(f"trial-{millions}m.csv", trial(millions))
    flags, job = "--column ms --group arm --get p_value", f"Welch, {millions} million rows"
    theirs = rscript(R_WELCH.format(path=path))
    yield race(job, f"hyptest ttest {path} {flags}", "R data.table", theirs, bar, turns)
    piped = run(f"cat {path} | hyptest ttest {flags}")
    yield Row(f"{job}, from a pipe", "", piped.seconds, remark=f"{piped.megabytes:.0f} MB")


def batches() -> Iterator[Row]:
    path = data_file("summaries-1m.csv", summaries)
    pandas = PANDAS_WELCH.format(read=f"d = pd.read_csv('{path}')")
    for job, flags, writes, bar, turns in [
        ("`--get p_value`", "--get p_value", (WRITE_P, R_WRITE_P), 2, 3),
        ("all columns", "", (WRITE_ALL, R_WRITE_ALL), 5, 1),
    ]:
        job, ours = f"`--batch`, 1 million rows, {job}", f"hyptest ttest --batch {path} {flags}"
        yield race(job, ours, "pandas and scipy", python(pandas + writes[0]), bar, turns)
        theirs = rscript(R_BATCH.format(path=path) + writes[1])
        yield race(job, ours, "R data.table", theirs, None, turns)


def groups(kind: str, prefix: str) -> Row:
    path = data_file(f"{prefix}keyed-4m.csv", trial(4, 100_000, prefix))
    return race(
        f"`--by`, 100,000 {kind} groups in 4 million rows",
        f"hyptest ttest {path} --column ms --group arm --by key --get p_value",
        "pandas groupby and scipy",
        python(PANDAS_WELCH.format(read=READ_GROUPS.format(path=path)) + WRITE_P),
        2,
    )


def rows() -> Iterator[Row]:
    yield race(
        "`ztest --get p_value`",
        "hyptest ztest --xbar 0.52 --sigma 7.89 --n 27 --get p_value",
        "Rscript",
        rscript("cat(2 * pnorm(-0.52 / (7.89 / sqrt(27))))"),
        2,
        turns=21,
    )
    yield race(
        "`ttest` from summaries",
        "hyptest ttest --xbar 14 --sd 4 --n 64 --xbar2 12 --sd2 5 --n2 36 --get p_value",
        "scipy.stats",
        python(SCIPY_T),
        2,
    )
    yield from welch(10, 1.2, 5)
    if "HYPTEST_HUGE" in os.environ:
        yield from welch(100, 2, 1)
    yield from batches()
    yield groups("numbered", "")
    yield groups("named", "shop-")
