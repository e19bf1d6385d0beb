"""What one client may take of a worker: time while we wait for it, and memory for its body and its reply."""

import errno
import math
import select
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gunicorn.http.errors import LimitRequestHeaders

from kernelglass.errors import OverloadedError
from kernelglass.service.budgets.admission import STEP_ASIDE
from kernelglass.service.budgets.memory_budget import MemoryBudget

_PATIENCE_SECONDS = 10.0
_PATIENCE_IN_SHORTAGE = 2.0  # for a whole request, while others are being turned away
_SLOWEST_BYTES_A_SECOND = 8192
_SHORTAGE_SECONDS = 1.5  # how long a shortage lasts after a refusal: until the refused client has tried again
_POLL_MILLISECONDS = 500
_MOST_HEADER_BYTES = 2**16
_EVERY_REPLY_BEGINS = b"HTTP/1."
_SMALL_BYTES, _KEPT_FOR_SMALL = 2**20, 16 * 2**20
_SHARED_MEMORY = 128 * 2**20


class Capacity:
    """One worker's room for bodies as sent and small replies, its `memory` for the rest, and when it last ran out."""

    def __init__(self, max_body_bytes: int, max_reply_bytes: int = 0, queue_seconds: float = 0) -> None:
        self.memory = MemoryBudget(max(max_reply_bytes, _SHARED_MEMORY), queue_seconds)
        self._size = max(2 * max_body_bytes, _KEPT_FOR_SMALL)
        self._used = 0
        self._lock = threading.Lock()
        self.lacked_bytes_at = self.lacked_connections_at = -math.inf

    def grow(self, held: int, more: int, *, regardless: bool = False) -> bool:
        """Add `more` to a request's `held` bytes. If they do not fit it loses all, so that some uploads finish."""
        with self._lock:
            fits = self._used + more <= self._size + (_KEPT_FOR_SMALL if held + more <= _SMALL_BYTES else 0)
            if not fits:
                self.lacked_bytes_at = time.monotonic()
            self._used += more if fits or regardless else -held
            return fits

    def free(self, held: int) -> None:
        with self._lock:
            self._used -= held


class Connection(socket.socket):
    """A socket that cuts off a slow client. gunicorn itself would wait on one for ever."""

    def __init__(self, accepted: socket.socket, capacity: Capacity) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self._capacity, self._held = capacity, 0
        self.from_proxy: bool | None = None  # not known until the first request
        self.after_reply: list[Callable[[bool], None]] = []  # each is told whether the reply went out whole
        self.reset()

    def reset(self) -> None:
        """Give back what the last request held, and start the next one's limits afresh."""
        if self._held:
            self._capacity.free(self._held)
        self._held = self._moved = 0
        self.sent_whole = self._reply_is_large = False
        self._patience, self._waited = _PATIENCE_SECONDS, 0.0
        self.delay_next_write, self._delayed = False, b""
        self._sent_ahead, self._next_probe = 0, 0.0
        self.header_bytes_left: float = _MOST_HEADER_BYTES  # infinite once the headers are in

    def reserve(self, size: int) -> None:
        """Count bytes of a body that have arrived against the worker's budget, until the reply is sent."""
        if not self._capacity.grow(self._held, size):
            self._held = 0
            raise OverloadedError("The server is taking in too many large requests. Try again in a moment.")
        self._held += size

    def client_has_gone(self) -> bool:
        """A client that has closed looks like one that has only finished sending, until it is sent something.

        So it is sent a byte of its reply ahead of time. One that has closed answers with a reset.
        """
        try:
            if super().recv(1, socket.MSG_PEEK):
                return False
            if (now := time.monotonic()) >= self._next_probe:
                self._sent_ahead += self.send(_EVERY_REPLY_BEGINS[self._sent_ahead :][:1])
                self._next_probe = now + 2**self._sent_ahead / 4  # ever more rarely, since there are few such bytes
            return bool(self.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
        except BlockingIOError:
            return False
        except OSError:
            return True

    def setblocking(self, flag: bool) -> None:
        """Ignored: the socket must stay non-blocking, so that all waiting goes through `_wait`."""

    def settimeout(self, value: float | None) -> None:
        """Ignored, like `setblocking`."""

    def recv(self, size: int, flags: int = 0) -> bytes:
        if self.header_bytes_left <= 0:
            raise LimitRequestHeaders(f"more than {_MOST_HEADER_BYTES} bytes")
        while True:
            try:
                data = super().recv(size, flags)
            except BlockingIOError:
                self._wait(select.POLLIN)
            else:
                self._moved += len(data)
                self.header_bytes_left -= len(data)
                return data

    def sendall(self, data: Any, flags: int = 0) -> None:
        if self._sent_ahead:
            data, self._sent_ahead = data[self._sent_ahead :], 0
        # A reply's headers go out with its body. If we died between the two, a proxy could no longer retry.
        if self.delay_next_write:
            self.delay_next_write, self._delayed = False, data
            return
        head, self._delayed, self.sent_whole = self._delayed, b"", False
        if len(data) > _SMALL_BYTES:  # which is not worth a copy
            self._reply_is_large = True
            self._send(head + data[:_SMALL_BYTES], flags)
            self._send(memoryview(data)[_SMALL_BYTES:], flags)
        else:
            self._send(head + data, flags)
        self.sent_whole = True

    def _send(self, data: Any, flags: int) -> None:
        try:
            sent = self.send(data, flags)
        except BlockingIOError:
            sent = 0
        if sent < len(data):
            self._send_slowly(memoryview(data)[sent:], flags)

    def flush(self) -> bool:
        """Send the headers of a reply that had no body. False if the client has gone."""
        try:
            if self._delayed:
                self.sendall(b"")
        except OSError:
            return False
        return True

    def drain_and_close(self) -> None:
        """Close once the client has stopped sending. Closing on unread bytes would reset it before it saw our reply."""
        gave_up = self._patience <= 0
        self.reset()
        self._patience = _PATIENCE_IN_SHORTAGE
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with self, suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            while not gave_up and time.monotonic() < deadline:
                self.header_bytes_left = math.inf
                if not self.recv(2**16):
                    break

    def _send_slowly(self, rest: memoryview, flags: int) -> None:
        self._capacity.free(self._held)  # The body is gone by now, and a large reply counts in `memory`.
        self._held = 0 if self._reply_is_large else len(rest)
        self._capacity.grow(0, self._held, regardless=True)
        while rest:
            self._wait(select.POLLOUT)
            with suppress(BlockingIOError):
                sent = self.send(rest, flags)
                self._moved += sent
                rest = rest[sent:]

    def _wait(self, event: int) -> None:
        """Waiting uses up seconds of patience and each byte moved earns some back, so a trickle is cut off too."""
        start, capacity = time.monotonic(), self._capacity
        self._patience = min(self._patience + self._moved / _SLOWEST_BYTES_A_SECOND, _PATIENCE_SECONDS)
        self._moved = 0
        lacked_at = max(capacity.lacked_connections_at, capacity.lacked_bytes_at if self._held else -math.inf)
        if self._reply_is_large and self._waited > _PATIENCE_SECONDS:
            lacked_at = max(lacked_at, capacity.memory.lacked_at)
        if self._patience <= 0 or (self._waited > _PATIENCE_IN_SHORTAGE and start - lacked_at < _SHORTAGE_SECONDS):
            self._patience = 0
            raise OSError(errno.ECONNRESET, "The client is too slow")  # which gunicorn does not log as a fault
        STEP_ASIDE.get()()
        waiting = select.poll()
        waiting.register(self, event)
        waiting.poll(_POLL_MILLISECONDS)
        waited = min(time.monotonic() - start, _POLL_MILLISECONDS / 1000)  # any more was our own delay
        self._patience -= waited
        self._waited += waited
