"""The working of a decision problem, from its symbols to its risk and what was observed."""

import math

import numpy as np

from hyptest_cli.decision.models.finite.table import TableModel
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.report.explain.criteria import coin, criterion
from hyptest_cli.report.explain.gaussians import DEFINITION_OF_Q, ClosedForm, closed_form
from hyptest_cli.report.explain.notation import Notation, by_index, setting
from hyptest_cli.report.explain.steps import Step, number, worked
from hyptest_cli.report.explain.tables import ratios, table_of, through_weighted_costs
from hyptest_cli.report.sections import Formula, Part, Strong, Table, shortened
from hyptest_cli.report.text import figure, from_log10

_LARGEST_LOG = 700  # Derived: the ratio of a larger logarithm is past the range of floats


@np.errstate(all="ignore")
def steps(solution: Solution) -> list[Step]:
    n = Notation(solution)
    problem, table, form = n.problem, table_of(n), closed_form(n)
    has_g = problem.criterion == "bayes" or (
        problem.criterion == "minimax" and not problem.deterministic
    )
    return [
        ("Symbols", [*setting(n), *([DEFINITION_OF_Q] if form else [])]),
        ("Likelihood ratio", _likelihood_ratio(n, table, form)),
        ("Criterion", criterion(n)),
        *(through_weighted_costs(n, table) if table and has_g and not solution.worst_case else []),
        ("Threshold", form.threshold if form else _thresholds(n)),
        ("Coin", coin(n)),
        ("Errors", _errors(n, form)),
        ("Risk", [] if problem.criterion == "neyman-pearson" else _risk(n)),
        ("Observation", _observed(n, form)),
    ]


def _likelihood_ratio(n: Notation, table: TableModel | None, form: ClosedForm | None) -> list[Part]:
    if n.solution.ratio_test.lr_threshold is None or not n.is_free or n.problem.samples is None:
        return []
    parts: list[Part] = [Formula(["L(y)", r"\frac{p_1(y)}{p_0(y)}"])]
    if table:
        parts.append(ratios(n, table))
    return [*parts, *(form.ratio if form else [])]


def _thresholds(n: Notation) -> list[Part]:
    """Where the decision changes, if no formula gives it."""
    rule, statistic = n.solution.rule, n.problem.statistic
    name, regions = rule.statistic, rule.regions
    if rule.sufficient:
        name, regions = rule.sufficient["statistic"], rule.sufficient["regions"]
    if not regions or len(regions) < 2 or (name == "log_lr" and not statistic):
        return []
    cuts = [region["low"] for region in regions[1:]]
    scale = min(np.diff(np.unique(cuts)).tolist(), default=math.inf)

    def row(k: int) -> list[str]:
        choices = regions[k]["decide"].items()
        taken = ", ".join(x if p == 1 else f"{x} ({figure(p)})" for x, p in choices)
        return [taken, number(regions[k]["low"], scale), number(regions[k]["high"], scale)]

    subject = f"T = {statistic.text}" if statistic else "y" if name == "y" else f"the {name}"
    return [
        f"In terms of {subject}, a numerical search finds these regions.",
        Table(["decide", "from", "to"], shortened(len(regions), row, "regions")),
    ]


def _errors(n: Notation, form: ClosedForm | None) -> list[Part]:
    figures = n.solution.performance
    if figures.p_false_alarm is None or figures.p_miss is None:
        return []
    if not n.problem.error_cells:
        return [
            "A false alarm rejects a true null, and a miss accepts a false one. Each chance is "
            "averaged over its hypothesis's states, by their priors.",
            Formula(["P_F", figure(figures.p_false_alarm)]),
            Formula(["P_M", figure(figures.p_miss)]),
        ]
    formulas = form.errors if form else (r"P(1 \mid x_0)", r"P(0 \mid x_1)")
    values = form.values if form else {}
    miss = {"P_M": number(figures.p_miss, figures.p_detection or 1)}
    return [
        "A false alarm is to decide 1 in state 0, and a miss is to decide 0 in state 1.",
        worked("P_F", formulas[0], values, figures.p_false_alarm),
        worked("P_M", formulas[1], values, figures.p_miss),
        worked("P_D", "1 - P_M", miss, figures.p_detection or 0),
    ]


def _risk(n: Notation) -> list[Part]:
    figures = n.solution.performance
    risks = n.in_order(figures.conditional_risks)
    parts: list[Part] = [
        "The risk in a state is each decision's cost times its chance there.",
        Formula(["R_j", r"\sum_i C_{ij} * P(i \mid x_j)"]),
    ]
    is_minimax = n.problem.criterion == "minimax"
    name, total = (r"\max_j R_j", figures.max_risk) if is_minimax else ("r", figures.risk)
    if not n.is_small:
        sides = [name] if is_minimax else [name, r"\sum_j π_j * R_j"]
        return [*parts, n.state_table("R", risks), Formula([*sides, figure(total)])]
    # Gains and costs may cancel in a risk, and its terms then need more digits.
    scales = np.where(n.costs.min(axis=0) < 0, risks / np.abs(n.costs).max(axis=0), np.inf)
    chances = {
        rf"P({i} \mid x_{j})": number(q, float(scales[j]))
        for (i, j), q in np.ndenumerate(n.confusion)
    }
    values = {**n.values(), **chances}
    values |= {f"R_{j}": number(x, total if risks.min() < 0 else x) for j, x in enumerate(risks)}
    for j, risk in enumerate(risks):
        terms = (rf"C_{{{i}{j}}} * P({i} \mid x_{j})" for i in np.flatnonzero(n.costs[:, j]))
        parts.append(worked(f"R_{j}", " + ".join(terms) or "0", values, risk))
    if is_minimax:
        return [*parts, Formula([name, figure(total)])]
    average = " + ".join(f"π_{j} * R_{j}" for j in range(len(risks)))
    return [*parts, "The priors average these.", worked(name, average, values, total)]


def _observed(n: Notation, form: ClosedForm | None) -> list[Part]:
    if not (n.problem.observed and (observed := n.solution.observed)):
        return []
    parts: list[Part] = [f"Observed: {n.problem.observed.text}."]
    log_lr, log_tau = observed.log_lr, n.solution.ratio_test.log_lr_threshold
    if observed.statistic is not None:
        parts.append(Formula(["T", figure(observed.statistic)]))
    if log_lr is not None and form and form.log_ratio:
        y = {"y": number(float(n.problem.observed.values.mean()), form.scale)}
        parts.append(worked(r"\ln L(y)", form.log_ratio, form.values | y, log_lr))
    if log_lr is not None:
        parts.append(Formula(["L(y)", r"\frac{p_1(y)}{p_0(y)}", from_log10(log_lr / math.log(10))]))
    if not (n.problem.alpha and n.problem.priors_assumed):
        parts += _posterior(n)
    reason = ""
    if log_lr is not None and log_tau is not None and observed.decision and n.is_free:
        is_above = observed.decision == n.decisions[1]
        if not math.isclose(log_lr, log_tau, abs_tol=1e-9) and is_above == (log_lr > log_tau):
            reason = f"L(y) is {'above' if is_above else 'below'} τ. "
    chances = ", ".join(f"{x} with the chance {figure(p)}" for x, p in observed.decide.items())
    return [*parts, Strong(f"{reason}Decide {observed.decision or chances}.")]


def _posterior(n: Notation) -> list[Part]:
    observed = n.solution.observed
    if not (observed and (by_state := observed.posterior) and observed.posterior_costs):
        return []
    posterior = n.in_order(by_state)
    parts: list[Part] = [
        "Bayes' theorem gives the posterior of each state.",
        Formula(["π_j(y)", r"\frac{π_j * p_j(y)}{\sum_k π_k * p_k(y)}"]),
    ]
    values = {**n.values(), **by_index("π_{}(y)", posterior)} if n.is_small else {}
    if n.is_small and observed.log_lr is not None and abs(observed.log_lr) < _LARGEST_LOG:
        values["L(y)"] = number(math.exp(observed.log_lr))
        for j, top in enumerate(("π_0", "π_1 * L(y)")):
            parts.append(
                worked(f"π_{j}(y)", rf"\frac{{{top}}}{{π_0 + π_1 * L(y)}}", values, posterior[j])
            )
    else:
        parts.append(n.state_table("posterior", posterior))
    if n.problem.criterion == "bayes" and n.is_small:
        parts.append("The posterior cost c of a decision is its average cost under these.")
        for i, name in enumerate(n.decisions):
            terms = (f"C_{{{i}{j}}} * π_{j}(y)" for j in np.flatnonzero(n.costs[i]))
            cost = observed.posterior_costs[name]
            parts.append(worked(f"c_{i}(y)", " + ".join(terms) or "0", values, cost))
    return parts
