"""Takes every POST to its view. Flask's contexts, hooks and signals would take as long as a small prediction does.

The routes, the check of access and the replies to errors are those that Flask uses for the other methods.
"""

from collections.abc import Callable, Iterable, Mapping
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, cast
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Request, Response
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Rule

from kernelglass.core.checkpoints import WATCH, Watch
from kernelglass.web.problems import problem_reply

POSTED: ContextVar[Request] = ContextVar("posted")  # what the view of a POST has in place of `flask.request`
GONE_KEY = "kernelglass.client_has_gone"  # in the WSGI environment, from a server that can tell
# All that a route can depend on.
_ADDRESS = (
    *("REQUEST_METHOD", "SCRIPT_NAME", "PATH_INFO", "wsgi.url_scheme", "SERVER_NAME", "SERVER_PORT"),
    *("HTTP_HOST", "HTTP_CONNECTION", "HTTP_UPGRADE"),
)


def dispatch_posts(app: Flask, check_access: Callable[[Request], None], deadline_seconds: int) -> WSGIApplication:
    """A POST that matches no route is left to Flask to refuse."""
    through_flask = app.wsgi_app

    @lru_cache(maxsize=256)
    def route_of(*address: str | None) -> tuple[Rule, Mapping[str, Any]] | None:
        environ = {name: value for name, value in zip(_ADDRESS, address, strict=True) if value is not None}
        try:
            routes = app.create_url_adapter(Request(environ, populate_request=False))
            return routes.match(return_rule=True) if routes else None
        except HTTPException:
            return None

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ["REQUEST_METHOD"] != "POST" or not (route := route_of(*map(environ.get, _ADDRESS))):
            return through_flask(environ, start_response)
        request, (rule, arguments) = Request(environ), route
        request.url_rule = rule
        token = POSTED.set(request)
        watching = WATCH.set(Watch(deadline_seconds, environ.get(GONE_KEY)))
        try:
            try:
                check_access(request)
                reply = cast(Response, app.view_functions[rule.endpoint](**arguments))
            except Exception as error:
                reply = problem_reply(request, error)
            finally:
                WATCH.reset(watching)
            start_response(reply.status, reply.headers.to_wsgi_list())
            return cast(list[bytes], reply.response)
        finally:
            POSTED.reset(token)
            del environ["werkzeug.request"]  # The cycle would keep the body until a collection.

    return dispatch
