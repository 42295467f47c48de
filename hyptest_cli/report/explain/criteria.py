"""What fixes the rule under each criterion: τ from the costs, or an equation and perhaps a coin."""

import math

import numpy as np

from hyptest_cli.decision.result.performance import confusion_of
from hyptest_cli.report.explain.notation import Notation, by_index
from hyptest_cli.report.explain.steps import MOST_TERMS, given, number, worked
from hyptest_cli.report.sections import Formula, Part
from hyptest_cli.report.text import figure, from_log10

_EQUAL = 1e-6  # Tuned: figures this close, relatively, agree in every digit shown
_TAUS = {
    "bayes": r"\frac{π_0 * (C_{10} - C_{00})}{π_1 * (C_{01} - C_{11})}",
    "map": r"\frac{π_0}{π_1}",
    "ml": "1",
}
_AIMS = {
    "bayes": "Each y takes the decision that adds least to the risk.",
    "map": "Each y takes the decision that is most probably right, whatever the costs.",
    "ml": "Each y takes the decision that best explains it, whatever the priors and costs.",
}
_RULES = {
    "bayes": r"\arg \min_i \sum_j π_j * C_{ij} * p_j(y)",
    "map": r"\arg \max_i \sum_{x_j ∈ H_i} π_j * p_j(y)",
    "ml": r"\arg \max_i \sum_{x_j ∈ H_i} p_j(y)",
}


def criterion(n: Notation) -> list[Part]:
    if n.problem.criterion == "neyman-pearson":
        return _neyman_pearson(n)
    return _minimax(n) if n.problem.criterion == "minimax" else _bayes(n)


def _tau(n: Notation, expression: str | None, values: dict[str, str]) -> list[Part]:
    log_tau = n.solution.ratio_test.log_lr_threshold
    if log_tau is None:
        return []
    tau = from_log10(log_tau / math.log(10))
    first = worked("τ", expression, values, tau) if expression else Formula(["τ", tau])
    return [first, Formula([r"\ln τ", figure(log_tau)])]


def _bayes(n: Notation) -> list[Part]:
    name = n.problem.criterion
    if not n.is_free:
        return ["Of all thresholds, the rule takes the one that is best by this criterion."]
    parts: list[Part] = [_AIMS[name], Formula(["δ(y)", _RULES[name]])]
    if name != "bayes":
        parts.append("Hᵢ holds the states in which the decision i is right.")
    if n.problem.samples is None:
        parts.append("Nothing is observed, so every likelihood is 1.")
    if tau := _tau(n, _TAUS[name], dict(n.values()) if n.is_small else {}):
        parts += ["With two states, that is to decide 1 where L(y) exceeds τ.", *tau]
    return parts


def _minimax(n: Notation) -> list[Part]:
    solution, by_state = n.solution, n.solution.least_favorable_priors
    parts: list[Part] = ["The rule makes the largest of the conditional risks R least."]
    if n.problem.deterministic:
        parts += ["It may toss no coin, so the risks need not be equal.", *_tau(n, None, {})]
    elif n.is_free and by_state:
        priors = n.in_order(by_state)
        parts.append(
            "It is a Bayes rule for the least favorable priors λ: those at which the least risk "
            "r*(λ) is largest. The states that λ gives weight then have equal risks."
        )
        risks = solution.performance.conditional_risks.values()
        if len(n.states) == 2 and math.isclose(*risks, rel_tol=_EQUAL):
            parts += [Formula(["R_0", "R_1"]), "This holds at"]
        if len(n.states) <= MOST_TERMS // 2:
            parts.append(given(by_index("λ_{}", priors)))
        else:
            parts.append(n.state_table("λ", priors))
        if n.problem.error_cells:
            values = {**n.values(), **by_index("λ_{}", priors)}
            parts += _tau(n, _TAUS["bayes"].replace("π", "λ"), values)
    return parts


def _neyman_pearson(n: Notation) -> list[Part]:
    problem, test = n.problem, n.solution.ratio_test
    alpha, tau = number(problem.alpha or 0), _tau(n, None, {})
    parts: list[Part] = ["The rule detects as often as it can with a false alarm of at most α."]
    if problem.in_null.sum() > 1 or problem.parameters.ranged:
        parts.append("That limit holds wherever the null does.")
    size = n.solution.performance.max_false_alarm or 0
    if not (n.solution.errors.std_error or math.isclose(size, problem.alpha or 0, rel_tol=_EQUAL)):
        return [*parts, given({"α": alpha}), "The best such rule does not use all of α.", *tau]
    if not tau or problem.deterministic:  # which may split the y at which L is τ
        largest = r"\max P_F" if problem.in_null.sum() > 1 else "P_F"
        return [*parts, "The best such rule uses all of α.", Formula([largest, "α", alpha]), *tau]
    coin = " + ρ * P_0(L = τ)" if test.randomization else ""
    parts.append(
        "It decides 1 where L exceeds τ, and lowers τ until its chance P₀ of that in state 0 is α."
    )
    return [*parts, Formula([f"P_0(L > τ){coin}", "α", alpha]), *tau]


def coin(n: Notation) -> list[Part]:
    """With two states, a randomized rule mixes the two rules on either side of a root."""
    if len(n.states) != 2 or n.solution.errors.std_error or n.problem.deterministic:
        return []
    return _coin_for_alpha(n) if n.problem.criterion == "neyman-pearson" else _coin_for_risks(n)


def _coin_for_alpha(n: Notation) -> list[Part]:
    partition, alpha = n.solution.design.partition, n.problem.alpha
    if not (partition and alpha and (share := n.solution.ratio_test.randomization)):
        return []
    above, reached = (
        n.ordered(confusion_of(partition.rule(preference)))[1, 0]
        for preference in (n.rows, n.rows[::-1])
    )
    known = {"P_0(L > τ)": number(above, alpha - above), "P_0(L = τ)": number(reached - above)}
    values = known | {"α": number(alpha, alpha - above)}
    return [
        "The false alarm jumps past α at τ. So where L is τ, a coin decides 1 with the chance ρ.",
        given(known),
        worked("ρ", r"\frac{α - P_0(L > τ)}{P_0(L = τ)}", values, share),
    ]


def _coin_for_risks(n: Notation) -> list[Part]:
    if len(ends := n.solution.design.nonrandomized) != 2:
        return []
    confusions = (n.ordered(confusion_of(rule)) for rule in ends)
    a, b = sorted(confusions, key=lambda confusion: confusion[:, 0] @ n.costs[:, 0])
    # The rule's confusion matrix lies between theirs, at the share of B.
    cell = (np.abs(b - a) / (a + b + (a == b))).argmax()
    share = (n.confusion - a).flat[cell] / (b - a).flat[cell]
    risks = {name: (q * n.costs).sum(axis=0) for name, q in zip("AB", (a, b))}
    gap = risks["A"][1] - risks["A"][0]
    first, second = ({f"R_{j}({x})": number(risks[x][j], gap) for j in (0, 1)} for x in "AB")
    equation = r"\frac{R_1(A) - R_0(A)}{R_0(B) - R_0(A) + R_1(A) - R_1(B)}"
    return [
        "Two rules A and B need no coin. A risks more in state 1, and B in state 0.",
        given(first),
        given(second),
        "A coin that picks B with the chance ρ makes the two risks equal.",
        worked("ρ", equation, first | second, float(share)),
    ]
