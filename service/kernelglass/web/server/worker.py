"""gunicorn's threaded worker, changed so that no client holds up another, as docs/operations.md promises.

gunicorn documents none of what is overridden or read here. tests/web/test_gunicorn.py fails when any of it changes.
"""

import errno
import math
import resource
import time
from contextlib import suppress
from functools import partial
from typing import Any

from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

from kernelglass.service.budgets.memory_budget import CLAIM
from kernelglass.web.bodies import RESERVE_KEY
from kernelglass.web.monitoring.observer import AFTER_REPLY_KEY
from kernelglass.web.posts import GONE_KEY
from kernelglass.web.server.connection import Capacity, Connection
from kernelglass.web.server.rota import Rota
from kernelglass.web.server.shortcuts import RememberingRequest, take_shortcuts

_MOST_CONNECTIONS = 1000
_DESCRIPTORS = 16_384


def _claim_connections() -> int:
    """Raise the limit on open files, which is often 1,024 or 256, and say how many connections a worker may have."""
    soft, hard = (math.inf if n == resource.RLIM_INFINITY else n for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if soft < (wanted := int(min(hard, _DESCRIPTORS))):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
            soft = wanted
    return int(min(_MOST_CONNECTIONS, soft / 2))  # the other half is for models


class _Body:
    """A request's body that knows how much of it is unread, and raises OSError if its chunks are malformed."""

    def __init__(self, environ: dict[str, Any]) -> None:
        self._read = environ["wsgi.input"].read
        self._chunked = "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower()
        self.unread = math.inf if self._chunked else int(environ.get("CONTENT_LENGTH", 0))

    def read(self, size: int) -> bytes:
        try:
            data = self._read(size)
        except ParseException as error:
            raise OSError(str(error)) from error
        self.unread = 0 if self._chunked and not data else self.unread - len(data)
        return data


class ConnectionWorker(ThreadWorker):
    """Busy connections are in a `Rota`, where a slow client holds up no other. Idle ones are in gunicorn's poller."""

    def init_process(self) -> None:
        self._capacity: Capacity = self.app.capacity
        self.worker_connections = _claim_connections()
        self.max_keepalived = self.worker_connections * 9 // 10
        super().init_process()

    def get_thread_pool(self) -> Rota:
        return Rota(self.worker_connections)

    def load_wsgi(self) -> None:
        take_shortcuts(self.cfg)
        application, memory = self.app.wsgi(), self._capacity.memory

        def answer(environ: dict[str, Any], start_response: Any) -> Any:
            connection: Connection = environ["gunicorn.socket"]
            connection.header_bytes_left = math.inf
            environ[RESERVE_KEY] = connection.reserve
            environ[GONE_KEY] = connection.client_has_gone
            body = environ["wsgi.input"] = _Body(environ)
            environ[AFTER_REPLY_KEY] = connection.after_reply.append
            CLAIM.set(partial(memory.claim, connection))
            try:
                reply = application(environ, start_response)
            finally:
                if memory.keep_for_reply(connection, start_response.__self__.response_length or 0):
                    connection.after_reply.append(lambda whole: memory.release(connection))
            if body.unread:  # The next request would lie behind the rest of this body, so take no more.
                start_response.__self__.force_close()
            connection.delay_next_write = True
            return reply

        self.wsgi = answer

    def accept(self, listener: Any) -> None:
        try:
            super().accept(listener)
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                raise
            self._free_connections()
            time.sleep(0.05)  # the listener stays readable, and the loop would spin

    def set_accept_enabled(self, enabled: bool) -> None:
        """A stopping worker closes its listener. While any process has it open, connections queue unanswered."""
        super().set_accept_enabled(enabled)
        while not (enabled or self.alive) and self.sockets:
            listener, before = self.sockets.pop(), -1
            while before < self.nr_conns < self.worker_connections:  # those already in the queue would be reset
                before = self.nr_conns
                self.accept(listener)
            listener.close()

    def murder_keepalived(self, force: bool = False) -> None:
        """gunicorn calls this at least once a second, to close the connections that have been idle too long."""
        if self.nr_conns >= self.worker_connections:
            self._free_connections()
        super().murder_keepalived(force)

    def enqueue_req(self, conn: Any) -> None:
        if not conn.initialized:
            conn.sock = Connection(conn.sock, self._capacity)
            conn.init()
            conn.parser.mesg_class = RememberingRequest
        super().enqueue_req(conn)

    def handle(self, conn: Any) -> bool:
        """Answer the request that has begun to arrive. False closes the connection."""
        connection = conn.sock
        while True:
            try:
                kept_alive = super().handle(conn)
                kept_alive = connection.flush() and kept_alive
            finally:
                while connection.after_reply:
                    connection.after_reply.pop()(connection.sent_whole)
            if not kept_alive:
                conn.parser = None  # frees what it has buffered
                # gunicorn would do this in its main loop, where one silent client stops accepting and the heartbeat.
                connection.drain_and_close()
                return False
            connection.reset()
            # A pipelined request may be in the parser's buffer already, where no poll sees it.
            if not conn.parser.unreader.buf.getvalue():
                return True

    def _keepalive_after(self, conn: Any, keepalive: bool) -> bool:
        return keepalive  # gunicorn would look for the rest of the body, but a request that leaves any is the last.

    def _free_connections(self) -> None:
        """Have the slow connections cut off, and the longest idle tenth closed if idle for a second or more."""
        now = self._capacity.lacked_connections_at = time.monotonic()
        for conn in list(self.keepalived_conns)[: self.worker_connections // 10 + 1]:
            if conn.timeout - self.cfg.keepalive < now - 1:
                conn.timeout = now
