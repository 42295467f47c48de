"""A rule in sentences, and a rule on a table as its matrices."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hyptest_cli.decision.models.description import Boundary, Region, Regions, RuleDescription
from hyptest_cli.errors import listed
from hyptest_cli.numerics.types import Floats, Ints
from hyptest_cli.report.sections import MOST_COLUMNS, Cell, Part, Table, matrix, shortened
from hyptest_cli.report.text import figure

_STATISTICS = {"y": "y", "log_lr": "log L"}
# What a reader can take in: sentences, regions or outcomes in one sentence, and its characters.
_MOST_SENTENCES, _MOST_REGIONS, _MOST_OUTCOMES, _MOST_CHARACTERS = 12, 6, 4, 60
_MOST_RANDOMIZED = 1000  # outcomes that are looked at for their probabilities
_MOST_DIMENSIONS = {"linear": 6, "quadratic": 3}  # of a boundary that is written out
_RARE = 0.01  # a first decision this improbable is the one to name, since 0.99... says less
_MOST_EXTRA_DIGITS = 12  # Derived: with the usual four, all that a float holds


def choice_words(chances: Mapping[str, float]) -> str:
    if len(chances) == 1:
        return next(iter(chances))
    if len(chances) == 2:
        (first, p), (second, q) = chances.items()
        named, chance, other = (second, q, first) if q <= p or p > _RARE else (first, p, second)
        return f"{named} with probability {figure(chance)} (else {other})"
    return "by lot (" + listed(f"{name} {figure(p)}" for name, p in chances.items()) + ")"


def _sentences(cases: Mapping[str, list[str]], rest: str) -> list[str]:
    """`cases` holds the conditions for each choice. The choice `rest` takes what is left."""

    def sentence(choice: str) -> str:
        when = " or ".join(cases[choice])
        is_randomized = " with probability " in choice or choice.startswith("by lot (")
        return (
            f"When {when}, decide {choice}." if is_randomized else f"Decide {choice} when {when}."
        )

    if len(cases) == 1:
        return [f"Always decide {rest}."]
    lines = [sentence(choice) for choice in cases if choice != rest]
    if len(lines) > _MOST_SENTENCES:
        return [*lines[: _MOST_SENTENCES - 2], f"And so on, for {len(cases):,} choices in all."]
    return [*lines, f"Otherwise decide {rest}."]


def _resolved(value: float, spread: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    extra = int(math.log10(max(abs(value) / spread, 1.0))) if math.isfinite(value) else 0
    return figure(value, 4 + extra) if extra <= _MOST_EXTRA_DIGITS else figure(value)


def threshold_words(regions: Sequence[Region], spread: float, has_ties: bool) -> list[str]:
    """One threshold on the user's statistic T. With three regions, the middle one is that value."""
    below, *others = (choice_words(region["decide"]) for region in regions)
    value, cases = _resolved(regions[-1]["low"], spread), {below: list[str]()}
    if others:
        cases[others[-1]] = [f"T {'≥' if has_ties and len(others) == 1 else '>'} {value}"]
    if len(others) > 1:
        cases.setdefault(others[0], []).append(f"T = {value}")
    return _sentences(cases, below)


def region_words(rule: Regions, spread: float) -> list[str]:
    """`spread` is the scale of the statistic, which the printed thresholds must resolve."""
    regions, name = rule["regions"], _STATISTICS.get(rule["statistic"], f"the {rule['statistic']}")
    cuts = np.unique([float(region["low"]) for region in regions[1:]])
    spread = min([spread, *(10 * np.diff(cuts)).tolist()])

    def number(value: float) -> str:
        return _resolved(value, spread)

    def condition(index: int) -> str:
        low, high = regions[index]["low"], regions[index]["high"]
        under, over = "≤≥" if isinstance(regions[-1]["low"], int) else "<>"
        if low == high:
            return f"{name} = {number(low)}"
        if index == 0:
            return f"{name} {under} {number(high)}"
        if index == len(regions) - 1:
            return f"{name} {over} {number(low)}"
        return f"{number(low)} {under} {name} {under} {number(high)}"

    cases: dict[str, list[str]] = {}
    for index, region in enumerate(regions):
        cases.setdefault(choice_words(region["decide"]), []).append(condition(index))
    for conditions in cases.values():
        if (more := len(conditions) - _MOST_REGIONS) > 0:
            conditions[_MOST_REGIONS:] = [f"in {more:,} more regions"]
    is_two_sided = len(regions) == 3 and len(cases) == 2 and len(regions[1]["decide"]) == 1
    sentences = _sentences(cases, choice_words(regions[1 if is_two_sided else 0]["decide"]))
    if name == "log L":
        sentences.append("L is the likelihood ratio, the alternative's over the null's.")
    return sentences


def _choice_at(chances: Floats, decisions: Sequence[str]) -> str:
    return choice_words({name: p for name, p in zip(decisions, chances.tolist()) if p})


def table_words(rule: RuleDescription, decisions: Sequence[str]) -> list[str]:
    outcomes, chances = rule.outcomes, rule.decision_matrix
    assert outcomes and chances is not None
    is_certain = chances.max(axis=0) == 1
    certain = {name: np.flatnonzero(is_certain & (p == 1)) for name, p in zip(decisions, chances)}
    randomized: dict[str, list[int]] = {}
    for k in np.flatnonzero(~is_certain)[:_MOST_RANDOMIZED].tolist():
        randomized.setdefault(_choice_at(chances[:, k], decisions), []).append(k)

    def condition(rows: Ints | list[int]) -> str:
        names = [outcomes[k] for k in rows[:_MOST_OUTCOMES]]
        is_unwieldy = any("," in name for name in names) or len(", ".join(names)) > _MOST_CHARACTERS
        if len(rows) == 1:
            return f"y is {names[0]}"
        if is_unwieldy:
            return f"y is one of the {len(rows):,} outcomes marked so below"
        if len(rows) > _MOST_OUTCOMES:
            return f"y is one of {len(rows):,} outcomes ({', '.join(names[:-1])}, ...)"
        return f"y is {', '.join(names[:-1])} or {names[-1]}"

    cases = {name: [condition(rows)] for name, rows in (certain | randomized).items() if len(rows)}
    return _sentences(cases, next(iter(cases)))


def matrix_parts(
    rule: RuleDescription, decisions: Sequence[str], is_bayes: bool = True
) -> list[Part]:
    """G and D as the textbook has them, or for many outcomes a row each.

    Only a Bayes rule takes the least entry of each column of G, so no other is shown with it.
    """
    outcomes, chances, g = rule.outcomes, rule.decision_matrix, rule.weighted_costs
    assert outcomes and chances is not None and g is not None
    if len(outcomes) <= MOST_COLUMNS:
        return [
            *([matrix("weighted costs G", decisions, outcomes, g)] if is_bayes else []),
            matrix("decision matrix D", decisions, outcomes, chances),
            *_tie_words(rule),
        ]
    shown = decisions if is_bayes and len(decisions) < MOST_COLUMNS else []

    def row(k: int) -> Sequence[Cell]:
        return [outcomes[k], _choice_at(chances[:, k], decisions), *g[: len(shown), k].tolist()]

    header = ["outcome", "decide", *(f"G({name})" for name in shown)]
    rows = shortened(len(outcomes), row, "outcomes")
    return [Table(header, rows, word_columns=2), *_tie_words(rule)]


def _tie_words(rule: RuleDescription) -> list[str]:
    if not (rule.ties and (count := rule.optimal_rules)):
        return []
    ties = listed((f"{y} ({' or '.join(tied)})" for y, tied in rule.ties.items()), _MOST_OUTCOMES)
    rules = f"{count:,}" if count < 1e15 else figure(count) if count < 1e308 else "Over 1e308"
    return [f"Decisions tie at {ties}. {rules} deterministic rules are optimal."]


def boundary_words(boundary: Boundary, reject_null: str, accept_null: str) -> list[str]:
    """The boundary written out in few dimensions."""
    shape, size, quadratic = boundary["shape"], len(boundary["linear"]), boundary["quadratic"]
    otherwise = f"Otherwise decide {accept_null}."
    if quadratic is None or size > _MOST_DIMENSIONS[shape]:
        return [
            f"Decide {reject_null} when the likelihood ratio exceeds τ. {otherwise}",
            f"The boundary is {shape} in {size:,} dimensions. --json gives its coefficients.",
        ]
    names = [f"y{k + 1}" for k in range(size)] if size > 1 else ["y"]
    terms = []
    for i, j in zip(*np.triu_indices(size)):
        product = f"{names[i]}²" if i == j else f"{names[i]}·{names[j]}"
        terms.append((quadratic[i][j] * (1 if i == j else 2), f"·{product}"))
    terms += [*zip(boundary["linear"], (f"·{name}" for name in names)), (boundary["constant"], "")]
    formula = " + ".join(f"{figure(value)}{name}" for value, name in terms if value) or "0"
    inequality = f"  {formula} > 0".replace("+ -", "- ")
    return [f"Decide {reject_null} when", inequality, f"{otherwise} The boundary is {shape}."]
