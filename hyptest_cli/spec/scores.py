"""The `scores` key: two states, their distributions and default priors, from a labelled file."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from hyptest_cli.data.io.dialect import Dialect
from hyptest_cli.data.scores import read_score_file
from hyptest_cli.decision.models.scores.distribution import LabelledScores, ranked
from hyptest_cli.decision.problem import Numbers, numbers
from hyptest_cli.errors import InputError, quoted, under
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.likelihoods import dialect_of
from hyptest_cli.spec.reuse import reused
from hyptest_cli.spec.shares import index_of

type _Scored = tuple[list[str], LabelledScores]  # the label that high scores point to comes second


def read_scores(spec: Mapping[str, Any], document: Document) -> _Scored:
    if spec.get("samples", 1) > 1:
        message = "the labelled scores show how one score behaves, not several together."
        raise InputError(f"{message} Combine them into one score first.", "samples")
    path = document.located(spec["scores"]["file"])
    with under("scores"):
        return reused(path, lambda: _read(path, spec["scores"], dialect_of(spec), _named(spec)))


def _named(spec: Mapping[str, Any]) -> list[str]:
    """Every name that the spec gives to a state."""
    tables = (spec.get(key) for key in ("costs", "gains"))
    rows = [row for table in tables if isinstance(table, dict) for row in table.values()]
    names = [spec["scores"].get("higher"), spec.get("null_hypothesis"), *spec["state_names"]]
    return [*filter(None, names), *(name for row in rows if isinstance(row, dict) for name in row)]


def label_shares(data: LabelledScores) -> Numbers:
    sizes = [len(scores) for scores in data.scores]
    return numbers([Fraction(size, sum(sizes)) for size in sizes])


def _read(path: str, given: Mapping[str, str], dialect: Dialect, named: list[str]) -> _Scored:
    by_label, notes, missing = read_score_file(path, given["label"], given["score"], dialect, named)
    if missing:
        notes.append(f"Rows left out for want of a label or a score: {missing:,}.")
    states = list(by_label)
    if "higher" in given and index_of(given["higher"], states, "a label", "higher") == 0:
        states.reverse()
    data = ranked(*(by_label[state] for state in states))
    if (auc := data.rank_auc) < 0.5:
        low, high = map(quoted, states)
        found = f"scores point to {low}, not to {high} (the AUC is {auc:.4g})."
        if "higher" not in given:
            raise InputError(f"high {found} If that is meant, add higher: {low}.")
        notes.append(f"In these data, high {found} Check 'higher'.")
    if min(map(len, data.scores)) < 2:
        notes.append("A label has only one score, so the risk cannot be cross-validated.")
    return states, replace(data, column=given["score"], notes=notes)
