"""A line chart, as both the terminal and a plot file draw it."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

lazy import numpy as np
lazy from uniplot import plot_to_string

from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.text import printable


class Series(NamedTuple):
    label: str
    x: Floats
    y: Floats
    style: str = "line"  # or "dashed", "dotted", or "mark" for one point


class Chart(NamedTuple):
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False
    floor: float = 0.0  # a logarithmic axis reaches no lower
    leads: bool = False  # of several charts, the one to show if there is room for no more

    def drawable(self, series: Series) -> tuple[Floats, Floats]:
        """The points that have a place on these axes."""
        x, y = np.asarray(series.x, float), np.asarray(series.y, float)
        kept = np.isfinite(x) & np.isfinite(y)
        kept &= ((x > self.floor) | (not self.log_x)) & ((y > self.floor) | (not self.log_y))
        return x[kept], y[kept]


def leading(charts: Sequence[Chart]) -> Chart:
    return max(charts, key=lambda chart: chart.leads)


def spans_decades(values: Floats) -> bool:
    above = values[(values > 0) & np.isfinite(values)]
    return bool(len(above) and not (values < 0).any() and above.max() / 300 > above.min())


def terminal_chart(chart: Chart, width: int, colour: bool) -> str:
    lines = [
        s for s in chart.series if s.style in ("line", "dashed") and len(chart.drawable(s)[0]) > 1
    ][:6]
    if not lines:
        return ""
    xs, ys = zip(*map(chart.drawable, lines))
    (x_label, xs), (y_label, ys) = (
        (label, axis) if log else _rescaled(label, axis)
        for label, axis, log in ((chart.x_label, xs, chart.log_x), (chart.y_label, ys, chart.log_y))
    )
    drawn = plot_to_string(
        ys=list(ys),
        xs=list(xs),
        title=printable(f"{y_label} against {x_label}"),
        legend_labels=[printable(series.label) for series in lines] if len(lines) > 1 else None,
        x_as_log=chart.log_x,
        y_as_log=chart.log_y,
        x_gridlines=[],
        y_gridlines=[],
        lines=True,
        color=colour and len(lines) > 1,
        character_set="braille",
        width=max(min(width - 16, 84), 20),
        height=17,
    )
    return re.sub(r"│ -(0\.?0*)$", r"│ \1", drawn, flags=re.MULTILINE)  # its tick at zero


def _rescaled(label: str, axis: Sequence[Floats]) -> tuple[str, tuple[Floats, ...]]:
    """Very large or small values in a unit that keeps the ticks short."""
    power = math.floor(math.log10(max(np.abs(values).max() for values in axis) or 1))
    if -4 < power < 7:
        return label, tuple(axis)
    return f"{label} / 1e{power}", tuple(values / 10.0 ** max(power, -307) for values in axis)
