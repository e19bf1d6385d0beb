"""gunicorn's gevent worker, with the loop that accepts connections replaced.

The stock loop hands gunicorn plain sockets, which wait on a stalled client for ever. It also stops accepting when idle
connections fill it, resets the queued ones when it stops, and then waits for the idle ones to time out.

`init_process` and `run` are gunicorn's documented ways to make a worker. Beyond them we rely on `handle`,
`handle_error` and a response's `force_close`, which tests/e2e/test_faults_*.py exercise.
"""

import errno
import signal
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import WSGIEnvironment

import gevent
from gevent import events
from gevent.event import Event
from gevent.socket import wait_read
from gunicorn.workers.ggevent import GeventWorker

from kernelglass.web.server.capacity import Capacity
from kernelglass.web.server.client_socket import ClientSocket
from kernelglass.web.server.connection import ServerConnection
from kernelglass.web.server.refusals import refusal_of_parser, reply_to_unparsed

_HEARTBEAT_SECONDS = 1.0
_RETRY_SECONDS = 0.02
_IDLE_SECONDS = 1.0  # A client that has been quiet for less may be about to send, and would lose its request.
_OUT_OF_RESOURCES = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM)


def _decline_monkey_patching(event: object) -> None:
    """Threads stay real, so a heavy request, a full pipe or a database driver blocks only the thread that it is in."""
    if isinstance(event, events.GeventWillPatchAllEvent):
        raise events.DoNotPatch


class Worker(GeventWorker):
    alive: bool

    def init_process(self) -> None:
        events.subscribers.append(_decline_monkey_patching)
        super().init_process()

    def run(self) -> None:
        self._capacity = Capacity(self.app.settings)
        self._clients: set[ClientSocket] = set()
        self._application, self.wsgi = self.app.wsgi(), self._answer
        [listener] = self.sockets
        listener.setblocking(False)

        stopping = Event()
        gevent.signal_handler(signal.SIGTERM, stopping.set)
        accepting = gevent.spawn(self._accept_forever, listener)
        accepting.link(lambda _: stopping.set())  # A worker that cannot accept must make way for a new one.
        while self.alive and not stopping.wait(_HEARTBEAT_SECONDS):
            self.notify()
            self.app.trimmer.tick()

        self.alive = False
        accepting.kill()
        self._close_listener(listener)
        give_up_at = time.monotonic() + self.cfg.graceful_timeout
        while self._clients and time.monotonic() < give_up_at:
            self.notify()
            self._drop_idle(len(self._clients))
            gevent.sleep(_RETRY_SECONDS)

    def handle_error(self, req: Any, client: ClientSocket, addr: tuple[Any, ...], exc: BaseException) -> None:
        refusal = refusal_of_parser(exc) if req is None else None
        if refusal is None:
            super().handle_error(req, client, addr, exc)
        else:
            # gunicorn would quote the line at fault, which may hold a key.
            self.log.warning("A malformed request from %s was refused: %s.", addr[0], type(exc).__name__)
            client.sendall(reply_to_unparsed(self._application, refusal, addr[0]))

    def _answer(self, environ: WSGIEnvironment, start_response: Any) -> Iterable[bytes]:
        connection = ServerConnection(environ["gunicorn.socket"], self._capacity)
        reply = connection.answer(self._application, environ, start_response)
        if not self.alive:
            start_response.__self__.force_close()
        return reply

    def _accept_forever(self, listener: Any) -> None:
        while True:
            wait_read(listener.fileno())
            # A few at a time, so that connections that come together are spread over the workers.
            for _ in range(1 + len(self._clients) // 8):
                if not self._accept(listener):
                    break
            if time.monotonic() - self._capacity.lacked_connections_at < _RETRY_SECONDS:
                self._drop_idle(self._capacity.connections // 10 + 1)
                gevent.sleep(_RETRY_SECONDS)  # the listener stays readable, and the loop would spin

    def _accept(self, listener: Any) -> bool:
        """Whether more connections may be waiting that there is room for."""
        if len(self._clients) >= self._capacity.connections:
            self._capacity.lacked_connections_at = time.monotonic()
            return False
        try:
            accepted, address = listener.accept()
        except BlockingIOError:
            return False
        except OSError as error:
            if error.errno in _OUT_OF_RESOURCES:
                self._capacity.lacked_connections_at = time.monotonic()
            return error.errno == errno.ECONNABORTED
        client = ClientSocket(accepted.detach(), self._capacity)
        self._clients.add(client)
        gevent.spawn(self.handle, listener, client, address).rawlink(lambda _: self._clients.remove(client))
        return True

    def _close_listener(self, listener: Any) -> None:
        """Closing resets the connections that are queued, so it comes straight after the queue is found empty."""
        give_up_at = time.monotonic() + _IDLE_SECONDS
        while time.monotonic() < give_up_at and self._accept(listener):
            while self._accept(listener):
                pass
            gevent.sleep(0)  # Their handlers start, and ask the listener for its address.
        listener.close()

    def _drop_idle(self, most: int) -> None:
        """The longest idle go first."""
        long_ago = time.monotonic() - _IDLE_SECONDS
        idle = [client for client in self._clients if client.idle_since < long_ago]
        for client in sorted(idle, key=lambda client: client.idle_since)[:most]:
            client.drop_if_silent()
