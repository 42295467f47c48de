"""The named families of distributions on the line, a file for each, and their registry.

A module whose name starts with an underscore holds what several families share.
"""

from collections.abc import Callable
from importlib import import_module

from hyptest_cli.distributions.family import Family
from hyptest_cli.numerics.elementwise import Value

# A spec's name for each family, and its `module.Class` in `families/`. A module is imported only
# when a spec names it, because most of them import scipy.
FAMILIES = {
    "gaussian": "gaussian.Gaussian",
    "laplace": "laplace.Laplace",
    "cauchy": "cauchy.Cauchy",
    "logistic": "logistic.Logistic",
    "student_t": "student_t.StudentT",
    "uniform": "uniform.Uniform",
    "exponential": "exponential.Exponential",
    "gamma": "gamma.Gamma",
    "beta": "beta.Beta",
    "lognormal": "lognormal.Lognormal",
    "weibull": "weibull.Weibull",
    "rayleigh": "rayleigh.Rayleigh",
    "rice": "rice.Rice",
    "chi2": "chi2.ChiSquare",
    "bernoulli": "bernoulli.Bernoulli",
    "geometric": "geometric.Geometric",
    "binomial": "binomial.Binomial",
    "beta_binomial": "beta_binomial.BetaBinomial",
    "poisson": "poisson.Poisson",
}
ALIASES = {"normal": "gaussian"}


def family(name: str) -> type[Family]:
    """The class of the family that a spec calls by this name."""
    module, class_name = FAMILIES[ALIASES.get(name, name)].split(".")
    return getattr(import_module(f"{__name__}.{module}"), class_name)


def build(name: str, /, **parameters: Value) -> Family:
    """A member of the named family, for a module that cannot import it without a circle."""
    constructor: Callable[..., Family] = family(name)
    return constructor(**parameters)
