"""The report of a problem that is given as its weighted costs G."""

from hyptest_cli.decision.result.table_fields import WeightedCosts
from hyptest_cli.report.pages.rule_words import matrix_parts, table_words
from hyptest_cli.report.pages.statement import exactly
from hyptest_cli.report.sections import Page, facts


def page(result: WeightedCosts) -> Page:
    rule, decisions = result.rule, result.decisions
    risk = facts([("Bayes risk r*", result.risk, exactly(result.risk_fraction))])
    parts = [*table_words(rule, decisions), *matrix_parts(rule, decisions)]
    return Page(result.name, [("Rule", parts), ("Performance", [risk])])
