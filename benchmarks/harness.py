"""Times hyptest and a peer in turns, and checks that they agree."""

import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
DATA = ROOT / "benchmarks" / ".data"  # generated inputs, kept between runs
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
# Both sides run from cached bytecode, as after a pip install.
ENVIRONMENT |= {"PYTHONPYCACHEPREFIX": str(DATA / "bytecode"), "PYTHONDONTWRITEBYTECODE": ""}


class Row(NamedTuple):
    job: str
    peer: str
    ours_s: float
    peer_s: float | None = None
    bar: float | None = None  # the ratio aimed at
    remark: str = ""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    out: str


def run(command: str) -> Run:
    """One shell line, whole process, from the repository's root."""
    with tempfile.TemporaryFile("w+") as out:
        start = time.perf_counter()
        child = subprocess.Popen(["sh", "-c", command], stdout=out, cwd=ROOT, env=ENVIRONMENT)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            raise RuntimeError(f"exit {child.returncode}: {command}")
        out.seek(0)
        return Run(seconds, usage.ru_maxrss / 1024, out.read(1 << 16))


def python(script: str) -> str:
    """The shell line that runs a peer's script. sdr has its own Python, for its older numpy."""
    interpreter = os.environ.get("HYPTEST_SDR", "python") if "sdr" in script else "python"
    return shlex.join([interpreter, "-c", script])


def same_numbers(ours: str, theirs: str, tolerance: float = 1e-6) -> bool:
    """Whether two outputs hold the same numbers, as far as the first 200."""
    a, b = (re.findall(r"-?\d+\.?\d*(?:[eE][+-]?\d+)?", text)[:200] for text in (ours, theirs))
    close = (math.isclose(float(x), float(y), rel_tol=tolerance) for x, y in zip(a, b))
    return len(a) == len(b) > 0 and all(close)


def race(
    job: str,
    ours: str,
    peer: str,
    theirs: str,
    bar: float | None = None,
    turns: int = 5,
    agree: Callable[[str, str], bool] = same_numbers,
) -> Row:
    """Median times of two shell lines, after a first turn that warms up and compares results."""
    first, second = run(ours), run(theirs)
    if not agree(first.out, second.out):
        raise RuntimeError(f"{job}: results differ:\n{first.out[:400]}\n{second.out[:400]}")
    times = [(run(ours).seconds, run(theirs).seconds) for _ in range(turns)]
    ours_s, peer_s = map(statistics.median, zip(*times))
    return Row(job, peer, ours_s, peer_s, bar, f"{first.megabytes:.0f} / {second.megabytes:.0f} MB")


def in_process(work: Callable[[], object], turns: int = 7) -> float:
    """The median time of a call, after one that warms up."""
    work()
    times = []
    for _ in range(turns):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def data_file(name: str, write: Callable[[Path], object]) -> Path:
    """A generated input, written on first use by another process, so this one stays small."""
    path = DATA / name
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        partial = path.with_name(f"partial-{name}")
        if (child := os.fork()) == 0:
            write(partial)
            os._exit(0)
        os.waitpid(child, 0)
        partial.rename(path)
    return path
