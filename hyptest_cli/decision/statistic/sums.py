"""Sums of independent variables that need no convolution.

A family gives the sum of its own copies, and a variable of two values gives a binomial count. Sums
of Gaussians are Gaussian, and those of gammas of one scale are gamma, noncentral or not. Any other
sum of Gaussians and chi-squares is a quadratic form in Gaussians.
"""

import math
from collections.abc import Sequence

import numpy as np

from hyptest_cli.decision.statistic.variable import (
    NO_ATOMS,
    Known,
    Variable,
    affine,
    counts_around,
    family_of,
    unscaled,
    without_atom,
)
from hyptest_cli.distributions.compound.prior import MOST_ATOMS
from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.numerics.elementwise import Value
from hyptest_cli.numerics.gaussian_mass.quadratic_form import QuadraticForm
from hyptest_cli.numerics.types import Floats
lazy from hyptest_cli.decision.statistic.order import log_at_least
lazy from hyptest_cli.distributions.families.chi2 import ChiSquare
lazy from hyptest_cli.distributions.families.gamma import Gamma
lazy from hyptest_cli.numerics.special.saddle_point import log_binomial

_SAME_SCALE = 1e-14  # Derived: a few roundings, for one scale that was reached in two ways
_MOST_SQUARES = 20_000  # Tuned: in a quadratic form, whose cost grows with their number

type Copies = Sequence[tuple[Variable, int]]  # so many independent copies of each variable


def square_of(variable: Variable) -> Variable | None:
    """That of a Gaussian, or of the envelope of two, is a chi-square."""
    family, (_, factor, shift) = family_of(variable), unscaled(variable)
    if isinstance(family, Gaussian):
        df, mean, sd = 1, variable.centre, variable.scale
    elif type(family).__name__ in ("Rayleigh", "Rice") and not np.any(shift):
        df, mean, sd = 2, factor * vars(family).get("amplitude", 0.0), factor * vars(family)["sd"]
    else:
        return None
    return Known(ChiSquare(df=df, noncentrality=(mean / sd) ** 2, scale=sd * sd))


def closed_sum(copies: Copies) -> Variable | None:
    totals = [_sum_of_copies(variable, count) for variable, count in copies]
    parts = [total for total in totals if total is not None]
    if len(parts) < len(copies):
        return None
    if len(parts) == 1:
        return parts[0]
    gaussians = [part for part in parts if isinstance(family_of(part), Gaussian)]
    mean, variance = sum(g.centre for g in gaussians), sum(g.scale**2 for g in gaussians)
    if len(gaussians) == len(parts):
        return Known(Gaussian(mean=mean, variance=variance))
    gammas = [gamma for part in parts if (gamma := _as_gamma(part))]
    if len(gammas) + len(gaussians) < len(parts):
        return None
    shapes, mus, scales, factors, shifts = zip(*gammas)
    sizes = [factor * scale for factor, scale in zip(factors, scales)]
    if not gaussians and all(np.allclose(s, sizes[0], _SAME_SCALE, 0.0) for s in sizes):
        total = ChiSquare(df=2 * sum(shapes), noncentrality=2 * sum(mus), scale=scales[0] / 2)
        return affine(Known(total), factors[0], sum(shifts))
    if any(part.is_batch for part in parts):
        return None
    df = 2 * np.array(shapes)
    if (df % 1).any() or df.sum() > _MOST_SQUARES:
        return None
    # Each chi-square is the sum of df equal squares, a (z + offset)².
    a, offset = np.repeat([np.divide(sizes, 2), np.sqrt(np.divide(mus, shapes))], df.astype(int), 1)
    form = QuadraticForm(
        np.append(a, 0.0),
        np.append(2 * a * offset, math.sqrt(variance)),
        np.append(a * (1 + offset**2), 0.0),
        np.zeros(len(a) + 1),
    )
    return affine(Quadratic(form), 1.0, mean + sum(shifts))


def _sum_of_copies(variable: Variable, count: int) -> Variable | None:
    if count == 1:
        return variable
    (_, factor, shift), family = unscaled(variable), family_of(variable)
    if family and (total := family.sum_of(count)):
        return affine(Known(total), factor, count * shift)
    if not (variable.is_discrete and len(values := variable.atoms) in (1, 2)):
        return None
    if len(values) == 1:
        return affine(variable, count)
    return affine(_Successes(variable, count), values[1] - values[0], count * values[0])


def _as_gamma(variable: Variable) -> tuple[Value, Value, Value, float, Value] | None:
    """Its shape, half its noncentrality and its scale, then its factor and shift."""
    family, (_, factor, shift) = family_of(variable), unscaled(variable)
    if isinstance(family, Gamma):
        return family.a, getattr(family, "mu", 0.0), family.scale, factor, shift
    if family and family.memoryless and "scale" in vars(family):
        return 1.0, 0.0, vars(family)["scale"], factor, shift
    return None


class _Successes(Variable):
    """How many of n copies of a variable of two values take the larger."""

    def __init__(self, trial: Variable, n: int) -> None:
        self.made_of(trial)
        size = np.broadcast(trial.centre, trial.scale).size
        self.log_q, _, self.log_p = trial.tails(np.full(size, trial.atoms.mean()))
        p, q = np.exp([self.log_p, self.log_q] if self.is_batch else [self.log_p[0], self.log_q[0]])
        self.n, self.low, self.high = n, 0.0, float(n)
        self.centre, self.scale = n * p, np.maximum(np.sqrt(n * p * q), 1.0)

    def tails(self, t: Floats) -> Floats:
        def at_least(k: Floats) -> Floats:
            inside = log_at_least(np.clip(k, 1, self.n), self.n, self.log_p, self.log_q)
            sure = np.array([[0.0], [-np.inf]])
            return np.where(k < 1, sure, np.where(k > self.n, sure[::-1], inside))

        before, last = counts_around(t)
        k = np.clip(last, 0, self.n)
        at = log_binomial(k, self.n - k, np.exp(self.log_p), np.exp(self.log_q))
        at = np.where((last > before) & (k == last), at, -np.inf)
        return np.array([at_least(before + 1)[1], at, at_least(last + 1)[0]])

    @property
    def atoms(self) -> Floats:
        return np.arange(self.n + 1.0) if self.n <= MOST_ATOMS else NO_ATOMS


class Quadratic(Variable):
    methods = frozenset(["the inversion of a quadratic form"])
    is_costly = True

    def __init__(self, form: QuadraticForm) -> None:
        self.form, self.scale = form, form.sd
        self.centre = form.copies * float(form.mean.sum())
        if not form.b[form.a == 0].any():
            end = form.copies * float(np.where(form.a == 0, form.mean, form.vertex).sum())
            self.low = end if (form.a >= 0).all() else -math.inf
            self.high = end if (form.a <= 0).all() else math.inf

    def tails(self, t: Floats) -> Floats:
        return without_atom(*np.reshape([self.form.log_tails(x) for x in t.tolist()], (-1, 2)).T)


def form_of_gaussians(
    squares: Floats, linear: Floats, mean: Floats, root: Floats, copies: int
) -> Variable:
    """The sum of `copies` draws of y′Ay + b′y, where y = mean + z·root and z is standard.

    The eigenvectors of A, taken on z, turn it into a sum of independent terms.
    """
    constant, slope = mean @ squares @ mean + linear @ mean, root @ (2 * squares @ mean + linear)
    if not squares.any():
        standard = Known(Gaussian(mean=0, variance=copies))
        return affine(standard, float(np.linalg.norm(slope)), copies * constant)
    a, vectors = np.linalg.eigh(root @ squares @ root.T)
    b = slope @ vectors
    is_null = np.abs(a) <= _SAME_SCALE * len(a) * np.abs(a).max()
    a[is_null] = 0.0
    b[is_null & (np.abs(b) <= _SAME_SCALE * len(a) * np.abs(b).max())] = 0.0
    # Measured from the vertices, so that a sum of squares begins at exactly 0.
    depth = np.where(is_null, 0.0, b * b / (4 * a))
    shift = constant - depth.sum()
    shift = 0.0 if abs(shift) <= _SAME_SCALE * len(a) * abs(constant) else shift
    form = QuadraticForm(a, b, a + depth, np.zeros(len(a)), copies)
    return affine(Quadratic(form), 1.0, copies * shift)
