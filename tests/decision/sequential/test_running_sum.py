"""The running sum against the tests' definitions in fractions, and what a plot keeps of it."""

from fractions import Fraction

import numpy as np
import pytest

from hyptest_cli.decision.sequential.history import History
from hyptest_cli.decision.sequential.plan import StoppingRule
from hyptest_cli.decision.sequential.running_sum import ALTERNATIVE, NULL, Path, RunningSum


def by_definition(tenths, low, high, max_samples):
    total, n = Fraction(0), 0
    for step in tenths:
        total, n = total + Fraction(int(step), 10), n + 1
        total = max(total, 0) if low == 0 else total
        if total >= high or (n == max_samples and total > 0):
            decision = 1
        else:
            decision = 0 if total <= low < 0 or n == max_samples else -1
        yield float(total), decision
        if decision >= 0:
            total, n = Fraction(0), 0


def in_blocks(rule, steps, cuts):
    running = RunningSum(rule)
    paths = [running.add(block) for block in np.split(steps, cuts)]
    return Path(*map(np.concatenate, zip(*paths)))


@pytest.mark.parametrize(
    "rule", [(-1, 2, None), (-1, 2, 7), (-3, 3, 1), (0, 2, None), (-9, 9, None)]
)
def test_sums_that_land_on_a_bound_decide_however_the_stream_is_cut(rule):
    rng = np.random.default_rng(1)
    tenths = rng.integers(-7, 8, 3000)
    sums, decisions = zip(*by_definition(tenths, *rule))
    whole = in_blocks(StoppingRule(*rule), tenths / 10, [])
    assert whole.decisions.tolist() == list(decisions)
    assert whole.sums == pytest.approx(sums, abs=1e-12)
    for cuts in (np.arange(3000), np.sort(rng.integers(0, 3000, 200))):
        assert np.array_equal(in_blocks(StoppingRule(*rule), tenths / 10, cuts), whole)


@pytest.mark.filterwarnings("error")
def test_an_infinite_ratio_leaves_nothing_behind():
    steps = np.array([0.5, -np.inf, np.inf, 0.25])
    sprt, cusum = (RunningSum(StoppingRule(low, 1)).add(steps) for low in (-1, 0))
    assert np.array_equal(sprt, [[0.5, -np.inf, np.inf, 0.25], [-1, 0, 1, -1]])
    assert np.array_equal(cusum, [[0.5, 0, np.inf, 0.25], [-1, -1, 1, -1]])


@pytest.mark.parametrize("n", [1, 2048, 2049, 50_001])
def test_a_history_keeps_every_peak_and_decision(n):
    rng, history = np.random.default_rng(2), History()
    sums, decisions = RunningSum(StoppingRule(-4, 4)).add(rng.normal(size=n))
    for rows in np.split(np.arange(n), np.sort(rng.integers(0, n, 30))):
        history.add(Path(sums[rows], decisions[rows]))
    stretches = np.split(np.arange(n), history.ends[:-1].astype(int))
    assert history.ends[-1] == n and min(n, 1024) <= len(stretches) <= 2048
    assert history.least.tolist() == [sums[rows].min() for rows in stretches]
    assert history.greatest.tolist() == [sums[rows].max() for rows in stretches]
    for decision in (NULL, ALTERNATIVE):
        marked = ~np.isnan(history.decided(decision))
        assert marked.tolist() == [decision in decisions[rows] for rows in stretches]
