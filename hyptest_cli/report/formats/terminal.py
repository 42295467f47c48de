"""Reports and rows for a terminal. Users' text passes through as text, never as rich's markup."""

import sys
from collections.abc import Sequence

from rich import box, table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.text import Text

from hyptest_cli.report.formats.base import Block, PageFormat, joined
from hyptest_cli.report.sections import (
    Cell,
    Drawing,
    Facts,
    Faint,
    Formula,
    Page,
    Part,
    Strong,
    Table,
    cell_text,
)
lazy from hyptest_cli.report.chart import terminal_chart
lazy from hyptest_cli.report.formats.mathematics import plain_lines

WIDTH = 80  # of a report that goes to a file or pipe
_RULES = box.Box("    \n    \n ── \n    \n ── \n    \n    \n    \n")
_STYLES: dict[type, str] = {Strong: "bold", Faint: "dim"}


class Terminal(PageFormat):
    def __init__(self) -> None:
        self._widths: list[int] = []  # of the columns of rows, as the first block needs them
        self._numeric: list[bool] = []

    def write_page(self, page: Page) -> None:
        if page.answer:
            print(f"{cell_text(page.answer)}\n")
        screen = Console(markup=False, emoji=False, highlight=False)
        if not sys.stdout.isatty():
            screen.width = WIDTH
        with screen.capture() as captured:
            screen.print(_text(Strong(page.title)))
            screen.print(Text("═" * min(len(page.title), screen.width), "dim"))
            for heading, parts in page.sections:
                _print_section(screen, heading, parts)
        print("\n".join(line.rstrip() for line in captured.get().splitlines()))

    def write_rows(self, block: Block) -> None:
        """Plain aligned text, since a stream's first rows must not wait for its last."""
        values = list(block.values())
        rows = [[cell_text(joined(value)) for value in row] for row in values]
        if not self._widths:
            titles = list(map(cell_text, block.names))
            self._widths = [max(map(cell_len, column)) for column in zip(titles, *rows)]
            self._numeric = [
                any(type(row[k]) in (int, float) for row in values) for k in range(len(titles))
            ]
            rows[:0] = [titles, ["─" * width for width in self._widths]]
        lines = ("  ".join(map(_padded, row, self._widths, self._numeric)).rstrip() for row in rows)
        sys.stdout.write("".join(line + "\n" for line in lines))

    def finish(self) -> None:
        """Any further rows are another table, with its own header and widths."""
        self._widths = []


def _padded(cell: str, width: int, on_the_right: bool) -> str:
    space = " " * (width - cell_len(cell))
    return space + cell if on_the_right else cell + space


def _print_section(screen: Console, heading: str, parts: Sequence[Part]) -> None:
    """A blank line parts a table from its neighbours, but not a sentence from a formula."""
    previous = None
    for part in parts:
        if (rendered := _rendered(part, screen)) is None:
            continue
        if previous is None:
            screen.print()
            screen.print(Text(cell_text(heading), "bold cyan"))
        runs_on = previous is None or {type(previous), type(part)} <= {str, Formula}
        screen.print(Padding(rendered, (0 if runs_on else 1, 0, 0, 2), expand=False))
        previous = part


def _rendered(part: Part, screen: Console) -> RenderableType | None:
    match part:
        case Table():
            return _table(part)
        case Facts():
            return _facts(part)
        case Formula():
            return Padding(Text("\n".join(plain_lines(part))), (0, 0, 0, 2), expand=False)
        case Drawing():
            return _drawing(part, screen)
    return _text(part)


def _text(value: Cell) -> Text:
    return Text(cell_text(value), style=_STYLES.get(type(value), ""))


def _table(part: Table) -> table.Table:
    ruled = table.Table(
        box=_RULES, show_edge=False, pad_edge=False, collapse_padding=True, caption=part.caption
    )
    for index, title in enumerate(part.header):
        is_words = index < part.word_columns
        ruled.add_column(_text(title), justify="left" if is_words else "right", overflow="fold")
    for row in part.rows:
        ruled.add_row(*map(_text, row))
    if 0 < part.footer_rows < len(part.rows):
        ruled.rows[-part.footer_rows - 1].end_section = True
    return ruled


def _facts(part: Facts) -> table.Table:
    plain = table.Table(box=None, show_header=False, pad_edge=False)
    for style in ("", "bold", "dim")[: max(map(len, part.rows), default=0)]:
        plain.add_column(style=style, overflow="fold")
    for row in part.rows:
        plain.add_row(*map(_text, row))
    return plain


def _drawing(part: Drawing, screen: Console) -> Text | None:
    """Only on a terminal that has the characters to draw it."""
    if not sys.stdout.isatty() or screen.options.ascii_only:
        return None
    drawn = terminal_chart(part.chart, screen.width, not screen.no_color)
    return Text.from_ansi(drawn, no_wrap=True, overflow="crop") if drawn else None
