"""The report of a simulation: what was measured beside what was predicted."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from hyptest_cli.decision.analysis.simulation import Simulation
from hyptest_cli.report.pages.figures import FIGURE_WORDS, shown_figures
from hyptest_cli.report.pages.statement import statement
from hyptest_cli.report.sections import Cell, Page, Table, shortened
from hyptest_cli.report.text import estimate

type Confusion = Mapping[str, Mapping[str, Any]]  # by decision, then state


def agreement(trials: int, seed: int, agrees: bool | None) -> list[str]:
    verdict = "They DO NOT agree with the solution."
    if agrees:
        verdict = "They agree with the solution, within four standard errors."
    elif agrees is None:
        verdict = "There is no solution to compare them with."
    return [f"{trials:,} trials with seed {seed}.", verdict]


def page(simulation: Simulation) -> Page:
    verdict = agreement(simulation.trials, simulation.seed, simulation.agrees)
    confusion = confusion_beside_predicted(
        simulation.confusion, simulation.predicted_confusion, simulation.trials_by_state
    )
    return Page(
        simulation.problem.name,
        [
            ("Simulation", [*verdict, *_figures(simulation)]),
            ("Problem", statement(simulation.problem)),
            ("P(decision | state)", [confusion]),
            ("Notes", simulation.notes),
        ],
    )


def _figures(simulation: Simulation) -> list[Table]:
    record = simulation.to_record()
    rows: list[Sequence[Cell]] = []
    for name in shown_figures(simulation.problem):
        measured, predicted = record.get(name), record.get(f"predicted_{name}")
        if name == "risk":
            measured = estimate(measured, simulation.std_error)
        if measured is not None or predicted is not None:
            rows.append((FIGURE_WORDS[name], measured, predicted))
    return [Table(["", "measured", "predicted"], rows)] if rows else []


def confusion_beside_predicted(
    shares: Confusion, predicted: Confusion | None, trials_by_state: Mapping[str, int]
) -> Table:
    states, decisions = list(trials_by_state), list(shares)

    def row(k: int) -> Sequence[Cell]:
        j, i = divmod(k, len(decisions))
        state, decision = states[j], decisions[i]
        share, count = shares[decision][state], trials_by_state[state]
        measured = estimate(share, math.sqrt(share * (1 - share) / count)) if count else None
        return [state, decision, measured, predicted[decision][state] if predicted else None]

    header = ["state", "decision", "measured", "predicted"]
    return Table(header, shortened(len(states) * len(decisions), row, "pairs"), word_columns=2)
