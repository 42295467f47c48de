"""The test of whether several groups have one mean. `methods/anova.py` has the formulas."""

from hyptest_cli.errors import quoted
from hyptest_cli.significance.definition import Cases, TestDefinition, Wording
from hyptest_cli.significance.inputs import GroupInputs, Groups
from hyptest_cli.significance.options import ALPHA, EQUAL_VAR
lazy from hyptest_cli.significance.methods.anova import Anova, FRatios, f_ratios


class AnovaInputs(GroupInputs):
    equal_var: bool = False


def _a_constant_group(groups: Groups) -> str:
    names = [name for k, name in groups.names if groups.sd[k] <= groups.rounding[k]]
    return f"the group {quoted(names[0])}" if names else "a group"


def cases(inputs: AnovaInputs) -> Cases:
    all_ratios = f_ratios(inputs.groups, inputs.equal_var)
    ratios = FRatios._make(column[inputs.index] for column in all_ratios)
    yield inputs.n == 0, "no data: every value is missing."
    hint = "Give --group, or a file or a --column for each."
    yield ratios.groups < 2, f"there is one group, and it takes two. {hint}"
    if inputs.equal_var:
        yield inputs.n == ratios.groups, "too few values: some group needs at least 2."
    else:
        too_few = "too few values: each group needs at least 2, or give --equal-var."
        yield ratios.smallest_n < 2, too_few
    all_constant = "the data are constant within each group, but for rounding."
    yield ratios.constant_groups == ratios.groups, all_constant
    if not inputs.equal_var:
        cause = f"{_a_constant_group(inputs.groups)} is constant, so Welch's test cannot weigh it."
        yield ratios.constant_groups > 0, f"{cause} Try --equal-var."
    yield ratios.f != ratios.f, "the data spread beyond 1e300. Rescale them."
    yield True, lambda chosen: Anova(chosen, all_ratios, inputs.equal_var)


def wording(inputs: AnovaInputs) -> Wording:
    return Wording(
        hypotheses=("all groups have the same mean", "at least one mean differs"),
        effect_size="η², the share of variance between groups",
        sample_columns=["mean", "sd"],
    )


DEFINITION = TestDefinition(
    name="anova",
    help="Test whether several groups have the same mean (Welch).",
    examples=[
        "hyptest anova plants.csv --column weight --group dose",
        "hyptest anova low.txt middle.txt high.txt --equal-var",
    ],
    inputs=AnovaInputs,
    options=[ALPHA, EQUAL_VAR],
    cases=cases,
    wording=wording,
)
