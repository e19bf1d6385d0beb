"""Tells a file's format from its content, and hands it to that format's reader."""

import io
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, cast

from kernelglass.errors import UnreadableInputError
from kernelglass.inputs.sequences import looks_like_fasta
from kernelglass.tables import fasta, molecules, parquet, workbook
from kernelglass.tables.delimited import DelimitedRows, read_delimited
from kernelglass.tables.json_lines import (
    PIECE_CHARACTERS,
    looks_like_json,
    opens_array,
    read_json_array,
    read_json_lines,
)
from kernelglass.tables.rows import Row
from kernelglass.tables.sequence_lines import looks_like_sequence, read_sequences
from kernelglass.tables.spelling import loose_name
from kernelglass.tables.stream import GZIP_SIGNATURE, PeekedStream, Unpacked
from kernelglass.tables.text import read_lines


@dataclass(frozen=True)
class OpenFile:
    source: PeekedStream
    format: str
    rows: Iterator[Row]
    keys: list[str] | None = None  # if the format itself names the columns, so that no row is a header
    delimited: DelimitedRows | None = None
    declared_types: dict[str, str] = field(default_factory=dict)  # by heading, where the file has any
    parquet_file: Any = None  # pyarrow's file, which has the values with their types

    @property
    def bytes_read(self) -> int:
        jumps = self.format in ("xlsx", "parquet") and self.source.stream.seekable()
        return self.source.stream.tell() if jumps else self.source.bytes_read


def rows_as_file(keys: list[str], rows: Iterator[Row]) -> OpenFile:
    """For rows that a program makes. None is a total, and their cells are plain values, not text."""
    return OpenFile(PeekedStream(io.BytesIO()), "rows", rows, keys)


def open_file(
    data: Path | bytes, expected: Sequence[str], names: set[str], strings: bool, stack: ExitStack
) -> OpenFile:
    """`names` are loose names that the header may hold."""
    try:
        stream = io.BytesIO(data) if isinstance(data, bytes) else stack.enter_context(open(data, "rb"))  # noqa: SIM115
    except OSError as error:
        raise UnreadableInputError(f"Cannot read {data!s}: {error.strerror}.") from None
    source = content = PeekedStream(stream)
    if source.start.startswith(GZIP_SIGNATURE):
        content = PeekedStream(io.BufferedReader(Unpacked(source)))
    if content.start.startswith(workbook.SIGNATURE):
        return OpenFile(source, "xlsx", workbook.read_workbook(_seekable(content, stack), names))
    if content.start.startswith(parquet.SIGNATURE):
        header, rows, types, file = parquet.read_parquet(_seekable(content, stack))
        return OpenFile(source, "parquet", rows, header, declared_types=types, parquet_file=file)
    if opens_array(content.start):
        keys, rows = read_json_array(read_lines(content, PIECE_CHARACTERS))
        return OpenFile(source, "json", rows, keys)
    first, lines = _first_filled(read_lines(content))
    if looks_like_json(first):
        keys, rows = read_json_lines(lines)
        return OpenFile(source, "jsonl", rows, keys)
    if strings and looks_like_fasta(first):
        return OpenFile(source, "fasta", fasta.read_fasta(lines), list(fasta.COLUMNS))
    # These two formats have no heading for their values, so they take that of the model's one feature.
    other_columns = {"name", *map(loose_name, first.split()[1:])}
    feature = expected[0] if len(expected) == 1 and loose_name(expected[0]) not in other_columns else None
    if strings and looks_like_sequence(first) and loose_name(first) not in names:
        return OpenFile(source, "sequences", read_sequences(lines), [feature or "sequence"])
    if isinstance(data, Path) and molecules.is_smiles_file(data.name, first):
        keys, rows = molecules.read_smiles(lines, feature or "smiles", names)
        return OpenFile(source, "smi", rows, keys)
    delimited = read_delimited(lines, names)
    return OpenFile(source, "csv", iter(delimited), delimited=delimited)


def _first_filled(lines: Iterator[str]) -> tuple[str, Iterator[str]]:
    """The first line that is not blank, and all the lines."""
    for blanks, line in enumerate(lines):
        if line.strip():
            return line, chain(("\n" for _ in range(blanks)), [line], lines)
    return "", lines


def _seekable(source: PeekedStream, stack: ExitStack) -> BinaryIO:
    """A zip or Parquet file is read from its end, which a pipe does not allow."""
    if not source.stream.seekable():
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        shutil.copyfileobj(source, copy)
        source.stream = copy
    return cast(BinaryIO, source.stream)
