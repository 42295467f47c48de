"""Where a test's raw data come from, as the user says it. This module reads no file."""

from collections.abc import Sequence

from hyptest_cli.significance.frozen import Frozen


class DataSource(Frozen):
    """The files, and the part that each named column plays."""

    data: Sequence[str] = ()  # paths; none means standard input
    column: Sequence[str] = ()  # of values
    column2: str | None = None
    paired: bool = False
    group: str | None = None  # the column that names each row's sample
    levels: str | Sequence[str] = ()  # the groups or categories to use, in order
    control: str | None = None  # the group that each other one is compared with
    id: str | None = None  # the column that names each pair
    by: str | None = None  # the column that names each row's test
    success: str | None = None  # the label that counts as one
    label: str | None = None  # the column of the true labels of scores
    higher: str | None = None  # the label that high scores point to
    weight: str | None = None  # the column of how many observations each row stands for
    no_weight: bool = False  # states that there is no such column
