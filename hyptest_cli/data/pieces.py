"""Values of raw data, each with its sample and its test."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.numerics.tolerances import EPSILON
from hyptest_cli.numerics.types import Bools, Floats, Ints


class Piece(NamedTuple):
    """Some rows of raw data. Every array has the shape (rows,)."""

    values: Floats
    samples: Ints  # the code of each row's sample, or −1 if its group is missing
    tests: Ints | None = None  # the codes of --by
    weights: Floats | None = None  # how many observations each value stands for
    residues: Floats | None = None  # the numbers as written, less the values
    errors: Floats | None = None  # how far rounding can have moved each number
    ids: Ints | None = None  # the codes of --id
    lines: Ints | None = None  # in the file; kept only beside the ids, to name a repeated one
    seconds: Floats | None = None  # what was subtracted, if the values are differences of pairs

    def take(self, rows: Bools | Ints | slice) -> Piece:
        return Piece._make(None if part is None else part[rows] for part in self)

    @property
    def test_codes(self) -> Ints:
        return np.zeros(len(self.values), np.intp) if self.tests is None else self.tests

    def digits(self) -> tuple[Floats, Floats]:
        """The residues and errors. Numbers that were read as plain floats have residues of 0."""
        residues = np.zeros(len(self.values)) if self.residues is None else self.residues
        if self.errors is not None:
            return residues, self.errors
        return residues, EPSILON * np.abs(np.nan_to_num(self.values, posinf=0.0, neginf=0.0))

    def with_digits(self) -> Piece:
        residues, errors = self.digits()
        return self._replace(residues=residues, errors=errors)


def joined(pieces: Sequence[Piece]) -> Piece:
    if any(piece.residues is not None for piece in pieces):
        pieces = [piece.with_digits() for piece in pieces]
    return Piece._make(None if part[0] is None else np.concatenate(part) for part in zip(*pieces))
