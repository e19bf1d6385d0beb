"""A row of the table, and the ways in which a measurement is held against its target."""

import math
from collections.abc import Callable
from typing import NamedTuple

Unit = Callable[[float], str]


class Row(NamedTuple):
    work: str
    peer: str
    theirs: str
    ours: str
    ratio: str
    target: str
    met: bool


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    amount = seconds * scale
    return f"{amount:,.{0 if amount >= 100 else 1 if amount >= 10 else 2}f} {unit}"


def size(megabytes: float) -> str:
    return f"{megabytes:,.0f} MB"


def rate(seconds_each: float) -> str:
    return f"{1 / seconds_each:,.0f}/s"


def lead(work: str, peer: str, theirs: float, ours: float, least: float, unit: Unit = duration) -> Row:
    """The peer's cost must be at least so many times ours."""
    ratio = theirs / ours
    shown = math.floor(ratio * 100) / 100  # against us, so that a near miss never shows the target's own number
    return Row(work, peer, unit(theirs), unit(ours), f"{shown:.2f}x", f"at least {least:g}x", ratio >= least)


def cost(work: str, peer: str, theirs: float, ours: float, most: float, unit: Unit = duration) -> Row:
    """Our cost may be at most so many times the peer's."""
    ratio = ours / theirs
    shown = math.ceil(ratio * 100) / 100
    return Row(work, peer, unit(theirs), unit(ours), f"costs {shown:.2f}x", f"at most {most:g}x", ratio <= most)


def limit(work: str, ours: float, most: float, unit: Unit = duration) -> Row:
    return Row(work, "", "", unit(ours), "", f"at most {unit(most)}", ours <= most)


def recall(work: str, found: float, least: float) -> Row:
    return Row(work, "", "", f"{math.floor(found * 1000) / 1000:.3f}", "", f"at least {least:g}", found >= least)
