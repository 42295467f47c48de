"""A rule on a table as its decision matrix, and any other as its confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from hyptest_cli.decision.analysis.pictures import observed_statistic
from hyptest_cli.decision.models.description import RuleDescription
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.plots.layout import Entries
from hyptest_cli.report.plots.style import COLOURS, literal
from hyptest_cli.report.usual_names import typeset

# Tuned, by eye: the most outcomes that go across the page, for long lists read better down it; the
# most rows or columns that have numbers in their cells; the least size of those, in points.
_MOST_ACROSS, _MOST_NUMBERED, _LEAST_TYPE = 6, 12, 4.5


def _room(axes: Axes) -> Floats:
    """The figure's width and height, in points."""
    return 72 * np.array(axes.figure.bbox.size) / axes.figure.dpi


def _ticks(axis: Any, names: Sequence[str], title: str) -> None:
    size, (width, height) = rcParams["legend.fontsize"], _room(axis.axes)
    is_across = axis.axis_name == "x"
    most = int(0.45 * (width if is_across else height) / size)
    picks = range(0, len(names), -(-len(names) // most))
    labels = [literal(names[k], int(0.85 * width / size)) for k in picks]
    crowded = is_across and max(map(len, labels)) * len(labels) * size > width
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(picks, labels, fontsize=size, **slant)
    axis.set_label_text(title)


def _cells(axes: Axes, values: Floats, dark: Any) -> bool:
    """It writes nothing, and says so, if the numbers would not fit."""
    words = [typeset(f"{value:.3g}") for value in values.ravel()]
    free = _room(axes) - [axes.yaxis.get_tightbbox().width * 72 / axes.figure.dpi, 0]  # type: ignore[union-attr]
    room = free * [1.05 / max(map(len, words)), 0.45] / values.shape[::-1]
    size = min(rcParams["legend.fontsize"], *room)
    if max(values.shape) > _MOST_NUMBERED or size < _LEAST_TYPE:
        return False
    for (i, j), text in zip(np.ndindex(values.shape), words):
        colour = "white" if dark[i, j] else "black"
        axes.text(j, i, text, ha="center", va="center", color=colour, fontsize=size)
    return True


def _without_repeats(outcomes: Sequence[str]) -> tuple[Sequence[str], str]:
    """Outcomes such as "a=1, b=2" as their values, and the features' names for the axis."""
    pairs = [[part.partition("=") for part in outcome.split(", ")] for outcome in outcomes]
    features = {tuple(name if sign else None for name, sign, _ in each) for each in pairs}
    if len(features) > 1 or None in (names := features.pop()):
        return outcomes, "outcome"
    values = [", ".join(value for *_, value in each) for each in pairs]
    return values, literal(", ".join(map(str, names)))


def draw_decisions(rule: RuleDescription, decisions: Sequence[str], axes: Axes) -> Entries:
    chances, g = rule.decision_matrix, rule.weighted_costs
    assert rule.outcomes and chances is not None and g is not None
    across, down = axes.xaxis, axes.yaxis
    if len(rule.outcomes) > _MOST_ACROSS:
        chances, g, across, down = chances.T, g.T, down, across  # type: ignore[assignment]
    image = axes.imshow(chances, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    axes.figure.colorbar(image, label="probability of the decision, D")
    _ticks(across, *_without_repeats(rule.outcomes))
    _ticks(down, decisions, "decision")
    is_numbered = _cells(axes, g, chances > 0.55)
    return [(Line2D([], [], ls=""), "numbers: the weighted cost G")] * is_numbered


def mark_outcome(solution: Solution, axes: Axes) -> Entries:
    """A frame round the observed outcome's cells."""
    if (place := observed_statistic(solution)) is None:
        return []
    corner, sides = (place - 0.5, -0.5), (1, len(solution.problem.decisions))
    if len(solution.rule.outcomes or ()) > _MOST_ACROSS:
        corner, sides = corner[::-1], sides[::-1]
    width = 1.5 * rcParams["lines.linewidth"]
    frame = Rectangle(corner, *sides, fill=False, ec=COLOURS[4], lw=width, clip_on=False, zorder=3)
    return [(axes.add_patch(frame), "observed")]


def draw_confusion(solution: Solution, axes: Axes) -> None:
    p = solution.design.rule.confusion
    scale = LogNorm(min(max(p[p > 0].min(), 1e-30), 0.1), 1, clip=True)
    shade = np.maximum(p, scale.vmin or 0)
    image = axes.imshow(shade, "Blues", scale, aspect="auto", interpolation="nearest")
    axes.figure.colorbar(image, label="P(decision | state)")
    _ticks(axes.xaxis, solution.problem.states, "state")
    _ticks(axes.yaxis, solution.problem.decisions, "decision")
    _cells(axes, p, scale(shade) > 0.6)
