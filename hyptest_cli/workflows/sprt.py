"""`sprt`: Wald's sequential test on the rows of a file or pipe."""

from dataclasses import replace

import numpy as np

from hyptest_cli.data.observations import open_observations
from hyptest_cli.decision.sequential.checks import ON_SCORES
from hyptest_cli.decision.sequential.sprt import SprtResult, run_sprt, two_distributions
from hyptest_cli.spec.document import Document
from hyptest_cli.workflows.documents import DataFile
from hyptest_cli.workflows.problem import Tell, bare_problem

# They describe another rule.
_SET_ASIDE = ("criterion", "alpha", "samples", "deterministic", "statistic", "sequential")


@np.errstate(all="ignore")
def sprt_on_rows(
    document: Document, data: DataFile, alpha: float, beta: float, tell: Tell
) -> SprtResult:
    """Read no further than the row that decides."""
    with document.locating():
        problem = bare_problem(document, tell, *_SET_ASIDE)
        distributions = two_distributions(problem)
    notes = list(problem.notes)
    if document.content.get("samples", "1") != "1":
        notes.append("'samples' is set aside: the test takes as many as it needs.")
    if "statistic" in document.content:
        notes.append("'statistic' is set aside: the test sums log likelihood ratios.")
    if document.is_sequential:
        notes.append("'sequential' is set aside: these are Wald's bounds. 'decide' runs that test.")
    if "scores" in document.content:
        notes.append(ON_SCORES)
    with open_observations(
        data.path, data.dialect, distributions, data.columns, problem.features
    ) as rows:
        answers = rows.answers(
            lambda block: rows.log_likelihoods(block, rows.values(block), distributions),
            width=2 + len(rows.fields),
            others=False,
        )
        result = run_sprt(problem, alpha, beta, (answer for _, answer in answers))
    return replace(result, notes=[*notes, *rows.table.notes, *result.notes])
