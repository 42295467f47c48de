"""What a significance test consists of, and how to add one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hyptest_cli.errors import InputError
from hyptest_cli.numerics.elementwise import Value, anywhere, quietly
from hyptest_cli.significance.frozen import Frozen
from hyptest_cli.significance.inputs import CountInputs, GroupInputs, Inputs
from hyptest_cli.significance.options import ALTERNATIVE, Number, Option
from hyptest_cli.significance.result import TestResult, Untested
lazy from hyptest_cli.significance.power.inputs import PowerInputs
lazy from hyptest_cli.significance.power.model import PowerModel

# Pairs of a condition and what follows from it: a result, or the reason why there is none.
type Cases = Iterator[tuple[Value, Callable[[Any], TestResult] | str]]
# Triples of an option, the condition under which its value is wrong, and the words after "Give".
type Faults = Iterator[tuple[Number, Value, str]]

type MakePowerModel = Callable[[PowerInputs], PowerModel]


class Wording(Frozen):
    """What the report of a test calls things."""

    effect_size: str = ""  # such as "Cohen's d"
    sample_columns: Sequence[str] = ()  # a title for each figure of a `SampleRow`
    # What is estimated, such as "difference of means". The report makes the hypotheses from it:
    # "the difference of means (first − second) is 0", and "it is not 0".
    quantity: str = ""
    operator: str = "−"  # stands between the samples' names there; "/" for a ratio
    hypotheses: tuple[str, str] | None = None  # the null and the alternative, if not made so
    estimate_remark: str = ""
    std_error_remark: str = ""


class TestDefinition[OwnInputs: Inputs](Frozen):
    """All that hyptest knows of one test.

    Its command and flags, its keys in a spec and in the JSON schema, its columns in a batch, --by,
    `sweep`, `find`, its report and its plot all follow from this. To add a test, write a file in
    `significance/tests/` with the four parts below, and add its line to `registry.TESTS`.
    The sketch below is the model to follow; `tests/ttest.py` shows two samples, pairs and power.

    1. Its inputs: a subclass of the class in `inputs.py` that summarises raw data as it needs,
       namely `MomentInputs` (n, xbar and sd of one sample or two), `SuccessInputs`, `RankInputs`,
       `ScoreInputs`, `GroupInputs` or `CountInputs`. Add a field, with its default, for each
       summary or option that the class lacks, and a `Number`, `Choice` or `Switch` of that name:

           class VarianceInputs(MomentInputs):
               ratio: Value = 1.0

           RATIO = Number(name="ratio", metavar="X", help="... Default: 1.", range=POSITIVE)

       `options.py` has these kinds, the ranges, and ready options such as `SD`, `N2` and `ALPHA`.
       Raw data fill the base class's fields, whether or not they are among the test's summaries.

    2. Its result: a subclass of `TestResult` (result.py). In `__init__`, call the base's and set
       `method`, `symbol`, `statistic`, and those of `null_value`, `estimate`, `std_error`, `df` and
       `df2` that apply; a test with `ALTERNATIVE` needs `null_value`. Then define:

           log_tail(side)       log P(statistic ≤ observed) if side == LESS, else with ≥
           data()               [SampleRow(self.group, self.n, [a figure for each column]), ...]
           null_curve()         Curve(x=..., height=...), the statistic's density, for --plot
           critical_statistics  a property: self.rejection_ends(low, high)
           interval             a property, optional: self.interval_ends(low, high, least, most)

       Give both pairs of ends with `inputs.tail_alpha` in each tail. The properties `effect_size`
       and `critical_estimates` are optional too. If the statistic is an estimate over its standard
       error, `pivots.Pivot` has most of this. If the interval inverts the test, set
       `disagreement = ""`. Otherwise that text says why the two may disagree, and becomes a note
       when they do. `numerics/special` has log tails (normal, t, gamma and beta) that stay right
       far out, where those of scipy.stats may underflow.

    3. Its function, `cases`: a generator of pairs, of which the first whose condition holds
       applies. The second of a pair is the result's class, or a sentence on why there is no result:

           def cases(inputs: VarianceInputs) -> Cases:
               yield from no_data(inputs)  # from methods/preconditions.py
               yield inputs.n < 2, "too few values: it takes at least 2."
               yield True, VarianceTest

       The sentence stops a single test with an error, but among many it is only that row's note.
       For a fault that no data could mend, such as a missing second sample, raise `InputError`.

    4. `DEFINITION = TestDefinition(...)`, whose fields are described below.

    Under --by and --batch each `Value` is an array with an element for each test, and so are the
    conditions, unless the inputs are ranks or counts. So compute with numpy or with
    `numerics.elementwise`, and never put a `Value` in an `if`. Only `data()` and `null_curve()` see
    one test at a time. `hyptest --help` imports every test's file, so its imports of numpy and
    scipy must be `lazy`.
    """

    __test__ = False  # for pytest, which collects classes by this prefix

    name: str  # as in the registry
    help: str  # one line
    examples: Sequence[str]  # whole command lines
    inputs: type[OwnInputs]
    # What may be given in place of raw data; with none, there is no --batch. If the first of them
    # is given, all are needed; if it is not, files are read. The second sample's come all or none.
    summaries: Sequence[Option] = ()
    summaries2: Sequence[Option] = ()
    pair_summaries: Sequence[Option] = ()  # what --paired needs in place of `summaries2`
    # Include `ALPHA`. Without `ALTERNATIVE`, the test rejects in its statistic's upper tail.
    options: Sequence[Option]
    # Whether raw data may hold a second sample. `summaries2`, groups or counts imply that they may.
    takes_two_samples: bool = False
    takes_pairs: bool = False  # whether --paired makes one sample of differences from two
    for_more_groups: str = ""  # advice for a user whose data hold more than two samples
    cases: Callable[[OwnInputs], Cases]
    wording: Callable[[OwnInputs], Wording]
    # Checks that span several options, made on what was typed or is in a batch, before `cases`.
    constraints: Callable[[OwnInputs], Faults] | None = None
    power: MakePowerModel | None = None  # for `hyptest power`

    @property
    def sided(self) -> bool:
        return any(option.name == ALTERNATIVE.name for option in self.options)

    @property
    def has_second_sample(self) -> bool:
        """If not, raw data must be one sample, or else pairs if the test takes those."""
        of_several = issubclass(self.inputs, GroupInputs | CountInputs)
        return self.takes_two_samples or bool(self.summaries2) or of_several

    @property
    def own_options(self) -> list[Option]:
        """The summaries and the options: all that fills the test's inputs."""
        return [*self.all_summaries, *self.options]

    @property
    def all_summaries(self) -> list[Option]:
        return list(dict.fromkeys([*self.summaries, *self.summaries2, *self.pair_summaries]))

    def make_inputs(self, **fields: Any) -> OwnInputs:
        return self.inputs(test=self.name, sided=self.sided, **fields)

    def attempt(self, inputs: OwnInputs) -> TestResult:
        """A single test's result, which is `Untested` if its data allow none."""
        with quietly():
            case = next(case for holds, case in self.cases(inputs) if anywhere(holds))
            return Untested(inputs, case) if isinstance(case, str) else case(inputs)

    def run(self, inputs: OwnInputs) -> TestResult:
        """The same, but data that allow no result are an error."""
        result = self.attempt(inputs)
        if isinstance(result, Untested):
            raise InputError(result.reason)
        return result
