"""One model's way through a file: its answers for each chunk, their quality, and a sample of the instances."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import quoted
from kernelglass.errors import InvalidInputError
from kernelglass.model import Model
from kernelglass.model.estimator import Outcome
from kernelglass.model.lookup import chosen_k
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.quality import quality_for
from kernelglass.offline.evaluation.sampling import Sample
from kernelglass.offline.evaluation.ties import Ties, ties_in
from kernelglass.offline.scoring.chunks import Answers, answer_chunk, chunk_size, output_of
from kernelglass.offline.scoring.run import Run
from kernelglass.registry import Served
from kernelglass.service import inference
from kernelglass.service.budgets import costs
from kernelglass.tables import Table
from kernelglass.tables.chunks import Chunk
from kernelglass.tables.for_model import reader_for
from kernelglass.tables.instances import InstanceReader

_SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 2**20
_SAMPLE_CHARACTERS = 2**24


class Scored:
    def __init__(
        self,
        served: Served,
        table: Table,
        target: int | None = None,
        by: int | None = None,
        costlier: int | None = None,
    ) -> None:
        """`target` and `by` are positions of columns, and `costlier` is that of a class."""
        model = served.model
        self.served, self.reader = served, _reader(table, model, target, by)
        self.run = Run(table, self.reader, keep_going=True)
        self.quality = quality_for(model, costlier)
        self._ties = Ties()
        self.sample = Sample(max(min(_SAMPLE_ROWS, _SAMPLE_CELLS // len(model.features)), 2))
        self._asked: list[Sequence[Any]] = []
        values = 1 + 2 * (len(model.classes) + (chosen_k(model, None) or 0))
        self.chunk_rows = chunk_size(costs.prediction_work(model, None), values)

    def answer(self, chunk: Chunk) -> Answers:
        answers = answer_chunk(chunk, self.reader, self._ask)
        self.run.count(output_of(chunk, answers))
        if answers.lines:
            fitting = _SAMPLE_CHARACTERS * len(chunk.lines) // (chunk.characters + 1)
            self.sample.most = min(self.sample.most, max(fitting, 2))
            self.sample.add(np.fromiter(self._asked, dtype=object))
        return answers

    def _ask(self, instances: list[Sequence[Any]]) -> inference.Reply:
        self._asked = instances  # the last that are asked about are those that get an answer
        outcomes: list[Outcome] = []
        reply = inference.predict(self.served, instances, None, seen=outcomes)
        return reply | {"ties": ties_in(self.served.model, outcomes[0])}

    def judge(self, answers: Answers, groups: Vector, labels: Vector) -> None:
        """`groups` and `labels` have an entry for each answer."""
        self.quality.add(groups, labels, answers.reply)
        self._ties.add(answers.reply["ties"])

    def report(self) -> Report:
        served, model, rows = self.served, self.served.model, self.sample.seen
        found: Report = {"model": served.name, "version": served.version, "digest": served.digest}
        found |= {"kind": model.kind, "task": model.task, "rows": rows, "bad_rows": self.run.rows - rows}
        if model.threshold is not None:
            found["threshold"] = model.describe_threshold()
        if not model.task_type.answers_with_rows:
            found |= self._ties.report()
        return found | self.quality.report()


def _reader(table: Table, model: Model, target: int | None, by: int | None) -> InstanceReader:
    def without(columns: Collection[int | None]) -> InstanceReader:
        return reader_for(table, model, {j for j in columns if j is not None})

    try:
        reader = without([target])
    except InvalidInputError:
        if by is None:
            raise
        reader = without([target, by])  # where features go by position, the groups may be one column too many
    used = [j for feature, j in zip(model.features, reader.positions, strict=False) if feature.type != "unused"]
    if target is not None and target in used:
        raise InvalidInputError(f"--target {quoted(table.header[target])} is a feature of the model. Name the labels.")
    ours = [table.header[j] for j in (target, by) if j is not None]
    reader.remarks = [note for note in reader.remarks if note.code != "unknown_feature" or note.feature not in ours]
    return reader
