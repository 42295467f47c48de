"""The report of the curves of several specs, and charts with a line for each."""

from collections.abc import Sequence

from hyptest_cli.decision.analysis.curves import Curve, RocCurve
from hyptest_cli.report.chart import Chart, leading
from hyptest_cli.report.pages import curve as single
from hyptest_cli.report.sections import Cell, Drawing, Page, Table
from hyptest_cli.report.text import estimate
from hyptest_cli.workflows.curve import notes_of

_SUMMARY = {"auc": "area under the curve", "eer": "equal error rate"}


def title_of(curves: Sequence[Curve]) -> str:
    title = single.TITLES[curves[0].curve]
    return title[0].upper() + title[1:]


def page(curves: Sequence[Curve]) -> Page:
    fields = _SUMMARY if isinstance(curves[0], RocCurve) else {"minimax_risk": "minimax risk"}
    rows: list[list[Cell]] = []
    for record in (curve.to_record() for curve in curves):
        figures = (estimate(record[field], record.get(f"{field}_std_error")) for field in fields)
        rows.append([record["name"], *figures])
    return Page(
        title_of(curves),
        [
            ("Summary", [Table(["name", *fields.values()], rows)]),
            *((f"Points of {c.solution.problem.name}", single.points(c)) for c in curves),
            ("Plot", [Drawing(leading(charts_of(curves)))]),
            ("Notes", notes_of(curves)),
        ],
    )


def charts_of(curves: Sequence[Curve]) -> list[Chart]:
    """Each kind of chart that every curve has, with the curves alone: marks would crowd it."""
    charts = [{(c.log_x, c.log_y): c for c in single.charts_of(curve)} for curve in curves]
    names = [curve.solution.problem.name for curve in curves]
    return [
        _overlaid([each[scales] for each in charts], names, curves[0].curve)
        for scales in charts[0]
        if all(scales in each for each in charts)
    ]


def _overlaid(charts: Sequence[Chart], names: Sequence[str], kind: str) -> Chart:
    lines = [chart.series[0]._replace(label=name) for chart, name in zip(charts, names)]
    overlaid = charts[0]._replace(series=lines, floor=min(chart.floor for chart in charts))
    if len({(chart.x_label, chart.y_label) for chart in charts}) == 1:
        return overlaid
    if kind == "risk":  # the specs name their states differently
        return overlaid._replace(x_label="prior λ of the null")
    null, alternative = (f"conditional risk under the {name}" for name in ("null", "alternative"))
    return overlaid._replace(x_label=null, y_label=alternative)
