"""gunicorn's threaded worker, changed so that a busy connection keeps its thread and no client holds up another."""

import errno
import math
import resource
import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from gunicorn.http.errors import ParseException
from gunicorn.workers.gthread import ThreadWorker

from kernelglass.web.bodies import RESERVE_KEY
from kernelglass.web.server.connection import Connection, Room
from kernelglass.web.server.turns import Turn

_LINGER_MILLISECONDS = 200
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
    """Handing a connection to the poller and back after every request costs more than a small prediction does.

    There is a thread for every connection that is in use, so a slow client holds up no other. Idle ones hold none.
    """

    def init_process(self) -> None:
        self._room: Room = self.app.room
        self._turn = Turn()
        self.worker_connections = _claim_connections()
        self.max_keepalived = self.worker_connections * 9 // 10
        super().init_process()

    def get_thread_pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self.worker_connections)

    def load_wsgi(self) -> None:
        super().load_wsgi()
        application = self.app.wsgi()

        def answer(environ: dict[str, Any], start_response: Any) -> Any:
            environ["gunicorn.socket"].head_left = math.inf
            environ[RESERVE_KEY] = environ["gunicorn.socket"].hold
            body = environ["wsgi.input"] = _Body(environ)
            reply = application(environ, start_response)
            # What is left of a body, counted or in chunks, lies before the next request. Say that there will be none.
            if body.unread:
                start_response.__self__.force_close()
            response = start_response.__self__
            has_body = environ["REQUEST_METHOD"] != "HEAD" and response.status_code not in (204, 304)
            environ["gunicorn.socket"].body_follows = has_body and bool(response.response_length)
            return reply

        self.wsgi = answer

    def accept(self, listener: Any) -> None:
        try:
            super().accept(listener)
        except OSError as error:
            if error.errno not in (errno.EMFILE, errno.ENFILE):
                raise
            self._make_room()
            time.sleep(0.05)  # the listener stays readable, and the loop would spin

    def murder_keepalived(self, force: bool = False) -> None:
        if self.nr_conns >= self.worker_connections:
            self._make_room()
        super().murder_keepalived(force)

    def handle(self, conn: Any) -> bool:
        if not conn.initialized:
            conn.sock = Connection(conn.sock, self._room)
            conn.init()
        connection, ahead, waiting = conn.sock, conn.parser.unreader, select.poll()
        waiting.register(connection, select.POLLIN)
        while ahead.buf.getvalue() or waiting.poll(_LINGER_MILLISECONDS):  # a pipelined request is read already
            with self._turn:
                kept_alive = super().handle(conn)
            if not kept_alive:
                # gunicorn would linger in its main loop, where each silent client stops accepting and the heartbeat.
                conn.parser = ahead = None
                connection.linger()
                return False
            connection.reset()
            if not self.alive:
                break
        return True

    def _make_room(self) -> None:
        """Have the slow connections cut off, and the longest idle ones closed."""
        now = self._room.lacked_connections_at = time.monotonic()
        for conn in list(self.keepalived_conns)[: self.worker_connections // 10 + 1]:
            if conn.timeout - self.cfg.keepalive < now - 1:
                conn.timeout = now
