"""The power of ratios, equivalence and pairs: against R, or summed over the test's own verdicts."""

import pytest
from scipy.stats import binom, multinomial

MEANS = "ttest --two-sample --baseline 100 --compare ratio"
RATES = "proptest --two-sample --p0 .6 --p1 .6 --n 400 --compare ratio"
TOST = "ttest --two-sample --effect-size .1 --sd 1 --within=-.5,.5"


def power(hyptest, line):
    return hyptest("power", *line.split(), "--json").record


@pytest.mark.parametrize(
    ("line", "expected", "tolerance"),
    [
        # R: an integral over the estimate, and pt() with a noncentrality.
        (f"{TOST} --n 5", 0.00049211919503998, 1e-9),
        (f"{TOST} --power .8", 0.80285142535751, 1e-9),
        (
            f"{MEANS} --delta 0 --sd 15 --null-value .9 --alternative greater --n 30",
            0.8502235560826,
            1e-9,
        ),
        # R: 400,000 simulated trials, and sums over all tables.
        (f"{MEANS} --delta -5 --sd 25 --within .8,1.25 --n 40", 0.9011, 2e-3),
        (f"{RATES} --null-value .85 --alternative greater", 0.87618, 1e-3),
        (f"{RATES} --within .85,1.2", 0.80798, 1e-3),
    ],
)
def test_against_r(hyptest, line, expected, tolerance):
    assert power(hyptest, line)["power"] == pytest.approx(expected, tolerance, abs=0)


def chance_of_rejecting(hyptest, flags, header, chances):
    rows = "".join(",".join(map(str, outcome)) + "\n" for outcome in chances)
    line = ["proptest", *flags.split(), "--batch=-", "--get=reject"]
    verdicts = hyptest(*line, stdin=f"{header}\n{rows}").out.splitlines()
    return sum(
        p for p, verdict in zip(chances.values(), verdicts, strict=True) if verdict == "true"
    )


@pytest.mark.parametrize(
    "null",
    ["", "--alternative less", "--null-value -0.1", "--within=-0.2,0.4"],
)
def test_pairs(hyptest, null):
    chances = {
        (wins, losses): multinomial.pmf([wins, losses, 25 - wins - losses], 25, [0.3, 0.1, 0.6])
        for wins in range(26)
        for losses in range(26 - wins)
    }
    flags = f"--paired --n 25 {null}"
    expected = chance_of_rejecting(hyptest, f"{flags} --both 0", "successes,successes2", chances)
    found = power(hyptest, f"proptest {flags} --delta .2 --discordant .4")
    assert [found["power"], 1 - found["beta"]] == pytest.approx([expected] * 2, 1e-9, abs=0)


@pytest.mark.parametrize("null", ["", "--null-value .5", "--within .2,20"])
def test_odds_ratios(hyptest, null):
    chances = {
        (k, k2): binom.pmf(k, 10, 0.6) * binom.pmf(k2, 20, 0.3)
        for k in range(11)
        for k2 in range(21)
    }
    flags = f"--compare odds-ratio --n 10 {null}"
    expected = chance_of_rejecting(hyptest, f"{flags} --n2 20", "successes,successes2", chances)
    found = power(hyptest, f"proptest {flags} --two-sample --allocation 2 --p0 .3 --p1 .6")
    assert [found["power"], found["ratio"]] == pytest.approx([expected, 3.5], 1e-9, abs=0)


def test_equivalence_of_one_proportion_holds_from_the_size_found(hyptest):
    def exact(n):
        counts = range(n + 1)
        rejects = (binom.sf([k - 1 for k in counts], n, 0.3) <= 0.05) & (
            binom.cdf(counts, n, 0.6) <= 0.05
        )
        return binom.pmf(counts, n, 0.45) @ rejects

    found = power(hyptest, "proptest --p1 .45 --within .3,.6 --power .8")
    assert found["n"] == 1 + max(n for n in range(1, 200) if exact(n) < 0.8)
    assert found["power"] == pytest.approx(exact(found["n"]))


@pytest.mark.parametrize(
    ("line", "effect"),
    [
        ("proptest --paired --discordant .4 --n 90", "delta"),
        ("proptest --two-sample --compare odds-ratio --p0 .3 --n 40 --alternative less", "p1"),
        (f"{MEANS} --sd 15 --null-value .9 --n 30", "delta"),
    ],
)
def test_the_effect_found_has_the_power(hyptest, line, effect):
    value = power(hyptest, f"{line} --power .8")[effect]
    assert power(hyptest, f"{line} --{effect}={value}")["power"] == pytest.approx(0.8)


@pytest.mark.parametrize(("n", "is_possible"), [(100, True), (500, False)])
def test_a_least_difference_that_the_discordant_pairs_rule_out_is_noted(hyptest, n, is_possible):
    line = f"proptest --paired --discordant .05 --null-value=-.1 --alternative greater --n {n}"
    found = power(hyptest, f"{line} --power .8")
    assert (abs(found["delta"]) <= 0.05) == is_possible
    assert any("more discordant pairs" in note for note in found["notes"]) != is_possible


def test_equivalence_as_a_spec(hyptest):
    spec = "{test: power ttest, two_sample: true, delta: .1, sd: 1, within: [-.5, .5], power: .8}"
    assert hyptest("solve", "s.yaml", "--json", files={"s.yaml": spec}).record["n"] == 82


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("ttest --sd 1 --within=-1,1 --n 9 --power .8", "the true effect"),
        ("ttest --sd 1 --within=-1,1 --delta 1 --power .8", "not inside"),
        ("ttest --two-sample --compare ratio --sd 1 --delta 1 --n 9", "--baseline"),
        ("proptest --paired --delta .1 --n 9", "--discordant"),
        ("proptest --paired --delta .3 --discordant .2 --n 9", "larger in size"),
        ("proptest --paired --discordant .2 --null-value .3 --n 50 --power .8", "no difference"),
        (f"{RATES} --null-value 2", "p0 times this"),
    ],
)
def test_refusals(hyptest, line, said):
    assert said in hyptest("power", *line.split()).err
