"""What is known about a file before it is read: from the user, and from the command."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, Protocol

from hyptest_cli.errors import InputError, quoted

# The spellings of a binary outcome, in lower case.
TRUTHS = {"1": 1.0, "true": 1.0, "yes": 1.0, "0": 0.0, "false": 0.0, "no": 0.0}


class Dialect(Protocol):
    """The form of a file, as flags or the keys of a spec state it. None leaves it to the file.

    This is a protocol, so that a command's flags can be passed as they are.
    """

    @property
    def delimiter(self) -> str | None: ...
    @property
    def decimal(self) -> str | None: ...
    @property
    def encoding(self) -> str | None: ...
    @property
    def header(self) -> bool | None: ...
    @property
    def missing(self) -> str | Sequence[str] | None: ...


class StatedDialect(NamedTuple):
    """A `Dialect` for a caller that has no flags to pass, such as a spec."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    missing: str | Sequence[str] | None = None


class Hints(NamedTuple):
    """What the command expects. It tells a header from data where the cells alone do not."""

    columns: Collection[str] = ()  # names that the user asked for
    outcomes: Collection[str] = ()  # every label that an observation may have
    labels: Collection[str] = ()  # some labels that are data: a success, or levels
    categorical: bool = False  # whether any text is a possible value, as it is in chisq
    categories: int | None = None  # how many different labels the test expects
    header: bool = False  # there must be a header, though its names may be numbers
    line_by_line: bool = False  # no line past the first observation may be waited for
    empty_rows: bool = False  # whether a row of empty cells keeps its place


def delimiter_of(flag: str | None) -> str | None:
    """The character that the user means, who may give its name."""
    names = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
    delimiter = names.get(flag or "", flag)
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        message = f"{quoted(flag)} cannot separate columns. Give one ASCII character, or 'tab'."
        raise InputError(message, "delimiter")
    return delimiter


def decimal_of(flag: str | None) -> str | None:
    mark = {"comma": ",", "point": ".", "dot": "."}.get(flag or "", flag)
    if mark not in (None, ".", ","):
        raise InputError(f"{quoted(flag)} is no decimal mark. Give '.' or ','.", "decimal")
    return mark
