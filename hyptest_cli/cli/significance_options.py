"""Flags made from the options of a significance test, and the values that they were given."""

from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, Signature
from typing import Any

import typer

from hyptest_cli.errors import InputError, under
from hyptest_cli.significance.options import (
    KeyColumn,
    Number,
    NumberList,
    NumberTable,
    Option,
    RepeatedText,
    Switch,
)
lazy from hyptest_cli.spec.number_lists import read_numbers
lazy from hyptest_cli.spec.numbers import evaluate_float


def parameter(name: str, annotation: object, default: object = Parameter.empty) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)


def flag_of(option: Option) -> Parameter:
    """The parameter from which typer makes the option's flag. Numbers come as text, as in 1/3."""
    name = "--" + option.name.replace("_", "-")
    if isinstance(option, Switch):
        return parameter(option.name, bool, typer.Option(False, name, help=option.help))
    annotation = list[str] if isinstance(option, RepeatedText | KeyColumn) else str
    flag = typer.Option(None, name, metavar=option.metavar, help=option.help)
    return parameter(option.name, annotation, flag)


def with_parameters(
    command: Callable[..., None], parameters: list[Parameter]
) -> Callable[..., None]:
    """Show typer these parameters, in place of those that the function was written with."""
    command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return command


def read_flags(options: Iterable[Option], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The value of each option that was given."""
    stated = [option for option in options if flags[option.name] not in (None, False, [], ())]
    return {option.name: _value(option, flags[option.name]) for option in stated}


def _value(option: Option, given: Any) -> Any:
    if isinstance(option, Number):
        return _number(given, option.name)
    if isinstance(option, NumberList | NumberTable):
        return read_numbers(option, given, {})
    if isinstance(option, KeyColumn):
        if len(given) > 1:
            message = "it takes one column. Join the keys into one, and name that."
            raise InputError(message, option.name)
        return given[0]
    return given


def _number(text: str, name: str) -> float:
    if text.isascii() and text.removeprefix("-").replace(".", "", 1).isdigit():
        return float(text)
    with under(name):
        return evaluate_float(text.strip())
