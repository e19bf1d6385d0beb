"""The OpenAPI document, made from the route table, the request schemas and the replies' dataclasses."""

import json
import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from importlib.resources import files
from typing import Any, TypeVar

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from flask import Flask
from marshmallow import Schema
from werkzeug.routing import Rule

from kernelglass import __version__
from kernelglass.web.access import OPEN_ROUTES
from kernelglass.web.docs.schemas import Schemas
from kernelglass.web.docs.shapes import Problem
from kernelglass.web.problems import MEDIA_TYPE

View = TypeVar("View", bound=Callable[..., Any])

_JSON = "application/json"
_PATH_PART = re.compile(r"<(?:(\w+)(?:\(.*?\))?:)?(\w+)>")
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
_PROBLEMS = {
    400: "The request cannot be read or cannot be taken.",
    401: "The server asks for an API key, and none of its keys was sent.",
    403: "Explanations are turned off for this model.",
    404: "No such model, version or file. For a model, the message lists what exists.",
    409: "The model no longer has the digest that was sent.",
    413: "The body, the rows, the work or the reply is past a limit.",
    415: "The body is not sent in a media type that this route takes.",
    421: "The server has no API keys, and does not answer to the name in the Host header.",
    422: "The model cannot take these instances or options, or the request was stopped at the deadline.",
    503: "Not ready, or too busy. Try again after the seconds in Retry-After.",
}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}


@dataclass(frozen=True)
class Operation:
    """A decorator that describes a view, without wrapping it."""

    summary: str
    reply: Any  # a dataclass, any other type hint, or a media type
    _: KW_ONLY
    body: type | None = None  # a dataclass, or one of our envelopes, which may also come as CSV and a query string
    query: type[Schema] | None = None
    problems: tuple[int, ...] = ()  # the statuses of its refusals
    error: type = Problem  # the dataclass of its refusals
    example: Any = None  # a body that the demo "spirals" answers
    also_takes: tuple[str, ...] = ()  # further media types of the body
    also_gives: tuple[str, ...] = ()  # and of the reply

    def __call__(self, view: View) -> View:
        view.__dict__["operation"] = self
        return view


def openapi_document(app: Flask) -> dict[str, Any]:
    spec = APISpec("kernelglass", __version__, "3.1.0", [MarshmallowPlugin()], info={"description": _ABOUT})
    spec.components.security_scheme("bearer", _BEARER)
    schemas, taken = Schemas(spec), set[str]()
    examples = json.loads(files(__package__).joinpath("examples.json").read_bytes())
    for endpoint, view in app.view_functions.items():
        if not (operation := getattr(view, "operation", None)):
            continue
        group = endpoint.rpartition(".")[0]
        rules = sorted(app.url_map.iter_rules(endpoint), key=lambda rule: (len(rule.rule), rule.rule))
        for rule in rules:
            path = _PATH_PART.sub(r"{\2}", rule.rule)
            for method in sorted((rule.methods or set()) - {"HEAD", "OPTIONS"}):
                name = "_by_".join([view.__name__, *sorted(rule.arguments - rules[0].arguments)])
                described = {"operationId": _unique(name, path, taken), "tags": [group]}
                described |= _describe(schemas, operation, rule)
                _add_examples(described, examples.get(f"{method} {path}", {}))
                spec.path(path, operations={method.lower(): described})
    return spec.to_dict()


def _unique(name: str, path: str, taken: set[str]) -> str:
    chosen = "_".join([name, "at", *re.findall(r"\w+", path)]) if name in taken else name
    taken.add(chosen)
    return chosen


def _describe(schemas: Schemas, operation: Operation, rule: Rule) -> dict[str, Any]:
    parameters: list[dict[str, Any]] = [
        {"in": "path", "name": name, "required": True, "schema": schemas.of(int if converter == "int" else str)}
        for converter, name in _PATH_PART.findall(rule.rule)
    ]
    if operation.query:
        parameters.append({"in": "query", "schema": operation.query})
    needs_key = rule.rule not in OPEN_ROUTES
    implied = [401, 421] * needs_key + [404] * bool(rule.arguments)
    described = {
        "summary": operation.summary,
        "parameters": parameters,
        "security": [{}, {"bearer": []}] if needs_key else [],
        "responses": _responses(schemas, operation, {*operation.problems, *implied}),
    }
    if (body := operation.body) is None:
        return described
    sent: dict[str, Any]
    if issubclass(body, Schema):
        parameters.extend(_options_in_query(body()))
        sent = {_JSON: {"schema": body}, **_unparsed("text/csv")}
    else:
        sent = {_JSON: {"schema": schemas.of(body)}}
    if operation.example is not None:
        sent[_JSON]["examples"] = {"demo": {"summary": "A demo model", "value": operation.example}}
        for parameter in parameters:
            if parameter["in"] == "path":
                parameter["example"] = _DEMO_PATH[parameter["name"]]
    return described | {"requestBody": {"required": True, "content": sent | _unparsed(*operation.also_takes)}}


def _options_in_query(envelope: Schema) -> list[dict[str, Any]]:
    """As plain text, which every generated client can send, and which the viewer does not fill in unasked."""
    about = "As in the body, for one sent as CSV. Separate names by commas; give objects and instances as JSON."
    options = [name for name in envelope.fields if name != "instances"]
    return [{"in": "query", "name": name, "description": about, "schema": {"type": "string"}} for name in options]


def _unparsed(*media_types: str) -> dict[str, Any]:
    text, binary = {"type": "string"}, {"type": "string", "format": "binary"}
    return {kind: {"schema": dict(text if kind.startswith("text/") else binary)} for kind in media_types}


def _responses(schemas: Schemas, operation: Operation, problems: set[int]) -> dict[str, Any]:
    reply = dict[str, Any] if operation.reply == _JSON else operation.reply
    content = _unparsed(reply) if isinstance(reply, str) else {_JSON: {"schema": schemas.of(reply)}}
    responses = {"200": {"description": "The answer.", "content": content | _unparsed(*operation.also_gives)}}
    for status in sorted(problems):
        responses[str(status)] = {
            "description": _PROBLEMS[status],
            "content": {MEDIA_TYPE if operation.error is Problem else _JSON: {"schema": schemas.of(operation.error)}},
            **({"headers": _RETRY_AFTER} if status == 503 else {}),
        }
    return responses


def _add_examples(described: dict[str, Any], exchanges: dict[str, Any]) -> None:
    """A recorded request and its reply go under the same name."""
    for name, exchange in exchanges.items():
        (reply,) = described["responses"][str(exchange["status"])]["content"].values()
        reply.setdefault("examples", {})[name] = {"summary": exchange["summary"], "value": exchange["reply"]}
        if "body" in exchange:
            request = described["requestBody"]["content"][_JSON].setdefault("examples", {})
            request[name] = {"summary": exchange["summary"], "value": exchange["body"]}
    if exchanges and "requestBody" in described:
        described["requestBody"]["content"][_JSON]["examples"]["own"] = _OWN_MODEL
