"""The look that all plots share."""

from typing import Any

from hyptest_cli.report.text import printable

SIZE = (6.5, 4.5)  # in inches: the width of a page's text
# Tuned: a figure with less width or height, in inches, is set in a journal's small type.
NARROW, LOW = 5.0, 3.5

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
# In grey print, lines differ by these. Their numbers have no common factor, so pairs seldom recur.
DASHES: tuple[Any, ...] = ("-", (0, (5, 2)), (0, (6, 1.5, 1, 1.5)), (0, (1, 1.2)), (0, (2.5, 1.2)))
SHAPES = "os^vDPX"
INK, GREY = "#222222", "#777777"


def style_for(size: tuple[float, float]) -> dict[str, Any]:
    is_small = size[0] < NARROW or size[1] < LOW
    stroke = 0.7 if is_small else 1.0
    return {
        "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.formatter.use_mathtext": True,
        "axes.formatter.limits": (-4, 6),
        "axes.linewidth": 0.8 * stroke,
        "axes.titlesize": 7 if is_small else 9.5,
        "axes.titlecolor": "#444444",
        "figure.titlesize": 9 if is_small else 12,
        "font.size": 8 if is_small else 10,
        "grid.color": "#E4E4E4",
        "grid.linewidth": 0.8 * stroke,
        "legend.frameon": False,
        "legend.fontsize": 7 if is_small else 9,
        "legend.columnspacing": 1.4 * stroke,
        "legend.labelspacing": 0.4 * stroke,
        "legend.handlelength": 2.6,
        "legend.handletextpad": 0.5,
        "lines.linewidth": 1.6 * stroke,
        "lines.markersize": 6 * stroke,
        "lines.markeredgewidth": stroke,
        "pdf.fonttype": 42,  # TrueType, since publishers refuse Type 3
        "svg.hashsalt": "hyptest",
    }


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def dashes(index: int) -> Any:
    return DASHES[index % len(DASHES)]


def shape(index: int) -> str:
    return SHAPES[index % len(SHAPES)]


def literal(label: object, width: int = 200) -> str:
    """A user's text, which matplotlib neither takes for mathematics nor hides from a legend."""
    text = printable(str(label))
    text = text if len(text) <= width else f"{text[: width - 1]}…"
    return " " * text.startswith("_") + text.replace("$", r"\$")
