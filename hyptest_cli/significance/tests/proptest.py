"""The test of one proportion against `p0`, or of two for equality: exact, or by a z-test."""

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import anywhere, minimum
from hyptest_cli.significance.comparisons import (
    COMPARISON_OPTIONS,
    DIFFERENCE,
    ODDS_RATIO,
    stated_nulls,
)
from hyptest_cli.significance.definition import Cases, Faults, TestDefinition, Wording
from hyptest_cli.significance.equivalence import with_comparisons
from hyptest_cli.significance.methods.preconditions import no_data
from hyptest_cli.significance.methods.proportion_scores import ScoreTest
from hyptest_cli.significance.methods.proportions import ProportionInputs, ProportionZTest
from hyptest_cli.significance.options import (
    ALPHA,
    ALTERNATIVE,
    COUNT,
    MAX_COUNT,
    N2,
    PROBABILITY,
    Choice,
    N,
    Number,
    Switch,
    words,
)
from hyptest_cli.significance.proportion_measures import FEW_EXPECTED
from hyptest_cli.significance.result import TestResult
lazy from hyptest_cli.significance.methods.exact_proportions import BinomialTest, FisherTest
lazy from hyptest_cli.significance.methods.odds_ratios import OddsRatioTest
lazy from hyptest_cli.significance.methods.paired_proportions import McNemarTest, TangoTest
lazy from hyptest_cli.significance.power import conditional, proportions
lazy from hyptest_cli.significance.power.inputs import PowerInputs
lazy from hyptest_cli.significance.power.model import PowerModel

SUCCESSES = Number(name="successes", metavar="K", help="The sample's successes.", range=COUNT)
SUCCESSES2 = SUCCESSES.replace(name="successes2", help="The second sample's successes.")
BOTH = Number(
    name="both",
    metavar="K",
    help="With --paired, the pairs in which both succeed.",
    range=COUNT,
    if_missing="If the successes count only the pairs that disagree, give 0.",
)
P0 = Number(name="p0", metavar="P", help="The null's proportion. Default: 0.5.", range=PROBABILITY)
METHOD = Choice(
    name="method",
    metavar="NAME",
    help="auto (the default), z or exact.",
    spellings=words("auto", "z", "exact"),
)
CORRECT = Switch(name="correct", help="Correct the z-test for continuity.")


def constraints(inputs: ProportionInputs) -> Faults:
    for successes, n in (SUCCESSES, N), (SUCCESSES2, N2):
        if inputs.is_given(successes.name) and inputs.is_given(n.name):
            too_many = inputs.value_of(successes) > inputs.value_of(n)
            yield successes, too_many, f"no more than {n.name}"
    if all(map(inputs.is_given, [BOTH.name, SUCCESSES.name, SUCCESSES2.name, N.name])):
        yield SUCCESSES2, inputs.successes2 > inputs.n, "no more than n"
        too_many = inputs.both > minimum(inputs.successes, inputs.successes2)
        yield BOTH, too_many, "no more than either sample's successes"
        too_few = inputs.both < inputs.successes + inputs.successes2 - inputs.n
        yield BOTH, too_few, "at least successes + successes2 − n"


def _exact_test(inputs: ProportionInputs) -> TestResult:
    return FisherTest(inputs) if inputs.two_samples else BinomialTest(inputs)


def _odds_ratio_test(inputs: ProportionInputs) -> TestResult:
    return OddsRatioTest(inputs)


def _check_nulls(inputs: ProportionInputs | PowerInputs, is_comparison: bool) -> None:
    key = "within" if inputs.within else "null_value"
    low, high = (-1.0, 1.0) if is_comparison else (0.0, 1.0)
    if inputs.compare != DIFFERENCE:
        low, high = 0.0, MAX_COUNT
    for null in stated_nulls(inputs):
        if anywhere((null <= low) | (null >= high)):
            raise InputError(f"it must lie above {low:g} and below {high:g}.", key)


def _comparisons(inputs: ProportionInputs) -> Cases:
    """Of two samples, the cases of a ratio or a margin. Each has one method."""
    method = "exact" if inputs.compare == ODDS_RATIO else "z"
    if inputs.method not in ("auto", method) or inputs.correct:
        why = f"this comparison has only the method '{method}', uncorrected. Leave this out."
        raise InputError(why, CORRECT.name if inputs.correct else METHOD.name)
    yield from no_data(inputs)
    if inputs.compare != DIFFERENCE:
        yield inputs.successes + inputs.successes2 == 0, "there are no successes, so no ratio."
    if inputs.compare == ODDS_RATIO:
        yield inputs.least_expected == 0, "there are no failures, so no odds."
        yield True, _odds_ratio_test
    else:
        yield True, ScoreTest


def _pairs(inputs: ProportionInputs) -> Cases:
    if inputs.compare != DIFFERENCE:
        raise InputError("paired proportions are compared by their difference only.", "compare")
    if inputs.correct:
        raise InputError("pairs take no correction. Leave this out.", CORRECT.name)
    if stated_nulls(inputs) and inputs.method == "exact":
        raise InputError("a margin has only the method 'z'. Leave this out.", METHOD.name)
    yield from no_data(inputs)
    yield True, TangoTest if stated_nulls(inputs) or inputs.method == "z" else McNemarTest


def cases(inputs: ProportionInputs) -> Cases:
    """The method `auto` is exact for one sample, and for two with a small expected count."""
    is_comparison = inputs.two_samples or inputs.paired
    if is_comparison and inputs.is_given(P0.name):
        raise InputError("two proportions are tested for equality. Leave p0 out.", P0.name)
    _check_nulls(inputs, is_comparison)
    if inputs.paired:
        yield from _pairs(inputs)
        return
    if inputs.two_samples and (inputs.compare != DIFFERENCE or stated_nulls(inputs)):
        yield from _comparisons(inputs)
        return
    is_exact = inputs.method == "exact" or (inputs.method == "auto" and not inputs.two_samples)
    if inputs.correct and is_exact:
        raise InputError("the exact test takes no correction. Give --method z too.", CORRECT.name)
    yield from no_data(inputs)
    if is_exact:
        yield True, _exact_test
    elif inputs.method == "auto":
        yield inputs.least_expected < FEW_EXPECTED, _exact_test
    else:
        constant = "the data are constant, all successes or all failures. Use the method 'exact'."
        yield inputs.least_expected == 0, constant
    yield True, ProportionZTest


def wording(inputs: ProportionInputs) -> Wording:
    if inputs.paired:
        return Wording(
            quantity="difference of proportions",
            sample_columns=["first only", "second only"],
            std_error_remark="under the null",
        )
    compared = "odds ratio" if inputs.compare == ODDS_RATIO else f"{inputs.compare} of proportions"
    return Wording(
        quantity=compared if inputs.two_samples else "proportion",
        operator="−" if inputs.compare == DIFFERENCE else "/",
        effect_size="Cohen's h",
        sample_columns=["successes", "proportion"],
        std_error_remark="under the null",
    )


def power(inputs: PowerInputs) -> PowerModel:
    _check_nulls(inputs, inputs.two_sample or inputs.paired)
    if inputs.paired:
        return conditional.PairedPower(inputs)
    if inputs.compare == ODDS_RATIO:
        return conditional.FisherPower(inputs)
    if inputs.two_sample:
        return proportions.TwoProportionPower(inputs)
    return proportions.BinomialPower(inputs)


DEFINITION = TestDefinition(
    name="proptest",
    help="Test a proportion, or compare two.",
    examples=[
        "hyptest proptest --successes 20217 --n 40000",
        "hyptest proptest visits.csv --column bought --group page",
    ],
    inputs=ProportionInputs,
    summaries=[SUCCESSES, N],
    summaries2=[SUCCESSES2, N2],
    pair_summaries=[SUCCESSES2, BOTH],
    options=[P0, *COMPARISON_OPTIONS, ALPHA, ALTERNATIVE, METHOD, CORRECT],
    takes_pairs=True,
    for_more_groups="For more groups, use chisq with --group and --column.",
    cases=with_comparisons(cases, P0.name),
    wording=wording,
    constraints=constraints,
    power=power,
)
