"""From a problem to its solution: select a model, then let the criterion question it."""

import numpy as np

from hyptest_cli.decision.criteria.bayes import stated_weights
from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.base import UnmeasuredRule
from hyptest_cli.decision.models.select import sampled_model, select_model
from hyptest_cli.decision.optimum import best_design
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.errors import ComputationError
lazy from hyptest_cli.decision.statistic.solution import solve_statistic
lazy from hyptest_cli.decision.worst_case.solution import solve_worst_case


@np.errstate(all="ignore")
def solve(problem: Problem, rule_only: bool = False) -> Solution:
    """If the model cannot reach its accuracy, the problem is sampled.

    With `rule_only` nothing is sampled for the figures of a rule that is known without them.
    """
    if problem.statistic and not (problem.parameters.ranged and problem.is_bayesian):
        return solve_statistic(problem, solve)
    if problem.parameters.ranged:
        return solve_worst_case(problem, solve)
    model = None
    try:
        model = select_model(problem.observation_model, len(problem.states), problem.null)
        if rule_only and problem.is_bayesian:
            weights = stated_weights(problem)
            if model.must_sample(weights.costs):
                rule = UnmeasuredRule(model, weights, problem.preference)
                return Solution(problem, model, Design(rule, weights))
        return Solution(problem, *best_design(problem, model))
    except ComputationError:
        may_sample = model is None or model.sample_on_failure
        if not (may_sample and problem.observation_model):
            raise
    return Solution(problem, *best_design(problem, sampled_model(problem.observation_model)))
