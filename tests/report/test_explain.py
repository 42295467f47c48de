"""--explain: the arithmetic that is shown, done again here, gives the values that are shown."""

import math
import random
import re
from pathlib import Path

import mpmath
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
# A value has four digits, so it is within this share of the truth.
ROUNDING = 6e-4


def student_tail(df, t):
    half = mpmath.betainc(df / 2, 0.5, 0, df / (df + t * t), regularized=True) / 2
    return half if t > 0 else 1 - half


FUNCTIONS = {
    "Q": lambda x: mpmath.ncdf(-x),
    "Φ": mpmath.ncdf,
    "Qinv": lambda p: -mpmath.sqrt(2) * mpmath.erfinv(2 * mpmath.mpf(p) - 1),
    "upper": student_tail,
    "lower": lambda df, t: student_tail(df, -t),
    "sqrt": math.sqrt,
    "ln": math.log,
}
TO_PYTHON = [
    (r"\|([^|]*)\|", r"abs(\1)"),
    (r"T([₀-₉]+)", lambda x: f"T_({''.join(str(ord(c) - ord('₀')) for c in x[1])})"),
    (r"P\(T_\((.*?)\) ≥", r"upper(\1,"),
    (r"P\(T_\((.*?)\) ≤", r"lower(\1,"),
    (r"√([\d.]+)", r"√(\1)"),
    *[("√", "sqrt"), ("Q⁻¹", "Qinv"), ("²", "**2"), ("×", "*")],
]


def value_of(side):
    """None if it has a symbol in it."""
    for pattern, python in TO_PYTHON:
        side = re.sub(pattern, python, side)
    known = "|".join([r"(?<=\d)e", "abs", "min", "max", "Qinv", *FUNCTIONS])
    if re.search(r"[^\d\s.,()*/+-]", re.sub(known, "", side)):
        return None
    try:
        return float(eval(side, dict(FUNCTIONS)))
    except ZeroDivisionError:
        return None


def working(hyptest, *arguments, stdin=""):
    done = hyptest(*arguments, "--explain", stdin=stdin)
    assert done.status == 0, done.err
    return re.split(r"\n.*\n═+\n", "\n" + done.out)[1]


def check(text):
    """Every chain of equalities that has arithmetic in it holds. Returns their names and values."""
    assert max(len(re.sub("[\u0300-\u036f]", "", line)) for line in text.splitlines()) <= 80
    assert not re.search(r"[\\{}]", "".join(re.findall(r"^    .*", text, re.MULTILINE)))
    checked = {}
    for line in re.sub(r"\n +(?=[-=+] )", " ", text).splitlines():
        name, *sides = re.split(r" = (?![^(]*\))", line.strip())
        if not line.startswith("    ") or len(sides) < 2 or ",   " in line:
            continue
        shown, value = value_of(sides[-2]), value_of(sides[-1])
        if shown is not None and value is not None:
            assert shown == pytest.approx(value, rel=ROUNDING, abs=0 if value > 1e-15 else 1e-5), (
                line
            )
            checked[name] = value
    return checked


def two_gaussians(seed):
    draw = random.Random(seed)
    offset, kind = draw.choice([0, 0, 1e6]), seed % 4
    means = [offset + round(draw.uniform(-3, 3), 2) for _ in range(2)]
    sds = [0.8, draw.choice([0.5, 2]) if kind == 1 else 0.8]
    if kind == 2:
        means = [[m, draw.randint(-1, 1)] for m in means]
    a, b = (f"{{gaussian: {{mean: {m}, sd: {sd}}}}}" for m, sd in zip(means, sds))
    costs = draw.choice(
        [
            "costs: {a: {a: 1, b: 7}, b: {a: 3, b: -1}}",
            "gains: {b: {a: -2, b: 1}, a: {a: 0, b: -1}}",
        ]
    )
    return (
        f"likelihoods: {{a: {a}, b: {b}}}\npriors: [0.6, 0.4]\n{costs}\n"
        f"null_hypothesis: {draw.choice('ab')}\n"
        + ("samples: 3\n" if kind > 1 else f"observed: {offset + 0.4}\n")
    )


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("flags", ["", "--criterion minimax", "--alpha 1e-5", "--criterion map"])
def test_two_gaussians(hyptest, seed, flags):
    spec = two_gaussians(seed)
    checked = check(working(hyptest, "solve", "-", *flags.split(), stdin=spec))
    record = hyptest("solve", "-", "--json", *flags.split(), stdin=spec).record
    if record["thresholds"] or (record["rule"]["boundary"] and seed % 4 == 2):
        assert checked["P_F"] == pytest.approx(record["p_false_alarm"], rel=ROUNDING, abs=0)
        assert checked["P_M"] == pytest.approx(record["p_miss"], rel=ROUNDING, abs=0)
    if seed % 4 in (0, 3):
        assert "γ" in checked


def test_bpsk(hyptest):
    spec = "{signals: {zero: -1, one: 1}, noise: {gaussian: {sd: 0.8}}}"
    text = working(hyptest, "solve", "-", "--priors", "0.7,0.3", stdin=spec)
    assert check(text)["γ"] == round(0.8**2 / 2 * math.log(0.7 / 0.3), 4) == 0.2711
    assert "y > γ" in text
    assert "y < γ" in working(hyptest, "solve", "-", stdin=spec.replace("-1", "2"))


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("screening.yaml", "τ G₀₀ G₁₀ r*(π) r π₁(y) c₁(y)"),
        ("screening.yaml --criterion map", "τ r"),
        ("screening.yaml --criterion ml", "r"),
        ("screening.yaml --criterion minimax", "r*(λ)"),
        ("screening.yaml --criterion minimax --deterministic", "R₁"),
        ("screening.yaml --alpha 0.01", "ρ"),
        ("minimax.yaml", "G₂₀ r*(λ) ρ R₀ R₁"),
        ("counter.yaml --alpha 0.05", "ρ"),
        ("counter.yaml --alpha 0.05 --deterministic", "P_D"),
        ("weighted-risk-tie.yaml", "r*(λ)"),
        ("composite.yaml", "r"),
        ("lda.yaml", "r"),
        ("radar.yaml", "P_D"),
        ("scores.yaml", "r"),
        ("m-of-n.yaml", "P_D"),
        ("swerling.yaml", "P_D"),
        ("psk8.yaml", ""),
    ],
)
def test_examples(hyptest, command, names):
    spec, *flags = command.split()
    assert check(working(hyptest, "solve", EXAMPLES / spec, *flags)).keys() >= set(names.split())


def test_a_tie_is_named(hyptest):
    tied = working(hyptest, "solve", EXAMPLES / "weighted-risk-tie.yaml")
    assert re.search(r"2 +D0 or D1 +0.2", tied) and "not unique" in tied
    table = "{likelihoods: {a: {table: [0.5, 0.5, 0]}, b: {table: [0, 0.5, 0.5]}}}"
    assert re.search(r"1 +a or b +0.25", working(hyptest, "solve", "-", stdin=table))
    assert "not unique" not in working(hyptest, "solve", EXAMPLES / "weighted-risk.yaml")


def test_walds_bounds(hyptest):
    plan = "{test: sprt, alpha: 0.01, beta: 0.1, bounds: wald}"
    spec = f"{{signals: {{a: 0, b: 1}}, noise: {{gaussian: {{sd: 1}}}}, sequential: {plan}}}"
    assert check(working(hyptest, "solve", "-", stdin=spec)) == {"a": -2.293, "b": 4.5}


def test_without_a_coin_a_tie_is_not_said_to_meet_alpha(hyptest):
    spec = "likelihoods: {a: {uniform: {low: 0, high: 1}}, b: {uniform: {low: 0, high: 2}}}"
    flags = ["solve", "-", "--alpha", "0.1"]
    assert check(working(hyptest, *flags, stdin=spec))["ρ"] == 0.1
    assert "L > τ" not in working(hyptest, *flags, "--deterministic", stdin=spec)


def test_long_tables_are_cut(hyptest):
    a, b = ({"table": {k: f"{abs(k - end)}/5050" for k in range(1, 101)}} for end in (0, 101))
    text = working(hyptest, "solve", "-", stdin=str({"likelihoods": {"a": a, "b": b}}))
    assert "more outcomes" in text
    assert len(text.splitlines()) < 130


MEANS = "--xbar 3 --n 10 --xbar2 -1.5 --n2 12"
COUNTS = "--successes 52 --n 100 --successes2 95 --n2 150"
TESTS = [
    ("ztest --xbar 0.52 --sigma 7.89 --n 27", "SE z"),
    ("ztest --xbar 1000000000.25 --mu0 1000000000.5 --sigma 0.1 --n 27", "SE z"),
    (f"ztest {MEANS} --sigma 2 --sigma2 3 --mu0 -1", "SE z"),
    ("ttest --xbar 62.6 --sd 15.8 --n 24 --mu0 75", "SE t ν"),
    (f"ttest {MEANS} --sd 2 --sd2 4", "SE t w ν"),
    (f"ttest {MEANS} --sd 2 --sd2 4 --equal-var --null-value 2", "s_p SE t ν"),
    (f"ttest {MEANS} --sd 2 --sd2 1 --compare ratio --null-value -1.2", "SE t w ν"),
    (f"ttest {MEANS} --sd 2 --sd2 1 --compare ratio --null-value 2 --equal-var", "SE t ν"),
    ("proptest --successes 30 --n 80 --p0 0.3 --method z --correct", "SE z"),
    (f"proptest {COUNTS}", "SE z"),
    ("proptest --paired --successes 50 --successes2 40 --both 30 --n 90 --null-value 0.05", "z"),
    (f"proptest {COUNTS} --correct", "SE z"),
    (f"proptest {COUNTS} --null-value -0.1", "SE z"),
    (f"proptest {COUNTS} --compare ratio --null-value 0.9", "SE z"),
]


@pytest.mark.parametrize("side", ["less", "greater", "two-sided"])
@pytest.mark.parametrize(("command", "names"), TESTS)
def test_z_and_t(hyptest, command, names, side):
    checked = check(working(hyptest, *command.split(), "--alternative", side))
    assert checked.keys() >= {*names.split(), "p-value"}


def test_equivalence_takes_the_larger_p_value(hyptest):
    text = working(hyptest, *f"ttest {MEANS} --sd 2 --sd2 4 --within 1,9".split())
    assert "μ₁ - μ₂ > 1" in text
    assert "μ₁ - μ₂ < 9" in text
    assert check(text)["p-value"] == pytest.approx(
        student_tail(16.7477, 3.5 / 1.31656), rel=ROUNDING
    )


def test_an_exact_test(hyptest):
    text = working(hyptest, *["proptest", "--successes", "3", "--n", "20", "--alternative", "less"])
    assert f"P(K ≤ 3) = {sum(math.comb(20, k) for k in range(4)) / 2**20:.4g}" in text


@pytest.mark.parametrize(
    "flags", ["--json", "--format csv", "--get risk", "--get risk --format table"]
)
@pytest.mark.parametrize("command", [["solve", EXAMPLES / "bpsk.yaml"], TESTS[0][0].split()])
def test_it_is_refused_where_it_has_no_place(hyptest, command, flags):
    done = hyptest(*command, "--explain", *flags.split())
    assert (done.status, done.out) == (2, "")
    assert "--get" in done.err


def test_it_is_refused_for_many_tests(hyptest):
    done = hyptest(
        "ttest", EXAMPLES / "scores.csv", *["--column", "score", "--by", "fraud", "--explain"]
    )
    assert (done.status, done.out) == (2, "")
    assert "--explain" in done.err


def test_markdown_holds_mathematics(hyptest):
    out = hyptest(*TESTS[0][0].split(), "--explain", "--format", "markdown").out
    assert "$$\n" + r"\text{SE} = \frac{\sigma}{\sqrt{n}} = \frac{7.89}{\sqrt{27}} = 1.518" in out


def test_latex_compiles_within_its_margins(hyptest, pdflatex):
    commands = [x.split() for x, _ in TESTS] + [["solve", EXAMPLES / "minimax.yaml"]]
    body = "".join(hyptest(*x, "--explain", "--format", "latex").out for x in commands)
    for seed in range(4):
        body += hyptest(
            "solve", "-", "--explain", "--format", "latex", stdin=two_gaussians(seed)
        ).out
    assert "Overfull" not in pdflatex(body)
