"""Lets pages on the listed origins read replies, and keeps those on other origins from writing."""

import re

from flask import Flask, Response, request
from flask_cors import CORS

from kernelglass.core.settings import variable_of
from kernelglass.errors import ForbiddenError, SettingsError

_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:.]+\])(:[0-9]+)?")
_READABLE_HEADERS = [
    "X-Request-ID",
    "Retry-After",
    "WWW-Authenticate",
    "Kernelglass-Model-Version",
    "Kernelglass-Digest",
    "Inference-Header-Content-Length",
]


def allow_origins(app: Flask, listed: str | None) -> None:
    """Call it before the check of access is added, which a preflight must not reach."""
    origins = origins_in(listed)
    if not origins:
        return
    # flask-cors would take the brackets of an IPv6 address for a pattern, so each origin is given as an exact one.
    patterns = [re.compile(re.escape(origin) + r"\Z") for origin in origins]
    CORS(
        app,
        origins="*" if "*" in origins else patterns,
        send_wildcard="*" in origins,
        always_send=False,
        expose_headers=_READABLE_HEADERS,
        max_age=600,
        intercept_exceptions=False,  # our error replies pass through its hook like any other
    )

    @app.before_request
    def answer_preflight() -> Response | None:
        """A preflight carries no key, so it gets the same answer whatever its path."""
        is_preflight = request.method == "OPTIONS" and "Access-Control-Request-Method" in request.headers
        return Response(status=204) if is_preflight else None


def refuse_foreign_page(listed: str | None) -> None:
    """For a route that writes. A browser sends some POSTs without a preflight, and only hides the reply."""
    origin = request.headers.get("Origin", "").lower()
    if not origin or {"*", origin} & origins_in(listed):
        return
    # Behind a proxy the Host may be another, but a browser that sends this header never lets a page set it.
    site = request.headers.get("Sec-Fetch-Site")
    is_own_page = site == "same-origin" if site else origin.partition("://")[2] == request.host.lower()
    if not is_own_page:
        raise ForbiddenError(
            f"A page on {origin[:100]!r} may not change anything here. "
            f"If that origin is yours, add it to --cors-origins or {variable_of('cors_origins')}."
        )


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
