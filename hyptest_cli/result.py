"""What every result has in common: typed fields, and a record of them for output."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any, ClassVar

from hyptest_cli.errors import InputError, quoted, suggest


class Result:
    """A frozen dataclass, whose costly fields are cached properties.

    `FIELDS` lists the fields of its record in order. Each is an attribute, or a dotted path to one
    whose last part names the field: `performance.risk` is the field `risk`. Without that list, the
    record holds the dataclass's own fields. `KIND` names its module in `report.pages`.
    """

    KIND: ClassVar[str]
    FIELDS: ClassVar[tuple[str, ...]] = ()

    def to_record(self) -> Record:
        return Record(self)


class ManyResults:
    """A result that has a record for each of its rows, as that of many tests has."""

    KIND = "many_tests"

    def records(self) -> list[dict[str, Any]]:
        raise NotImplementedError


class Record(Mapping[str, Any]):
    """A result's fields under their public names. None is computed until it is read."""

    def __init__(self, result: Result) -> None:
        self._result = result
        self._getters = _getters(result.FIELDS or tuple(getattr(result, "__dataclass_fields__")))  # noqa: B009

    def __getitem__(self, name: str) -> Any:
        value = self._getters[name](self._result)
        return value.to_record() if isinstance(value, Result) else value

    def __contains__(self, name: object) -> bool:
        return name in self._getters

    def __iter__(self) -> Iterator[str]:
        return iter(self._getters)

    def __len__(self) -> int:
        return len(self._getters)


@cache
def _getters(paths: tuple[str, ...]) -> dict[str, attrgetter[Any]]:
    return {path.rpartition(".")[2]: attrgetter(path) for path in paths}


def look_up(record: Mapping[str, Any], path: str, flag: str = "--get") -> Any:
    """The field at a dotted path. A label on the way may itself hold dots."""
    value: Any = record
    rest = path
    while rest and value is not None:
        if isinstance(value, Mapping):
            starts = [key for key in value if f"{rest}.".startswith(f"{key}.")]
            if not starts:
                hint = suggest(rest.split(".")[0], value)
                raise InputError(f"there is no field {quoted(path)}. {hint}", where=flag)
            step = max(starts, key=len)
            value = value[step]
        else:
            step = rest.split(".")[0]
            size = 0 if isinstance(value, str | int | float) else len(value)
            if not step.isdecimal() or _position(step) >= size:
                hint = f"Items are numbered from 0, and there are {size}."
                raise InputError(f"there is no field {quoted(path)}. {hint}", where=flag)
            value = value[int(step)]
        rest = rest[len(step) + 1 :]
    return value


def field_at(record: Mapping[str, Any], path: str, flag: str = "--get") -> Any:
    """As `look_up`, but None past the end of a list: a sweep's thresholds vary in number."""
    parent, _, index = path.rpartition(".")
    items = look_up(record, parent, flag) if parent.isidentifier() and index.isdecimal() else None
    if isinstance(items, list) and _position(index) >= len(items):
        return None
    return look_up(record, path, flag)


def field_of_each(
    records: Sequence[Mapping[str, Any]],
    path: str,
    read: Callable[[Mapping[str, Any], str], Any] = look_up,
) -> list[Any]:
    """Records of different kinds need not all have the field, but one must."""
    values, errors = [], []
    for record in records:
        try:
            values.append(read(record, path))
        except InputError as error:
            values.append(None)
            errors.append(error)
    if errors and len(errors) == len(records):
        raise errors[0]
    return values


def _position(digits: str) -> int:
    return int(digits[:18])  # any longer number is past the end too, and slow to convert
