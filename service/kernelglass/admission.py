"""Limits how many requests one worker computes at a time. Others wait briefly, or are refused at once."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from kernelglass.errors import OverloadedError
from kernelglass.settings import Settings

_LIGHT_WORK = 2 * 10**8  # a few milliseconds
_WORK_OF_A_VALUE = 2000  # reading or writing it in Python
_LIGHT_QUEUE = 1000  # as many as a worker has connections, so light requests are refused only for waiting too long

# Called before a request waits or does heavy work. A server whose thread has others to answer then finds them another.
STEP_ASIDE: ContextVar[Callable[[], None]] = ContextVar("step_aside", default=lambda: None)


class Lane:
    """Lets `width` requests in at a time, while at most `most_waiting` others wait for up to `seconds`."""

    def __init__(self, width: int, most_waiting: int, seconds: float, *, brief: bool = False) -> None:
        self._brief = brief
        self._turns = threading.Lock() if width == 1 else threading.Semaphore(width)
        self._most_waiting, self._seconds = most_waiting, min(seconds, threading.TIMEOUT_MAX)
        self._waiting: list[None] = []  # only its length counts: append and pop are atomic, += is not

    def __enter__(self) -> None:
        if not self._brief:
            STEP_ASIDE.get()()
        if self._turns.acquire(blocking=False):
            return
        STEP_ASIDE.get()()
        self._waiting.append(None)
        try:
            if len(self._waiting) > self._most_waiting or not self._turns.acquire(timeout=self._seconds):
                raise OverloadedError("The server has more work than it can take. Try again in a moment.")
        finally:
            self._waiting.pop()

    def __exit__(self, *exception: Any) -> None:
        self._turns.release()


class Admission:
    """Light requests have a lane of their own, so that they never queue behind heavy ones.

    They run one at a time: they are mostly Python, and threads that compete for the GIL are a third slower.
    """

    def __init__(self, settings: Settings) -> None:
        self._light = Lane(1, _LIGHT_QUEUE, settings.queue_seconds, brief=True)
        self._heavy = Lane(settings.threads, settings.queue_length, settings.queue_seconds)

    def lane_for(self, work: int, values: int) -> Lane:
        return self._light if work + values * _WORK_OF_A_VALUE <= _LIGHT_WORK else self._heavy
