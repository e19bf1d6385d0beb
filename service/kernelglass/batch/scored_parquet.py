"""A scored file as Parquet. Importing this needs pyarrow."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kernelglass.batch.chunks import Answers
from kernelglass.batch.output_file import MayReplace, open_bytes, reporting
from kernelglass.batch.scoring import AnswerColumn, Scorer, warning_cells
from kernelglass.model import Model
from kernelglass.tables.chunks import Chunk

_GROUP_BYTES = 2**22  # readers are slow over small row groups, and a group is held in memory until it is written
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


@dataclass(frozen=True)
class ParquetScorer(Scorer):
    def schema(self) -> pa.Schema:
        """It follows from the model alone, since the first rows may not show a column's type."""
        inputs = [name or f"Unnamed: {column}" for column, name in enumerate(self.header)]
        types = [_type_of(column, self.served.model) for column in self.answer_columns]
        types = [pa.string()] * len(inputs) + types + [pa.string()] * (self.error_column + 1)
        return pa.schema(list(zip(inputs + self.added_names, types, strict=True)))

    def content(self, chunk: Chunk, answers: Answers) -> pa.Table:
        schema, faults = self.schema(), answers.faults
        inputs = zip(*(row.cells[: len(self.header)] for row in chunk), strict=True) if chunk.odd else chunk.columns
        columns: list[Sequence[Any]] = [[cell or None for cell in cells] for cells in inputs]
        columns += [_spread(column.cells(answers.reply), chunk, answers) for column in self.answer_columns]
        if self.error_column:
            columns.append([self.error(row, faults[row.line]) if row.line in faults else None for row in chunk])
        columns.append(_spread([cell or None for cell in warning_cells(answers)], chunk, answers))
        return pa.table(list(map(_array, columns, schema.types)), schema=schema)


def _type_of(column: AnswerColumn, model: Model) -> pa.DataType:
    if column.field in ("predictions", "neighbors") and model.task != "regression":
        return _label_type(model)
    return {"version": pa.int64(), "digest": pa.string()}.get(column.field, pa.float64())


def _label_type(model: Model) -> pa.DataType:
    """Text, unless all labels are of one other type. The outlier label comes after the classes."""
    labels = [label for label in model.labels(np.arange(len(model.classes) + 1)) if label is not None]
    types = set(map(type, labels))
    if len(types) != 1 or any(type(label) is int and abs(label) >= 2**63 for label in labels):
        return pa.string()
    return _TYPES.get(types.pop(), pa.string())


def _spread(values: list[Any], chunk: Chunk, answers: Answers) -> list[Any]:
    """From a value for each answered row to one for each row."""
    if not answers.faults:
        return values
    by_line = dict(zip(answers.lines, values, strict=True))
    return [by_line.get(line) for line in chunk.lines]


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        # A JSON file may hold half of a surrogate pair, which UTF-8 cannot.
        values = [None if value is None else str(value).encode(errors="backslashreplace") for value in values]
    return pa.array(values, kind)


@contextmanager
def open_scored_parquet(
    path: Path, may_replace: MayReplace, force: bool, scorer: ParquetScorer
) -> Iterator[Callable[[pa.Table], None]]:
    with open_bytes(path, may_replace, force) as stream:
        groups = _RowGroups(stream, str(path), scorer.schema())
        try:
            yield groups.add
            groups.finish()
        finally:
            groups.abandon()


class _RowGroups:
    def __init__(self, stream: BinaryIO, name: str, schema: pa.Schema) -> None:
        self._name, self._waiting, self._bytes = name, list[pa.Table](), 0
        with reporting(name):
            self._writer = pq.ParquetWriter(stream, schema)

    def add(self, rows: pa.Table) -> None:
        self._waiting.append(rows)
        self._bytes += rows.nbytes
        if self._bytes >= _GROUP_BYTES:
            self._write()

    def finish(self) -> None:
        if self._waiting:
            self._write()
        with reporting(self._name):
            self._writer.close()

    def abandon(self) -> None:
        """Left open after a failure, the writer would write to a closed file when it is collected."""
        with suppress(OSError):
            self._writer.close()

    def _write(self) -> None:
        with reporting(self._name):
            self._writer.write_table(pa.concat_tables(self._waiting))
        self._waiting, self._bytes = [], 0
