"""Limits how many heavy requests one worker computes at a time. Others wait briefly, or are refused at once."""

import threading
import time
from collections.abc import Callable, Hashable
from functools import partial
from typing import TypeVar

from kernelglass.core.checkpoints import checkpoint
from kernelglass.core.context import CONTEXT
from kernelglass.core.settings import Settings
from kernelglass.errors import OverloadedError

_LIGHT_WORK = 2 * 10**8  # a few milliseconds
_WORK_OF_A_VALUE = 2000  # reading or writing it in Python
_POLL_SECONDS = 0.2  # between the checkpoints of a request that waits

Result = TypeVar("Result")


def is_heavy(work: int, values: int) -> bool:
    return work + values * _WORK_OF_A_VALUE > _LIGHT_WORK


class Lane:
    """Lets `width` requests in at a time, while at most `most_waiting` others wait for up to `seconds`."""

    def __init__(self, width: int, most_waiting: int, seconds: float) -> None:
        self._slots = threading.Semaphore(width)
        self._most_waiting, self._seconds = most_waiting, seconds
        self._waiting: list[threading.Event] = []  # in order of arrival; append, remove and slices are atomic

    def enter(self) -> None:
        if not self._waiting and self._slots.acquire(blocking=False):
            return
        place = threading.Event()
        self._waiting.append(place)
        try:
            if len(self._waiting) > self._most_waiting or not self._wait(place):
                raise OverloadedError("The server has more work than it can take. Try again in a moment.")
        finally:
            self._waiting.remove(place)
            for first in self._waiting[:1]:
                first.set()

    def _wait(self, place: threading.Event) -> bool:
        """Only the first in line asks for a slot, or each checkpoint would send a request to the back."""
        give_up_at = time.monotonic() + self._seconds
        while time.monotonic() < give_up_at:
            checkpoint()
            if self._waiting[0] is not place:
                place.wait(_POLL_SECONDS)
            elif self._slots.acquire(timeout=_POLL_SECONDS):
                return True
        return False

    def leave(self) -> None:
        self._slots.release()


class Admission:
    """Heavy requests queue for a slot and compute in threads. Light ones go past them, in the server's own thread."""

    def __init__(self, settings: Settings) -> None:
        self._heavy = Lane(settings.threads, settings.queue_length, settings.queue_seconds)
        self._warm: set[Hashable] = set()

    def run(self, compute: Callable[[], Result], *, heavy: bool, kind: Hashable) -> Result:
        """The first request of a `kind` may have to import or compile code, so even a light one gets a thread."""
        checkpoint()
        connection = CONTEXT.get().connection
        if heavy:
            return connection.run_in_thread(partial(self._run_heavy, compute))
        if kind in self._warm:
            return self._run_light(compute)
        result = connection.run_in_thread(partial(self._run_light, compute))
        self._warm.add(kind)
        return result

    def _run_heavy(self, compute: Callable[[], Result]) -> Result:
        self._heavy.enter()
        try:
            return compute()
        finally:
            self._heavy.leave()

    def _run_light(self, compute: Callable[[], Result]) -> Result:
        """One that turns out slow must take a slot among the heavy ones before it goes on."""
        context = CONTEXT.get()
        if context.watch is None:
            return compute()
        has_slot = False

        def take_slot() -> None:
            nonlocal has_slot
            self._heavy.enter()
            has_slot = True

        context.watch.when_slow = partial(context.connection.run_in_thread, take_slot)
        try:
            return compute()
        finally:
            context.watch.when_slow = None
            if has_slot:
                self._heavy.leave()
