"""Large blocks of rows, written by polars to the same bytes as the formats write in Python.

A format passes in `cell`, its own function from a value to its text, which stays the definition.
It is called once for each distinct label, and for the rare cell of text that needs escaping. Only
numbers and harmless text are left to polars, which is some twenty times as fast.
"""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from hyptest_cli.data.io.columns import Cells, Coded, Column, JsonText, Whole
from hyptest_cli.numerics.types import Floats

_SLICE_CELLS = 1_000_000  # Tuned: cells written at once; more would only take more memory
_EXACT_INTEGERS = 2**53  # Derived: below this, a float holds every whole number
_NEEDS_JSON_ESCAPE = r'[^ -~]|["\\]'
_GLUE = "\0"  # between the pieces of a JSON object, and then removed: JSON never holds it bare

type CellText = Callable[[Any], str]


class Frame:
    """`size` rows, as columns in any form of `data.io.columns`."""

    def __init__(self, size: int, columns: Sequence[Column]) -> None:
        self.size, self.columns = size, columns

    def write_delimited(
        self, delimiter: str, cell: CellText, special: str, harmless: str | None = None
    ) -> None:
        """Text that matches the pattern `special`, and not `harmless`, goes through `cell`.

        With a comma as the delimiter, cells are quoted as CSV asks.
        """

        def text(cells: pl.Series) -> pl.Series:
            rows = cells.str.contains(special).arg_true()
            if harmless:
                rows = rows.filter(~cells.gather(rows).str.contains(harmless))
            return _rewritten(cells, rows, cell).replace("", None)  # polars would write ""

        def series(column: Column) -> pl.Series:
            if isinstance(column, Cells):
                return text(pl.Series(column.text, dtype=pl.String, strict=False))
            return self._series(column, cell, text, _floats)

        is_csv = delimiter == ","
        for part in self._slices([series(column) for column in self.columns]):
            part.write_csv(
                sys.stdout.buffer,
                include_header=False,
                separator=delimiter,
                quote_style="necessary" if is_csv else "never",
                null_value='""' if is_csv and part.width == 1 else "",  # an empty line is no row
            )

    def write_json(self, keys: Sequence[str], cell: CellText) -> None:
        """`keys` are the texts that come before each value, such as `"n": `."""

        def text(cells: pl.Series) -> pl.Series:
            rows = cells.str.contains(_NEEDS_JSON_ESCAPE).arg_true()
            quoted = '"' + cells + '"'
            return quoted.scatter(rows, [*map(cell, cells.gather(rows))]) if len(rows) else quoted

        def floats(values: Floats) -> pl.Series:
            return _floats(values.clip(-sys.float_info.max, sys.float_info.max))

        def series(column: Column) -> pl.Series:
            if not isinstance(column, Cells):
                return self._series(column, cell, text, floats)
            if column.numbers is not None:
                return _whole_where_possible(column.numbers, floats)
            if isinstance(column.text, list) and JsonText in set(map(type, column.text)):
                return pl.Series([*map(cell, column.text)], dtype=pl.String)
            return text(pl.Series(column.text, dtype=pl.String, strict=False).fill_null(""))

        pieces = []
        for index, (key, column) in enumerate(zip(keys, self.columns)):
            pieces += [self._constant(", " + key if index else "{" + key), series(column)]
        for part in self._slices([*pieces, self._constant("}")]):
            lines = part.write_csv(
                include_header=False, separator=_GLUE, quote_style="never", null_value="null"
            )
            sys.stdout.buffer.write(lines.encode().translate(None, _GLUE.encode()))

    def _series(
        self,
        column: Column,
        cell: CellText,
        text: Callable[[pl.Series], pl.Series],
        floats: Callable[[Floats], pl.Series],
    ) -> pl.Series:
        """A column of results, which polars writes as `cell` would. What is missing is null."""
        if isinstance(column, Whole):
            return pl.Series(column.values, nan_to_null=True).cast(pl.Int64)
        if isinstance(column, Coded):
            if set(map(type, column.labels)) == {str}:
                labels = text(pl.Series([*column.labels, None], dtype=pl.String))
            else:
                texts = [cell(label) or None for label in column.labels]
                labels = pl.Series([*texts, None], dtype=pl.String)
            return labels.gather(np.asarray(column.codes, dtype=np.intp) % len(labels))
        if not isinstance(column, list | np.ndarray | pl.Series):  # one value for every row
            return self._constant(cell(None if column != column else column) or None)
        series = pl.Series(column, strict=False)
        if series.dtype.is_float():
            return floats(series.to_numpy())
        return text(series) if series.dtype == pl.String else series

    def _constant(self, text: str | None) -> pl.Series:
        return pl.Series([text], dtype=pl.String).new_from_index(0, self.size)

    def _slices(self, columns: Sequence[pl.Series]) -> list[pl.DataFrame]:
        sys.stdout.flush()  # polars writes beneath Python's buffer
        frame = pl.DataFrame({str(index): column for index, column in enumerate(columns)})
        return list(frame.iter_slices(max(_SLICE_CELLS // frame.width, 1)))


def _rewritten(cells: pl.Series, rows: pl.Series, cell: CellText) -> pl.Series:
    return cells.clone().scatter(rows, [*map(cell, cells.gather(rows))]) if len(rows) else cells


def _floats(values: Floats) -> pl.Series:
    """Floats that polars will write as Python's `repr` does.

    Both give the shortest digits that identify the float, and differ only from 1e-9 up to 1e-4:
    polars writes 1.5e-7 and 0.000015 where Python writes 1.5e-07 and 1.5e-05.
    """
    series, sizes = pl.Series(values + 0.0, nan_to_null=True), np.abs(values)
    if not len(rows := np.flatnonzero((sizes >= 1e-9) & (sizes < 1e-4))):
        return series
    texts = series.cast(pl.String)
    padded = texts.gather(rows).str.replace("e-", "e-0", literal=True)
    if len(positional := np.flatnonzero(sizes[rows] >= 1e-5)):
        moved = padded.gather(positional).str.replace(r"0\.0000(\d)", "${1}.").str.strip_suffix(".")
        padded.scatter(positional, moved + "e-05")
    return texts.scatter(rows, padded)


def _whole_where_possible(values: Floats, floats: Callable[[Floats], pl.Series]) -> pl.Series:
    """Numbers from the input, of which each whole one is written without a decimal point."""
    whole = (np.abs(values) < _EXACT_INTEGERS) & (values == np.floor(values))
    if not whole.any():
        return floats(values)
    integers = pl.Series(np.where(whole, values, np.nan), nan_to_null=True).cast(pl.Int64)
    if (whole | np.isnan(values)).all():
        return integers
    return integers.cast(pl.String).zip_with(pl.Series(whole), floats(values).cast(pl.String))
