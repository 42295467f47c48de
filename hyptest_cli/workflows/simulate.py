"""`simulate`: random trials of a document's problem, as a check on its solution or as data."""

from collections.abc import Iterator

import numpy as np

from hyptest_cli.decision.analysis.detector import check_size
from hyptest_cli.decision.analysis.draws import draw_trials
from hyptest_cli.decision.analysis.simulation import (
    Simulation,
    measure_given_rule,
    simulate,
    trial_count,
)
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.solve import solve
from hyptest_cli.errors import ComputationError, InputError
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.problem import problem_of
from hyptest_cli.workflows.documents import without
from hyptest_cli.workflows.problem import Tell, bare_problem, sequential_solution
lazy from hyptest_cli.decision.sequential.simulation import (
    SequentialSimulation,
    plan_runs,
    simulate_sequential,
    stretches,
)
lazy from hyptest_cli.decision.statistic.solution import StatisticSolution
lazy from hyptest_cli.distributions.statistic import IrreducibleError

_OWN_RULE = "The trials are decided by the spec's 'rule'."


def check(
    document: Document, trials: int | None, seed: int, tell: Tell
) -> Simulation | SequentialSimulation:
    with document.locating():
        if document.is_sequential:
            return simulate_sequential(sequential_solution(document), trials, seed)
        if "statistic" in document.content and "rule" in document.content:
            return _check_rule(problem_of(without(document, "observed")), trials, seed)
        return simulate(solve(bare_problem(document, tell)), trials, seed)


def _check_rule(problem: Problem, trials: int | None, seed: int) -> Simulation:
    """The spec's own thresholds on its statistic, whose distribution need not be known."""
    try:
        solution = solve(problem)
        assert isinstance(solution, StatisticSolution)
        return simulate(solution.with_given_rule(), trials, seed, [_OWN_RULE])
    except (IrreducibleError, ComputationError) as error:
        if problem.parameters.ranged:
            message = "the worst case in a range needs the statistic's distribution"
            raise InputError(f"{message}. Fix the parameter with --set.", "statistic") from None
        cause = getattr(error, "cause", error.message)
    return measure_given_rule(problem, trials, seed, [_OWN_RULE, f"Nothing is predicted: {cause}"])


def draws(
    document: Document, trials: int | None, seed: int, tell: Tell
) -> tuple[Problem, Iterator[tuple[Ints, Floats]]]:
    """The problem, and batches of true states with their observations."""
    if document.is_sequential:
        return _runs(document, trials, seed, tell)
    with document.locating():
        problem = bare_problem(document, tell)
        count = trial_count(trials, check_size(problem, "Draw fewer samples."))
        if problem.parameters.ranged:  # each state is drawn at its worst value
            problem = solve(problem).problem
    distributions, samples = problem.observation_model or ((), 1)
    return problem, draw_trials(problem, distributions, samples, count, seed)


def _runs(
    document: Document, trials: int | None, seed: int, tell: Tell
) -> tuple[Problem, Iterator[tuple[Ints, Floats]]]:
    """Each trial of a sequential test is a whole run, so `decide` starts again with each."""
    solution = sequential_solution(document)
    with document.locating():
        planned, notes = plan_runs(solution, trials)
    for note in notes:
        tell(note)
    drawn = stretches(solution, planned, seed)
    return solution.problem, ((np.full(len(y), state), y[:, None]) for state, (y, _) in drawn)
