"""The list of significance tests. A test's module is imported only when the test is asked for."""

from importlib import import_module
from typing import Any

lazy from hyptest_cli.significance.definition import TestDefinition

# Each test's name, and the module that holds its DEFINITION, in the order of `hyptest --help`.
TESTS = {
    "ztest": "hyptest_cli.significance.tests.ztest",
    "ttest": "hyptest_cli.significance.tests.ttest",
    "proptest": "hyptest_cli.significance.tests.proptest",
    "ranktest": "hyptest_cli.significance.tests.ranktest",
    "chisq": "hyptest_cli.significance.tests.chisq",
    "anova": "hyptest_cli.significance.tests.anova",
    "auctest": "hyptest_cli.significance.tests.auctest",
}


def definition_of(test: str) -> TestDefinition[Any]:
    return import_module(TESTS[test]).DEFINITION


def tests_with_power() -> list[str]:
    return [test for test in TESTS if definition_of(test).power]
