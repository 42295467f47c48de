"""What any sequential test needs of its problem and of its error rates."""

from hyptest_cli.decision.problem import Problem
from hyptest_cli.errors import InputError, quoted

_SUM_ROUNDING = 1e-12  # Derived: typed rates whose sum is this close to 1 were meant to sum to 1
_MAX_ALPHA = 0.5  # a larger one is a confidence level, typed in its place

ON_SCORES = "The ratios are estimated from the labelled scores, so the rates are rough."


def check_observations(problem: Problem, test: str) -> None:
    """There must be some, independent and of one distribution. `test` is as a message names it."""
    if problem.observation_model is None:
        raise InputError(f"{test} needs observations. Add 'likelihoods' or 'signals'.")
    parameters = problem.parameters
    if names := [*parameters.held, *(n for s in parameters.ranged.values() for n in s.ranges)]:
        raise InputError(
            f"{test} needs independent observations of one distribution, and {quoted(names[0])} "
            "keeps one unknown value through them all. Fix it, or draw it with 'per: sample'.",
            "parameters",
            names[0],
        )


def check_error_rates(alpha: float, beta: float) -> None:
    for name, rate in (("alpha", alpha), ("beta", beta)):
        if not 0 < rate < 1:
            hint = "Give a probability between 0 and 1, such as 0.05 or 5%."
            raise InputError(f"{rate:g} cannot be an error rate. {hint}", name)
    if alpha > _MAX_ALPHA:
        hint = f"If {alpha:g} is a confidence level, give {1 - alpha:.10g}."
        raise InputError(f"alpha is the chance of a false alarm, at most 0.5. {hint}", "alpha")
    if alpha + beta >= 1 - _SUM_ROUNDING:
        message = f"alpha and beta sum to {alpha + beta:g}, which a coin achieves with no data."
        raise InputError(f"{message} beta is the chance of a miss, not the power.", "beta")
