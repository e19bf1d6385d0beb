"""A Parquet file, a batch of rows at a time. Each value is spelled so that reading it back loses nothing."""

import json
from collections.abc import Iterator
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from kernelglass.errors import UnreadableInputError
from kernelglass.tables.rows import Row

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

SIGNATURE = b"PAR1\x15"
_CELLS_AT_A_TIME = 50_000
_BUFFER_BYTES = 1 << 16
_DAMAGED = "The Parquet file is damaged, cut short or encrypted. Copy or write it again."


class ParquetRows(NamedTuple):
    header: list[str]
    rows: Iterator[Row]
    types: dict[str, str]  # "category" or "id", for the columns that pandas saved as categorical or as the index
    file: "pq.ParquetFile"


def read_parquet(stream: BinaryIO) -> ParquetRows:
    """The index of a pandas frame comes first, as in its CSV, and has no heading unless it has a name."""
    if not find_spec("pyarrow"):
        raise UnreadableInputError(
            'Reading Parquet needs pyarrow. In the project\'s folder, run: pip install ".[parquet]"'
        )
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        names = file.schema_arrow.names
        saved = file.schema_arrow.pandas_metadata or {}
        index = saved.get("index_columns", [])
        types = {
            each["field_name"]: "category" for each in saved.get("columns", []) if each["pandas_type"] == "categorical"
        }
        types |= {name: "id" for name in names if name in index}
        # An index that counts evenly is saved as its start and step alone.
        counted = [each for each in index if isinstance(each, dict) and each["name"] not in (None, *names)]
        counters = {str(each["name"]): (int(each["start"]), int(each["step"])) for each in counted}
    except (pa.ArrowException, OSError, ValueError, LookupError, TypeError, AttributeError):
        raise UnreadableInputError(_DAMAGED) from None
    if not names:
        raise UnreadableInputError("The Parquet file has no columns.")
    order = sorted(range(len(names)), key=lambda j: names[j] not in index)
    header = [*counters, *("" if names[j].startswith("__index_level_") else names[j] for j in order)]
    types |= dict.fromkeys(counters, "id")
    rows = _rows(file, order, list(counters.values()))
    return ParquetRows(header, rows, {name: kind for name, kind in types.items() if name in header}, file)


def batches_of(file: "pq.ParquetFile") -> Iterator["pa.RecordBatch"]:
    return file.iter_batches(_CELLS_AT_A_TIME // len(file.schema_arrow) + 1, use_threads=False)


def _rows(file: "pq.ParquetFile", order: list[int], counters: list[tuple[int, int]]) -> Iterator[Row]:
    import pyarrow as pa

    done = 0
    try:
        for batch in batches_of(file):
            places = range(done, done + len(batch))
            columns = [[str(start + step * place) for place in places] for start, step in counters]
            columns += [_cells(batch.column(j)) for j in order]
            for place, *cells in zip(places, *columns, strict=True):
                yield Row(place + 1, cells)
            done += len(batch)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise UnreadableInputError(f"From row {done + 1} on: {_DAMAGED}") from error


def _cells(column: "pa.Array") -> list[str]:
    import pyarrow as pa

    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if pa.types.is_duration(column.type):  # with its unit, or else it would pass for a number in any unit
        return ["" if count is None else f"{count}{column.type.unit}" for count in column.cast("int64").to_pylist()]
    if pa.types.is_temporal(column.type):
        column = column.cast("string")
    return list(map(_cell, column.to_pylist()))


def _cell(value: Any) -> str:
    """A float32 is spelled as the double that it equals, which is what an estimator would be given."""
    if value is None or value != value:
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)
