"""A spec as nested lists, mappings and strings, which can say where each setting came from.

Every scalar is still text here. The schema decides what is a number, so YAML's own guesses never
apply: the state `no` stays a name, and `010` is ten.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from hyptest_cli.errors import HyptestError, Key

MAX_STATES = 1024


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
    flags: Mapping[Key, str] = {}  # the flag that overrode each key

    def states(self, key: str) -> bool:
        """Whether this top-level key is given. A null leaves it out."""
        return self.content.get(key, "null") not in ("null", "~")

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

    A key whose value is None is left out.
    """
    written = _as_typed(content)
    return Document(written, written=written)


def _as_typed(value: Any) -> Any:
    if hasattr(value, "tolist"):  # an array or scalar of numpy or pandas, without importing either
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_typed(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_as_typed(item) for item in value]
    return str(value)
