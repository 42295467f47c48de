"""Checks of a test's inputs against its definition, for one test or for the rows of a batch."""

from collections.abc import Iterable, Sequence

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, anywhere, is_array, negation
from hyptest_cli.significance.definition import Faults, TestDefinition
from hyptest_cli.significance.inputs import Inputs
from hyptest_cli.significance.options import Choice, Number, Option


class RowError(InputError):
    """A fault in one of many tests. Whoever read the rows knows its line."""

    def __init__(self, message: str, key: str, row: int) -> None:
        super().__init__(message, key)
        self.row = row


def checked[OwnInputs: Inputs](
    definition: TestDefinition[OwnInputs], inputs: OwnInputs
) -> OwnInputs:
    """The inputs with each choice in its one spelling, once every number has passed its checks."""
    _refuse(inputs, _faults_of_sample(inputs, definition.summaries, inputs.n))
    _refuse(inputs, _faults_of_sample(inputs, definition.summaries2, inputs.n2))
    if inputs.paired:
        _refuse(inputs, _out_of_range(inputs, definition.pair_summaries))
    inputs = checked_options(inputs, definition.options)
    if definition.constraints:
        _refuse(inputs, definition.constraints(inputs))
    return inputs


def checked_options[OwnInputs: Inputs](inputs: OwnInputs, options: Sequence[Option]) -> OwnInputs:
    """The same for some options, each taken alone."""
    _refuse(inputs, _out_of_range(inputs, options))
    choices = [option for option in options if isinstance(option, Choice)]
    given = [choice for choice in choices if inputs.is_given(choice.name)]
    return inputs.replace(
        **{choice.name: choice.meaning(inputs.value_of(choice)) for choice in given}
    )


def require_summaries[OwnInputs: Inputs](
    definition: TestDefinition[OwnInputs], inputs: OwnInputs
) -> None:
    """All of the first sample's summaries must be there, and all or none of the second's."""
    samples = {definition.name: definition.summaries}
    further = definition.pair_summaries if inputs.paired else definition.summaries2
    for summary in definition.all_summaries:
        if inputs.is_given(summary.name) and summary not in [*definition.summaries, *further]:
            why = "n counts the pairs. Leave this out." if inputs.paired else "give --paired too."
            raise InputError(why, summary.name)
    if inputs.paired:
        samples = {f"{definition.name} --paired": [*definition.summaries, *further]}
    elif any(inputs.is_given(summary.name) for summary in further):
        samples["The second sample"] = definition.summaries2
    for sample, summaries in samples.items():
        for summary in summaries:
            if not inputs.is_given(summary.name):
                needed = ", ".join(other.name for other in summaries)
                hint = summary.if_missing if isinstance(summary, Number) else ""
                message = f"it is missing. {sample} needs {needed}. {hint}"
                raise InputError(message.rstrip(), summary.name)


def _out_of_range(inputs: Inputs, options: Iterable[Option]) -> Faults:
    for option in options:
        if isinstance(option, Number) and inputs.is_given(option.name):
            yield option, negation(option.range.holds(inputs.value_of(option))), option.range.words


def _faults_of_sample(inputs: Inputs, summaries: Sequence[Option], n: Value) -> Faults:
    """A row of a batch may stand for too few values to have a summary, and then needs none.

    Such a row is kept, as a test that could not be run.
    """
    for summary, is_wrong, wanted in _out_of_range(inputs, summaries):
        if is_array(n):
            value = inputs.value_of(summary)
            undefined = (n >= 1) & (n < summary.least_n) & (value != value)
            is_wrong = is_wrong & ~(undefined | _is_empty(inputs, summaries[0], n))
        yield summary, is_wrong, wanted


def _is_empty(inputs: Inputs, first_summary: Option, n: Value) -> Value:
    """The rows with no values: n is 0, and the first summary is blank, or if it is a count, 0."""
    value = inputs.value_of(first_summary)
    is_count = isinstance(first_summary, Number) and first_summary.range.whole
    return (n == 0) & (value == 0 if is_count else value != value)


def _refuse(inputs: Inputs, faults: Faults) -> None:
    for option, is_wrong, wanted in faults:
        if anywhere(is_wrong):
            row = int(is_wrong.argmax()) if is_array(is_wrong) else 0
            value = inputs.value_of(option)
            value = value[row] if is_array(value) else value
            raise RowError(option.refusal(value, wanted), option.name, row)
