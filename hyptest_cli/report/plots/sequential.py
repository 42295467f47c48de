"""The sum of a sequential test against its bounds: on random runs, or on a stream of data."""

import math

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hyptest_cli.decision.sequential.history import History
from hyptest_cli.decision.sequential.running_sum import ALTERNATIVE, NULL, UNDECIDED
from hyptest_cli.decision.sequential.runs import draw_runs
from hyptest_cli.decision.sequential.solution import SequentialSolution
from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.plots.layout import Entries, whole_ticks
from hyptest_cli.report.plots.style import INK, colour, dashes, literal
from hyptest_cli.report.text import figure as number
from hyptest_cli.report.usual_names import typeset
from hyptest_cli.spec.plot import PlotSettings

_MOST_STATES, _RUNS = 4, 6
_LONGEST = 20_000  # Tuned: samples of a random run; more take time and add only ink
_MEANS_SHOWN = 3  # Tuned: most runs end within this many times their mean
_MARGIN = 0.3  # of the span of the bounds; a sum further out, as an infinite one, is drawn there


def draw_design(solution: SequentialSolution, figure: Figure, _: PlotSettings) -> Entries:
    """A few random runs in each state, which are the same each time."""
    axes, states, means = figure.subplots(), solution.problem.states, solution.expected_samples
    others = [k for k in range(len(states)) if k not in solution.plan.design]
    shown = [*solution.plan.design, *others][:_MOST_STATES]
    timed = [solution.alternative] if solution.rule.is_cusum else [states[k] for k in shown]
    longest = math.ceil(min(_MEANS_SHOWN * max(map(means.__getitem__, timed)), _LONGEST))
    longest = min(longest, solution.rule.max_samples or longest)
    for k, state in enumerate(shown):
        for seed in range(_RUNS):
            paths = [stretch.path for stretch in draw_runs(solution, state, 1, longest, seed)]
            sums = _clipped(solution, np.concatenate([[0.0], *(path.sums for path in paths)]))
            (line,) = axes.plot(sums, ls=dashes(k), color=colour(k), lw=_thin(), alpha=0.8)
            if paths[-1].decisions[-1] != UNDECIDED:
                axes.plot(len(sums) - 1, sums[-1], "o", color=colour(k), ms=4 * _thin())
        line.set_label(f"{literal(states[state], 24)}: mean {number(means[states[state]], 3)}")
    axes.set_xlabel(f"samples, in {_RUNS} random runs for each state")
    return _frame(solution, axes, figure)


def draw_history(
    solution: SequentialSolution, history: History, figure: Figure, _: PlotSettings
) -> Entries:
    """A long stream is drawn as the band between the extremes of each stretch."""
    axes, x = figure.subplots(), history.ends
    least, greatest = (_clipped(solution, sums) for sums in (history.least, history.greatest))
    if history.width > 1:
        axes.fill_between(x, least, greatest, color=colour(0), lw=_thin() / 2)
    else:  # each run is a line of its own, from 0
        ends = np.flatnonzero(~np.isnan(np.fmax(*map(history.decided, (NULL, ALTERNATIVE))))) + 1
        breaks = np.tile([np.nan, 0.0], len(ends))
        along = np.insert(x, ends.repeat(2), ends.repeat(2))
        sums = np.insert(greatest, ends.repeat(2), breaks)
        axes.plot([0, *along], [0, *sums], color=colour(0), lw=_thin())
    for decision, mark, k in ((ALTERNATIVE, "^", 1), (NULL, "v", 2)):
        if not np.isnan(sums := _clipped(solution, history.decided(decision))).all():
            label = f"decided {literal(solution.decisions[decision], 24)}"
            axes.plot(x, sums, mark, color=colour(k), ms=5 * _thin(), label=label)
    axes.set_xlabel("observation")
    return _frame(solution, axes, figure)


def _thin() -> float:
    return 0.7 * rcParams["lines.linewidth"]


def _clipped(solution: SequentialSolution, sums: Floats) -> Floats:
    low, high, _ = solution.rule
    return sums.clip(low - _MARGIN * (high - low), high + _MARGIN * (high - low))


def _frame(solution: SequentialSolution, axes: Axes, figure: Figure) -> Entries:
    """Draw the bounds, named in the right margin. Even a lone mark needs its legend."""
    rule, names = solution.rule, [literal(name, 16) for name in solution.decisions]
    bounds = list(zip((rule.low, rule.high), names))[rule.is_cusum :]
    for bound, name in bounds:
        axes.axhline(bound, color=INK, lw=_thin())
        where = axes.get_yaxis_transform()
        axes.text(1.01, bound, f"{typeset(number(bound))}:\n{name}", transform=where, va="center")
    figure.suptitle(literal(solution.problem.name))
    axes.set_ylabel("CUSUM of log likelihood ratios" if rule.is_cusum else "log likelihood ratio")
    axes.set_xlim(left=0)
    whole_ticks(axes)
    return list(zip(*axes.get_legend_handles_labels()))
