"""A chunk of rows as CSV, with the model's answers in further columns."""

from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from kernelglass import inference
from kernelglass.batch.chunks import Answers, ChunkFunction
from kernelglass.errors import Fault
from kernelglass.model import Model
from kernelglass.tables import Dialect, Row
from kernelglass.tables.spelling import loose_name
from kernelglass.tables.writer import as_text, csv_text, guarded, spelled


def answer_names(model: Model) -> list[str]:
    names = ["prediction"]
    if model.has_scores:
        names += [f"score_{label}" for label in model.classes] if len(model.classes) > 2 else ["score"]
    if model.has_probabilities:
        names += [f"probability_{label}" for label in model.classes or (-1, 1)]  # novelty has no classes
    return names


def free_names(wanted: list[str], header: list[str]) -> list[str]:
    """The input's headings stay; one of ours that clashes gets a number."""
    taken, ours, names = set(map(loose_name, header)), set(wanted), list[str]()
    for name in wanted:
        numbered = (other for number in count(2) if (other := f"{name}_{number}") not in ours)
        names.append(next(free for free in chain([name], numbered) if loose_name(free) not in taken))
        ours.add(names[-1])
    return names


@dataclass(frozen=True)
class Scorer(ChunkFunction):
    dialect: Dialect
    width: int  # of the input
    answer_width: int
    error_column: bool

    def ask(self, instances: list[list[Any]]) -> inference.Reply:
        return inference.predict(self.served, instances, None)

    def text(self, rows: list[Row], answers: Answers) -> str:
        columns = [spelled(column, self.dialect) for column in _columns(answers.reply)]
        if self.error_column:
            columns.append([""] * len(answers.lines))
        answered, faults = zip(*columns, strict=True), answers.faults
        return csv_text(
            (
                self._marked(row, faults[row.line]) if row.line in faults else [*guarded(row.cells), *next(answered)]
                for row in rows
            ),
            self.dialect,
        )

    def _marked(self, row: Row, faults: list[Fault]) -> list[str]:
        error = " ".join(map(str, faults))
        if surplus := row.cells[self.width : row.extent]:  # they have no column, and must not stand under ours
            error += f" Further cells: {' | '.join(surplus)}"
        return [*guarded(row.cells[: self.width]), *[""] * self.answer_width, as_text(error)]


def _columns(reply: inference.Reply) -> list[Any]:
    columns = [reply.get("predictions", [])]
    for name in ("scores", "probabilities"):
        if numbers := reply.get(name):
            columns += zip(*numbers, strict=True) if isinstance(numbers[0], list) else [numbers]
    return columns
