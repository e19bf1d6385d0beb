"""What to show of an explanation, and how its numbers are written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import Any

from kernelglass.core.rounding import NEGLIGIBLE, adding_up, sum_decimals

MOST_FEATURES = 12

Record = dict[str, Any]  # an explanation or a part of one, as in the JSON


@dataclass(frozen=True)
class View:
    """A result holds neither its instances nor the card, so a notebook's view has only the first three."""

    features: Sequence[str]
    left_out: str  # says which features were dropped for want of room
    width: int  # in characters
    own: Record = field(default_factory=dict)  # the explained row's values
    first_type: str = ""  # of the model's features, which tells a string from a tree
    labels_of: Callable[[Any, bool], list[str]] | None = None  # reads a structure's letters or nodes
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


def waterfall(steps: Sequence[float], entry: Record, start: float = 0.0) -> list[tuple[float, float]]:
    """Each step from the level before it, and then marks for the entry's value and for where its label turns."""
    marks = [entry[key] for key in ("value", "turns_at") if key in entry]
    return [*pairwise(accumulate(steps, initial=start)), *((mark, mark) for mark in marks)]
