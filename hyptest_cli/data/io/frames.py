"""Large blocks, held by polars. They give exactly the results of `block.Block`.

Polars converts a whole column in compiled code, without making a Python object of each cell. Each
method here does the usual cells that way, and leaves any unusual ones to the rules of `Block`.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hyptest_cli.data.io.block import MISSING_SPELLINGS, Block, Origin
from hyptest_cli.data.io.labels import CategoryCodes, Labels
from hyptest_cli.data.io.long_numbers import FLOAT_DIGITS, WHOLE_FLOAT_DIGITS, LostDigits
from hyptest_cli.data.io.splitting import RawChunk
from hyptest_cli.numerics.decimal_rounding import MOST_PLACES, residue_of
from hyptest_cli.numerics.types import Bools, Floats, Ints

# A panic is no Exception, so it must be named.
POLARS_FAULTS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)

# Tuned: whole numbers below this index a table of codes directly. Its memory grows with them.
_MOST_OWN_CATEGORY = 2_000_000
# Tuned: a third label usually shows in this many cells, which saves comparing the whole column.
_SAMPLED_CELLS = 32


class _TwoLabels(NamedTuple):
    names: list[str]  # one or two
    places: NDArray[np.uint8]  # of each row's label in `names`


class _DecimalParts(NamedTuple):
    """Numbers as written, each of size (high + low) / 10^places. `high` is NaN if it overflowed."""

    high: Floats  # the digits as one whole number, rounded to a float
    low: Floats  # what that rounding lost
    places: Ints
    is_long: Bools  # as in `long_numbers.residue_of_text`


def _is_any_category(label: str) -> bool:
    """Whether any column of categories has held it: polars keeps one list of them all."""
    try:
        return pl.Categories()[label] is not None
    except KeyError:
        return False


def _decimal_parts(text: pl.Series) -> _DecimalParts:
    """Take the point out of each number, and read its digits as a 128-bit integer."""
    written = pl.first().str.strip_chars_start("+-")
    exponent, plain = pl.lit(0), pl.lit(True)
    if text.str.contains("[eE]").any():
        parts = written.str.replace("E", "e", literal=True).str.split_exact("e", 1).struct
        written, plain = parts[0], parts[1].is_null()
        exponent = parts[1].fill_null("0").cast(pl.Int32, strict=False)
    point, digits = pl.col("point"), pl.col("digits")
    whole = digits.cast(pl.Int128, strict=False)
    high = whole.cast(pl.Float64)
    significant = digits.str.strip_chars_start("0").str.len_bytes()
    float_digits = pl.when(point.is_null()).then(WHOLE_FLOAT_DIGITS).otherwise(FLOAT_DIGITS)
    frame = (
        text.to_frame()
        .lazy()
        .select(written=written, exponent=exponent, plain=plain)
        .with_columns(
            point=pl.col("written").str.find(".", literal=True),
            digits=pl.col("written").str.replace(".", "", literal=True),
        )
        .select(
            high=high,
            low=(whole - high.cast(pl.Int128, strict=False)).cast(pl.Float64).fill_null(0),
            places=(digits.str.len_bytes() - point).fill_null(0).cast(pl.Int64)
            - pl.col("exponent"),
            is_long=pl.col("plain") & (significant > float_digits),
        )
        .collect()
    )
    return _DecimalParts(*(part.to_numpy(writable=True) for part in frame))


class FrameBlock(Block):
    """Columns are text with null for an empty cell or, from Parquet, also numbers and booleans."""

    def __init__(
        self,
        origin: Origin,
        columns: Sequence[pl.Series],
        lines: Sequence[int] | Ints,
        raw: RawChunk | None = None,
    ) -> None:
        super().__init__(origin, columns, lines, raw)
        self._floats: dict[tuple[int, bool], Floats] = {}
        self._unmarked: set[int] = set()  # columns of only whole numbers, plainly written
        self._categories: dict[int, pl.Series] = {}
        self._two_labels: dict[int, _TwoLabels | None] = {}

    def prepare(self, numbers: Collection[int], labels: Collection[int]) -> None:
        """Do ahead, on another thread, the conversions that depend on no other block."""
        for column in numbers:
            self._as_floats(column, self.origin.numerals.mark(column) == ",")
        for column in labels:
            if self._as_two_labels(column) is None:
                self._as_categories(column)

    @staticmethod
    def _cells_at(cells: pl.Series, rows: Ints) -> pl.Series:
        return cells.gather(rows) if len(cells) else cells  # a column that was not read is empty

    def _strings(self, column: int) -> pl.Series:
        return self.columns[column].cast(pl.String).fill_null("")

    def text(self, column: int) -> list[str]:
        return self._strings(column).to_list()

    def cell(self, row: int, column: int) -> str:
        return self.columns[column].slice(int(row), 1).cast(pl.String).fill_null("").first() or ""

    def _as_categories(self, column: int) -> pl.Series:
        """The column as a polars Categorical or, to save hashing, as small whole numbers.

        Those must be plainly written, since `01` and `1` are different labels.
        """
        if column not in self._categories:
            cells = self._strings(column)
            tried = cells if cells[0].isdigit() else cells.head(1)  # text fails at once
            whole = tried.cast(pl.UInt32, strict=False)
            plain = (whole < _MOST_OWN_CATEGORY).all() and whole.cast(pl.String).equals(cells)
            self._categories[column] = whole if plain else cells.cast(pl.Categorical)
        return self._categories[column]

    def _as_two_labels(self, column: int) -> _TwoLabels | None:
        """A column's labels and codes if it has at most two: comparing is quicker than hashing."""
        if column not in self._two_labels:
            self._two_labels[column] = None
            cells = self._strings(column)
            names = list(dict.fromkeys(cells.head(_SAMPLED_CELLS)))
            if len(names) <= 2:
                first = cells == names[0]
                if (first | (cells == names[-1])).all():
                    self._two_labels[column] = _TwoLabels(names, (~first).cast(pl.UInt8).to_numpy())
        return self._two_labels[column]

    def encoded(self, column: int, labels: Labels) -> Ints:
        """By a table from polars' categories to codes, so only new labels pass through Python."""
        if two := self._as_two_labels(column):
            return labels.encode(two.names).take(two.places)
        series = self._as_categories(column)
        categories, is_whole = series.to_physical().to_numpy(), series.dtype.is_integer()
        earlier = labels.by_category.get(is_whole)
        code_of_category = earlier.codes if earlier else np.empty(0, np.intp)
        lacking = int(categories.max()) + 1 - len(code_of_category)
        if lacking > 0:
            code_of_category = np.append(code_of_category, np.full(lacking, -1))
        labels.by_category[is_whole] = CategoryCodes(code_of_category, series)
        codes = code_of_category.take(categories)
        if codes.min() < 0:
            new = series.filter(codes < 0).unique(maintain_order=True)
            code_of_category[new.to_physical().to_numpy()] = labels.encode(
                new.cast(pl.String).to_list()
            )
            codes = code_of_category.take(categories)
        return codes

    def _rows_holding(self, column: int, texts: set[str]) -> Ints:
        if two := self._as_two_labels(column):
            possible = not texts.isdisjoint(two.names)
        elif self._as_categories(column).dtype.is_integer():
            possible = any(map(str.isdigit, texts))
        else:
            possible = any(map(_is_any_category, texts))
        if not possible:
            return np.empty(0, np.intp)
        return self._strings(column).is_in(list(texts)).arg_true().to_numpy().astype(np.intp)

    def _emptied(self, column: int, rows: Ints) -> pl.Series:
        return self._strings(column).clone().scatter(rows, "")

    def _with_decimal_point(self, column: int, comma: bool) -> pl.Series:
        """The text with a decimal point. Beside decimal commas, a point is made unreadable."""
        cells = self.columns[column].cast(pl.String)
        if not comma:
            return cells
        return cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)

    def _as_floats(self, column: int, comma: bool) -> Floats:
        """Polars' own reading of the numbers. Any cell that needs a closer look is not finite."""
        if (column, comma) not in self._floats:
            cells = self.columns[column]
            if cells.dtype == pl.String and self.origin.numerals.mark(column) is None:
                whole = cells.cast(pl.UInt32, strict=False)  # quicker than a search for a mark
                if whole.null_count() == cells.null_count():
                    cells = whole
                    self._unmarked.add(column)
            cells = cells if cells.dtype.is_numeric() else self._with_decimal_point(column, comma)
            self._floats[column, comma] = cells.cast(pl.Float64, strict=False).to_numpy()
        return self._floats[column, comma]

    def _first_with_mark(self, column: int) -> str | None:
        if (cells := self.columns[column]).dtype != pl.String or column in self._unmarked:
            return None
        missing = self.origin.numerals.missing
        first = cells[0] if len(cells) else None
        if first and ("." in first or "," in first) and first not in missing:
            return str(first)  # the usual case needs no search
        marked = cells.str.contains(".", literal=True) | cells.str.contains(",", literal=True)
        return next((cell for cell in cells.filter(marked) if cell not in missing), None)

    def _read_numbers(self, column: int, infinite: bool) -> Floats:
        numerals = self.origin.numerals
        values = self._as_floats(column, numerals.mark(column) == ",")
        unread = ~np.isfinite(values)
        if numerals.mark(column) is None and self._first_with_mark(column):
            unread[:] = True  # the mark is in doubt
        if unread.any():
            rows = np.flatnonzero(unread)
            cells = self.columns[column].gather(rows).cast(pl.String).fill_null("")
            unusual = ~cells.is_in(
                [text for text in ("", *MISSING_SPELLINGS) if text in numerals.missing]
            )
            rows, values = rows[unusual.to_numpy()], values.copy()
            values[rows] = self._read_each(column, rows, cells.filter(unusual).to_list(), infinite)
        return values

    def digits(self, column: int) -> LostDigits | None:
        return None if self.columns[column].dtype.is_float() else super().digits(column)

    def _residues(self, column: int, rows: Ints) -> tuple[Floats, Bools]:
        """In double-double arithmetic. A number too long even for that is left to `Decimal`."""
        values = self.numbers(column)[rows]
        text = self._with_decimal_point(column, self.origin.numerals.mark(column) == ",").gather(
            rows
        )
        if (values == np.floor(values)).all() and (
            text.str.len_bytes() <= WHOLE_FLOAT_DIGITS
        ).all():
            return np.zeros(len(rows)), np.zeros(len(rows), bool)  # short and whole: nothing lost
        high, low, places, is_long = _decimal_parts(text)
        quick = (np.abs(places) <= MOST_PLACES) & np.isfinite(high)
        places = np.where(quick, places, 0).astype(np.intp)
        residues = np.sign(values) * residue_of(np.abs(values), high, low, places)
        if len(slow := np.flatnonzero(~quick)):
            residues[slow], is_long[slow] = super()._residues(column, rows[slow])
        return residues, is_long
