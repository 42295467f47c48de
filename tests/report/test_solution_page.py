"""A report leads with what was asked, and shows nothing that rests on priors which nobody gave."""

import math
from statistics import NormalDist

import pytest

NORMAL = NormalDist()
SHIFT = "signals: {quiet: 0, loud: 2}\nnoise: {gaussian: {sd: 1}}\n"
SCREENING = (
    "likelihoods: {well: {table: {neg: 0.95, pos: 0.05}}, ill: {table: {neg: 0.1, pos: 0.9}}}\n"
)
BAYES_WORDS = ["prior", "Bayes", "error probability", "posterior", "| y)", "PPV", "without data"]


def section(report, heading):
    """The lines under a heading, up to the first blank one."""
    return [line.strip() for line in report.split(f"\n{heading}\n")[1].split("\n\n")[0].split("\n")]


@pytest.fixture
def report(hyptest):
    def of(spec, *flags):
        done = hyptest("solve", "-", *flags, stdin=spec)
        assert done.status == 0, done.err
        return done.out

    return of


@pytest.mark.parametrize(
    ("extra", "first"),
    [
        # Φ(2 − 1.645), Q(1), and 3 Q(1)
        ("alpha: 0.05", "The probability of detection is 0.6388, at a false alarm of 0.05."),
        ("criterion: minimax", "The worst risk is 0.1587."),
        ("", "The error probability is 0.1587."),
        ("costs: {quiet: [0, 3], loud: [3, 0]}", "The Bayes risk is 0.4760."),
        ("alpha: 0.05\nobserved: 1.7", "Having observed 1.7, decide loud."),
    ],
)
def test_the_answer_comes_first(report, extra, first):
    shown = report(SHIFT + extra)
    assert shown.splitlines()[3:5] == ["Summary", f"  {first}"]


@pytest.mark.parametrize("spec", [SHIFT + "observed: 1", SCREENING + "observed: pos"])
def test_neyman_pearson_shows_bayes_figures_only_for_given_priors(report, spec):
    bare, given = report(spec, "--alpha=0.05"), report(spec, "--alpha=0.05", "--priors=0.9,0.1")
    assert not [word for word in [*BAYES_WORDS, "risk", "cost"] if word in bare]
    assert [word for word in BAYES_WORDS if word not in given] == ["posterior"]
    assert section(given, "Performance")[0].startswith("detection")


def test_minimax_shows_no_priors_but_the_least_favorable(report):
    shown = report(SCREENING + "criterion: minimax").replace("least favorable prior", "")
    assert not [word for word in [*BAYES_WORDS, "weighted costs"] if word in shown]


def test_a_simulation_shows_the_same_figures(hyptest):
    shown = hyptest("simulate", "-", "--alpha=0.05", "--trials=1000", stdin=SHIFT).out
    assert "detection" in shown and "risk" not in shown and "prior" not in shown


def test_a_simulation_of_minimax_measures_the_worst_risk(hyptest):
    command = "simulate", "-", "--criterion=minimax", "--trials=1000"
    assert "worst risk" in hyptest(*command, stdin=SHIFT).out
    record = hyptest(*command, "--json", stdin=SHIFT).record
    assert record["max_risk"] == pytest.approx(max(record["p_false_alarm"], record["p_miss"]))
    assert record["max_false_alarm"] == pytest.approx(record["p_false_alarm"])
    assert record["predicted_max_risk"] == pytest.approx(NORMAL.cdf(-1))


def test_a_composite_null_is_told_by_its_largest_false_alarm(report):
    spec = "signals: {a: -1, b: 0, c: 2}\nnoise: {gaussian: {sd: 1}}\n"
    shown = report(spec + "hypotheses: {H0: [a, b], H1: [c]}\nalpha: 0.05")
    assert section(shown, "Summary")[0].endswith("0.6388, at a false alarm of at most 0.05.")
    assert not [line for line in section(shown, "Performance") if line.startswith("false alarm")]


@pytest.mark.parametrize(("alpha", "is_randomized"), [(0.05, False), (0.01, True)])
def test_a_rule_is_called_randomized_only_if_it_is(report, alpha, is_randomized):
    assert ("is randomized" in report(SCREENING + f"alpha: {alpha}")) == is_randomized


def test_predictive_values_need_a_prevalence(report):
    assert "PPV" not in report(SCREENING)
    rows = section(report(SCREENING, "--priors=0.99,0.01", "--criterion=ml"), "Performance")
    assert ["PPV", f"{0.009 / (0.009 + 0.0495):.4f}"] in [row.split()[:2] for row in rows]


def test_rates_on_scores_have_intervals(hyptest):
    rows = "".join(f"{k},no\n{k + 20},yes\n" for k in range(10))
    spec = "scores: {file: s.csv, score: s, label: is}"
    done = hyptest("solve", "-", stdin=spec, files={"s.csv": "s,is\n" + rows})
    assert f"95% interval 0 to {1 - 0.025**0.1:.3f}" in done.out, done.err  # none of ten


def power(size, shift=2):
    return NORMAL.cdf(shift + NORMAL.inv_cdf(size))


TWO_SIDED = "rule: {thresholds: [-2, 2], decide: [loud, quiet, loud]}\n"
RANGED = (
    "parameters: {m: {between: [2, 3]}}\nsignals: {quiet: 0, loud: m}\nnoise: {gaussian: {sd: 1}}\n"
)
LARGEST = "samples: 4\nstatistic: max(y)\nrule: {thresholds: [2], decide: [quiet, loud]}\n"


@pytest.mark.parametrize("alpha", [0.01, 0.2])
@pytest.mark.parametrize(
    ("spec", "size", "shift"),
    [
        (SHIFT + TWO_SIDED, 2 * NORMAL.cdf(-2), 2),
        (RANGED + TWO_SIDED, 2 * NORMAL.cdf(-2), 2),
        (SHIFT + LARGEST, 1 - NORMAL.cdf(2) ** 4, 4),
        (RANGED + LARGEST, 1 - NORMAL.cdf(2) ** 4, 4),
    ],
)
def test_a_given_rule_is_set_against_the_optimum_at_its_own_false_alarm(
    hyptest, spec, size, shift, alpha
):
    given = hyptest("solve", "-", "--alpha", alpha, "--json", stdin=spec).record["given_rule"]
    assert given["excess_false_alarm"] == pytest.approx(max(size - alpha, 0), rel=1e-6, abs=0)
    assert given["optimal_detection"] == pytest.approx(power(size, shift), rel=1e-6)


@pytest.mark.parametrize("flags", [[], ["--deterministic"]])
def test_the_optimum_beside_a_given_rule_may_be_randomized(hyptest, flags):
    spec = "likelihoods:\n  a: {table: {x: 0.2, y: 0.1, z: 0.7}}\n"
    spec += "  b: {table: {x: 0.7, y: 0.2, z: 0.1}}\n"
    spec += "alpha: 0.1\nrule: {x: a, y: b, z: a}"
    given = hyptest("solve", "-", "--json", *flags, stdin=spec).record["given_rule"]
    assert given["excess_false_alarm"] == 0
    assert given["optimal_detection"] == pytest.approx(0.7 / 2)  # x, half of the time


def test_a_rule_that_never_rejects_has_no_optimum_beside_it(report):
    shown = report(SCREENING + "alpha: 0.1\nrule: {neg: well, pos: well}")
    assert section(shown, "Summary")[-1] == "That is within α."


def test_the_bit_error_rate_under_the_true_priors(hyptest):
    spec = 'signals: {"00": -3, "01": -1, "11": 1, "10": 3}\nnoise: {gaussian: {sd: 1}}'
    record = hyptest("solve", "-", "--true-priors=1,0,0,0", "--json", stdin=spec).record
    q1, q3, q5 = (math.erfc(x / math.sqrt(2)) / 2 for x in (1, 3, 5))
    assert record["mismatch"]["bit_error_rate"] == pytest.approx((q1 + q3 - q5) / 2, rel=1e-9)
    assert record["mismatch"]["p_error"] == pytest.approx(q1, rel=1e-9)
