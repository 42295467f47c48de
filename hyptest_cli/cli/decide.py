"""`hyptest decide`."""

from typing import Annotated

import typer

from hyptest_cli.cli.detector_options import Columns, Data, read_beside_data
from hyptest_cli.cli.options import Output
from hyptest_cli.cli.spec_options import Spec, SpecFlags
from hyptest_cli.report.text import tell
lazy from hyptest_cli.report.rows import RowWriter
lazy from hyptest_cli.workflows import decide as workflow
lazy from hyptest_cli.workflows.documents import DataFile


def decide(
    spec: Spec,
    flags: SpecFlags,
    output: Output,
    data: Data = "-",
    columns: Columns = None,
    seed: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Makes a randomized rule repeatable.")
    ] = None,
) -> None:
    """Apply the optimal rule to each row of a file or pipe.

    With no likelihoods in the spec, the rows hold a classifier's probabilities.

    \b
    Example:
      hyptest example bpsk > bpsk.yaml
      printf '0.5\\n-0.2\\n' | hyptest decide bpsk.yaml
    """
    with RowWriter(output.destination_of_rows()) as writer:
        document, file = read_beside_data(flags, spec, data), DataFile(data, flags.dialect, columns)
        workflow.decide(document, file, seed, lambda rows: writer.write(*rows), tell)
