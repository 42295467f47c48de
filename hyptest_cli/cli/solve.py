"""`hyptest solve`."""

from hyptest_cli.cli.options import ExitCode, Explain, Output, Plot, check_explain, finish
from hyptest_cli.cli.spec_options import SpecFlags, Specs
from hyptest_cli.errors import InputError
from hyptest_cli.gate import Gated
lazy from hyptest_cli.report.plots.files import save_plot
lazy from hyptest_cli.report.results import write_results
lazy from hyptest_cli.spec.plot import plot_settings
lazy from hyptest_cli.workflows.solve import solve_for_fields


def solve(
    specs: Specs,
    flags: SpecFlags,
    output: Output,
    explain: Explain = False,
    plot: Plot = None,
    exit_code: ExitCode = False,
) -> None:
    """Find the optimal rule of a problem, or run a test, from a spec.

    \b
    Example:
      hyptest example bpsk > bpsk.yaml
      hyptest solve bpsk.yaml --set ebn0_db=9 --priors 0.7,0.3
    """
    destination = output.destination()
    check_explain(explain, output)
    documents = flags.read(*specs)
    if plot and len(documents) > 1:
        raise InputError(f"a plot shows one problem, and there are {len(documents)}.", "plot")
    results = [solve_for_fields(each, destination.fields) for each in documents]
    if plot:
        save_plot(results[0], plot, plot_settings(*documents))
    write_results(results, destination, explain)
    if exit_code:
        finish(result.gate() for result in results if isinstance(result, Gated))
