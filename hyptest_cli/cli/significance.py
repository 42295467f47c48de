"""The command of each significance test, made from its `TestDefinition`."""

from collections import ChainMap
from collections.abc import Callable
from typing import Any

import typer

from hyptest_cli.cli.options import Dialect, ExitCode, Explain, Output, Plot, check_explain, finish
from hyptest_cli.cli.significance_options import flag_of, parameter, read_flags, with_parameters
from hyptest_cli.report.pages import page_of
from hyptest_cli.result import Result
from hyptest_cli.significance.options import Number
from hyptest_cli.significance.record import needs_interval
from hyptest_cli.significance.registry import definition_of
from hyptest_cli.significance.result import TestResult
from hyptest_cli.spec.requests import DATA, options_of, request_for
from hyptest_cli.workflows import run_test
lazy from hyptest_cli.report.explain import working_of
lazy from hyptest_cli.report.pages.many_tests import write_many, written
lazy from hyptest_cli.report.plots.files import save_plot
lazy from hyptest_cli.workflows.many_tests import ManyTests


def command_for(test: str) -> Callable[..., None]:
    definition = definition_of(test)
    options = options_of(definition)
    with_text = [
        option.name for option in options if isinstance(option, Number) and option.keeps_text
    ]

    with_text.append("within")  # for a percentage, which a difference of means refuses

    def command(
        dialect: Dialect,
        output: Output,
        explain: Explain,
        plot: Plot,
        exit_code: ExitCode,
        **flags: Any,
    ) -> None:
        given = read_flags(options, flags)
        typed = {name: flags[name].strip() for name in with_text if name in given}
        output.destination()  # to refuse flags that conflict before any data are read
        check_explain(explain, output)
        result = run_test.run(request_for(definition, given, typed, dialect))
        draw(result, plot)
        if explain and (report := output.destination().report):
            report.write_page(working_of(result))
            print()
        if isinstance(result, TestResult):
            write_result(result, output)
            if exit_code:
                finish([result.gate()])
        else:
            _write_many(result, output, exit_code)

    examples = "".join(f"\n  {example}" for example in definition.examples)
    command.__doc__ = f"{definition.help}\n\n\b\nExample:{examples}"
    files = typer.Argument(None, metavar=DATA.metavar, help=DATA.help)
    parameters = [
        parameter(DATA.name, list[str], files),
        *(flag_of(option) for option in options if option is not DATA),
        parameter("dialect", Dialect),
        parameter("output", Output),
        parameter("explain", Explain, False),
        parameter("plot", Plot, None),
        parameter("exit_code", ExitCode, False),
    ]
    return with_parameters(command, parameters)


def draw(result: Result | ManyTests, path: str | None) -> None:
    if path:
        save_plot(result, path)


def write_result(result: Result, output: Output) -> None:
    destination = output.destination()
    if destination.report:
        destination.report.write_page(page_of(result))
    elif isinstance(result, TestResult) and not needs_interval(destination.fields):
        notes = {"notes": result.notes_without_interval()}
        destination.write_records([ChainMap(notes, result.to_record())])  # type: ignore[arg-type]
    else:
        destination.write_records([result.to_record()])


def _write_many(tests: ManyTests, output: Output, exit_code: bool) -> None:
    if exit_code:
        finish([tests.gate(written(tests, output.destination_of_rows()))])
    else:
        write_many(tests, output.destination_of_rows())
