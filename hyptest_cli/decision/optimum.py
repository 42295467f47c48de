"""The best rule that a problem allows, on a given model."""

from hyptest_cli.decision.criteria import apply_criterion
from hyptest_cli.decision.criteria.design import Design
from hyptest_cli.decision.models.base import Model
from hyptest_cli.decision.problem import Problem
lazy from hyptest_cli.decision.nonrandomized.best import nonrandomized_design


def best_design(problem: Problem, model: Model) -> tuple[Model, Design]:
    """With it comes the model whose statistic its rule reads, which `deterministic` may change."""
    design = apply_criterion(problem, model)
    if not (problem.deterministic and design.nonrandomized):
        return model, design
    return nonrandomized_design(problem, model, design)
