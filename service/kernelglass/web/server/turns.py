"""Lets a worker's threads handle their requests one after another."""

import threading
from contextlib import suppress

_PATIENCE_SECONDS = 0.02


class Turn:
    """A thread gives up the interpreter's lock at every system call. If others are waiting for it, it then moves to
    another core, which doubles the cost of a small request. Threads that wait here instead leave it alone.

    It guards nothing. Whoever has waited long enough takes it over, so a slow request delays others only that much.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder = 0

    def __enter__(self) -> None:
        self._lock.acquire(timeout=_PATIENCE_SECONDS)
        self._holder = threading.get_ident()

    def __exit__(self, *exception: object) -> None:
        if self._holder == threading.get_ident():
            self._holder = 0
            with suppress(RuntimeError):  # it was taken over just as its last holder let go
                self._lock.release()
