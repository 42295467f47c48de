"""What a test is run on: the summaries of its data, and the values of its options.

There is a subclass of `Inputs` for each way to summarise raw data. A test derives its own inputs
from one of them, which decides how files are read for it, and adds a field for each of its options.

A `Value` is a number, or an array of shape (tests,) when --by or --batch runs many tests at once.
A summary that is None is absent: `n2` is None for one sample, and for pairs.
"""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self
lazy from fractions import Fraction

from hyptest_cli.numerics.elementwise import Value, is_array
from hyptest_cli.numerics.types import Bools, Floats, Ints
from hyptest_cli.significance.frozen import Frozen
from hyptest_cli.significance.options import TWO_SIDED, Option


class Inputs(Frozen):
    """What every test is told."""

    # Whether many tests come as arrays. If not, the test's function is called once for each.
    ELEMENTWISE: ClassVar[bool] = True

    test: str = ""  # its name in the registry
    sided: bool = True  # whether it has the three alternatives
    name: str | None = None  # the title that a spec gave
    alpha: Value = 0.05
    alternative: str = TWO_SIDED
    typed: Mapping[str, str] = frozendict()  # see `Number.keeps_text`
    compare: str = "difference"  # these three are described in comparisons.py
    null_value: Value = None
    within: Sequence[float] | None = None

    n: Value = None
    n2: Value = None
    # The rest come mostly from raw data.
    group: str | None = None  # the first sample's name
    group2: str | None = None
    paired: bool = False  # whether the one sample is of the differences of pairs
    n_missing: Value = None
    notes: Sequence[str] = ()  # from reading the data
    has_residues: bool = False  # whether the data were read to more digits than a float holds

    @property
    def two_samples(self) -> bool:
        return self.n2 is not None

    @property
    def tail_alpha(self) -> Value:
        """The part of α that lies in one tail."""
        return self.alpha / 2 if self.alternative == TWO_SIDED else self.alpha

    def value_of(self, option: Option) -> Value:
        return getattr(self, option.name)

    def residue(self, option: Option) -> float:
        """The option as typed, less its float, if the data keep such digits too. Otherwise 0."""
        if not self.has_residues:
            return 0.0
        try:
            return float(Fraction(self.typed.get(option.name, 0)) - Fraction(self.value_of(option)))
        except ValueError:  # an expression, which has no more digits than its float
            return 0.0

    def with_data(self, data: Inputs) -> Self:
        """These options, with the summaries that were made of raw data."""
        return self.replace(**vars(data))

    def take(self, tests: int | Ints | Bools) -> Self:
        """The inputs of some of many tests."""
        arrays = {name: value[tests] for name, value in vars(self).items() if is_array(value)}
        return self.replace(**arrays)

    def only(self) -> Self:
        """The inputs of the one test that the arrays hold, as Python's own numbers."""
        numbers = {name: value.item() for name, value in vars(self).items() if is_array(value)}
        return self.replace(**numbers)


class MomentInputs(Inputs):
    """The size, mean and sd of one sample of numbers, or of two.

    A mean is `xbar + excess`. From raw data, `xbar` is one of the values and `excess` the mean's
    distance from it: kept apart, they hold their digits however far the data lie from zero.
    """

    xbar: Value = None
    excess: Value = 0.0
    sd: Value = None
    xbar2: Value = None
    excess2: Value = 0.0
    sd2: Value = None
    rounding: Value = 0.0  # the sd that rounding alone could give the raw data
    # Pairs are one sample of differences. Only for their ratio do raw data give these too.
    sd_of_firsts: Value = None
    sd_of_seconds: Value = None
    mean_of_seconds: Value = None


class SuccessInputs(Inputs):
    """The size and the number of successes of one sample of outcomes, or of two.

    Of `n` pairs, `both` succeed twice, and are among each sample's successes. The tests need only
    the other pairs, so raw data leave those out of all three counts.
    """

    successes: Value = None
    successes2: Value = None
    both: Value = 0.0


class RankInputs(Inputs):
    """All the values of one sample or two, of shapes (n,) and (n2,). They may be infinite."""

    ELEMENTWISE = False

    values: Floats
    values2: Floats | None = None
    errors: Floats | None = None  # how far rounding can have moved each, if more than a float's
    errors2: Floats | None = None
    origin: float = 0.0  # what was subtracted from every value, so as to keep its digits


class ScoreInputs(Inputs):
    """A classifier's scores, as (columns, rows) for each label. High ones point to the second."""

    ELEMENTWISE = False

    labels: Sequence[str] = ()
    scores: Sequence[Floats] = ()


class Groups(Frozen):
    """The groups of all the tests together. Each array has the shape (groups,); none is empty."""

    tests: int  # how many there are
    test: Ints  # the one that each group belongs to
    n: Floats
    origin: Floats  # a group's mean is `origin + excess`, as in `MomentInputs`
    excess: Floats
    sd: Floats
    rounding: Floats  # the sd that rounding alone could give it
    names: Sequence[tuple[int, str]] = ()  # of a single test: each place and name, in report order


class GroupInputs(Inputs):
    """The size, mean and sd of any number of groups. `n` is their total size."""

    groups: Groups
    index: Value  # this test's number in `groups.test`


class CountInputs(Inputs):
    """The counts of categories: one row for one variable, or a table for two."""

    ELEMENTWISE = False

    counts: Sequence[Sequence[float] | Floats] = ()
    expected: Sequence[float] | None = None  # the null's share of each category of one variable
    row_names: Sequence[str] | None = None
    column_names: Sequence[str] | None = None
