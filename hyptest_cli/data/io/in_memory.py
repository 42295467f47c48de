"""Data frames, mappings of columns and arrays, as tables. They are then read as Parquet is.

Pandas is recognised by what its objects can do, and is never imported.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from hyptest_cli.data.io.long_numbers import LAST_CONSECUTIVE_WHOLE
from hyptest_cli.data.io.numerals import Numerals
from hyptest_cli.data.io.parquet import TypedTable
from hyptest_cli.data.io.source import InMemory
from hyptest_cli.errors import InputError, quoted

_HINT = "Give a path, a data frame, a mapping of columns or an array."
_MISSING_TYPES = ("NoneType", "NAType", "NaTType")

type _Columns = list[tuple[str | None, Any]]  # each with its name, if it has one


def table_in_memory(held: InMemory, source: str, numerals: Numerals) -> TypedTable:
    is_labelled = held.with_index and _has_labelled_rows(held.data)
    columns = _columns(held.data, is_labelled, source)
    header = [str(k) if name is None else name for k, (name, _) in enumerate(columns, 1)]
    series = [_series(cells, name, source) for name, (_, cells) in zip(header, columns)]
    if not series:
        raise InputError("no data: there are no columns.", where=source)
    if held.with_index and not is_labelled:
        header, series = ["", *header], [pl.Series(np.arange(len(series[0]))), *series]
    for name, cells in zip(header, series):
        if len(cells) != len(series[-1]):
            sizes = f"{len(cells):,} values, and {quoted(header[-1])} has {len(series[-1]):,}"
            raise InputError(f"the column {quoted(name)} has {sizes}. Pad with None.", where=source)
    frame = pl.DataFrame({str(place): cells for place, cells in enumerate(series)})
    table = TypedTable(frame.lazy(), source, numerals, header)
    table.has_header = columns[0][0] is not None
    table.numbered = not table.has_header
    return table


def _has_labelled_rows(data: Any) -> bool:
    """Whether it is a frame of pandas whose index is more than the rows' numbers."""
    return hasattr(data, "iloc") and (bool(data.index.name) or data.index.dtype.kind not in "iu")


def _columns(data: Any, with_index: bool, source: str) -> _Columns:
    if isinstance(data, pl.LazyFrame):
        data = data.collect()
    if isinstance(data, pl.DataFrame):
        return [(cells.name, cells) for cells in data.get_columns()]
    if isinstance(data, Mapping):
        return [(str(name), cells) for name, cells in data.items()]
    if hasattr(data, "iloc") and data.ndim == 2:  # of pandas; an index with a name is a column
        index = data.index
        levels = [(name, k) for k, name in enumerate(index.names) if name or with_index]
        kept = [(name or "", index.get_level_values(k)) for name, k in levels if name not in data]
        return [(str(name), cells) for name, cells in [*kept, *data.items()]]
    if hasattr(data, "name") and hasattr(data, "to_numpy"):  # a series
        return [(str(data.name) if data.name else None, data)]
    if isinstance(data, list | tuple) and data and all(isinstance(r, Mapping) for r in data):
        names = {name: None for row in data for name in row}
        return [(str(name), [row.get(name) for row in data]) for name in names]
    array = data if isinstance(data, np.ndarray) else np.array(data, dtype=object)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim not in (1, 2):
        raise InputError(f"{quoted(type(data).__name__)} is no table. {_HINT}", where=source)
    return [(None, cells) for cells in np.atleast_2d(array.T)]


def _series(cells: Any, name: str, source: str) -> pl.Series:
    """Numbers and booleans stay as they are. Whatever stands for a missing value becomes null."""
    if isinstance(cells, pl.Series):
        return cells
    if hasattr(cells, "isna"):  # of pandas
        is_plain = isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf"
        cells = cells.to_numpy() if is_plain else np.where(cells.isna(), None, cells.astype(object))
    if isinstance(cells, np.ndarray) and cells.ndim == 1:
        is_plain = cells.dtype.kind in "biuf" and cells.dtype.isnative and cells.itemsize <= 8
        if is_plain and not np.ma.isMaskedArray(cells):
            return pl.Series(cells)
        cells = cells.astype(str).tolist() if cells.dtype.kind == "M" else cells.tolist()
    if isinstance(cells, str | bytes) or not isinstance(cells, Sequence):
        message = f"the column {quoted(name)} is not a list of values. Give a list or a 1-D array."
        raise InputError(message, where=source)
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str} or kinds in ({bool}, {float}):
        return pl.Series(list(cells), dtype=None if kinds else pl.String)
    if kinds <= {int, float} and not any(v and abs(v) >= LAST_CONSECUTIVE_WHOLE for v in cells):
        return pl.Series(list(cells), dtype=pl.Int64 if kinds == {int} else pl.Float64)
    return pl.Series(list(map(_as_typed, cells)), dtype=pl.String)


def _as_typed(value: Any) -> str | None:
    is_nan = isinstance(value, float | np.floating) and np.isnan(value)
    return None if is_nan or type(value).__name__ in _MISSING_TYPES else str(value)
