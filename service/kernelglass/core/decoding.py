"""From a JSON reply to the typed objects of `results`, and back."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, partial
from itertools import islice
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")
_Converter = Callable[[list[Any]], list[Any]]  # it takes many values at once, which saves a call for each
_NOTHING: tuple[Any, ...] = (None, [])


def typed(cls: type[T], reply: dict[str, Any]) -> T:
    """A field that `cls` does not know, as a newer server may send, becomes an attribute that holds its plain JSON."""
    return typed_each(cls, [reply])[0]


def untyped(value: Any) -> Any:
    """A copy as plain JSON, with the keys that `typed` was given."""
    if isinstance(value, list | tuple):
        return list(map(untyped, value))
    if isinstance(value, dict):
        return {key: untyped(each) for key, each in value.items()}
    if value is None or isinstance(value, str | int | float):
        return value
    own = vars(value)
    plain = {key: own.get(key) for key in own.get("_keys", ())}
    for field in fields(value):
        if own[field.name] is not None or field.default is not None:
            plain[json_name(field.name)] = own[field.name]
    return untyped(plain)


def json_name(field_name: str) -> str:
    """A Python keyword has a trailing underscore."""
    return field_name.removesuffix("_")


def typed_each(cls: Any, values: list[Any]) -> list[Any]:
    """A value that is no JSON object stays as it is."""
    made: list[Any] = []
    present: dict[str, Any] = {}  # by its keys
    try:
        for value in values:
            each = cls(**value)
            if None in value.values():
                each._keys = tuple(value)  # which tells a null from a field that was left out
            present.update(value)
            made.append(each)
        objects = made
    except TypeError:
        made = [_with_other_names(cls, value) if isinstance(value, dict) else value for value in values]
        objects = [each for each in made if isinstance(each, cls)]
        present = _hints(cls)
    for name, convert in _nested_fields(cls):
        if name not in present or (len(objects) == 1 and present[name] in _NOTHING):
            continue
        if owners := [each for each in objects if getattr(each, name) not in _NOTHING]:
            for owner, value in zip(owners, convert([getattr(each, name) for each in owners]), strict=True):
                setattr(owner, name, value)
    return made


def _with_other_names(cls: Any, value: dict[str, Any]) -> Any:
    """For an object with a key that is a Python keyword, or that `cls` does not declare."""
    names = {json_name(name): name for name in _hints(cls)}
    made = cls(**{names[key]: each for key, each in value.items() if key in names})
    vars(made).update({key: each for key, each in value.items() if key not in names}, _keys=tuple(value))
    return made


def _lists(convert: _Converter, lists: list[Any]) -> list[Any]:
    items = iter(convert([item for each in lists for item in each]))
    return [list(islice(items, len(each))) for each in lists]


_hints = cache(get_type_hints)


@cache
def _nested_fields(cls: Any) -> list[tuple[str, _Converter]]:
    return [(name, convert) for name, hint in _hints(cls).items() if (convert := _converter(hint))]


def _converter(hint: Any) -> _Converter | None:
    """None where the JSON value serves as it is."""
    if isinstance(hint, type) and is_dataclass(hint):
        return partial(typed_each, hint)
    inner = next(filter(None, map(_converter, get_args(hint))), None)
    if inner is None or get_origin(hint) in (Union, UnionType):
        return inner
    return partial(_lists, inner)
