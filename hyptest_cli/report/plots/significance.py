"""Pictures of a test's null distribution, of power against n, and of many p-values."""

import math
from collections.abc import Iterable
from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.pages import power as power_page
from hyptest_cli.report.pages.hypotheses import p_text, precise, region_text, title_of
from hyptest_cli.report.plots.layout import mark_observed, set_limits, whole_ticks
from hyptest_cli.report.plots.style import COLOURS, GREY, INK, LOW, literal
from hyptest_cli.report.text import figure as shown
from hyptest_cli.report.usual_names import typeset
from hyptest_cli.significance.comparisons import DIFFERENCE
from hyptest_cli.significance.power.analysis import PowerAnalysis
from hyptest_cli.significance.registry import definition_of
from hyptest_cli.significance.result import Curve, TestResult
from hyptest_cli.spec.plot import PlotSettings
from hyptest_cli.workflows.many_tests import ManyTests

_BLUE, _RED = COLOURS[:2]
# A test that rejects has a filled mark, which also shows in grey print.
_VERDICTS: Any = (
    ("not rejected", {"color": _BLUE, "marker": "o", "mfc": "white", "ls": ""}),
    ("rejected", {"color": _RED, "marker": "s", "ls": ""}),
)
_REFERENCE: Any = {"color": GREY, "lw": 1, "linestyle": ":"}
# Tuned: a discrete distribution with more values than this is drawn as a line.
_MOST_BARS = 150
# Tuned: how many of many p-values are drawn. They are spaced by a factor, so the least all show.
_MOST_POINTS = 2000
# Tuned: the rows of a forest plot whose names fit. More tests are drawn as a Q-Q plot.
_MOST_INTERVALS = 25
# Derived: drawn statistics are rounded to single precision, which moves them by less than this.
_BAR_ROUNDING = 1e-6


def _bars(axes: Axes, curve: Curve, low: float | None, high: float | None) -> None:
    x, height = curve.x, curve.height
    rejected = (x <= (-np.inf if low is None else low)) | (
        x >= (high or np.inf) * (1 - _BAR_ROUNDING)
    )
    least_gap = np.diff(x).min(initial=np.inf) / (np.ptp(x) or 1)  # as a share of the axis
    points = 72 * axes.bbox.width / axes.figure.dpi
    width = min(12.0, max(1.0, 0.65 * points * least_gap))
    axes.vlines(x[~rejected], 0, height[~rejected], _BLUE, lw=width)
    axes.vlines(x[rejected], 0, height[rejected], _RED, lw=width)
    if (x % 0.5 == 0).all():
        whole_ticks(axes)


def _line(axes: Axes, curve: Curve, low: float | None, high: float | None) -> None:
    x, height = curve.x, curve.height
    axes.plot(x, height, color=_BLUE)
    for end, sign in ((low, -1), (high, 1)):
        if end is not None:
            tail = np.sort(np.append(x[sign * x >= sign * end], end))
            axes.fill_between(tail, np.interp(tail, x, height), color=_RED, alpha=0.7, lw=0)


def _null_distribution(
    axes: Axes, curve: Curve, low: float | None, high: float | None, label: str
) -> None:
    """The curve, with the rejection region shaded out to the edges."""
    if curve.discrete and len(curve.x) <= _MOST_BARS:
        _bars(axes, curve, low, high)
    else:
        _line(axes, curve, low, high)
    ends = [end for end in (low, high) if end is not None]
    left, right = min([curve.x[0], *ends]), max([curve.x[-1], *ends])
    margin = 0.03 * (right - left) or 1
    axes.set_xlim(left - margin, right + margin)
    for end, edge in ((low, left - margin), (high, right + margin)):
        if end is not None:
            axes.axvspan(end, edge, color=_RED, alpha=0.13, lw=0, label=label)
            label = ""  # one entry in the legend
    axes.set_ylim(0, 1.08 * curve.height.max())
    axes.set_ylabel(f"{'probability' if curve.discrete else 'density'} under the null")


def _test(figure: Figure, result: TestResult, settings: PlotSettings) -> None:
    """The statistic against its null distribution and, if there is room, the estimate below."""
    record = result.to_record()
    has_room = record["estimate"] is not None and figure.get_figheight() >= LOW
    axes, *below = figure.subplots(
        1 + has_room, squeeze=False, height_ratios=[7, 1][: 1 + has_room]
    ).flat
    region = result.region()
    name, observed = region.name, region.observed
    low, high = region.low, None if region.high == math.inf else region.high
    label = typeset(f"reject at α = {shown(result.alpha)}: {region_text(name, low, high, 1)}")
    _null_distribution(axes, result.null_curve(), low, high, label)
    set_limits(axes, settings)
    label = f"observed: {name} = {shown(observed)}, p = {p_text(result, result.side)}"
    mark_observed(axes, observed, typeset(label))
    axes.set_xlabel(name)
    figure.suptitle(literal(title_of(result)))
    if record["estimate"] is not None:
        _estimate(below[0] if below else None, axes, result)


def _estimate(strip: Axes | None, main: Axes, result: TestResult) -> None:
    """In words under the title, and drawn with its interval beside the null value or the bounds."""
    record, within = result.to_record(), result.inputs.within
    estimate, ends = record["estimate"], [record["conf_low"], record["conf_high"]]
    quantity = definition_of(result.test).wording(result.inputs).quantity
    words = f"{quantity} {precise(estimate, record['std_error'])}"
    if None in ends:
        ends, label = [estimate, estimate], "estimate"
    else:
        interval = f"{100 * (1 - result.alpha * (2 if within else 1)):.10g}% interval"
        words += f",  {interval} {' to '.join(precise(end, record['std_error']) for end in ends)}"
        label = f"estimate and {interval}"
    main.set_title(typeset(words))
    if strip is None:
        return
    nulls = list(within or {record["null_value"]} - {None})
    left, right = _around(np.array([estimate, *ends, *nulls], float))
    strip.plot(np.clip(ends, left, right), [0, 0], color=INK)
    strip.plot(np.clip(estimate, left, right), 0, "s-", color=INK, label=label)
    _references(strip, nulls, "bounds" if within else "null value")
    strip.set(xlim=(left, right), ylim=(-1, 1), yticks=[], xlabel=quantity)
    strip.spines.left.set_visible(False)


def _around(values: Floats) -> tuple[float, float]:
    """An axis for these values. An interval with an infinite end runs to its edge."""
    finite = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    margin = (0.06 if len(finite) == values.size else 0.2) * np.ptp(finite) or 1
    return finite.min() - margin, finite.max() + margin


def _references(axes: Axes, values: Iterable[float], label: str) -> None:
    for index, value in enumerate(values):
        axes.axvline(value, label="" if index else label, **_REFERENCE)


def _power(axes: Axes, analysis: PowerAnalysis) -> None:
    inputs, power = analysis.inputs, analysis.chances.power
    design = f"{power_page.effect_words(analysis)}, α = {shown(inputs.alpha)}, "
    design += power_page.alternative_words(analysis)
    axes.plot(*analysis.curve(), color=_BLUE, label=typeset(design))
    if inputs.power:
        axes.axhline(inputs.power, label=f"power wanted, {shown(inputs.power)}", **_REFERENCE)
    label = typeset(f"n = {analysis.n:,}, power {shown(power)}")
    axes.plot(analysis.n, power, "o", color=INK, label=label)
    whole_ticks(axes)
    axes.set(ylim=(0, 1.02), xlim=(0, None), ylabel="power")
    group = "each" if inputs.allocation == 1 else "the first"
    axes.set_xlabel(f"n in {group} group" if inputs.two_sample else "n")
    axes.figure.suptitle(literal(power_page.title_of(analysis)))
    axes.grid()


def _many(axes: Axes, tests: ManyTests) -> None:
    """A Q-Q plot. If all m nulls are true, the i-th least p-value is near i / (m + 1)."""
    blocks = tests.hold()
    heights = -np.concatenate([block.log10_p_value for block in blocks])
    verdicts = np.concatenate([block.rejections().codes for block in blocks])
    m = int(np.count_nonzero(verdicts >= 0))
    ranks = np.unique(np.geomspace(1, max(m, 1), _MOST_POINTS).round().astype(int))[:m]
    expected, rows = -np.log10(ranks / (m + 1)), np.argsort(-heights)[ranks - 1]
    size = 0.6 * rcParams["lines.markersize"]
    for verdict, (words, look) in enumerate(_VERDICTS):
        drawn, count = verdicts[rows] == verdict, np.count_nonzero(verdicts == verdict)
        label = f"{words}: {count:,}"
        axes.plot(expected[drawn], heights[rows][drawn], ms=size, label=label, **look)
    axes.axline((0, 0), slope=1, label="if every null is true", **_REFERENCE)
    axes.set(xlabel="expected −log₁₀ p", ylabel="observed −log₁₀ p")
    axes.figure.suptitle(literal(tests.options.name or f"The p-values of {m:,} tests"))


def _forest(axes: Axes, tests: ManyTests) -> bool:
    """Each estimate with its interval. It draws nothing, and says so, if they are none or many."""
    if not tests.options.sided or sum(block.size for block in tests.hold()) > _MOST_INTERVALS:
        return False
    records = tests.records()
    if not any(row["conf_low"] is not None for row in records):
        return False
    ends = ("conf_low", "estimate", "conf_high")
    table = np.array([[row[end] for end in ends] for row in records], float)
    within = tests.options.within
    nulls = {row["null_value"] for row in records} - {None} | {*(within or ())}
    left, right = _around(np.append(table[~np.isnan(table)], list(nulls)))
    for verdict, (words, look) in zip((False, True), _VERDICTS):
        rows = np.flatnonzero([row["reject"] is verdict for row in records])
        low, estimate, high = table[rows].clip(left, right).T
        axes.hlines(rows, low, high, look["color"])
        axes.plot(estimate, rows, label=f"{words}: {len(rows)}", **look)
    _references(axes, nulls, "null value")
    pairs = {(row.get("group"), row.get("group2")) for row in records}
    keys = list(takewhile(lambda name: name != "test", records[0]))[:1]
    keys = [key for key in keys if not hasattr(tests.options, key)]  # a summary names no row
    keys += ["group"] if len(pairs) > 1 else []
    names = [
        ", ".join(str(row[key]) for key in keys) or f"row {k}" for k, row in enumerate(records, 1)
    ]
    axes.set_yticks(range(len(records)), [literal(name, 40) for name in names])
    first, second = next(iter(pairs))
    label = "estimate"
    if second:
        sign = "−" if tests.options.compare == DIFFERENCE else "/"
        label += f" ({first if len(pairs) == 1 else 'group'} {sign} {second})"
    label += ", with its interval" + (" (not adjusted)" if tests.adjustment else "")
    axes.set(xlim=(left, right), ylim=(len(records) - 0.5, -0.5), xlabel=literal(label))
    axes.figure.suptitle(literal(tests.options.name or f"The estimates of {len(records)} tests"))
    return True


def draw_test(
    result: TestResult | PowerAnalysis | ManyTests, figure: Figure, settings: PlotSettings
) -> None:
    if isinstance(result, TestResult):
        _test(figure, result, settings)
    elif isinstance(result, PowerAnalysis):
        _power(figure.add_subplot(), result)
    elif not _forest(axes := figure.add_subplot(), result):
        _many(axes, result)
