"""Makes the requests that need much memory take turns, so that a worker never holds more than one and a fixed share."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar

from kernelglass.core.checkpoints import checkpoint
from kernelglass.errors import OverloadedError
from kernelglass.service.budgets.admission import STEP_ASIDE

_UNCOUNTED_BYTES = 2**20
_NAP_SECONDS = 0.2

# Called with the bytes that a request is about to take. It may wait, so it is never called inside a lane.
CLAIM: ContextVar[Callable[[int], None]] = ContextVar("claim", default=lambda size: None)


class MemoryBudget:
    """Requests share `size` bytes. The oldest may take what it needs besides, or two could wait for each other."""

    def __init__(self, size: int, seconds: float) -> None:
        self._size, self._seconds = size, seconds
        self._working: dict[object, int] = {}  # the oldest first
        self._sending: dict[object, int] = {}
        self._changed = threading.Condition()
        self.lacked_at = -float("inf")  # when unsent replies last kept a request out

    def claim(self, request: object, more: int) -> None:
        if more < _UNCOUNTED_BYTES:
            return
        STEP_ASIDE.get()()
        with self._changed:
            self._working.setdefault(request, 0)
            give_up_at = time.monotonic() + self._seconds
            while not self._changed.wait_for(lambda: self._has_room(request, more), _NAP_SECONDS):
                checkpoint()
                if time.monotonic() > give_up_at:
                    raise OverloadedError("The server is busy with other large requests. Try again in a moment.")
            self._working[request] += more

    def keep_for_reply(self, request: object, size: int) -> bool:
        """Give back all else. True if anything is kept, which `release` must then give back."""
        if request not in self._working:
            return False
        with self._changed:
            del self._working[request]
            self._sending[request] = size
            self._changed.notify_all()
        return True

    def release(self, request: object) -> None:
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
