"""`hyptest simulate`."""

from typing import Annotated

import typer

from hyptest_cli.cli.options import Output
from hyptest_cli.cli.spec_options import Spec, SpecFlags
from hyptest_cli.errors import InputError, under
from hyptest_cli.report.text import tell
lazy from hyptest_cli.report.draws import write_draws
lazy from hyptest_cli.report.results import write_results
lazy from hyptest_cli.spec.validation import WHOLE, validator
lazy from hyptest_cli.workflows.simulate import check, draws


def simulate(
    spec: Spec,
    flags: SpecFlags,
    output: Output,
    trials: Annotated[
        str | None, typer.Option(metavar="N", help="How many to draw, as in 1e6. Default: 100000.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Of the random draws.")] = 0,
    emit: Annotated[
        bool, typer.Option("--emit", help="Write the draws as rows, in place of the check.")
    ] = False,
) -> None:
    """Check a solution on random trials, or write them out.

    \b
    Example:
      hyptest example bpsk > bpsk.yaml
      hyptest simulate bpsk.yaml --trials 1e6 --seed 1
    """
    destination = output.destination_of_rows() if emit else output.destination()
    count, document = _count(trials), flags.read_one(spec)
    document = document._replace(flags={**document.flags, ("trials",): "--trials"})
    if emit:
        write_draws(*draws(document, count, seed, tell), destination)
    else:
        write_results([check(document, count, seed, tell)], destination)


def _count(trials: str | None) -> int | None:
    if trials is None:
        return None
    with under("trials"):
        if (count := validator(WHOLE)(trials, {})) < 1:
            raise InputError(f"{count} is too few. Give 1 or more.")
    return count
