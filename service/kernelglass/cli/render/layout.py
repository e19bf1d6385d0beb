"""The parts of sections as lines of plain text. All text is made printable here, and none is read as markup."""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kernelglass.cli.render.text import printable
from kernelglass.drawing.sections import Column, Grid, Lead, Part, Shaded

INDENT = "  "
_GAP = 2
_CONSOLE = Console()  # it only lays tables out, and prints nothing
_WORDS = re.compile(r"[^_ ]*[_ ]?")
_WIDEST_HEADING = 24
_BAR = 16  # characters
_TRACK = 20
_SHADES = " ░▒▓█"  # characters rather than colours, so that they survive a pipe and a file


def lines_of(part: Part, width: int) -> list[str]:
    """A terminal has no plots."""
    if isinstance(part, str):
        return [""] * isinstance(part, Lead) + paragraph(part, width)
    if isinstance(part, Grid):
        return _grid(part, width)
    return _shaded(part, width) if isinstance(part, Shaded) else []


def paragraph(text: str, width: int, indent: str = INDENT) -> list[str]:
    return textwrap.wrap(printable(text), max(width, 20), initial_indent=indent, subsequent_indent=indent)


class _Fitted:
    def __init__(self, column: Column) -> None:
        self.right = column.right
        self.cells = [_clipped(cell, column.widest) for cell in column.cells]
        words = _WORDS.findall(_clipped(column.heading, _WIDEST_HEADING))
        self.width = max(map(cell_len, (*self.cells, *words)))
        self.heading = [""]  # a long one folds, so that more columns fit
        for word in words:
            if cell_len(self.heading[-1] + word) > self.width:
                self.heading.append("")
            self.heading[-1] += word


def plain_table(columns: Sequence[Column]) -> list[str]:
    return _table(list(map(_Fitted, columns)), headed=False)


def _table(columns: Sequence[_Fitted], *, headed: bool = True) -> list[str]:
    """A table with headings has a blank line above it."""
    grid = Table(box=None, padding=(0, 0, 0, _GAP), show_header=False)
    texts = []
    for column in columns:
        grid.add_column(width=column.width, justify="right" if column.right else "left", no_wrap=True)
        blanks = [""] * (max(len(other.heading) for other in columns) - len(column.heading))
        head = [*blanks, *column.heading, "-" * column.width] if headed else []
        texts.append(Text("\n".join([*head, *column.cells])))
    grid.add_row(*texts)  # one tall cell for each column, since rich's time goes by the number of cells
    lines = _CONSOLE.render_lines(grid, _CONSOLE.options.update_width(_span(columns)), pad=False)
    return [""] * headed + ["".join(segment.text for segment in line).rstrip() for line in lines]


def _span(columns: Sequence[_Fitted]) -> int:
    return sum(_GAP + column.width for column in columns)


def _grid(grid: Grid, width: int) -> list[str]:
    """The columns, split over as many tables as the width calls for. Each starts with the first column."""
    columns = grid.columns()
    if grid.bars and any(bars := ["#" * round(_BAR * bar) for bar in grid.bars]):
        columns.append(Column("", bars))
    if grid.chart and grid.chart.in_terminal:
        columns.append(Column("", [_arrow(*span) for span in grid.chart.scaled()]))
    key, *others = map(_Fitted, columns)
    groups = [[key]]
    for column in others:
        if len(groups[-1]) > 1 and _span([*groups[-1], column]) > width:
            groups.append([key])
        groups[-1].append(column)
    return [line for group in groups for line in _table(group)]


def _arrow(start: float, end: float) -> str:
    first, last = sorted(round(level * (_TRACK - 1)) for level in (start, end))
    return " " * first + ("|" if start == end else ">" if end > start else "<") * (last - first + 1)


def _shaded(part: Shaded, width: int) -> list[str]:
    """Strengths above 0 stand over the letters, and those below 0 under them."""
    letters = list(map(printable, part.letters))
    margin = len(str(part.start + len(letters)))
    step = max((width - len(INDENT) - margin - 1) // max(1, *map(cell_len, letters)) // 10 * 10, 10)
    lines = []
    for first in range(0, len(letters), step):
        stretch = list(zip(letters[first : first + step], part.strengths[first : first + step], strict=True))
        above, below = (
            "".join(_shade(sign * strength) * cell_len(letter) for letter, strength in stretch) for sign in (1, -1)
        )
        rows = (("+", above), (part.start + first + 1, "".join(letter for letter, _ in stretch)), ("-", below))
        lines += [f"{INDENT}{name:>{margin}} {row}".rstrip() for name, row in rows]
    return lines


def _shade(strength: float) -> str:
    return _SHADES[round(max(strength, 0) * (len(_SHADES) - 1))]


def _clipped(text: str, widest: int) -> str:
    text = printable(text[: 4 * widest])
    return text if cell_len(text) <= widest else set_cell_size(text, widest - 3) + "..."
