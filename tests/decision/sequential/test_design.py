"""What a sequential test attains, against R's spc 0.6.7, walks in fractions and closed forms."""

import math
from collections import defaultdict
from fractions import Fraction as F

import mpmath
import numpy as np
import pytest
from scipy import stats

import hyptest_cli
from hyptest_cli.numerics.random_walk import counts


def close(expected, rel):
    return pytest.approx(expected, rel=rel, abs=0)


def solved(models, fields=None, **settings):
    states = dict(zip(["null", "other", "third"], models))
    design = {"design": ["null", "other"]}
    spec = {"likelihoods": states, "sequential": {"test": "sprt", **design, **settings}}
    return hyptest_cli.solve(spec, fields=fields)[0]


def figures(models, **settings):
    """The last state's probabilities of each decision, and its mean run."""
    record = solved(models, ["confusion", "expected_samples"], **settings)
    state = list(record["expected_samples"])[-1]
    chances = [record["confusion"][decision][state] for decision in ("null", "other")]
    return [*chances, record["expected_samples"][state]]


def runs(models, **settings):
    return list(solved(models, test="cusum", **settings)["expected_samples"].values())


def normal(mean, sd=1):
    return {"gaussian": {"mean": mean, "sd": sd}}


def tables(*rows):
    return [{"table": [str(p) for p in row]} for row in rows]


def by_paths(null, other, state, low, high, most):
    """The walk of the likelihood ratio itself, which is a fraction, so that ties are exact."""
    going, figures = {F(1): 1.0}, [0.0, 0.0, 0.0]
    for n in range(1, most + 1):
        figures[2] += sum(going.values())
        after = defaultdict(float)
        for ratio, mass in going.items():
            for p0, p1, p in zip(null, other, state):
                after[ratio * p1 / p0] += mass * float(p)
        going = {}
        for ratio, mass in after.items():
            if n == most or not low < ratio < high:
                figures[ratio > 1] += mass
            elif mass > 1e-16:
                going[ratio] = mass
    return figures


@pytest.mark.parametrize(
    ("shift", "actual", "threshold", "expected"),
    [(0.2, 0, 8, 187690.55864018), (1, 0.5, 4, 26.679162434339), (0.5, -0.2, 6, 343667.98560296)],
)
def test_run_lengths_agree_with_spc(shift, actual, threshold, expected):
    """From xcusum.arl(shift / 2, threshold / shift, actual, r = 300)."""
    models = [normal(0), normal(shift), normal(actual)]
    assert runs(models, threshold=threshold)[2] == close(expected, 1e-8)


def test_a_change_of_variance_agrees_with_spc():
    """From scusum.arl with one degree of freedom. This ratio's density is infinite at its edge."""
    expected = [1979.2192953113, 8.2765855560291]
    assert runs([normal(0), normal(0, 2)], threshold=5) == close(expected, 1e-4)


def test_a_long_run_keeps_its_digits():
    """Far from 0, the run is C e^h − h / I + D: second differences in h leave C e^h alone."""
    at = [runs([normal(0), normal(1)], threshold=h)[0] for h in (10, 11, 12, 26)]
    scale = (at[0] - 2 * at[1] + at[2]) / (math.e - 1) ** 2 / math.exp(10)
    assert at[3] > 1e12
    assert at[3] == close(scale * math.exp(26), 1e-8)


@pytest.mark.parametrize("rate", [0.05, 1e-12])
def test_exponential_waits_overshoot_exponentially(rate):
    """Wald's identity is exact at the upper bound: the overshoot has the rate 2, or 1 if slow."""
    models = [{"exponential": {"mean": mean}} for mean in (1, 2)]
    record = solved(models, alpha=rate, beta=rate)
    assert [record["p_false_alarm"], record["p_miss"]] == close([rate, rate], 1e-4)
    assert record["log_lr_high"] == pytest.approx(math.log((1 - rate) / rate / 2), abs=1e-4)


@pytest.mark.parametrize("most", [None, 1, 2, 25])
@pytest.mark.parametrize("by_products", [False, True])
@pytest.mark.parametrize(
    ("p", "low", "high"),
    [((F(1, 3), F(2, 3), F(1, 2)), F(1, 4), F(8)), ((F(1, 10), F(3, 10), F(1, 4)), F(1, 5), F(9))],
)
def test_a_count_is_exact_with_ties_at_a_bound(monkeypatch, p, low, high, most, by_products):
    monkeypatch.setattr(counts, "_PER_CUBE", -1e9 if by_products else 1e9)
    models = [{"bernoulli": {"p": str(each)}} for each in p]
    settings = {"bounds": [f"log({low})", f"log({high})"]} | ({"max_samples": most} if most else {})
    expected = by_paths(*([1 - each, each] for each in p), low, high, most or 600)
    assert figures(models, **settings) == close(expected, 1e-9)


def test_rare_events_run_for_millions_of_samples():
    """With a threshold just over one success's ratio, the alarm is two successes within a window.

    After a success the sum takes m failures to return to 0, and the renewal equation is solved.
    """
    mpmath.mp.dps = 40
    p0, p1 = mpmath.mpf("1e-7"), mpmath.mpf("2e-7")
    up, down = mpmath.log(p1 / p0), -mpmath.log((1 - p1) / (1 - p0))
    threshold = float(up * 1.000001)
    # A second success alarms if at most m failures came between, and a later one restarts at `up`.
    m = int((2 * up - threshold) / down)
    models = [{"bernoulli": {"p": float(p)}} for p in (p0, p1)]
    expected = [float(1 / p * (1 + 1 / (1 - (1 - p) ** (m + 1)))) for p in (p0, p1)]
    assert runs(models, threshold=threshold) == close(expected, 2e-6)


@pytest.mark.parametrize("most", [None, 12])
def test_a_table_with_no_lattice(most):
    rows = [F(1, 2), F(3, 10), F(1, 5)], [F(1, 10), F(2, 5), F(1, 2)], [F(1, 3)] * 3
    settings = {"bounds": ["log(1/25)", "log(25/4)"]} | ({"max_samples": most} if most else {})
    expected = by_paths(*rows, F(1, 25), F(25, 4), most or 70)
    assert figures(tables(*rows), **settings) == close(expected, 1e-4)


def test_features_are_the_table_of_their_product():
    pairs = [(F(1, 10), F(1, 2)), (F(2, 5), F(1, 5))]
    models = [
        {"independent": {name: {"bernoulli": {"p": str(p)}} for name, p in zip("ab", pair)}}
        for pair in pairs
    ]
    rows = [[x * y for x in (1 - a, a) for y in (1 - b, b)] for a, b in pairs]
    expected = by_paths(*rows, rows[1], F(1, 10), F(10), 45)
    assert figures(models, bounds=["log(0.1)", "log(10)"]) == close(expected, 1e-4)


def test_a_sum_of_continuous_features_is_that_of_its_sufficient_statistic():
    """Two Gaussian components of one variance have an exponential squared length."""
    waits = runs([{"exponential": {"mean": mean}} for mean in (1, 4)], threshold=5)
    plane = [{"gaussian": {"mean": [0, 0], "sd": sd}} for sd in (1, 2)]
    assert runs(plane, threshold=5) == close(waits, 1e-4)


def test_the_grid_agrees_with_quadrature():
    """The ratio of two lognormals is normal too, but is not recognised as such."""
    logs = [{"lognormal": {"log_mean": mean, "log_sd": 1}} for mean in (0, 0.7, 0.2)]
    for cut_off in ({}, {"max_samples": 9}):
        expected = figures([normal(0), normal(0.7), normal(0.2)], bounds=[-2, 6], **cut_off)
        assert figures(logs, bounds=[-2, 6], **cut_off) == close(expected, 1e-4)


def test_bounds_out_of_reach_leave_a_fixed_test():
    expected = [stats.norm.sf(1.5), stats.norm.cdf(1.5), 9]
    assert figures([normal(0), normal(1)], bounds=[-45, 45], max_samples=9) == close(expected, 1e-8)


def test_atoms_beside_a_density_agree_with_a_plain_simulation():
    rng, trials = np.random.default_rng(5), 200_000
    sums, lengths, going = np.zeros(trials), np.zeros(trials), np.arange(trials)
    while len(going):
        y = rng.laplace(0.4, 1, len(going))
        sums[going] += np.abs(y) - np.abs(y - 1)
        lengths[going] += 1
        going = going[(sums[going] > -2 + 1e-9) & (sums[going] < 3 - 1e-9)]
    models = [{"laplace": {"location": at, "scale": 1}} for at in (0, 1, 0.4)]
    _, p_high, mean = figures(models, bounds=[-2, 3])
    assert abs(p_high - (sums > 0).mean()) < 4 * stats.sem(sums > 0)
    assert abs(mean - lengths.mean()) < 4 * stats.sem(lengths)


def test_on_a_count_the_bounds_are_the_innermost_that_keep_the_rates():
    """The gambler's ruin: with steps of ±log 2, the rates are closed forms in the whole steps."""

    def keeps(down, up):
        alpha = F(2**down - 1, 2 ** (up + down) - 1)
        return alpha <= F(1, 100) and F(2**up - 1, 2 ** (up + down) - 1) <= F(1, 20)

    least = min((down, up) for down in range(1, 12) for up in range(1, 12) if keeps(down, up))
    record = solved([{"bernoulli": {"p": p}} for p in ("1/3", "2/3")], alpha=0.01, beta=0.05)
    assert [-record["log_lr_low"], record["log_lr_high"]] == close(
        np.log(2) * np.array(least), 1e-12
    )


def test_on_a_count_no_lower_threshold_gives_the_run():
    models = [{"poisson": {"mean": mean}} for mean in (3, 5)]
    record = solved(models, test="cusum", arl=500)
    assert record["expected_samples"]["null"] >= 500
    assert runs(models, threshold=record["log_lr_high"] - 1e-6)[0] < 500


def test_a_fixed_test_on_counts_is_the_least_that_does_as_well():
    record = solved([{"bernoulli": {"p": p}} for p in (0.1, 0.3)], alpha=0.05, beta=0.2)

    def miss(n):
        null, other, alpha = stats.binom(n, 0.1), stats.binom(n, 0.3), record["p_false_alarm"]
        k = null.isf(alpha)
        return other.cdf(k) - other.pmf(k) * (alpha - null.sf(k)) / null.pmf(k)

    n = record["fixed_samples"]
    assert miss(n) <= record["p_miss"] < miss(n - 1)


@pytest.mark.parametrize(
    ("models", "settings", "words"),
    [
        ([normal(0), normal(0.5)], {"max_samples": 50}, "best fixed test takes 64"),
        ([normal(0), normal(0)], {}, "never move"),
        ([normal(0), normal(1e-5)], {}, "moves the sum too little"),
        (tables([0.5, 0.5, 0], [0.2, 0.8, 0], [0.3, 0.3, 0.4]), {}, "undefined"),
    ],
)
def test_what_cannot_be_done_is_refused(models, settings, words):
    with pytest.raises((hyptest_cli.InputError, hyptest_cli.ComputationError), match=words):
        solved(models, alpha=0.01, beta=0.05, **settings)
