"""A table's rows, many at a time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from kernelglass.tables.rows import Row
from kernelglass.tables.table import Table

_MOST_CHARACTERS = 2**19
_NUMBER_CHARACTERS = 4


@dataclass
class Chunk:
    """Rows with their cells in one text, which is quick to send to a worker and to cut into columns."""

    width: int
    lines: Sequence[int]
    text: str  # row after row, with a NUL between each two cells
    odd: dict[int, Row] = field(default_factory=dict)  # by line, the rows that are not in the text
    value_characters: int = 0  # about what its rows would take as text, if their cells are values

    @property
    def characters(self) -> int:
        return len(self.text) + self.value_characters

    def __iter__(self) -> Iterator[Row]:
        rows = zip(*self.columns, strict=True)
        return (self.odd.get(line) or Row(line, list(next(rows))) for line in self.lines)

    @cached_property
    def columns(self) -> list[list[str]]:
        cells = self.text.split("\0") if len(self.odd) < len(self.lines) else []
        return [cells[column :: self.width] for column in range(self.width)]


def chunked(rows: Iterable[Row], size: int) -> Iterator[Chunk]:
    remaining = iter(rows)
    gather = _of_values if isinstance(rows, Table) and rows.dialect.format == "rows" else _row_by_row
    while True:
        if isinstance(rows, Table):
            plain = rows.plain_rows(size, _MOST_CHARACTERS)
            if plain:
                yield Chunk(len(rows.header), plain.lines, plain.text)
                continue
        chunk = gather(islice(remaining, size))
        if not chunk.lines:
            return
        yield chunk


def _of_values(rows: Iterable[Row]) -> Chunk:
    by_line, characters = {}, 0
    for row in rows:
        by_line[row.line] = row
        others = [len(str(value)) for value in row.cells if type(value) is not float]
        characters += sum(others) + _NUMBER_CHARACTERS * (len(row.cells) - len(others))
        if characters > _MOST_CHARACTERS:
            break
    return Chunk(0, list(by_line), "", by_line, characters)


def _row_by_row(rows: Iterable[Row]) -> Chunk:
    width = characters = 0
    lines, texts, odd = [], [], {}
    for row in rows:
        line, cells, fault = row
        width = width or len(cells)
        text = "\0".join(cells)
        lines.append(line)
        if fault or len(cells) != width or text.count("\0") >= width:
            odd[line] = row
        else:
            texts.append(text)
        characters += len(text)
        if characters > _MOST_CHARACTERS:
            break
    return Chunk(width, lines, "\0".join(texts), odd)
