"""Keep the figures in figures.json, and write them into README.md. `python -m benchmarks.page` only writes."""

import json
import os
import platform
import re
import tomllib
from collections.abc import Iterable, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

import kernelglass
from benchmarks.figures import Row

FOLDER = Path(__file__).parent
# In the table's order. Each is a module whose `run(quick)` yields its rows.
SECTIONS = (
    "svc",
    "knn",
    "indexes",
    "million",
    "filters",
    "edits",
    "one_row",
    "structures",
    "attributions",
    "growth",
    "scoring",
    "http",
    "records",
    "start",
    "worst_requests",
)


def _markdown(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def table_of(rows: Iterable[Row]) -> str:
    headings = ["Work", "Peer", "The peer's", "Ours", "Ratio", "Target", "Result"]
    return _markdown(headings, ([*row[:-1], "met" if row.met else "MISSED"] for row in rows))


def _conditions() -> str:
    named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn"))
    return (
        f"on {date.today()}, on {named[1] if named else platform.machine()} with {len(os.sched_getaffinity(0))} cores "
        f"and {memory:.0f} GB: Python {platform.python_version()}, kernelglass {kernelglass.__version__}, {libraries}"
    )


def _when_and_where(conditions: dict[str, str]) -> str:
    """Sections that were measured together are told of once."""
    sections: dict[str, list[str]] = {}
    for section, measured in conditions.items():
        sections.setdefault(measured, []).append(f"`{section}`")
    if len(sections) == 1:
        return f"Measured {next(iter(sections))}."
    return "\n".join(f"- {', '.join(names)}: measured {measured}." for measured, names in sections.items())


def _misses(rows: Iterable[Row], profiles: dict[str, str]) -> str:
    missed = {row.work: profiles.get(row.work, "It has not been profiled.") for row in rows if not row.met}
    return _markdown(["Work", "What the profile shows"], missed.items()) if missed else "No target is missed."


def _stored(folder: Path) -> dict[str, dict]:
    stored = json.loads((folder / "figures.json").read_text(encoding="utf-8"))
    return {section: stored[section] for section in SECTIONS if section in stored}


def text_of(folder: Path = FOLDER) -> str:
    """The page with the stored figures. What is outside its markers is written by hand."""
    stored = _stored(folder)
    rows = [Row(**row) for section in stored.values() for row in section["rows"]]
    conditions = {name: section["measured"] for name, section in stored.items()}
    profiles = tomllib.loads((folder / "profiles.toml").read_text(encoding="utf-8"))
    blocks = {"figures": f"{table_of(rows)}\n\n{_when_and_where(conditions)}", "misses": _misses(rows, profiles)}
    text = (folder / "README.md").read_text(encoding="utf-8")
    for name, block in blocks.items():
        before, opening, rest = text.partition(f"<!-- begin {name} -->")
        _, closing, after = rest.partition(f"<!-- end {name} -->")
        text = f"{before}{opening}\n\n{block if rows else 'Nothing has been measured.'}\n\n{closing}{after}"
    return text


def write(folder: Path = FOLDER) -> None:
    (folder / "README.md").write_text(text_of(folder), encoding="utf-8")


def record(section: str, rows: Iterable[Row], folder: Path = FOLDER) -> None:
    """Replace one section's rows."""
    stored = _stored(folder) | {section: {"measured": _conditions(), "rows": [row._asdict() for row in rows]}}
    sections = (f"{json.dumps(name)}: {json.dumps(each, ensure_ascii=False)}" for name, each in stored.items())
    (folder / "figures.json").write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")
    write(folder)


if __name__ == "__main__":
    write()
