"""One run over a data file: opening it, writing each chunk's output, and telling the user on standard error."""

import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import click

from kernelglass.batch.chunks import Output
from kernelglass.batch.output_file import Write
from kernelglass.cli.render.text import printable
from kernelglass.errors import Fault, InvalidInputError, UnreadableInputError
from kernelglass.features.notes import listed, quoted
from kernelglass.model import Model
from kernelglass.tables import Table, open_table
from kernelglass.tables.instances import InstanceReader

_MOST_FAULTS = 10
_MOST_WARNINGS = 20


@contextmanager
def open_data(path: Path, model: Model) -> Iterator[tuple[Table, InstanceReader]]:
    try:
        with open_table(Path("/dev/stdin") if str(path) == "-" else path, expected=model.feature_names) as table:
            yield table, InstanceReader(table, model.features, model.named)
    except InvalidInputError as error:
        raise click.ClickException(_listing(error.errors)) from None
    except UnreadableInputError as error:
        raise click.ClickException(printable(str(error))) from None


def _listing(faults: list[Fault]) -> str:
    lines = [printable(str(fault)) for fault in faults[:_MOST_FAULTS]]
    return "\n".join(lines + ["There are more."] * (len(faults) > _MOST_FAULTS))


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def counted(count: int, noun: str = "row") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Run:
    """Keeps counts and first cases only, so its memory does not grow with the file."""

    def __init__(self, table: Table, reader: InstanceReader, keep_going: bool) -> None:
        self._table, self._reader, self._keep_going = table, reader, keep_going
        self.rows = self._bad_rows = 0
        self._first_fault: Fault | None = None
        self._warned_rows = Counter[tuple[str, str | None]]()
        self._first_warnings: dict[tuple[str, str | None], tuple[int, str]] = {}

    def write(self, outputs: Generator[Output, None, None], write: Write, to_file: bool, header: str = "") -> None:
        """The header waits for the first chunk, so that a short file with a bad row prints nothing."""
        with closing(outputs), _progress(self._table, to_file) as advance:
            for output in outputs:
                self._count(output)
                write(header + output.text)
                header = ""
                advance(self.rows)
        write(header)

    def _count(self, output: Output) -> None:
        if output.faults and not self._keep_going:
            listing = _listing([fault for faults in output.faults for fault in faults])
            raise click.ClickException(f"{listing}\nCorrect the file, or mark such rows with --keep-going.")
        self.rows += output.rows
        self._bad_rows += len(output.faults)
        if output.faults:
            self._first_fault = self._first_fault or output.faults[0][0]
        for warning in output.warnings:
            key = warning["code"], warning.get("feature")
            self._warned_rows[key] += len(warning["rows"])
            self._first_warnings.setdefault(key, (warning["rows"][0], warning["message"]))

    def summarize(self) -> None:
        remarks = self._reader.remarks
        if others := [remark.feature for remark in remarks if remark.code == "unknown_feature"]:
            tell(f"Note: the model does not use {listed(others)}.")
        _tell_some([f"Note: {remark.message}" for remark in remarks if remark.code != "unknown_feature"], "note")
        _tell_some([self._warning(*key, count) for key, count in self._warned_rows.most_common()], "warning")
        if self._bad_rows:
            tell(f"Warning: no answer for {self._bad_rows:,} of {counted(self.rows)}. First: {self._first_fault}")

    def _warning(self, code: str, feature: str | None, count: int) -> str:
        line, message = self._first_warnings[code, feature]
        column = "" if feature is None else f" in {quoted(feature)}"
        return f"Warning: {code}{column}, {counted(count)}, first on line {line}: {message}"


def _tell_some(messages: list[str], noun: str) -> None:
    for message in messages[:_MOST_WARNINGS]:
        tell(message)
    if len(messages) > _MOST_WARNINGS:
        tell(f"And {counted(len(messages) - _MOST_WARNINGS, 'more ' + noun)}.")


@contextmanager
def _progress(table: Table, to_file: bool) -> Iterator[Callable[[int], None]]:
    # Output on the terminal is its own sign of progress, and a bar would tear it.
    if not sys.stderr.isatty() or (sys.stdout.isatty() and not to_file):
        yield lambda rows: None
        return
    from rich.console import Console
    from rich.progress import Progress

    # Refreshed by hand, as a thread must not be running when the workers fork.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=table.total_bytes)
        yield lambda rows: bar.update(task, description=counted(rows), completed=table.bytes_read, refresh=True)
