"""`fit`: labelled rows to a spec, with its cross-validated error."""

from collections.abc import Iterator, Sequence

import numpy as np

from hyptest_cli.data.io.dialect import Hints
from hyptest_cli.data.io.labels import Labels, sort_order
from hyptest_cli.data.io.reader import open_table
from hyptest_cli.data.training import FOLDS, Training, choose_features
from hyptest_cli.decision.fitting import Classifier, estimate, merged
from hyptest_cli.errors import InputError, listed, quoted
from hyptest_cli.spec.fitted import spec_text
from hyptest_cli.workflows.documents import DataFile

_NO_FEATURE = "no feature varies. Give a column that does, beside the label."


@np.errstate(all="ignore")
def fit_spec(data: DataFile, label: str, model: str, smoothing: float) -> str:
    if not 0 <= smoothing < np.inf:
        raise InputError("give a finite count of 0 or more.", "smoothing")
    with open_table(data.path, data.dialect, Hints([label, *(data.columns or ())])) as table:
        column = table.column(label, "label")
        numeric, text = choose_features(table, column, data.columns)
        if not numeric and not text:
            raise InputError(" ".join([*table.notes, "No feature is left."]), where=table.source)
        if text and model != "naive-bayes":
            cause = f"{model} needs numbers, and {quoted(table.names[text[0]])} is text."
            raise InputError(f"{cause} Use naive-bayes, or choose with --column.", "model")
        training = Training(column, numeric, text, full=model != "naive-bayes")
        for block in table.blocks(numeric, [column, *text], others=False):
            training.add(block)
    classes = _in_order(training.classes, np.flatnonzero(training.sizes).tolist())
    states = [training.classes.names[code] for code in classes]
    gaps = _gaps(training, table.names)
    if len(classes) < 2:
        cause = " ".join(["fewer than two labels have a complete row.", *gaps])
        hint = "Choose other features with --column." if gaps else "Give more."
        raise InputError(f"{cause} {hint}", where=table.source)
    _check(training, classes, model, table.source)
    seen = [np.flatnonzero(counts.sum(axis=(0, 1))).tolist() for counts in training.counts]
    levels = {k: _in_order(training.outcomes[k], c) for k, c in enumerate(seen) if len(c) > 1}

    def fitted(codes: list[int], folds: Sequence[int]) -> Classifier:
        parts = training.moments
        moments = [merged([parts[c, f] for f in folds if (c, f) in parts]) for c in codes]
        counts = [training.counts[k][np.ix_(codes, folds, kept)] for k, kept in levels.items()]
        return estimate(moments, [each.sum(axis=1) + smoothing for each in counts], model == "lda")

    classifier, errors = fitted(classes, range(FOLDS)), 0
    if not len(classifier.varying) and not levels:
        raise InputError(_NO_FEATURE, where=table.source)
    outcomes = np.empty((len(training.tested_codes), len(levels)), np.intp)
    for place, (k, kept) in enumerate(levels.items()):
        order = np.argsort(kept)
        outcomes[:, place] = order[
            np.searchsorted(kept, training.tested_codes[:, 2 + k], sorter=order)
        ]
    for fold in range(FOLDS):
        rows, rest = training.tested_codes[:, 0] == fold, [f for f in range(FOLDS) if f != fold]
        known = [code for code in classes if any((code, f) in training.moments for f in rest)]
        picks = fitted(known, rest).classify(training.tested_numbers[rows], outcomes[rows])
        errors += int((np.array([*known, -1])[picks] != training.tested_codes[rows, 1]).sum())

    names = [table.names[numeric[place]] for place in classifier.varying]
    tables = {
        table.names[text[k]]: [training.outcomes[k].names[code] for code in kept]
        for k, kept in levels.items()
    }
    used = {*names, *tables}
    constant = [table.names[c] for c in [*numeric, *text] if table.names[c] not in used]
    notes = [*_notes(training, classifier, model, states, errors, constant), *gaps, *table.notes]
    notes += _case_twins([states, *tables.values()])
    return spec_text(classifier, states, names, tables, notes)


def _in_order(labels: Labels, codes: list[int]) -> list[int]:
    return [codes[place] for place in sort_order([labels.names[code] for code in codes])]


def _gaps(training: Training, names: Sequence[str]) -> list[str]:
    """A note on the incomplete rows, if there are any."""
    column, count = training.most_missing()
    rows = f"Rows left out for want of a label or a feature: {training.incomplete:,}."
    return [f"{rows} The column {quoted(names[column])} lacks the most: {count:,}."] * (count > 0)


def _case_twins(columns: list[list[str]]) -> Iterator[str]:
    """A note for each column in which two labels may be one, typed in two ways."""
    for labels in columns:
        last = {label.casefold(): label for label in labels}
        if twin := next((label for label in labels if last[label.casefold()] != label), None):
            pair = f"{quoted(twin)} and {quoted(last[twin.casefold()])}"
            yield f"{pair} differ only in case, and are kept apart."


def _check(training: Training, classes: list[int], model: str, source: str) -> None:
    single = [training.classes.names[code] for code in classes if training.sizes[code] == 1]
    if len(single) == len(classes):
        raise InputError("no label occurs twice. Name the column of classes.", "label")
    if single and training.numeric and model != "lda":
        cause = f"the label {quoted(single[0])} has one complete row, which gives no variance."
        raise InputError(f"{cause} Add rows, or pool with --model lda.", where=source)
    if not np.isfinite(merged(list(training.moments.values())).scatter).all():
        raise InputError("a feature's variance overflows. Rescale it.", where=source)


def _notes(
    training: Training,
    classifier: Classifier,
    model: str,
    states: list[str],
    errors: int,
    constant: list[str],
) -> list[str]:
    total, tested = int(training.sizes.sum()), len(training.tested_codes)
    rows = f"{tested:,} rows" + " drawn at random" * (tested < total)
    notes = [
        f"Fitted by {model} to {total:,} rows. As fitted, with equal costs, its {FOLDS}-fold "
        f"cross-validated error is {errors / tested:.3g} ({errors:,} of {rows}). "
        "Figures computed from the model hold only if the model is true."
    ]
    if constant:
        notes.append(f"Constant, and so left out: {listed(constant)}.")
    if widened := [state for state, flag in zip(states, classifier.widened) if flag]:
        fault = "A variance of 0" if model == "naive-bayes" else "A singular covariance"
        notes.append(
            f"{fault} was widened by a share of the overall variance in: {listed(widened)}."
        )
    left_out = [
        training.classes.names[c] for c in range(1, len(training.classes)) if not training.sizes[c]
    ]
    if left_out:
        notes.append(f"Labels left out, with no complete row: {listed(left_out)}.")
    return notes
