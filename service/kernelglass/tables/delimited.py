"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from kernelglass.errors import UnreadableInputError
from kernelglass.tables.header import MOST_TITLE_ROWS, commonest, names_in
from kernelglass.tables.records import MOST_COLUMNS, SAMPLE_CHARACTERS, Row
from kernelglass.tables.spelling import is_missing, is_number

_DELIMITERS = "\t;|,"  # on a tie the comma loses, as it also stands in numbers and in prose
_ANNOUNCEMENT = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)  # Excel's
_SAMPLE_LINES = 200
_LONGEST_CELL = 1 << 24


def read_delimited(lines: Iterator[str], names: Collection[str]) -> tuple[str, Iterator[Row]]:
    """The delimiter, and every row. `names` are loose names that the header may hold."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    start, size = [], 0
    for line in lines:
        start.append(line)
        size += len(line)
        if len(start) == _SAMPLE_LINES or size > SAMPLE_CHARACTERS:
            break
    if start and (announced := _ANNOUNCEMENT.fullmatch(start[0])):
        delimiter, start[0] = announced[1], "\n"
    else:
        delimiter = _find_delimiter([line[:SAMPLE_CHARACTERS] for line in start if line.strip()], names)
    padded = any(f'{delimiter} "' in line.replace(f'{delimiter} "{delimiter}', "") for line in start)
    return delimiter, _rows(chain(start, lines), delimiter, padded)


def _find_delimiter(lines: list[str], names: Collection[str]) -> str:
    def fit(delimiter: str) -> tuple[int, float]:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        width = commonest(map(len, rows))
        found = max(names_in(cells, names) for cells in rows[:MOST_TITLE_ROWS])
        return found, sum(len(cells) == width for cells in rows) / len(rows) if width > 1 else 0

    if not lines:
        return ","
    heading, values = lines[0], lines[1:]
    alone = not is_number(heading) and not any(delimiter in heading for delimiter in _DELIMITERS)
    if alone and any("," in line for line in values) and all(is_number(v) or is_missing(v) for v in values):
        return ";"  # one column, with decimal commas
    fits = {delimiter: fit(delimiter) for delimiter in _DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return "," if fits[best] == fits[","] and not fits[best][1] else best


def _rows(lines: Iterable[str], delimiter: str, padded: bool) -> Iterator[Row]:
    # Strict, because otherwise a stray quote swallows the rows after it without a word.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    line = 1
    try:
        for cells in reader:
            if len(cells) > MOST_COLUMNS:
                raise UnreadableInputError(f"line {line}: there are more than {MOST_COLUMNS:,} columns.")
            if cells:
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        raise UnreadableInputError(
            f"line {line}: a cell opens with a quote and does not end with one (read up to line {reader.line_num}). "
            'Close it, and write a quote inside a quoted cell twice ("").'
        ) from None
