"""Two Gaussian states, whose likelihood ratio, threshold and errors have closed forms."""

import math
from collections.abc import Sequence

import numpy as np

from hyptest_cli.distributions.families.gaussian import Gaussian
from hyptest_cli.distributions.vector_gaussian import VectorGaussian
from hyptest_cli.numerics.types import Floats
from hyptest_cli.report.explain.notation import Notation
from hyptest_cli.report.explain.steps import given, number, worked
from hyptest_cli.report.sections import Formula, Part
from hyptest_cli.report.text import figure

DEFINITION_OF_Q = "Q(x) is the chance that a standard Gaussian exceeds x."


class ClosedForm:
    """The parts of two steps, and the formulas of a false alarm and a miss with their `values`."""

    ratio: list[Part]
    errors: Sequence[str]
    values: dict[str, str]
    threshold: list[Part]
    log_ratio = ""  # ln L, where y is one number
    scale = math.inf  # the distance in y that the digits must resolve

    def __init__(self, n: Notation) -> None:
        self.n, self.log_tau = n, n.solution.ratio_test.log_lr_threshold or 0.0
        self.values = {r"\ln τ": number(self.log_tau)}


class _Shift(ClosedForm):
    """One variance: ln L is linear in y, so the rule is one threshold γ."""

    def __init__(self, n: Notation, null: Gaussian, other: Gaussian, gamma: float) -> None:
        super().__init__(n)
        samples, rises = n.problem.samples or 1, other.centre > null.centre
        sd = null.sd / math.sqrt(samples)
        scale = min(sd, abs(other.centre - null.centre))
        known = {"a_0": number(null.centre, scale), "a_1": number(other.centre, scale)}
        self.values |= {**known, "σ": number(sd), "γ": number(gamma, scale)}
        self.log_ratio = r"\frac{a_1 - a_0}{σ^2} * (y - \frac{a_0 + a_1}{2})"
        self.ratio, self.scale = [], scale
        if samples > 1:
            sizes = {"s": number(null.sd), "n": str(samples)}
            self.ratio += [
                "Only the mean of the n samples matters, so from here on y is that mean. If s is "
                "the standard deviation of one sample, that of the mean is",
                worked("σ", r"\frac{s}{\sqrt{n}}", sizes, sd),
            ]
        self.ratio += [
            "The two Gaussians differ only in their means, so the squares of y cancel.",
            given(known | {"σ": number(sd)}),
            Formula([r"\ln L(y)", r"\frac{(y - a_0)^2 - (y - a_1)^2}{2 * σ^2}", self.log_ratio]),
            f"This {'rises' if rises else 'falls'} with y, so one threshold γ on y does the same.",
            Formula(["L(y) > τ", f"y {'>' if rises else '<'} γ"], "⇔"),
        ]
        sides = ("γ - a_0", "a_1 - γ") if rises else ("a_0 - γ", "γ - a_1")
        self.errors = [rf"Q(\frac{{{side}}}{{σ}})" for side in sides]
        value = figure(gamma, 4 + int(math.log10(max(abs(gamma) / scale, 1))))
        if n.problem.alpha and n.solution.performance.p_false_alarm == n.problem.alpha:
            self.values["α"] = number(n.problem.alpha)
            solved = f"a_0 {'+' if rises else '-'} σ * Q^{{-1}}(α)"
            self.threshold = [Formula([self.errors[0], "α"])]
        else:
            solved = r"\frac{a_0 + a_1}{2} + \frac{σ^2}{a_1 - a_0} * \ln τ"
            self.threshold = [*self._equal_risks(), "At γ the ratio equals τ."]
        self.threshold.append(worked("γ", solved, self.values, value))

    def _equal_risks(self) -> list[Part]:
        if self.n.problem.criterion != "minimax":
            return []
        null = f"C_{{00}} + (C_{{10}} - C_{{00}}) * {self.errors[0]}"
        other = f"C_{{11}} + (C_{{01}} - C_{{11}}) * {self.errors[1]}"
        words = "The equation of the two risks fixes γ, and with it τ and λ."
        return [words, Formula(["R_0", null]), Formula(["R_1", other])]


class _Spread(ClosedForm):
    """Two variances: ln L is a parabola, and the wider state takes both tails."""

    def __init__(self, n: Notation, null: Gaussian, other: Gaussian, cuts: list[float]) -> None:
        super().__init__(n)
        scale = min(null.sd, other.sd, cuts[1] - cuts[0])
        known = {"a_0": null.centre, "σ_0": null.sd, "a_1": other.centre, "σ_1": other.sd}
        roots = {"γ_1": number(cuts[0], scale), "γ_2": number(cuts[1], scale)}
        shown = {symbol: number(value, scale) for symbol, value in known.items()}
        self.values |= shown | roots
        squares = r"\frac{(y - a_0)^2}{2 * σ_0^2} - \frac{(y - a_1)^2}{2 * σ_1^2}"
        self.log_ratio, self.scale = squares + r" + \ln(\frac{σ_0}{σ_1})", scale
        self.ratio = [
            "The variances differ, so the logarithm is a parabola in y.",
            given(shown),
            Formula([r"\ln L(y)", self.log_ratio]),
        ]
        is_wider = other.sd > null.sd
        region = r"y < γ_1 \text{ or } y > γ_2" if is_wider else "γ_1 < y < γ_2"
        self.threshold = [
            "The parabola meets ln τ twice.",
            given(roots),
            Formula(["L(y) > τ", region], "⇔"),
        ]
        outside = r"Q(\frac{a_j - γ_1}{σ_j}) + Q(\frac{γ_2 - a_j}{σ_j})"
        inside = r"Q(\frac{γ_1 - a_j}{σ_j}) - Q(\frac{γ_2 - a_j}{σ_j})"
        mirrored = r"Q(\frac{a_j - γ_2}{σ_j}) - Q(\frac{a_j - γ_1}{σ_j})"  # of two small tails
        self.errors = []
        for j, state in enumerate((null, other)):
            between = mirrored if state.centre > cuts[1] else inside
            self.errors.append((outside if is_wider != j else between).replace("_j", f"_{j}"))


class _VectorShift(ClosedForm):
    """One covariance: ln L is Gaussian with variance d² and mean ∓ d² / 2."""

    def __init__(self, n: Notation, shift: Floats, slope: Sequence[float]) -> None:
        super().__init__(n)
        samples = n.problem.samples or 1
        squared = samples * float(shift @ slope)  # the slope is Σ⁻¹ times the shift
        self.values["d"] = number(math.sqrt(squared))
        distance = f"{samples} * " * (samples > 1) + "(a_1 - a_0)^T * Σ^{-1} * (a_1 - a_0)"
        self.ratio = [
            "The states have the means a₀ and a₁ and one covariance Σ, so ln L is linear in y. It "
            "is Gaussian with variance d², and its mean is -d²/2 in state 0 and d²/2 in state 1.",
            Formula(["d^2", distance, number(squared)]),
        ]
        self.threshold = []
        self.errors = [rf"Q(\frac{{d}}{{2}} {sign} \frac{{\ln τ}}{{d}})" for sign in "+-"]


def closed_form(n: Notation) -> ClosedForm | None:
    """None unless the states are Gaussian, and the rule takes both decisions."""
    solution, model = n.solution, n.problem.observation_model
    log_tau, boundary = solution.ratio_test.log_lr_threshold, solution.rule.boundary
    if not model or n.problem.parameters.unknown or log_tau is None or math.isinf(log_tau):
        return None
    null, other = (model.distributions[j] for j in n.columns)
    if isinstance(null, Gaussian) and isinstance(other, Gaussian):
        cuts = solution.thresholds or []
        if solution.rule.statistic not in ("y", "mean"):
            return None
        if null.sd == other.sd and len(cuts) == 1 and null.centre != other.centre:
            return _Shift(n, null, other, cuts[0])
        if len(cuts) == 2 and model.samples == 1:
            return _Spread(n, null, other, cuts)
    if isinstance(null, VectorGaussian) and isinstance(other, VectorGaussian) and boundary:
        shift = (other.centre - null.centre) + (other.residue - null.residue)
        if boundary["shape"] == "linear" and np.any(shift):
            return _VectorShift(n, shift, boundary["linear"])
    return None
