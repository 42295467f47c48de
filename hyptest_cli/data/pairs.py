"""The differences of paired data, matched by row or by an id."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hyptest_cli.data.pieces import Piece, joined
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.significance.moments import rounding_of

if TYPE_CHECKING:
    from hyptest_cli.data.samples import SampleReader


def _difference(first: Piece, second: Piece) -> Piece:
    """Close floats subtract exactly, so with their residues the difference keeps every digit."""
    values = np.where(first.values == second.values, 0.0, first.values - second.values)  # inf too
    if first.residues is None and second.residues is None:
        errors = rounding_of(first.values, second.values, values)
    else:
        a, b = first.with_digits(), second.with_digits()
        assert a.residues is not None and b.residues is not None
        assert a.errors is not None and b.errors is not None
        values += a.residues - b.residues
        errors = a.errors + b.errors + rounding_of(values)
    weights = first.weights
    if weights is not None and ((weights != second.weights) & ~np.isnan(values)).any():
        message = "the two rows of a pair have different weights. Make them equal."
        raise InputError(message, "weight")
    return Piece(values, np.zeros(len(values), np.intp), first.tests, weights, errors=errors)


def _incomplete(rows: Piece) -> Piece:
    values = np.full(len(rows.values), np.nan)
    return Piece(values, np.zeros(len(values), np.intp), rows.tests, rows.weights)


def _two_files(reader: "SampleReader") -> Iterator[Piece]:
    streams = [(pieces[0] for pieces in reader.file_pieces(file)) for file in (0, 1)]
    first, second = (next(stream, None) for stream in streams)
    done = 0
    while first is not None and second is not None:
        size = min(len(first.values), len(second.values))
        a, b = first.take(slice(size)), second.take(slice(size))
        if (differs := a.owners != b.owners).any():
            cause = f"the files differ in this column at pair {done + differs.argmax() + 1:,}."
            raise InputError(f"{cause} Sort them alike, or match the rows with --id.", "by")
        yield _difference(a, b)
        done += size
        first, second = (
            piece.take(slice(size, None)) if len(piece.values) > size else next(stream, None)
            for piece, stream in zip((first, second), streams)
        )
    for longer, piece in enumerate((first, second)):
        if piece is not None:
            rest = sum(len(each.values) for each in streams[longer]) + len(piece.values)
            long, short = reader.sources[longer].table, reader.sources[1 - longer].table
            if rest > short.last_empty_rows:
                sizes = f"{long.source} has {done + rest:,} rows and {short.source} has {done:,}."
                raise InputError(f"{sizes} Give each pair a row in both, NA if missing.", "paired")
            yield Piece(np.full(rest, np.nan), np.zeros(rest, np.intp))


def _by_id(reader: "SampleReader") -> Iterator[Piece]:
    files = range(len(reader.paths))
    rows = joined([pieces[0] for file in files for pieces in reader.file_pieces(file)])
    assert rows.ids is not None and rows.lines is not None
    nameless = np.array([not name for name in reader.ids.names])[rows.ids] | (rows.samples < 0)
    yield _incomplete(rows.take(nameless))
    kept = np.flatnonzero(~nameless)
    keys, pair = np.unique((rows.owners << 32 | rows.ids)[kept], return_inverse=True)
    slots = 2 * pair + rows.samples[kept]
    if (repeated := np.bincount(slots)[slots] > 1).any():
        row = kept[slots == slots[repeated.argmax()]][1]
        table = reader.sources[rows.samples[row] % len(files)].table
        cause = f"the id {quoted(reader.ids.names[rows.ids[row]])} is repeated within a sample."
        where = f"{table.source}, {table.origin.unit} {rows.lines[row]}"
        raise InputError(f"{cause} Give each pair its own.", where=where)
    places = np.full(2 * len(keys), -1)
    places[slots] = kept
    first, second = (places[sample::2] for sample in [*reader.order(), 1, 1][:2])
    whole = np.minimum(first, second) >= 0
    yield _incomplete(rows.take(np.maximum(first, second)[~whole]))
    yield _difference(rows.take(first[whole]), rows.take(second[whole]))


def differences(reader: "SampleReader") -> Iterator[Piece]:
    """First minus second. An incomplete pair is NaN."""
    if reader.s.id:
        yield from _by_id(reader)
    elif len(reader.paths) == 2:
        yield from _two_files(reader)
    else:
        for first, second in reader.file_pieces(0):
            yield _difference(first, second)
