"""Checking the name of a plot file, and drawing and saving it."""

import os
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any
lazy import logging

lazy import numpy as np
lazy from matplotlib import style
lazy from matplotlib.figure import Figure

from hyptest_cli.errors import InputError, quoted
from hyptest_cli.report.plots.style import SIZE, style_for
from hyptest_cli.report.text import tell
lazy from hyptest_cli.decision.sequential.history import History
lazy from hyptest_cli.decision.sequential.solution import SequentialSolution
lazy from hyptest_cli.report.chart import Chart
lazy from hyptest_cli.report.plots.charts import draw_charts
lazy from hyptest_cli.report.plots.layout import Entries, lay_out
lazy from hyptest_cli.report.plots.sequential import draw_design, draw_history
lazy from hyptest_cli.report.plots.significance import draw_test
lazy from hyptest_cli.report.plots.solution import draw_solution
lazy from hyptest_cli.spec.plot import AS_USUAL, PlotSettings

_FORMATS = ("png", "svg", "pdf")
# Tuned: print asks for 300 dots an inch. A poster gets fewer, to keep its file small.
_DOTS_PER_INCH, _MOST_DOTS = 300, 4000

# It draws on the figure, and may give the legend's entries if its artists' labels are not those.
type Draw = Callable[[Figure, PlotSettings], Entries | None]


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


def _save(draw: Draw, path: str, settings: PlotSettings | None) -> None:
    settings = settings or AS_USUAL
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    target, content = Path(path), BytesIO()
    with (
        style.context(["default", style_for(settings.size or SIZE)]),
        np.errstate(all="ignore"),
        warnings.catch_warnings(record=True) as warned,
    ):
        warnings.filterwarnings("always", "Glyph|constrained_layout")
        figure = Figure(figsize=settings.size or SIZE, layout="constrained")
        lay_out(figure, draw(figure, settings), settings)
        dots = min(_DOTS_PER_INCH, _MOST_DOTS / max(figure.get_size_inches()))
        figure.savefig(content, format=target.suffix[1:].lower(), dpi=dots)
    try:
        _write(Path(os.path.realpath(path)), content.getvalue())
    except OSError as error:
        raise InputError(f"cannot write {quoted(path)}: {error.strerror}.", "plot") from None
    if any("constrained_layout" in str(warning.message) for warning in warned):
        tell("The plot's words overlap, for want of room. Give it a larger size under 'plot'.")
    if any("Glyph" in str(warning.message) for warning in warned):
        tell("The plot's font lacks some letters of the names, and shows boxes for them.")


def _write(target: Path, content: bytes) -> None:
    """A plain file is replaced whole or not at all, and keeps its mode."""
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        target.write_bytes(content)  # a pipe takes it, and anything else says why not
        return
    unfinished = target.with_name(f".hyptest-{os.getpid()}.partial")
    try:
        unfinished.write_bytes(content)
        if target.exists():
            unfinished.chmod(target.stat().st_mode)
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def save_plot(result: Any, path: str, settings: PlotSettings | None = None) -> None:
    """The picture of a solved problem or of a test."""
    match result.KIND:
        case "solution" | "weighted_costs":
            _save(partial(draw_solution, result), path, settings)
        case "sequential":
            _save(partial(draw_design, result), path, settings)
        case _:
            _save(partial(draw_test, result), path, settings)


def save_history(
    solution: SequentialSolution, history: History, path: str, settings: PlotSettings
) -> None:
    _save(partial(draw_history, solution, history), path, settings)


def save_charts(title: str, charts: Sequence[Chart], path: str, settings: PlotSettings) -> None:
    _save(partial(draw_charts, title, charts), path, settings)
