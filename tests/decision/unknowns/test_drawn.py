"""Hidden parameters, against closed forms and mpmath."""

import json
import math

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize, special, stats

from hyptest_cli import solve
from tests.manual.sessions import ROOT
from tests.seeds import seeds

NOISE = {"gaussian": {"sd": 1}}


def example(name, **changes):
    return solve(ROOT / "examples" / f"{name}.yaml", **changes)[0]


def close(expected, rel=1e-8):
    return pytest.approx(float(expected), rel=rel, abs=0)


def swerling_tails(pulses, shape, mean_energy, threshold):
    """A Poisson mixture of gammas, whose mean is gamma: the weights are negative binomial."""
    k = np.arange(4000)
    counts = stats.nbinom(shape, shape / (shape + mean_energy))
    miss = counts.pmf(k) @ special.gammainc(pulses + k, threshold / 2)
    return miss, counts.pmf(k) @ special.gammaincc(pulses + k, threshold / 2) + counts.sf(k[-1])


@pytest.mark.parametrize("alpha", [1e-3, 1e-25])
@pytest.mark.parametrize("snr_db", [-30, 0, 13, 50, 80])
@pytest.mark.parametrize(("pulses", "shape"), [(1, 1), (10, 1), (10, 2), (200, 2)])
def test_swerling_1_and_3(pulses, shape, snr_db, alpha):
    values = {"pulses": pulses, "shape": shape, "snr_db": snr_db}
    result = example("swerling", parameters=values, alpha=alpha)
    threshold = stats.chi2.isf(alpha, 2 * pulses)
    miss, detection = swerling_tails(pulses, shape, pulses * 10 ** (snr_db / 10), threshold)
    assert result["thresholds"] == [close(threshold)]
    assert (result["p_miss"], result["p_detection"]) == (close(miss), close(detection))


@pytest.mark.parametrize(("snr_db", "pulses"), [(0, 10), (6, 4), (20, 10)])
def test_swerling_2(snr_db, pulses):
    result = example("swerling-fast", parameters={"snr_db": snr_db, "pulses": pulses})
    miss = stats.chi2.cdf(stats.chi2.isf(1e-6, 2 * pulses) / (1 + 10 ** (snr_db / 10)), 2 * pulses)
    assert result["p_miss"] == close(miss, 1e-4)


def test_swerling_4_does_a_little_better_than_the_square_law():
    square_law = swerling_tails(10, 20, 10 * 10**0.6, stats.chi2.isf(1e-6, 20))[1]
    assert 0 < example("swerling-fast", parameters={"shape": 2})["p_detection"] - square_law < 5e-3


def test_setting_a_drawn_parameter_fixes_it():
    result = example("swerling", parameters={"rcs": 1, "snr_db": 5})
    steady = stats.ncx2.sf(stats.chi2.isf(1e-6, 20), 20, 20 * 10**0.5)
    assert result["p_detection"] == close(steady)
    assert result["parameters"] == {"snr_db": 5, "pulses": 10, "shape": 1, "rcs": 1}


@pytest.mark.parametrize(("shape", "alpha"), [(0.1, 1e-2), (0.5, 1e-4), (20, 1e-6), (3, 1e-9)])
def test_k_clutter(shape, alpha):
    result = example("k-clutter", parameters={"shape": shape}, alpha=alpha)
    z = 2 * mp.sqrt(shape * result["thresholds"][0])
    assert len(result["thresholds"]) == 1
    assert alpha == close(2 * (z / 2) ** shape * mp.besselk(shape, z) / mp.gamma(shape))


@pytest.mark.parametrize(("a", "b"), [(0.05, 0.3), (1, 1), (400, 90)])
def test_a_binomial_with_a_beta_chance_is_beta_binomial(a, b):
    states = {"fair": {"bernoulli": {"p": 0.5}}, "biased": {"bernoulli": {"p": "p"}}}
    spec = {"parameters": {"p": {"beta": {"a": a, "b": b}}}, "likelihoods": states}
    (result,) = solve(spec, samples=60, observed={"sum": 57})
    k = np.arange(61)
    fair, biased = stats.binom.pmf(k, 60, 0.5), stats.betabinom.pmf(k, 60, a, b)
    assert result["risk"] == close(np.minimum(fair, biased).sum() / 2)
    assert result["observed"]["bayes_factor"] == close(biased[57] / fair[57])


@pytest.mark.parametrize(("df", "gap"), [(0.5, 1), (1, 1e12), (3, 2), (3, 1e8), (40, 50)])
def test_a_gaussian_with_a_gamma_precision_is_students_t(df, gap):
    spec = {
        "parameters": {"w": {"gamma": {"shape": df / 2, "rate": df / 2}}},
        "signals": [-gap / 2, gap / 2],
        "noise": {"gaussian": {"variance": "1 / w"}},
    }
    assert solve(spec)[0]["risk"] == close(stats.t.sf(gap / 2, df))


@pytest.mark.parametrize("sd", [1e-3, 1, 1e5])
def test_one_draw_for_all_samples_or_one_for_each(sd):
    def result(**how):
        prior = {"gaussian": {"mean": 0, "sd": sd}, **how}
        spec = {"parameters": {"a": prior}, "signals": [0, "a"], "noise": NOISE}
        return solve(spec, samples=10, alpha=0.01)[0]

    once = stats.chi2.cdf(stats.chi2.isf(0.01, 1) / (1 + 10 * sd**2), 1)
    assert result()["p_miss"] == close(once)
    if sd < 100:
        each = stats.chi2.cdf(stats.chi2.isf(0.01, 10) / (1 + sd**2), 10)
        assert result(per="sample")["p_miss"] == close(each, 1e-4)


def test_a_waveform_of_unknown_amplitude_reduces_to_its_matched_filter():
    spec = {
        "parameters": {"a": {"gaussian": {"mean": 0, "sd": 2}}},
        "signals": [[0, 0, 0], ["a", "-a", "2 * a"]],
        "noise": NOISE,
    }
    expected = stats.chi2.sf(stats.chi2.isf(1e-4, 1) / (1 + 4 * 6), 1)
    assert solve(spec, alpha=1e-4)[0]["p_detection"] == close(expected)


def test_uniform_noise_on_a_uniform_signal():
    """The alternative's density rises as (y + 1) / 6 to the end of the null's, which is 1 / 2."""
    spec = {
        "parameters": {"a": {"uniform": {"low": 0, "high": 3}}},
        "signals": [0, "a"],
        "noise": {"uniform": {"low": -1, "high": 1}},
    }
    assert solve(spec, alpha=0.25)[0]["p_miss"] == close(1.5**2 / 12)


def test_two_drawn_parameters_in_one_state():
    spec = {
        "parameters": {
            "a": {"gaussian": {"mean": 3, "sd": 1}},
            "b": {"gaussian": {"mean": 0, "sd": 2}},
        },
        "signals": ["b - 1", "a + b"],
        "noise": NOISE,
        "rule": {"thresholds": [25], "decide": ["H0", "H1"]},
    }
    confusion = solve(spec)[0]["given_rule"]["confusion"]["H1"]
    assert confusion == {
        "H0": close(stats.norm.sf(26 / 5**0.5)),
        "H1": close(stats.norm.sf(22 / 6**0.5)),
    }


def test_a_phase_that_must_be_sampled_is_the_envelope_detector():
    spec = {
        "parameters": {"phase": {"uniform": {"low": 0, "high": "2 * pi"}}},
        "signals": [[0, 0], ["3 * cos(phase)", "3 * sin(phase)"]],
        "noise": NOISE,
    }
    (result,) = solve(spec, observed=[30, 40])
    r = optimize.brentq(lambda r: math.log(special.i0(3 * r)) - 4.5, 0, 9)
    risk = (math.exp(-r * r / 2) + stats.ncx2.cdf(r * r, 2, 9)) / 2
    assert abs(result["risk"] - risk) < 4 * result["std_error"] < 0.02 * risk
    assert result["observed"]["log_bayes_factor"] == close(math.log(special.i0(150)) - 4.5)


@pytest.mark.parametrize("mean", [0.8, 6, 1e4])
def test_the_bayes_factor_under_a_cauchy_prior_is_a_voigt_profile(mean):
    prior = {"cauchy": {"location": 0, "scale": 1}}
    spec = {"parameters": {"a": prior}, "signals": [0, "a"], "noise": NOISE}
    observed = solve(spec, samples=10, observed={"mean": mean})[0]["observed"]
    sd = 10**-0.5
    expected = math.log(special.voigt_profile(mean, sd, 1)) - stats.norm.logpdf(mean, 0, sd)
    assert observed["log_bayes_factor"] == pytest.approx(expected, rel=1e-14, abs=1e-8)


def test_the_coins_bayes_factor():
    expected = 1 / (40001 * stats.binom.pmf(20217, 40000, 0.5))
    assert example("bayes-factor")["observed"]["bayes_factor"] == close(expected)


def test_a_bayes_factor_between_composite_hypotheses_ignores_their_prior_odds():
    spec = {
        "signals": {"zero": 0, "small": 0.2, "large": 0.8},
        "noise": NOISE,
        "hypotheses": {"none": ["zero"], "some": ["small", "large"]},
        "priors": [0.9, 0.075, 0.025],
    }
    (result,) = solve(spec, samples=20, observed={"mean": 0.45})
    zero, small, large = stats.norm.pdf(0.45, [0, 0.2, 0.8], 20**-0.5)
    assert result["observed"]["bayes_factor"] == close((3 * small + large) / 4 / zero)


def test_the_bayes_factor_is_exact_where_the_figures_are_sampled():
    y = [0.3, 2.5, -1.0]
    prior = {"gaussian": {"mean": 0, "sd": 1}}
    spec = {"parameters": {"a": prior}, "signals": [0, "a"], "noise": {"laplace": {"scale": 1}}}
    (result,) = solve(spec, samples=3, observed=y)
    ratio = mp.quad(
        lambda a: mp.npdf(a) * mp.exp(sum(abs(v) - abs(v - a) for v in y)), [-40, *sorted(y), 40]
    )
    assert result["observed"]["bayes_factor"] == close(ratio)


def test_a_bayesian_t_test_against_its_closed_form():
    """With a conjugate prior, the samples have a multivariate Student distribution."""
    y = np.random.default_rng(0).normal(0.5, 1.3, 200)
    spec = {
        "parameters": {
            "w": {"gamma": {"shape": 2, "rate": 3}},
            "d": {"gaussian": {"mean": 0, "sd": 1}},
        },
        "signals": [0, "d / sqrt(w)"],
        "noise": {"gaussian": {"variance": "1 / w"}},
    }
    (result,) = solve(spec, samples=len(y), observed=y.tolist())
    null, other = (stats.multivariate_t(shape=1.5 * (np.eye(200) + k), df=4) for k in (0, 1))
    expected = other.logpdf(y) - null.logpdf(y)
    assert result["observed"]["log_bayes_factor"] == pytest.approx(expected, abs=1e-8)


# A prior on positive numbers, with its density; and a family of t, with its upper tail.
PRIORS = [
    lambda a, b: ({"gamma": {"shape": a, "scale": b}}, stats.gamma(a, scale=b)),
    lambda a, b: (
        {"lognormal": {"log_mean": b, "log_sd": a / 3}},
        stats.lognorm(a / 3, scale=math.exp(b)),
    ),
    lambda a, b: ({"weibull": {"shape": a, "scale": b}}, stats.weibull_min(a, scale=b)),
    lambda a, b: ({"uniform": {"low": a, "high": a + b}}, stats.uniform(a, b)),
    lambda a, b: ({"beta": {"a": a, "b": 1 + b}}, stats.beta(a, 1 + b)),
]
CONDITIONALS = [
    ({"gaussian": {"mean": "3 * t", "sd": 0.3}}, lambda y, t: mp.ncdf((3 * t - y) / 0.3)),
    ({"gaussian": {"mean": 1, "variance": "t"}}, lambda y, t: mp.ncdf((1 - y) / mp.sqrt(t))),
    ({"exponential": {"rate": "t"}}, lambda y, t: mp.exp(-y * t)),
    ({"rayleigh": {"scale": "1 + t"}}, lambda y, t: mp.exp(-((y / (1 + t)) ** 2) / 2)),
    (
        {"logistic": {"location": "log(t)", "scale": 2}},
        lambda y, t: 1 / (1 + mp.exp(y / 2) / mp.sqrt(t)),
    ),
    ({"cauchy": {"location": 0, "scale": "t"}}, lambda y, t: mp.atan(t / y) / mp.pi),
]


@pytest.mark.parametrize("seed", seeds(12))
def test_random_compounds_against_mpmath_and_simulation(seed, hyptest):
    rng = np.random.default_rng(seed)
    prior, frozen = PRIORS[rng.integers(len(PRIORS))](*rng.uniform(0.6, 3, 2).round(2).tolist())
    model, tail = CONDITIONALS[seed % len(CONDITIONALS)]
    y = float(rng.uniform(1.5, 6))
    spec = {
        "parameters": {"t": prior},
        "likelihoods": {"H0": {"logistic": {"location": 0, "scale": 1}}, "H1": model},
        "rule": {"thresholds": [y], "decide": ["H0", "H1"]},
    }
    levels = 10.0 ** -np.array([40, 25, 16, 10, 6, 3, 1.5, 0.7])
    edges = np.unique(
        [
            frozen.support()[0],
            *frozen.ppf(levels),
            *frozen.isf(levels),
            *np.clip(y / 3, *frozen.support())[None],
        ]
    )
    nodes, weights = np.polynomial.legendre.leggauss(40)
    logs = np.log(edges[edges > 0])
    t = np.exp(logs[:-1, None] + np.diff(logs)[:, None] * (nodes + 1) / 2)
    masses = (frozen.pdf(t) * t * np.diff(logs)[:, None] * weights / 2).ravel()
    expected = mp.fdot(masses.tolist(), [tail(y, mp.mpf(each)) for each in t.ravel().tolist()])
    assert solve(spec)[0]["given_rule"]["p_detection"] == close(expected)
    done = hyptest("simulate", "-", "--trials", 20_000, "--json", stdin=json.dumps(spec))
    assert done.record["agrees"]
