"""The report of a rule's record on labelled rows."""

from collections.abc import Sequence

from hyptest_cli.decision.analysis.evaluation import FIGURES, Evaluation
from hyptest_cli.report.pages.figures import ERROR_WORDS
from hyptest_cli.report.sections import Cell, Page, Table, shortened
from hyptest_cli.report.text import figure

_WORDS = {"ppv": "positive predictive value", "npv": "negative predictive value", **ERROR_WORDS}


def page(evaluation: Evaluation) -> Page:
    problem, record = evaluation.problem, evaluation.to_record()
    shares = "their own shares" if problem.true_priors is None else "the true priors"
    samples = problem.observation_model.samples if problem.observation_model else 1
    unit = "rows" if samples == 1 else f"sets of {samples:,} rows"
    summary = f"{evaluation.n:,} {unit}, with the states at {shares}."
    if record["p_false_alarm"] is not None or record["p_miss"] is not None:
        summary += f" The null is {problem.null_hypothesis}."
    rows: list[Sequence[Cell]] = []
    for name in FIGURES:
        if record[name] is not None:
            interval = " to ".join(map(figure, evaluation.intervals.get(name, ())))
            rows.append(
                (_WORDS.get(name, name), record[name], interval, record[f"predicted_{name}"])
            )
    counts: list[Sequence[Cell]] = [
        (state, decision, f"{count:,}")
        for state, column in zip(problem.states, evaluation.tally.T.tolist())
        for decision, count in zip(problem.decisions, column)
        if count
    ]
    figures = Table(["", "measured", "95% interval", "predicted"], rows)
    pairs = shortened(len(counts), counts.__getitem__, "pairs")
    return Page(
        problem.name,
        [
            ("Record", [summary, figures]),
            ("Counts", [Table(["state", "decision", unit], pairs, word_columns=2)]),
            ("Notes", evaluation.notes),
        ],
    )
