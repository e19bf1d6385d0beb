"""The OpenAPI document and its viewer, which needs no internet."""

from functools import cache
from pathlib import Path

import flask_swagger_ui
from flask import Blueprint, Response, abort, send_from_directory

from kernelglass.web.access import needs
from kernelglass.web.bodies import json_reply
from kernelglass.web.docs.openapi import Api, openapi_document

_VIEWER_FOLDER = Path(flask_swagger_ui.__file__).parent / "dist"
_VIEWER_FILES = ("swagger-ui.css", "swagger-ui-bundle.js", "favicon-32x32.png")
# The addresses are relative, so the page also works behind a proxy that adds a prefix.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>kernelglass API</title>
<link rel="icon" href="docs/favicon-32x32.png">
<link rel="stylesheet" href="docs/swagger-ui.css">
<div id="viewer"></div>
<script src="docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: "openapi.json", dom_id: "#viewer", validatorUrl: null, tryItOutEnabled: true})</script>
</html>
"""


def routes(api: Api) -> Blueprint:
    blueprint = Blueprint("docs", __name__)
    # Made on first use, when every blueprint has been registered.
    document = cache(lambda: openapi_document(api))

    @blueprint.get("/openapi.json")
    @needs("no key")
    def get_openapi() -> Response:
        return json_reply(document())

    @blueprint.get("/docs")
    @needs("no key")
    def get_viewer() -> str:
        return _PAGE

    @blueprint.get("/docs/<file>")
    @needs("no key")
    def get_viewer_file(file: str) -> Response:
        if file not in _VIEWER_FILES:
            abort(404)
        return send_from_directory(_VIEWER_FOLDER, file)

    return blueprint
