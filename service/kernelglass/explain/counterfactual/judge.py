"""Asks the model about made-up rows, within a budget."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.explain.counterfactual.margin import past_boundary
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.refusals import without_refused
from kernelglass.model import Model
from kernelglass.model.answering import evaluate

_ROUNDING = 1e-12  # 0.6 is 0.1 past 0.5


class Judge:
    def __init__(
        self, model: Model, texts: list[str], wanted: Vector, budget: int, takes_ties: bool, margin: float
    ) -> None:
        """`wanted` is a mask over the classes."""
        self._model, self._texts, self._takes_ties, self._margin = model, texts, takes_ties, margin
        self._wanted = np.append(wanted, False)  # one past the classes is the outlier label
        self.rows_left = budget

    def __call__(self, rows: Dense) -> tuple[Vector, Vector]:
        """For each row, whether it gets a wanted class and how near it comes. Rows past the budget fail."""
        succeeds, progress = np.zeros(len(rows), dtype=bool), np.full(len(rows), -np.inf)
        count = min(len(rows), self.rows_left)
        self.rows_left -= count
        # A made-up row may be one that the model cannot take.
        verdicts, taken, _ = without_refused(lambda which: self._ask(Batch(rows[which], self._texts)), count)
        if verdicts is not None:
            succeeds[taken], progress[taken] = verdicts
        return succeeds, progress

    def _ask(self, batch: Batch) -> tuple[Vector, Vector]:
        outcome = evaluate(self._model, batch)
        # Another implementation may break a tie the other way.
        firm = self._takes_ties or ~outcome.flags.get("tied", np.False_)
        if self._margin:
            firm = firm & (past_boundary(self._model, batch, outcome) >= self._margin - _ROUNDING)
        ranking = outcome.ranking()
        wanted = self._wanted[:-1]
        lead = ranking[:, wanted].max(axis=1) - (0 if wanted.all() else ranking[:, ~wanted].max(axis=1))
        return self._wanted[outcome.answers] & firm, lead
