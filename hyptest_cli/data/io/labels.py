"""The labels of a column, such as the names of groups, as whole-number codes."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Ints

MAX_LABELS = 10_000_000

# A column of whole numbers that has a gap is written by pandas as 1.0. Three zeros may be a
# thousand, and stay.
_WHOLE_WITH_POINT = re.compile(r"(-?\d+)[.,]00?")


def _canonical(label: str) -> str:
    """The form in which spellings of one label agree: `1` for `1.0`, and composed accents."""
    if not label.isascii():
        return unicodedata.normalize("NFC", label)
    whole = _WHOLE_WITH_POINT.fullmatch(label) if label.endswith("0") else None
    return whole[1] if whole else label


class CategoryCodes(NamedTuple):
    """The code of each of polars' categories, or −1 if it has not occurred in this column."""

    codes: Ints
    series: object  # polars numbers its categories afresh once no series holds them


class Labels:
    """Gives labels the codes 0, 1, ... as they first appear, over any number of blocks and files.

    `names[code]` is the spelling that came first, and the `known` labels take the first codes.
    A whole number is one label with or without ".0", and so is a word whether its accents are
    characters of their own or not, unless both spellings are among the `known` ones.
    """

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._codes = {label: code for code, label in enumerate(dict.fromkeys(known))}
        self.names, self.known = list(self._codes), frozenset(self._codes)
        for label in self.names:
            self._codes.setdefault(_canonical(label), self._codes[label])
        # A cache for `frames`, by whether the categories are whole numbers.
        self.by_category: dict[bool, CategoryCodes] = {}

    def __len__(self) -> int:
        return len(self.names)

    def name_of(self, label: str) -> str:
        """The spelling under which a label is among `names`, or else the label itself."""
        code = self._codes.get(label, self._codes.get(_canonical(label)))
        return label if code is None else self.names[code]

    def encode(self, cells: Sequence[str]) -> Ints:
        codes, names = self._codes, self.names
        for cell in dict.fromkeys(cells):
            if cell not in codes:
                codes[cell] = codes.setdefault(_canonical(cell), len(names))
                if codes[cell] == len(names):
                    names.append(str(cell))
        if len(names) > MAX_LABELS:
            limit = f"the limit of {MAX_LABELS:,} different labels"
            raise InputError(f"a column holds more than {limit}. Split the data, or summarise it.")
        return np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))


def sort_order(labels: Sequence[str]) -> list[int]:
    """The labels' places in sort order: by value if every one is a number, else as text."""
    places = range(len(labels))
    with suppress(ValueError):
        numbers = np.fromiter(map(float, labels), float, len(labels))
        if np.isfinite(numbers).all():
            order = numbers.argsort()
            if np.diff(numbers[order]).all():
                return order.tolist()
            keys = list(zip(numbers.tolist(), labels))  # the text breaks ties, as of 01 and 1
            return sorted(places, key=keys.__getitem__)
    return sorted(places, key=labels.__getitem__)
