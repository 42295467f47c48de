"""Reports and rows as a LaTeX fragment, for a document that loads booktabs and amsmath.

A `tabular` breaks across neither pages nor margins. So long text wraps in its column, and a table
that is still too large is cut into several, each with the header and the first column.
"""

import math
import re
from collections.abc import Iterator, Sequence

from hyptest_cli.report.formats.base import DocumentFormat
from hyptest_cli.report.formats.mathematics import tex_display
from hyptest_cli.report.formats.tex import escaped
from hyptest_cli.report.sections import (
    FIGURE,
    Cell,
    Facts,
    Faint,
    Formula,
    Strong,
    Table,
    cell_text,
    number_columns,
)

# Derived from the article class at 10 pt, in widths of a digit (5 pt): a line, and the space around
# a column. A page holds 45 lines, which leaves room for headings.
_LINE, _GAP, _MOST_LINES = 69, 2.4, 36
_NARROWEST = 14  # Tuned: text is wrapped to no fewer digits' width than this
_STYLES: dict[type, str] = {Strong: "textbf", Faint: "textit"}
_POWER = re.compile(r"(?<=[\d)])e(-?\d+)")


class Latex(DocumentFormat):
    def title(self, text: str) -> str:
        return rf"\section*{{{_text(text)}}}"

    def heading(self, text: str) -> str:
        return rf"\subsection*{{{_text(text)}}}"

    def sentence(self, text: str) -> str:
        return rf"\noindent {_text(text)}"

    def formula(self, formula: Formula) -> str:
        return f"\\[\n{tex_display(formula)}\n\\]"

    def joined(self, blocks: Sequence[str]) -> str:
        """A display that began a paragraph would have an empty line above it."""
        return super().joined(blocks).replace("\n\n\\[", "\n\\[")

    def facts(self, facts: Facts) -> str:
        table = Table([""] * max(map(len, facts.rows)), facts.rows)
        return "\n\n".join(_tabulars(table, is_ruled=False))

    def table(self, table: Table) -> str:
        return "\n\n".join(_tabulars(table, is_ruled=True))


def _text(value: Cell, is_number: bool = False) -> str:
    text = cell_text(value).strip()
    if is_number and FIGURE.fullmatch(text):
        # A true minus sign, and a power of ten.
        text = "".join(
            rf"${{}}\times 10^{{{int(piece)}}}$" if k % 2 else escaped(piece.replace("-", "−"))
            for k, piece in enumerate(_POWER.split(text))
        )
    else:
        text = escaped(text)
    return rf"\{_STYLES[type(value)]}{{{text}}}" if type(value) in _STYLES else text


def _width(value: Cell) -> float:
    """About the room that a cell takes. A letter that pdflatex lacks takes that of its code."""
    text = cell_text(value)
    extra = sum(0.6 if x.isupper() or x in "mw%&@" else -0.4 * (x in "fijlt .,()") for x in text)
    return len(text) + extra + 3 * len(_POWER.findall(text)) + 9 * escaped(text).count("[U+")


def _fitted(widths: Sequence[float], least: Sequence[float]) -> list[float]:
    """The widest columns are narrowed, until all fit on a line or none may be."""
    for most in range(_LINE, _NARROWEST - 1, -1):
        fitted = [max(min(width, most), floor) for width, floor in zip(widths, least)]
        if sum(fitted) + _GAP * len(fitted) <= _LINE:
            break
    return fitted


def _runs(sizes: Sequence[float], room: float, start: int = 0) -> Iterator[range]:
    """Consecutive indices from `start` on, as many at a time as fit, and at least one."""
    used = 0.0
    for index in range(start, len(sizes)):
        if used and used + sizes[index] > room:
            yield range(start, index)
            start, used = index, 0.0
        used += sizes[index]
    yield range(start, len(sizes))


def _tabulars(table: Table, is_ruled: bool) -> Iterator[str]:
    numbers = number_columns(table)
    rows = [[*row, *[""] * (len(numbers) - len(row))] for row in table.rows]
    sizes = [list(map(_width, row)) for row in rows]
    natural = [max(column) for column in zip(map(_width, table.header), *sizes)]
    figures = [max((row[k] for row in sizes), default=0) * x for k, x in enumerate(numbers)]
    widths = _fitted(natural, least=figures)
    heights = [max(math.ceil(x / w) if x else 1 for x, w in zip(row, widths)) for row in sizes]
    footer = len(rows) - table.footer_rows

    def line(row: Sequence[Cell], columns: Sequence[int], is_header: bool = False) -> str:
        def cell(k: int) -> str:
            # The values of facts are figures, even beside one that is words.
            text = _text(row[k], not is_header and (numbers[k] or (k == 1 and not is_ruled)))
            if widths[k] == natural[k]:
                return text
            return rf"\ragged{'left' if numbers[k] else 'right'} {_breakable(text)}"

        is_wrapped = widths[columns[-1]] < natural[columns[-1]]  # \raggedright redefines \\
        return " & ".join(map(cell, columns)) + (r" \tabularnewline" if is_wrapped else r" \\")

    def alignment(k: int) -> str:
        if widths[k] < natural[k]:
            return f"p{{{widths[k] / 2:g}em}}"
        return "r" if numbers[k] and is_ruled else "l"

    for others in _runs([w + _GAP for w in widths], _LINE - widths[0] - _GAP, start=1):
        columns = [0, *others]
        for run in _runs(heights, _MOST_LINES):
            body = [(r"\midrule " if k == footer else "") + line(rows[k], columns) for k in run]
            if is_ruled:
                header = line(table.header, columns, is_header=True)
                body = [r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
            begin = rf"\begin{{tabular}}{{{''.join(map(alignment, columns))}}}"
            lines = [r"\begin{flushleft}", begin, *body, r"\end{tabular}", r"\end{flushleft}"]
            yield "\n".join(lines)


def _breakable(text: str) -> str:
    """A path or a name in snake case may wrap too."""
    return re.sub(r"(\\_|/)", r"\1\\allowbreak{}", text)
