"""The worked solution that --explain puts before a report.

A step gives a formula, the same with the problem's numbers, and its value. The value is read from
the result, so the working cannot disagree with the report; the tests do the arithmetic shown.
"""

from importlib import import_module
from typing import Any

from hyptest_cli.errors import InputError
from hyptest_cli.report.sections import Page

# The kinds of result that have a module here, with a function `steps`.
_KINDS = ("solution", "weighted_costs", "sequential", "significance")


def working_of(result: Any) -> Page:
    if result.KIND not in _KINDS:
        raise InputError("it works one problem or one test, not many. Leave it out.", "explain")
    steps = import_module(f"{__name__}.{result.KIND}").steps(result)
    shown = [(heading, parts) for heading, parts in steps if parts]
    numbered = [(f"{k}. {heading}", parts) for k, (heading, parts) in enumerate(shown, 1)]
    return Page("Worked solution", numbered)
