"""A row of a sweep or of a set of searches: the values that were varied, then a result's fields."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol

type Point = Mapping[str, int | float]

_GROUPS = ("found", "observed", "mismatch", "given_rule")  # whose own scalars join the row
# Fields that are None in some rows and a list or mapping in others, and so are never a column.
_NOT_SCALAR = {
    *_GROUPS,
    *("thresholds", "without_coin", "least_favorable_priors", "std_errors", "confusion_std_error"),
    "optimum",
    *("parameters", "worst_case", "posterior", "hypothesis_posterior", "posterior_costs"),
}


class Row(Mapping[str, Any]):
    """A record behind the varied values, which hide any field of the same name.

    `spec` is the spec's name, if it is one of several, and then comes first. `place` is the test's,
    if the spec gives many. A search that met no target has no `record`.
    """

    def __init__(
        self,
        point: Point,
        record: Mapping[str, Any] | None,
        notes: Sequence[str] = (),
        spec: str | None = None,
        place: int | None = None,
        found: Mapping[str, float | None] = frozendict(),
    ) -> None:
        self.point, self.spec, self.place, self.found = point, spec, place, found
        self.is_empty, self._record = record is None, record or {}
        varied = {**point, **found}
        hidden = [
            f"The column {name} holds the varied value, not the field."
            for name, value in varied.items()
            if self._record.get(name) not in (None, value)
        ]
        first = ({"name": spec} if spec else {}) | varied
        self._names = list(dict.fromkeys([*first, *self._record, "notes"]))
        self._own = {"notes": [*notes, *self._record.get("notes", ()), *hidden], **first}

    def __getitem__(self, name: str) -> Any:
        return self._own[name] if name in self._own else self._record[name]

    def __contains__(self, name: object) -> bool:
        return name in self._own or name in self._record

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class RowTaker(Protocol):
    def begin(self, examples: Sequence[Row]) -> None:
        """Called first, with a full row of each spec, from which to settle the columns."""

    def add(self, row: Row) -> None: ...


def scalars(record: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that are one value, which is all that a row has room for."""
    values = {key: record[key] for key in record if key not in _NOT_SCALAR}
    row = {k: v for k, v in values.items() if v is None or isinstance(v, str | int | float)}
    if "sequential" in record:  # whose main figures are by state
        row |= {key: record[key] for key in ("expected_samples", "confusion")}
    return row | {key: scalars(record[key]) for key in _GROUPS if record.get(key)}
