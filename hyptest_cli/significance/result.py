"""The result of a test, or of many tests of one kind whose numbers are arrays.

p-values are computed as logarithms, so that `log10_p_value` stays accurate where `p_value`
underflows. The costly fields are properties: asking for a p-value computes no interval.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from hyptest_cli.gate import Gate, Gated
from hyptest_cli.numerics.elementwise import Value, anywhere, exp, log, minimum, quietly, where
from hyptest_cli.numerics.types import Floats
from hyptest_cli.result import Record, Result
from hyptest_cli.significance.frozen import Frozen
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import GREATER, LESS, TWO_SIDED
from hyptest_cli.significance.record import FIELDS, PlainRecord, single

# Tuned: a p-value within this relative distance of α is α. It allows for the rounding of a log and
# an exponential, which would otherwise decide whether an exact p-value such as 1/20 rejects.
ALPHA_TOLERANCE = 1e-13

type Ends = tuple[Value, Value]  # the low and the high one. None or NaN stands for no such end
type Remarks = Iterator[tuple[Value, str]]  # a condition, and a note for the tests that meet it


class Curve(Frozen):
    """A statistic's density under the null, or if discrete its probabilities, at ascending x."""

    x: Floats
    height: Floats
    discrete: bool = False


class Region(Frozen):
    """A test rejects where the quantity of this name is at or beyond an end."""

    name: str
    observed: float
    low: float | None
    high: float | None


class SampleRow(NamedTuple):
    """A sample in a report. It has a figure for each of `Wording.sample_columns`."""

    name: str | None
    n: Value
    figures: Sequence[Value]  # an int is shown as a count


class CountTable(Frozen):
    """Counts in a report. `cells` is an array of Python numbers, of shape (rows, columns)."""

    rows: Sequence[str]
    columns: Sequence[str]
    cells: Any


def snapped(p: Value, alpha: Value) -> Value:
    """A p-value that is α but for rounding is α, so that it rejects."""
    return where(abs(p - alpha) <= ALPHA_TOLERANCE * alpha, alpha, p)


class TestResult(Result, Gated):
    """A subclass gives `log_tail`, and those fields that apply to it. The others stay None."""

    __test__ = False  # for pytest, which collects classes by this prefix
    KIND = "significance"
    FIELDS = ("name", *FIELDS)

    method: str  # what was run, such as "Welch's t-test"
    symbol: str  # the statistic's, such as "t"
    statistic: Value = None
    df: Value = None  # its degrees of freedom
    df2: Value = None  # those of the denominator of an F ratio
    null_value: Value = None  # what the null hypothesis says of the estimated quantity
    estimate: Value = None
    std_error: Value = None
    # Why the interval may hold the null value though the test rejects, or the reverse. It is empty
    # if the interval inverts the test, so that they cannot disagree.
    disagreement = "they are computed by different methods"

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.name, self.test, self.alpha = inputs.name, inputs.test, inputs.alpha
        self.alternative = inputs.alternative if inputs.sided else None
        self.side = self.alternative or GREATER  # where the statistic lies when the test rejects
        self.group, self.group2 = inputs.group, inputs.group2
        self.n, self.n2, self.n_missing = inputs.n, inputs.n2, inputs.n_missing

    # What a subclass defines.

    def log_tail(self, side: str) -> Value:
        """Under the null, log P(statistic ≤ observed) for `LESS`, and with ≥ for `GREATER`."""
        raise NotImplementedError

    def data(self) -> Sequence[SampleRow] | CountTable:
        """What a single test saw, for its report."""
        raise NotImplementedError

    def null_curve(self) -> Curve:
        """The null distribution of a single test, for its plot."""
        raise NotImplementedError

    @property
    def critical_statistics(self) -> Ends:
        """The test rejects at or beyond these. See `rejection_ends`."""
        return None, None

    @property
    def critical_estimates(self) -> Ends:
        """The same on the scale of the estimate."""
        return None, None

    @property
    def interval(self) -> Ends:
        """The estimate's 1 − α confidence interval. See `interval_ends`."""
        return None, None

    @property
    def effect_size(self) -> Value:
        return None

    @property
    def least_p(self) -> Value:
        """The least p-value that data of this size could have given. Discrete tests override it."""
        return 0.0

    def least_p_of_equivalence(self, log_ps: Callable[..., Ends]) -> Value:
        """The same under --within. `log_ps(**summaries)` runs its two tests on other data."""
        return 0.0

    def remarks(self) -> Remarks:
        """A subclass yields the base's, and then its own caveats."""
        for note in self.inputs.notes:
            yield True, note

    @classmethod
    def compute_together(cls, results: Sequence[Self]) -> None:
        """Many results that were made one by one may do their costly part here, as arrays."""

    def region(self) -> Region:
        """The rejection region of a single test, on the scale of `null_curve`."""
        with quietly():
            low, high = map(single, self.critical_statistics)
        return Region(name=self.symbol, observed=single(self.statistic), low=low, high=high)

    # Aids for subclasses. Give both the ends that leave `inputs.tail_alpha` in each tail.

    def rejection_ends(self, low: Value, high: Value) -> Ends:
        """The ends of a rejection region, each only where the alternative has one."""
        return None if self.side == GREATER else low, None if self.side == LESS else high

    def interval_ends(self, low: Value, high: Value, least: float, most: float) -> Ends:
        """An interval, which on the side of the alternative runs to the least or most possible."""
        return least if self.side == LESS else low, most if self.side == GREATER else high

    # What follows from the above.

    def log_p(self, side: str) -> Value:
        """The log p-value of an alternative. Two-sided, it doubles the smaller tail."""
        if side != TWO_SIDED:
            return self.log_tail(side)
        return minimum(minimum(self.log_tail(LESS), self.log_tail(GREATER)) + log(2), 0.0)

    def p(self, side: str) -> Value:
        return snapped(exp(self.log_p(side)), self.alpha)

    def log10_p(self, side: str) -> float:
        """Of a single test."""
        with quietly():
            return single(self.log_p(side)) / math.log(10)

    @cached_property
    def p_value(self) -> Value:
        return self.p(self.side)

    @property
    def log10_p_value(self) -> Value:
        return self.log_p(self.side) / math.log(10)

    def _p_of_alternative(self, side: str) -> Value:
        if self.alternative is None:
            return None
        return self.p_value if side == self.side else self.p(side)

    @property
    def p_less(self) -> Value:
        return self._p_of_alternative(LESS)

    @property
    def p_greater(self) -> Value:
        return self._p_of_alternative(GREATER)

    @property
    def p_two_sided(self) -> Value:
        return self._p_of_alternative(TWO_SIDED)

    @property
    def reject(self) -> Value:
        return self.p_value <= self.alpha

    @property
    def conf_low(self) -> Value:
        return self.interval[0]

    @property
    def conf_high(self) -> Value:
        return self.interval[1]

    @property
    def critical_low(self) -> Value:
        return self.critical_estimates[0]

    @property
    def critical_high(self) -> Value:
        return self.critical_estimates[1]

    @property
    def critical_statistic_low(self) -> Value:
        return self.critical_statistics[0]

    @property
    def critical_statistic_high(self) -> Value:
        return self.critical_statistics[1]

    def all_remarks(self) -> Remarks:
        """The remarks, and one more that needs the interval: whether it agrees with the p-value."""
        yield from self.remarks()
        if self.disagreement and self.conf_low is not None:
            outside = (self.null_value < self.conf_low) | (self.null_value > self.conf_high)
            sentence = f"The p-value and the interval disagree: {self.disagreement}."
            yield outside != self.reject, sentence

    @property
    def notes(self) -> list[str]:
        return [sentence for holds, sentence in self.all_remarks() if anywhere(holds)]

    def notes_without_interval(self) -> list[str]:
        with quietly():
            return [sentence for holds, sentence in self.remarks() if anywhere(holds)]

    def gate(self) -> Gate:
        """What --exit-code makes of a single test."""
        with quietly():
            cannot_reject = snapped(single(self.least_p), self.alpha) > self.alpha
            return Gate(bool(single(self.reject)), int(cannot_reject))

    def to_record(self) -> Record:
        """The fields of a single test."""
        return PlainRecord(self, self.name)


class Untested(TestResult):
    """Tests, among many, that could not be run. They keep their rows, which say why."""

    method = ""

    def __init__(self, inputs: Inputs, reason: str) -> None:
        super().__init__(inputs)
        self.reason = reason

    def log_p(self, side: str) -> float:
        return math.nan

    @property
    def least_p(self) -> float:
        return math.nan

    def remarks(self) -> Remarks:
        yield True, f"Not tested: {self.reason}"
