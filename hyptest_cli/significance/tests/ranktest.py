"""The Mann-Whitney test of two samples, and Wilcoxon's signed-rank test of one or of pairs."""

from hyptest_cli.numerics.tolerances import HUGE
from hyptest_cli.significance.definition import Cases, TestDefinition, Wording
from hyptest_cli.significance.inputs import RankInputs
from hyptest_cli.significance.methods.preconditions import no_data, refuse_relative_null
from hyptest_cli.significance.options import ALPHA, ALTERNATIVE, MU0
lazy from hyptest_cli.significance.methods import ranks


class RankTestInputs(RankInputs):
    mu0: float = 0.0


def cases(inputs: RankTestInputs) -> Cases:
    refuse_relative_null(inputs)
    yield from no_data(inputs)
    yield ranks.largest_finite(inputs) > HUGE, "the data pass 1e300. Rescale them."
    mu0, second = inputs.mu0, inputs.values2
    if second is None:
        null = (mu0 - inputs.origin) + inputs.residue(MU0)
        differences, errors = ranks.nonzero_differences(inputs, null)
        all_zero = "the differences are constant at zero, so there is nothing to rank."
        yield len(differences) == 0, all_zero
        yield True, lambda _: ranks.SignedRankTest(inputs, mu0, differences, errors)
    else:  # the origin cancels between the samples
        ranking = ranks.joint_ranking(inputs, second, mu0 + inputs.residue(MU0))
        yield len(ranking.ties) == 1, "the data are constant, so there is nothing to rank."
        yield True, lambda _: ranks.MannWhitneyTest(inputs, mu0, second, ranking)


def wording(inputs: RankTestInputs) -> Wording:
    of_one_sample = "median difference" if inputs.paired else "median"
    return Wording(
        quantity="shift" if inputs.two_samples else of_one_sample,
        effect_size="rank-biserial correlation",
        sample_columns=["median"],
        estimate_remark="Hodges-Lehmann",
    )


DEFINITION = TestDefinition(
    name="ranktest",
    help="Compare by ranks: Mann-Whitney, or Wilcoxon's signed ranks.",
    examples=[
        "hyptest ranktest old.txt new.txt",
        "hyptest ranktest diet.csv --column after --column2 before --paired",
    ],
    inputs=RankTestInputs,
    options=[MU0.replace(help="The null's median, or shift. Default: 0."), ALPHA, ALTERNATIVE],
    takes_two_samples=True,
    takes_pairs=True,
    for_more_groups="For more groups, use anova.",
    cases=cases,
    wording=wording,
)
