"""The two ways in which hyptest fails, and the wording that their messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
lazy from difflib import get_close_matches

type Key = tuple[str | int, ...]


class HyptestError(Exception):
    """A failure with a message for the user.

    ``key`` is the path of the setting at fault, such as ``("noise", "gaussian", "sd")``. The
    layer that knows where that setting came from fills in ``where``: a file and line, or a flag.
    """

    status: int

    def __init__(self, message: str, *key: str | int, where: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.key: Key = key
        self.where = where

    def __str__(self) -> str:
        place = self.where or ".".join(map(str, self.key))
        return f"{place}: {self.message}" if place else self.message


class InputError(HyptestError):
    """The input is wrong, ambiguous or past a stated limit."""

    status = 2


class ComputationError(HyptestError):
    """A valid problem cannot be solved to its stated accuracy."""

    status = 3


class TooRareError(ComputationError):
    """Sampling cannot find the events whose probability is wanted."""


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Prefix the key of any error raised inside."""
    try:
        yield
    except HyptestError as error:
        error.key = (*key, *error.key)
        raise


def quoted(value: object, width: int = 60) -> str:
    """A user's value, short enough for a message."""
    text = str(value)
    return f"'{text}'" if len(text) <= width else f"'{text[: width - 3]}...'"


def in_full(value: float) -> str:
    """A number with the digits that tell it from any other, such as the limit that it passes."""
    whole = abs(value) <= 1e16 and value == int(value)
    return f"{int(value):,}" if whole else repr(float(value))


def listed(names: Iterable[object], most: int = 12) -> str:
    shown = [str(name) for name in islice(names, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])


def suggest(name: str, known: Iterable[str]) -> str:
    """The sentence that mends an unknown name: its near spelling, or the choices."""
    folded = {choice.casefold(): choice for choice in islice(known, 5000)}
    if near := get_close_matches(name.casefold()[:200], folded, n=1, cutoff=0.7):
        return f"Did you mean '{folded[near[0]]}'?"
    return f"Choose from: {listed(folded.values(), 30)}." if folded else "There is none."
