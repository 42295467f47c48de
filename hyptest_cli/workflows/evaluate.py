"""`evaluate`: a spec's rule, applied to labelled rows as `decide` applies it, and counted."""

import numpy as np

from hyptest_cli.data.io.block import Block
from hyptest_cli.data.io.columns import Coded
from hyptest_cli.data.io.labels import Labels
from hyptest_cli.data.observations import open_observations
from hyptest_cli.decision.analysis.detector import Randomizer, check_size
from hyptest_cli.decision.analysis.evaluation import Evaluation
from hyptest_cli.decision.solve import solve
from hyptest_cli.errors import InputError, quoted, suggest
from hyptest_cli.numerics.types import Ints
from hyptest_cli.spec.document import Document
from hyptest_cli.workflows.decide import Decider
from hyptest_cli.workflows.documents import DataFile
from hyptest_cli.workflows.problem import Tell, bare_problem


@np.errstate(all="ignore")
def evaluate_rule(
    document: Document, data: DataFile, label: str, seed: int, tell: Tell
) -> Evaluation:
    with document.locating():
        problem = bare_problem(document, tell)
        if not (observed := problem.observation_model):
            raise InputError("nothing is observed. Add 'likelihoods', 'signals' or 'scores'.")
        check_size(problem, "Use fewer.")
        solution = solve(problem, rule_only=True)
    tally, randomizer = np.zeros(problem.costs.shape, np.intp), Randomizer(seed)
    with open_observations(
        data.path, data.dialect, observed.distributions, data.columns, problem.features, label
    ) as observations:
        table = observations.table
        truth = _TrueStates(table.column(label, "label"), list(problem.states), observed.samples)
        for block, results in Decider(solution, observations, randomizer).answers([truth.column]):
            states = truth.read(block)
            if isinstance(decisions := results.get("decision"), Coded):
                complete = (decisions.codes >= 0) & (states >= 0)
                np.add.at(tally, (decisions.codes[complete], states[complete]), 1)
    if not tally.any():
        wanted = "an observation" if observed.samples == 1 else f"{observed.samples:,} samples"
        raise InputError(f"there is no label with {wanted}.", where=table.source)
    notes = [*problem.notes, *table.notes]
    if missing := (truth.rows // observed.samples - int(tally.sum())) * observed.samples:
        notes.append(f"Rows left out for want of a label or a value: {missing:,}.")
    if randomizer.rng:
        notes.append(f"The rule tossed a coin on some rows, with seed {seed}.")
    evaluation = Evaluation(problem, tally, notes)
    with document.locating():
        _ = evaluation.weighted  # for its error
    return evaluation


class _TrueStates:
    """The state of each observation: the label that its `samples` rows share, or −1 for none."""

    def __init__(self, column: int, states: list[str], samples: int) -> None:
        self.column, self.states, self.samples = column, states, samples
        self.labels = Labels(["", *states])
        self.rows, self.last = 0, -1  # how many have been read, and the state of the last

    def read(self, block: Block) -> Ints:
        """Of the observations that end in this block."""
        codes, n = block.labels(self.column, self.labels) - 1, self.samples
        if len(strangers := np.flatnonzero(codes >= len(self.states))):
            name = self.labels.names[codes[strangers[0]] + 1]
            message = f"{quoted(name)} is not a state. {suggest(name, self.states)}"
            raise block.refuse(int(strangers[0]), message, self.column)
        changes = np.flatnonzero(np.diff(codes, prepend=self.last))
        if len(inside := changes[(self.rows + changes) % n > 0]):
            message = f"the label changes within the {n:,} rows of one decision. Give them one."
            raise block.refuse(int(inside[0]), message, self.column)
        ending = codes[(-self.rows - 1) % n :: n]
        self.rows, self.last = self.rows + len(block), codes[-1]
        return ending
