"""The report of a power analysis."""

from hyptest_cli.report.sections import Cell, Page, Strong, Table, facts
from hyptest_cli.report.text import figure
from hyptest_cli.significance.comparisons import ODDS_RATIO
from hyptest_cli.significance.power.analysis import PowerAnalysis


def title_of(analysis: PowerAnalysis) -> str:
    is_named = analysis.method[0].isupper()  # as in Fisher's
    return analysis.inputs.name or f"Power of {'' if is_named else 'the '}{analysis.method}"


def effect_words(analysis: PowerAnalysis) -> str:
    effect = analysis.described
    if effect.p1 is not None:
        words = f"p1 = {figure(effect.p1)}"
        words += "" if effect.p0 is None else f" against p0 = {figure(effect.p0)}"
    elif effect.effect_size is None:
        words = f"a difference of {figure(effect.delta or 0)}"
    else:
        in_sds = f"{figure(effect.effect_size)} sd"
        words = in_sds if effect.delta is None else f"{figure(effect.delta)} ({in_sds})"
    ratio = "an odds ratio" if analysis.inputs.compare == ODDS_RATIO else "a ratio"
    return words if effect.ratio is None else f"{words}, {ratio} of {figure(effect.ratio)}"


def alternative_words(analysis: PowerAnalysis) -> str:
    return analysis.alternative or "between " + " and ".join(map(figure, analysis.model.nulls))


def page(analysis: PowerAnalysis) -> Page:
    inputs, effect = analysis.inputs, effect_words(analysis)
    power, beta = map(figure, analysis.chances)
    n = f"{analysis.n:,}{' pairs' if inputs.paired else ''}"
    if inputs.two_sample:
        n += " a group" if analysis.n2 == analysis.n else f" and n2 = {analysis.n2:,}"
        n += f", {analysis.n_total:,} in all"
    answer = {
        "n": f"The test needs n = {n}, and then has a power of {power}.",
        "power": f"The test has a power of {power}.",
        "effect": f"The least effect detected with that power is {effect}.",
    }[analysis.solved_for]
    design: list[list[Cell]] = [
        ["test", analysis.method if inputs.name else None],
        ["alternative", alternative_words(analysis)],
        ["null value", inputs.null_value],
        ["baseline", inputs.baseline],
        ["discordant", inputs.discordant],
        ["α", inputs.alpha],
        ["effect", None if analysis.solved_for == "effect" else effect],
        ["n", None if analysis.solved_for == "n" else n],
        ["power wanted", inputs.power],
    ]
    errors: list[list[Cell]] = [
        ["reject", f"{figure(analysis.size)} (type I error)", f"{power} (power)"],
        ["do not reject", 1 - analysis.size, f"{beta} (type II error, β)"],
    ]
    header = [
        "probability to",
        "if the null is true",
        "at this effect" if inputs.within else "if the effect is real",
    ]
    return Page(
        title_of(analysis),
        [
            ("Design", [facts(design)]),
            ("Answer", [Strong(answer)]),
            ("Errors", [Table(header, errors, word_columns=3)]),
            ("Notes", analysis.notes),
        ],
    )
