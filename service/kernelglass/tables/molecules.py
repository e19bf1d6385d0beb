"""A .smi file: on each line a molecule as SMILES and, after a space or tab, its name."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

from kernelglass.errors import UnreadableInputError
from kernelglass.tables.rows import Row
from kernelglass.tables.spelling import loose_name

_FILE_NAME = re.compile(r".*\.smi(les)?(\.gz)?", re.IGNORECASE)
_CSV_LINE = re.compile(r"\s*[^#\s]\S*[,;]")  # no SMILES has either mark


def is_smiles_file(name: str, first_line: str) -> bool:
    return bool(_FILE_NAME.fullmatch(name)) and not _CSV_LINE.match(first_line)


def read_smiles(lines: Iterator[str], heading: str, names: Collection[str]) -> tuple[list[str], Iterator[Row]]:
    """`heading` is for the molecules. A first line that starts with "smiles" or one of `names` is a header."""
    filled = ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip() and line[0] != "#")
    first = next(filled, None)
    if first is None:
        raise UnreadableInputError("The data is empty. It needs a molecule on each line.")
    separator = "\t" if "\t" in first[1] else None
    header = first[1].split(separator)
    if "smiles" not in header[0].lower() and loose_name(header[0]) not in names:
        return [heading, "name"], (_row(number, line, None, 2) for number, line in chain([first], filled))
    return [heading, *header[1:]], (_row(number, line, separator, len(header)) for number, line in filled)


def _row(number: int, line: str, separator: str | None, width: int) -> Row:
    cells = line.split(separator, width - 1)
    return Row(number, cells + [""] * (width - len(cells)))
