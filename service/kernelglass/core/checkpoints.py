"""Where long work can be stopped or paused. Loops call `checkpoint`, which does nothing outside a request."""

from collections.abc import Callable, Iterable, Iterator
from math import inf
from time import monotonic, thread_time
from typing import TypeVar

from kernelglass.core.context import CONTEXT, Connection
from kernelglass.errors import DeadlineExceededError, KernelglassError

_CHECK_SECONDS = 0.01  # between two checks, each of which takes system calls
_SLOW_SECONDS = 0.08  # of the processor's time, so that a busy machine makes no request slow

Item = TypeVar("Item")


class ClientGoneError(KernelglassError):
    """Nobody is left to take the reply."""

    code = "client_gone"


class Watch:
    """Over one request. Its time runs from its first checkpoint, so a slow upload does not count."""

    when_slow: Callable[[], object] | None = None  # called once, if the request turns out slow
    _next_check = 0.0
    _began: float | None = None
    _cpu_seconds = 0.0
    _cpu_at_last_check = inf

    def __init__(self, seconds: float, connection: Connection) -> None:
        self._seconds, self._connection = seconds, connection

    def check(self) -> None:
        now = monotonic()
        if now < self._next_check:
            return
        if self._began is None:
            self._began = now
        else:
            self._stop_if_due(now - self._began)
            self._share_thread()
            now = monotonic()
        self._next_check = now + _CHECK_SECONDS

    def seconds_left(self) -> float:
        return self._seconds - (0 if self._began is None else monotonic() - self._began)

    def _stop_if_due(self, elapsed: float) -> None:
        if self._connection.client_has_gone():
            raise ClientGoneError("The client closed its connection, so the request was stopped.")
        if elapsed >= self._seconds:
            raise DeadlineExceededError(
                f"The request was stopped at the server's deadline of {self._seconds} seconds. Send fewer or shorter "
                "rows at a time, ask for less, or raise KERNELGLASS_DEADLINE_SECONDS."
            )

    def _share_thread(self) -> None:
        """Let other requests run. What they compute meanwhile in this thread does not make this one slow."""
        self._cpu_seconds += max(thread_time() - self._cpu_at_last_check, 0)
        if self.when_slow and self._cpu_seconds >= _SLOW_SECONDS:
            when_slow, self.when_slow = self.when_slow, None
            when_slow()
        self._connection.yield_thread()
        self._cpu_at_last_check = thread_time() if self.when_slow else inf


def checkpoint() -> None:
    """May wait or raise, so call it only where nothing that requests share is half changed."""
    watch = CONTEXT.get().watch
    if watch is not None:
        watch.check()


def seconds_allowed() -> float:
    """For a call that takes a time-out and has no checkpoints. After so long, the next checkpoint raises."""
    watch = CONTEXT.get().watch
    return inf if watch is None else max(watch.seconds_left(), 0) + 2 * _CHECK_SECONDS


def checked(items: Iterable[Item]) -> Iterable[Item]:
    """The items, with a checkpoint before each."""
    watch = CONTEXT.get().watch
    return items if watch is None else _checking(items, watch)


def _checking(items: Iterable[Item], watch: Watch) -> Iterator[Item]:
    for item in items:
        watch.check()
        yield item
