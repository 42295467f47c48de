"""A test run under --null-value, or twice under --within."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hyptest_cli.numerics.elementwise import Value, maximum, minimum, where
from hyptest_cli.significance.comparisons import check_comparison, stated_nulls
from hyptest_cli.significance.definition import Cases
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import GREATER, LESS, NULL_VALUE
from hyptest_cli.significance.result import CountTable, Curve, Ends, Remarks, SampleRow, TestResult


def with_comparisons(cases: Callable[[Any], Cases], own_null: str) -> Callable[[Any], Cases]:
    """A test's cases, under these options. `own_null` is its own name for the null value."""

    def run(case: Callable[[Any], TestResult], inputs: Inputs) -> TestResult:
        if inputs.null_value is None:
            return case(inputs)
        typed = {own_null: inputs.typed[NULL_VALUE.name]} if NULL_VALUE.name in inputs.typed else {}
        return case(inputs.replace(typed=typed, **{own_null: inputs.null_value}))

    def compared(inputs: Inputs) -> Cases:
        check_comparison(inputs, inputs.two_samples or inputs.paired, own_null)
        for holds, case in cases(inputs):
            if isinstance(case, str):
                yield holds, case
            elif inputs.within:
                yield holds, partial(Equivalence, partial(run, case))
            else:
                yield holds, partial(run, case)

    return compared


class Equivalence(TestResult):
    """Two one-sided tests: that the quantity is above the low end, and that it is below the high.

    The null is the union of their nulls, so to reject only when both do has the level α. The
    statistic, and what goes with it, are those of the test with the larger p-value.
    """

    disagreement = ""

    def __init__(self, test: Callable[[Any], TestResult], inputs: Inputs) -> None:
        super().__init__(inputs)
        self._test = test
        self.above, self.below = above, below = self._one_sided_tests(inputs)
        self.alternative, self.symbol, self.estimate = None, above.symbol, above.estimate
        self.method = f"{above.method}, for equivalence"
        self.low_decides = above.log_p(GREATER) >= below.log_p(LESS)
        for name in ("null_value", "statistic", "std_error", "df"):
            if getattr(above, name) is not None:
                value = where(self.low_decides, getattr(above, name), getattr(below, name))
                setattr(self, name, value)

    def _one_sided_tests(self, inputs: Inputs) -> tuple[TestResult, TestResult]:
        low, high = stated_nulls(inputs)
        above = self._test(inputs.replace(null_value=low, alternative=GREATER))
        return above, self._test(inputs.replace(null_value=high, alternative=LESS))

    def log_p(self, side: str) -> Value:
        return maximum(self.above.log_p(GREATER), self.below.log_p(LESS))

    @property
    def interval(self) -> Ends:
        return self.above.conf_low, self.below.conf_high

    @property
    def least_p(self) -> Value:
        """Each test is strongest at its own extreme, but here one outcome must satisfy both."""

        def log_ps(**summaries: Value) -> Ends:
            above, below = self._one_sided_tests(self.inputs.replace(**summaries))
            return above.log_p(GREATER), below.log_p(LESS)

        return minimum(self.above.least_p_of_equivalence(log_ps), self.p_value)

    @property
    def critical_statistics(self) -> Ends:
        low, high = self.below.critical_statistic_low, self.above.critical_statistic_high
        none = float("nan")
        return where(self.low_decides, none, low), where(self.low_decides, high, none)

    def data(self) -> Sequence[SampleRow] | CountTable:
        return self.above.data()

    def null_curve(self) -> Curve:
        return (self.above if self.low_decides else self.below).null_curve()

    def remarks(self) -> Remarks:
        said = dict[str, Value]()
        for holds, sentence in (*self.above.remarks(), *self.below.remarks()):
            said[sentence] = said.get(sentence, False) | holds
        return ((holds, sentence) for sentence, holds in said.items())
