"""A report or an explanation as headings, sentences, tables and plots. The terminal and the page show the same ones."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from kernelglass.core.quoting import clipped


class Lead(str):
    """A sentence that opens a new block."""


@dataclass
class Chart:
    """Beside each of a table's first rows, a bar from one level to another. A bar of no length marks its level."""

    spans: Sequence[tuple[float, float]]
    in_terminal: bool = False  # where the table leaves room for it

    def scaled(self) -> list[tuple[float, float]]:
        """With the lowest level at 0 and the highest at 1."""
        levels = [level for span in self.spans for level in span]
        low = min(levels, default=0)
        reach = (max(levels, default=0) - low) or 1
        return [((start - low) / reach, (end - low) / reach) for start, end in self.spans]


@dataclass
class Column:
    heading: str
    cells: Sequence[str]
    right: bool = False
    widest: int = 40  # characters, in a terminal
    drawn: bool = False  # its characters make a picture, so they need equal widths


@dataclass
class Grid:
    headings: list[str]
    rows: list[list[str]]
    bars: list[float] | None = None  # for each row, from 0 to 1
    words: tuple[int, ...] = (0,)  # the columns that are not numbers
    chart: Chart | None = None
    widest: dict[int, int] = field(default_factory=dict)  # by column, as in `Column`
    drawn: tuple[int, ...] = ()

    def columns(self) -> list[Column]:
        return [
            Column(
                heading,
                [row[at] for row in self.rows],
                right=at not in self.words,
                widest=self.widest.get(at, Column.widest),
            )
            for at, heading in enumerate(self.headings)
        ]


def table(columns: Sequence[Column], chart: Chart | None = None) -> Grid:
    """Short columns end in empty cells."""
    return Grid(
        [column.heading for column in columns],
        [list(row) for row in zip_longest(*(column.cells for column in columns), fillvalue="")],
        words=tuple(at for at, column in enumerate(columns) if not column.right),
        chart=chart,
        widest={at: column.widest for at, column in enumerate(columns)},
        drawn=tuple(at for at, column in enumerate(columns) if column.drawn),
    )


@dataclass
class Plot:
    """Each has a diagonal to compare with."""

    x: str
    y: str
    points: list[list[float]]
    joined: bool = True


@dataclass
class Shaded:
    """A stretch of a string, with a strength from -1 to 1 for each letter."""

    letters: str
    strengths: list[float]
    start: int  # in the whole string, from 0


Part = str | Grid | Plot | Shaded


@dataclass
class Section:
    title: str
    parts: list[Part] = field(default_factory=list)


def shown(value: Any, style: str = ".4g") -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if style == ".4g" and 1e4 <= abs(value) < 1e12 else format(value, style)
    return clipped(str(value))
