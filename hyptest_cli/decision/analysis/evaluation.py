"""A rule's record on labelled rows, beside what its model predicts."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from hyptest_cli.decision.problem import Problem, numbers
from hyptest_cli.decision.result.intervals import rate_intervals
from hyptest_cli.decision.result.performance import Performance, performance, predictive_value
from hyptest_cli.decision.solve import solve
from hyptest_cli.errors import InputError, quoted
from hyptest_cli.numerics.types import Ints
from hyptest_cli.result import Result

FIGURES = ("risk", "p_error", "p_false_alarm", "p_miss", "p_detection", "ppv", "npv")


@dataclass(frozen=True)
class Figures:
    """Each is None where it does not apply, or no row bears on it."""

    risk: float | None = None
    p_error: float | None = None
    p_false_alarm: float | None = None
    p_miss: float | None = None
    p_detection: float | None = None
    ppv: float | None = None
    npv: float | None = None


@dataclass(frozen=True)
class Predictions:
    predicted_risk: float | None = None
    predicted_p_error: float | None = None
    predicted_p_false_alarm: float | None = None
    predicted_p_miss: float | None = None
    predicted_p_detection: float | None = None
    predicted_ppv: float | None = None
    predicted_npv: float | None = None
    predicted_confusion: dict[str, dict[str, float]] | None = None


@dataclass(frozen=True)
class Evaluation(Result):
    KIND = "evaluation"
    FIELDS = (
        *("problem.name", "n", "counts", "confusion"),
        *(f"measured.{name}" for name in FIGURES),
        "intervals",
        *(f"predictions.predicted_{name}" for name in (*FIGURES, "confusion")),
        "notes",
    )

    problem: Problem
    tally: Ints  # (decisions, states)
    notes: list[str]

    @property
    def n(self) -> int:
        return int(self.tally.sum())

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        rows = zip(self.problem.decisions, self.tally.tolist())
        return {decision: dict(zip(self.problem.states, row)) for decision, row in rows}

    @property
    def confusion(self) -> dict[str, dict[str, float | None]]:
        sizes = self.tally.sum(axis=0).tolist()
        return {
            decision: {state: k / n if n else None for (state, k), n in zip(row.items(), sizes)}
            for decision, row in self.counts.items()
        }

    @cached_property
    def weighted(self) -> Problem:
        """The problem at the priors by which the states are averaged."""
        problem, sizes = self.problem, self.tally.sum(axis=0).tolist()
        if problem.true_priors is None:
            return replace(problem, priors=numbers([Fraction(size, self.n) for size in sizes]))
        for state, size, prior in zip(problem.states, sizes, problem.true_priors):
            if prior and not size:
                message = f"{quoted(state)} has a prior, but no row. Add rows, or leave this out."
                raise InputError(message, "true_priors")
        return replace(problem, priors=problem.true_priors)

    @cached_property
    def measured(self) -> Figures:
        sizes, in_null = self.tally.sum(axis=0), self.problem.in_null
        figures = _figures(performance(self.weighted, self.tally / np.maximum(sizes, 1)))
        if not sizes[in_null].any():
            figures = replace(figures, p_false_alarm=None)
        if not sizes[~in_null].any():
            figures = replace(figures, p_miss=None, p_detection=None)
        return figures

    @cached_property
    def intervals(self) -> dict[str, list[float]]:
        return rate_intervals(self.weighted, self.tally.astype(float))

    @cached_property
    @np.errstate(all="ignore")
    def predictions(self) -> Predictions:
        """At the same priors as the measured figures."""
        predicted = performance(self.weighted, solve(self.problem).design.rule.confusion)
        named = {f"predicted_{name}": value for name, value in vars(_figures(predicted)).items()}
        return Predictions(**named, predicted_confusion=predicted.confusion)


def _figures(of: Performance) -> Figures:
    values = predictive_value(of, positive=True), predictive_value(of, positive=False)
    return Figures(of.risk, of.p_error, of.p_false_alarm, of.p_miss, of.p_detection, *values)
