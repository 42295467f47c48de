"""Sweeps of a threshold on a `statistic`, whole process."""

from collections.abc import Iterator

from benchmarks.harness import Row, python, race, same_numbers

ORDER_STATISTIC = """
import numpy as np
from scipy import integrate, optimize, stats
n, k = 24, 18
false_alarm = lambda t: np.prod([(n - i) / (n - i + t) for i in range(k)])
t = optimize.brentq(lambda t: np.log(false_alarm(t) / 1e-6), 1, 1000)
density = lambda z: stats.beta.pdf(-np.expm1(-z), k, n - k + 1) * np.exp(-z)
for snr in 10 ** (np.linspace(0, 20, 201) / 10):
    print(integrate.quad(lambda z: stats.ncx2.sf(2 * t * z, 2, 2 * snr) * density(z), 0, np.inf)[0])
"""
LINEAR = """
import numpy as np, sdr
print(*sdr.p_d(np.linspace(0, 10, 101), 1e-6, detector="linear", n_nc=10), sep="\\n")
"""


def rows() -> Iterator[Row]:
    yield race(
        "`sweep`, order-statistic CFAR, 201 points",
        "hyptest sweep examples/cfar-os.yaml --vary snr_db=0:20:0.1 --get p_detection",
        "scipy's `quad` at each point",
        python(ORDER_STATISTIC),
        2,
    )
    yield race(
        "`sweep`, linear detector on ten pulses, 101 points",
        "hyptest sweep examples/linear-detector.yaml --vary snr_db=0:10:0.1 --get p_detection",
        "`sdr.p_d`",
        python(LINEAR),
        2,
        agree=lambda ours, theirs: same_numbers(ours, theirs, 0.02),  # sdr convolves on a grid
    )
