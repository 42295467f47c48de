"""Curves in the format asked for: their points as rows, or for each a record that holds them."""

from collections.abc import Sequence

from hyptest_cli.decision.analysis.curves import Curve
from hyptest_cli.report.destination import Destination
from hyptest_cli.report.pages import compared_curves
from hyptest_cli.report.pages.curve import charts_of, title_of
from hyptest_cli.report.plots.files import save_charts
from hyptest_cli.report.results import write_results
from hyptest_cli.spec.plot import AS_USUAL, PlotSettings
from hyptest_cli.workflows.curve import notes_of, point_rows


def write_curves(
    curves: Sequence[Curve],
    destination: Destination,
    plot: str | None,
    settings: PlotSettings = AS_USUAL,
    prefer_points: bool = False,
) -> None:
    (first, *others), (format, fields) = curves, destination
    if plot and others:
        save_charts(
            compared_curves.title_of(curves), compared_curves.charts_of(curves), plot, settings
        )
    elif plot:
        save_charts(title_of(first), charts_of(first), plot, settings)
    if not destination.report:  # only the page has a place for them
        for note in notes_of(curves):
            format.write_note(note)
    if fields:
        as_points = any(field in curve.columns for field in fields for curve in curves)
    else:
        as_points = prefer_points or not (destination.is_for_people or format.keeps_nesting)
    if as_points:
        destination.write_records(point_rows(curves, with_fields=bool(fields)))
    elif others and destination.report:
        destination.report.write_page(compared_curves.page(curves))
    else:
        write_results(curves, destination)
