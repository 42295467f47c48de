"""How each significance test gets its statistic from the summaries."""

from hyptest_cli.report.explain.steps import Values, given, number, substituted, worked
from hyptest_cli.report.sections import Formula, Part
from hyptest_cli.report.text import figure
from hyptest_cli.significance.methods.mean_ratios import MeanRatio, PairedMeanRatio
from hyptest_cli.significance.methods.means import MeanTest
from hyptest_cli.significance.methods.proportion_scores import ScoreTest
from hyptest_cli.significance.methods.proportions import ProportionTest, ProportionZTest
from hyptest_cli.significance.record import single
from hyptest_cli.significance.result import TestResult
from hyptest_cli.significance.tests.ttest import PooledTTest
lazy from hyptest_cli.significance.methods.paired_proportions import McNemarTest, TangoTest

_SE = r"\text{SE}"


def statistic(result: TestResult) -> list[Part]:
    match result:
        case MeanTest() if not result.inputs.two_samples:
            return _one_mean(result)
        case MeanTest():
            return _two_means(result, result)
        case PairedMeanRatio():
            return _pairs(result)
        case MeanRatio():
            return _two_means(result, result.difference)
        case ProportionZTest():
            return _proportions(result)
        case ScoreTest():
            return _score(result)
        case TangoTest():
            return _pairs(result)
        case ProportionTest():
            return _count(result)
    degrees = " and ".join(figure(single(df)) for df in (result.df, result.df2) if df is not None)
    symbol = result.symbol if result.symbol in ("z", "t") else "S"
    words = f"The statistic is {result.symbol}" + ", written S here" * (symbol == "S")
    return [
        words + (f", with {degrees} degrees of freedom." if degrees else "."),
        Formula([symbol, figure(single(result.statistic))]),
    ]


def _samples(test: MeanTest, suffixes: tuple[str, ...]) -> tuple[str, list[dict[str, str]]]:
    """The symbol of the standard deviation, and each sample's summaries."""
    sd = "s" if getattr(test.inputs, "sigma", None) is None else "σ"
    scale = min(single(test.std_error), abs(single(test.shift)) or single(test.std_error))
    samples = []
    for suffix, (_, n, (mean, spread)) in zip(suffixes, test.data()):
        shown = number(single(mean), scale), number(single(spread) or 0), str(int(n))
        samples.append({x + suffix: text for x, text in zip((r"\bar{x}", sd, "n"), shown)})
    return sd, samples


def _standardised(result: TestResult, top: str, values: Values, error: float) -> Formula:
    values = {**values, _SE: number(error)}
    return worked(result.symbol, rf"\frac{{{top}}}{{{_SE}}}", values, single(result.statistic))


def _over_error(
    result: TestResult, top: str, spread: str, values: Values, error: float
) -> list[Part]:
    """The standard error, whose formula is `spread`, and then `top` divided by it."""
    return [worked(_SE, spread, values, error), _standardised(result, top, values, error)]


def _degrees_of_one_sample(test: TestResult) -> list[Part]:
    if test.df is None:
        return []
    return [worked("ν", "n - 1", {"n": str(int(test.n))}, single(test.df))]


def _one_mean(test: MeanTest) -> list[Part]:
    sd, (sample,) = _samples(test, ("",))
    values = sample | {"μ_0": number(single(test.null_value), single(test.shift))}
    paired = ["The sample is the differences within the pairs."] if test.inputs.paired else []
    spread = rf"\frac{{{sd}}}{{\sqrt{{n}}}}"
    steps = _over_error(test, r"\bar{x} - μ_0", spread, values, single(test.std_error))
    return [*paired, given(values), *steps, *_degrees_of_one_sample(test)]


def _two_means(result: TestResult, test: MeanTest) -> list[Part]:
    """`test` is that of the difference. A ratio r is tested as the difference mean − r · mean2."""
    sd, (first, second) = _samples(test, ("_1", "_2"))
    is_ratio, error = result is not test, single(result.std_error)
    null = {"r_0" if is_ratio else "d_0": number(single(result.null_value), single(test.shift))}
    values, factor = first | second | null, "r_0^2 * " * is_ratio
    parts: list[Part] = [given(first), given(second), given(null)]
    one, other = rf"\frac{{{sd}_1^2}}{{n_1}}", rf"\frac{{{factor}{sd}_2^2}}{{n_2}}"
    spread = rf"\sqrt{{{one} + {other}}}"
    degrees = r"\frac{1}{\frac{w^2}{n_1 - 1} + \frac{(1 - w)^2}{n_2 - 1}}"
    if isinstance(test, PooledTTest):
        degrees = "n_1 + n_2 - 2"
        pooled = rf"\sqrt{{\frac{{(n_1 - 1) * s_1^2 + (n_2 - 1) * s_2^2}}{{{degrees}}}}}"
        parts.append(worked("s_p", pooled, values, single(test.pooled_sd)))
        values["s_p"] = number(single(test.pooled_sd))
        spread = rf"s_p * \sqrt{{\frac{{1}}{{n_1}} + \frac{{{'r_0^2' if is_ratio else 1}}}{{n_2}}}}"
    elif result.df is not None:
        # In each sample's share w of the squared standard error, Welch's formula fits on a line.
        own = result.error if isinstance(result, MeanRatio) else test.sd / test.n**0.5
        share = single(own / error) ** 2
        values["w"] = number(share, 1 - share)
    top = r"\bar{x}_1 - \bar{x}_2 - d_0"
    if is_ratio:
        spread, top = rf"\frac{{{spread}}}{{|\bar{{x}}_2|}}", r"\frac{\bar{x}_1}{\bar{x}_2} - r_0"
    parts += _over_error(result, top, spread, values, error)
    if "w" in values:
        parts += [
            "Welch's degrees of freedom follow from the first sample's share w of the variance.",
            worked("w", rf"\frac{{{one}}}{{{one} + {other}}}", values, share),
        ]
    return parts if result.df is None else [*parts, worked("ν", degrees, values, single(result.df))]


def _pairs(test: TestResult) -> list[Part]:
    scale = single(test.estimate - test.null_value)
    ends = {r"\hat{θ}": test.estimate, "θ_0": test.null_value, _SE: test.std_error}
    values = {symbol: number(single(value), scale) for symbol, value in ends.items()}
    return [
        "The estimate is set against θ₀, its value under the null. The standard error is that "
        "under the null, and allows for the pairing.",
        given(values),
        _standardised(test, r"\hat{θ} - θ_0", values, single(test.std_error)),
        *_degrees_of_one_sample(test),
    ]


def _estimates(test: ProportionTest) -> tuple[list[Part], dict[str, str]]:
    suffixes = ("_1", "_2") if test.inputs.two_samples else ("",)
    parts: list[Part] = []
    values: dict[str, str] = {}
    for x, (_, n, (successes, share)) in zip(suffixes, test.data()):
        scale = single(test.first - test.second)
        values |= {f"k{x}": str(successes), f"n{x}": str(int(n))}
        parts.append(worked(rf"\hat{{p}}{x}", rf"\frac{{k{x}}}{{n{x}}}", values, single(share)))
        values[rf"\hat{{p}}{x}"] = number(single(share), scale)
    return parts, values


def _proportions(test: ProportionZTest) -> list[Part]:
    parts, values = _estimates(test)
    if test.inputs.two_samples:
        pooled = single(test.null_proportion)
        parts += [
            "Under the null the samples share one proportion, so they are pooled.",
            worked(r"\bar{p}", r"\frac{k_1 + k_2}{n_1 + n_2}", values, pooled),
        ]
        values[r"\bar{p}"] = number(pooled, 1 - pooled)
        step, top = r"\frac{1}{n_1} + \frac{1}{n_2}", r"\hat{p}_1 - \hat{p}_2"
        error = rf"\sqrt{{\bar{{p}} * (1 - \bar{{p}}) * ({step})}}"
    else:
        values["p_0"] = number(null := single(test.null_value), 1 - null)
        step, top, error = r"\frac{1}{n}", r"\hat{p} - p_0", r"\sqrt{\frac{p_0 * (1 - p_0)}{n}}"
    parts.append(worked(_SE, error, values, single(test.std_error)))
    if test.correction:
        parts.append("The continuity correction moves the difference towards 0, but not past it.")
        bound, sign = (r"\min", "+") if test.first < test.second else (r"\max", "-")
        top = f"{bound}({top} {sign} 0.5 * ({step}), 0)"
    return [*parts, _standardised(test, top, values, single(test.std_error))]


def _score(test: ScoreTest) -> list[Part]:
    parts, values = _estimates(test)
    null = "r_0" if test.is_ratio else "d_0"
    likeliest = test.likeliest(test.null_value, *test.counts)
    under_null = {f"q_{k}": number(single(q), 1 - single(q)) for k, q in enumerate(likeliest, 1)}
    values |= under_null | {null: number(single(test.null_value))}
    top = r"\hat{p}_1 - r_0 * \hat{p}_2" if test.is_ratio else r"\hat{p}_1 - \hat{p}_2 - d_0"
    _, error = test.score(test.null_value, *test.counts)
    factor = "r_0^2 * " * test.is_ratio
    variance = rf"\frac{{q_1 * (1 - q_1)}}{{n_1}} + \frac{{{factor}q_2 * (1 - q_2)}}{{n_2}}"
    return [
        *parts,
        "The variance is taken at q₁ and q₂, the likeliest proportions that the null allows.",
        given({null: values[null], **under_null}),
        *_over_error(test, top, rf"\sqrt{{{variance}}}", values, single(error)),
    ]


def _count(test: ProportionTest) -> list[Part]:
    """An exact test: the statistic is a count K, whose distribution the null gives."""
    inputs, chance = test.inputs, r"\binom{n}{j} * p_0^j * (1 - p_0)^{n - j}"
    if isinstance(test, McNemarTest):
        words = "Of the n pairs that disagree, K favour the first. Under the null it is binomial."
        sizes = {"n": test.discordant, "p_0": 0.5}
    elif inputs.two_samples:
        words = "K is the first sample's successes. Given all m successes, it is hypergeometric."
        sizes = {"n_1": test.n, "n_2": test.n2, "m": inputs.successes + inputs.successes2}
        ways = r"\binom{n_1}{j} * \binom{n_2}{m - j}"
        chance = rf"\frac{{{ways}}}{{\binom{{n_1 + n_2}}{{m}}}}"
        if inputs.null_value is not None:
            words += " The null's odds ratio ψ tilts it, and c makes the chances add up to 1."
            sizes["ψ"], chance = inputs.null_value, f"c * {ways} * ψ^j"
    else:
        words = "K is the number of successes. Under the null it is binomial."
        sizes = {"n": test.n, "p_0": inputs.p0}
    values = {symbol: number(single(size)) for symbol, size in sizes.items()}
    return [
        words,
        given({"K": str(int(test.statistic)), **values}),
        Formula(["P(K = j)", chance, substituted(chance, values)]),
    ]
