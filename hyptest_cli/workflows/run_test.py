"""Running a significance test or a power analysis, once flags or a spec have described it.

A single test from summaries needs no numpy, so all that does is a `lazy` import.
"""

from hyptest_cli.significance.checks import checked_options
from hyptest_cli.significance.registry import definition_of
from hyptest_cli.significance.result import TestResult
from hyptest_cli.spec.requests import TestRequest
lazy from hyptest_cli.significance.power.analysis import PowerAnalysis, analyse_power, check_design
lazy from hyptest_cli.significance.power.inputs import POWER_OPTIONS, PowerInputs
lazy from hyptest_cli.workflows.batch import run_batch
lazy from hyptest_cli.workflows.many_tests import ManyTests
lazy from hyptest_cli.workflows.raw_tests import run_on_raw_data


def run(request: TestRequest) -> TestResult | ManyTests:
    if request.batch:
        return run_batch(request, request.batch)
    if request.source:
        return run_on_raw_data(request, request.source)
    return request.definition.run(request.inputs)


def run_power(inputs: PowerInputs) -> PowerAnalysis:
    """`inputs.test` must be one of the tests that have a power function."""
    model_for = definition_of(inputs.test).power
    assert model_for is not None
    inputs = checked_options(inputs, POWER_OPTIONS)
    check_design(inputs)
    return analyse_power(model_for(inputs))
