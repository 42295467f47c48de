"""The picture of a solution: densities and regions, regions in the plane, or a matrix."""

from matplotlib.figure import Figure

from hyptest_cli.decision.analysis.pictures import line_of
from hyptest_cli.decision.analysis.plane import plane_of
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.result.table_fields import WeightedCosts
from hyptest_cli.report.plots.densities import draw_line
from hyptest_cli.report.plots.layout import Entries
from hyptest_cli.report.plots.matrices import draw_confusion, draw_decisions, mark_outcome
from hyptest_cli.report.plots.regions import draw_plane
from hyptest_cli.report.plots.style import literal
from hyptest_cli.report.text import estimate, figure
from hyptest_cli.report.usual_names import typeset
from hyptest_cli.spec.plot import PlotSettings

_SQUARE = (5.4, 5.8)  # in inches


def draw_solution(
    result: Solution | WeightedCosts, canvas: Figure, settings: PlotSettings
) -> Entries:
    axes = canvas.subplots()
    if isinstance(result, WeightedCosts):
        canvas.suptitle(literal(result.name))
        axes.set_title(typeset(f"risk {figure(result.risk)}"))
        return draw_decisions(result.rule, result.decisions, axes)
    canvas.suptitle(literal(result.problem.name))
    axes.set_title(typeset(_headline(result)))
    if plane := plane_of(result, settings.xlim, settings.ylim):
        canvas.set_size_inches(settings.size or _SQUARE)
        return draw_plane(result, plane, axes)
    if line := line_of(result, settings.xlim):
        return draw_line(result, line, axes, settings)
    if result.rule.outcomes:
        entries = draw_decisions(result.rule, result.problem.decisions, axes)
        return entries + mark_outcome(result, axes)
    draw_confusion(result, axes)
    return []


def _headline(solution: Solution) -> str:
    """What the criterion is about comes first. A risk that is the error is given once."""
    figures = solution.performance
    errors = {"risk": solution.errors.std_error, **(solution.errors.std_errors or {})}
    if solution.problem.criterion == "neyman-pearson":
        names = {"p_detection": "detection", "p_false_alarm": "false alarm"}
    else:
        names = {"p_error": "error"} if figures.risk == figures.p_error else {"risk": "risk"}
        if solution.problem.criterion == "minimax":
            names = {"max_risk": "greatest risk"}
        if figures.p_miss is not None:
            names |= {"p_false_alarm": "false alarm", "p_miss": "miss"}
        elif figures.bit_error_rate is not None:
            names["bit_error_rate"] = "bit error rate"
    shown = {words: estimate(getattr(figures, k), errors.get(k)) for k, words in names.items()}
    # A line may break between two figures, but not within one.
    return ",  ".join(f"{w} {v}".replace(" ", "\N{NO-BREAK SPACE}") for w, v in shown.items() if v)
