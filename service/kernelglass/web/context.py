"""Opens the request context before a request's view, and closes it afterwards."""

import re
from dataclasses import dataclass, field
from random import getrandbits
from time import perf_counter
from typing import Any

from flask import Flask

from kernelglass.core.caller import NOBODY, Caller
from kernelglass.core.checkpoints import Watch
from kernelglass.core.context import CONNECTION_KEY, CONTEXT, NO_REQUEST, Connection, RequestContext
from kernelglass.core.settings import Settings
from kernelglass.model.estimator import Outcome
from kernelglass.registry import Served
from kernelglass.web.bodies import current_request

_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:;/+=-]{0,127}")


@dataclass(kw_only=True, slots=True)
class HttpContext(RequestContext):
    """Adds what the request's view tells monitoring."""

    caller: Caller = NOBODY  # until `access.py` has let the request in
    began: float = field(default_factory=perf_counter)
    served: Served | None = None  # None if the request was refused before a model was chosen
    rows: int = 0  # that were answered
    trial: bool = False
    warnings: list[dict[str, Any]] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # of the last question, since a protocol may ask two
    stopped: str | None = None  # why, if it was stopped before its end


def http_context() -> HttpContext:
    context = CONTEXT.get()
    # A hook that runs before ours may answer or fail, and its request is counted like any other.
    return context if isinstance(context, HttpContext) else _open()


def install_context(app: Flask, settings: Settings) -> None:
    @app.before_request
    def open_context() -> None:
        context = _open()
        context.watch = Watch(settings.deadline_seconds, context.connection)
        if context.connection.refusal:
            raise context.connection.refusal

    @app.teardown_request
    def close_context(error: BaseException | None) -> None:
        CONTEXT.set(NO_REQUEST)


def _open() -> HttpContext:
    environ = current_request().environ
    request_id = environ.get("HTTP_X_REQUEST_ID", "")
    if not _PLAIN_ID.fullmatch(request_id):
        request_id = f"{getrandbits(128):032x}"  # reseeded in each forked worker
    context = HttpContext(request_id=request_id, connection=environ.get(CONNECTION_KEY) or Connection())
    CONTEXT.set(context)
    return context
