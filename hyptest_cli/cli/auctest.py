"""`hyptest auctest`."""

from typing import Annotated

import typer

from hyptest_cli.cli.options import Dialect, ExitCode, Output, Plot, finish
from hyptest_cli.cli.significance import draw, write_result
from hyptest_cli.cli.significance_options import read_flags
from hyptest_cli.significance.options import ALPHA, ALTERNATIVE
from hyptest_cli.significance.tests.auctest import DEFINITION
lazy from hyptest_cli.workflows import auctest as workflow


def auctest(
    label: Annotated[str, typer.Option(metavar="COL", help="The column of the two true labels.")],
    column: Annotated[str, typer.Option(metavar="COL", help="The column of scores.")],
    dialect: Dialect,
    output: Output,
    data: Annotated[
        str, typer.Argument(metavar="[DATA]", help="A file of rows, or - for standard input.")
    ] = "-",
    column2: Annotated[
        str | None, typer.Option(metavar="COL", help="Other scores of the same rows.")
    ] = None,
    higher: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="The label of high scores. Default: the last."),
    ] = None,
    alpha: Annotated[str | None, typer.Option(metavar=ALPHA.metavar, help=ALPHA.help)] = None,
    alternative: Annotated[
        str | None, typer.Option(metavar=ALTERNATIVE.metavar, help=ALTERNATIVE.help)
    ] = None,
    plot: Plot = None,
    exit_code: ExitCode = False,
) -> None:
    options = read_flags(DEFINITION.options, {"alpha": alpha, "alternative": alternative})
    columns = {"column": column} | ({} if column2 is None else {"column2": column2})
    output.destination()  # to refuse flags that conflict before any data are read
    result = workflow.auctest(data, dialect, label, columns, higher, options)
    draw(result, plot)
    write_result(result, output)
    if exit_code:
        finish([result.gate()])


auctest.__doc__ = f"{DEFINITION.help}\n\n\b\nExample:\n  {DEFINITION.examples[0]}"
