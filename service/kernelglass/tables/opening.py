"""Tells a file's format from its content, and hands it to that format's reader."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from kernelglass.errors import UnreadableInputError
from kernelglass.tables import fasta, workbook
from kernelglass.tables.delimited import DelimitedRows, read_delimited
from kernelglass.tables.json_lines import looks_like_json, read_json_lines
from kernelglass.tables.records import Row
from kernelglass.tables.stream import PeekedStream


@dataclass(frozen=True)
class OpenFile:
    source: PeekedStream
    format: str
    rows: Iterator[Row]
    keys: list[str] | None = None  # if the format itself names the columns, so that no row is a header
    delimited: DelimitedRows | None = None

    @property
    def bytes_read(self) -> int:
        return self.source.stream.tell() if self.format == "xlsx" else self.source.bytes_read


def open_file(data: Path | bytes, names: set[str], strings: bool, stack: ExitStack) -> OpenFile:
    """`names` are loose names that the header may hold."""
    try:
        stream = io.BytesIO(data) if isinstance(data, bytes) else stack.enter_context(open(data, "rb"))  # noqa: SIM115
    except OSError as error:
        raise UnreadableInputError(f"Cannot read {data!s}: {error.strerror}.") from None
    source = PeekedStream(stream)
    if source.start.startswith(workbook.SIGNATURE):
        return OpenFile(source, "xlsx", workbook.read_workbook(_seekable(source, stack), names))
    first, lines = _first_filled(source.lines())
    if looks_like_json(first):
        keys, rows = read_json_lines(lines)
        return OpenFile(source, "jsonl", rows, keys)
    if strings and fasta.looks_like_fasta(first):
        return OpenFile(source, "fasta", fasta.read_fasta(lines), list(fasta.COLUMNS))
    delimited = read_delimited(lines, names)
    return OpenFile(source, "csv", iter(delimited), delimited=delimited)


def _first_filled(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and all the lines."""
    for blanks, line in enumerate(lines):
        if line.strip():
            return line, chain(("\n" for _ in range(blanks)), [line], lines)
    return "", lines


def _seekable(source: PeekedStream, stack: ExitStack) -> BinaryIO:
    """A zip file is read from its end, which a pipe does not allow."""
    if not source.stream.seekable():
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(source, copy)
        source.stream = copy
    return source.stream
