"""From a JSON reply to the typed objects of `results`."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")
_Converter = Callable[[Any], Any]


def typed(cls: type[T], reply: dict[str, Any]) -> T:
    """Fields that `cls` does not know are passed over, so an older client reads a newer server."""
    converters = _converters(cls)  # type: ignore[arg-type]
    values = {}
    for key, value in reply.items():
        if key in converters:
            name, convert = converters[key]
            values[name] = value if value is None or convert is None else convert(value)
    return cls(**values)


def json_name(field_name: str) -> str:
    """A Python keyword has a trailing underscore."""
    return field_name.removesuffix("_")


@cache
def _converters(cls: type) -> dict[str, tuple[str, _Converter | None]]:
    return {json_name(name): (name, _converter(hint)) for name, hint in get_type_hints(cls).items()}


def _converter(hint: Any) -> _Converter | None:
    """None where the JSON value serves as it is."""
    if isinstance(hint, type) and is_dataclass(hint):
        return lambda value: typed(hint, value) if isinstance(value, dict) else value
    inner = next(filter(None, map(_converter, get_args(hint))), None)
    if inner is None or get_origin(hint) in (Union, UnionType):
        return inner
    return lambda values: [inner(value) for value in values]
