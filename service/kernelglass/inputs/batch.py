"""Checked instances on their way through a model."""

from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.masks import any_true
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.notes import Notes

MOST_FAULTS = 10_000


@dataclass(slots=True)
class Batch:
    values: np.ndarray  # a row of codes for each instance, as `schema` describes them
    texts: list[Any] = field(default_factory=list)  # or strings, trees or graphs, as their kernel read them
    notes: Notes = field(default_factory=Notes)
    first_row: int = 0  # its place in the request
    unseen: dict[tuple[int, int], Any] = field(default_factory=dict)  # what was sent, by row and column
    close_call: bool = field(default=False, kw_only=True)  # a step met a tie, which scikit-learn may break otherwise
    term_counts: dict[object, csr_array] = field(default_factory=dict, kw_only=True)  # by the step that made them

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, block: slice) -> "Batch":
        return Batch(self.values[block], self.texts, self.notes, self.first_row + block.start, self.unseen)

    def warn(self, code: str, feature: str | None, where: np.ndarray, message: str) -> None:
        """`where` is a mask over the rows."""
        if any_true(where):
            self.notes.add(code, feature, (np.flatnonzero(where) + self.first_row).tolist(), message)

    def refuse(self, feature: str | None, where: np.ndarray, message: str) -> NoReturn:
        rows = (np.flatnonzero(where)[:MOST_FAULTS] + self.first_row).tolist()
        raise InvalidInputError([Fault(row, feature, message) for row in rows])
