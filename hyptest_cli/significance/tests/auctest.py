"""DeLong's test of the area under an ROC, or of the difference of two on the same rows."""

from hyptest_cli.significance.definition import Cases, TestDefinition, Wording
from hyptest_cli.significance.inputs import ScoreInputs
from hyptest_cli.significance.options import ALPHA, ALTERNATIVE
lazy from hyptest_cli.significance.methods.areas import DeLongTest, compare_areas


def cases(inputs: ScoreInputs) -> Cases:
    too_few = "too few rows: it takes at least 2 of each label."
    yield min(each.shape[1] for each in inputs.scores) < 2, too_few
    areas = compare_areas(*inputs.scores)
    cause = (
        f"the AUCs differ by {areas.estimate:.4g} alike on every row"
        if inputs.paired
        else f"the scores are constant or separate the labels (the AUC is {areas.estimate:.4g})"
    )
    yield areas.std_error == 0, f"{cause}, so DeLong's standard error is 0 and there is no test."
    yield True, lambda _: DeLongTest(inputs, areas)


def wording(inputs: ScoreInputs) -> Wording:
    return Wording(
        quantity="difference of AUCs" if inputs.paired else "AUC", sample_columns=["AUC"]
    )


DEFINITION = TestDefinition(
    name="auctest",
    help="Test the area under an ROC, or compare two: DeLong's test.",
    examples=["hyptest example scores.csv | hyptest auctest --label fraud --column score"],
    inputs=ScoreInputs,
    options=[ALPHA, ALTERNATIVE],
    takes_two_samples=True,
    cases=cases,
    wording=wording,
)
