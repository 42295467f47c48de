"""The working of a significance test: hypotheses, statistic, p-value and verdict."""

import math

from hyptest_cli.report.explain.statistics import statistic
from hyptest_cli.report.explain.steps import Step, number, worked
from hyptest_cli.report.pages.hypotheses import SIGNS, as_typed, hypotheses, p_text
from hyptest_cli.report.sections import Formula, Part, Strong
from hyptest_cli.report.text import figure
from hyptest_cli.significance.comparisons import DIFFERENCE, RATIO
from hyptest_cli.significance.equivalence import Equivalence
from hyptest_cli.significance.options import GREATER, LESS, TWO_SIDED
from hyptest_cli.significance.pivots import Pivot
from hyptest_cli.significance.record import single
from hyptest_cli.significance.registry import definition_of
from hyptest_cli.significance.result import TestResult

_PARAMETERS = {"ztest": "μ", "ttest": "μ", "proptest": "p"}
_NORMAL_TAILS = {LESS: "Φ(z)", GREATER: "Φ(-z)", TWO_SIDED: "2 * Φ(-|z|)"}
_STUDENT_TAILS = {LESS: "P(T_ν ≤ t)", GREATER: "P(T_ν ≥ t)", TWO_SIDED: "2 * P(T_ν ≥ |t|)"}
_P = r"\text{p-value}"


def steps(result: TestResult) -> list[Step]:
    if isinstance(result, Equivalence):
        above, below = result.above, result.below
        larger = rf"\max({', '.join(p_text(test, test.side) for test in (above, below))})"
        both = "The null is rejected only if both tests reject, so the larger p-value counts."
        middle: list[Step] = [
            ("Against the low end", [*_symbolic(above), *statistic(above), *_p_value(above)]),
            ("Against the high end", [*_symbolic(below), *statistic(below), *_p_value(below)]),
            ("p-value", [both, Formula([_P, larger, p_text(result, result.side)])]),
        ]
    else:
        middle = [("Statistic", statistic(result)), ("p-value", _p_value(result))]
    return [("Hypotheses", _hypotheses(result)), *middle, ("Verdict", _verdict(result))]


def _hypotheses(result: TestResult) -> list[Part]:
    null, alternative = hypotheses(result, definition_of(result.test).wording(result.inputs))
    return [f"Null: {null}.", f"Alternative: {alternative}.", *_symbolic(result)]


def _symbolic(result: TestResult) -> list[Part]:
    inputs, subject = result.inputs, _PARAMETERS.get(result.test)
    if not subject or isinstance(result, Equivalence) or inputs.compare not in (DIFFERENCE, RATIO):
        return []
    if inputs.two_samples or inputs.paired:
        subject = f"{subject}_1 {'/' if inputs.compare == RATIO else '-'} {subject}_2"
    null = as_typed(single(result.null_value))
    return [
        Formula([rf"H_0: {subject} = {null}, \quad H_a: {subject} {SIGNS[result.side]} {null}"])
    ]


def _p_value(result: TestResult) -> list[Part]:
    p, value = p_text(result, result.side), single(result.statistic)
    if not isinstance(result, Pivot) or not math.isfinite(value):
        return _exact_p_value(result, p)
    shown = number(value, 1 / max(abs(value), 1))  # a far tail needs more of its digits
    if result.df is None:
        words = "Under the null z is a standard Gaussian, whose distribution function is Φ."
        if result.test != "ztest":
            words = words.replace("is a", "is nearly a")
        return [words, worked(_P, _NORMAL_TAILS[result.side], {"z": shown}, p)]
    values = {"t": shown, "T_ν": f"T_{{{number(single(result.df))}}}"}
    return [
        "Under the null t is taken to follow Student's T, with ν degrees of freedom.",
        worked(_P, _STUDENT_TAILS[result.side], values, p),
    ]


def _exact_p_value(result: TestResult, p: str) -> list[Part]:
    """K stands for a count of successes, and S for any other statistic."""
    symbol = "K" if result.test == "proptest" else "S"
    if result.side != TWO_SIDED:
        tail = (
            f"P({symbol} {'≤' if result.side == LESS else '≥'} {number(single(result.statistic))})"
        )
        words = "The p-value is the null's chance of a statistic at least this extreme."
        return [words, Formula([_P, tail, p])]
    if symbol == "S":
        return ["The p-value is twice the null's chance of the smaller tail.", Formula([_P, p])]
    total = rf"\sum_{{j: P(K = j) ≤ P(K = {number(single(result.statistic))})}} P(K = j)"
    return [
        "Every count that is no likelier than this one adds its chance.",
        Formula([_P, total, p]),
    ]


def _verdict(result: TestResult) -> list[Part]:
    rejects = bool(single(result.reject))
    p, alpha = p_text(result, result.side), figure(single(result.alpha))
    return [
        Formula([f"{_P} = {p} {'≤' if rejects else '>'} α = {alpha}"]),
        Strong(f"{'Reject' if rejects else 'Do not reject'} the null hypothesis."),
    ]
