"""The web page: static files that use only the public API."""

from pathlib import Path

from flask import Blueprint, Response, abort, request, send_from_directory

from kernelglass.core.discovery import FAMILIES_FOLDER
from kernelglass.web.docs.openapi import Operation

_FOLDER = Path(__file__).parent / "ui"
# Named here because the system's own table may be wrong, and a browser runs no module of another type.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)


def routes() -> Blueprint:
    blueprint = Blueprint("page", __name__)
    paths = [path.relative_to(_FOLDER) for path in _FOLDER.rglob("*") if path.suffix in _MEDIA_TYPES]
    paths += [path.relative_to(FAMILIES_FOLDER.parent) for path in FAMILIES_FOLDER.rglob("*.js")]
    assets = {path.as_posix() for path in paths} - {"index.html"}

    @blueprint.before_app_request
    def show_page_to_browsers() -> Response | None:
        """Programs, which accept anything or JSON, go on to the index."""
        if request.path != "/" or request.method not in ("GET", "HEAD"):
            return None
        accepted = request.accept_mimetypes
        return _send("index.html") if accepted["text/html"] > accepted["application/json"] else None

    @blueprint.after_app_request
    def vary_by_accept(response: Response) -> Response:
        if request.path == "/":
            response.vary.add("Accept")
        return response

    @blueprint.get("/ui/<path:file>")
    @Operation("Get a script, style sheet or icon of the web page", "*/*")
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
