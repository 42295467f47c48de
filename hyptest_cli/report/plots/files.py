"""Checking the name of a plot file, and drawing and saving it."""

import os
import warnings
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any
lazy import logging

lazy import numpy as np
lazy from matplotlib import style
lazy from matplotlib.figure import Figure

from hyptest_cli.errors import InputError, quoted
from hyptest_cli.report.plots.style import STYLE
from hyptest_cli.report.text import tell
lazy from hyptest_cli.report.chart import Chart
lazy from hyptest_cli.report.plots.charts import draw_charts
lazy from hyptest_cli.report.plots.significance import draw as draw_test
lazy from hyptest_cli.report.plots.solution import draw as draw_solution

_FORMATS = ("png", "svg", "pdf")


def check_plot(path: str) -> None:
    """Refuse, before any work, a plot that could not be written."""
    if Path(path).suffix[1:].lower() not in _FORMATS:
        raise InputError(f"{quoted(path)} must end in .png, .svg or .pdf.", "plot")
    if not Path(path).parent.is_dir():
        raise InputError(f"there is no folder {quoted(Path(path).parent)}. Create it.", "plot")
    # A notebook names its own backend, which may not be installed here. A file needs none.
    os.environ.pop("MPLBACKEND", None)
    if find_spec("matplotlib") is None:
        hint = "Install hyptest with its plot extra, or run: pip install matplotlib"
        raise InputError(f"plots need matplotlib, which is missing. {hint}", "plot")


def _save(draw: Callable[[Figure], None], path: str) -> None:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    target, content = Path(path), BytesIO()
    with (
        style.context(["default", STYLE]),
        np.errstate(all="ignore"),
        warnings.catch_warnings(record=True) as warned,
    ):
        warnings.filterwarnings("always", "Glyph")
        figure = Figure(figsize=(7, 4.4), layout="constrained")
        draw(figure)
        figure.savefig(content, format=target.suffix[1:].lower(), dpi=170)
    try:
        _write(Path(os.path.realpath(path)), content.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {quoted(path)}: {error.strerror}.", "plot") from None
    if any("Glyph" in str(warning.message) for warning in warned):
        tell("The plot's font lacks some letters of the names, and shows boxes for them.")


def _write(target: Path, content: bytes) -> None:
    """A plain file is replaced whole or not at all, and keeps its mode."""
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        target.write_bytes(content)  # a pipe takes it, and anything else says why not
        return
    partial = target.with_name(f".hyptest-{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        if target.exists():
            partial.chmod(target.stat().st_mode)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def save_plot(result: Any, path: str) -> None:
    """The picture of a solved problem or of a test."""
    if result.KIND in ("solution", "weighted_costs"):
        _save(lambda figure: draw_solution(result, figure), path)
    else:
        _save(lambda figure: draw_test(result, figure), path)


def save_charts(title: str, charts: Sequence[Chart], path: str) -> None:
    _save(lambda figure: draw_charts(title, charts, figure), path)
