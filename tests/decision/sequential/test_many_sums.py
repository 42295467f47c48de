"""Designs on counts and tables whose sums take very many values."""

import math

import numpy as np
import pytest
from scipy import stats

import hyptest_cli


def solve(null, alternative, *fields, **settings):
    spec = {"likelihoods": {"a": null, "b": alternative}, "sequential": settings}
    return hyptest_cli.solve(spec, fields=list(fields))[0]


def coins(chances):
    return {"independent": {f"f{k}": {"bernoulli": {"p": p}} for k, p in enumerate(chances)}}


@pytest.mark.parametrize(("p", "low", "high"), [(0.499, -3, 4), (0.497, -9, 27), (0.4, -3, 4)])
def test_the_gamblers_ruin_is_exact_however_small_the_stakes(p, low, high):
    odds = (1 - p) / p
    down, up = (math.ceil(abs(bound) / math.log(odds)) for bound in (low, high))
    win = (odds**down - 1) / (odds ** (down + up) - 1)
    duration = (down - (down + up) * win) / (1 - 2 * p)
    pair = {"bernoulli": {"p": p}}, {"bernoulli": {"p": 1 - p}}
    row = solve(*pair, "p_false_alarm", "expected_samples.a", test="sprt", bounds=[low, high])
    assert list(row.values()) == pytest.approx([win, duration], rel=1e-8, abs=0)


def miss_by_simulation(log_ratios, low, high, runs=40_000):
    """With its standard error: the mean likelihood ratio of the null's runs that leave low."""
    sums, going = np.zeros(runs), np.ones(runs, bool)
    while going.any():
        sums[going] += log_ratios(going.sum())
        going = (low < sums) & (sums < high)
    weights = np.exp(sums) * (sums <= low)
    return weights.mean(), weights.std() / math.sqrt(runs)


def assert_designed(null, alternative, log_ratios):
    fields = "log_lr_low", "log_lr_high", "p_false_alarm", "p_miss"
    row = solve(null, alternative, *fields, test="sprt", alpha=0.01, beta=0.05)
    low, high, false_alarm, miss = row.values()
    assert 0.0095 < false_alarm <= 0.010001
    assert 0.0475 < miss <= 0.050005
    mean, error = miss_by_simulation(log_ratios, low, high)
    assert miss == pytest.approx(mean, abs=4 * error)


@pytest.mark.parametrize("count", [6, 30])
def test_binary_features(count):
    rng, null = np.random.default_rng(1), 0.1 + 0.02 * np.arange(count)
    other = null + 0.08
    yes, no = np.log(other / null), np.log((1 - other) / (1 - null))
    assert_designed(
        coins(null.tolist()),
        coins(other.tolist()),
        lambda n: np.where(rng.random((n, count)) < null, yes, no).sum(axis=1),
    )


def test_counts_of_two_families_with_a_long_tail():
    rng, y = np.random.default_rng(2), np.arange(50)
    ratios = stats.geom.logpmf(y + 1, 0.3) - stats.poisson.logpmf(y, 2)
    pair = {"poisson": {"mean": 2}}, {"geometric": {"p": 0.3}}
    (miss,) = solve(*pair, "p_miss", test="sprt", bounds=[-2.6, 4.1]).values()
    mean, error = miss_by_simulation(lambda n: ratios[rng.poisson(2, n)], -2.6, 4.1)
    assert miss == pytest.approx(mean, abs=4 * error)


def test_large_counts():
    rng, pair = np.random.default_rng(3), [{"poisson": {"mean": m}} for m in (10_000, 10_050)]
    assert_designed(*pair, lambda n: rng.poisson(10_000, n) * math.log(1.005) - 50)


def test_a_cusum_for_a_tiny_shift_has_siegmunds_threshold():
    shift, pair = 1e-4, [{"gaussian": {"mean": mean, "sd": 1}} for mean in (0, 1e-4)]
    (threshold,) = solve(*pair, "log_lr_high", test="cusum", arl=10_000).values()
    corrected = threshold + 1.1652 * shift
    assert 2 * (math.expm1(corrected) - corrected) / shift**2 == pytest.approx(10_000, rel=1e-4)


def test_a_feature_that_can_rule_a_state_out_leaves_a_rare_false_alarm_its_digits():
    """The uniform feature ends one step in ten. The oracle draws the normal one, shifted."""
    null, alternative = (
        {"independent": {"u": {"uniform": {"low": k / 10, "high": 1 + k / 10}}, "z": normal}}
        for k, normal in enumerate({"gaussian": {"mean": mean, "sd": 1}} for mean in (0, 1))
    )
    (rate,) = solve(null, alternative, "p_false_alarm", test="sprt", bounds=[-2, 28]).values()
    rng, mean = np.random.default_rng(4), math.sqrt(0.25 - 2 * math.log(0.9))
    sums, going = np.zeros(50_000), np.ones(50_000, bool)
    while going.any():  # at this mean, the weight of a path is exp(−(mean + ½) · sum)
        sums[going] += rng.normal(mean, 1, going.sum())
        going = (sums > -2) & (sums < 28)
    expected = np.mean(np.exp(-(mean + 0.5) * sums.clip(0)) * (sums >= 28))
    assert rate == pytest.approx(expected, rel=0.02, abs=0)
