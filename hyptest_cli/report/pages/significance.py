"""The report of a significance test. Every test has the same sections, in its own `Wording`."""

from collections.abc import Sequence

from hyptest_cli.report.pages.hypotheses import (
    SIGNS,
    as_typed,
    hypotheses,
    p_text,
    precise,
    region_text,
    title_of,
)
from hyptest_cli.report.sections import Cell, Page, Part, Strong, Table, facts, matrix, shortened
from hyptest_cli.report.text import figure
from hyptest_cli.result import Record
from hyptest_cli.significance.definition import Wording
from hyptest_cli.significance.options import GREATER, LESS, TWO_SIDED
from hyptest_cli.significance.record import single
from hyptest_cli.significance.registry import definition_of
from hyptest_cli.significance.result import CountTable, SampleRow, TestResult

# Derived: below this α, the confidence level does not show in ten digits of a percentage.
_LEAST_SHOWN_ALPHA = 1e-8


def _sample_table(
    samples: Sequence[SampleRow], titles: Sequence[str], scale: float | None
) -> Table:
    def shown(value: float | None) -> str:
        if value is None:
            return ""
        return f"{value:,}" if isinstance(value, int) else precise(value, scale)

    def row(index: int) -> list[str]:
        name, n, figures = samples[index]
        return [
            name or ("first", "second")[index],
            shown(int(n)),
            *map(shown, map(single, figures)),
        ]

    rows = shortened(len(samples), row, "groups")
    if len(samples) == 1 and not samples[0].name:
        return Table(titles, [rows[0][1:]], word_columns=0)
    return Table(["sample", *titles], rows)


def _data(result: TestResult, record: Record, wording: Wording) -> list[Part]:
    data, paired = result.data(), result.inputs.paired
    if isinstance(data, CountTable):
        parts: list[Part] = [matrix("", data.rows, data.columns, data.cells)]
    else:
        titles = ["pairs" if paired else "n", *wording.sample_columns]
        parts = [
            _sample_table(data, titles, record["std_error"] if wording.operator == "−" else None)
        ]
    if missing := record["n_missing"]:
        what = "incomplete pair" if paired else "missing value"
        parts.append(f"Left out: {missing:,} {what}{'s' if missing > 1 else ''}.")
    return parts


def _estimate(record: Record, wording: Wording, alpha: float) -> list[Part]:
    """`alpha` is the chance that the interval misses."""
    estimate, error = record["estimate"], record["std_error"]
    low, high = record["conf_low"], record["conf_high"]
    has_interval = low is not None and high is not None
    scale = error or ((high - low) / 4 if has_interval else None)  # about one standard error
    rows: list[list[Cell]] = []
    if estimate is not None:
        rows.append([wording.quantity, precise(estimate, scale), wording.estimate_remark])
        rows.append(["standard error", error, wording.std_error_remark])
    if has_interval:
        confidence = f"{100 * (1 - alpha):.10g}%" if alpha > _LEAST_SHOWN_ALPHA else "1 − α"
        rows.append([f"{confidence} interval", f"{precise(low, scale)} to {precise(high, scale)}"])
    return [facts([*rows, ["effect size", record["effect_size"], wording.effect_size]])]


def _evidence(result: TestResult, record: Record) -> list[Part]:
    degrees = " and ".join(figure(df) for df in (record["df"], record["df2"]) if df is not None)
    rows: list[list[Cell]] = [
        [result.symbol, float(record["statistic"])],
        ["degrees of freedom", degrees or None],
    ]
    if result.alternative is None:
        return [facts([*rows, ["p-value", p_text(result, GREATER)]])]

    def row(side: str) -> Sequence[Cell]:
        cells = [f"{side} ({SIGNS[side]} {as_typed(record['null_value'])})", p_text(result, side)]
        if side != result.side:
            return [*cells, ""]
        return [Strong(cell) for cell in [*cells, "◀ chosen"]]

    sides = Table(["alternative", "p-value", ""], [*map(row, (TWO_SIDED, LESS, GREATER))])
    return [facts(rows), sides]


def _verdict(result: TestResult, record: Record) -> list[Part]:
    region = result.region()
    of_statistic = region_text(region.name, region.low, region.high, 1)
    ends = record["critical_low"], record["critical_high"]
    rows: list[list[Cell]] = [
        ["reject when", of_statistic or "never, with so few values"],
        ["that is, when", region_text("estimate", *ends, record["std_error"])],
    ]
    verdict, sign = ("Reject", "≤") if record["reject"] else ("Do not reject", ">")
    p, alpha = p_text(result, result.side), figure(record["alpha"])
    stated = Strong(f"{verdict} the null hypothesis: p = {p} {sign} α = {alpha}.")
    parts: list[Part] = [facts(rows), stated]
    if not result.inputs.within:
        return parts
    low, high = map(as_typed, result.inputs.within)
    shown = "shown" if record["reject"] else "not shown"
    return [*parts, f"Equivalence within {low} to {high} is {shown}."]


def page(result: TestResult) -> Page:
    record, wording = result.to_record(), definition_of(result.test).wording(result.inputs)
    null, alternative = hypotheses(result, wording)
    sections: list[tuple[str, list[Part]]] = [
        ("Hypotheses", [facts([["null", null], ["alternative", alternative]])]),
        ("Data", _data(result, record, wording)),
        (
            "Estimate",
            _estimate(record, wording, record["alpha"] * (2 if result.inputs.within else 1)),
        ),
        ("Test", _evidence(result, record)),
        ("Verdict", _verdict(result, record)),
        ("Notes", record["notes"]),
    ]
    return Page(title_of(result), sections)
