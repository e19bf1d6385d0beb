"""The shares of a string's letters, or of a tree's or graph's nodes, and the weightiest patterns."""

import heapq
from typing import Any

from kernelglass.drawing.sections import Chart, Column, Grid, Lead, Part, Shaded, table
from kernelglass.results.views.view import Record, View, number

_MOST_LETTERS = 600
_MOST_NODES = 10


def shares(decision: Record, structure: Any, view: View) -> list[Part]:
    """`structure` is the instance as it was read, if the reply has it."""
    values, text = decision["shares"], structure or next(iter(view.own.values()), None)
    if view.first_type in ("string", "") and isinstance(text, str) and len(text) == len(values):
        parts = _letters(text, values)
    else:
        labels = view.labels_of(structure, view.first_type == "tree") if structure and view.labels_of else None
        parts = [_listed({"string": "letter", "": "place"}.get(view.first_type, "node"), values, labels)]
    if patterns := decision.get("patterns"):
        names = Column("pattern", [each["pattern"] for each in patterns], widest=max(view.width - 16, 20))
        sizes = Column("value", [number(each["value"], "+") for each in patterns], right=True)
        parts.append(table([names, sizes], Chart([(0, each["value"]) for each in patterns])))
    return parts


def _letters(text: str, parts: list[float]) -> list[Part]:
    peak = max(range(len(parts)), key=lambda at: abs(parts[at]))
    largest = abs(parts[peak]) or 1
    start = max(0, min(peak - _MOST_LETTERS // 2, len(parts) - _MOST_LETTERS))
    end = min(start + _MOST_LETTERS, len(parts))
    key = f"Each letter's share. The strongest shade is {number(abs(parts[peak]))}."
    if end - start < len(parts):
        key += f" These are letters {start + 1:,} to {end:,} of {len(parts):,}."
    return [Lead(key), Shaded(text[start:end], [part / largest for part in parts[start:end]], start)]


def _listed(noun: str, parts: list[float], labels: list[str] | None) -> Grid:
    places = heapq.nlargest(_MOST_NODES, filter(parts.__getitem__, range(len(parts))), key=lambda at: abs(parts[at]))
    names = Column(noun, [f"{at + 1} of {len(parts)}" for at in places])
    labelled = [Column("label", [labels[at] for at in places])] if labels else []
    sizes = Column("share", [number(parts[at], "+") for at in places], right=True)
    return table([names, *labelled, sizes], Chart([(0, parts[at]) for at in places]))
