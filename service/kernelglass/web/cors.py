"""Lets pages on the listed origins read replies. With none listed, the application is left unwrapped."""

import re
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from kernelglass.core.settings import variable_of
from kernelglass.errors import SettingsError

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:.]+\])(:[0-9]+)?")
_PREFLIGHT = [
    ("Access-Control-Allow-Methods", "GET, POST"),
    # The star covers every header but Authorization.
    ("Access-Control-Allow-Headers", "Authorization, Content-Type, X-Request-ID, *"),
    ("Access-Control-Max-Age", "600"),
]
_READABLE = (
    "Access-Control-Expose-Headers",
    "X-Request-ID, Retry-After, WWW-Authenticate, Kernelglass-Model-Version, Kernelglass-Digest, "
    "Inference-Header-Content-Length",
)


def allow_origins(app: WSGIApplication, listed: str | None) -> WSGIApplication:
    if listed is None:
        return app
    origins = origins_in(listed)

    def with_cors(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        origin, added = environ.get("HTTP_ORIGIN"), [("Vary", "Origin")]
        if origin and (origin in origins or "*" in origins):
            added.append(("Access-Control-Allow-Origin", "*" if "*" in origins else origin))
            if environ["REQUEST_METHOD"] == "OPTIONS" and "HTTP_ACCESS_CONTROL_REQUEST_METHOD" in environ:
                # A preflight carries no key, so it gets the same answer whatever its path.
                start_response("204 No Content", added + _PREFLIGHT)
                return []
            added.append(_READABLE)

        def start(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            return start_response(status, headers + added, exc_info)

        return app(environ, start)

    return with_cors


def origins_in(listed: str | None) -> set[str]:
    return {_as_browsers_send(part.strip()) for part in (listed or "").split(",") if part.strip()}


def _as_browsers_send(text: str) -> str:
    origin = text.lower().removesuffix("/")
    if not _ORIGIN.fullmatch(origin):
        raise SettingsError(
            f"{variable_of('cors_origins')} or --cors-origins: {text!r} is not an origin. "
            'Give a scheme and a whole host with no path, such as https://app.example.com, or "*".'
        )
    return origin.removesuffix({"http": ":80", "https": ":443"}.get(origin.partition(":")[0], ""))
