"""The socket through which gunicorn talks to one client. With a plain one it would wait on a slow client for ever."""

import errno
import math
import select
import socket
import time
from contextlib import suppress
from typing import Any

import gevent
from gevent.socket import wait
from werkzeug.exceptions import RequestHeaderFieldsTooLarge, RequestURITooLarge

from kernelglass.errors import OverloadedError
from kernelglass.service.budgets.body_budget import SMALL_BYTES
from kernelglass.web.server.capacity import Capacity

_SLOWEST_BYTES_A_SECOND = 8192
_SHARE_IN_SHORTAGE = 0.2  # of the time for a stall: what a whole request may take while others are turned away
_SHORTAGE_SECONDS = 1.5  # how long a shortage lasts after a refusal: until the refused client has tried again
_POLL_SECONDS = 0.5
_MOST_HEAD_BYTES = 2**16
_EVERY_REPLY_BEGINS = b"HTTP/1."
_PEER_CLOSED = getattr(select, "POLLRDHUP", select.POLLHUP)  # the latter means the same on macOS
_LOOP_READ, _LOOP_WRITE = 1, 2


class ClientSocket(socket.socket):
    """It never blocks the event loop, and it cuts off a client that stalls or trickles."""

    def __init__(self, descriptor: int, capacity: Capacity) -> None:
        super().__init__(fileno=descriptor)
        super().setblocking(False)
        self._capacity = capacity
        loop = gevent.get_hub().loop
        self._watchers = {
            select.POLLIN: loop.io(descriptor, _LOOP_READ),
            select.POLLOUT: loop.io(descriptor, _LOOP_WRITE),
        }
        self._held_bytes = 0
        self._is_cut_off = False
        self.in_thread = False  # whether its request is being handled outside the event loop
        self.reset()

    def reset(self) -> None:
        """Give back what the last request held, and start the next one's limits afresh."""
        if self._held_bytes:
            self._hold(0)
        self.idle_since = time.monotonic()  # infinite once a request has begun to arrive
        self.sent_whole = False
        self._head: bytes | None = b""  # None once gunicorn has parsed it
        self._patience: float = self._capacity.stall_seconds
        self._waited, self._bytes_moved = 0.0, 0
        self._delays_next_write, self._delayed = False, b""
        self._sent_ahead, self._next_probe = 0, 0.0
        self._reply_is_large = False

    def begin_body(self) -> None:
        self.idle_since, self._head = math.inf, None

    def begin_reply(self) -> None:
        """Its headers go out with its body. If we died between the two, a proxy could no longer retry."""
        self._delays_next_write = True

    def end_reply(self) -> None:
        """Send the headers of a reply that had no body."""
        if self._delayed:
            with suppress(OSError):
                self.sendall(b"")

    def reserve_body(self, size: int) -> None:
        if not self._capacity.bodies.grow(self._held_bytes, size):
            self._held_bytes = 0
            raise OverloadedError("The server is taking in too many large requests. Try again in a moment.")
        self._held_bytes += size

    def client_has_gone(self) -> bool:
        """A client that has closed looks like one that has only finished sending, until it is sent something.

        So it is sent a byte of its reply ahead of time. One that has closed answers with a reset.
        """
        if not self._poll(_PEER_CLOSED, 0):
            return False
        try:
            if time.monotonic() >= self._next_probe:
                self._sent_ahead += self.send(_EVERY_REPLY_BEGINS[self._sent_ahead :][:1])
                self._next_probe = time.monotonic() + 2**self._sent_ahead / 4  # ever more rarely: the bytes are few
            return bool(self.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR))
        except BlockingIOError:
            return False
        except OSError:
            return True

    def drop_if_silent(self) -> None:
        if not self._poll(select.POLLIN, 0):
            self._is_cut_off = True
            with suppress(OSError):
                self.shutdown(socket.SHUT_RD)  # which ends the wait for its next request

    def setblocking(self, flag: bool) -> None:
        """Ignored: the socket must stay non-blocking, so that all waiting goes through `_wait`."""

    def settimeout(self, value: float | None) -> None:
        """Ignored, like `setblocking`."""

    def recv(self, size: int, flags: int = 0) -> bytes:
        if self._head is not None and len(self._head) >= _MOST_HEAD_BYTES:
            raise RequestHeaderFieldsTooLarge() if b"\n" in self._head else RequestURITooLarge()
        data = self._receive(size, flags)
        self.idle_since = math.inf
        if self._head is not None:
            self._head += data
        return data

    def sendall(self, data: Any, flags: int = 0) -> None:
        if self._sent_ahead:
            data, self._sent_ahead = data[self._sent_ahead :], 0
        if self._delays_next_write:
            self._delays_next_write, self._delayed = False, data
            return
        headers, self._delayed = self._delayed, b""
        self.sent_whole = False
        self._reply_is_large = len(data) > SMALL_BYTES
        self._send(headers + data[:SMALL_BYTES], flags)
        if self._reply_is_large:  # which is not worth a copy
            self._send(memoryview(data)[SMALL_BYTES:], flags)
        self.sent_whole = True

    def close(self) -> None:
        """Close once the client has stopped sending. Closing on unread bytes would reset it before it saw our reply."""
        if self.fileno() < 0:
            return
        self.reset()
        self.idle_since = math.inf
        self._patience *= _SHARE_IN_SHORTAGE
        give_up_at = time.monotonic() + self._capacity.stall_seconds
        try:
            with suppress(OSError):
                self.shutdown(socket.SHUT_WR)
                while time.monotonic() < give_up_at and self._receive(2**18):
                    pass
        finally:
            for watcher in self._watchers.values():
                watcher.close()
            super().close()

    def _receive(self, size: int, flags: int = 0) -> bytes:
        # Waiting first gives the other connections their turn, however fast this client sends.
        while True:
            self._wait(select.POLLIN)
            try:
                data = super().recv(size, flags)
            except BlockingIOError:
                continue
            self._bytes_moved += len(data)
            return data

    def _send(self, data: Any, flags: int) -> None:
        sent = self._send_some(data, flags)
        if sent == len(data):
            return
        rest = memoryview(data)[sent:]
        self._hold(0 if self._reply_is_large else len(rest))  # The body is gone, and a large reply counts as memory.
        while rest:
            self._wait(select.POLLOUT)
            sent = self._send_some(rest, flags)
            self._bytes_moved += sent
            rest = rest[sent:]

    def _send_some(self, data: Any, flags: int) -> int:
        try:
            return self.send(data, flags)
        except BlockingIOError:
            return 0

    def _hold(self, size: int) -> None:
        self._capacity.bodies.replace(self._held_bytes, size)
        self._held_bytes = size

    def _wait(self, event: int) -> None:
        """Waiting uses up seconds of patience and each byte moved earns some back, so a trickle is cut off too."""
        if self.idle_since < math.inf and not self._is_cut_off:
            self._wait_in_loop(event, None)  # gunicorn's `keepalive` ends this wait
            return
        earned = self._bytes_moved / _SLOWEST_BYTES_A_SECOND
        self._patience = min(self._patience + earned, self._capacity.stall_seconds)
        self._bytes_moved = 0
        if self._is_cut_off or self._patience <= 0 or self._keeps_others_out():
            self._is_cut_off = True
            raise OSError(errno.ECONNRESET, "The client is too slow")  # which gunicorn does not log as a fault
        if self._poll(event, 0):  # Then any delay is ours, and is not held against the client.
            if not self.in_thread:
                self._wait_in_loop(event, _POLL_SECONDS)
            return
        began = time.monotonic()
        if self.in_thread:
            self._poll(event, _POLL_SECONDS)
        else:
            self._wait_in_loop(event, _POLL_SECONDS)
        waited = min(time.monotonic() - began, _POLL_SECONDS)
        self._patience -= waited
        self._waited += waited

    def _keeps_others_out(self) -> bool:
        capacity = self._capacity
        if self._waited <= capacity.stall_seconds * _SHARE_IN_SHORTAGE:
            return False
        lacked_at = max(
            capacity.lacked_connections_at,
            capacity.bodies.lacked_at if self._held_bytes else -math.inf,
            capacity.memory.lacked_at if self._reply_is_large and self._waited > capacity.stall_seconds else -math.inf,
        )
        return time.monotonic() - lacked_at < _SHORTAGE_SECONDS

    def _wait_in_loop(self, event: int, seconds: float | None) -> None:
        try:
            wait(self._watchers[event], seconds)
        except TimeoutError:
            return

    def _poll(self, event: int, seconds: float) -> bool:
        waiting = select.poll()
        waiting.register(self, event)
        return bool(waiting.poll(seconds * 1000))
