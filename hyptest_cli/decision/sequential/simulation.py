"""A check of a sequential test by plain Monte Carlo: run it in each state, and count.

The runs agree with the solution if each state's mean length lies within four standard errors of
the predicted one, and no decision has a count that its probability makes implausible.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyptest_cli.decision.analysis.simulation import (
    FEW_ERRORS,
    STANDARD_ERRORS,
    TRIALS,
    implausible_count,
)
from hyptest_cli.decision.result.lazy import lazy_field
from hyptest_cli.decision.result.performance import ByCell
from hyptest_cli.decision.sequential.running_sum import UNDECIDED
from hyptest_cli.decision.sequential.runs import Stretch, draw_runs
from hyptest_cli.decision.sequential.solution import SequentialSolution
from hyptest_cli.distributions.compound.base import work_of
from hyptest_cli.errors import InputError, listed
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.progress import progress
from hyptest_cli.result import Result

MAX_DRAWS = 10**9  # values in all, shared evenly by the states
_QUICK_DRAWS = 2 * 10**7  # Tuned: a few seconds' worth, unless a number of trials is asked for
_FEWEST_RUNS = 30  # Tuned: fewer give the mean run to no better than a fifth, which checks little
# Derived: run lengths have geometric tails, so r runs take (2r + this) times their mean length with
# a chance far below one in a million. Runs that do are stopped, and disagree with the solution.
_SPARE_RUNS = 200

ByState = dict[str, float | None]  # None in a state that was not run


class Tally(NamedTuple):
    """Of the runs in one state."""

    counts: Ints  # of the decisions for the null, and for the alternative
    mean: float | None = None  # of the lengths
    std_error: float | None = None


@dataclass(frozen=True)
class SequentialSimulation(Result):
    KIND = "sequential_simulation"
    FIELDS = (
        *("solution.problem.name", "solution.sequential", "trials", "seed", "agrees"),
        *("expected_samples", "expected_samples_std_error", "predicted_expected_samples"),
        *("p_false_alarm", "p_miss", "p_detection"),
        *("predicted_p_false_alarm", "predicted_p_miss", "predicted_p_detection"),
        *("trials_by_state", "confusion", "predicted_confusion", "notes"),
    )

    solution: SequentialSolution
    seed: int
    tallies: dict[str, Tally]
    planned: dict[str, int]  # the runs in each state
    notes_on_plan: list[str]

    @property
    def trials_by_state(self) -> dict[str, int]:
        return {state: int(tally.counts.sum()) for state, tally in self.tallies.items()}

    @property
    def trials(self) -> int:
        return sum(self.trials_by_state.values())

    @property
    def expected_samples(self) -> ByState:
        return {state: tally.mean for state, tally in self.tallies.items()}

    @property
    def expected_samples_std_error(self) -> ByState:
        return {state: tally.std_error for state, tally in self.tallies.items()}

    @property
    def confusion(self) -> dict[str, ByState] | None:
        if self.solution.rule.is_cusum:
            return None
        runs = self.trials_by_state
        return {
            decision: {
                s: int(self.tallies[s].counts[k]) / n if n else None for s, n in runs.items()
            }
            for k, decision in enumerate(self.solution.decisions)
        }

    def _share(self, decision: int, truth: int) -> float | None:
        names, confusion = self.solution.decisions, self.confusion
        return confusion[names[decision]][names[truth]] if confusion else None

    @property
    def p_false_alarm(self) -> float | None:
        return self._share(decision=1, truth=0)

    @property
    def p_miss(self) -> float | None:
        return self._share(decision=0, truth=1)

    @property
    def p_detection(self) -> float | None:
        return self._share(decision=1, truth=1)

    @property
    def predicted_expected_samples(self) -> dict[str, float]:
        return self.solution.expected_samples

    @property
    def predicted_confusion(self) -> ByCell | None:
        return self.solution.confusion

    @property
    def predicted_p_false_alarm(self) -> float | None:
        return self.solution.p_false_alarm

    @property
    def predicted_p_miss(self) -> float | None:
        return self.solution.p_miss

    @property
    def predicted_p_detection(self) -> float | None:
        return self.solution.p_detection

    @property
    def agrees(self) -> bool:
        return not self._disagreements

    @property
    def notes(self) -> list[str]:
        return [*self.solution.notes, *self.notes_on_plan, *self._disagreements, *self._too_rare()]

    @lazy_field
    def _disagreements(self) -> list[str]:
        found, runs = [], self.trials_by_state
        for state, predicted in self.predicted_expected_samples.items():
            if runs[state] < self.planned[state]:
                found.append(f"The runs in state {state} were stopped, far past their prediction.")
            elif not _is_plausible(self.tallies[state], predicted, self.solution.design.accuracy):
                mean = self.tallies[state].mean
                found.append(f"The mean run in state {state} is {mean:.5g}, not {predicted:.5g}.")
        if confusion := self.predicted_confusion:
            chances = np.array([list(row.values()) for row in confusion.values()])
            counts = np.array([tally.counts for tally in self.tallies.values()], dtype=float).T
            found += implausible_count(list(confusion), list(runs), np.log(chances), counts)
        return found

    def _too_rare(self) -> Iterator[str]:
        rates = {"False alarms": self.predicted_p_false_alarm, "Misses": self.predicted_p_miss}
        for (errors, rate), state in zip(rates.items(), self.solution.decisions):
            if 0 < (expected := (rate or 0) * self.trials_by_state[state]) < FEW_ERRORS:
                yield f"{errors} are too rare to measure: {expected:.2g} are expected."


def _is_plausible(tally: Tally, predicted: float, accuracy: float) -> bool:
    """Whether runs with the predicted mean could have the measured one.

    Run lengths are skewed, so a sample that falls short has too little spread, which is scaled up
    to the predicted mean. Each standard error also gains one run's share of the mean, for a kind of
    run that is too rare to have been seen.
    """
    if tally.mean is None or tally.std_error is None:
        return True
    error = tally.std_error * max(predicted / tally.mean, 1) + predicted / int(tally.counts.sum())
    return abs(tally.mean - predicted) <= STANDARD_ERRORS * error + accuracy * predicted


def plan_runs(solution: SequentialSolution, trials: int | None) -> tuple[dict[str, int], list[str]]:
    """The runs in each state, and a note on the states that fall short.

    They share the trials evenly, but each gets no more runs than fit in its share of the draws.
    """
    means, limit = solution.expected_samples, MAX_DRAWS if trials else _QUICK_DRAWS
    size = math.prod(solution.pair[0].shape) * work_of(solution.pair) / 2  # of one sample
    each, extra = divmod(trials or TRIALS, len(means))
    planned, short = {}, []
    for place, (state, mean) in enumerate(means.items()):
        wanted, fitting = each + (place < extra), int(limit / len(means) / size / mean)
        planned[state] = 0 if fitting < min(wanted, _FEWEST_RUNS) else min(wanted, fitting)
        if planned[state] < wanted and (trials or not planned[state]):
            short.append(state)
    if not short:
        return planned, []
    reason = f"are too long for the limit of {limit:,} drawn values"
    would_help = not trials and min(map(means.__getitem__, short)) * size < MAX_DRAWS / len(means)
    hint = " With --trials the limit is higher." if would_help else ""
    if not any(planned.values()):
        raise InputError(f"the runs in {listed(short)} {reason}.{hint}", "sequential")
    outcome = "fewer" if any(map(planned.get, short)) else "none"
    return planned, [f"The runs in {listed(short)} {reason}, so {outcome} were made.{hint}"]


def stretches(
    solution: SequentialSolution, planned: dict[str, int], seed: int
) -> Iterator[tuple[int, Stretch]]:
    """All the runs of the first state, then those of the next."""
    runs_and_means = list(zip(planned.values(), solution.expected_samples.values()))
    total = sum(runs * mean for runs, mean in runs_and_means if runs)
    with progress("Drawing trials", total) as advance:
        for state, (runs, mean) in enumerate(runs_and_means):
            most_samples = math.ceil((2 * runs + _SPARE_RUNS) * mean) if runs else 0
            for stretch in draw_runs(solution, state, runs, most_samples, seed):
                yield state, stretch
                advance(len(stretch.y))


def simulate_sequential(
    solution: SequentialSolution, trials: int | None, seed: int
) -> SequentialSimulation:
    planned, notes = plan_runs(solution, trials)
    counts = np.zeros((len(planned), 2), np.intp)
    sums = np.zeros((len(planned), 2))  # of the lengths, and of their squares
    unfinished = np.zeros(len(planned))  # the samples so far of a run that spans stretches
    for state, (_, (_, decisions)) in stretches(solution, planned, seed):
        ends = np.append(-unfinished[state], np.flatnonzero(decisions != UNDECIDED) + 1)
        lengths, unfinished[state] = np.diff(ends), len(decisions) - ends[-1]
        sums[state] += lengths.sum(), lengths @ lengths
        counts[state] += np.bincount(decisions[decisions != UNDECIDED], minlength=2)
    tallies = dict(zip(planned, map(_tally, counts, sums)))
    return SequentialSimulation(solution, seed, tallies, planned, notes)


def _tally(counts: Ints, sums: Floats) -> Tally:
    if not (runs := int(counts.sum())):
        return Tally(counts)
    mean, mean_square = (sums / runs).tolist()
    return Tally(counts, mean, math.sqrt(max(mean_square - mean**2, 0) / max(runs - 1, 1)))
