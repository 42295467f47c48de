"""`hyptest power`."""

from typing import Any

import typer

from hyptest_cli.cli.options import Output, Plot
from hyptest_cli.cli.significance import draw, write_result
from hyptest_cli.cli.significance_options import flag_of, parameter, read_flags, with_parameters
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.significance.comparisons import MARGINS
from hyptest_cli.significance.power.inputs import POWER_OPTIONS, PowerInputs
from hyptest_cli.significance.registry import tests_with_power
from hyptest_cli.workflows.run_test import run_power

_TESTS = tests_with_power()


def _power(test: str, output: Output, plot: Plot, **flags: Any) -> None:
    """Find the power, sample size or effect from the other two.

    \b
    Example:
      hyptest power ttest --two-sample --effect-size 0.5 --power 0.8
      hyptest power proptest --p0 0.1 --p1 0.15 --n 300
    """
    if test not in _TESTS:
        raise InputError(f"there is no power for {quoted(test)}. {suggest(test, _TESTS)}")
    typed = {name: flags[name] or "" for name in MARGINS}
    inputs = PowerInputs(test=test, typed=typed, **read_flags(POWER_OPTIONS, flags))
    output.destination()  # to refuse flags that conflict before the work
    analysis = run_power(inputs)
    draw(analysis, plot)
    write_result(analysis, output)


_TEST = typer.Argument(metavar="TEST", help=f"{', '.join(_TESTS[:-1])} or {_TESTS[-1]}.")
power = with_parameters(
    _power,
    [
        parameter("test", str, _TEST),
        *map(flag_of, POWER_OPTIONS),
        parameter("output", Output),
        parameter("plot", Plot, None),
    ],
)
