"""The report of a sweep: a table of its main fields, and a chart of the first."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.chart import Chart, Series, spans_decades
from hyptest_cli.report.sections import Cell, Drawing, Page, Part, thinned
from hyptest_cli.report.usual_names import setting, typeset, usual_name

_MOST_LINES = 10
# Tuned: values that grow by this factor, and mostly lie in the lowest quarter, get a log axis.
_LOG_AXIS_FACTOR = 30
# Tuned: a probability of detection that comes this far from 0 reads better on a linear axis.
_SATURATING = 0.1


@dataclass(frozen=True)
class Sweep:
    """What is kept of each row, for the report and the plot."""

    title: str
    varied: list[str]
    labels: list[str]  # the columns that name a row
    fields: list[str]  # the results that are shown
    target: str | None = None  # as `p_detection = 0.9`, if the first field was found by a search
    numbers: list[list[Any]] = field(default_factory=list)  # the varied values, then the fields
    cells: list[list[Cell]] = field(default_factory=list)  # the labels, then the fields, for people
    # Of each row: what tells its spec and test from others at that point, and the same in words.
    groups: list[tuple[Hashable, str]] = field(default_factory=list)
    notes: dict[str, None] = field(default_factory=dict)


def page(sweep: Sweep) -> Page:
    titles = [name.replace("given_rule.", "your ") for name in sweep.fields]
    table = thinned([*sweep.labels, *titles], sweep.cells)
    drawings: list[Part] = [Drawing(chart_of(sweep))] if sweep.varied else []
    return Page(
        sweep.title,
        [
            (
                f"For {sweep.target}" if sweep.target else "Sweep",
                [table._replace(word_columns=int(sweep.labels[0] == "name"))],
            ),
            ("Plot", drawings),
            ("Notes", list(sweep.notes)),
        ],
    )


def main_fields(record: Mapping[str, Any]) -> list[str]:
    """The fields that a table has room for, the one to plot first."""
    if "sequential" in record:
        return _sequential_fields(record)
    if "power" in record:
        names = sorted(["power", "n", "effect_size"], key=lambda key: key != record["solved_for"])
    elif "test" in record:
        names = ["p_value", "estimate", "statistic", "reject"]
        if record["p_value"] is None:  # an untested group, whose empty fields others may fill
            return names
    elif record.get("criterion") == "neyman-pearson":
        names = ["p_detection", "p_miss", "p_false_alarm"]
    elif record.get("criterion") == "minimax":
        names = ["max_risk", "risk", "p_error", "p_false_alarm", "p_miss"]
    elif record["risk"] == record.get("p_error"):
        names = ["p_error", "p_false_alarm", "p_miss"]
    else:
        names = ["risk", "p_error", "p_false_alarm", "p_miss"]
    if "p_error" in names and record.get("bit_error_rate") != record.get("p_error"):
        names.insert(names.index("p_error") + 1, "bit_error_rate")
    names = [name for name in names if record.get(name) is not None]
    if not record.get("given_rule"):
        return names
    # Beside the figures of the user's rule, the optimum's main figure is enough.
    errors = ["p_false_alarm"] if names[0] == "p_detection" else ["p_false_alarm", "p_miss"]
    of_given_rule = [names[0], *(name for name in errors if name in names)]
    return [*(f"given_rule.{name}" for name in of_given_rule), names[0]]


def _sequential_fields(record: Mapping[str, Any]) -> list[str]:
    """A state that is only judged is there for its operating characteristic or its run length."""
    null, alternative = record["null_hypothesis"], record["alternative"]
    is_cusum = record["sequential"] == "cusum"
    if judged := [state for state in record["states"] if state not in (null, alternative)]:
        accepted = [] if is_cusum else [f"confusion.{null}.{judged[0]}"]
        return [*accepted, f"expected_samples.{judged[0]}"]
    runs = [f"expected_samples.{state}" for state in (alternative, null)]
    if is_cusum:
        return [*runs, "log_lr_high"]
    has_target = record["alpha"] is not None
    return [*runs, *(["fixed_samples"] if has_target else ["p_false_alarm", "p_miss"])]


def chart_of(sweep: Sweep, all_fields: bool = False) -> Chart:
    """Against the varied name with the most values, with a line for each value of the others.

    Each spec, group of `by` or row of `batch` has lines of its own.

    Unless `all_fields`, it shows the first; if that is of the user's rule, the optimum's too.
    """
    first = sweep.fields[0]
    headline = (first, first.removeprefix("given_rule."))
    fields = [name for name in sweep.fields if all_fields or name in headline]
    varied, results = _numbers(sweep, fields)
    y_label, names = _names(fields, sweep.target)
    along = int(np.argmax([len(np.unique(column)) for column in varied.T]))
    others = [k for k in range(len(sweep.varied)) if k != along]
    rows_by_line: dict[tuple[tuple[float, ...], Hashable], list[int]] = {}
    for row in np.argsort(varied[:, along], kind="stable").tolist():
        rows_by_line.setdefault((tuple(varied[row, others]), sweep.groups[row][0]), []).append(row)
    lines, series = list(rows_by_line.items()), []
    for index in np.unique(np.linspace(0, len(lines) - 1, _MOST_LINES).round().astype(int)):
        (values, _), rows = lines[index]
        fixed = [setting(sweep.varied[k], value) for k, value in zip(others, values)]
        if group := sweep.groups[rows[0]][1]:
            fixed.append(group)
        for name, column in zip(names, results.T):
            words = [name, *fixed] if len(fields) > 1 or not fixed else fixed
            series.append(Series(", ".join(words), varied[rows, along], column[rows]))
    x = np.unique(varied[:, along])
    log_x = x[0] > 0 and x[-1] > _LOG_AXIS_FACTOR * x[0] and np.median(x) < x[-1] / 4
    is_share = first.endswith(("p_detection", "power")) or first.startswith("confusion.")
    saturates = is_share and float(np.nanmax(results)) > _SATURATING
    log_y = spans_decades(results) and not saturates
    return Chart(usual_name(sweep.varied[along]), y_label, series, bool(log_x), log_y)


def _names(fields: list[str], target: str | None) -> tuple[str, list[str]]:
    """Words for the axis of these fields, and for each one's line."""
    names = list(map(usual_name, fields))
    if target:
        field, _, value = target.partition(" = ")
        return f"{names[0]} for {usual_name(field)} {typeset(value)}", names
    if len(fields) == 2 and fields[0] == f"given_rule.{fields[1]}":
        return names[1], ["your rule", "the optimal rule"]
    if len(fields) > 1 and all(name.startswith("probability of") for name in names):
        return "probability", [name.removeprefix("probability of ") for name in names]
    return ", ".join(names), names


def _numbers(sweep: Sweep, fields: list[str]) -> tuple[Floats, Floats]:
    """The varied values and these fields, as two arrays with a row for each of the sweep's."""
    count = len(sweep.varied)
    columns = [*range(count), *(count + sweep.fields.index(name) for name in fields)]
    try:
        table = np.array([[row[k] for k in columns] for row in sweep.numbers], dtype=float)
    except TypeError, ValueError:
        raise InputError("a plot shows numbers. Give --get fields that hold one.", "plot") from None
    return table[:, :count], table[:, count:]
