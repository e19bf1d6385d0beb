"""Telling a file that a command wrote earlier from one of the user's own, by how it starts."""

import gzip
import re
import zlib
from collections.abc import Sequence
from pathlib import Path

from kernelglass.errors import KernelglassError
from kernelglass.offline.scoring import BatchError
from kernelglass.offline.scoring.output_file import format_suffix, is_compressed
from kernelglass.tables import Table, open_table
from kernelglass.tables.writer import guarded

_START_BYTES = 2**16
_PREDICTION = re.compile(r"prediction(_\d+)?")
_AFTER_PREDICTION = re.compile(
    r"(score|std|model_version|model_digest|error|warnings)(_\d+)?"
    r"|(score|probability|neighbor_\d+)_.*|(neighbor|distance)(_\d+)+|reason_\d+(_value|_effect)?(_\d+)?",
    re.DOTALL,
)
_EXPLANATIONS = re.compile(
    rb'(Line \d+[:\s]|Stored row ).*\n(\S.*\n)*  \S|\{("line":\d+,("id":".*?",)?|"like":".*?",)"(model|errors)":'
)
_REPORT = re.compile(rb"<!doctype html>\n(<.*\n)+  :root \{ color-scheme: light dark; --line: #8885;")


def holds_explanations(path: Path) -> bool:
    return _starts_like(path, _EXPLANATIONS)


def holds_report(path: Path) -> bool:
    return _starts_like(path, _REPORT)


def starts_with_columns(path: Path, names: Sequence[str]) -> bool:
    return _header(path, list(names))[: len(names)] == list(names)


def scoring_may_replace(path: Path, data: Path, table: Table) -> bool:
    """`table` is what is being scored, and `data` its file."""
    if _is_input(path, data):
        # The output repeats every column, but no title above them, and only Parquet keeps Parquet's types.
        written = "parquet" if format_suffix(path) == ".parquet" else "csv"
        return table.dialect.format == written and _starts_with_rows(table)
    return holds_scores(path, guarded(table.header))


def refuse_losing_totals(path: Path, data: Path, table: Table) -> None:
    """A total comes last, so this can be asked only once `table` has been read."""
    if table.totals_remark and path.is_file() and _is_input(path, data):
        raise BatchError(
            f"{table.totals_remark} Replacing {path} would lose that. Give -o another name, or add --force."
        )


def _is_input(path: Path, data: Path) -> bool:
    return path.samefile("/dev/stdin" if str(data) == "-" else data)


def holds_scores(path: Path, inputs: list[str]) -> bool:
    header = _header(path, [*inputs, "prediction"])
    places = [place for place, heading in enumerate(header) if _PREDICTION.fullmatch(heading)]
    if not places:
        return False
    before, after = header[: places[-1]], header[places[-1] + 1 :]
    if after:
        return all(map(_AFTER_PREDICTION.fullmatch, after))
    # Anyone might call a last column "prediction", so the others have to be those that are being scored.
    return set(before) <= set(inputs)


def _header(path: Path, expected: list[str]) -> list[str]:
    """Empty unless the file could be our output, and starts with its columns' names."""
    try:
        with open_table(path, expected=expected) as table:
            return table.header if table.has_header and _starts_with_rows(table) else []
    except KernelglassError:
        return []


def _starts_with_rows(table: Table) -> bool:
    """Whether it is in a format that we write, with nothing above its header."""
    return table.dialect.format == "parquet" or (table.dialect.format == "csv" and table.header_line in (None, 1))


def _starts_like(path: Path, pattern: re.Pattern[bytes]) -> bool:
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as file:
            return pattern.match(file.read(_START_BYTES)) is not None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        return False
