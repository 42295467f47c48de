"""The states' densities along the rule's statistic, with its regions and its errors."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hyptest_cli.decision.analysis.pictures import Line, observed_statistic
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.report.chart import spans_decades
from hyptest_cli.report.plots.layout import Entries, mark_observed, set_limits, whole_ticks
from hyptest_cli.report.plots.regions import MOST_NAMED, decision_entries, tints_of
from hyptest_cli.report.plots.style import DASHES, INK, colour, dashes, literal, shape
from hyptest_cli.report.text import figure
from hyptest_cli.report.usual_names import typeset
from hyptest_cli.spec.plot import PlotSettings

_AXES = {
    "mean": "mean of the samples",
    "sum": "sum of the samples",
    "log_lr": "log likelihood ratio",
}
# Tuned, by eye: the most thresholds that are drawn and that are listed; how much lower than the
# top a feature may be on a linear axis, and how much lower a whole state; the errors' opacity.
_MOST_DRAWN, _MOST_LISTED = 20, 4
_FAINT, _FAINT_STATE = 300, 25
_SHADE = 0.5
_LEAST_AT_CUT = 1e-10  # Tuned: of the top, the least density at a threshold that an axis reaches


def draw_line(solution: Solution, line: Line, axes: Axes, settings: PlotSettings) -> Entries:
    """Densities are weighted by the priors, except under Neyman-Pearson, which needs none."""
    problem, x = solution.problem, line.x
    is_weighted = problem.criterion != "neyman-pearson"
    heights = line.heights * (problem.priors.astype(float) if is_weighted else 1.0)
    errors = heights * (line.choice @ problem.wrong)
    edges = line.edges
    if edges is None:
        edges = np.concatenate([x[:1], x[1:] / 2 + x[:-1] / 2, x[-1:]])
    starts = np.flatnonzero(np.append(True, (line.choice[1:] != line.choice[:-1]).any(axis=1)))
    tints = tints_of(solution)
    for start, end in zip(starts, [*starts[1:], len(x)]):
        axes.axvspan(edges[start], edges[end], color=line.choice[start] @ tints, lw=0, zorder=0)
    entries = _curves(solution, line, heights, errors, axes)
    entries += decision_entries(solution, np.flatnonzero(line.choice.any(axis=0)))
    _scale(heights, errors, starts, line.masses, axes)
    name = solution.rule.statistic or "y"
    axes.set(xlim=edges[[0, -1]], xlabel=literal(_AXES.get(name, name), 90))
    axes.set_ylabel("prior × " * is_weighted + ("probability" if line.masses else "density"))
    if line.masses and (x % 1 == 0).all():
        whole_ticks(axes)
    set_limits(axes, settings)
    entries += _thresholds(solution, edges[starts[1:]], axes)
    if (observed := observed_statistic(solution)) is not None:
        mark = mark_observed(axes, observed, typeset(f"observed, {figure(observed)}"))
        entries.append((mark, mark.get_label()))
    return entries


def _curves(solution: Solution, line: Line, heights: Floats, errors: Floats, axes: Axes) -> Entries:
    """Each state's curve, and under it, in its colour, the part that is decided wrongly."""
    problem, x = solution.problem, line.x
    if line.edges is not None:
        x = line.edges.repeat(2)[1:-1]
        heights, errors = heights.repeat(2, axis=0), errors.repeat(2, axis=0)
    entries: Entries = []
    shades = {}
    for k, state in enumerate(problem.states):
        look: Any = {"color": colour(k), "ls": dashes(k)}
        if len(DASHES) <= k < MOST_NAMED:  # whose dashes recur
            look |= {"marker": shape(k), "markevery": [int(heights[:, k].argmax())]}
        entries.append((axes.plot(x, heights[:, k], **look)[0], literal(state, 30)))
        if errors[:, k].any():
            shades[k] = Patch(color=colour(k), alpha=_SHADE, lw=0)
            axes.fill_between(x, errors[:, k], color=colour(k), alpha=_SHADE, lw=0)
    if len(entries) == 2 and solution.performance.p_miss is not None:
        return entries + [
            (shades[k], "false alarm" if k == problem.null else "miss") for k in shades
        ]
    swatches = tuple(shades.values())[:MOST_NAMED]
    return entries * (len(entries) <= MOST_NAMED) + [(swatches, "errors")] * bool(swatches)


def _scale(heights: Floats, errors: Floats, starts: Ints, masses: bool, axes: Axes) -> None:
    """Logarithmic if a state, or what happens at the thresholds, would otherwise be lost."""
    finite = np.where(np.isfinite(heights), heights, 0.0)
    peaks = finite.max(axis=0)
    below_poles = np.inf if masses else 4 * np.percentile(finite.max(axis=1), 99)
    top = min(peaks.max(), below_poles) or 1.0
    crossing = max(finite[starts[1:]].max(axis=1), default=top)
    is_faint = any(0 < height < top / _FAINT for height in (crossing, errors.max()))
    if is_faint or spans_decades(peaks) or ((peaks > 0) & (peaks < top / _FAINT_STATE)).any():
        low = min(crossing or top, *peaks[peaks > 0], errors.max() or top) / 1e3
        at_cuts = finite[starts[1:]]  # so that a small false alarm shows
        low = max(min([low, *at_cuts[at_cuts > top * _LEAST_AT_CUT] / 10]), top * 1e-300)
        axes.set(yscale="log", ylim=(low, top * (top / low) ** 0.04))
    else:
        axes.set_ylim(0, 1.06 * top)


def _thresholds(solution: Solution, places: Floats, axes: Axes) -> Entries:
    """Where the decision changes, and where the user's own rule would, if it reads the same."""
    own, entries = solution.problem.given_rule, []
    kinds: list[Any] = [("threshold", places, solution.thresholds or [], (0, (4, 3)))]
    if own and own.thresholds and own.statistic in (None, solution.rule.statistic):
        cuts = [float(cut) for cut in own.thresholds]
        kinds.append(("your threshold", cuts, cuts, ":"))
    for words, drawn, stated, pattern in kinds:
        if not 0 < len(drawn) <= _MOST_DRAWN:
            continue
        look: Any = {"color": INK, "ls": pattern, "lw": 0.6 * rcParams["lines.linewidth"]}
        for place in drawn:
            axes.add_artist(
                Line2D([place] * 2, [0, 1], transform=axes.get_xaxis_transform(), **look)
            )
        listed = ", ".join(map(figure, stated)) if len(stated) <= _MOST_LISTED else ""
        label = f"{words}{'s' * (len(stated) > 1)} {listed}".rstrip()
        entries.append((Line2D([], [], **look), typeset(label)))
    return entries
