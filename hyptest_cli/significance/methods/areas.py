"""DeLong's test of areas under the ROC. `numerics/delong.py` explains the standard error."""

import math
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.delong import wins
from hyptest_cli.numerics.types import Floats
from hyptest_cli.significance.inputs import ScoreInputs
from hyptest_cli.significance.pivots import Pivot
from hyptest_cli.significance.result import Ends, Remarks, SampleRow

# Tuned: with fewer rows of a label than this, the normal approximation gets a warning.
_FEW_ROWS = 10


class Areas(NamedTuple):
    each: list[float]  # of each column of scores
    estimate: float  # the one area, or the first less the second
    std_error: float
    sizes: tuple[int, int]  # of the labels


def _wins_by_row(own: Floats, other: Floats) -> Floats:
    order, by_row = own.argsort(), np.empty(len(own))  # searches in order are far quicker
    by_row[order] = wins(own[order], np.sort(other))
    return by_row


def compare_areas(low: Floats, high: Floats) -> Areas:
    """From each label's scores, as (columns, rows). Wins are halves, and subtract exactly."""
    sizes, variance = (low.shape[1], high.shape[1]), 0.0
    for own, other in ((low, high), (high, low)):
        won = [_wins_by_row(*column) for column in zip(own, other)]
        contrast = won[0] - won[1] if len(won) == 2 else won[0]
        variance += float(contrast.var(ddof=1)) / other.shape[1] ** 2 / len(contrast)
    pairs = math.prod(sizes)  # the last pass left the wins of the higher label
    each = [float(column.sum()) / pairs for column in won]
    return Areas(each, float(contrast.sum()) / pairs, math.sqrt(variance), sizes)


class DeLongTest(Pivot):
    disagreement = ""

    def __init__(self, inputs: ScoreInputs, areas: Areas) -> None:
        super().__init__(inputs)
        self.labels, self.areas = inputs.labels, areas
        self.method = f"DeLong's test of {'two AUCs' if inputs.paired else 'an AUC'}"
        self.null_value = 0.0 if inputs.paired else 0.5
        self.estimate, self.std_error = areas.estimate, areas.std_error
        self.statistic = (self.estimate - self.null_value) / self.std_error

    @property
    def interval(self) -> Ends:
        least = -1.0 if self.inputs.paired else 0.0
        low, high = max(self.estimate - self.margin, least), min(self.estimate + self.margin, 1.0)
        return self.interval_ends(low, high, least, 1.0)

    def data(self) -> list[SampleRow]:
        columns = zip((self.group, self.group2), self.areas.each)
        return [SampleRow(name, self.n, [area]) for name, area in columns]

    def remarks(self) -> Remarks:
        yield from super().remarks()
        low, high = self.labels
        yield (
            min(self.areas.each) < 0.5,
            f"An AUC is under 0.5: its high scores point to '{low}', not '{high}'. Check --higher.",
        )
        yield (
            min(self.areas.sizes) < _FEW_ROWS,
            f"A label has under {_FEW_ROWS} rows, so the normal approximation is rough.",
        )
