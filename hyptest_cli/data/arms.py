"""From raw data in long form to the summaries of each group beside those of a control."""

import numpy as np

from hyptest_cli.data.categories import PairCodes
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.samples import SampleReader
from hyptest_cli.data.selection import Selection
from hyptest_cli.data.summaries import Summaries
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.significance.inputs import Inputs, MomentInputs, SuccessInputs
from hyptest_cli.significance.moments import Moments


def read_arms(selection: Selection) -> Summaries:
    """The inputs are a list by group, and each holds arrays over the values of --by."""
    reader, moments, codes = SampleReader(selection), Moments(), PairCodes()
    for piece in reader.pieces():
        cells = codes.encode(piece.test_codes, piece.samples)
        moments.grow(max(len(moments.n), int(cells.max()) + 1))
        moments.add(cells, piece.values, piece.weights, piece.residues, piece.errors)
    files, control, filled = reader.files, selection.source.control or "", len(moments.n)
    if not filled:
        raise InputError("no data: every value is missing.")
    names = files.sample_names
    groups = {names[code]: code for code in files.sample_order()}
    control = Labels(groups).name_of(control)
    if control not in groups:
        raise InputError(f"{quoted(control)} is no group. {suggest(control, groups)}", "control")
    moments.grow(filled + 1)  # an empty cell, for a group that a test lacks
    cell_of = np.full((reader.test_count, len(names)), filled)
    test, sample = codes.decoded()
    cell_of[test, sample] = np.arange(len(test))
    second = cell_of[:, groups.pop(control)]

    def against_control(name: str) -> Inputs:
        first = cell_of[:, groups[name]]
        common = Inputs(
            group=name,
            group2=control,
            n=moments.n[first],
            n2=moments.n[second],
            n_missing=reader.missing,
            notes=reader.notes,
            has_residues=files.has_residues,
        )
        if isinstance(selection.inputs, SuccessInputs):
            sums = np.round((moments.origin + moments.excess) * moments.n)
            return SuccessInputs(successes=sums[first], successes2=sums[second]).with_data(common)
        return MomentInputs(
            xbar=moments.origin[first],
            excess=moments.excess[first],
            sd=moments.sd[first],
            xbar2=moments.origin[second],
            excess2=moments.excess[second],
            sd2=moments.sd[second],
            rounding=np.maximum(moments.rounding[first], moments.rounding[second]),
        ).with_data(common)

    return Summaries(list(map(against_control, groups)), files.tests, files.by_name)
