"""A spec as nested lists, mappings and strings, which can say where each setting came from.

Every scalar is still text here. The schema decides what is a number, so YAML's own guesses never
apply: the state `no` stays a name, and `010` is ten.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from hyptest_cli.errors import HyptestError, InputError, Key
lazy from hyptest_cli.data.io.source import InMemory

MAX_STATES = 1024
NULLS = ("null", "~")  # as YAML spells it


class ListWithLines(list[Any]):
    """A YAML list, with the line on which each item starts."""

    __slots__ = ("lines",)
    lines: list[int]


class MappingWithLines(dict[str, Any]):
    """A YAML mapping, with the line of each key."""

    __slots__ = ("lines",)
    lines: dict[str, int]


class Document(NamedTuple):
    """One spec, before its keys are checked. A file may hold several, separated by `---`."""

    content: dict[str, Any]
    source: str = "spec"  # the file, as errors name it
    folder: Path = Path()  # paths in the spec are relative to this
    line: int = 0  # on which the document starts; 0 if it was not read from text
    written: dict[str, Any] | None = None  # the content as read, before any override
    flags: Mapping[Key, str] = frozendict()  # the flag that overrode each key
    tables: Mapping[str, str] = frozendict()  # data from Python, each an `InMemory` under its name

    def located(self, path: str) -> str:
        """What `open_table` takes for a file that the spec names."""
        return self.tables.get(path) or str(self.folder / path)

    def states(self, key: str) -> bool:
        """Whether this top-level key is given. A null leaves it out."""
        return self.content.get(key, "null") not in NULLS

    @property
    def is_sequential(self) -> bool:
        return self.states("sequential")

    def where(self, key: Key) -> str:
        """The origin of a setting, such as `--alpha` or `p.yaml, line 4: noise.gaussian.sd`."""
        for overridden in (key[:2], key[:1]):  # one parameter, or a whole top-level key
            if overridden in self.flags:
                return self.flags[overridden]
        line = self._line_of(key)
        place = f"{self.source}, line {line}" if line else self.source
        path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in key)
        return f"{place}: {path.lstrip('.')}" if key else place

    def _line_of(self, key: Key) -> int:
        """The line of the key or, if that was not written, of the nearest key that encloses it."""
        node: object = self.written
        line = self.line
        for step in key:
            match node, step:
                case MappingWithLines() as mapping, str(name) if name in mapping:
                    line, node = mapping.lines[name], mapping[name]
                case ListWithLines() as items, int(index) if index < len(items):
                    line, node = items.lines[index], items[index]
                case _:
                    break
        return line

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Add the origin of its key to any error raised inside that has no place yet."""
        try:
            yield
        except HyptestError as error:
            error.where = error.where or self.where(error.key)
            raise


def from_python(content: Mapping[str, Any]) -> Document:
    """A document from Python's own values, each taken as if it had been typed.

    A key whose value is None is left out. Data that stand where a file would are kept in `tables`,
    under a name that takes the place of the path.
    """
    given, tables = dict(content), {}

    def held(value: Any, name: str, with_index: bool = False) -> Any:
        if value is None or isinstance(value, str | PathLike):
            return value
        tables[name] = InMemory.named(name, value, with_index)
        return name

    if _is_several_tables(data := given.get("data")):
        given["data"] = [held(each, f"data[{k}]") for k, each in enumerate(data or ())]
    else:
        given["data"] = held(data, "data")
    given["batch"] = held(given.get("batch"), "batch")
    if isinstance(scores := given.get("scores"), Mapping):
        given["scores"] = {**scores, "file": held(scores.get("file"), "scores.file")}
    if _is_frame(likelihoods := given.get("likelihoods")) or _is_columns(likelihoods):
        given["likelihoods"] = held(likelihoods, "likelihoods", with_index=True)
    written = _as_typed(given, ())
    return Document(written, written=written, tables=tables)


def _is_frame(value: Any) -> bool:
    return hasattr(type(value), "columns")


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or bool(getattr(value, "shape", ()))


def _is_columns(value: Any) -> bool:
    return isinstance(value, Mapping) and bool(value) and all(map(_is_list, value.values()))


def _is_several_tables(value: Any) -> bool:
    """A list of paths, tables or lists, and not one table's values or rows."""
    return isinstance(value, list | tuple) and all(
        isinstance(item, str | PathLike) or _is_list(item) or _is_columns(item) for item in value
    )


def _has_labels(index: Any) -> bool:
    """Whole numbers are only the rows' places, unless they have a name, as in `value_counts`."""
    return index.name is not None or index.dtype.kind not in "iu"


def _as_typed(value: Any, key: Key) -> Any:
    """Arrays and series are known by their methods, so that no library need be imported."""
    if _is_frame(value):
        hint = "Give a mapping, or frame.to_numpy() if its order is right."
        raise InputError(f"a data frame stands only for a file of data. {hint}", *key)
    if hasattr(value, "iloc") and _has_labels(value.index):
        value = dict(value.items())  # a series of pandas, whose labels say what belongs to what
    elif hasattr(value, "tolist") or hasattr(value, "to_list"):
        value = value.tolist() if hasattr(value, "tolist") else value.to_list()
    if isinstance(value, Mapping):
        present = ((str(name), item) for name, item in value.items() if item is not None)
        return {name: _as_typed(item, (*key, name)) for name, item in present}
    if isinstance(value, list | tuple | range):
        return [_as_typed(item, key) for item in value]
    return str(value)
