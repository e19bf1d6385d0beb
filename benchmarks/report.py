"""Figures as Markdown."""

import math
import os
import platform
import re
from collections.abc import Iterable, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import kernelglass


class Target(NamedTuple):
    """A row of a table of targets. The ratio says how many times as good as the peer we are."""

    work: str
    peer: str
    theirs: str
    ours: str
    ratio: float
    goal: float


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [headings, ["---"] * len(headings), *rows])


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def targets_table(targets: Iterable[Target]) -> str:
    # Rounded down, so that a near miss never shows the target's own number.
    return table(
        ["Work", "Peer", "The peer's", "Ours", "Ratio", "Target", "Result"],
        (
            [*row[:4], f"{math.floor(row.ratio * 100) / 100:.2f}x", f"{row.goal:g}x", verdict(row.ratio >= row.goal)]
            for row in targets
        ),
    )


def targets_in(markdown: str) -> list[Target]:
    """Read back the rows of every `targets_table`."""
    row = r"^\| (.+) \| (.+) \| (.+) \| (.+) \| ([\d.]+)x \| ([\d.]+)x \| (?:met|MISSED) \|$"
    return [Target(*cells, float(ratio), float(goal)) for *cells, ratio, goal in re.findall(row, markdown, re.M)]


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    amount = seconds * scale
    return f"{amount:,.{0 if amount >= 100 else 1 if amount >= 10 else 2}f} {unit}"


def conditions(*packages: str, also: str = "") -> str:
    """The hardware and versions. Each block has its own, since each can be measured alone."""
    named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    versions = [f"kernelglass {kernelglass.__version__}"]  # an editable install's metadata may be older
    versions += [f"{name} {version(name)}" for name in ("numpy", "numba", "scikit-learn", *packages)]
    return (
        f"<sub>{date.today()}. {named[1] if named else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{memory:.0f} GB. Python {platform.python_version()}, {', '.join(filter(None, [*versions, also]))}.</sub>"
    )


def block(*parts: str) -> str:
    return "\n\n".join(parts)
