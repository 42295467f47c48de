"""Fisher's test with the conditional estimate of the odds ratio and its exact interval, as in R.

Given the table's totals, the first count is hypergeometric, tilted by the odds ratio to the power
of the count. The estimate makes the observed count the mean; an end leaves it in a tail of α.
"""

import math
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.significance.methods.exact_proportions import FisherTest, on_distinct
from hyptest_cli.significance.methods.proportions import ProportionInputs
from hyptest_cli.significance.result import Ends

# Derived: the count's variance is at most about the least cell, and a tail of 1e-300 lies 37 sds
# out, or under 1,000 counts if that cell is small. Counts beyond both together carry no weight.
_REACH_IN_SDS, _LEAST_REACH = 60, 1500
# Derived: bounds the log of any odds ratio that counts of 1e15 and an α of 1e-300 can give.
_LOG_ODDS_REACH = 900.0


def _log_odds_ratio(a: float, b: float, c: float, d: float, tail: float | None) -> float:
    """The estimate for the table (a b; c d), or with a tail's probability, the lower end."""
    if min(a, d) == 0:
        return math.nan if tail is None and min(b, c) == 0 else -math.inf
    if tail is None and min(b, c) == 0:
        return math.inf
    reach = int(_REACH_IN_SDS * math.sqrt(min(a, b, c, d))) + _LEAST_REACH
    shifts = np.arange(-min(a, d, reach), min(b, c, reach) + 1)
    j = shifts[1:]
    logs = np.append(0.0, np.log((b - j + 1) * (c - j + 1) / ((a + j) * (d + j))).cumsum())

    def excess(log_odds: float) -> float:
        tilted = logs + log_odds * shifts
        if tail is None:
            return float(softmax(tilted) @ shifts)
        return float(logsumexp(tilted[shifts >= 0]) - logsumexp(tilted) - math.log(tail))

    return float(brentq(excess, -_LOG_ODDS_REACH, _LOG_ODDS_REACH))


class OddsRatioTest(FisherTest):
    disagreement = "the test sums all tables no likelier than this one, and the interval two tails"

    def __init__(self, inputs: ProportionInputs) -> None:
        super().__init__(inputs)
        k, k2 = inputs.successes, inputs.successes2
        self.cells = k, self.n - k, k2, self.n2 - k2
        self.null_value, self.std_error = 1.0 if self.is_central else inputs.null_value, None
        del self.estimate  # the difference, which would hide the costly property below

    @cached_property
    def estimate(self) -> Value:
        estimate = np.vectorize(lambda a, b, c, d: _log_odds_ratio(a, b, c, d, None))
        return np.exp(on_distinct(estimate, *self.cells))

    @cached_property
    def interval(self) -> Ends:
        def lower(*cells: Value) -> Value:
            return on_distinct(np.vectorize(_log_odds_ratio), *cells, self.inputs.tail_alpha)

        a, b, c, d = self.cells  # to swap the samples inverts the ratio
        return self.interval_ends(
            np.exp(lower(a, b, c, d)), np.exp(-lower(c, d, a, b)), 0, math.inf
        )

    @property
    def critical_estimates(self) -> Ends:
        return None, None
