"""A scored file as Parquet. Importing this needs pyarrow."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kernelglass.model import Model
from kernelglass.offline.scoring.chunks import Answers
from kernelglass.offline.scoring.output_file import MayReplace, open_bytes, reporting
from kernelglass.offline.scoring.scoring import AnswerColumn, Scorer, warning_cells
from kernelglass.tables.chunks import Chunk
from kernelglass.tables.parquet import batches_of

_GROUP_BYTES = 2**22  # readers are slow over small row groups, and a group is held in memory until it is written
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class ScoredRows(NamedTuple):
    lines: Sequence[int]
    table: pa.Table


@dataclass(frozen=True)
class ParquetScorer(Scorer):
    inputs_as_text: bool  # or else it leaves them out, and they are copied from the Parquet file that is scored

    def schema(self) -> pa.Schema:
        """It follows from the model alone, since the first rows may not show a column's type."""
        names = [name or f"Unnamed: {column}" for column, name in enumerate(self.header)]
        inputs = names if self.inputs_as_text else []
        types = [_type_of(column, self.served.model) for column in self.answer_columns]
        types = [pa.string()] * len(inputs) + types + [pa.string()] * (self.error_column + 1)
        return pa.schema(list(zip(inputs + self.added_names, types, strict=True)))

    def content(self, chunk: Chunk, answers: Answers) -> ScoredRows:
        schema, faults = self.schema(), answers.faults
        columns = self._inputs(chunk) if self.inputs_as_text else []
        columns += [_spread(column.cells(answers.reply), chunk, answers) for column in self.answer_columns]
        if self.error_column:
            columns.append([self.error(row, faults[row.line]) if row.line in faults else None for row in chunk])
        columns.append(_spread([cell or None for cell in warning_cells(answers)], chunk, answers))
        return ScoredRows(chunk.lines, pa.table(list(map(_array, columns, schema.types)), schema=schema))

    def _inputs(self, chunk: Chunk) -> list[list[Any]]:
        columns = zip(*(row.cells[: len(self.header)] for row in chunk), strict=True) if chunk.odd else chunk.columns
        return [[cell or None for cell in cells] for cells in columns]


def _type_of(column: AnswerColumn, model: Model) -> pa.DataType:
    if column.field == "reasons":  # a value may be any feature's, so it is text
        return pa.float64() if column.kept == "effect" else pa.string()
    if column.kept is not None and model.training is not None and model.training.metadata is not None:
        (kept,) = (each for each in model.training.metadata.columns if each.name == column.kept)
        return _common_type(kept.types - {type(None)})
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
        values = [None if value is None else str(value) for value in values]
    return pa.array(values, kind)


@contextmanager
def open_scored_parquet(
    path: Path, may_replace: MayReplace, force: bool, scorer: ParquetScorer, originals: pq.ParquetFile | None
) -> Iterator[Callable[[ScoredRows], None]]:
    """`originals` has the rows that are scored, if they come from Parquet."""
    joining = None if originals is None else _Joining(originals, scorer.schema())
    with open_bytes(path, may_replace, force) as stream:
        groups = _RowGroups(stream, str(path), joining.schema if joining else scorer.schema())
        try:
            yield lambda rows: groups.add(joining.joined(rows) if joining else rows.table)
            groups.finish()
        finally:
            groups.abandon()


def write_parquet(stream: BinaryIO, name: str, types: dict[str, set[type]], blocks: Iterable[list[list[Any]]]) -> None:
    """`types` has those of each column's values. A column of several is text, unless they are all numbers."""
    schema = pa.schema([(column, _common_type(found - {type(None)})) for column, found in types.items()])
    groups = _RowGroups(stream, name, schema)
    try:
        for columns in blocks:
            groups.add(pa.table(list(map(_array, columns, schema.types)), schema=schema))
        groups.finish()
    finally:
        groups.abandon()


def _common_type(types: set[type]) -> pa.DataType:
    if types == {int, float}:
        return pa.float64()
    return _TYPES.get(next(iter(types)), pa.string()) if len(types) == 1 else pa.string()


class _Joining:
    """Puts the input's own columns before the answers. A Parquet row's line is its place, counted from 1."""

    def __init__(self, originals: pq.ParquetFile, added: pa.Schema) -> None:
        given = originals.schema_arrow
        self._batches, self._held, self._first_line = batches_of(originals), given.empty_table(), 1
        # Spark and others list the columns in their metadata, and would not see ours. Pandas does see them.
        metadata = {key: value for key, value in (given.metadata or {}).items() if key == b"pandas"}
        self.schema = pa.schema([*given, *added], metadata)

    def joined(self, rows: ScoredRows) -> pa.Table:
        count = rows.lines[-1] + 1 - self._first_line
        while len(self._held) < count:
            self._held = pa.concat_tables([self._held, pa.Table.from_batches([next(self._batches)])])
        inputs = self._held.slice(0, count)
        if count > len(rows.lines):  # some rows were passed over
            inputs = inputs.take([line - self._first_line for line in rows.lines])
        self._held, self._first_line = self._held.slice(count), self._first_line + count
        return pa.table([*inputs.columns, *rows.table.columns], schema=self.schema)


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
