"""Bit error rates of constellations, whole process."""

from collections.abc import Iterator

from benchmarks.harness import Row, python, race, run, same_numbers

PSK_SPEC = """
parameters: {ebn0_db: 10}
constellation: {psk: 16}
noise: {gaussian: {variance: 1 / (8 * from_db(ebn0_db))}}
"""
PSK = """
import numpy as np, sdr
print(*sdr.PSK(16).ber(np.linspace(0, 15, 61)), sep="\\n")
"""


def rows() -> Iterator[Row]:
    yield race(
        "`sweep`, bit errors of 16-PSK, 61 points",
        f"echo '{PSK_SPEC}' | hyptest sweep - --vary ebn0_db=0:15:0.25 --get bit_error_rate",
        "`sdr.PSK.ber`",
        python(PSK),
        2,
        # The peer counts the bit errors of one symbol, and in 16-PSK the symbols differ slightly.
        agree=lambda ours, theirs: same_numbers(ours, theirs, 1e-3),
    )
    qam = "{constellation: {qam: 256}, noise: {gaussian: {sd: 0.03}}}"
    for job, command in (
        ("bit errors of 256-QAM", f"echo '{qam}' | hyptest solve -"),
        ("bit errors of 16-QAM in fading", "hyptest solve examples/qam-fading.yaml"),
    ):
        done = min(run(f"{command} --get bit_error_rate") for _ in range(3))
        yield Row(job, "", done.seconds, remark=f"{done.megabytes:.0f} MB")
