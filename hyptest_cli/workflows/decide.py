"""`decide`: blocks of rows, each turned into decisions and posteriors."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.columns import Cells, Coded, Column
from hyptest_cli.data.observations import (
    Observations,
    complete,
    open_observations,
    open_probabilities,
)
from hyptest_cli.decision.analysis.detector import (
    CostRule,
    Judged,
    Randomizer,
    check_size,
    judge,
    why_refused,
)
from hyptest_cli.decision.problem import Problem
from hyptest_cli.decision.result.solution import Solution
from hyptest_cli.decision.solve import solve
from hyptest_cli.errors import InputError
from hyptest_cli.numerics.types import Bools, Floats
from hyptest_cli.spec.document import Document
from hyptest_cli.workflows.documents import DataFile
from hyptest_cli.workflows.problem import Tell, bare_problem
lazy from hyptest_cli.workflows.monitor import Monitor


class Rows(NamedTuple):
    size: int
    results: dict[str, Column]
    given: dict[str, Cells]


@np.errstate(all="ignore")
def decide_rows(
    document: Document, data: DataFile, seed: int | None, take: Callable[[Rows], None], tell: Tell
) -> None:
    """Pass each block's results to `take` as soon as it has been read."""
    if document.is_sequential:
        for answered in Monitor(document).rows(data, tell):
            take(Rows(*answered))
        return
    randomizer = Randomizer(seed)
    with document.locating():
        problem = bare_problem(document, tell)
        solution = rule = None
        if problem.observation_model:
            check_size(problem, "Give their mean or sum to 'solve' with --observed.")
            solution = solve(problem, rule_only=True)
        else:
            rule = _cost_rule(document, problem, tell)
    if solution and problem.observation_model:
        distributions = problem.observation_model.distributions
        with open_observations(
            data.path, data.dialect, distributions, data.columns, problem.features
        ) as observations:
            for rows in Decider(solution, observations, randomizer):
                take(rows)
    else:
        assert rule
        with open_probabilities(
            data.path, data.dialect, problem.states, data.columns
        ) as observations:
            for rows in from_probabilities(problem, rule, observations, randomizer):
                take(rows)
    for note in (*problem.notes, *observations.table.notes):
        tell(note)
    if randomizer.rng and seed is None:
        tell(
            "The rule tossed a coin on some rows. With --seed, it falls the same way on every run."
        )


def _cost_rule(document: Document, problem: Problem, tell: Tell) -> CostRule:
    """With no likelihoods in the spec, the rows hold a classifier's probabilities."""
    if ("priors",) in document.flags:
        message = "a classifier's probabilities already hold its priors. Leave this out."
        raise InputError(message, "priors")
    rule = CostRule(problem)
    if not problem.priors_assumed:
        tell("The spec's priors are not used: the probabilities hold their own.")
    return rule


def _results(
    problem: Problem, judged: Judged | None, present: Bools, randomizer: Randomizer
) -> dict[str, Column]:
    picks = np.full(len(present), -1)
    shares = np.full((len(problem.states), len(present)), np.nan)
    if judged:
        rows = slice(None) if present.all() else present
        picks[rows], shares[:, rows] = randomizer.pick(judged.chances), judged.posteriors.T
    names = [f"posterior_{state}" for state in problem.states]
    return {"decision": Coded(picks, problem.decisions), **dict(zip(names, shares))}


def _width(problem: Problem, data: Observations) -> int:
    return len(problem.states) + len(problem.decisions) + len(data.fields)


def from_probabilities(
    problem: Problem, rule: CostRule, data: Observations, randomizer: Randomizer
) -> Iterator[Rows]:
    def answer(block: Block) -> dict[str, Column]:
        p, present = complete(data.values(block))
        judged = rule.judge(p) if len(p) else None
        if judged and judged.refused.any():
            at = int(judged.refused.argmax())
            row = int(np.flatnonzero(present)[at])
            fault = (
                "one is negative" if p[at].min() < 0 else f"they sum to {p[at].sum():.6g}, not 1"
            )
            hint = "Give each state's probability, not a score, a logit or a percentage."
            raise block.refuse(
                row, f"{data.text(block, row)} are no probabilities: {fault}. {hint}"
            )
        return _results(problem, judged, present, randomizer)

    for block, results in data.answers(answer, _width(problem, data)):
        yield Rows(len(block), results, data.cells(block))


class Decider:
    """Makes a result of every `samples` rows, which may span any number of blocks."""

    def __init__(self, solution: Solution, data: Observations, randomizer: Randomizer) -> None:
        assert solution.problem.observation_model
        self.solution, self.data, self.randomizer = solution, data, randomizer
        self.observation_model = solution.problem.observation_model
        self.waiting: list[Floats] = []  # the rows of an observation that is not yet whole
        self.count = 0  # of those rows

    def __iter__(self) -> Iterator[Rows]:
        n, data = self.observation_model.samples, self.data
        for block, results in self.answers():
            if n == 1:
                yield Rows(len(block), results, data.cells(block))
            elif results:
                last = slice((len(block) - self.count - 1) % n, None, n)
                cells = data.cells(block).items()
                kept = {name: Cells(c.text[last]) for name, c in cells if not c.is_input}
                yield Rows(len(block.lines[last]), results, kept)

    def answers(self, labels: Sequence[int] = ()) -> Iterator[tuple[Block, dict[str, Column]]]:
        """Each block, with the results of the observations that end in it, if any do."""
        n, data = self.observation_model.samples, self.data
        yield from data.answers(self._answer, _width(self.solution.problem, data), labels=labels)
        if self.count:
            data.table.notes.append(
                f"The data end with {self.count:,} of the {n:,} rows that a decision takes, "
                "so those have no result."
            )

    def _answer(self, block: Block) -> dict[str, Column]:
        """Changes nothing unless it succeeds, so that it can be tried again on fewer rows."""
        n, shape = self.observation_model.samples, self.observation_model.distributions[0].shape
        values = self.data.values(block)
        if n > 1 and not self.solution.problem.parameters.ranged:
            # Called for its error, which names the very row that no state can give.
            self.data.log_likelihoods(block, values, self.observation_model.distributions)
        whole, left = divmod(self.count + len(values), n)
        results = {}
        if whole:
            values = np.concatenate([*self.waiting, values]) if self.waiting else values
            y, present = complete(values[: whole * n].reshape(whole, n, *shape))
            judged = judge(self.solution, y) if len(y) else None
            if judged and judged.refused.any():
                first = judged.refused.argmax()
                last_row = (int(np.flatnonzero(present)[first]) + 1) * n - self.count - 1
                raise self._refusal(block, last_row, y[first])
            results = _results(self.solution.problem, judged, present, self.randomizer)
            self.waiting, values = [], values[whole * n :]
        if len(values):
            self.waiting.append(values)
        self.count = left
        return results

    def _refusal(self, block: Block, row: int, y: Floats) -> InputError:
        n = self.observation_model.samples
        what = self.data.text(block, row) if n == 1 else f"the sample of {n:,} rows that ends here"
        return block.refuse(row, f"{what} {why_refused(self.solution.problem, y)}")
