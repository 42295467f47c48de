"""What a format must do.

A format for programs subclasses `Format` and gives `write_rows`. A format for people subclasses
`PageFormat` and gives `write_page` too; or `DocumentFormat`, and gives the markup of each kind of
part. That makes it work in every command. All write to standard output. One instance serves one
command, so it can remember that it has written a header. A command may write several tables, as
`solve` does for several specs, and `finish` runs after each. So it must leave the instance ready
for the next.

`records.bare` gives a value's text for programs, with all its digits. `text.printable` spells out
the control characters in a user's label, which a terminal would otherwise obey.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from hyptest_cli.report.records import flat_row
from hyptest_cli.report.sections import Facts, Formula, Page, Part, Table
from hyptest_cli.report.text import MOST_NOTES, tell
lazy from hyptest_cli.report.formats.frames import Frame


class Block(Protocol):
    """Some rows of a table. Every block of one output has the same names."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def frame(self) -> Frame | None:
        """For a large block, a quicker way to write the same text. A format need not use it."""

    def values(self, as_typed: bool = False) -> Iterable[Sequence[Any]]:
        """Each row as Python's own values: None if missing, and a tuple for a row's notes.

        With `as_typed`, a number that came from the input keeps its text.
        """


class ValueBlock(NamedTuple):
    names: Sequence[str]
    rows: Sequence[Sequence[Any]]
    frame: None = None

    def values(self, as_typed: bool = False) -> Iterable[Sequence[Any]]:
        return self.rows


class Format(ABC):
    keeps_nesting = False  # whether `write_records` writes lists and mappings as such
    most_notes: float = MOST_NOTES  # beside the rows of a sweep

    @abstractmethod
    def write_rows(self, block: Block) -> None:
        """Called for each block as soon as it is known, since the input may be an endless pipe."""

    def write_records(self, records: Sequence[Mapping[str, Any]]) -> None:
        """A row for each record, in which a nested field is a dotted column."""
        rows = [flat_row(record) for record in records]
        names = list({name: None for row in rows for name in row})
        self.write_rows(ValueBlock(names, [[row.get(name) for name in names] for row in rows]))

    def write_note(self, note: str) -> None:
        """A note for which the output has no place."""
        tell(note)

    def finish(self) -> None:  # noqa: B027
        """Called after each table's last rows, or after an error among them."""


class PageFormat(Format):
    """A format for people."""

    @abstractmethod
    def write_page(self, page: Page) -> None:
        """`sections.cell_text` gives a cell's text, which the format must then escape."""


class DocumentFormat(PageFormat):
    """A markup language, with blank lines between its blocks. All rows make one table."""

    def __init__(self) -> None:
        self._names: Sequence[str] = ()
        self._rows: list[Sequence[Any]] = []

    @abstractmethod
    def title(self, text: str) -> str: ...

    @abstractmethod
    def heading(self, text: str) -> str: ...

    @abstractmethod
    def sentence(self, text: str) -> str: ...

    @abstractmethod
    def facts(self, facts: Facts) -> str: ...

    @abstractmethod
    def table(self, table: Table) -> str: ...

    @abstractmethod
    def formula(self, formula: Formula) -> str: ...

    def write_page(self, page: Page) -> None:
        blocks = [self.title(page.title), *self._blocks([page.answer or ""])]
        for heading, parts in page.sections:
            if body := list(self._blocks(parts)):
                blocks += [self.heading(heading), *body]
        print(self.joined(blocks))

    def joined(self, blocks: Sequence[str]) -> str:
        return "\n\n".join(blocks)

    def _blocks(self, parts: Sequence[Part]) -> Iterator[str]:
        """A drawing is left out: --plot makes the figure for a document."""
        for part in parts:
            match part:
                case Table():
                    yield self.table(part)
                    yield from self._blocks([part.caption or ""])
                case Facts() if part.rows:
                    yield self.facts(part)
                case Formula():
                    yield self.formula(part)
                case str() if part:
                    yield self.sentence(part)

    def write_rows(self, block: Block) -> None:
        self._names = block.names
        self._rows += ([joined(value) for value in row] for row in block.values())

    def finish(self) -> None:
        if self._names:
            table = Table(self._names, self._rows, word_columns=0)
            self._names, self._rows = (), []
            print(self.table(table))


def joined(value: Any) -> Any:
    """A row's notes as one text; any other value as it is."""
    return " ".join(value) if isinstance(value, tuple) else value
