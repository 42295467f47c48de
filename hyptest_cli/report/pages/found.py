"""The report of `find`: the value that meets the target, then the result there."""

from hyptest_cli.report.pages import page_of
from hyptest_cli.report.records import shown_value
from hyptest_cli.report.sections import Page, cell_text
from hyptest_cli.report.text import figure
from hyptest_cli.result import field_at
from hyptest_cli.workflows.find import Found


def page(found: Found) -> Page:
    record = found.to_record()
    reached = cell_text(shown_value(record, found.field, field_at(record, found.field)))
    answer = f"{found.name} = {figure(found.value, 6)} gives {found.field} = {reached}."
    return page_of(found.result)._replace(answer=answer)
