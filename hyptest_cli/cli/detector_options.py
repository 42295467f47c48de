"""What the commands that put a solved problem to work have in common."""

from typing import Annotated

import typer

from hyptest_cli.cli.options import Dialect
from hyptest_cli.cli.spec_options import SpecFlags
from hyptest_cli.errors import InputError
lazy from hyptest_cli.spec.document import Document

Data = Annotated[
    str, typer.Argument(metavar="[DATA]", help="A file of observations, or - for standard input.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME", help="A column of the observation. Repeatable."),
]


def read_beside_data(flags: SpecFlags, spec: str, data: str) -> Document:
    """The spec of a command whose --delimiter, --header and the like describe its data."""
    if spec == data == "-":
        raise InputError(
            "the spec and the data cannot both be standard input. Name a file for one."
        )
    try:
        return flags._replace(dialect=Dialect()).read_one(spec)
    except InputError:
        if spec == "-" or not flags.dialect.encoding:
            raise
        return flags._replace(dialect=Dialect(encoding=flags.dialect.encoding)).read_one(spec)
