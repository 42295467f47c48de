"""`hyptest curve roc`, `risk` and `tradeoff`."""

import typer

from hyptest_cli.cli.options import Output, Plot, expand
from hyptest_cli.cli.spec_options import SpecFlags, Specs
from hyptest_cli.report.text import tell
lazy from hyptest_cli.report.curves import write_curves
lazy from hyptest_cli.spec.plot import plot_settings
lazy from hyptest_cli.workflows.curve import curves

_KINDS = {
    "roc": "Detection against false alarm, with the AUC and the EER.",
    "risk": "The least risk r*, and the rule's, against the null's prior.",
    "tradeoff": "The best attainable pairs of the two conditional risks.",
}
_EXAMPLE = "\n\n\b\nExample:\n  hyptest example wrong-prior | hyptest curve {} -"

curve = typer.Typer(
    help="Trace the ROC, the risk against the prior, or the trade-off." + _EXAMPLE.format("roc"),
    no_args_is_help=True,
)


def _add(kind: str, words: str) -> None:
    def command(specs: Specs, flags: SpecFlags, output: Output, plot: Plot = None) -> None:
        destination = output.destination_of_rows()
        documents = flags.read(*specs)
        traced = curves(documents, kind, bool(plot), tell)
        write_curves(traced, destination, plot, plot_settings(*documents))

    curve.command(kind, help=words + _EXAMPLE.format(kind))(expand(command))


for _kind, _words in _KINDS.items():
    _add(_kind, _words)
