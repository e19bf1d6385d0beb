"""A file or folder that is being written, and is removed however the writing ends, short of SIGKILL."""

import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


@contextmanager
def draft_at(path: Path) -> Iterator[Path]:
    """The caller makes `path`, and renames it if it is to stay.

    Signals are caught only meanwhile, because a handler would have to wait for a long fit to return to Python.
    """

    def stop(number: int, frame: object) -> None:
        remove(path)  # here too, since the signal may have interrupted the removal below
        sys.exit(128 + number)

    # What `nohup` ignores, or the calling program handles, is left alone.
    in_main_thread = threading.current_thread() is threading.main_thread()
    caught = [number for number in STOP_SIGNALS if in_main_thread and signal.getsignal(number) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, stop)
        yield path
    finally:
        remove(path)
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def remove(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
