"""The one request context: what every layer may know of the request that it is working for."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from kernelglass.core.caller import OWNER, Caller

if TYPE_CHECKING:
    from kernelglass.core.checkpoints import Watch

CONNECTION_KEY = "kernelglass.connection"  # where a server puts its `Connection` in the WSGI environment

Result = TypeVar("Result")


class Connection:
    """What a server can do for one request beyond WSGI. This one, for any other server, does nothing."""

    refusal: Exception | None = None  # what the app is to answer, if the server has found fault with the request

    def run_in_thread(self, work: Callable[[], Result]) -> Result:
        """For work that takes long or blocks. In an event loop's own thread it would hold up every other request."""
        return work()

    def wait_for(self, future: Future[Result], seconds: float) -> Result:
        """The result of another thread's work, which is cancelled if it is late. An event loop goes on meanwhile."""
        if not wait([future], seconds).done:
            future.cancel()
        return future.result()

    def yield_thread(self) -> None:
        """Let the other requests of an event loop run."""

    def keep_in_step(self) -> None:
        """Between two steps, let the small requests that came with this one catch up.

        Each step's code then runs for all of them while it is in the processor's cache, which saves much time.
        """

    def claim_memory(self, size: int) -> None:
        """Ask for bytes that the request is about to take. It may wait, so a request that has a slot never asks."""

    def client_has_gone(self) -> bool:
        return False

    def reserve_body(self, size: int) -> None:
        """Count bytes of the body that have arrived."""

    def after_reply(self, callback: Callable[[bool], None]) -> None:
        """Have `callback` told whether the reply went out whole."""
        callback(True)


@dataclass(kw_only=True, slots=True)
class RequestContext:
    request_id: str = ""
    caller: Caller = OWNER
    watch: "Watch | None" = None
    connection: Connection = field(default_factory=Connection)


NO_REQUEST = RequestContext()  # for Python calls and commands
CONTEXT: ContextVar[RequestContext] = ContextVar("request", default=NO_REQUEST)
