"""YAML text to nested lists, mappings and strings that remember their lines.

The tree is built from the parser's events, and not by `yaml.load`, for three reasons. Each entry
keeps its line, for errors. A repeated key is refused, where `yaml.load` keeps the last. And limits
apply as the text is read, so a file is refused before it has grown: a few lines of nested aliases
can stand for billions of values. Scalars stay text, and tags are refused, so no code is run.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from hyptest_cli.errors import InputError, quoted
from hyptest_cli.spec import yaml_slips
from hyptest_cli.spec.document import MAX_STATES, ListWithLines, MappingWithLines

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000
MAX_ENTRIES = 500_000  # of one list or mapping
USE_A_TABLE_FILE = "Put a large table in a CSV file, and give its path as 'likelihoods'."

# Tuned: a spec of more characters was written by a program, and is not searched for decimal commas.
_MOST_TYPED_BY_HAND = 100_000

# The lists that have an entry for each state, by top-level key and depth. One that is too long is
# refused as it is read, since the rest of a large matrix takes seconds to parse.
_LISTS_BY_STATE = {("likelihoods", 2), ("costs", 2), ("gains", 2), ("signals", 1)}
_KEYS_WITH_VECTORS = ("signals", "likelihoods", "noise")
_TEXT_TAGS = (None, "!", "tag:yaml.org,2002:str")

_Loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader

type Node = str | ListWithLines | MappingWithLines


def parse(text: str, source: str) -> Iterator[tuple[Any, int]]:
    """The content and first line of each document that is not empty."""
    text = _with_surrogates_joined(_with_plain_spaces(text))
    try:
        for content, line in _TreeBuilder(text, source).documents():
            if content != "":
                yield content, line
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, source) from None
    except yaml.YAMLError:
        hint = "If the file is UTF-16, give --encoding utf-16."
        raise InputError(f"it holds a control character. {hint}", where=source) from None


def _with_plain_spaces(text: str) -> str:
    """Replace no-break spaces, as copied from a web page, where YAML needs real ones."""
    if "\xa0" not in text:
        return text
    return re.sub(r"(?m)(?:^|(?<=[:,-])) *\xa0[ \xa0]*", lambda gap: " " * len(gap[0]), text)


def _with_surrogates_joined(text: str) -> str:
    """JSON escapes a character such as an emoji as two UTF-16 halves, which YAML does not take."""

    def character(pair: re.Match[str]) -> str:
        return bytes.fromhex(pair[0][2:6] + pair[0][8:]).decode("utf-16-be")

    if "\\u" not in text:
        return text
    return re.sub(r"(?i)\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}", character, text)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, source: str) -> InputError:
    index = error.problem_mark.line if error.problem_mark else 0
    typed = "".join(text.splitlines()[index : index + 1])
    indentation = typed.removesuffix(typed.lstrip())
    if "\t" in indentation:
        hint = "Indent with spaces, not tabs."
    elif "nesting depth" in str(error.problem):  # the scanner looks ahead of the builder
        hint = f"The limit is {MAX_DEPTH} levels."
    elif typed.startswith("```"):
        hint = "Remove the ``` lines around the spec."
    else:
        hint = "Check the indentation and brackets, and quote text that holds : # [ { or ,"
    opened = error.context_mark
    since = f" {error.context} from line {opened.line + 1}" if opened else ""
    message = f"this is not valid YAML: {error.problem}{since}. {hint}"
    return InputError(message, where=f"{source}, line {index + 1}")


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 0


class _Anchor(NamedTuple):
    """A node marked `&name`, with what each alias `*name` adds to the expanded tree."""

    node: Node
    size: int  # the values in it, with its own aliases expanded
    height: int  # its levels of nesting


class _TreeBuilder:
    """Recursive descent over the parser's events. `depth` counts the collections around a node."""

    def __init__(self, text: str, source: str) -> None:
        # Untyped, since YAML's grammar and not the type says which kind of event comes next.
        self.next_event: Callable[[], Any] = _Loader(text).get_event
        self.source = source
        self.typed_lines = text.splitlines() if len(text) < _MOST_TYPED_BY_HAND else []
        self.anchors: dict[str, _Anchor] = {}
        self.top_level_key = ""  # the one that is being read
        self.value_count = 0  # so far, with aliases expanded
        self.aliased_count = 0  # those of them that came from aliases
        self.deepest = 0  # the greatest depth reached inside the innermost open anchor

    def documents(self) -> Iterator[tuple[Node, int]]:
        while (event := self.next_event()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                first = self.next_event()
                yield self._node(first, 0), _line(first)

    def _node(
        self, event: yaml.AliasEvent | yaml.ScalarEvent | yaml.CollectionStartEvent, depth: int
    ) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in _TEXT_TAGS:
            raise self._error(event, f"a spec takes no tag ({quoted(event.tag)}). Quote the text.")
        if event.anchor is None:
            return self._value(event, depth)
        count_before, deepest_before = self.value_count, self.deepest
        self.deepest = depth
        node = self._value(event, depth)
        size, height = self.value_count - count_before, self.deepest - depth
        self.anchors[event.anchor] = _Anchor(node, size, height)
        self.deepest = max(self.deepest, deepest_before)
        return node

    def _alias(self, event: yaml.AliasEvent, depth: int) -> Node:
        """The anchor's own node, not a copy. It counts towards the limits as a copy would."""
        if event.anchor not in self.anchors:
            raise self._error(event, f"the alias *{event.anchor} has no finished anchor above it.")
        anchor = self.anchors[event.anchor]
        self._reach_depth(event, depth + anchor.height)
        self.value_count += anchor.size
        self.aliased_count += anchor.size
        if self.aliased_count > MAX_ALIASED_VALUES:
            limit = f"{MAX_ALIASED_VALUES:,} values"
            raise self._error(event, f"aliases expand to more than the limit of {limit}.")
        return anchor.node

    def _value(self, event: yaml.ScalarEvent | yaml.CollectionStartEvent, depth: int) -> Node:
        self.value_count += 1
        if isinstance(event, yaml.ScalarEvent):
            return event.value.strip()
        self._reach_depth(event, depth + 1)
        if isinstance(event, yaml.MappingStartEvent):
            return self._mapping(event, depth)
        return self._list(event, depth)

    def _list(self, start: yaml.CollectionStartEvent, depth: int) -> ListWithLines:
        items = ListWithLines()
        items.lines = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            if len(items) == MAX_ENTRIES:
                raise self._too_many_entries(event)
            items.lines.append(event.start_mark.line + 1)
            if type(event) is yaml.ScalarEvent and event.tag is None and event.anchor is None:
                # Every cell of a large matrix comes this way, so it makes no further call.
                self.value_count += 1
                item = event.value.strip()
                items.append(item)
                if " " in item and not event.style:  # a style means quotes
                    self._refuse_slip(event, yaml_slips.numbers_without_commas(item))
                if "(" in item and start.flow_style and not event.style:
                    self._refuse_slip(event, yaml_slips.split_call(item))
            else:
                items.append(self._node(event, depth + 1))
        if len(items) > MAX_STATES and (self.top_level_key, depth) in _LISTS_BY_STATE:
            raise self._error(start, f"{len(items):,} states are past the limit of {MAX_STATES:,}.")
        is_sole_scalar = len(items) == 1 and isinstance(items[0], str)
        if is_sole_scalar and self.top_level_key in _KEYS_WITH_VECTORS:
            self._refuse_slip(start, yaml_slips.terms_without_commas(items[0]))
        if typed := self._typed_on_one_line(start, event):
            self._refuse_slip(event, yaml_slips.decimal_commas(typed))
        return items

    def _typed_on_one_line(self, start: yaml.Event, end: yaml.Event) -> str:
        """A list as it was typed, with its brackets. Empty if it spans lines."""
        opening, closing = start.end_mark, end.end_mark
        if opening and closing and _line(start) == closing.line + 1 <= len(self.typed_lines):
            return self.typed_lines[closing.line][opening.column - 1 : closing.column]
        return ""

    def _mapping(self, start: yaml.MappingStartEvent, depth: int) -> MappingWithLines:
        items = MappingWithLines()
        items.lines = {}
        written_keys: set[str] = set()  # as opposed to those merged in by <<
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            if len(written_keys) == MAX_ENTRIES:
                raise self._too_many_entries(event)
            key = self._node(event, depth + 1)
            if depth == 0:
                self.top_level_key = str(key)
            value = self._node(self.next_event(), depth + 1)
            if not isinstance(key, str):
                raise self._error(event, "a key must be text. Quote it if it holds brackets.")
            if start.flow_style and value == "":  # in braces
                self._refuse_slip(event, yaml_slips.key_without_value(key))
            if start.flow_style and isinstance(value, str):
                self._refuse_slip(event, yaml_slips.split_call(value))
            if key in written_keys:
                first = f"it is also on line {items.lines[key]}"
                raise self._error(event, f"the key {quoted(key)} is repeated: {first}. Keep one.")
            written_keys.add(key)
            merges = key == "<<" and not getattr(event, "style", None)  # in quotes, it is text
            entries = _merged_entries(value, written_keys) if merges else {key: value}
            items.update(entries)
            items.lines.update(dict.fromkeys([key, *entries], _line(event)))
        return items

    def _reach_depth(self, event: yaml.Event, depth: int) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise self._error(event, f"the nesting is deeper than the limit of {MAX_DEPTH}.")

    def _refuse_slip(self, event: yaml.Event, message: str | None) -> None:
        if message:
            raise self._error(event, message)

    def _too_many_entries(self, event: yaml.Event) -> InputError:
        message = f"this is past the limit of {MAX_ENTRIES:,} entries. {USE_A_TABLE_FILE}"
        return self._error(event, message)

    def _error(self, event: yaml.Event, message: str) -> InputError:
        return InputError(message, where=f"{self.source}, line {_line(event)}")


def _merged_entries(value: Node, written_keys: set[str]) -> dict[str, Node]:
    """What YAML's merge key `<<` brings in: the entries of a mapping, or of a list of mappings.

    A key written beside it wins, and then the earliest mapping. With any other value, `<<` is an
    ordinary key.
    """
    parts: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(part, dict) for part in parts):
        return {"<<": value}
    entries = (entry for part in reversed(parts) for entry in part.items())
    return {key: item for key, item in entries if key not in written_keys}
