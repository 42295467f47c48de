"""`hyptest sweep` and `hyptest find`."""

from typing import Annotated

import typer

from hyptest_cli.cli.options import Output, Plot
from hyptest_cli.cli.spec_options import Spec, SpecFlags, pair
from hyptest_cli.errors import InputError
lazy from hyptest_cli.report.results import write_results
lazy from hyptest_cli.report.sweep import writing_sweep
lazy from hyptest_cli.workflows.find import find as run_find
lazy from hyptest_cli.workflows.sweep import notes_on
lazy from hyptest_cli.workflows.sweep import sweep as run_sweep


def sweep(
    spec: Spec,
    vary: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=VALUES",
            help="A parameter, samples or alpha, with values as 1,2,5 or 0:20:0.5 or "
            "1e-8:1e-2:x10. Several make a grid.",
        ),
    ],
    flags: SpecFlags,
    output: Output,
    plot: Plot = None,
) -> None:
    """Solve a spec at each value of a parameter, a row each.

    The table and the plots show the criterion's own figure, or the fields of --get.

    \b
    Example:
      hyptest example bpsk | hyptest sweep - --vary ebn0_db=0:12
    """
    destination, document = output.destination_of_rows(), flags.read_one(spec)
    varied = [pair(item, "--vary") for item in vary]
    notes = notes_on(document, [name for name, _ in varied])
    with writing_sweep(destination, plot, notes) as writer:
        run_sweep(document, varied, writer.add)


def _one_pair(texts: list[str], flag: str) -> tuple[str, str]:
    if len(texts) > 1:
        hint = "Keep one, and fix other parameters with --set."
        raise InputError(f"find takes one, and there are {len(texts)}. {hint}", where=flag)
    return pair(texts[0], flag)


def find(
    spec: Spec,
    vary: Annotated[
        list[str], typer.Option(metavar="NAME=LOW:HIGH", help="A parameter, samples or alpha.")
    ],
    target: Annotated[
        list[str], typer.Option(metavar="FIELD=VALUE", help="A field of the result, and its value.")
    ],
    flags: SpecFlags,
    output: Output,
) -> None:
    """Find the lowest value of a parameter at which a target is met.

    \b
    Example:
      hyptest example radar | hyptest find - --vary snr_db=0:20 --target p_detection=0.9
    """
    destination, goal = output.destination(), _one_pair(target, "--target")
    found = run_find(flags.read_one(spec), _one_pair(vary, "--vary"), goal)
    write_results([found], destination)
