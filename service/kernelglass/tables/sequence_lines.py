"""One sequence on each line, and no header."""

import re
from collections.abc import Iterator

from kernelglass.tables.rows import Row

# Nucleotides, or more capitals than a heading has. A short peptide could be a heading, such as SEQ.
_SEQUENCE = re.compile(r"[ACGTUNacgtun]{4,}|[A-Z*.\-]{20,}")
_SEPARATOR = re.compile(r"[\s,;|]")


def looks_like_sequence(line: str) -> bool:
    return bool(_SEQUENCE.fullmatch(line.strip()))


def read_sequences(lines: Iterator[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if sequence := line.strip():
            fault = "this is more than one sequence. Keep one on each line, or give the file a header."
            yield Row(number, [sequence], fault if _SEPARATOR.search(sequence) else None)
