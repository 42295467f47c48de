"""The likelihood ratio that the noncentral chi-square and the Rice families share."""

import numpy as np

from hyptest_cli.distributions.likeliest import Likeliest, Parameter
from hyptest_cli.numerics.special.noncentral_gamma import log_hyp0f1
from hyptest_cli.numerics.types import Floats

# Tuned: the factored form is preferred until μ exceeds the size of the log density by this much.
_MARGIN = 10


def noncentral_log_ratios(likeliest: Likeliest, a: float, mu: Parameter, root_x: Floats) -> Floats:
    """Log ratios of noncentral gamma densities of shape a that differ only in μ, at x = root_x².

    Each density is the central one times e^−μ ₀F₁(; a; μx), so the central one cancels. That form
    has rounding errors in proportion to μ, and the plain difference in proportion to the log
    density. Each observation takes the form whose error is smaller.
    """
    log_series = log_hyp0f1(a, np.sqrt(mu.values) * root_x)
    factored = (log_series - likeliest.pick(log_series)) - mu.difference()
    log_density = likeliest.pick(likeliest.log_densities)
    use_factored = np.abs(log_density) + _MARGIN > mu.values.max()
    return np.where(use_factored, factored, likeliest.plain_ratios)
