"""Records or examples as a CSV or Parquet file, with a column for each feature of any version."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import IO, Any

import orjson

from kernelglass.core.progress import progress
from kernelglass.errors import SettingsError
from kernelglass.offline.scoring.earlier_output import starts_with_columns
from kernelglass.offline.scoring.output_file import format_suffix, open_bytes, open_output, reporting
from kernelglass.offline.scoring.run import counted
from kernelglass.tables import Dialect
from kernelglass.tables.writer import csv_of_columns, csv_text, guarded, spelled

Record = dict[str, Any]  # as GET /models/{name}/records gives it

_OWN = ("record", "id", "time", "version", "digest", "key", "request_id", "prediction", "outcome")
_CHANGE = ("record", "id", "from", "to")
_EXAMPLE = ("training_row", "id", "label")
_EXAMPLE_EXTRAS = ("target", "suggested", "doubt")
_ANSWER_PREFIXES = ("probability_", "score_")
_BLOCK_BYTES = 2**20
_BLOCK_ROWS = 256
_CSV = Dialect("csv")


def export(records: Iterable[Record], path: Path, force: bool) -> int:
    return _write(map(_flat, records), _OWN, path, force)


def export_examples(examples: Iterable[dict[str, Any]], path: Path, force: bool) -> int:
    return _write(map(_flat_example, examples), _EXAMPLE, path, force)


def _write(rows: Iterator[dict[str, Any]], first: tuple[str, ...], path: Path, force: bool) -> int:
    """Gives how many were written. The file is opened first, so that a wrong path does not waste a long run."""
    is_earlier_export = partial(starts_with_columns, names=first)
    if format_suffix(path) != ".parquet":
        with open_output(path, is_earlier_export, force, for_spreadsheets=True) as write, _spool_file() as file:
            spool = _Spool(file, rows, first)
            write(csv_text([guarded(list(spool.types))], _CSV))
            for columns in spool.blocks():
                write(csv_of_columns(list(map(_cells, columns)), _CSV))
        return spool.count
    if not find_spec("pyarrow"):
        raise SettingsError('Parquet needs pyarrow. In the project\'s folder, run: pip install ".[parquet]"')
    from kernelglass.offline.scoring.scored_parquet import write_parquet

    with open_bytes(path, is_earlier_export, force) as stream, _spool_file() as file:
        spool = _Spool(file, rows, first)
        write_parquet(stream, str(path), spool.types, spool.blocks())
    return spool.count


@contextmanager
def open_changes(path: Path | None, force: bool) -> Iterator[Callable[[list[dict[str, Any]]], None]]:
    """For the records that two versions answer differently. Without a path they go nowhere."""
    if path is None:
        yield lambda changes: None
        return
    with open_output(path, partial(starts_with_columns, names=_CHANGE), force, for_spreadsheets=True) as write:
        write(csv_text([_CHANGE], _CSV))
        yield lambda changes: write(csv_text((_cells([each[key] for key in _CHANGE]) for each in changes), _CSV))


def _flat_example(example: dict[str, Any]) -> dict[str, Any]:
    row = {name: example[name] for name in (*_EXAMPLE, *_EXAMPLE_EXTRAS) if name in example}
    row["id"] = None if row["id"] is None else str(row["id"])
    for group in ("features", "metadata"):
        for name, value in (example.get(group) or {}).items():
            is_taken = name in row or name in _EXAMPLE_EXTRAS or name.startswith(("features.", "metadata."))
            row[f"{group}.{name}" if is_taken else name] = _unnested(value)
    return row


def _unnested(value: Any) -> Any:
    return orjson.dumps(value).decode() if type(value) in (dict, list) else value


def _spool_file() -> IO[bytes]:
    with reporting("a temporary file"):
        return tempfile.TemporaryFile()


class _Spool:
    """The rows wait on disk, since the oldest record may bring a column or a type that no other has."""

    def __init__(self, file: IO[bytes], remaining: Iterator[dict[str, Any]], first: tuple[str, ...]) -> None:
        self._file, self.count = file, 0
        self.types: dict[str, set[type]] = {name: set() for name in first}
        while rows := list(islice(remaining, _BLOCK_ROWS)):
            for row in rows:
                for name, value in row.items():
                    self.types.setdefault(name, set()).add(type(value))
            self.count += len(rows)
            with reporting("a temporary file"):
                file.write(orjson.dumps(rows, option=orjson.OPT_APPEND_NEWLINE))
                file.flush()

    def blocks(self) -> Iterator[list[list[Any]]]:
        """Some rows at a time, column by column."""
        self._file.seek(0)
        done = 0
        while lines := self._file.readlines(_BLOCK_BYTES):
            rows = [row for line in lines for row in orjson.loads(line)]
            yield [[row.get(name) for row in rows] for name in self.types]
            done += len(rows)
            progress(f"Wrote {counted(done, 'record')}", done, self.count)


def _flat(record: Record) -> dict[str, Any]:
    row = {name: record.get(name) for name in _OWN}
    row["id"] = None if row["id"] is None else str(row["id"])
    for name, value in record["instance"].items():
        is_taken = name in _OWN or name == "score" or name.startswith((*_ANSWER_PREFIXES, "instance."))
        row[f"instance.{name}" if is_taken else name] = value
    classes = record.get("classes") or ()
    for prefix, numbers in (("probability", record.get("probabilities")), ("score", record.get("scores"))):
        if isinstance(numbers, list):
            names = classes if len(classes) == len(numbers) else range(len(numbers))
            row |= {f"{prefix}_{name}": number for name, number in zip(names, numbers, strict=True)}
        elif numbers is not None:
            row[prefix] = numbers
    return {name: _unnested(value) for name, value in row.items()}


def _cells(values: list[Any]) -> list[str]:
    return spelled(["" if value is None else value for value in values], _CSV)
