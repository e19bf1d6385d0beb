"""Limits how many requests one worker computes at a time. Others wait briefly, or are refused at once."""

import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from kernelglass.core.checkpoints import WATCH, checkpoint
from kernelglass.core.settings import Settings
from kernelglass.errors import OverloadedError

_LIGHT_WORK = 2 * 10**8  # a few milliseconds
_WORK_OF_A_VALUE = 2000  # reading or writing it in Python
_NAP_SECONDS = 0.2  # between the checkpoints of a request that waits
_LIGHT_QUEUE = 1000  # as many as a worker has connections, so light requests are refused only for waiting too long

# Called before a request waits or does heavy work. A server whose thread has others to answer then finds them another.
STEP_ASIDE: ContextVar[Callable[[], None]] = ContextVar("step_aside", default=lambda: None)


class Lane:
    """Lets `width` requests in at a time, while at most `most_waiting` others wait for up to `seconds`."""

    def __init__(self, width: int, most_waiting: int, seconds: float, *, brief: bool = False) -> None:
        self._brief = brief
        self._turns = threading.Lock() if width == 1 else threading.Semaphore(width)
        self._most_waiting, self._seconds = most_waiting, seconds
        self._waiting: list[threading.Event] = []  # in order of arrival; append, remove and slices are atomic

    def __enter__(self) -> None:
        if not self._brief:
            STEP_ASIDE.get()()
        if self._turns.acquire(blocking=False):
            return
        STEP_ASIDE.get()()
        self._waiting.append(place := threading.Event())
        try:
            if len(self._waiting) > self._most_waiting or not self._wait(place):
                raise OverloadedError("The server has more work than it can take. Try again in a moment.")
        finally:
            self._waiting.remove(place)
            for first in self._waiting[:1]:
                first.set()

    def _wait(self, place: threading.Event) -> bool:
        """Only the first in line asks for a turn, or each checkpoint would send a request to the back."""
        give_up_at = time.monotonic() + self._seconds
        while (nap := min(give_up_at - time.monotonic(), _NAP_SECONDS)) > 0:
            checkpoint()
            if self._waiting[0] is not place:
                place.wait(nap)
            elif self._turns.acquire(timeout=nap):
                return True
        return False

    def __exit__(self, *exception: Any) -> None:
        self._turns.release()


class _LightTurn:
    """A turn in the light lane, which a request that turns out slow gives up for one in the heavy lane."""

    def __init__(self, light: Lane, heavy: Lane) -> None:
        self._light, self._heavy, self._watch = light, heavy, WATCH.get()
        self._held: Lane | None = None

    def __enter__(self) -> None:
        self._take(self._light)
        if self._watch:
            self._watch.when_slow = self._move

    def __exit__(self, *exception: Any) -> None:
        if self._watch:
            self._watch.when_slow = None
        if self._held:
            self._held.__exit__()

    def _take(self, lane: Lane) -> None:
        lane.__enter__()
        self._held = lane

    def _move(self) -> None:
        self._held = None
        self._light.__exit__()
        self._take(self._heavy)


Turn = Lane | _LightTurn


class Admission:
    """Light requests have a lane of their own, so that they never queue behind heavy ones.

    They run one at a time: they are mostly Python, and threads that compete for the GIL are a third slower.
    """

    def __init__(self, settings: Settings) -> None:
        self._light = Lane(1, _LIGHT_QUEUE, settings.queue_seconds, brief=True)
        self._heavy = Lane(settings.threads, settings.queue_length, settings.queue_seconds)

    def lane_for(self, work: int, values: int) -> Turn:
        checkpoint()
        is_light = work + values * _WORK_OF_A_VALUE <= _LIGHT_WORK
        return _LightTurn(self._light, self._heavy) if is_light else self._heavy
