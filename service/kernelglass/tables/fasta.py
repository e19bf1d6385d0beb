"""Sequences as biologists keep them: a line with > and an id, then the letters on any number of lines."""

import re
from collections.abc import Iterator

from kernelglass.core.quoting import quoted
from kernelglass.inputs.sequences import fasta_records
from kernelglass.tables.rows import Row

COLUMNS = ("id", "description", "sequence")
_NO_LETTER = re.compile(r"[^A-Za-z*.\-\s]")  # * ends a protein, and - and . are the gaps of an alignment


def read_fasta(lines: Iterator[str]) -> Iterator[Row]:
    """A row for each record, on the line of its >. The first line that is not blank must be such a line."""
    return map(_row, fasta_records(lines))


def _row(record: list[tuple[int, str]]) -> Row:
    (start, title), *body = record
    name, description = [*title.strip()[1:].split(maxsplit=1), "", ""][:2]
    cells = [name, description, "".join(piece for _, line in body for piece in line.split())]
    for number, line in body:
        if odd := _NO_LETTER.search(line):
            fault = f"{quoted(odd[0])} on line {number}, at character {odd.end()}, is no letter of a sequence."
            return Row(start, cells, f"{fault} Remove it, or start a new line with > if a record begins there.")
    return Row(start, cells, None if body else f"the record {quoted(name)} has no sequence. Add it on the next line.")
