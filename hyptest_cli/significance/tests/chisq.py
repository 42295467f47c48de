"""The test of counts against shares, or of a table for independence: Pearson's, or an exact one."""

from hyptest_cli.errors import InputError
from hyptest_cli.significance.definition import Cases, TestDefinition, Wording
from hyptest_cli.significance.inputs import CountInputs
from hyptest_cli.significance.options import (
    ALPHA,
    COUNT,
    Choice,
    Number,
    NumberList,
    NumberTable,
    Range,
    words,
)
lazy from hyptest_cli.significance.methods import count_tables, pearson, random_tables


class ChiSquareInputs(CountInputs):
    method: str = "auto"
    trials: float | None = None  # by default it depends on the table's size
    seed: float = 0


COUNTS = NumberTable(name="counts", metavar="LIST", help="As 30,50,20, or a table as '10,20;30,5'.")
EXPECTED = NumberList(name="expected", metavar="LIST", help="The null's shares. Default: equal.")
METHOD = Choice(
    name="method",
    metavar="NAME",
    help="auto (the default), chi2 or exact.",
    spellings=words("auto", "chi2", "exact"),
)
TRIALS = Number(
    name="trials",
    metavar="N",
    help="Random tables of the Monte Carlo test.",
    range=Range(low=99.0, high=1e7, whole=True, words="a whole number from 99 to 10,000,000"),
    in_batch=False,
)
SEED = Number(name="seed", metavar="N", help="Their seed. Default: 0.", range=COUNT, in_batch=False)


def cases(inputs: ChiSquareInputs) -> Cases:
    """`exact` is Fisher's test for two by two, and a Monte Carlo test for any other shape.

    `auto` is exact where an expected count is small.
    """
    counts = count_tables.checked_counts(inputs)
    yield counts.sum() == 0, "no data: every count is zero."
    if len(counts) == 1:
        expected = count_tables.expected_from_shares(counts, inputs.expected)
        yield counts.size < 2, "the data are constant: there is one category, and it takes two."
    else:
        if inputs.expected:
            message = "a table's margins set what it expects. Leave this out."
            raise InputError(message, EXPECTED.name)
        inputs, counts = count_tables.without_empty_lines(inputs, counts)
        needs = "a table needs two rows and two columns that are not all zero."
        yield min(counts.shape) < 2, f"a variable is constant: {needs}"
        expected = count_tables.expected_from_margins(counts)

    table = inputs, counts, expected
    is_exact = inputs.method == "exact" or (
        inputs.method == "auto" and pearson.has_small_cell(expected)
    )
    yield not is_exact, lambda _: pearson.PearsonTest(*table)
    yield counts.shape == (2, 2), lambda _: pearson.FisherTableTest(*table)
    yield True, lambda _: random_tables.MonteCarloTest(*table, inputs.trials, inputs.seed)


def wording(inputs: ChiSquareInputs) -> Wording:
    if len(inputs.counts) > 1:
        hypotheses = "rows and columns are independent", "they are associated"
        return Wording(hypotheses=hypotheses, effect_size="Cramér's V")
    shares = "the expected shares" if inputs.expected else "equal shares"
    hypotheses = f"the categories have {shares}", "at least one share differs"
    return Wording(hypotheses=hypotheses, effect_size="Cohen's w")


DEFINITION = TestDefinition(
    name="chisq",
    help="Test counts against shares, or a table for independence.",
    examples=[
        "hyptest chisq --counts 315,108,101,32 --expected 9,3,3,1",
        "hyptest chisq survey.csv --column region --column2 answer",
    ],
    inputs=ChiSquareInputs,
    summaries=[COUNTS],
    options=[EXPECTED, ALPHA, METHOD, TRIALS, SEED],
    for_more_groups="For more groups, use chisq with --group and --column.",
    cases=cases,
    wording=wording,
)
