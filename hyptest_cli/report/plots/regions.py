"""Decision regions in the plane: a few states with their contours, or a constellation."""

from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
lazy from scipy.ndimage import gaussian_filter

from hyptest_cli.decision.analysis.plane import Plane
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.report.plots.layout import Entries
from hyptest_cli.report.plots.style import COLOURS, GREY, INK, colour, dashes, literal, shape
from hyptest_cli.report.text import figure
from hyptest_cli.report.usual_names import typeset

MOST_NAMED = len(COLOURS)  # states or decisions in a legend
# Tuned, by eye: how strong a tint is; how many states are named in the legend, and how many beside
# their points; the least size of a name, in points; the most regions whose edges are smoothed.
_TINT, _FEW_STATES, _MOST_LABELS, _LEAST_TYPE, _MOST_SMOOTHED = 0.14, 4, 64, 4.5, 64
_BLUR = 1.5  # Tuned: in pixels
_ON_A_RING = 0.1  # Tuned: points lie on a ring if their radii differ by less than this share


def tints_of(solution: Solution) -> Floats:
    """Each decision in a pale shade of the first state for which it is right."""
    colours = [colour(int(r.argmax())) if r.any() else GREY for r in solution.problem.right]
    return 1 - _TINT * (1 - np.array([to_rgb(each) for each in colours]))


def decision_entries(solution: Solution, taken: Ints) -> Entries:
    if len(taken) > _FEW_STATES:
        return []
    tints, names = tints_of(solution), solution.problem.decisions
    return [
        (Patch(fc=tints[i], ec="#BBBBBB", lw=0.5), f"decide {literal(names[i], 30)}") for i in taken
    ]


def draw_plane(solution: Solution, plane: Plane, axes: Axes) -> Entries:
    x, y, states = plane.x, plane.y, solution.problem.states
    taken = np.unique(plane.decisions)
    if len(taken) <= _FEW_STATES:
        pixels = tints_of(solution)[plane.decisions]
        axes.imshow(pixels, origin="lower", extent=(x[0], x[-1], y[0], y[-1]), interpolation="none")
    axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    has_room = len(states) > _FEW_STATES or axes.figure.bbox.width < 1.1 * axes.figure.bbox.height
    if has_room and 3 / 4 < np.ptp(x) / np.ptp(y) < 4 / 3:
        axes.set_aspect("equal", anchor="N")
    _boundaries(plane, taken, axes)
    if len(states) <= _FEW_STATES:
        entries = _contours(plane, states, axes)
    else:
        entries = []
        _constellation(plane, states, axes)
    names = plane.names
    if names == ["y1", "y2"] and solution.performance.bit_error_rate is not None:
        names = ["in-phase", "quadrature"]
    axes.set(xlabel=literal(names[0], 60), ylabel=literal(names[1], 60))
    entries += decision_entries(solution, taken)
    if plane.observed is not None:
        place = np.clip(plane.observed, [x[0], y[0]], [x[-1], y[-1]])
        size = 2 * rcParams["lines.markersize"]
        (star,) = axes.plot(*place, "*", color=INK, mec="white", ms=size, clip_on=False)
        words = f"observed, ({', '.join(map(figure, plane.observed))})"
        entries.append((star, typeset(words + " (off the scale)" * any(place != plane.observed))))
    return entries


def _boundaries(plane: Plane, taken: Ints, axes: Axes) -> None:
    """Each region is blurred a little, and ends where another is stronger. That hides pixels."""
    leads: Any = ((plane.decisions == decision) - 0.5 for decision in taken[1:])
    if 1 < len(taken) <= _MOST_SMOOTHED:
        inside = (plane.decisions == taken[:, None, None]).astype(np.float32)
        blurred = gaussian_filter(inside, _BLUR, mode="nearest", axes=(1, 2))
        second, first = np.sort(blurred, axis=0)[-2:]
        leads = (blurred - np.where(blurred == first, second, first))[1:]
    for lead in leads:
        axes.contour(
            plane.x, plane.y, lead, [0], colors=GREY, linewidths=rcParams["axes.linewidth"]
        )


def _contours(plane: Plane, states: list[str], axes: Axes) -> Entries:
    width, entries = rcParams["lines.linewidth"], []
    for k, (state, centre) in enumerate(zip(states, plane.centres)):
        look: Any = {
            "color": colour(k),
            "marker": shape(k),
            "ms": 0.8 * rcParams["lines.markersize"],
        }
        axes.plot(*centre, ls="", **look)
        has_contours = bool(plane.depths) and plane.depths[k].min() < 0.5
        if has_contours:
            lines: Any = {"linewidths": [0.9 * width, 0.5 * width], "linestyles": [dashes(k)] * 2}
            axes.contour(plane.x, plane.y, plane.depths[k], [0.5, 0.9], colors=colour(k), **lines)
        words = literal(state, 30) + " (50% and 90% contours)" * bool(has_contours)
        entries.append((Line2D([], [], ls=dashes(k) if has_contours else "", **look), words))
    return entries


def _constellation(plane: Plane, states: list[str], axes: Axes) -> None:
    """Each name stands above its point, or outside a ring, in type that fits between the points."""
    centres, few = plane.centres, len(states) <= _MOST_LABELS
    size = rcParams["lines.markersize"] * (0.7 if few else 0.3)
    axes.plot(*centres.T, "o", color=COLOURS[0], ms=size)
    if not few:
        return
    names = [literal(state, 16) for state in states]
    side = 0.7 * 72 * min(axes.figure.bbox.size) / axes.figure.dpi  # of the axes, in points
    places = side * centres / [np.ptp(plane.x), np.ptp(plane.y)]
    gaps = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(len(states), 1)]
    type_size = min(rcParams["legend.fontsize"], gaps.min() / (0.75 * max(map(len, names))))
    if type_size < _LEAST_TYPE:
        return
    outward = centres - centres.mean(axis=0)
    radii = np.linalg.norm(outward, axis=1)
    is_ring = np.ptp(radii) < _ON_A_RING * radii.max()
    for name, centre, away in zip(names, centres, outward / radii[:, None]):
        reach = size / 2 + type_size * np.array([0.35 * len(name) + 0.3, 0.8])
        offset = tuple(reach * (away if is_ring else [0, 1]))
        text: Any = {"ha": "center", "va": "center", "fontsize": type_size}
        axes.annotate(name, centre, offset, textcoords="offset points", **text)
