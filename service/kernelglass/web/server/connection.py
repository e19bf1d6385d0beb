"""Runs the app for one request, and gives it what WSGI has no words for: threads, budgets and news of the client."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar
from wsgiref.types import WSGIApplication, WSGIEnvironment

import gevent
from gevent.hub import Waiter
from gunicorn.http.errors import ParseException

from kernelglass.core.context import CONNECTION_KEY, Connection
from kernelglass.service.budgets.body_budget import SMALL_BYTES
from kernelglass.web.server.capacity import Capacity
from kernelglass.web.server.client_socket import ClientSocket
from kernelglass.web.server.refusals import refusal_of_head

_YIELD_SECONDS = 0.0001  # With none, gevent would come back without a look at the sockets.
# Requests that wait in step hold memory that no budget counts, and large ones would push each other out of the cache.
_MOST_IN_STEP, _MOST_BYTES_IN_STEP = 32, 2**14

Result = TypeVar("Result")


class Body:
    """A request's body that knows how much of it is unread, and raises OSError if its chunks are malformed."""

    def __init__(self, environ: WSGIEnvironment) -> None:
        self._stream = environ["wsgi.input"]
        self._chunked = "chunked" in environ.get("HTTP_TRANSFER_ENCODING", "").lower()
        self.unread = math.inf if self._chunked else int(environ.get("CONTENT_LENGTH", 0))

    def read(self, size: int = -1) -> bytes:
        try:
            data: bytes = self._stream.read(size)
        except ParseException as error:
            raise OSError(str(error)) from error
        self.unread = 0 if self._chunked and not data else self.unread - len(data)
        return data


class ServerConnection(Connection):
    def __init__(self, client: ClientSocket, capacity: Capacity) -> None:
        self._client, self._capacity = client, capacity
        self._after_reply: list[Callable[[bool], None]] = []
        self._is_small = False

    def answer(self, app: WSGIApplication, environ: WSGIEnvironment, start_response: Any) -> Iterable[bytes]:
        self._client.begin_body()
        self.refusal = refusal_of_head(environ)
        environ[CONNECTION_KEY] = self
        body = environ["wsgi.input"] = Body(environ)
        self._is_small = body.unread <= _MOST_BYTES_IN_STEP
        self.keep_in_step()
        headers: list[tuple[str, str]] = []

        def start_reply(status: str, reply_headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            headers.extend(reply_headers)
            return start_response(status, reply_headers, exc_info)

        # Unpacking and checking a large body is heavy work already.
        may_be_large = body.unread > SMALL_BYTES or "HTTP_CONTENT_ENCODING" in environ
        run_app = partial(app, environ, start_reply)
        try:
            reply = self.run_in_thread(run_app) if may_be_large else run_app()
        finally:
            self._capacity.memory.keep_for_reply(self, int(dict(headers).get("Content-Length", 0)))
        if body.unread:  # The next request would lie behind the rest of this body, so take no more.
            start_response.__self__.force_close()
        self.keep_in_step()
        self._client.begin_reply()
        return reply

    def finish(self) -> None:
        """Called once the reply has gone out, or has failed to."""
        self._client.end_reply()
        self._capacity.memory.release(self)
        self.keep_in_step()
        sent_whole = self._client.sent_whole
        self._client.reset()
        self.refusal = None  # Its traceback leads back here, and the cycle would keep the request until a collection.
        for callback in self._after_reply:
            callback(sent_whole)

    def client_has_gone(self) -> bool:
        return self._client.client_has_gone()

    def reserve_body(self, size: int) -> None:
        self._client.reserve_body(size)

    def claim_memory(self, size: int) -> None:
        memory = self._capacity.memory
        if not memory.try_claim(self, size):
            self.run_in_thread(partial(memory.claim, self, size))

    def after_reply(self, callback: Callable[[bool], None]) -> None:
        self._after_reply.append(callback)

    def wait_for(self, future: Future[Result], seconds: float) -> Result:
        if self._client.in_thread:
            return super().wait_for(future, seconds)
        waiter, loop = Waiter(), gevent.get_hub().loop
        # `async_` is the one kind of watcher that another thread may wake.
        with loop.async_() as signal, loop.timer(seconds) as timer:
            signal.start(waiter.switch, None)
            timer.start(future.cancel, update=True)
            future.add_done_callback(lambda _: signal.send())
            waiter.get()
        return future.result()

    def yield_thread(self) -> None:
        if not self._client.in_thread:
            gevent.sleep(_YIELD_SECONDS)

    def keep_in_step(self) -> None:
        capacity = self._capacity
        if self._is_small and not self._client.in_thread and capacity.in_step < _MOST_IN_STEP:
            capacity.in_step += 1
            try:
                gevent.sleep(0)  # Only those that are ready run, so a request that is alone goes straight on.
            finally:
                capacity.in_step -= 1

    def run_in_thread(self, work: Callable[[], Result]) -> Result:
        if self._client.in_thread:
            return work()
        # Handed over in lists, since the pool would print an error, and would keep the last result while it idles.
        context = copy_context()
        jobs = [work]
        results: list[Result] = []
        errors: list[Exception] = []

        def run() -> None:
            try:
                results.append(context.run(jobs.pop()))
            except Exception as error:
                errors.append(error)

        self._client.in_thread = True
        try:
            self._capacity.threads.spawn(run).get()
        finally:
            self._client.in_thread = False
        if errors:
            raise errors.pop()
        return results.pop()
