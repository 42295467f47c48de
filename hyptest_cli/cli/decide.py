"""`hyptest decide`."""

from typing import Annotated

import typer

from hyptest_cli.cli.detector_options import Columns, Data, read_beside_data
from hyptest_cli.cli.options import Output, Plot, finish
from hyptest_cli.cli.spec_options import Spec, SpecFlags
from hyptest_cli.errors import InputError
from hyptest_cli.report.text import tell
lazy from hyptest_cli.report.plots.files import save_history
lazy from hyptest_cli.report.rows import RowWriter
lazy from hyptest_cli.spec.plot import plot_settings
lazy from hyptest_cli.workflows.decide import decide_rows
lazy from hyptest_cli.workflows.documents import DataFile
lazy from hyptest_cli.workflows.monitor import Monitor


def decide(
    spec: Spec,
    flags: SpecFlags,
    output: Output,
    data: Data = "-",
    columns: Columns = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Makes a randomized rule repeatable.")
    ] = None,
    plot: Plot = None,
    exit_code: Annotated[
        bool,
        typer.Option("--exit-code", help="Stop, with status 1, once the alternative is decided."),
    ] = False,
) -> None:
    """Apply the optimal rule to each row of a file or pipe.

    With no likelihoods in the spec, the rows hold a classifier's probabilities.
    With 'sequential', each row adds to a running sum; --plot and --exit-code are for that.

    \b
    Example:
      hyptest example bpsk > bpsk.yaml
      printf '0.5\\n-0.2\\n' | hyptest decide bpsk.yaml
    """
    with RowWriter(output.destination_of_rows()) as writer:
        document, file = read_beside_data(flags, spec, data), DataFile(data, flags.dialect, columns)
        if not (plot or exit_code):
            decide_rows(document, file, seed, lambda rows: writer.write(*rows), tell)
            return
        if not document.is_sequential:
            message = "this is for a sequential test, and the spec has no 'sequential'."
            raise InputError(message, "plot" if plot else "exit_code")
        monitor = Monitor(document, stop=exit_code, keep_history=bool(plot))
        settings = plot_settings(document)
        try:
            for rows in monitor.rows(file, tell):
                writer.write(*rows)
        finally:  # an endless pipe ends with Ctrl-C, or with a bad row
            if plot and monitor.history and monitor.history.n:
                save_history(monitor.solution, monitor.history, plot, settings)
    if exit_code:
        finish([monitor.gate()])
