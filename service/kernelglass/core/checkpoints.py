"""Where long work can be stopped. Loops call `checkpoint`, which does nothing unless a server has set a `WATCH`."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from math import inf
from time import monotonic, thread_time
from typing import TypeVar

from kernelglass.errors import DeadlineExceededError, KernelglassError

_LOOK_SECONDS = 0.05  # between two looks at the client, each of which takes a system call
_SLOW_SECONDS = 0.05  # of the processor's time, so that a busy machine makes no request slow

Item = TypeVar("Item")


class ClientGoneError(KernelglassError):
    """Nobody is left to take the reply."""

    code = "client_gone"


class Watch:
    """Over one request. Its time runs from its first checkpoint, so a slow upload does not count."""

    when_slow: Callable[[], None] | None = None  # called once, if the request turns out slow
    _next_look = 0.0
    _began: float | None = None
    _slow_at: float | None = None

    def __init__(self, seconds: float, client_has_gone: Callable[[], bool] | None = None) -> None:
        self._seconds, self._client_has_gone = seconds, client_has_gone

    def check(self) -> None:
        if (now := monotonic()) < self._next_look:
            return
        if self._began is None:
            self._began = now
        else:
            self._look(now - self._began)
        self._next_look = now + _LOOK_SECONDS

    def seconds_left(self) -> float:
        return self._seconds - (0 if self._began is None else monotonic() - self._began)

    def _look(self, elapsed: float) -> None:
        if self._client_has_gone and self._client_has_gone():
            raise ClientGoneError("The client closed its connection, so the request was stopped.")
        if elapsed >= self._seconds:
            raise DeadlineExceededError(
                f"The request was stopped at the server's deadline of {self._seconds} seconds. Send fewer or shorter "
                "rows at a time, ask for less, or raise KERNELGLASS_DEADLINE_SECONDS."
            )
        if self.when_slow is None:
            return
        if self._slow_at is None:
            self._slow_at = thread_time() + _SLOW_SECONDS
        elif thread_time() >= self._slow_at:
            act, self.when_slow = self.when_slow, None
            act()


WATCH: ContextVar[Watch | None] = ContextVar("watch", default=None)


def checkpoint() -> None:
    """May wait or raise, so call it only where nothing that requests share is half changed."""
    if (watch := WATCH.get()) is not None:
        watch.check()


def seconds_allowed() -> float:
    """For a call that takes a time-out and has no checkpoints. After so long, the next checkpoint raises."""
    watch = WATCH.get()
    return inf if watch is None else max(watch.seconds_left(), 0) + 2 * _LOOK_SECONDS


def checked(items: Iterable[Item]) -> Iterable[Item]:
    """The items, with a checkpoint before each."""
    watch = WATCH.get()
    return items if watch is None else _checking(items, watch)


def _checking(items: Iterable[Item], watch: Watch) -> Iterator[Item]:
    for item in items:
        watch.check()
        yield item
