"""The working of a sequential test: the sum, its bounds, and how a run ends."""

from hyptest_cli.decision.sequential.solution import SequentialSolution
from hyptest_cli.report.explain.steps import Step, given, number, worked
from hyptest_cli.report.sections import Formula, Part
from hyptest_cli.report.text import figure


def steps(solution: SequentialSolution) -> list[Step]:
    null, alternative = solution.decisions
    total = r"S_{n-1} + \ln(\frac{p_1(y_n)}{p_0(y_n)})"
    adding: list[Part] = [
        f"State 0 is {null} and state 1 is {alternative}. From S₀ = 0, each sample adds its log "
        "likelihood ratio.",
        Formula(["S_n", rf"\max(0, {total})" if solution.rule.is_cusum else total]),
    ]
    return [("The sum", adding), ("Bounds", _bounds(solution)), ("The run", _run(solution))]


def _bounds(solution: SequentialSolution) -> list[Part]:
    plan, rule = solution.plan, solution.rule
    if rule.is_cusum:
        search = f"A search finds the least b at which E₀(N) is at least {figure(plan.arl or 0)}."
        return [
            "The alarm comes at the first sample N where the sum reaches b.",
            *([search] if plan.arl else []),
            given({"b": number(rule.high)}),
        ]
    parts: list[Part] = ["The test decides 1 when the sum reaches b, and 0 when it falls to a."]
    if rule.max_samples:
        parts.append(f"After {rule.max_samples:,} samples, the sign of the sum decides.")
    rates = {"α": number(plan.alpha or 0), "β": number(plan.beta or 0)}
    if plan.bounds == "wald":
        return [
            *parts,
            "Wald's bounds take the sum to stop exactly on one.",
            worked("a", r"\ln(\frac{β}{1 - α})", rates, rule.low),
            worked("b", r"\ln(\frac{1 - β}{α})", rates, rule.high),
        ]
    if plan.bounds is None:
        parts += [
            "A search finds the innermost bounds that keep both error rates.",
            Formula([rf"P_F ≤ {rates['α']}, \quad P_M ≤ {rates['β']}"]),
        ]
    return [*parts, given({"a": number(rule.low), "b": number(rule.high)})]


def _run(solution: SequentialSolution) -> list[Part]:
    parts: list[Part] = [
        "In each state the sum is a random walk, which gives the mean number of samples N.",
        *(
            Formula([f"E_{j}(N)", figure(solution.expected_samples[name])])
            for j, name in enumerate(solution.decisions)
        ),
    ]
    if solution.p_false_alarm is None or solution.p_miss is None:
        return parts
    return [
        *parts,
        "An error is a walk that ends on the wrong side.",
        Formula(["P_F", r"P(1 \mid x_0)", figure(solution.p_false_alarm)]),
        Formula(["P_M", r"P(0 \mid x_1)", figure(solution.p_miss)]),
    ]
