"""The likeliest proportions that a null value allows, for a score test and its power."""

from hyptest_cli.numerics.elementwise import Value, maximum, minimum, sqrt, where
from hyptest_cli.numerics.tolerances import EPSILON, TINY
from hyptest_cli.significance.bisection import bisect


def _tilted(k: Value, n: Value, slope: Value) -> Value:
    """The p at which the log likelihood has this slope: the root of k − np = slope · p(1 − p)."""
    b = n + slope
    total = maximum(abs(b) + sqrt(maximum(b * b - 4 * slope * k, 0.0)), TINY)
    return minimum(where(b > 0, 2 * k / total, total / maximum(2 * abs(slope), TINY)), 1.0)


def on_path(k: Value, n: Value, k2: Value, n2: Value, u: Value) -> tuple[Value, Value]:
    """The likeliest proportions for a difference that rises from −1 to 1 as u does.

    By Lagrange's condition the two log likelihoods have opposite slopes there.
    """
    slope = (n + n2) * u / (1 + EPSILON - abs(u))
    return _tilted(k, n, -slope), _tilted(k2, n2, slope)


def likeliest_with_difference(
    k: Value, n: Value, k2: Value, n2: Value, difference: Value
) -> tuple[Value, Value]:
    def is_below(u: Value) -> Value:
        p, p2 = on_path(k, n, k2, n2, u)
        return p - p2 < difference

    return on_path(k, n, k2, n2, bisect(is_below, -1.0, 1.0))


def likeliest_with_ratio(
    k: Value, n: Value, k2: Value, n2: Value, ratio: Value
) -> tuple[Value, Value]:
    """p2 is the lesser root of (n + n2) r p² − b p + k + k2, whose discriminant is a sum."""
    one, other = (n + k2) * ratio, n2 + k
    root = sqrt((one - other) ** 2 + 4 * ratio * (n - k) * (n2 - k2))
    p2 = 2 * (k + k2) / (one + other + root)
    return minimum(ratio * p2, 1.0), minimum(p2, 1.0)


def paired_score(wins: Value, losses: Value, n: Value, d: Value) -> tuple[Value, Value]:
    """Tango's z for the difference d of paired proportions, and its denominator.

    The likeliest chance of a loss, given d, is the larger root of a quadratic.
    """
    b = (2 * n - wins + losses) * d - wins - losses
    loss = (sqrt(maximum(b * b + 8 * n * losses * d * (1 - d), 0.0)) - b) / (4 * n)
    error = sqrt(maximum((2 * loss + d * (1 - d)) / n, TINY))
    return ((wins - losses) / n - d) / error, error
