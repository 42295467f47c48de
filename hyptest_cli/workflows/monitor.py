"""`decide` with a sequential test: each row gets the running sum, and a decision at a bound."""

from collections.abc import Iterator

import numpy as np

from hyptest_cli.data.io.columns import Cells, Coded, Column
from hyptest_cli.data.observations import open_observations
from hyptest_cli.decision.sequential.history import History
from hyptest_cli.decision.sequential.running_sum import (
    ALTERNATIVE,
    UNDECIDED,
    Path,
    RunningSum,
    could_reject,
)
from hyptest_cli.gate import Gate
from hyptest_cli.numerics.types import Floats
from hyptest_cli.spec.document import Document
from hyptest_cli.workflows.documents import DataFile
from hyptest_cli.workflows.problem import Tell, sequential_solution


class Monitor:
    """With `stop`, it reads no further than the first decision for the alternative."""

    def __init__(self, document: Document, stop: bool = False, keep_history: bool = False) -> None:
        self.solution, self.stop = sequential_solution(document), stop
        self.history = History() if keep_history else None
        self._sum = RunningSum(self.solution.rule)
        self._n, self._has_decided, self._has_rejected = 0, False, False

    def rows(
        self, data: DataFile, tell: Tell
    ) -> Iterator[tuple[int, dict[str, Column], dict[str, Cells]]]:
        """Each block's size, results and input columns, as soon as it has been read."""
        pair, features = self.solution.pair, self.solution.problem.features
        for note in self.solution.notes:  # first, since the data may never end
            tell(note)
        with open_observations(data.path, data.dialect, pair, data.columns, features) as rows:
            for block, (log_likelihoods, present) in rows.answers(
                lambda block: rows.log_likelihoods(block, rows.values(block), pair),
                width=4 + len(rows.fields),
            ):
                path = self._advance(log_likelihoods[:, 1] - log_likelihoods[:, 0])
                places = np.flatnonzero(present)[: len(path.sums)]
                if is_last := self.stop and self._has_rejected:
                    block = block.take(slice(places[-1] + 1))
                sums, decisions = np.full(len(block), np.nan), np.full(len(block), UNDECIDED)
                sums[places], decisions[places] = path
                results = {"log_lr": sums, "decision": Coded(decisions, self.solution.decisions)}
                yield len(block), results, rows.cells(block)
                if is_last:
                    break
        for note in rows.table.notes:
            tell(note)

    def _advance(self, log_lrs: Floats) -> Path:
        path = self._sum.add(log_lrs)
        if len(alarms := np.flatnonzero(path.decisions == ALTERNATIVE)):
            self._has_rejected = True
            if self.stop:
                path = Path(path.sums[: alarms[0] + 1], path.decisions[: alarms[0] + 1])
        self._has_decided |= bool((path.decisions != UNDECIDED).any())
        self._n += len(path.sums)
        if self.history:
            self.history.add(path)
        return path

    def gate(self) -> Gate:
        could = self._has_decided or could_reject(self.solution.rule, self.solution.pair, self._n)
        return Gate(self._has_rejected, int(not could))
