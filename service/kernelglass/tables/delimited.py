"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import chain, islice

from kernelglass.errors import UnreadableInputError
from kernelglass.tables.header import MOST_TITLE_ROWS, commonest, names_in
from kernelglass.tables.rows import MOST_COLUMNS, SAMPLE_CHARACTERS, PlainRows, Row
from kernelglass.tables.spelling import is_missing, is_number

_DELIMITERS = "\t;|,"  # on a tie the comma loses, as it also stands in numbers and in prose
_ANNOUNCEMENT = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)  # Excel's
_SAMPLE_LINES = 200
_LONGEST_CELL = 1 << 24
_MOST_DELIMITERS = 20 * MOST_COLUMNS


def read_delimited(lines: Iterator[str], names: Collection[str]) -> "DelimitedRows":
    """`names` are loose names that the header may hold."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    start, size = [], 0
    for line in lines:
        start.append(line)
        size += len(line)
        if len(start) == _SAMPLE_LINES or size > SAMPLE_CHARACTERS:
            break
    announced = _ANNOUNCEMENT.fullmatch(start[0]) if start else None
    if announced:
        delimiter = announced[1]
        start[0] = "\n"  # so that the lines keep their numbers
    else:
        delimiter = _find_delimiter([line[:SAMPLE_CHARACTERS] for line in start if line.strip()], names)
    padded = any(f'{delimiter} "' in line.replace(f'{delimiter} "{delimiter}', "") for line in start)
    return DelimitedRows(chain(start, lines), delimiter, padded)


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


def _too_wide(line: int) -> UnreadableInputError:
    return UnreadableInputError(f"line {line}: there are more than {MOST_COLUMNS:,} columns.")


class DelimitedRows:
    """Iterate it once. Between two rows, `plain` may take the next many at once."""

    def __init__(self, lines: Iterator[str], delimiter: str, padded: bool) -> None:
        self._lines, self.delimiter, self._padded = lines, delimiter, padded
        self._ahead: deque[str] = deque()  # read by `plain`, and not taken
        self._failure: UnreadableInputError | None = None  # what came after those
        self._taken = 0  # lines that went past the reader
        self._delimiters = 0  # in the row being read
        # Strict, because otherwise a stray quote swallows the rows after it without a word.
        self._reader = csv.reader(self._remaining(), delimiter=delimiter, skipinitialspace=padded, strict=True)

    def _remaining(self) -> Iterator[str]:
        for line in self._lines:
            # Counted before the reader makes a string of each cell. Quoted ones count too, hence the margin.
            self._delimiters += line.count(self.delimiter)
            if self._delimiters > _MOST_DELIMITERS:
                raise _too_wide(self._taken + self._reader.line_num + 1)
            yield line
            while self._ahead:
                yield self._ahead.popleft()
        if self._failure:
            raise self._failure

    def __iter__(self) -> Iterator[Row]:
        reader, line = self._reader, 1
        try:
            for cells in reader:
                self._delimiters = 0
                if len(cells) > MOST_COLUMNS:
                    raise _too_wide(line)
                if cells:
                    yield Row(line, cells)
                line = self._taken + reader.line_num + 1
        except csv.Error:
            raise UnreadableInputError(
                f"line {line}: a cell opens with a quote and does not end with one "
                f"(read up to line {self._taken + reader.line_num}). "
                'Close it, and write a quote inside a quoted cell twice ("").'
            ) from None

    def plain(self, header: list[str], count: int, characters: int) -> PlainRows | None:
        """The next `count` rows, or up to the one that passes `characters`. None if a line needs a closer look."""
        if self._padded or self._ahead:
            return None
        lines, delimiter = self._look_ahead(count, characters), self.delimiter
        if self._failure or {line.count(delimiter) for line in lines} != {len(header) - 1}:
            return None
        text = "\n".join(["", *lines, ""])
        blank, repeated = f"\n[\\s{re.escape(delimiter)}]*?\n", f"\n{delimiter.join(header)}\n"
        if '"' in text or len(text) > _LONGEST_CELL or repeated in text or re.search(blank, text):
            return None
        first = self._taken + self._reader.line_num + 1
        self._taken += len(lines)
        self._ahead.clear()
        return PlainRows(range(first, first + len(lines)), text[1:-1].replace("\n", "\0").replace(delimiter, "\0"))

    def _look_ahead(self, count: int, characters: int) -> list[str]:
        """The next lines, without their line ends. They stay in `_ahead` until they are taken."""
        lines = []
        try:
            for line in islice(self._lines, count):
                self._ahead.append(line)
                bare = line.rstrip("\r\n")
                lines.append(bare)
                characters -= len(bare)
                if characters < 0:
                    break
        except UnreadableInputError as failure:  # it waits its turn, since an earlier line may have a fault too
            self._failure = failure
        return lines
