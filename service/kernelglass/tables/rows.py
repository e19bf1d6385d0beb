"""A row of a file, and a fault that knows its place there."""

from dataclasses import dataclass
from typing import NamedTuple

from kernelglass.core.quoting import quoted
from kernelglass.errors import Fault

SAMPLE_ROWS = 1000  # the layout of a file is judged by its start, so that a pipe can be read
SAMPLE_CHARACTERS = 1 << 20
MOST_COLUMNS = 200_000


class Row(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]
    fault: str | None = None  # why its cells cannot be trusted to stand under their headings

    @property
    def extent(self) -> int:
        """How many cells there are up to the last filled one."""
        return next((end for end in range(len(self.cells), 0, -1) if self.cells[end - 1].strip()), 0)


class PlainRows(NamedTuple):
    """Rows on successive lines, each with a cell for each heading and no fault."""

    lines: range
    text: str  # all their cells, with a NUL between each two


@dataclass(frozen=True)
class FileFault(Fault):
    """`line` and `column` count from 1, as an editor or a spreadsheet does."""

    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = [] if self.line is None else [f"line {self.line}"]
        if self.feature:
            place.append(f"column {quoted(self.feature)}")
        elif self.column is not None:
            place.append(f"column {self.column}")
        return f"{', '.join(place)}: {self.message}" if place else self.message
