"""Paragraphs and tables as lines of plain text. All text is made printable here, and none is read as markup."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kernelglass.cli.render.text import printable
from kernelglass.explain.rounding import NEGLIGIBLE, adding_up, sum_decimals

INDENT = "  "
_GAP = 2
_CONSOLE = Console()  # it only lays tables out, and prints nothing
_WORDS = re.compile(r"[^_ ]*[_ ]?")
_WIDEST_HEADING = 24

Record = dict[str, Any]  # an explanation or a part of one, as in the JSON


@dataclass(frozen=True)
class View:
    """What to show of an explanation, and how wide."""

    features: Sequence[str]
    left_out: int  # features dropped for want of room
    width: int
    own: Record = field(default_factory=dict)  # the explained row's values
    first_type: str = ""  # of the model's features, which tells a string from a tree
    terms: Sequence[Record] = ()  # an additive model's, as on its card


def number(value: float | None, sign: str = "") -> str:
    if value is None:
        return ""
    return f"{value:{sign}.4f}" if abs(value) < NEGLIGIBLE or 1e-3 <= abs(value) < 1e9 else f"{value:{sign}.1e}"


def amounts(parts: Sequence[float], total: float, sign: str = "+") -> list[str]:
    """The parts and then the total, which they add up to as printed."""
    return [text.replace(",", "") for text in adding_up(parts, total, max(sum_decimals(parts, total), 4), sign)]


def shown(value: Any) -> str:
    """A label or a feature's value."""
    return "?" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def paragraph(text: str, width: int, indent: str = INDENT) -> list[str]:
    return textwrap.wrap(printable(text), max(width, 20), initial_indent=indent, subsequent_indent=indent)


class Column:
    def __init__(self, heading: str, cells: Sequence[str], *, right: bool = False, widest: int = 40) -> None:
        self.right = right
        self.cells = [_clipped(cell, widest) for cell in cells]
        words = _WORDS.findall(_clipped(heading, _WIDEST_HEADING))
        self.width = max(map(cell_len, (*self.cells, *words)))
        self.heading = [""]  # a long one folds, so that more columns fit
        for word in words:
            if cell_len(self.heading[-1] + word) > self.width:
                self.heading.append("")
            self.heading[-1] += word


def table(columns: Sequence[Column], *, headed: bool = True) -> list[str]:
    """A table with headings has a blank line above it. Short columns end in empty cells."""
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


def _span(columns: Sequence[Column]) -> int:
    return sum(_GAP + column.width for column in columns)


def tables(key: Column, columns: Sequence[Column], width: int) -> list[str]:
    """The columns, split over as many tables as the width calls for. Each starts with the `key` column."""
    groups: list[list[Column]] = []
    for column in columns:
        if not groups or _span([*groups[-1], column]) > width:
            groups.append([key])
        groups[-1].append(column)
    return [line for group in groups for line in table(group)]


def _clipped(text: str, widest: int) -> str:
    text = printable(text[: 4 * widest])
    return text if cell_len(text) <= widest else set_cell_size(text, widest - 3) + "..."
