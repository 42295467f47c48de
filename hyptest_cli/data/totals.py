"""A last row that totals the rows above it, as a spreadsheet ends."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal

import numpy as np

from hyptest_cli.data.block import Block
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.logspace import Floats

# The sums must agree too, so a loose match costs nothing. pandas calls its margin "All".
_TOTAL = re.compile(
    r"\b(tota+l\w*|sum(me|a|ma)?|somme|gesamt\w*|all|итого|合计|合計)\b", re.IGNORECASE
)
_SUM_ROUNDING = 1e-9  # relative to the sum of the sizes: far above what adding floats loses


def without_total(
    blocks: Iterable[Block],
    columns: Sequence[int],
    notes: list[str],
    read: Callable[[Block, int], Floats] = Block.numbers,
) -> Iterator[Block]:
    """The blocks, less a last row that is labelled as a total and holds these columns' sums."""
    sums, rows, held = np.zeros(len(columns)), 0, None
    for block in blocks:
        parts = [held, block]
        if _is_labelled(block):
            parts[1], held = block.take(slice(-1)), block.take(slice(-1, None))
        else:
            held = None
        for part in filter(None, parts):
            yield part
            sums += [_sum(read(part, column)) for column in columns]
            rows += len(part)
    if held and rows and _holds(held, columns, sums, rows):
        origin = held.origin
        notes.append(f"The total in {origin.unit} {held.lines[0]} of {origin.source} is left out.")
    elif held:
        yield held


def _sum(values: Floats) -> float:
    total = float(values.sum())
    return float(np.nansum(values)) if np.isnan(total) else total


def _is_labelled(block: Block) -> bool:
    read = (column for column, cells in enumerate(block.columns) if len(cells))
    return any(_TOTAL.search(block.cell(len(block) - 1, column)) for column in read)


def _holds(row: Block, columns: Sequence[int], sums: Floats, rows: int) -> bool:
    """A sheet adds its values before it rounds them for show, so the last digit may be off.

    The rounding errors of n values add up to more than √n last digits about once in 2,000 times.
    """
    agree = []
    with suppress(InputError):
        for column, total in zip(columns, sums.tolist()):
            if np.isfinite(value := row.numbers(column)[0]):
                written = Decimal(row.origin.numerals.plain(row.cell(0, column), column))
                places = -int(written.as_tuple().exponent)
                slack = rows**0.5 * 10.0**-places if places > 0 else 0.5
                agree.append(abs(value - total) <= slack + _SUM_ROUNDING * abs(total))
        return bool(agree) and all(agree)
    return False
