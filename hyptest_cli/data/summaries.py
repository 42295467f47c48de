"""From raw data to the summaries of one test, or with --by to those of many.

The class of the test's inputs says which summaries it takes. All but ranks and scores are gathered
block by block, in memory that does not grow with the number of rows. A sample within a test is a
cell, and with one sample or two, its number is 2 × test + sample.
"""

from typing import NamedTuple

import numpy as np

from hyptest_cli.data.categories import PairCodes
from hyptest_cli.data.counts import CrossTabulation
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.pieces import Piece, joined
from hyptest_cli.data.samples import SampleReader
from hyptest_cli.data.score_samples import ScoreSamples
from hyptest_cli.data.selection import Selection
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Floats
from hyptest_cli.significance.comparisons import RATIO
from hyptest_cli.significance.inputs import (
    CountInputs,
    GroupInputs,
    Groups,
    Inputs,
    MomentInputs,
    RankInputs,
    ScoreInputs,
    SuccessInputs,
)
from hyptest_cli.significance.moments import Moments, rounding_of

# Tuned: bounds the memory when each row is repeated as often as its weight says.
MAX_RANKED = 50_000_000


class Summaries(NamedTuple):
    """`inputs` holds arrays of shape (tests,), or is a list by test if not `ELEMENTWISE`."""

    inputs: Inputs | list[Inputs]
    tests: Labels  # the values of --by, whose codes number the tests
    by_name: str  # the title of that column


@np.errstate(all="ignore")
def read_summaries(selection: Selection) -> Summaries:
    if isinstance(selection.inputs, CountInputs):
        counted = CrossTabulation(selection)
        return Summaries(list(counted.tables()), counted.tests, counted.by_name)
    if isinstance(selection.inputs, ScoreInputs):
        scored = ScoreSamples(selection)
        return Summaries(scored.inputs(), scored.tests, scored.by_name)
    reader = SampleReader(selection)
    summaries: Inputs | list[Inputs]
    if isinstance(selection.inputs, RankInputs):
        summaries = _values(reader)
    elif isinstance(selection.inputs, GroupInputs):
        summaries = _groups(reader)
    elif isinstance(selection.inputs, SuccessInputs):
        summaries = _successes(reader)
    else:
        summaries = _moments(reader, selection.source.paired and selection.inputs.compare == RATIO)
    return Summaries(summaries, reader.files.tests, reader.files.by_name)


def _description(reader: SampleReader) -> Inputs:
    """What every kind of summary says of the data, once they have been read."""
    files = reader.files
    names = [files.sample_names[sample] for sample in files.sample_order()]
    return Inputs(
        group=names[0],
        group2=names[1] if len(names) > 1 else None,
        paired=reader.source.paired,
        n_missing=reader.missing,
        notes=reader.notes,
        has_residues=files.has_residues,
    )


def _of_each_sample(reader: SampleReader, by_cell: Floats) -> tuple[Floats, Floats | None]:
    """An array over the cells, as one over the tests for the first sample, and for any second."""
    first, *second = (by_cell[sample::2] for sample in reader.tested_samples())
    return first, second[0] if second else None


def _cell_moments(reader: SampleReader, members: Moments | None = None) -> Moments:
    """Of pairs, these are the differences'. `members` then gathers the two samples' own."""
    moments = Moments()
    for piece in reader.pieces():
        moments.grow(2 * reader.test_count)
        cells = piece.samples if piece.tests is None else 2 * piece.tests + piece.samples
        moments.add(cells, piece.values, piece.weights, piece.residues, piece.errors)
        if members and piece.seconds is not None:
            members.grow(2 * reader.test_count)
            members.add(cells, piece.seconds, piece.weights, residues=piece.values)
            members.add(cells + 1, piece.seconds, piece.weights)
    for gathered in filter(None, [moments, members]):
        gathered.grow(2 * reader.test_count)
    return moments


def _moments(reader: SampleReader, is_ratio_of_pairs: bool) -> MomentInputs:
    members = Moments() if is_ratio_of_pairs else None
    moments = _cell_moments(reader, members)
    n, n2 = _of_each_sample(reader, moments.n)
    xbar, xbar2 = _of_each_sample(reader, moments.origin)
    excess, excess2 = _of_each_sample(reader, moments.excess)
    sd, sd2 = _of_each_sample(reader, moments.sd)
    return MomentInputs(
        n=n,
        xbar=xbar,
        excess=excess,
        sd=sd,
        n2=n2,
        xbar2=xbar2,
        excess2=0.0 if excess2 is None else excess2,
        sd2=sd2,
        rounding=moments.rounding.reshape(-1, 2).max(axis=1),
        sd_of_firsts=members and members.sd[::2],
        sd_of_seconds=members and members.sd[1::2],
        mean_of_seconds=members and (members.origin + members.excess)[1::2],
    ).with_data(_description(reader))


def _successes(reader: SampleReader) -> SuccessInputs:
    moments = _cell_moments(reader)  # of ones and zeros
    n, n2 = _of_each_sample(reader, moments.n)
    first, second = _of_each_sample(reader, np.round((moments.origin + moments.excess) * moments.n))
    if reader.source.paired:  # the differences sum to wins − losses, and their squares to both
        squares = np.where(n > 1, (n - 1) * moments.sd[::2] ** 2, 0.0) + first**2 / np.maximum(n, 1)
        first, second = np.round((squares + first) / 2), np.round((squares - first) / 2)
    counts = SuccessInputs(n=n, successes=first, n2=n2, successes2=second)
    return counts.with_data(_description(reader))


def _groups(reader: SampleReader) -> GroupInputs:
    """Here a cell's number is its sample's, or with --by a code for its test and sample."""
    moments, codes = Moments(), PairCodes()
    for piece in reader.pieces():
        cells = piece.samples if piece.tests is None else codes.encode(piece.tests, piece.samples)
        moments.grow(max(len(moments.n), int(cells.max()) + 1))
        moments.add(cells, piece.values, piece.weights, piece.residues, piece.errors)
    if reader.source.by:
        test_of_cell, named = codes.decoded()[0], []
    else:
        names = reader.files.sample_names
        moments.grow(len(names))
        test_of_cell = np.zeros(len(names), np.intp)
        places = (np.cumsum(moments.n > 0) - 1).tolist()  # among the cells that are not empty
        named = [(places[k], names[k]) for k in reader.files.sample_order() if moments.n[k]]
    filled, tests = moments.n > 0, reader.test_count
    groups = Groups(
        tests=tests,
        test=test_of_cell[filled],
        n=moments.n[filled],
        origin=moments.origin[filled],
        excess=moments.excess[filled],
        sd=moments.sd[filled],
        rounding=moments.rounding[filled],
        names=named,
    )
    return GroupInputs(
        groups=groups,
        index=np.arange(tests),
        n=np.bincount(groups.test, groups.n, tests).astype(float),
        group=reader.source.group,
        n_missing=reader.missing,
        notes=reader.notes,
        has_residues=reader.files.has_residues,
    )


def _all_rows(reader: SampleReader) -> Piece:
    """Every value, each repeated as often as its weight says."""
    pieces = [piece._replace(seconds=None) for piece in reader.pieces()]
    if not pieces:
        raise InputError("no data: every value is missing.")
    rows = joined(pieces)
    if rows.weights is None:
        return rows
    if (total := rows.weights.sum()) > MAX_RANKED:
        limit = f"the limit of {MAX_RANKED:,} values for ranks"
        raise InputError(f"the weights sum to {total:,.0f}, past {limit}.", "weight")
    return rows.take(np.repeat(np.arange(len(rows.values)), rows.weights.astype(np.intp)))


def _from_origins(rows: Piece, tests: int) -> tuple[Piece, Floats]:
    """The values with their residues added, less an origin for each test; and those origins.

    The origin is the test's least value if all its values lie within a factor of two, and else 0.
    Such floats subtract exactly (Sterbenz's lemma), and the differences have room for residues.
    """
    if rows.residues is None or rows.errors is None:
        return rows, np.zeros(tests)
    finite, test = np.isfinite(rows.values), rows.test_codes
    low, high = np.full(tests, np.inf), np.full(tests, -np.inf)
    np.minimum.at(low, test[finite], rows.values[finite])
    np.maximum.at(high, test[finite], rows.values[finite])
    origins = np.where((low <= high) & (high - low < np.minimum(abs(low), abs(high))), low, 0.0)
    values = (rows.values - origins[test]) + rows.residues
    return rows._replace(values=values, errors=rows.errors + rounding_of(values)), origins


def _values(reader: SampleReader) -> list[Inputs]:
    """Each test's own values, since ranks need them all."""
    rows, origins = _from_origins(_all_rows(reader), reader.test_count)
    cells = 2 * rows.test_codes + rows.samples
    rows = rows.take(cells.argsort(kind="stable"))
    ends = np.append(0, np.bincount(cells, minlength=2 * reader.test_count).cumsum()).tolist()

    def of_cell(cell: int) -> tuple[Floats, Floats | None]:
        span = slice(ends[cell], ends[cell + 1])
        return rows.values[span], None if rows.errors is None else rows.errors[span]

    description, (first, *second) = _description(reader), reader.tested_samples()
    tests: list[Inputs] = []
    for test, (missing, origin) in enumerate(zip(reader.missing.tolist(), origins.tolist())):
        values, errors = of_cell(2 * test + first)
        values2, errors2 = of_cell(2 * test + second[0]) if second else (None, None)
        samples = RankInputs(
            n=len(values),
            values=values,
            errors=errors,
            n2=None if values2 is None else len(values2),
            values2=values2,
            errors2=errors2,
            origin=origin,
        )
        tests.append(samples.with_data(description.replace(n_missing=missing)))
    return tests
