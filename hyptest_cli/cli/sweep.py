"""`hyptest sweep` and `hyptest find`."""

from typing import Annotated

import typer

from hyptest_cli.cli.options import Output, Plot
from hyptest_cli.cli.spec_options import SpecFlags, Specs, pair
from hyptest_cli.errors import InputError
lazy from hyptest_cli.report.results import write_results
lazy from hyptest_cli.report.sweep import writing_sweep
lazy from hyptest_cli.spec.plot import plot_settings
lazy from hyptest_cli.workflows.design_curve import find_each
lazy from hyptest_cli.workflows.find import find_value
lazy from hyptest_cli.workflows.sweep import sweep_specs


def sweep(
    specs: Specs,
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
    """Solve specs at each value of a parameter, a row each.

    The table and the plots show the criterion's own figure, or the fields of --get.

    \b
    Example:
      hyptest example bpsk | hyptest sweep - --vary ebn0_db=0:12
    """
    destination, documents = output.destination_of_rows(), flags.read(*specs)
    with writing_sweep(destination, plot, plot_settings(*documents)) as writer:
        sweep_specs(documents, [pair(item, "--vary") for item in vary], writer)


def _one_pair(texts: list[str], flag: str) -> tuple[str, str]:
    if len(texts) > 1:
        hint = "Keep one, and fix other parameters with --set."
        raise InputError(f"find takes one, and there are {len(texts)}. {hint}", where=flag)
    return pair(texts[0], flag)


def find(
    specs: Specs,
    vary: Annotated[
        list[str], typer.Option(metavar="NAME=LOW:HIGH", help="A parameter, samples or alpha.")
    ],
    target: Annotated[
        list[str], typer.Option(metavar="FIELD=VALUE", help="A field of the result, and its value.")
    ],
    flags: SpecFlags,
    output: Output,
    over: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUES",
            help="Search at each of these values of another parameter, a row each. "
            "Several make a grid.",
        ),
    ] = None,
    plot: Plot = None,
) -> None:
    """Find the lowest value of a parameter at which a target is met.

    With --over, --plot draws the one parameter against the other, with a line for each spec.

    \b
    Example:
      hyptest example radar | hyptest find - --vary snr_db=0:20 --target p_detection=0.9
    """
    sought, goal = _one_pair(vary, "--vary"), _one_pair(target, "--target")
    others = [pair(item, "--over") for item in over or ()]
    if plot and not others:
        raise InputError("a plot needs a second parameter. Give --over NAME=VALUES.", "plot")
    documents = flags.read(*specs)
    if len(documents) == 1 and not others:
        destination = output.destination()
        write_results([find_value(documents[0], sought, goal)], destination)
        return
    with writing_sweep(
        output.destination_of_rows(), plot, plot_settings(*documents), goal
    ) as writer:
        find_each(documents, sought, goal, others, writer)
