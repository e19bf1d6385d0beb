"""Progress bars, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress

from kernelglass.offline.scoring.run import counted
from kernelglass.tables import Table


@contextmanager
def file_progress(table: Table, to_file: bool) -> Iterator[Callable[[int], None]]:
    """Call it with the number of rows done."""
    # Output on the terminal is its own sign of progress, and a bar would tear it.
    if not sys.stderr.isatty() or (sys.stdout.isatty() and not to_file):
        yield lambda rows: None
        return
    # Refreshed by hand, as a thread must not be running when the workers fork.
    with Progress(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=table.total_bytes)
        yield lambda rows: bar.update(task, description=counted(rows), completed=table.bytes_read, refresh=True)


@contextmanager
def staged_progress(wanted: bool) -> Iterator[Callable[[str, int, int | None], None]]:
    """Call it with the stage, and its steps done and in all."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not (wanted and console.is_terminal)) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, completed=done, total=total, description=stage)
