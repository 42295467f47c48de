"""A record's values as programs read them, and as a table shows them."""

import math
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any
lazy import json

from hyptest_cli.report.text import estimate, from_log10

type Record = Mapping[str, Any]

_LONG_ROW = 20  # Tuned: from this many values on, one check of all is quicker than one of each


def plain(value: Any, infinity: float = math.inf) -> Any:
    """The value in Python's own lists, dicts and numbers, no float beyond `infinity`."""
    if isinstance(value, float):
        return math.copysign(infinity, value) if math.isinf(value) else float(value) + 0.0
    if isinstance(value, Mapping):
        if type(value) is dict and _is_long_row(value.values(), infinity):
            return dict(value)
        return {key: plain(item, infinity) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, infinity) for item in value]
    if hasattr(value, "tolist"):
        return value.clip(-infinity, infinity).tolist() if value.dtype == float else value.tolist()
    return value


def _is_long_row(values: Collection[Any], infinity: float) -> bool:
    """Whether these are plain already, as in a row of a large confusion matrix."""
    return (
        len(values) > _LONG_ROW
        and set(map(type, values)) == {float}
        and 0 <= min(values) <= max(values) < infinity
    )


def json_text(value: Any) -> str:
    return json.dumps(plain(value, sys.float_info.max), allow_nan=False)


def bare(value: Any) -> str:
    """A value as CSV and --get write it; a list or mapping is JSON."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return repr(float(value) + 0.0)
    return str(value) if isinstance(value, str | int) else json_text(value)


def shown_value(record: Record, path: str, value: Any) -> str | float | None:
    """The value of a field as a table's cell: a sampled one with its standard error."""
    if path == "p_value" and value == 0:
        return from_log10(record["log10_p_value"])
    if not isinstance(value, float):
        return value if value is None or isinstance(value, str | int) else json_text(value)
    errors = dict(flatten(record.get("std_errors") or {})) | {"risk": record.get("std_error")}
    return estimate(value, errors[path]) if errors.get(path) else float(value)


def flatten(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def flat_row(record: Record) -> dict[str, Any]:
    """A column for each field, in which the notes are one text."""
    row = dict(flatten(record))
    if "notes" in row:
        row["notes"] = tuple(row["notes"] or ())
    return row
