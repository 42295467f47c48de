"""`hyptest fit` and `hyptest evaluate`."""

from typing import Annotated, Literal

import typer

from hyptest_cli.cli.detector_options import Columns, Data, read_beside_data
from hyptest_cli.cli.options import Dialect, Output
from hyptest_cli.cli.spec_options import Spec, SpecFlags
from hyptest_cli.report.text import tell
lazy from hyptest_cli.report.results import write_results
lazy from hyptest_cli.workflows.documents import DataFile
lazy from hyptest_cli.workflows.evaluate import evaluate_rule
lazy from hyptest_cli.workflows.fit import fit_spec

Label = Annotated[str, typer.Option(metavar="NAME", help="The column of each row's true state.")]


def fit(
    label: Label,
    dialect: Dialect,
    data: Data = "-",
    columns: Columns = None,
    model: Annotated[
        Literal["naive-bayes", "lda", "qda"], typer.Option(help="The model to fit.")
    ] = "naive-bayes",
    smoothing: Annotated[
        float, typer.Option(metavar="X", help="Added to each count of a text column.")
    ] = 1.0,
) -> None:
    """Write a spec that is fitted to labelled rows.

    \b
    Example:
      printf 'y,kind\\n1,a\\n2,a\\n4,b\\n6,b\\n' | hyptest fit --label kind
    """
    print(fit_spec(DataFile(data, dialect, columns), label, model, smoothing))


def evaluate(
    spec: Spec,
    label: Label,
    flags: SpecFlags,
    output: Output,
    data: Data = "-",
    columns: Columns = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Of a randomized rule.")] = 0,
) -> None:
    """Count the optimal rule's errors on labelled rows.

    \b
    Example:
      hyptest example bpsk > bpsk.yaml
      hyptest simulate bpsk.yaml --emit --trials 1000 | hyptest evaluate bpsk.yaml --label state
    """
    # Naming the workflow imports it, so that in `fit | evaluate -` it loads while `fit` works.
    destination, workflow = output.destination(), evaluate_rule
    document, file = read_beside_data(flags, spec, data), DataFile(data, flags.dialect, columns)
    write_results([workflow(document, file, label, seed, tell)], destination)
