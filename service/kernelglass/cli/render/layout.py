"""Plain text tables. Every cell is made printable here, and none is ever read as markup."""

import re
import textwrap
from collections.abc import Sequence
from typing import Any

from rich.cells import cell_len, set_cell_size

from kernelglass.cli.render.text import printable

INDENT = "  "
_GAP = "  "
_WORDS = re.compile(r"[^_ ]*[_ ]?")
_WIDEST_HEADING = 24


def number(value: float | None, sign: str = "") -> str:
    if value is None:
        return ""
    return f"{value:{sign}.4f}" if value == 0 or 1e-3 <= abs(value) < 1e9 else f"{value:{sign}.1e}"


def shown(value: Any) -> str:
    """A label or a feature's value."""
    return "?" if value is None else f"{value:.7g}" if isinstance(value, float) else str(value)


def paragraph(text: str, width: int, indent: str = INDENT) -> list[str]:
    return textwrap.wrap(printable(text), max(width, 20), initial_indent=indent, subsequent_indent=indent)


class Column:
    def __init__(self, heading: str, cells: Sequence[str], *, right: bool = False, widest: int = 40) -> None:
        self._right = right
        self.cells = [_clipped(cell, widest) for cell in cells]
        words = _WORDS.findall(_clipped(heading, _WIDEST_HEADING))
        self.width = max(map(cell_len, (*self.cells, *words)))
        self.heading = [""]  # a long one folds, so that more columns fit
        for word in words:
            if cell_len(self.heading[-1] + word) > self.width:
                self.heading.append("")
            self.heading[-1] += word

    def lines(self, heading_height: int, height: int) -> list[str]:
        texts = [""] * (heading_height - len(self.heading)) + [line.rstrip() for line in self.heading]
        texts += ["-" * self.width, *self.cells, *[""] * (height - len(self.cells))]
        gaps = (" " * (self.width - cell_len(text)) for text in texts)
        return [gap + text if self._right else text + gap for gap, text in zip(gaps, texts, strict=True)]


def span(columns: Sequence[Column]) -> int:
    return sum(len(_GAP) + column.width for column in columns)


def table(columns: Sequence[Column]) -> list[str]:
    heights = max(len(column.heading) for column in columns), max(len(column.cells) for column in columns)
    rows = zip(*(column.lines(*heights) for column in columns), strict=True)
    return ["", *((INDENT + _GAP.join(row)).rstrip() for row in rows)]


def tables(key: Column, columns: Sequence[Column], width: int) -> list[str]:
    """As many as the width calls for, each starting with the key."""
    groups: list[list[Column]] = []
    for column in columns:
        if not groups or span([*groups[-1], column]) > width:
            groups.append([key])
        groups[-1].append(column)
    return [line for group in groups for line in table(group)]


def _clipped(text: str, widest: int) -> str:
    text = printable(text[: 4 * widest])
    return text if cell_len(text) <= widest else set_cell_size(text, widest - 3) + "..."
