"""What one client may take of a worker: time while we wait for it, and memory for its body and its reply."""

import errno
import math
import select
import socket
import threading
import time
from contextlib import suppress
from typing import Any

from gunicorn.http.errors import LimitRequestHeaders

from kernelglass.errors import OverloadedError

PATIENCE_SECONDS = 10.0
_PATIENCE_WHEN_SHORT = 2.0  # for a whole request, while others are being turned away
_SLOWEST_BYTES_A_SECOND = 8192
_SHORTAGE_SECONDS = 1.5  # a refusal is remembered until its sender has tried again
_LOOK_MILLISECONDS = 500
_LONGEST_HEAD = 2**16
_SMALL_BYTES, _KEPT_FOR_SMALL = 2**20, 16 * 2**20
_recv, _send = socket.socket.recv, socket.socket.send


class Room:
    """The bytes in flight in one worker. They count as they arrive, so a body that is only announced takes none."""

    def __init__(self, max_body_bytes: int) -> None:
        self._size = max(2 * max_body_bytes, _KEPT_FOR_SMALL)
        self._used = 0
        self._lock = threading.Lock()
        self.lacked_bytes_at = self.lacked_connections_at = -math.inf

    def grow(self, held: int, more: int, *, regardless: bool = False) -> bool:
        """Add to a holding. One that does not fit is given up whole, so that of many uploads some always finish."""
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
    """A socket that never blocks for long. A call that need not wait costs no more than on a plain one."""

    def __init__(self, accepted: socket.socket, room: Room) -> None:
        super().__init__(accepted.family, accepted.type, accepted.proto, accepted.detach())
        super().setblocking(False)
        self._room, self._held = room, 0
        self.reset()

    def reset(self) -> None:
        """Between requests."""
        if self._held:
            self._room.free(self._held)
        self._held = self._moved = 0
        self._patience, self._waited = PATIENCE_SECONDS, 0.0
        self.body_follows, self._reply_head = False, b""
        self.head_left: float = _LONGEST_HEAD  # infinite once the headers are in

    def hold(self, size: int) -> None:
        """Count part of a body against the worker's room, until the reply is sent."""
        if not self._room.grow(self._held, size):
            self._held = 0
            raise OverloadedError("The server is taking in too many large requests. Try again in a moment.")
        self._held += size

    def setblocking(self, flag: bool) -> None:
        """gunicorn switches modes three times a request. The waiting is ours, so the mode stays."""

    def settimeout(self, value: float | None) -> None:
        """As `setblocking`."""

    def recv(self, size: int, flags: int = 0) -> bytes:
        if self.head_left <= 0:
            raise LimitRequestHeaders(f"more than {_LONGEST_HEAD} bytes")
        while True:
            try:
                data = _recv(self, size, flags)
            except BlockingIOError:
                self._wait(select.POLLIN)
            else:
                self._moved += len(data)
                self.head_left -= len(data)
                return data

    def sendall(self, data: Any, flags: int = 0) -> None:
        # A reply's head waits for its body. If we died between the two, a proxy could no longer retry the request.
        if self.body_follows:
            self.body_follows, self._reply_head = False, data
            return
        if self._reply_head:
            data, self._reply_head = self._reply_head + data, b""
        try:
            sent = _send(self, data, flags)
        except BlockingIOError:
            sent = 0
        if sent < len(data):
            self._send_slowly(memoryview(data)[sent:], flags)

    def linger(self) -> None:
        """Close once the client has stopped sending. Closing on unread bytes would reset it before it saw our reply."""
        gave_up = self._patience <= 0
        self.reset()
        self._patience = _PATIENCE_WHEN_SHORT
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self, suppress(OSError):
            self.shutdown(socket.SHUT_WR)
            while not gave_up and time.monotonic() < deadline:
                self.head_left = math.inf
                if not self.recv(2**16):
                    break

    def _send_slowly(self, rest: memoryview, flags: int) -> None:
        self._room.grow(self._held, len(rest), regardless=True)
        self._held += len(rest)
        while rest:
            self._wait(select.POLLOUT)
            with suppress(BlockingIOError):
                sent = _send(self, rest, flags)
                self._moved += sent
                rest = rest[sent:]

    def _wait(self, event: int) -> None:
        """Waiting uses patience up and progress earns it back, so a trickle ends as a stall does."""
        start, room = time.monotonic(), self._room
        self._patience = min(self._patience + self._moved / _SLOWEST_BYTES_A_SECOND, PATIENCE_SECONDS)
        self._moved = 0
        lacked_at = max(room.lacked_connections_at, room.lacked_bytes_at if self._held else -math.inf)
        if self._patience <= 0 or (self._waited > _PATIENCE_WHEN_SHORT and start - lacked_at < _SHORTAGE_SECONDS):
            self._patience = 0
            raise OSError(errno.ECONNRESET, "The client is too slow")  # which gunicorn does not log as a fault
        waiting = select.poll()
        waiting.register(self, event)
        waiting.poll(_LOOK_MILLISECONDS)
        waited = min(time.monotonic() - start, _LOOK_MILLISECONDS / 1000)  # any more was our own delay
        self._patience -= waited
        self._waited += waited
