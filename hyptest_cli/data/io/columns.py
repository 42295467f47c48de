"""The forms in which a column of results or of input is handed to the writers of output.

Each form keeps a column whole, so that a large block is written without a loop in Python.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyptest_cli.data.io.long_numbers import LAST_CONSECUTIVE_WHOLE
from hyptest_cli.numerics.types import Floats


class Coded(NamedTuple):
    """Row i holds `labels[codes[i]]`, or nothing where the code is −1."""

    codes: NDArray[np.integer]
    labels: Sequence[Any]


class Whole(NamedTuple):
    """Floats that are written as whole numbers. NaN is empty."""

    values: Floats


class Cells(NamedTuple):
    """An input column that is copied to the output: its text, and its numbers if they were read."""

    text: Any  # a list of str, or a polars Series
    numbers: Floats | None = None
    is_input: bool = False  # whether a result was computed from it, and may replace it


class JsonText(str):
    """A cell of JSON Lines that was not a string there, and so is not quoted on the way out."""

    __slots__ = ()


# Also a numpy array (NaN is empty), a list, or one value for every row. A tuple is a list value.
type Column = Coded | Whole | Cells | Any


def copied_columns(given: Mapping[str, Column], results: Collection[str]) -> dict[str, Column]:
    """The input's columns, to be written before the results.

    One named like a result gets the prefix `input_`, or is dropped if it `is_input`.
    """
    fields = {name.casefold() for name in results}
    taken, kept = fields | {name.casefold() for name in given}, {}
    for name, cells in given.items():
        if name.casefold() in fields:
            if isinstance(cells, Cells) and cells.is_input:
                continue
            while name.casefold() in taken:
                name = f"input_{name}"
            taken.add(name.casefold())
        kept[name] = cells
    return kept


def python_values(column: Column, size: int, typed: bool = True) -> list[Any]:
    """The column as Python's own values. Unless `typed`, input cells stay as they were written."""
    if isinstance(column, Coded):
        return [None if code < 0 else column.labels[code] for code in column.codes.tolist()]
    if isinstance(column, Whole):
        return [None if math.isnan(value) else int(value) for value in column.values.tolist()]
    if isinstance(column, Cells):
        if typed and column.numbers is not None:
            return list(map(_int_if_whole, python_values(column.numbers, size)))
        column = column.text if isinstance(column.text, list) else column.text.to_list()
    if isinstance(column, np.ndarray):
        column = column.tolist()
    if isinstance(column, list):  # only NaN differs from itself
        return [None if value != value else value for value in column]
    return [None if column != column else column] * size


def _int_if_whole(value: float | None) -> float | None:
    if value is not None and value % 1 == 0 and abs(value) < LAST_CONSECUTIVE_WHOLE:
        return int(value)
    return value
