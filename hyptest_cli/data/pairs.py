"""The differences of paired data, first minus second. An incomplete pair gives NaN.

Pairs are two columns of one row, or the same row of two files, and both of those stream. Or they
are the two rows that share an id, and then all rows are held in memory.
"""

from collections.abc import Iterator

import numpy as np

from hyptest_cli.data.categories import CODE_BITS
from hyptest_cli.data.pieces import Piece, joined
from hyptest_cli.data.sample_files import SampleFiles
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.significance.moments import rounding_of


def differences(files: SampleFiles) -> Iterator[Piece]:
    if files.source.id:
        yield from _by_id(files)
    elif files.count == 2:
        yield from _by_row_of_two_files(files)
    else:
        for first, second in files.pieces(0):
            yield _difference(first, second)


def _difference(first: Piece, second: Piece) -> Piece:
    """Close floats subtract exactly, so with their residues the difference keeps every digit."""
    equal = first.values == second.values  # as two infinities may be
    values = np.where(equal, 0.0, first.values - second.values)
    if first.residues is None and second.residues is None:
        errors = rounding_of(first.values, second.values, values)
    else:
        (residues, errors), (residues2, errors2) = first.digits(), second.digits()
        values += residues - residues2
        errors = errors + errors2 + rounding_of(values)
    weights = first.weights
    if weights is not None and ((weights != second.weights) & ~np.isnan(values)).any():
        message = "the two rows of a pair have different weights. Make them equal."
        raise InputError(message, "weight")
    samples = np.zeros(len(values), np.intp)
    return Piece(values, samples, first.tests, weights, errors=errors, seconds=second.values)


def _incomplete(rows: Piece) -> Piece:
    values = np.full(len(rows.values), np.nan)
    return Piece(values, np.zeros(len(values), np.intp), rows.tests, rows.weights)


def _after(piece: Piece, size: int, stream: Iterator[Piece]) -> Piece | None:
    """What is left of a piece past so many rows, or else the next piece."""
    return piece.take(slice(size, None)) if len(piece.values) > size else next(stream, None)


def _by_row_of_two_files(files: SampleFiles) -> Iterator[Piece]:
    """The files' blocks differ in length, so each step takes as many rows as both have ready."""
    streams = [(pieces[0] for pieces in files.pieces(index)) for index in (0, 1)]
    first, second = (next(stream, None) for stream in streams)
    done = 0
    while first is not None and second is not None:
        size = min(len(first.values), len(second.values))
        rows, rows2 = first.take(slice(size)), second.take(slice(size))
        differs = rows.test_codes != rows2.test_codes
        if differs.any():
            cause = f"the files differ in this column at pair {done + differs.argmax() + 1:,}."
            raise InputError(f"{cause} Sort them alike, or match the rows with --id.", "by")
        yield _difference(rows, rows2)
        done += size
        first, second = _after(first, size, streams[0]), _after(second, size, streams[1])
    for index, left_over in enumerate((first, second)):
        if left_over is not None:
            extra = len(left_over.values) + sum(len(piece.values) for piece in streams[index])
            long, short = files.tables[index], files.tables[1 - index]
            if extra > short.last_empty_rows:  # which would be missing values
                sizes = f"{long.source} has {done + extra:,} rows and {short.source} has {done:,}."
                raise InputError(f"{sizes} Give each pair a row in both, NA if missing.", "paired")
            yield Piece(np.full(extra, np.nan), np.zeros(extra, np.intp))


def _by_id(files: SampleFiles) -> Iterator[Piece]:
    """Each id within a test has two slots, one for each sample, and a row fills one of them."""
    rows = joined([pieces[0] for index in range(files.count) for pieces in files.pieces(index)])
    assert rows.ids is not None and rows.lines is not None
    unmatchable = np.array([not name for name in files.ids.names])[rows.ids] | (rows.samples < 0)
    yield _incomplete(rows.take(unmatchable))
    kept = np.flatnonzero(~unmatchable)
    keys, pair = np.unique((rows.test_codes << CODE_BITS | rows.ids)[kept], return_inverse=True)
    slots = 2 * pair + rows.samples[kept]
    repeated = np.bincount(slots)[slots] > 1
    if repeated.any():
        row = kept[slots == slots[repeated.argmax()]][1]
        table = files.tables[rows.samples[row] % files.count]
        cause = f"the id {quoted(files.ids.names[rows.ids[row]])} is repeated within a sample."
        where = f"{table.source}, {table.origin.unit} {rows.lines[row]}"
        raise InputError(f"{cause} Give each pair its own.", where=where)
    row_in_slot = np.full(2 * len(keys), -1)
    row_in_slot[slots] = kept
    order = files.sample_order()
    if len(order) < 2:  # which is refused once the data have been read
        order = [0, 1]
    first, second = row_in_slot[order[0] :: 2], row_in_slot[order[1] :: 2]
    complete = np.minimum(first, second) >= 0
    yield _incomplete(rows.take(np.maximum(first, second)[~complete]))
    yield _difference(rows.take(first[complete]), rows.take(second[complete]))
