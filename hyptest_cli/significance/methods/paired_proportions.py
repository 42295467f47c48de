"""Tests of the difference of paired proportions: McNemar's exact test, and Tango's score test.

A pair is a win if only its first succeeds, and a loss if only its second does.
"""

from functools import cached_property

from hyptest_cli.numerics.elementwise import Value, exp, minimum
from hyptest_cli.significance.bisection import bisect
from hyptest_cli.significance.likeliest_proportions import paired_score
from hyptest_cli.significance.methods.exact_proportions import ExactTest
from hyptest_cli.significance.methods.proportions import ProportionInputs, ProportionTest
from hyptest_cli.significance.null_distributions.counts import Binomial
from hyptest_cli.significance.pivots import Pivot, isf
from hyptest_cli.significance.proportion_measures import FEW_EXPECTED
from hyptest_cli.significance.result import Ends, Remarks, SampleRow, TestResult


class PairedTest(ProportionTest):
    """What the two tests share: the estimate, and its interval."""

    def __init__(self, inputs: ProportionInputs) -> None:
        TestResult.__init__(self, inputs)  # the base's figures are those of unpaired samples
        self.wins, self.losses = inputs.successes - inputs.both, inputs.successes2 - inputs.both
        self.null_value = 0.0 if inputs.null_value is None else inputs.null_value
        self.estimate = (self.wins - self.losses) / self.n
        self.statistic, self.std_error = self._score(self.null_value)

    def _score(self, difference: Value) -> Ends:
        return paired_score(self.wins, self.losses, self.n, difference)

    @property
    def effect_size(self) -> Value:
        return None

    @cached_property
    def interval(self) -> Ends:
        """Tango's: the differences that the score test does not reject."""
        z = isf(self.inputs.tail_alpha, None)
        low, high = (
            bisect(lambda d: abs(self._score(d)[0]) <= z, self.estimate, end) for end in (-1.0, 1.0)
        )
        return self.interval_ends(low, high, -1.0, 1.0)

    def data(self) -> list[SampleRow]:
        return [SampleRow(None, self.n, [int(self.wins), int(self.losses)])]


class McNemarTest(ExactTest, PairedTest):
    """Under the null, a discordant pair is as likely to be a win as a loss."""

    method, symbol = "McNemar's exact test", "first only"
    disagreement = "the test is exact, and the score interval is an approximation"

    def __init__(self, inputs: ProportionInputs) -> None:
        self.discordant = inputs.successes + inputs.successes2 - 2 * inputs.both
        super().__init__(inputs, Binomial(self.discordant, 0.5))  # with none, the p-value is 1
        self.statistic, self.std_error = self.wins, self.discordant**0.5 / self.n

    @property
    def critical_estimates(self) -> Ends:
        low, high = self.critical_statistics
        return (2 * low - self.discordant) / self.n, (2 * high - self.discordant) / self.n

    def remarks(self) -> Remarks:
        yield from super().remarks()
        yield self.least_p > self.alpha, "No result of so few discordant pairs can reach α."


class TangoTest(PairedTest, Pivot):
    """Against a difference of 0, it is McNemar's approximate test."""

    method = "Tango's score test"
    disagreement = ""

    @property
    def critical_estimates(self) -> Ends:
        return None, None  # the variance depends on both counts, not on the estimate alone

    @property
    def least_p(self) -> Value:
        """That of all wins, or of all losses."""
        wins = self.inputs.replace(successes=self.n, successes2=0.0, both=0.0)
        losses = wins.replace(successes=0.0, successes2=self.n)
        return exp(minimum(TangoTest(wins).log_p(self.side), TangoTest(losses).log_p(self.side)))

    def remarks(self) -> Remarks:
        yield from super().remarks()
        rough = f"Under {2 * FEW_EXPECTED} pairs are discordant, so this p-value is rough."
        yield self.wins + self.losses < 2 * FEW_EXPECTED, rough
