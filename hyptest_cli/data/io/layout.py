"""The layout of delimited text: its delimiter, its header, and where its data begin.

The layout is settled once, from the head, and both parsers follow it. The rules that docs/data.md
lists under "The head" are in these modules:

- `head` and `delimiter`: how far the head goes, a `sep=` line, and what separates the columns
- `preamble`: a title above the header, and a comment that names the columns
- `header`: whether the first row is a header, and whether a copy of it further down is
- `row_names`: R's header, which is one cell short
- `totals` and `data.doubts`: a last row of totals, a survey's questions, and a table of counts.
  These depend on the columns that a test uses, so the test applies them.
"""

from typing import NamedTuple

from hyptest_cli.data.io.evidence import Evidence
from hyptest_cli.data.io.head import Head
from hyptest_cli.data.io.header import (
    Verdict,
    judge_copies_of_header,
    judge_first_row,
    quotes_only_first_numbers,
)
from hyptest_cli.data.io.preamble import count_title_rows, header_in_comment
from hyptest_cli.data.io.row_names import check_row_names, has_row_names, without_row_names
from hyptest_cli.data.io.splitting import QuoteError, RawChunk, Row, split_rows
from hyptest_cli.errors import InputError


class Layout(NamedTuple):
    delimiter: str
    width: int  # the cells in each row
    skip: int  # the lines before the data
    rows: list[Row]  # the data rows of the head
    header: list[str] | None = None
    repeated: list[str] | None = None  # a row to pass over: the header, in files joined by cat
    numbered: bool = True  # whether the columns go by 1, 2, ...: not if a row names them
    titled: bool = False  # whether text above the header is passed over


def find_layout(head: Head, evidence: Evidence) -> Layout:
    """Skip any title, then take the names from a comment, from the first row, or from neither."""
    if not head.rows:
        raise _no_rows(head)
    titles = count_title_rows(head.rows, evidence)
    rows = head.rows[titles:]
    first = rows[0]
    verdict = _judge(rows, head, evidence)
    names = header_in_comment(head, titles, verdict, evidence)
    if names or verdict is Verdict.DATA:
        skip = first.line - 1 if head.opening_comment else head.sep_lines
        return Layout(head.delimiter, len(first.cells), skip, rows, header=names, repeated=names)
    if verdict is Verdict.UNSURE:
        cause = f"{head.shown(first)} may name the columns, or be data."
        raise head.refuse(first, f"{cause} Give --header or --no-header.")
    return _layout_under_header(rows, head, evidence)._replace(titled=titles > 0)


def _no_rows(head: Head) -> InputError:
    """The file is empty, or else its first row could not be split."""
    text = "".join(head.lines[head.sep_lines :])
    try:
        list(split_rows(text, head.delimiter, 1, head.sep_lines + 1, final=True))
    except QuoteError as error:
        return InputError(
            "a quote in this row does not close at the end of its cell. "
            "Correct it, or set --delimiter.",
            where=f"{head.source}, line {error.line}",
        )
    return InputError("no data: it is empty. Check what wrote it.", where=head.source)


def _judge(rows: list[Row], head: Head, evidence: Evidence) -> Verdict:
    """The verdict on the first row, allowing for the two habits of R."""
    raw = RawChunk("".join(head.lines).encode(), 1, head.delimiter)
    if evidence.stated_header is None and quotes_only_first_numbers(rows, raw):
        return Verdict.HEADER
    return judge_first_row(without_row_names(rows) if has_row_names(rows) else rows, evidence)


def _layout_under_header(rows: list[Row], head: Head, evidence: Evidence) -> Layout:
    first = rows[0]
    header = first.cells
    if has_row_names(rows):
        check_row_names(rows, head)
        header = ["", *header]
    copies = judge_copies_of_header(first.cells, rows[1:], evidence)
    if copies is Verdict.UNSURE:
        cause = f"the header {head.shown(first)} recurs below, and may be a label there."
        raise head.refuse(first, f"{cause} Name the labels with --levels, or rename it.")
    repeated = first.cells if copies is Verdict.HEADER else None
    data = [row for row in rows[1:] if row.cells != repeated]
    return Layout(head.delimiter, len(header), first.end, data, header, repeated, numbered=False)
