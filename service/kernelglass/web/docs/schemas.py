"""JSON Schemas of type hints, for the OpenAPI document."""

import inspect
from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from apispec import APISpec

from kernelglass.core.decoding import json_name

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", NoneType: "null"}


class Schemas:
    """Dataclasses become named components of `spec`."""

    def __init__(self, spec: APISpec) -> None:
        self._spec = spec
        self._names: dict[type, str] = {}

    def of(self, hint: Any) -> dict[str, Any]:
        origin, arguments = get_origin(hint), get_args(hint)
        if hint is Any:
            return {}
        if origin is Literal:
            return {"type": _JSON_TYPES[type(arguments[0])], "enum": list(arguments)}
        if origin in (Union, UnionType):
            if all(argument in _JSON_TYPES for argument in arguments):
                return {"type": [_JSON_TYPES[argument] for argument in arguments]}
            return {"anyOf": [self.of(argument) for argument in arguments]}
        if origin is list:
            return {"type": "array", "items": self.of(arguments[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.of(arguments[1])}
        if isinstance(hint, type) and is_dataclass(hint):
            return {"$ref": f"#/components/schemas/{self._component(hint)}"}
        return {"type": _JSON_TYPES[hint]}

    def _component(self, shape: type) -> str:
        if shape not in self._names:
            name = shape.__name__
            if name in self._names.values() or name in self._spec.components.schemas:
                name = shape.__module__.rpartition(".")[2].title().replace("_", "") + name
            self._names[shape] = name
            self._spec.components.schema(name, self._object(shape))
        return self._names[shape]

    def _object(self, shape: Any) -> dict[str, Any]:
        hints = get_type_hints(shape)
        return {
            "type": "object",
            "description": inspect.getdoc(shape),
            # A field's metadata are schema keywords: its description, and any others that it needs.
            "properties": {
                json_name(field.name): self.of(hints[field.name]) | field.metadata for field in fields(shape)
            },
            "required": [json_name(field.name) for field in fields(shape) if field.default is MISSING],
        }
