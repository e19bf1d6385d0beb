"""One run over a data file: opening it, writing each chunk's output, and counting its faults and warnings."""

import gc
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

from kernelglass.core.progress import progress, showing_progress
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.model import Model
from kernelglass.offline.scoring import BatchError
from kernelglass.offline.scoring.chunks import Output
from kernelglass.tables import Table
from kernelglass.tables.for_model import open_for_model, reader_for
from kernelglass.tables.instances import InstanceReader

_MOST_FAULTS = 10
_MOST_WARNINGS = 20


@contextmanager
def open_data(path: Path, model: Model) -> Iterator[tuple[Table, InstanceReader]]:
    with open_rows(path, model) as table:
        yield table, reader_for(table, model)


@contextmanager
def open_rows(path: Path, model: Model) -> Iterator[Table]:
    try:
        with open_for_model(Path("/dev/stdin") if str(path) == "-" else path, model) as table:
            yield table
    except InvalidInputError as error:
        raise BatchError(*_listing(error.errors)) from None


def _listing(faults: list[Fault]) -> list[str]:
    return [*map(str, faults[:_MOST_FAULTS])] + ["There are more."] * (len(faults) > _MOST_FAULTS)


@contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """The modules and the model outlive the run. Searching them for garbage would take a tenth of its time."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def counted(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def scoring_progress(output: Path | None) -> AbstractContextManager[None]:
    """Output on the terminal is its own sign of progress, and a bar would tear it."""
    return showing_progress(output is not None or not sys.stdout.isatty(), forks=True)


class Run:
    """Keeps counts and first cases only, so its memory does not grow with the file."""

    def __init__(self, table: Table, reader: InstanceReader, keep_going: bool) -> None:
        self._table, self._reader, self._keep_going = table, reader, keep_going
        self.rows = self._bad_rows = 0
        self._first_fault: Fault | None = None
        self._warned_rows = Counter[tuple[str, str | None]]()
        self._first_warnings: dict[tuple[str, str | None], tuple[int, str]] = {}

    def write(self, outputs: Generator[Output, None, None], write: Callable[[Any], None]) -> None:
        with closing(outputs), _sparing_the_collector():
            for output in outputs:
                self.count(output)
                write(output.content)
                progress(counted(self.rows), self._table.bytes_read, self._table.total_bytes)

    def count(self, output: Output) -> None:
        if output.faults and not self._keep_going:
            listing = _listing([fault for faults in output.faults for fault in faults])
            raise BatchError(*listing, "Correct the file, or mark such rows with --keep-going.")
        self.rows += output.rows
        self._bad_rows += len(output.faults)
        if output.faults:
            self._first_fault = self._first_fault or output.faults[0][0]
        for warning in output.warnings:
            key = warning["code"], warning.get("feature")
            self._warned_rows[key] += len(warning["rows"])
            self._first_warnings.setdefault(key, (warning["rows"][0], warning["message"]))

    def remarks(self) -> Iterator[str]:
        """The notes and warnings of the whole run, a line each."""
        if totals := self._table.totals_remark:
            yield f"Note: {totals}"
        notes = self._reader.remarks
        if others := [note.feature for note in notes if note.code == "unknown_feature"]:
            yield f"Note: the model does not use {listed(others)}."
        yield from _first_few([f"Note: {note.message}" for note in notes if note.code != "unknown_feature"], "note")
        yield from _first_few([self._warning(*key, rows) for key, rows in self._warned_rows.most_common()], "warning")
        if self._bad_rows:
            yield f"Warning: no answer for {self._bad_rows:,} of {counted(self.rows)}. First: {self._first_fault}"

    def _warning(self, code: str, feature: str | None, count: int) -> str:
        line, message = self._first_warnings[code, feature]
        column = "" if feature is None else f" in {quoted(feature)}"
        return f"Warning: {code}{column}, {counted(count)}, first on line {line}: {message}"


def _first_few(messages: list[str], noun: str) -> Iterator[str]:
    yield from messages[:_MOST_WARNINGS]
    if len(messages) > _MOST_WARNINGS:
        yield f"And {counted(len(messages) - _MOST_WARNINGS, 'more ' + noun)}."
