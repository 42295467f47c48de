"""Results of whatever kind, in the format asked for."""

from collections.abc import Sequence
from typing import Any, cast

from hyptest_cli.report.destination import Destination
from hyptest_cli.report.pages import page_of
from hyptest_cli.result import ManyResults
from hyptest_cli.workflows.solve import records_of
lazy from hyptest_cli.report.explain import working_of
lazy from hyptest_cli.report.pages.many_tests import write_many
lazy from hyptest_cli.workflows.many_tests import ManyTests


def write_results(results: Sequence[Any], destination: Destination, explain: bool = False) -> None:
    if not (report := destination.report):
        destination.write_records([record for result in results for record in records_of(result)])
        return
    workings = [working_of(result) for result in results] if explain else []
    for index, result in enumerate(results):
        if index:
            print()
        if workings:
            report.write_page(workings[index])
            print()
        if isinstance(result, ManyResults):
            write_many(cast(ManyTests, result), destination)
        else:
            report.write_page(page_of(result))
