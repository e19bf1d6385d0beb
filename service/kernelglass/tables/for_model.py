"""Opening a data file for a model, and turning its rows into instances. Every command and request does it here."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError, TooLargeError
from kernelglass.inputs.aliases import aliases_of
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.model import Model
from kernelglass.tables.chunks import Chunk, chunked
from kernelglass.tables.instances import InstanceReader, RowReader
from kernelglass.tables.table import Table, open_table

_ROWS_AT_A_TIME = 1024


class Instances(NamedTuple):
    lines: list[int]  # of the rows that could be read
    values: list[Sequence[Any]]  # of each of those rows, one for each feature
    faults: dict[int, list[Fault]]  # of the other rows, by line


class WholeFile(NamedTuple):
    lines: list[int]
    instances: list[Sequence[Any]]
    cells: dict[int, list[str]]  # of the columns that were asked for, by position


def open_for_model(source: Path | bytes, model: Model, *, needs_header: bool = False) -> AbstractContextManager[Table]:
    return open_table(
        source,
        expected=model.feature_names,
        aliases=aliases_of(model.features),
        needs_header=needs_header,
        strings=model.features[0].type == "string",
    )


def reader_for(table: Table, model: Model, ignore: Collection[int] = ()) -> InstanceReader:
    ranges = list(zip(model.profile.low.tolist(), model.profile.high.tolist(), strict=True))
    return InstanceReader(table, model.features, model.named, ignore, ranges)


def read_chunk(chunk: Chunk, reader: RowReader) -> Instances:
    """Reads column by column, which is quick, or row by row if a row is bad."""
    whole = None if chunk.odd else reader.instances(chunk.columns)
    if whole is not None:
        return Instances(list(chunk.lines), whole, {})
    found = Instances([], [], {})
    for row in checked(chunk):
        try:
            found.values.append(reader.instance(row))
            found.lines.append(row.line)
        except InvalidInputError as error:
            found.faults[row.line] = error.errors
    return found


def read_whole(table: Table, reader: RowReader, columns: Sequence[int] = (), most_rows: int | None = None) -> WholeFile:
    """Refuses a table with bad rows. Other cells than those of `columns` are dropped: they take much memory."""
    whole = WholeFile([], [], {column: [] for column in columns})
    faults, count = list[Fault](), 0
    for chunk in checked(chunked(table, _ROWS_AT_A_TIME)):
        if most_rows is not None and count + len(chunk.lines) > most_rows:
            raise TooLargeError(f"The body is past the limit on rows. Send at most {most_rows} rows at a time.")
        found = read_chunk(chunk, reader)
        faults += _numbered(found, chunk, count)
        if len(faults) >= MOST_FAULTS:
            break
        count += len(chunk.lines)
        whole.lines.extend(found.lines)
        whole.instances.extend(found.values)
        for column, cells in whole.cells.items():
            cells.extend(row.cells[column] for row in chunk)
    if faults:
        raise InvalidInputError(faults[:MOST_FAULTS])
    return whole


def _numbered(found: Instances, chunk: Chunk, first: int) -> Iterator[Fault]:
    """The faults, each with its row's place in the whole table."""
    for position, line in enumerate(chunk.lines if found.faults else (), first):
        for fault in found.faults.get(line, ()):
            yield replace(fault, row=position)
