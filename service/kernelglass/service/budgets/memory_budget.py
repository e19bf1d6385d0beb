"""Makes the requests that need much memory take turns, so that a worker never holds more than one and a fixed share."""

import threading
import time

from kernelglass.core.checkpoints import checkpoint
from kernelglass.errors import OverloadedError

_UNCOUNTED_BYTES = 2**20
_POLL_SECONDS = 0.2


class MemoryBudget:
    """Requests share `size` bytes. The oldest may take what it needs besides, or two could wait for each other."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._working: dict[object, int] = {}  # the oldest first
        self._sending: dict[object, int] = {}
        self._changed = threading.Condition()
        self.lacked_at = -float("inf")  # when unsent replies last kept a request out

    def try_claim(self, request: object, more: int) -> bool:
        """Like `claim`, but False in place of waiting."""
        if more < _UNCOUNTED_BYTES:
            return True
        with self._changed:
            self._working.setdefault(request, 0)
            if not self._has_room(request, more):
                return False
            self._working[request] += more
            return True

    def claim(self, request: object, more: int) -> None:
        give_up_at = time.monotonic() + self._seconds
        with self._changed:
            while not self._changed.wait_for(lambda: self.try_claim(request, more), _POLL_SECONDS):
                checkpoint()
                if time.monotonic() > give_up_at:
                    raise OverloadedError("The server is busy with other large requests. Try again in a moment.")

    def keep_for_reply(self, request: object, size: int) -> None:
        """Give back all but the reply's bytes, which `release` gives back once they are sent."""
        if request not in self._working:
            return
        with self._changed:
            del self._working[request]
            self._sending[request] = size
            self._changed.notify_all()

    def release(self, request: object) -> None:
        if request not in self._sending:
            return
        with self._changed:
            del self._sending[request]
            self._changed.notify_all()

    def _has_room(self, request: object, more: int) -> bool:
        oldest, *others = self._working
        unsent = sum(self._sending.values())
        if oldest is not request:
            return unsent + sum(map(self._working.__getitem__, others)) + more <= self._size
        if unsent > self._size:
            self.lacked_at = time.monotonic()
        return unsent <= self._size
