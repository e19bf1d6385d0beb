"""A report or an explanation as headings, sentences, tables and plots. The terminal and the page show the same ones."""

from dataclasses import dataclass, field
from typing import Any

from kernelglass.core.quoting import clipped


@dataclass
class Grid:
    headings: list[str]
    rows: list[list[str]]
    bars: list[float] | None = None  # for each row, from 0 to 1
    words: tuple[int, ...] = (0,)  # the columns that are not numbers


@dataclass
class Plot:
    """Each has a diagonal to compare with."""

    x: str
    y: str
    points: list[list[float]]
    joined: bool = True


@dataclass
class Section:
    title: str
    parts: list[str | Grid | Plot] = field(default_factory=list)


def shown(value: Any, style: str = ".4g") -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:,.0f}" if style == ".4g" and 1e4 <= abs(value) < 1e12 else format(value, style)
    return clipped(str(value))
