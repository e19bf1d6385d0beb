"""JSON Schemas of type hints, for the OpenAPI document."""

import inspect
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from kernelglass.core.decoding import json_name

JsonSchema = dict[str, Any]

COMPONENTS: dict[str, JsonSchema] = {}  # by name, the schema of each dataclass that `schema_of` has met
_NAMES: dict[type, str] = {}
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


def schema_of(hint: Any) -> JsonSchema:
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, dict):  # a schema already
        return hint
    if hint is Any:
        return {}
    if origin is Literal:
        return {"type": _JSON_TYPES[type(arguments[0])], "enum": list(arguments)}
    if origin in (Union, UnionType):
        if all(argument in _JSON_TYPES for argument in arguments):
            return {"type": [_JSON_TYPES[argument] for argument in arguments]}
        return {"anyOf": [schema_of(argument) for argument in arguments]}
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    if isinstance(hint, type) and is_dataclass(hint):
        return {"$ref": f"#/components/schemas/{_component(hint)}"}
    return {"type": _JSON_TYPES[hint]}


def _component(shape: type) -> str:
    if shape not in _NAMES:
        name = shape.__name__
        if name in _NAMES.values():  # Two families may use one word.
            name = shape.__module__.split(".")[-2].title().replace("_", "") + name
        _NAMES[shape] = name
        COMPONENTS[name] = _object(shape)
    return _NAMES[shape]


def _object(shape: Any) -> JsonSchema:
    hints = get_type_hints(shape)
    return {
        "type": "object",
        "description": inspect.getdoc(shape),
        # A field's metadata are schema keywords: its description, and any others that it needs.
        "properties": {json_name(field.name): schema_of(hints[field.name]) | field.metadata for field in fields(shape)},
        "required": [json_name(field.name) for field in fields(shape) if field.default is MISSING],
    }
