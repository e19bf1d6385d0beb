"""Limits the bytes of bodies, and of small unsent replies, that one worker holds."""

import math
import threading
import time

SMALL_BYTES = 2**20
_KEPT_FOR_SMALL = 16 * 2**20


class BodyBudget:
    def __init__(self, max_body_bytes: int) -> None:
        self._size = max(2 * max_body_bytes, _KEPT_FOR_SMALL)
        self._used = 0
        self._lock = threading.Lock()
        self.lacked_at = -math.inf

    def grow(self, held: int, more: int) -> bool:
        """Add `more` to a request's `held` bytes. If they do not fit it loses all, so that some uploads finish."""
        room = self._size + (_KEPT_FOR_SMALL if held + more <= SMALL_BYTES else 0)
        with self._lock:
            if self._used + more <= room:
                self._used += more
                return True
            self._used -= held
            self.lacked_at = time.monotonic()
            return False

    def replace(self, held: int, size: int) -> None:
        """Count `size` bytes in place of `held`, whether or not they fit."""
        with self._lock:
            self._used += size - held
