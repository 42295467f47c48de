"""Flags that several commands share, each declared once."""

import inspect
import sys
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any, Literal, NamedTuple

import typer

from hyptest_cli.errors import InputError
from hyptest_cli.gate import Gate, is_tripped
from hyptest_cli.report.destination import Destination
from hyptest_cli.report.formats import FORMATS, open_format
from hyptest_cli.report.formats.bare_values import BareValues
lazy from hyptest_cli.report.plots.files import check_plot


class Output(NamedTuple):
    format: Annotated[
        Literal[*FORMATS] | None,  # type: ignore[valid-type]
        typer.Option(case_sensitive=False, help="How to write the results."),
    ] = None
    json: Annotated[bool, typer.Option("--json", help="Short for --format json.")] = False
    get: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD", help="Print only this field: bare, or in --format. Repeatable."
        ),
    ] = None

    def destination(self, default: str = "table") -> Destination:
        asked = {self.format: f"--format {self.format}"} if self.format else {}
        if self.json:
            asked["json"] = "--json"
        if len(asked) > 1:
            raise InputError(f"{' and '.join(asked.values())} ask for different output. Keep one.")
        if self.get and not asked:
            return Destination(BareValues(), self.get)
        return Destination(open_format(next(iter(asked), default)), self.get)

    def destination_of_rows(self) -> Destination:
        """Many rows are a table on a terminal, and CSV in a pipe."""
        return self.destination("table" if sys.stdout.isatty() else "csv")


class Dialect(NamedTuple):
    delimiter: Annotated[
        str | None, typer.Option(metavar="CHAR", help="The data's column separator, or 'tab'.")
    ] = None
    decimal: Annotated[
        str | None, typer.Option(metavar="CHAR", help="The data's decimal mark: '.' or ','.")
    ] = None
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The files' encoding, such as cp1252. Default: UTF-8."),
    ] = None
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the first row names the columns."),
    ] = None
    missing: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A text that means a missing value. Repeatable."),
    ] = None


Explain = Annotated[
    bool, typer.Option("--explain", help="Work the solution step by step, before the result.")
]


def check_explain(explain: bool, output: Output) -> None:
    if explain and not output.destination().report:
        hint = "It goes with --format table, markdown or latex."
        raise InputError(f"JSON, CSV and --get have no place for the working. {hint}", "explain")


ExitCode = Annotated[
    bool, typer.Option("--exit-code", help="Status 1 if a null is rejected; 2 if none could be.")
]


def finish(gates: Iterable[Gate]) -> None:
    """End with the status that --exit-code asks for."""
    if is_tripped(gates):
        raise typer.Exit(1)


def _writable(path: str | None) -> str | None:
    if path is not None:
        check_plot(path)
    return path


Plot = Annotated[
    str | None,
    typer.Option(metavar="FILE", callback=_writable, help="Also draw a plot: .png, .svg or .pdf."),
]


def _is_group(annotation: object) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, tuple)


def _flags(owner: Any) -> Iterable[inspect.Parameter]:
    for parameter in inspect.signature(owner).parameters.values():
        if _is_group(parameter.annotation):
            yield from _flags(parameter.annotation)
        else:
            yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _call(owner: Any, values: dict[str, Any]) -> Any:
    return owner(
        **{
            name: _call(p.annotation, values) if _is_group(p.annotation) else values[name]
            for name, p in inspect.signature(owner).parameters.items()
        }
    )


def expand(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer the fields of a command's NamedTuple parameters as flags of its own."""

    @wraps(command)
    def expanded(**values: Any) -> None:
        _call(command, values)

    flags = list(_flags(command))
    expanded.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    expanded.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return expanded
