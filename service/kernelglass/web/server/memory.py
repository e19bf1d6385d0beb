"""Hands the memory that requests have freed back to the system once a worker falls idle.

glibc would keep each thread's largest batch for good. Handing it back after every request would slow a busy worker.
"""

import ctypes
import threading
import time

_IDLE_SECONDS = 1.0
_M_ARENA_MAX = -8


class IdleTrimmer:
    """Make it before any thread starts. It does nothing where the C library is not glibc."""

    def __init__(self) -> None:
        library = ctypes.CDLL(None)
        self._trim = getattr(library, "malloc_trim", None)
        self._busy = threading.Event()
        if self._trim:
            # Only the main arena can be trimmed in full. Under the GIL, threads lose little by sharing it.
            library.mallopt(_M_ARENA_MAX, 1)

    def start(self) -> None:
        if self._trim:
            threading.Thread(target=self._watch, name="kernelglass-trimmer", daemon=True).start()

    def note_work(self) -> None:
        if not self._busy.is_set():
            self._busy.set()

    def _watch(self) -> None:
        while self._trim and self._busy.wait():
            while self._busy.is_set():
                self._busy.clear()
                time.sleep(_IDLE_SECONDS)
            self._trim(0)
