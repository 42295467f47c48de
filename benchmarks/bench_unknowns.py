"""Problems with parameters that are not known."""

from collections.abc import Iterator

import hyptest_cli
from benchmarks.harness import ROOT, Row, in_process, python, race, same_numbers

SWERLING = """
import numpy as np
from scipy import integrate, stats
threshold = stats.chi2.isf(1e-6, 20)
for snr in 10 ** (np.linspace(-10, 30, 201) / 10):
    detected = lambda rcs: stats.ncx2.sf(threshold, 20, 20 * snr * rcs) * np.exp(-rcs)
    print(integrate.quad(detected, 0, np.inf)[0])
"""
EXAMPLES = ["swerling", "swerling-fast", "k-clutter", "fading", "snr-wall", "bayes-factor"]


def rows() -> Iterator[Row]:
    yield race(
        "`sweep`, Swerling 1, 201 points",
        "hyptest sweep examples/swerling.yaml --vary snr_db=-10:30:0.2 --get p_detection",
        "scipy's `quad` at each point",
        python(SWERLING),
        2,
        agree=lambda ours, theirs: same_numbers(ours, theirs, 1e-4),  # quad loses the far tail
    )
    paths = [ROOT / "examples" / f"{name}.yaml" for name in EXAMPLES]
    seconds, name = max((in_process(lambda p=p: hyptest_cli.solve(p), 3), p.stem) for p in paths)
    job = "the slowest example with an unknown, after imports"
    yield Row(job, "", seconds, remark=f"{name}; aim 1 s")
