"""The OpenAPI document: what flask-smorest gathers from the routes, with the replies' schemas and the examples."""

import json
from copy import deepcopy
from importlib.resources import files
from typing import Any

import flask_smorest
from flask import Flask

from kernelglass import __version__
from kernelglass.web.docs.schemas import COMPONENTS

_JSON = "application/json"
_ABOUT = """Predictions from SVM, kNN, linear, additive, tree and kernel regression models, with the exact arithmetic
behind each.

The examples come from the demo models, which `kernelglass serve --demo` serves. To try a model of your own, take its
name from `GET /models` and an instance from the `example` of `GET /models/{name}`.

Later releases may add fields to replies, so pass over those that you do not know."""
# The document is open to all, so it holds nothing of the served models: not even their names.
_OWN_MODEL = {
    "summary": "A model of your own",
    "description": "Put a name from `GET /models` in place of NAME, and the `example` of its card in place of `{}`.",
    "value": {"model": "NAME", "instances": [{}]},
}
_DEMO_PATH = {"name": "spirals", "version": "1"}
_BEARER = {"type": "http", "scheme": "bearer", "description": "An API key, where the server asks for one."}


class Api(flask_smorest.Api):
    DEFAULT_ERROR_RESPONSE_NAME = None  # each route names its refusals

    def __init__(self, app: Flask) -> None:
        about = {
            "title": "kernelglass",
            "version": __version__,
            "openapi_version": "3.1.0",
            "info": {"description": _ABOUT},
            "servers": [{"url": "."}],  # relative to the document, so that a prefix is kept
        }
        super().__init__(app, spec_kwargs=about)
        self.spec.components.security_scheme("bearer", _BEARER)


def openapi_document(api: Api) -> dict[str, Any]:
    document = deepcopy(api.spec.to_dict())
    gathered = document["components"]["schemas"]
    del gathered["Error"], gathered["PaginationMetadata"]  # flask-smorest's own, which no route of ours uses
    gathered |= COMPONENTS
    examples = json.loads(files(__package__).joinpath("examples.json").read_bytes())
    for route, exchanges in examples.items():
        method, path = route.split()
        _add_examples(document["paths"][path][method.lower()], exchanges)
    for item in document["paths"].values():
        for part in item.get("parameters", ()):
            if part["name"] in _DEMO_PATH:
                part["example"] = _DEMO_PATH[part["name"]]
    return document


def _add_examples(described: dict[str, Any], exchanges: dict[str, Any]) -> None:
    """A recorded request and its reply go under the same name."""
    for name, exchange in exchanges.items():
        (reply,) = described["responses"][str(exchange["status"])]["content"].values()
        reply.setdefault("examples", {})[name] = {"summary": exchange["summary"], "value": exchange["reply"]}
        if "body" in exchange:
            request = described["requestBody"]["content"][_JSON].setdefault("examples", {})
            request[name] = {"summary": exchange["summary"], "value": exchange["body"]}
    if "requestBody" in described:
        described["requestBody"]["content"][_JSON]["examples"]["own"] = _OWN_MODEL
