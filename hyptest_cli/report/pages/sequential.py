"""The report of a sequential test's design: its bounds, its errors and how long it takes."""

import math
from collections.abc import Sequence

from hyptest_cli.decision.sequential.solution import SequentialSolution
from hyptest_cli.report.pages.figures import ERROR_WORDS
from hyptest_cli.report.pages.statement import parameter_parts
from hyptest_cli.report.sections import Cell, Page, Part, Table, facts, shortened
from hyptest_cli.report.text import figure

_RATES = ("p_false_alarm", "p_miss", "p_detection")


def page(solution: SequentialSolution) -> Page:
    return Page(
        solution.problem.name,
        [
            ("Summary", _summary(solution)),
            ("Problem", statement(solution)),
            ("Rule", _rule(solution)),
            ("Performance", _runs(solution) if solution.rule.is_cusum else _errors(solution)),
            ("Notes", [f"Method: {solution.method}.", *solution.notes]),
        ],
    )


def _summary(solution: SequentialSolution) -> list[str]:
    null, alternative = solution.decisions
    first, second = (figure(solution.expected_samples[name]) for name in solution.decisions)
    if solution.rule.is_cusum:
        can_err = math.isfinite(solution.expected_samples[null])
        return [
            f"A change to {alternative} is detected after {second} samples on average.",
            f"A false alarm comes once in {first} samples."
            if can_err
            else "It raises no false alarm.",
        ]
    sentences = [
        f"On average the test takes {first} samples if {null}, and {second} if {alternative}."
    ]
    if fixed := solution.fixed_samples:
        sentences.append(f"A fixed test needs {fixed:,} to do as well.")
    return sentences


def statement(solution: SequentialSolution) -> list[Part]:
    states = solution.problem.states
    roles = dict(zip(solution.plan.design, ("null", "alternative")))

    def row(k: int) -> Sequence[Cell]:
        return [states[k], roles.get(k, "only judged"), solution.distributions[k].describe()]

    models = Table(["state", "role", "model"], shortened(len(states), row, "states"), 3)
    return [*_aim(solution), models, *parameter_parts(solution.problem)]


def _aim(solution: SequentialSolution) -> list[str]:
    plan = solution.plan
    if plan.test == "cusum":
        aim = "Its threshold is given."
        if plan.arl:
            aim = f"It is set for a mean run of {figure(plan.arl)} samples to a false alarm."
        return ["Page's CUSUM test for a change.", aim]
    aim = "Its bounds are given."
    if plan.alpha and plan.beta:
        rates = f"a false alarm of {figure(plan.alpha)} and a miss of {figure(plan.beta)}"
        aim = f"{"It has Wald's bounds" if plan.bounds else 'Its bounds are set'} for {rates}."
    return ["Sequential probability ratio test (SPRT).", aim]


def _rule(solution: SequentialSolution) -> list[Part]:
    (null, alternative), rule = solution.decisions, solution.rule
    parts: list[Part] = [f"Add up log p(y | {alternative}) / p(y | {null}), one sample at a time."]
    if rule.is_cusum:
        parts.append("Whenever the sum falls below 0, set it to 0.")
    parts.append(f"Decide {alternative} when the sum reaches {figure(rule.high, 5)}.")
    if not rule.is_cusum:
        parts.append(f"Decide {null} when it falls to {figure(rule.low, 5)}.")
    if rule.max_samples:
        at = f"At sample {rule.max_samples:,}"
        parts.append(f"{at}, decide {alternative} if it is above 0, and otherwise {null}.")
    return parts


def _runs(solution: SequentialSolution) -> list[Part]:
    meanings = dict(zip(solution.decisions, ("to a false alarm", "to detect the change")))
    rows = [(s, n, meanings.get(s, "")) for s, n in solution.expected_samples.items()]
    return [
        "The average run length (ARL), in samples from a sum of 0:",
        facts(shortened(len(rows), rows.__getitem__, "states")),
    ]


def _errors(solution: SequentialSolution) -> list[Part]:
    states, fixed, confusion = solution.problem.states, solution.fixed_samples, solution.confusion
    assert confusion
    means = solution.expected_samples
    figures: list[Sequence[Cell]] = [(ERROR_WORDS[r], getattr(solution, r)) for r in _RATES]
    if fixed:
        figures.append(("samples of a fixed test", f"{fixed:,}"))

    def row(k: int) -> Sequence[Cell]:
        chances, mean = [shares[states[k]] for shares in confusion.values()], means[states[k]]
        return [states[k], *chances, mean, *([f"{mean / fixed:.0%}"] if fixed else [])]

    header = ["state", *(f"decide {name}" for name in confusion), "expected samples"]
    rows = shortened(len(states), row, "states")
    return [facts(figures), Table([*header, "of fixed"] if fixed else header, rows)]
