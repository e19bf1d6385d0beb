"""How far long work has come. It calls `progress`, which does nothing unless a terminal is showing it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_SHOW: ContextVar[Callable[[str, int, int | None], None] | None] = ContextVar("progress", default=None)


def progress(stage: str, done: int = 0, total: int | None = None) -> None:
    """Name the stage, and its steps done and in all if they are known. Other threads' calls are not shown."""
    show = _SHOW.get()
    if show is not None:
        show(stage, done, total)


def is_shown() -> bool:
    return _SHOW.get() is not None


@contextmanager
def showing_progress(wanted: bool = True, forks: bool = False) -> Iterator[None]:
    """Draw a bar on standard error, if that is a terminal, and wipe it at the end. Print results afterwards.

    A thread keeps the bar moving, except for work that `forks`, which no thread may be running for.
    """
    if not (wanted and sys.stderr and sys.stderr.isatty()) or is_shown():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), auto_refresh=not forks, transient=True, redirect_stdout=False
    )
    task, current_total = bar.add_task("Starting", total=None), None

    def show(stage: str, done: int, total: int | None) -> None:
        nonlocal task, current_total
        if total != current_total:  # a task cannot go back to having no total
            bar.remove_task(task)
            task, current_total = bar.add_task(stage, total=total), total
        bar.update(task, description=stage, completed=done, refresh=forks)

    token = _SHOW.set(show)
    try:
        with bar:
            yield
    finally:
        _SHOW.reset(token)
