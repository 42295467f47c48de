"""A check of a solution by plain Monte Carlo: draw trials, apply the rule, and count.

Nothing here integrates, and the only part of the solution that makes the counts is its rule. So the
counts are independent evidence on the predicted figures. They agree with the prediction if two
tests pass: the measured risk lies within four standard errors of the predicted one, and no cell of
the confusion matrix has a count that its probability makes implausible.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hyptest_cli.decision.analysis.detector import Randomizer, check_size
from hyptest_cli.decision.analysis.draws import draw_trials
from hyptest_cli.decision.models.capabilities import Fitted
from hyptest_cli.decision.models.drawn.sampled import MarginalSamplingModel
from hyptest_cli.decision.models.scalar.model import ScalarModel
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.performance import ERRORS, ByCell, by_cell, measures, performance
from hyptest_cli.decision.result.posterior import Evidence
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.distributions.compound.base import work_of
from hyptest_cli.errors import ComputationError, InputError
from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.result import Result

TRIALS = 100_000
MAX_DRAWS = 10**11
_QUICK_DRAWS = 10**8  # Tuned: a few seconds' worth
STANDARD_ERRORS = 4  # Derived: a right solution misses by more once in 16,000 runs
_LOG_IMPLAUSIBLE = 14  # Derived: a right solution has such a count about once in e^14, or 1e6, runs
_RISK_ROUNDING = 1e-12  # Derived: for a risk with no spread, which only rounding can move
FEW_ERRORS = 10  # Derived: with fewer expected, four standard errors reach down to 0
_ERRORS_FOR_A_TENTH = 100  # Derived: a count of 100 has a standard error of 10%
_LARGEST = ("max_risk", "max_false_alarm")  # among the states


@dataclass(frozen=True, kw_only=True)
class Simulation(Result):
    """What was measured, beside what the solution predicts. A rate that does not apply is None."""

    KIND = "simulation"
    FIELDS = (
        *("problem.name", "problem.criterion", "trials", "seed"),
        *("risk", "std_error", "predicted_risk", "agrees"),
        *("p_error", "bit_error_rate", "p_false_alarm", "p_miss", "p_detection"),
        *("predicted_p_error", "predicted_bit_error_rate"),
        *("predicted_p_false_alarm", "predicted_p_miss"),
        *("predicted_p_detection", "trials_by_state", "confusion", "predicted_confusion", "notes"),
        *("max_risk", "max_false_alarm", "predicted_max_risk", "predicted_max_false_alarm"),
    )

    problem: Problem
    trials: int
    seed: int
    risk: float
    std_error: float
    predicted_risk: float | None = None
    agrees: bool | None = None
    p_error: float | None
    bit_error_rate: float | None
    p_false_alarm: float | None
    p_miss: float | None
    p_detection: float | None
    predicted_p_error: float | None = None
    predicted_bit_error_rate: float | None = None
    predicted_p_false_alarm: float | None = None
    predicted_p_miss: float | None = None
    predicted_p_detection: float | None = None
    max_risk: float | None = None
    max_false_alarm: float | None = None
    predicted_max_risk: float | None = None
    predicted_max_false_alarm: float | None = None
    trials_by_state: dict[str, int]
    confusion: ByCell  # None in a state that no trial drew
    predicted_confusion: ByCell | None = None
    notes: list[str]


def trial_count(asked: int | None, size: int) -> int:
    """How many trials of `size` values each to draw."""
    trials = asked or min(TRIALS, max(_QUICK_DRAWS // size, 1))
    if trials * size > MAX_DRAWS:
        limit = f"the limit of {MAX_DRAWS:.0e} drawn values"
        raise InputError(
            f"{trials:,} are past {limit}. Give {MAX_DRAWS // size:,} or fewer.", "trials"
        )
    return trials


@np.errstate(all="ignore")
def simulate(
    solution: Solution, trials: int | None, seed: int, said: Sequence[str] = ()
) -> Simulation:
    problem, model = solution.problem, solution.model
    batches, notes = _trials(solution, trials, seed)
    if isinstance(model, Fitted):
        in_sample = "The trials resample the labelled scores, so the risk is the in-sample one."
        notes = [*model.notes, *notes, in_sample]
    randomizer, counts = Randomizer(seed), np.zeros(problem.costs.size)
    for states, evidence in batches:
        if evidence.lost().any():
            raise ComputationError("some draws lie where floats cannot tell the states apart.")
        decisions = randomizer.pick(evidence.chances(solution.design))
        counts += np.bincount(decisions * len(problem.states) + states, minlength=len(counts))
    return compare_counts(
        solution, counts.reshape(problem.costs.shape), seed, [*problem.notes, *said, *notes]
    )


@np.errstate(all="ignore")
def measure_given_rule(
    problem: Problem, trials: int | None, seed: int, notes: list[str]
) -> Simulation:
    """The spec's thresholds on its statistic, with no solution to compare them with."""
    assert problem.observation_model and problem.statistic and problem.given_rule
    decide, thresholds, _ = problem.given_rule
    cuts, counts = np.array(thresholds, dtype=float), np.zeros(problem.costs.shape)
    trials = trial_count(trials, check_size(problem, "Simulate fewer samples."))
    for states, y in draw_trials(problem, *problem.observation_model, trials, seed):
        if np.isnan(values := problem.statistic.of(y)).any():
            raise InputError("it has no value on some draws, as at a log below 0.", "statistic")
        np.add.at(counts, (np.take(decide, np.searchsorted(cuts, values, "right")), states), 1)
    return _measured(problem, counts, seed, notes)


def _measured(problem: Problem, counts: Floats, seed: int, notes: list[str]) -> Simulation:
    """With nothing predicted. `counts` is (decisions, states)."""
    trials, by_state = int(counts.sum()), counts.sum(axis=0)
    risk, sd = _mean_and_sd(problem.costs.astype(float), counts / trials)
    rates, shares = _error_rates(problem, counts), (counts / by_state).astype(object)
    shares[:, by_state == 0] = None
    measured: dict[str, Any] = {name: rates.get(name) for name in ERRORS}
    if by_state.all():  # or the worst state may be one that was never drawn
        figures = performance(problem, counts / by_state)
        measured |= {name: getattr(figures, name) for name in _LARGEST}
    return Simulation(
        problem=problem,
        trials=trials,
        seed=seed,
        risk=risk,
        std_error=sd / math.sqrt(trials),
        trials_by_state=dict(zip(problem.states, map(int, by_state))),
        confusion=by_cell(problem, shares),
        notes=notes,
        **measured,
    )


def _trials(
    solution: Solution, trials: int | None, seed: int
) -> tuple[Iterator[tuple[Ints, Evidence]], list[str]]:
    """Batches of true states with their observations, and a note if those are not raw samples."""
    problem, model = solution.problem, solution.model
    distributions, samples = problem.observation_model or model.observation_model
    is_slow = samples > 1 and samples * (trials or TRIALS) > _QUICK_DRAWS
    if is_slow and isinstance(model, ScalarModel):
        draws = draw_trials(problem, model.distributions, 1, trial_count(trials, 1), seed)
        note = f"Each trial draws the {model.statistic_name}, not each of the samples."
        return ((states, Evidence(model, y[:, 0])) for states, y in draws), [note]
    size = check_size(problem, "Simulate fewer samples.")
    if isinstance(model, MarginalSamplingModel):  # each likelihood is an integral
        size *= work_of(distributions)
    trials = trial_count(trials, size)
    draws = draw_trials(problem, distributions, samples, trials, seed)
    return ((states, Evidence.of(model, y)) for states, y in draws), []


def compare_counts(solution: Solution, counts: Floats, seed: int, notes: list[str]) -> Simulation:
    """`counts` is (decisions, states)."""
    problem, confusion = solution.problem, solution.design.rule.confusion
    trials, by_state = int(counts.sum()), counts.sum(axis=0)
    costs, predicted = problem.costs.astype(float), performance(problem, confusion)
    risk, sd = _mean_and_sd(costs, counts / trials)
    # Errors too rare to be seen leave no measured spread, so the predicted one counts too.
    predicted_sd = _mean_and_sd(costs, confusion * problem.priors.astype(float))[1]
    error = math.hypot(max(sd, predicted_sd) / math.sqrt(trials), solution.errors.std_error or 0.0)
    is_close = abs(risk - predicted.risk) <= STANDARD_ERRORS * error + _RISK_ROUNDING * abs(risk)
    rule, implausible = solution.design.rule, []
    if rule.replicates is None:  # sampled predictions have errors of their own
        implausible = implausible_count(
            problem.decisions, problem.states, rule.log_confusion, counts
        )
    notes = [*notes, *implausible, *_too_few(problem, by_state, predicted.p_error)]
    return replace(
        _measured(problem, counts, seed, notes),
        predicted_risk=predicted.risk,
        agrees=is_close and not implausible,
        predicted_confusion=predicted.confusion,
        **{f"predicted_{name}": getattr(predicted, name) for name in (*ERRORS, *_LARGEST)},
    )


def _mean_and_sd(values: Floats, shares: Floats) -> tuple[float, float]:
    mean = float((values * shares).sum())
    return mean, float(np.hypot.reduce(((values - mean) * np.sqrt(shares)).ravel(), initial=0.0))


def _error_rates(problem: Problem, counts: Floats) -> dict[str, float]:
    """Each measure over the trials in the states that it concerns, if there were any."""
    rates = {}
    for name, (values, priors) in measures(problem).items():
        if (concerned := counts * (priors > 0)).any():
            rates[name] = float((values * concerned).sum() / concerned.sum())
    return rates


def implausible_count(
    decisions: Sequence[str], states: Sequence[str], log_confusion: Floats, counts: Floats
) -> list[str]:
    """A note on the cell whose count its predicted probability explains least, if it is too odd.

    By Chernoff's bound, a count of mean m reaches k with a probability of at most
    exp(−(k log(k / m) − k + m)), on either side. Bonferroni's correction allows for the number of
    cells.
    """
    log_means = log_confusion + np.log(counts.sum(axis=0))
    means = np.exp(log_means)
    exponents = np.where(counts > 0, counts * (np.log(counts) - log_means), 0.0) - (counts - means)
    if exponents.max() <= _LOG_IMPLAUSIBLE + math.log(counts.size):
        return []
    i, j = np.unravel_index(exponents.argmax(), counts.shape)
    return [
        f"The rule decided {decisions[i]} in state {states[j]} in "
        f"{counts[i, j]:,.0f} trials, where about {means[i, j]:.4g} were predicted."
    ]


def _too_few(problem: Problem, by_state: Floats, p_error: float) -> Iterator[str]:
    if 0 < (errors := p_error * by_state.sum()) < FEW_ERRORS:
        enough = min(_ERRORS_FOR_A_TENTH / p_error, HUGE)
        yield (
            f"Errors are too rare to measure: {errors:.2g} are expected, so agreement says "
            f"little. About {enough:.0e} trials would give the error rate to 10%."
        )
    if unseen := [state for state, count in zip(problem.states, by_state) if not count]:
        others = f" or {len(unseen) - 1:,} more" if len(unseen) > 1 else ""
        yield f"No trial drew the state {unseen[0]}{others}, so that is not measured."
