"""The report of `sprt`."""

from hyptest_cli.decision.sequential.sprt import SprtResult
from hyptest_cli.report.sections import Page, Part, Table, facts
from hyptest_cli.report.text import figure


def page(test: SprtResult) -> Page:
    null, alternative = test.null_hypothesis, test.alternative
    rates = f"a false alarm of {figure(test.alpha)} and a miss of {figure(test.beta)}"
    models = [distribution.describe() for distribution in test.distributions]
    problem: list[Part] = [
        f"Wald's sequential test, for {rates}.",
        f"The null hypothesis is {null}.",
        Table(["state", "model"], list(zip(test.problem.states, models)), word_columns=2),
    ]
    count = "1 observation" if test.n == 1 else f"{test.n:,} observations"
    verdict = "No decision" if test.decision is None else f"Decide {test.decision}"
    figures = [
        ("log likelihood ratio", test.log_lr, f"of {alternative} over {null}"),
        ("upper bound", test.log_lr_high, f"at or above it, decide {alternative}"),
        ("lower bound", test.log_lr_low, f"at or below it, decide {null}"),
        ("missing values", f"{test.n_missing:,}" if test.n_missing else None, "left out"),
    ]
    result: list[Part] = [f"{verdict} after {count}.", facts(figures)]
    return Page(
        test.problem.name, [("Problem", problem), ("Result", result), ("Notes", test.notes)]
    )
