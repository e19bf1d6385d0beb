"""The columns that scoring adds to a file, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple

from kernelglass.errors import Fault
from kernelglass.model import Model
from kernelglass.offline.scoring import reason_columns
from kernelglass.offline.scoring.chunks import Answers, ChunkFunction
from kernelglass.service import inference
from kernelglass.service.like import StoredRows
from kernelglass.tables import Row
from kernelglass.tables.spelling import loose_name


class AnswerColumn(NamedTuple):
    """A column that we add. Its heading and its cells both come from here, so they cannot disagree."""

    heading: str
    field: str  # of /predict's reply, or "reasons"
    position: int | None = None  # in each row's list, where the field has one
    kept: str | None = None  # the column of the metadata, or the part of the reason, at that position

    def cells(self, reply: inference.Reply) -> list[Any]:
        values = reply[self.field] if reply else []
        if not isinstance(values, list):  # it is the same for all rows
            return [values] * len(reply["predictions"])
        if self.position is None:
            return values
        # A stored row that is left out of its own answer may leave too few neighbours.
        found = [row[self.position] if self.position < len(row) else None for row in values]
        return found if self.kept is None else [None if each is None else each[self.kept] for each in found]


def answer_columns(
    model: Model, with_std: bool = False, k: int | None = None, with_distances: bool = True, kept: Sequence[str] = ()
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
        columns += [AnswerColumn(f"neighbor_{place + 1}_{name}", "metadata", place, name) for name in kept]
    if with_std:
        columns.append(AnswerColumn("std", "std"))
    return columns


def columns_of_reasons(how_many: int) -> list[AnswerColumn]:
    suffixes = {"name": "", "value": "_value", "effect": "_effect"}
    return [
        AnswerColumn(f"reason_{place + 1}{suffix}", "reasons", place, part)
        for place in range(how_many)
        for part, suffix in suffixes.items()
    ]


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
    """After the input's columns come the answers, then `error` if it is wanted, then `warnings`."""

    header: list[str]  # of the input
    answer_columns: list[AnswerColumn]
    error_column: bool

    @property
    def usual_names(self) -> list[str]:
        return [column.heading for column in self.answer_columns] + ["error"] * self.error_column + ["warnings"]

    @property
    def added_names(self) -> list[str]:
        return free_names(self.usual_names, self.header)

    def ask(self, instances: list[Sequence[Any]] | StoredRows) -> inference.Reply:
        with_std = any(column.field == "std" for column in self.answer_columns)
        k = sum(column.field == "neighbors" for column in self.answer_columns)
        reply = inference.predict(self.served, instances, ["std"] if with_std else None, k or None)
        if not any(column.field == "reasons" for column in self.answer_columns):
            return reply
        explained = inference.explain(self.served, instances, reason_columns.OPTIONS)
        return reason_columns.with_reasons(reply, explained, by_size=self.served.model.task == "regression")

    def error(self, row: Row, faults: list[Fault]) -> str:
        message = " ".join(map(str, faults))
        # Cells past the header must not land under our headings.
        surplus = row.cells[len(self.header) : row.extent]
        return f"{message} Further cells: {' | '.join(surplus)}" if surplus else message


def warning_cells(answers: Answers) -> list[str]:
    """For each answered row, its warnings' codes with spaces between them."""
    rows_by_code: dict[str, set[int]] = {}
    for warning in answers.reply.get("warnings", ()):
        rows_by_code.setdefault(warning["code"], set()).update(warning["rows"])
    cells = [""] * len(answers.lines)
    for code in sorted(rows_by_code):
        for row in rows_by_code[code]:
            cells[row] = f"{cells[row]} {code}".lstrip()
    return cells
