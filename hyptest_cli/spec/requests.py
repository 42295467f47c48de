"""A significance test or a power analysis as the user asked for it, by flags or by a spec.

Both give the same options under the same names. Here their values become typed, checked settings.
This module is on the path of a z-test from flags, so it imports no YAML or schema library.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hyptest_cli.data.data_source import DataSource
from hyptest_cli.data.io.dialect import Dialect
from hyptest_cli.errors import InputError
from hyptest_cli.significance.checks import checked, require_summaries
from hyptest_cli.significance.comparisons import COMPARE
from hyptest_cli.significance.definition import TestDefinition
from hyptest_cli.significance.frozen import Frozen
from hyptest_cli.significance.inputs import Inputs, ScoreInputs, SuccessInputs
from hyptest_cli.significance.options import (
    Choice,
    KeyColumn,
    Number,
    Option,
    RepeatedText,
    Switch,
    Text,
    TextList,
    words,
)

DATA = RepeatedText(
    name="data", metavar="[DATA]...", help="Files of raw data. Default: standard input."
)
_COLUMN2 = Text(name="column2", metavar="COL", help="The second sample's column.")
GROUP = KeyColumn(name="group", metavar="COL", help="The column that names each row's sample.")
_LEVELS = TextList(name="levels", metavar="A,B", help="The groups to compare, in order.")
_CONTROL = Text(name="control", metavar="LABEL", help="Compare each other group with this one.")
_PAIRED = Switch(name="paired", help="The values come in pairs.")
_ID = Text(name="id", metavar="COL", help="The column that names each pair.")
_BY = KeyColumn(name="by", metavar="COL", help="Run a test for each value of this column.")
_SUCCESS = Text(name="success", metavar="LABEL", help="The label of a success in raw data.")
_LABEL = KeyColumn(name="label", metavar="COL", help="The column of the two true labels.")
_HIGHER = Text(name="higher", metavar="LABEL", help="The label of high scores. Default: the last.")
_WEIGHTS = [
    Text(name="weight", metavar="COL", help="How many observations each row stands for."),
    Switch(name="no_weight", help="Each row is one observation."),
]
_RAW_OPTIONS = [  # the fields of a DataSource
    DATA,
    _LABEL,
    RepeatedText(name="column", metavar="COL", help="The column of values."),
    _COLUMN2,
    _PAIRED,
    GROUP,
    _LEVELS,
    _CONTROL,
    _ID,
    _BY,
    _SUCCESS,
    _HIGHER,
    *_WEIGHTS,
]
ADJUST = Choice(
    name="adjust",
    metavar="METHOD",
    help="For many: holm, bonferroni, sidak, bh or by.",
    spellings={
        **words("holm", "bonferroni", "sidak", "bh", "by"),
        "fdr": "bh",
        "fdr-bh": "bh",
        "fdr-by": "by",
    },
)
_BATCH = Text(name="batch", metavar="FILE", help="Run a test for each row of summaries.")
_KEEP = RepeatedText(name="keep", metavar="COL", help="A batch column that is not a typo.")


class TestRequest(Frozen):
    """A test to run: on the rows of `batch`, on the raw data of `source`, or else on `inputs`."""

    __test__ = False  # for pytest, which collects classes by this prefix

    definition: TestDefinition[Any]
    inputs: Inputs  # the summaries and options that were typed
    dialect: Dialect
    source: DataSource | None
    batch: str | None  # the path of a file of summaries
    arms: DataSource | None  # its `group`, `control` and `by`, if each of its rows is one group
    keep: Sequence[str]  # columns of it that pass through, however they are spelt
    adjust: str | None  # the method that adjusts many p-values


def options_of(definition: TestDefinition[Any]) -> list[Option]:
    """All that a test can be told, but for the dialect of its files."""
    unfit: list[Option] = [] if definition.takes_pairs else [_PAIRED, _ID]
    if not (definition.has_second_sample or definition.takes_pairs):
        unfit += [_COLUMN2, GROUP, _LEVELS]
    if COMPARE not in definition.options:
        unfit.append(_CONTROL)
    if not issubclass(definition.inputs, SuccessInputs):
        unfit.append(_SUCCESS)
    of_scores = issubclass(definition.inputs, ScoreInputs)
    unfit += [GROUP, _LEVELS, *_WEIGHTS] if of_scores else [_LABEL, _HIGHER]
    return [
        *(option for option in definition.own_options if option.in_batch),
        *(option for option in _RAW_OPTIONS if option not in unfit),
        ADJUST,
        *([_BATCH, _KEEP] if definition.summaries else []),
        *(option for option in definition.own_options if not option.in_batch),
    ]


def _picked(given: Mapping[str, Any], options: Iterable[Option]) -> dict[str, Any]:
    return {option.name: given[option.name] for option in options if option.name in given}


def _refuse_any(given: Mapping[str, Any], options: Iterable[Option], why: str) -> None:
    for name in _picked(given, options):
        raise InputError(why, name)


def _reads_raw_data(definition: TestDefinition[Any], given: Mapping[str, Any]) -> bool:
    """Whether the data are raw. Options that belong to another way of giving data are refused."""
    if not (given.get("by") or given.get("control") or given.get("batch")):
        _refuse_any(given, [ADJUST], "there is only one test. Give --by or --batch too.")
    raw_only = [o for o in _RAW_OPTIONS if not (o is _PAIRED and definition.pair_summaries)]
    if given.get("batch"):
        if given.get("control"):
            if not given.get("group") or given.get("paired"):
                raise InputError(
                    "it names one of unpaired groups. Give --group, and no pairs.", "control"
                )
            raw_only = [option for option in raw_only if option not in (GROUP, _CONTROL, _BY)]
        why = "this is for raw data, and a batch holds summaries. Drop one."
        _refuse_any(given, raw_only, why)
        return False
    _refuse_any(given, [_KEEP], "it names a column of a batch. Give --batch too.")
    if not definition.summaries:
        return True
    first = definition.summaries[0].name
    if first in given:
        hint = "Give --batch FILE with a row of summaries for each, and --group."
        _refuse_any(given, [_CONTROL], f"flags hold no named groups. {hint}")
        _refuse_any(given, raw_only, f"this is for raw data, but {first} is a summary. Drop one.")
        return False
    summaries = definition.all_summaries
    from_data = [s for s in summaries if not (isinstance(s, Number) and s.is_known)]
    hint = f"Give {first} too, or for raw data leave it out."
    _refuse_any(given, from_data, f"this is a summary, and {first} is missing. {hint}")
    return True


def request_for(
    definition: TestDefinition[Any],
    given: Mapping[str, Any],
    typed: Mapping[str, str],
    dialect: Dialect,
) -> TestRequest:
    """`given` has the value of each option that was stated. For `typed`, see `Inputs.typed`."""
    fields = _picked(given, [*definition.own_options, _PAIRED])
    inputs = checked(
        definition, definition.make_inputs(name=given.get("name"), typed=typed, **fields)
    )
    adjust = ADJUST.meaning(given["adjust"]) if "adjust" in given else None
    source = None
    if _reads_raw_data(definition, given):
        source = DataSource(**_picked(given, _RAW_OPTIONS))
    elif not given.get("batch"):
        require_summaries(definition, inputs)
    return TestRequest(
        definition=definition,
        inputs=inputs,
        dialect=dialect,
        source=source,
        batch=given.get("batch"),
        arms=DataSource(**_picked(given, _RAW_OPTIONS)) if "control" in given else None,
        keep=given.get("keep", ()),
        adjust=adjust,
    )
