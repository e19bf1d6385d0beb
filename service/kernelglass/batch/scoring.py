"""A chunk of rows as CSV, with the model's answers in further columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple

from kernelglass import inference
from kernelglass.batch.chunks import Answers, ChunkFunction
from kernelglass.errors import Fault
from kernelglass.model import Model
from kernelglass.tables import Dialect, Row
from kernelglass.tables.chunks import Chunk
from kernelglass.tables.spelling import loose_name
from kernelglass.tables.writer import as_text, csv_of_columns, csv_text, guarded, spelled


class AnswerColumn(NamedTuple):
    """A column that we add. Its heading and its cells both come from here, so they cannot disagree."""

    heading: str
    field: str  # of /predict's reply
    position: int | None = None  # in each row's list, where the field has one

    def cells(self, reply: inference.Reply) -> list[Any]:
        values = reply[self.field] if reply else []
        if not isinstance(values, list):  # it is the same for all rows
            return [values] * len(reply["predictions"])
        return values if self.position is None else [row[self.position] for row in values]


def answer_columns(
    model: Model, with_std: bool = False, k: int | None = None, with_distances: bool = True
) -> list[AnswerColumn]:
    """They follow from what the model says that it gives, whatever its kind."""
    labels = list(enumerate(model.classes or (-1, 1)))  # novelty detection has no classes
    columns = [AnswerColumn("prediction", "predictions")]
    if model.traits.scores and len(labels) > 2:
        columns += [AnswerColumn(f"score_{label}", "scores", position) for position, label in labels]
    elif model.traits.scores:
        columns.append(AnswerColumn("score", "scores"))
    if model.traits.probabilities:
        columns += [AnswerColumn(f"probability_{label}", "probabilities", position) for position, label in labels]
    for place in range(k or 0):
        columns.append(AnswerColumn(f"neighbor_{place + 1}", "neighbors", place))
        if with_distances:
            columns.append(AnswerColumn(f"distance_{place + 1}", "distances", place))
    if with_std:
        columns.append(AnswerColumn("std", "std"))
    return columns


VERSION_COLUMNS = [AnswerColumn("model_version", "version"), AnswerColumn("model_digest", "digest")]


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
    answer_columns: list[AnswerColumn]
    error_column: bool

    def ask(self, instances: list[Sequence[Any]]) -> inference.Reply:
        with_std = any(column.field == "std" for column in self.answer_columns)
        k = sum(column.field == "neighbors" for column in self.answer_columns)
        return inference.predict(self.served, instances, ["std"] if with_std else None, k or None)

    def text(self, chunk: Chunk, answers: Answers) -> str:
        columns = [spelled(column.cells(answers.reply), self.dialect) for column in self.answer_columns]
        if self.error_column:
            columns.append([""] * len(answers.lines))
        if not answers.faults and not chunk.odd:
            return csv_of_columns([*map(guarded, chunk.columns), *columns], self.dialect)
        answered, faults = zip(*columns, strict=True), answers.faults
        return csv_text(
            (
                self._marked(row, faults[row.line]) if row.line in faults else [*guarded(row.cells), *next(answered)]
                for row in chunk
            ),
            self.dialect,
        )

    def _marked(self, row: Row, faults: list[Fault]) -> list[str]:
        error = " ".join(map(str, faults))
        if surplus := row.cells[self.width : row.extent]:  # cells past the header must not land under our headings
            error += f" Further cells: {' | '.join(surplus)}"
        return [*guarded(row.cells[: self.width]), *[""] * len(self.answer_columns), as_text(error)]
