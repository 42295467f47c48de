"""`hyptest sprt`."""

from typing import Annotated

import typer

from hyptest_cli.cli.detector_options import Columns, Data, read_beside_data
from hyptest_cli.cli.options import Dialect, ExitCode, Output, finish
from hyptest_cli.cli.spec_options import Overrides, Spec, SpecFlags
from hyptest_cli.errors import under
from hyptest_cli.report.text import tell
lazy from hyptest_cli.decision.sequential.checks import check_error_rates
lazy from hyptest_cli.report.results import write_results
lazy from hyptest_cli.spec.numbers import evaluate_float
lazy from hyptest_cli.workflows.documents import DataFile
lazy from hyptest_cli.workflows.sprt import sprt_on_rows


def sprt(
    spec: Spec,
    alpha: Annotated[
        str, typer.Option("--alpha", "--pfa", metavar="P", help="The chance of a false alarm.")
    ],
    beta: Annotated[str, typer.Option(metavar="P", help="The chance of a miss.")],
    overrides: Overrides,
    dialect: Dialect,
    output: Output,
    data: Data = "-",
    columns: Columns = None,
    exit_code: ExitCode = False,
) -> None:
    """Read data until they tell two states apart (Wald's test).

    \b
    Example:
      hyptest example bpsk > bpsk.yaml
      printf '0.1\\n0.3\\n0.8\\n' | hyptest sprt bpsk.yaml --alpha 0.01 --beta 0.05
    """
    destination = output.destination()
    with under("alpha"):
        false_alarm = evaluate_float(alpha)
    with under("beta"):
        miss = evaluate_float(beta)
    check_error_rates(false_alarm, miss)
    document = read_beside_data(SpecFlags(overrides, dialect), spec, data)
    result = sprt_on_rows(document, DataFile(data, dialect, columns), false_alarm, miss, tell)
    write_results([result], destination)
    if exit_code:
        finish([result.gate()])
