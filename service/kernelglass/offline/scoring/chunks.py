"""What a model makes of one chunk of rows. Nothing here touches a file or the registry."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

from kernelglass.core.parts import TAG_OF
from kernelglass.errors import Fault
from kernelglass.inputs.refusals import without_refused
from kernelglass.registry import Served
from kernelglass.service.inference import Reply
from kernelglass.tables.chunks import Chunk
from kernelglass.tables.for_model import read_chunk
from kernelglass.tables.instances import RowReader

_MOST_ROWS = 2048
_MOST_VALUES = 2**17  # in the answers
_WORK = 4 * 10**9  # multiply-adds: a fraction of a second
_FEWEST_ROWS = 64  # below this, matrix products lose their speed


def chunk_size(work_each: int, values_each: int) -> int:
    """Fewer rows for a slow model, so that even a short file spreads over the cores."""
    return min(_MOST_ROWS, max(_WORK // max(work_each, 1), _FEWEST_ROWS), max(_MOST_VALUES // values_each, 1))


class Answers(NamedTuple):
    reply: Reply  # for the good rows; empty if there are none
    lines: list[int]  # of the good rows
    faults: dict[int, list[Fault]]  # by line


class Output(NamedTuple):
    """What comes of one chunk."""

    content: Any  # text, or an Arrow table
    rows: int
    faults: list[list[Fault]]  # for each bad row, in order
    warnings: list[dict[str, Any]]  # as in a reply, but `rows` are lines of the file


def output_of(chunk: Chunk, answers: Answers, content: Any = "") -> Output:
    warnings = [
        {**warning, "rows": [answers.lines[row] for row in warning["rows"]]}
        for warning in answers.reply.get("warnings", ())
    ]
    return Output(content, len(chunk.lines), [answers.faults[line] for line in sorted(answers.faults)], warnings)


@dataclass(frozen=True)
class ChunkFunction:
    """From a chunk of rows to its output. It pickles with its model, so a worker needs nothing else."""

    served: Served
    reader: RowReader

    def ask(self, instances: list[Sequence[Any]]) -> Reply:
        raise NotImplementedError

    def content(self, chunk: Chunk, answers: Answers) -> Any:
        raise NotImplementedError

    def __call__(self, chunk: Chunk) -> Output:
        answers = answer_chunk(chunk, self.reader, self.ask)
        return output_of(chunk, answers, self.content(chunk, answers))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "served": replace(self.served, model=_without_caches(self.served.model))}


def _without_caches(value: Any) -> Any:
    """The same tree of parts without their cached properties, which may hold closures."""
    if type(value) is tuple:
        return tuple(map(_without_caches, value))
    if type(value) not in TAG_OF:
        return value
    return replace(value, **{each.name: _without_caches(getattr(value, each.name)) for each in fields(value)})


def answer_chunk(chunk: Chunk, reader: RowReader, ask: Callable[[list[Sequence[Any]]], Reply]) -> Answers:
    lines, readable, faults = read_chunk(chunk, reader)
    reply, answered, refusals = without_refused(lambda kept: ask([readable[row] for row in kept]), len(lines))
    for fault in reader.locate(refusals, lines):
        faults.setdefault(lines[fault.row or 0], []).append(fault)
    return Answers(reply or {}, [lines[row] for row in answered], faults)
