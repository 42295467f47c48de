"""Line charts, side by side."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyptest_cli.report.chart import Chart, Series, leading
from hyptest_cli.report.plots.layout import whole_ticks
from hyptest_cli.report.plots.style import DASHES, GREY, INK, NARROW, colour, dashes, literal, shape
from hyptest_cli.spec.plot import PlotSettings

_PANEL = (3.1, 3.9)  # in inches, of each of several
_FEW_POINTS = 30  # Tuned: a line of no more shows each of them
# The shape, size and filling of each marked point. They can be told apart if they coincide.
_MARKS = (("o", 1.1, True), ("D", 1.35, False), ("s", 1.7, False), ("^", 2.0, False))


def draw_charts(
    title: str, charts: Sequence[Chart], figure: Figure, settings: PlotSettings
) -> None:
    """Axes that the spec sets, or a narrow figure, can be those of only one chart."""
    if settings.sets_axes or figure.get_figwidth() < NARROW:
        charts = [leading(charts)]
    if len(charts) > 1 and not settings.size:
        figure.set_size_inches(_PANEL[0] * len(charts), _PANEL[1])
    figure.suptitle(literal(title))
    looks = _looks([series for chart in charts for series in chart.series])
    for chart, axes in zip(charts, figure.subplots(1, len(charts), squeeze=False)[0]):
        _draw(chart, looks, axes)


def _looks(all_series: Sequence[Series]) -> dict[tuple[str, str], dict[str, Any]]:
    """By style and label, so that a line or a point looks the same in every panel."""
    named = {(series.style, series.label): series for series in all_series}
    lines = [key for key in named if key[0] in ("line", "dashed")]
    size, marks = rcParams["lines.markersize"], count()
    looks: dict[tuple[str, str], dict[str, Any]] = {}
    for key, series in named.items():
        if series.style == "mark":
            marker, scale, is_filled = _MARKS[next(marks) % len(_MARKS)]
            face = INK if is_filled else "none"
            looks[key] = {"marker": marker, "ms": scale * size, "mfc": face, "mec": INK, "ls": ""}
            looks[key]["zorder"] = 3
        elif series.style == "dotted":
            looks[key] = {"ls": ":", "color": GREY, "lw": 0.7 * rcParams["lines.linewidth"]}
        else:
            k, is_few = lines.index(key), len(series.x) <= _FEW_POINTS
            looks[key] = {"color": colour(k), "ls": dashes(k)}
            if series.style == "line" and (is_few or len(lines) > len(DASHES)):
                every = None if is_few else 0.1
                looks[key] |= {"marker": shape(k), "ms": 0.65 * size, "markevery": every}
    return looks


def _draw(chart: Chart, looks: dict[tuple[str, str], dict[str, Any]], axes: Axes) -> None:
    """Points below the floor are drawn too, for the spec's limits may reach them."""
    shown = [np.array(chart.drawable(s)) for s in chart.series if s.style != "dotted"]
    for series in chart.series:
        x, y = np.asarray(series.x, float), np.asarray(series.y, float)
        if (kept := np.isfinite(x) & np.isfinite(y)).any():
            look = looks[series.style, series.label]
            axes.plot(x[kept], y[kept], label=literal(series.label, 70), **look)
    x, y = np.concatenate([np.empty((2, 0)), *shown], axis=1)
    if len(x):
        if chart.log_x:
            axes.set_xscale("log", nonpositive="mask")
        elif (x % 1 == 0).all() and np.ptp(x) > 1:
            whole_ticks(axes)
        if chart.log_y:
            axes.set_yscale("log", nonpositive="mask")
        if chart.floor:
            axes.dataLim.intervalx = x.min(), x.max()
            if chart.log_y:
                axes.dataLim.intervaly = y.min(), y.max()
            axes.autoscale_view()
        if chart.log_y and y.max() <= 1:
            axes.set_ylim(top=min(axes.get_ylim()[1], 1.5))
    axes.set(xlabel=literal(chart.x_label), ylabel=literal(chart.y_label))
    axes.grid(True)
