"""The report of a simulated sequential test: what was measured beside what was predicted."""

from hyptest_cli.decision.sequential.simulation import SequentialSimulation
from hyptest_cli.report.pages.sequential import statement
from hyptest_cli.report.pages.simulation import agreement, confusion_beside_predicted
from hyptest_cli.report.sections import Page, Part, Table, shortened
from hyptest_cli.report.text import estimate


def page(simulation: SequentialSimulation) -> Page:
    return Page(
        simulation.solution.problem.name,
        [
            ("Simulation", agreement(simulation.trials, simulation.seed, simulation.agrees)),
            ("Problem", statement(simulation.solution)),
            ("Expected samples", [_samples(simulation)]),
            ("P(decision | state)", _confusion(simulation)),
            ("Notes", simulation.notes),
        ],
    )


def _samples(simulation: SequentialSimulation) -> Table:
    runs, predicted = simulation.trials_by_state, simulation.predicted_expected_samples
    rows = [
        (state, f"{runs[state]:,}", estimate(tally.mean, tally.std_error), predicted[state])
        for state, tally in simulation.tallies.items()
    ]
    header = ["state", "trials", "measured", "predicted"]
    return Table(header, shortened(len(rows), rows.__getitem__, "states"))


def _confusion(simulation: SequentialSimulation) -> list[Part]:
    shares, predicted = simulation.confusion, simulation.predicted_confusion
    if not (shares and predicted):
        return []
    return [confusion_beside_predicted(shares, predicted, simulation.trials_by_state)]
