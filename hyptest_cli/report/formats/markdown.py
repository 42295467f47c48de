"""Reports and rows in GitHub's Markdown, in which users' text cannot act as markup."""

import re
from collections.abc import Sequence

from hyptest_cli.report.formats.base import DocumentFormat
from hyptest_cli.report.formats.mathematics import tex_display
from hyptest_cli.report.sections import (
    Cell,
    Facts,
    Formula,
    Strong,
    Table,
    cell_text,
    number_columns,
)

# Only what could be read as markup is escaped, so that the source stays readable.
_MARKUP = re.compile(
    r"""[\\`*\[\]|~$^@{]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore within a word is no emphasis
    | [<&](?=\S)                  # a tag or an entity
    | :(?=\S) | (?<=www)\.        # a link or an emoji
    | \#""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_OR_QUOTE = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+>]))")
_MOST_PADDING = 40  # Tuned: one long cell should not widen every line of the source


class Markdown(DocumentFormat):
    def title(self, text: str) -> str:
        return f"# {_text(text)}"

    def heading(self, text: str) -> str:
        return f"## {_text(text)}"

    def sentence(self, text: str) -> str:
        return _LIST_OR_QUOTE.sub(r"\1\\", _text(text))

    def formula(self, formula: Formula) -> str:
        return f"$$\n{tex_display(formula)}\n$$"

    def facts(self, facts: Facts) -> str:
        count = max(map(len, facts.rows))
        return _grid([[""] * count, *facts.rows], [False] * count)

    def table(self, table: Table) -> str:
        return _grid([table.header, *table.rows], number_columns(table))


def _text(value: Cell) -> str:
    text = _MARKUP.sub(r"\\\g<0>", cell_text(value).strip())
    return f"**{text}**" if text and isinstance(value, Strong) else text


def _grid(rows: Sequence[Sequence[Cell]], on_the_right: Sequence[bool]) -> str:
    """The first row is the header."""
    cells = [[*map(_text, row), *[""] * (len(on_the_right) - len(row))] for row in rows]
    widths = [min(max(3, *map(len, column)), _MOST_PADDING) for column in zip(*cells)]
    columns = list(zip(widths, on_the_right))
    cells.insert(1, ["-" * (width - 1) + (":" if right else "-") for width, right in columns])

    def line(row: Sequence[str]) -> str:
        padded = (x.rjust(w) if right else x.ljust(w) for x, (w, right) in zip(row, columns))
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, cells))
