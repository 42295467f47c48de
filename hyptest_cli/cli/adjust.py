"""`hyptest adjust`."""

from typing import Annotated

import typer

from hyptest_cli.cli.options import Dialect, ExitCode, Output, finish
from hyptest_cli.cli.significance_options import read_flags
from hyptest_cli.report.text import tell
from hyptest_cli.significance.checks import checked_options
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import ALPHA
from hyptest_cli.significance.record import FIELDS
from hyptest_cli.spec.requests import ADJUST
lazy from hyptest_cli.report.pages.many_tests import BRIEF
lazy from hyptest_cli.report.rows import RowWriter
lazy from hyptest_cli.workflows.adjust import AdjustedRows


def adjust(
    *,
    data: Annotated[
        str | None,
        typer.Argument(metavar="[DATA]", help="Rows of p-values. Default: standard input."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of p-values. Default: p_value.")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="holm, bonferroni, sidak, bh or by.")
    ] = "holm",
    alpha: Annotated[str | None, typer.Option("--alpha", metavar="P", help=ALPHA.help)] = None,
    dialect: Dialect,
    output: Output,
    exit_code: ExitCode = False,
) -> None:
    """Adjust p-values for the number of tests.

    \b
    Example:
      hyptest ttest --batch summaries.csv | hyptest adjust --method bh
    """
    # These need numpy, which `hyptest --help` does not.
    destination = output.destination_of_rows()
    options = checked_options(Inputs(**read_flags([ALPHA], {ALPHA.name: alpha})), [ALPHA])
    method = ADJUST.replace(name="method").meaning(method)
    rows = AdjustedRows(data, dialect, column, method, options)
    with RowWriter(destination) as writer:
        for size, results, given in rows:
            if destination.report and "log10_p_value" in given:  # a test's rows are too wide
                given = {k: cells for k, cells in given.items() if k in BRIEF or k not in FIELDS}
            writer.write(size, results, given)
    for note in rows.notes:
        tell(note)
    if exit_code:
        finish([rows.gate()])
