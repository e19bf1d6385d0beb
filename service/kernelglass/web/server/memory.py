"""Hands the memory that requests have freed back to the system once a worker falls idle.

glibc would keep each thread's largest batch for good. Handing it back after every request would slow a busy worker.
"""

import ctypes

_M_ARENA_MAX = -8


class IdleTrimmer:
    """Make it before any thread starts. It does nothing where the C library is not glibc."""

    def __init__(self) -> None:
        library = ctypes.CDLL(None)
        self._trim = getattr(library, "malloc_trim", None)
        self._busy = self._was_busy = False
        if self._trim:
            # Only the main arena can be trimmed in full. Under the GIL, threads lose little by sharing it.
            library.mallopt(_M_ARENA_MAX, 1)

    def note_work(self) -> None:
        self._busy = True

    def tick(self) -> None:
        """Trims after the first whole interval between two calls in which no work was noted."""
        if self._trim and self._was_busy and not self._busy:
            self._trim(0)
        self._was_busy, self._busy = self._busy, False
