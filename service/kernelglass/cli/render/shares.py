"""The shares of a string's letters, or of a tree's or graph's nodes, and the weightiest patterns."""

import heapq
from typing import Any

from rich.cells import cell_len

from kernelglass.cli.render.layout import INDENT, Column, Record, View, number, paragraph, table
from kernelglass.cli.render.text import printable
from kernelglass.client.structures import labels_of

_SHADES = " ░▒▓█"  # characters rather than colours, so that they survive a pipe and a file
_MOST_LETTERS = 600
_MOST_NODES = 10


def shares(decision: Record, structure: Any, view: View) -> list[str]:
    """`structure` is the instance as it was read, if the reply has it."""
    parts, (value,) = decision["shares"], view.own.values()
    if view.first_type == "string" and len(text := structure or value) == len(parts):
        lines = _letters(text, parts, view)
    else:
        labels = labels_of(structure, view.first_type == "tree") if structure else None
        lines = _listed("letter" if view.first_type == "string" else "node", parts, labels)
    if patterns := decision.get("patterns"):
        names = Column("pattern", [each["pattern"] for each in patterns], widest=max(view.width - 16, 20))
        lines += table([names, Column("value", [number(each["value"], "+") for each in patterns], right=True)])
    return lines


def _letters(text: str, parts: list[float], view: View) -> list[str]:
    peak = max(range(len(parts)), key=lambda at: abs(parts[at]))
    largest = abs(parts[peak]) or 1
    start = max(0, min(peak - _MOST_LETTERS // 2, len(parts) - _MOST_LETTERS))
    end = min(start + _MOST_LETTERS, len(parts))
    key = f"Each letter's share, + above it and - below. {_SHADES[-1]} is {number(abs(parts[peak]))}."
    if end - start < len(parts):
        key += f" These are letters {start + 1:,} to {end:,} of {len(parts):,}."
    lines, margin = ["", *paragraph(key, view.width)], len(str(end))
    widest = max(1, *(cell_len(printable(letter)) for letter in text[start:end]))
    step = max((view.width - len(INDENT) - margin - 1) // widest // 10 * 10, 10)
    for first in range(start, end, step):
        places = range(first, min(first + step, end))
        above, below = (
            "".join(_shade(sign * parts[at] / largest) * cell_len(printable(text[at])) for at in places)
            for sign in (1, -1)
        )
        rows = (("+", above), (first + 1, printable(text[first : places.stop])), ("-", below))
        lines += [f"{INDENT}{name:>{margin}} {row}".rstrip() for name, row in rows]
    return lines


def _shade(strength: float) -> str:
    return _SHADES[round(max(strength, 0) * (len(_SHADES) - 1))]


def _listed(noun: str, parts: list[float], labels: list[str] | None) -> list[str]:
    places = heapq.nlargest(_MOST_NODES, filter(parts.__getitem__, range(len(parts))), key=lambda at: abs(parts[at]))
    names = Column(noun, [f"{at + 1} of {len(parts)}" for at in places])
    labelled = [Column("label", [labels[at] for at in places])] if labels else []
    return table([names, *labelled, Column("share", [number(parts[at], "+") for at in places], right=True)])
