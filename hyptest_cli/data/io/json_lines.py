"""JSON Lines, or a JSON array of objects, as a table. Each key is a column.

Every value becomes a cell of text, as in a CSV file, so one set of rules reads numbers and labels
in both. A number keeps all the digits that were written, and null is an empty cell.
"""

import json
import re
from collections.abc import Collection, Iterable, Iterator

from hyptest_cli.data.io.block import (
    Block,
    NumberedRow,
    block_of,
    block_until_refusal,
    until_refusal,
)
from hyptest_cli.data.io.columns import JsonText
from hyptest_cli.data.io.dialect import Hints
from hyptest_cli.data.io.head import HEAD_LINES, head_lines
from hyptest_cli.data.io.numerals import Numerals
from hyptest_cli.data.io.source import MAX_ARRAY_BYTES, decoded
from hyptest_cli.data.io.table import Table
from hyptest_cli.data.io.text import RewindableText
from hyptest_cli.errors import InputError, quoted

# Tuned: the objects in one block of an array, near the size of the other formats' blocks.
_ARRAY_BLOCK = 100_000
# Tuned: with more keys, the pattern of a whole line is too slow to compile.
_MOST_MATCHED_KEYS = 200

_NULL = JsonText("")
_DECODER = json.JSONDecoder(
    parse_float=JsonText,
    parse_int=JsonText,
    parse_constant=lambda name: None if name == "NaN" else name,
)
_STRING = r'"([^"\\\x00-\x1f]*+)"'  # with no escapes
_SCALAR = r"(?:(-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?+(?:[eE][-+]?[0-9]++)?+|true|false)|null)"

type NumberedObject = tuple[int, dict[str, object]]  # with its line, or its place in an array


class _ObjectTable(Table):
    """A table whose columns are the keys of some `objects`, in order of first appearance."""

    def __init__(
        self, source: str, objects: list[NumberedObject], numerals: Numerals, unit: str
    ) -> None:
        keys = list(dict.fromkeys(key for _, values in objects for key in values))
        super().__init__(source, keys, numerals, unit)
        self.origin.head = block_of(self.origin, list(self._rows(objects[:HEAD_LINES])))

    def _rows(self, objects: Iterable[NumberedObject]) -> Iterator[NumberedRow]:
        for line, by_key in objects:
            values = map(by_key.get, self.header)
            yield line, [value if isinstance(value, str) else _as_cell(value) for value in values]


class JsonArrayTable(_ObjectTable):
    """An array is parsed whole, so all of its objects name the columns."""

    def __init__(self, text: RewindableText, numerals: Numerals) -> None:
        self._objects = _objects_of_array(text.chunks_after(0), text.source)
        super().__init__(text.source, self._objects, numerals, "item")

    def _blocks(
        self, numbers: Collection[int], labels: Collection[int], others: bool
    ) -> Iterator[Block]:
        for start in range(0, len(self._objects), _ARRAY_BLOCK):
            objects = self._objects[start : start + _ARRAY_BLOCK]
            yield block_of(self.origin, list(self._rows(objects)))


class JsonLinesTable(_ObjectTable):
    """Lines are read as a stream, so only the objects of the head name the columns."""

    def __init__(self, text: RewindableText, hints: Hints, numerals: Numerals) -> None:
        head = "".join(head_lines(text.lines(), 1 if hints.line_by_line else HEAD_LINES))
        objects, refusal = until_refusal(_objects_of_lines(head.encode(), text.source, 1))
        if refusal and not objects:  # a later bad line is refused after the rows above it
            raise refusal
        super().__init__(text.source, objects, numerals, "line")
        self._text = text
        self._asked = {name.casefold() for name in hints.columns}
        self._seen_keys = set(self.header)

    def _blocks(
        self, numbers: Collection[int], labels: Collection[int], others: bool
    ) -> Iterator[Block]:
        first_line = 1
        for chunk in self._text.chunks_after(0):
            if block := self._uniform_block(chunk, first_line):
                yield block
            else:
                objects = self._checked(_objects_of_lines(chunk, self.source, first_line))
                yield from block_until_refusal(self.origin, self._rows(objects))
            first_line += chunk.count(b"\n")

    def _checked(self, objects: Iterable[NumberedObject]) -> Iterator[NumberedObject]:
        for line, by_key in objects:
            if not self._seen_keys.issuperset(by_key):
                for key in sorted(by_key.keys() - self._seen_keys):
                    self._meet_late_key(key, line)
            yield line, by_key

    def _meet_late_key(self, key: str, line: int) -> None:
        """A key that the head lacks is refused if asked for. Of others, the first is noted."""
        if key.casefold() in self._asked:
            message = f"the first lines lack the key {quoted(key)}. Give it on the first."
            raise InputError(message, where=f"{self.source}, line {line}")
        if len(self._seen_keys) == len(self.header):
            self.notes.append(f"Keys that the first lines lack, as {quoted(key)}, are not read.")
        self._seen_keys.add(key)

    def _uniform_block(self, chunk: bytes, first_line: int) -> Block | None:
        """The fast path, for a chunk whose lines all have the same keys and kinds of value.

        The first line gives a pattern with a group for each value. Splitting the chunk on it gives
        the text before each match, and then its values. If all that text is empty, every line
        matched. Otherwise the answer is None, and the lines are parsed one by one.
        """
        keys = self.header
        try:
            text = chunk.decode()
            first = _DECODER.raw_decode(text)[0]
        except ValueError, RecursionError:
            return None
        if not (isinstance(first, dict) and list(first) == keys):
            return None
        if not 0 < len(keys) <= _MOST_MATCHED_KEYS:
            return None
        are_strings = [type(value) is str for value in first.values()]
        pairs = (
            f"{re.escape(json.dumps(key))}: ?{_STRING if is_string else _SCALAR}"
            for key, is_string in zip(keys, are_strings)
        )
        parts = re.split(rf"\{{{', ?'.join(pairs)}\}}\n", text)
        step = len(keys) + 1
        if any(parts[::step]):
            return None
        columns = []
        for place, is_string in enumerate(are_strings, 1):
            cells = parts[place::step]
            columns.append(cells if is_string else [JsonText(cell or "") for cell in cells])
        return Block(self.origin, columns, range(first_line, first_line + len(parts) // step))


def _objects_of_lines(chunk: bytes, source: str, first_line: int) -> Iterator[NumberedObject]:
    lines = (line for text in decoded(chunk, source, first_line) for line in text.split("\n"))
    for line, text in enumerate(map(str.strip, lines), first_line):
        if not text:
            continue
        try:
            value, end = _DECODER.raw_decode(text)
        except ValueError, RecursionError:
            value, end = None, 0
        if end < len(text) or not isinstance(value, dict):
            message = f"{quoted(text)} is not a JSON object. Write one whole object on each line."
            raise InputError(message, where=f"{source}, line {line}")
        yield line, value


def _objects_of_array(chunks: Iterable[bytes], source: str) -> list[NumberedObject]:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_ARRAY_BYTES:
            limit = f"the limit of {MAX_ARRAY_BYTES >> 20} MB for a JSON array"
            raise InputError(f"it is over {limit}. Write an object on each line.", where=source)
    try:
        items = _DECODER.decode("".join(decoded(bytes(content), source, 1)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON: {error}. Correct it.", where=source) from None
    for place, item in enumerate(items, 1):
        if not isinstance(item, dict):
            message = f"{quoted(_as_json(item))} is not a JSON object. Give one for each row."
            raise InputError(message, where=f"{source}, item {place}")
    return list(enumerate(items, 1))


def _as_cell(value: object) -> JsonText:
    return _NULL if value is None else JsonText(_as_json(value))


def _as_json(value: object) -> str:
    """As `json.dumps`, but numbers are written with the digits that were read."""
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    if isinstance(value, dict):
        pairs = (f"{json.dumps(key)}: {_as_json(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    return value if isinstance(value, JsonText) else json.dumps(value)
