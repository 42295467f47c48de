"""What every figure gets once its data are drawn: the spec's settings, round ticks and a legend."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.legend_handler import HandlerTuple
from matplotlib.text import Text
from matplotlib.ticker import (
    AutoLocator,
    FixedLocator,
    LogLocator,
    NullFormatter,
    StrMethodFormatter,
)

from hyptest_cli.report.plots.style import INK, literal
from hyptest_cli.spec.plot import Limits, PlotSettings

type Entries = list[tuple[Any, str]]  # of a legend: an artist, or a tuple of them side by side

_STRIDES = (1, 2, 3, 5, 10, 20, 50, 100, 200)  # in decades, between labelled ticks
_MOST_TICKS = 10  # Tuned: by eye, as are the rest
_MOST_MINOR_DECADES = 40
_PLAIN_DECADES = (1e-3, 1e5)  # an axis within these reads 0.01 and 1000, not powers of ten
_LOG_RATIO = 1000  # limits that differ by this factor ask for a logarithmic axis
_MOST_COLUMNS = 5
_LETTER_WIDTH = 0.56  # on average, as a share of the font's size
_FILLED = 0.98  # the share of the figure's width that text may take


class _Decades(LogLocator):
    """Labelled powers of ten at round exponents, counted from 1; or the ticks between them."""

    def __init__(self, minor: bool) -> None:
        super().__init__(subs="auto" if minor else (1.0,))
        self.minor = minor

    def tick_values(self, vmin: float, vmax: float) -> Any:
        low, high = sorted(np.log10([vmin, vmax]))
        assert isinstance(self.axis, Axis)
        room = np.clip(self.axis.get_tick_space(), 3, _MOST_TICKS)
        stride = next(step for step in _STRIDES if high - low <= step * room or step == 200)
        if stride == 1:
            self.set_params(numticks=_MOST_MINOR_DECADES)
            return super().tick_values(vmin, vmax)
        if self.minor and high - low < _MOST_MINOR_DECADES:
            stride = 1
        return 10.0 ** (stride * np.arange(math.ceil(low / stride), math.floor(high / stride) + 1))


def _round_ticks(axis: Axis) -> None:
    if axis.get_scale() == "log":
        axis.set_major_locator(_Decades(minor=False))
        axis.set_minor_locator(_Decades(minor=True))
        low, high = axis.get_view_interval()
        if low < high / 10:
            axis.set_minor_formatter(NullFormatter())
            if _PLAIN_DECADES[0] < low and high < _PLAIN_DECADES[1]:
                axis.set_major_formatter(StrMethodFormatter("{x:g}"))
    elif isinstance(locator := axis.get_major_locator(), AutoLocator):
        locator.set_params(steps=[1, 2, 5, 10])


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def _limit(axes: Axes, name: str, limits: Limits) -> None:
    """The limits also settle the scale, if they reach 0 or span decades. Names have no limits."""
    axis, (low, high) = getattr(axes, f"{name}axis"), limits
    if limits == (None, None) or isinstance(axis.get_major_locator(), FixedLocator):
        return
    if any(end is not None and end <= 0 for end in limits):
        scale = "linear"
    elif low and high and high >= _LOG_RATIO * low and not axes.images:
        scale = "log"
    else:
        scale = axis.get_scale()
    first, last = (
        own if end is None else end for end, own in zip(limits, axis.get_view_interval())
    )
    if first >= last:  # one limit was given, and all the data lie beyond it
        step = abs(first if high is None else last) / 2 or 1.0
        first, last = (first, first + step) if high is None else (last - step, last)
    if scale != axis.get_scale():
        axes.set(**{f"{name}scale": scale})
    axes.set(**{f"{name}lim": (first, last)})


def set_limits(axes: Axes, settings: PlotSettings) -> None:
    _limit(axes, "x", settings.xlim)
    _limit(axes, "y", settings.ylim)


def mark_observed(axes: Axes, x: float, label: str) -> Any:
    """A line across the axes, whose limits are settled; or an arrow at the edge that x is past."""
    left, right = axes.get_xlim()
    if left <= x <= right:
        width = 0.8 * rcParams["lines.linewidth"]
        return axes.axvline(x, color=INK, lw=width, label=label)
    side, arrow = (1, ">") if x > right else (0, "<")
    place: Any = {"transform": axes.transAxes, "clip_on": False}
    return axes.plot(side, 0.12, arrow, color=INK, label=f"{label} (off the scale)", **place)[0]


def _wrapped(words: str, inches: float, font_size: float) -> str:
    """In lines of about equal length. An escaped dollar sign stays whole."""
    most = max(int(72 * inches / (_LETTER_WIDTH * font_size)), 12)
    if len(words) <= most:
        return words
    plain = words.replace(r"\$", "$")
    count = len(textwrap.wrap(plain, most))
    least = max([len(plain) // count, *map(len, plain.split())])
    tries = (textwrap.wrap(plain, width) for width in range(min(least, most), most + 1))
    return "\n".join(next(lines for lines in tries if len(lines) <= count)).replace("$", r"\$")


def _wrap(text: Text, inches: float) -> None:
    text.set_text(_wrapped(text.get_text(), inches, float(text.get_fontsize())))


def _legend(figure: Figure, entries: Sequence[tuple[Any, str]]) -> None:
    """Below the axes, where it cannot be taken for data, in as few rows as fit."""
    handles, labels = zip(*entries)
    inches, size = figure.get_figwidth() - 0.5, rcParams["legend.fontsize"]
    words = [_wrapped(label, inches, size) for label in labels]
    for rows in range(math.ceil(len(entries) / _MOST_COLUMNS), len(entries) + 1):
        legend = figure.legend(
            handles,
            words,
            loc="outside lower center",
            ncols=math.ceil(len(entries) / rows),
            handler_map={tuple: HandlerTuple(ndivide=None, pad=0)},
        )
        if rows == len(entries) or legend.get_window_extent().width < _FILLED * figure.bbox.width:
            return
        legend.remove()


def _labelled(figure: Figure) -> Entries:
    """Each label once, though several panels have it. A lone line needs no legend."""
    found = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels())
    }
    return [(handle, label) for label, handle in found.items()] if len(found) > 1 else []


def lay_out(figure: Figure, entries: Entries | None, settings: PlotSettings) -> None:
    """The settings concern the first axes. Their own title is a line of figures under the title."""
    main, (width, height) = figure.axes[0], figure.get_size_inches()
    set_limits(main, settings)
    for words, axis in ((settings.xlabel, main.xaxis), (settings.ylabel, main.yaxis)):
        if words is not None:
            axis.set_label_text(literal(words))
    title = figure.get_suptitle() if settings.title is None else literal(settings.title)
    heading = figure.suptitle(title, visible=bool(title), in_layout=bool(title))
    if settings.title == "":
        main.set_title("")
    _wrap(heading, 0.95 * width)
    for axes in figure.axes:
        _wrap(axes.title, 0.87 * width)
        _wrap(axes.xaxis.label, 0.85 * width * axes.get_position().width / 0.775)
        _wrap(axes.yaxis.label, 0.62 * height)
        if axes.get_label() != "<colorbar>":
            _round_ticks(axes.xaxis)
            _round_ticks(axes.yaxis)
    if entries := _labelled(figure) if entries is None else entries:
        _legend(figure, entries)
