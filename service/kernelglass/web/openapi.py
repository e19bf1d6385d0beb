"""The OpenAPI document, made from the route table, the request schemas and the replies' dataclasses."""

import inspect
from collections.abc import Callable
from dataclasses import MISSING, dataclass, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from flask import Flask
from marshmallow import Schema

from kernelglass import __version__
from kernelglass.decoding import json_name
from kernelglass.web.problems import MEDIA_TYPE
from kernelglass.web.shapes import Problem

View = TypeVar("View", bound=Callable[..., Any])

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}
_PROBLEMS = {
    400: "The body cannot be read.",
    403: "Explanations are turned off for this model.",
    404: "No such model or version. The detail lists what exists.",
    409: "The model no longer has the digest that was sent.",
    413: "The body, the rows, the work or the reply is past a limit.",
    415: "The body is not sent as JSON or CSV.",
    422: "The model cannot take these instances or options.",
    503: "Not ready. Try again after the seconds in Retry-After.",
}
_EXAMPLE = {"model": "spirals", "instances": [[0.5, -0.25]]}


@dataclass(frozen=True)
class _Operation:
    summary: str
    reply: type | str
    body: type[Schema] | None
    query: type[Schema] | None
    problems: tuple[int, ...]


def documented(
    summary: str,
    reply: type | str,
    *,
    body: type[Schema] | None = None,
    query: type[Schema] | None = None,
    problems: tuple[int, ...] = (),
) -> Callable[[View], View]:
    """Describe a view without wrapping it. `reply` is a dataclass or a media type.

    The fields of `body`, other than the instances, are also listed as query parameters.
    """

    def mark(view: View) -> View:
        view.__dict__["operation"] = _Operation(summary, reply, body, query, problems)
        return view

    return mark


def openapi_document(app: Flask) -> dict[str, Any]:
    about = "Predictions from kNN and kernel SVM models, with the exact arithmetic behind each."
    spec = APISpec("kernelglass", __version__, "3.1.0", [MarshmallowPlugin()], info={"description": about})
    for rule in app.url_map.iter_rules():
        view = app.view_functions[rule.endpoint]
        if operation := getattr(view, "operation", None):
            described = {"operationId": view.__name__, **_describe(spec, operation, sorted(rule.arguments))}
            methods = (rule.methods or set()) - {"HEAD", "OPTIONS"}
            path = rule.rule.replace("<", "{").replace(">", "}")
            spec.path(path, operations={method.lower(): described for method in methods})
    return spec.to_dict()


def _describe(spec: APISpec, operation: _Operation, path_parts: list[str]) -> dict[str, Any]:
    reply = operation.reply
    content = {reply: {}} if isinstance(reply, str) else {"application/json": {"schema": _schema(spec, reply)}}
    responses = {"200": {"description": "The answer.", "content": content}}
    for status in sorted(operation.problems):
        problem = {MEDIA_TYPE: {"schema": _schema(spec, Problem)}}
        responses[str(status)] = {"description": _PROBLEMS[status], "content": problem}
    parameters: list[dict[str, Any]] = [
        {"in": "path", "name": part, "required": True, "schema": {"type": "string"}} for part in path_parts
    ]
    described = {"summary": operation.summary, "parameters": parameters, "responses": responses}
    if operation.query:
        parameters.append({"in": "query", "schema": operation.query})
    if operation.body:
        parameters.append({"in": "query", "schema": operation.body(exclude=["instances"])})
        sent = {"application/json": {"schema": operation.body, "example": _EXAMPLE}}
        sent["text/csv"] = {"schema": {"type": "string"}}
        return {**described, "requestBody": {"required": True, "content": sent}}
    return described


def _schema(spec: APISpec, hint: Any) -> dict[str, Any]:
    """The JSON Schema of a type hint. Dataclasses become named components."""
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return {}
    if origin is Literal:
        return {"type": "string", "enum": list(arguments)}
    if origin in (Union, UnionType):
        if all(argument in _JSON_TYPES for argument in arguments):
            return {"type": [_JSON_TYPES[argument] for argument in arguments]}
        return {"anyOf": [_schema(spec, argument) for argument in arguments]}
    if origin is list:
        return {"type": "array", "items": _schema(spec, arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": _schema(spec, arguments[1])}
    if isinstance(hint, type) and is_dataclass(hint):
        if hint.__name__ not in spec.components.schemas:
            spec.components.schema(hint.__name__, _object_schema(spec, hint))
        return {"$ref": f"#/components/schemas/{hint.__name__}"}
    return {"type": _JSON_TYPES[hint]}


def _object_schema(spec: APISpec, shape: Any) -> dict[str, Any]:
    hints = get_type_hints(shape)
    return {
        "type": "object",
        "description": inspect.getdoc(shape),
        "properties": {
            json_name(field.name): {**_schema(spec, hints[field.name]), "description": field.metadata["description"]}
            for field in fields(shape)
        },
        "required": [json_name(field.name) for field in fields(shape) if field.default is MISSING],
    }
