"""A file's rows in chunks, and what a model makes of one chunk. Nothing here touches a file or the registry."""

import marshal
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.features.refusals import without_refused
from kernelglass.inference import Reply
from kernelglass.parts import TAG_OF
from kernelglass.registry import Served
from kernelglass.tables import Row
from kernelglass.tables.instances import RowReader

_MOST_ROWS = 2048
_MOST_CHARACTERS = 2**19
_MOST_VALUES = 2**17  # in the answers
_WORK = 4 * 10**9  # multiply-adds: a fraction of a second
_FEWEST_ROWS = 64  # below this, matrix products lose their speed


def chunk_size(work_each: int, values_each: int) -> int:
    """Fewer rows for a slow model, so that even a short file spreads over the cores."""
    return min(_MOST_ROWS, max(_WORK // max(work_each, 1), _FEWEST_ROWS), max(_MOST_VALUES // values_each, 1))


class _Chunk(list[Row]):
    """Pickled as columns. Row by row, sending a chunk to a worker takes about as long as answering it."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (marshal.dumps(list(zip(*self, strict=True))),)


def _unpacked(columns: bytes) -> list[Row]:
    return list(map(Row, *marshal.loads(columns)))


def chunked(rows: Iterable[Row], size: int) -> Iterator[list[Row]]:
    chunk, characters = _Chunk(), 0
    for row in rows:
        chunk.append(row)
        characters += len(",".join(row.cells))
        if len(chunk) == size or characters > _MOST_CHARACTERS:
            yield chunk
            chunk, characters = _Chunk(), 0
    if chunk:
        yield chunk


class Answers(NamedTuple):
    reply: Reply  # for the good rows; empty if there are none
    lines: list[int]  # of the good rows
    faults: dict[int, list[Fault]]  # by line


class Output(NamedTuple):
    """What comes of one chunk."""

    text: str
    rows: int
    faults: list[list[Fault]]  # for each bad row, in order
    warnings: list[dict[str, Any]]  # as in a reply, but `rows` are lines of the file


@dataclass(frozen=True)
class ChunkFunction:
    """From a chunk of rows to its output. It pickles with its model, so a worker needs nothing else."""

    served: Served
    reader: RowReader

    def ask(self, instances: list[list[Any]]) -> Reply:
        raise NotImplementedError

    def text(self, rows: list[Row], answers: Answers) -> str:
        raise NotImplementedError

    def __call__(self, rows: list[Row]) -> Output:
        answers = _answer(rows, self.reader, self.ask)
        warnings = [
            {**warning, "rows": [answers.lines[row] for row in warning["rows"]]}
            for warning in answers.reply.get("warnings", ())
        ]
        faults = [answers.faults[line] for line in sorted(answers.faults)]
        return Output(self.text(rows, answers), len(rows), faults, warnings)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "served": replace(self.served, model=_without_caches(self.served.model))}


def _without_caches(value: Any) -> Any:
    """The same tree of parts without their cached properties, which may hold closures."""
    if type(value) is tuple:
        return tuple(map(_without_caches, value))
    if type(value) not in TAG_OF:
        return value
    return replace(value, **{field.name: _without_caches(getattr(value, field.name)) for field in fields(value)})


def _answer(rows: list[Row], reader: RowReader, ask: Callable[[list[list[Any]]], Reply]) -> Answers:
    instances: dict[int, list[Any]] = {}
    faults: dict[int, list[Fault]] = {}
    for row in rows:
        try:
            instances[row.line] = reader.instance(row)
        except InvalidInputError as error:
            faults[row.line] = error.errors
    lines, readable = list(instances), list(instances.values())
    reply, answered, refusals = without_refused(lambda kept: ask([readable[row] for row in kept]), len(lines))
    for fault in reader.locate(refusals, lines):
        faults.setdefault(lines[fault.row or 0], []).append(fault)
    return Answers(reply or {}, [lines[row] for row in answered], faults)
