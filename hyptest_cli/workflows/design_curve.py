"""`find` for several specs, or at each value of other parameters: a row for each search.

Each search starts afresh. One that began at the last answer would be quicker, but could settle on a
crossing that is not the lowest, and a row would then depend on the rows before it.
"""

import math
from collections.abc import Sequence
from itertools import product

from hyptest_cli.errors import HyptestError, InputError, quoted
from hyptest_cli.progress import progress
from hyptest_cli.spec.document import Document
from hyptest_cli.spec.reuse import reusing
from hyptest_cli.workflows.documents import named_apart
from hyptest_cli.workflows.find import OutOfReachError, find_value
from hyptest_cli.workflows.rows import Row, RowTaker
from hyptest_cli.workflows.solve import records_of
from hyptest_cli.workflows.sweep import (
    check_names,
    naming,
    notes_on,
    read_axes,
    shown,
    with_values,
)

_FLAG = "--over"


def find_each(
    documents: Sequence[Document],
    vary: tuple[str, str],
    target: tuple[str, str],
    over: Sequence[tuple[str, str]],
    taker: RowTaker,
) -> None:
    """A search that cannot meet the target gives an empty row, unless none can."""
    name, others = vary[0], [name for name, _ in over]
    if name in others:
        raise InputError(f"{quoted(name)} is what --vary looks for. Name another.", where=_FLAG)
    specs = named_apart(documents)
    check_names(specs, [name])
    axes = read_axes(specs, over, _FLAG)
    rows: list[Row] = []
    missed: list[HyptestError] = []
    try:
        with reusing(), progress("Searching", len(specs) * math.prod(map(len, axes))) as advance:
            for (spec, document), values in product(specs.items(), product(*axes)):
                fixed = dict(zip(others, values))
                point = {key: shown(value) for key, value in fixed.items()}
                notes = notes_on(document, [name, *others])
                try:
                    with naming(document, fixed, spec):
                        found = find_value(with_values(document, fixed, _FLAG), vary, target)
                except OutOfReachError as error:
                    missed.append(error)
                    rows.append(Row(point, None, [error.message], spec, found={name: None}))
                else:
                    record = records_of(found.result if over else found)[0]
                    rows.append(Row(point, record, notes, spec, found={name: found.value}))
                advance(1)
    except HyptestError:
        _pass_on(rows, taker)  # an error further on loses no row
        raise
    if len(missed) == len(rows):
        raise missed[0]
    _pass_on(rows, taker)


def _pass_on(rows: Sequence[Row], taker: RowTaker) -> None:
    if examples := {row.spec: row for row in rows if not row.is_empty}:
        taker.begin(list(examples.values()))
        for row in rows:
            taker.add(row)
