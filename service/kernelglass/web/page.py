"""The web page: static files that use only the public API."""

from pathlib import Path

import flask
from flask import Response, abort, request, send_from_directory

from kernelglass import __version__
from kernelglass.core.discovery import FAMILIES_FOLDER
from kernelglass.web.access import needs
from kernelglass.web.bodies import json_reply
from kernelglass.web.docs.shapes import Index
from kernelglass.web.routing import Blueprint

_FOLDER = Path(__file__).parent / "ui"
# Named here because the system's own table may be wrong, and a browser runs no module of another type.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_LINKS = {"docs": "docs", "openapi": "openapi.json", "models": "models"}  # relative, so that a prefix is kept
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


def routes() -> Blueprint:
    blueprint = Blueprint("page", "The index, which is the web page for a browser.")

    @blueprint.get("/")
    @needs("no key")
    @blueprint.replies(Index, also="text/html")
    def index() -> Response:
        """Say what this server is and where to go next"""
        accepted = request.accept_mimetypes
        if accepted["text/html"] > accepted["application/json"]:
            response = _send("index.html")
        else:
            response = json_reply({"status": "alive", "name": "kernelglass", "version": __version__, "links": _LINKS})
        response.vary.add("Accept")
        return response

    return blueprint


def file_routes() -> flask.Blueprint:
    """Flask's own kind of blueprint, which the OpenAPI document leaves out."""
    blueprint = flask.Blueprint("page_files", __name__)
    paths = [path.relative_to(_FOLDER) for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES]
    paths += [path.relative_to(FAMILIES_FOLDER.parent) for path in FAMILIES_FOLDER.rglob("*.js")]
    assets = {path.as_posix() for path in paths} - {"index.html"}

    @blueprint.get("/ui/<path:file>")
    @needs("no key")
    def get_page_file(file: str) -> Response:
        if file not in assets:
            abort(404)
        return _send(file)

    return blueprint


def _send(file: str) -> Response:
    folder = FAMILIES_FOLDER.parent if file.startswith("families/") else _FOLDER
    response = send_from_directory(folder, file, mimetype=_MEDIA_TYPES[Path(file).suffix])
    response.headers["Content-Security-Policy"] = _POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    return response
