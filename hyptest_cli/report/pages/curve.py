"""The report of a curve, and its charts."""

import numpy as np

from hyptest_cli.decision.analysis.curves import Curve, Position, RiskCurve, RocCurve
from hyptest_cli.report.chart import Chart, Series, leading
from hyptest_cli.report.sections import MOST_ROWS, Cell, Drawing, Page, Part, Table, facts
from hyptest_cli.report.text import estimate
from hyptest_cli.report.usual_names import typeset, usual_name

TITLES = {"roc": "ROC", "risk": "risk against the prior", "tradeoff": "trade-off"}
_SHOWN_POINTS = 11  # of a curve that has too many for a table
# Tuned: an ROC of more points than this is also drawn on log axes. Those reach down to a millionth,
# or two decades below any marked point, and lead if the chosen rule's false alarm is small.
_FEW_CORNERS, _LOG_FLOOR, _BELOW_MARKS, _SMALL_FALSE_ALARM = 30, 1e-6, 1e-2, 1e-2
_SMALL_EER = 1e-3  # Tuned
_CHANCE = np.append([0, 1e-300], np.geomspace(1e-6, 1, 91))  # also smooth on a log axis


def title_of(curve: Curve) -> str:
    return f"{curve.solution.problem.name}: {TITLES[curve.curve]}"


def page(curve: RocCurve | RiskCurve) -> Page:
    record = curve.to_record()

    def shown(field: str) -> Cell:
        error = record.get(f"{field}_std_error")
        return record[field] if error is None else estimate(record[field], error)

    if isinstance(curve, RocCurve):
        summary = [("area under the curve", shown("auc")), ("equal error rate", shown("eer"))]
        if "auc_hull" in record:
            summary.insert(1, ("area under its convex hull", shown("auc_hull")))
    else:
        priors = curve.least_favorable_priors.items()
        summary = [("minimax risk", shown("minimax_risk"))]
        summary += [(f"least favorable prior of {name}", prior) for name, prior in priors]
    return Page(
        title_of(curve),
        [
            ("Summary", [facts(summary)]),
            ("Points", points(curve)),
            ("Plot", [Drawing(_sketch(curve))]),
            ("Notes", list(curve.solution.problem.notes)),
        ],
    )


def points(curve: Curve) -> list[Part]:
    """A sampled figure is shown with its standard error, which then needs no column."""
    columns = curve.columns
    errors = {name: f"{name}_std_error" for name in columns if f"{name}_std_error" in columns}
    header = [name for name in columns if name not in errors.values()]

    def cell(name: str, k: int) -> Cell:
        value = float(columns[name][k])
        return estimate(value, float(columns[errors[name]][k])) if name in errors else value

    is_whole = curve.size <= MOST_ROWS
    shown = np.linspace(0, curve.size - 1, curve.size if is_whole else _SHOWN_POINTS).round()
    table = Table(header, [[cell(name, int(k)) for name in header] for k in shown], word_columns=0)
    remark = f"These are {_SHOWN_POINTS} of {curve.size:,} points. --format csv gives them all."
    return [table] if is_whole else [table, remark]


def _sketch(curve: Curve) -> Chart:
    """For the terminal. With a small equal error rate, detection would be a flat line at 1."""
    is_flat = isinstance(curve, RocCurve) and 0 < curve.eer < _SMALL_EER
    return charts_of(curve)[-1] if is_flat else leading(charts_of(curve))


def charts_of(curve: Curve) -> list[Chart]:
    if isinstance(curve, RocCurve):
        return _roc(curve)
    assert isinstance(curve, RiskCurve)
    return [_risk(curve) if curve.curve == "risk" else _tradeoff(curve)]


def _mark(label: str, x: float, y: float) -> Series:
    return Series(typeset(label), np.array([x]), np.array([y]), "mark")


def _names(curve: Curve) -> tuple[str, str]:
    """For the rules along the curve, and for the one that the criterion chooses."""
    if curve.solution.problem.statistic:
        return "thresholds", "the chosen threshold"
    return "best rules", "the optimal rule"


def _yours(position: Position | None) -> list[Series]:
    return [_mark("your rule", *position)] if position else []


def _roc(curve: RocCurve) -> list[Chart]:
    """The ROC; and if the tails reach far, detection and then miss against log false alarm."""
    false_alarm, detection, miss, *_ = curve.columns.values()
    optimal, given, eer = curve.optimal, curve.given, curve.eer
    rules, chosen = _names(curve)
    rules = f"{rules}, AUC {curve.auc:.4f}"
    x_label, y_label, miss_label = map(usual_name, ("p_false_alarm", "p_detection", "p_miss"))
    marks = [_mark(chosen, *optimal), *_yours(given), _mark(f"equal errors, {eer:.3g}", eer, eer)]
    series = [
        Series(rules, false_alarm, detection),
        Series("chance", _CHANCE, _CHANCE, "dotted"),
        *(mark._replace(y=1 - mark.y) for mark in marks),
    ]
    roc = Chart(x_label, y_label, series)
    marked = (eer, *optimal, *(given or ()), 1)
    floor = min(_LOG_FLOOR, *(_BELOW_MARKS * p for p in marked if p > 0)) / 3
    has_tails = not curve.solution.model.discrete or curve.size > _FEW_CORNERS
    if not has_tails or ((false_alarm >= floor) & (miss >= floor)).sum() <= 2:
        return [roc]
    errors = [Series(rules, false_alarm, miss), *marks]
    return [
        roc,
        roc._replace(log_x=True, floor=floor, leads=0 < optimal[0] < _SMALL_FALSE_ALARM),
        Chart(x_label, miss_label, errors, log_x=True, log_y=True, floor=floor),
    ]


def _risk(curve: RiskCurve) -> Chart:
    prior, least, of_rule, *_ = curve.columns.values()
    null, worst = next(iter(curve.least_favorable_priors.items()))
    series = [
        Series("least risk r*(λ)", prior, least),
        Series(f"risk of {_names(curve)[1]}", prior, of_rule, "dashed"),
        _mark(f"stated prior, {curve.optimal[0]:.3g}", *curve.optimal),
        _mark(f"least favorable prior, {worst:.3g}", worst, curve.minimax_risk),
        *_yours(curve.given),
    ]
    return Chart(f"prior λ of {null}", "risk", series)


def _tradeoff(curve: RiskCurve) -> Chart:
    """The Bayes rule lies where a line of constant average risk touches the curve."""
    (x, y, *_), problem, minimax = (
        curve.columns.values(),
        curve.solution.problem,
        curve.minimax_risk,
    )
    series = [Series(_names(curve)[0], x, y)]
    prior, least = float(problem.priors[problem.in_null].sum()), curve.solution.optimal_risk
    if 0 < prior < 1:
        ends = np.clip((least - (1 - prior) * y[[0, -1]]) / prior, x[0], x[-1])
        label = f"level set of r* = {least:.3g} at prior {prior:.3g}"
        series.append(Series(label, ends, (least - prior * ends) / (1 - prior), "dashed"))
    series += [_mark(_names(curve)[1], *curve.optimal), *_yours(curve.given)]
    if x[0] <= minimax <= x[-1] and y[-1] <= minimax <= y[0]:
        series.append(_mark(f"minimax, {minimax:.3g}", minimax, minimax))
    null, alternative = (f"conditional risk under {name}" for name in curve.least_favorable_priors)
    return Chart(null, alternative, series)
