"""The parts of today's code, in the words of the stored format. Only this file of the guard imports internals."""

from dataclasses import MISSING, fields
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.parts import CLASS_OF, derived_names, is_later
from kernelglass.core.parts.store import write_parts

# Importing the artifact's reader registers every part that an artifact can hold.
from kernelglass.formats.native import read_native, write_native

_PLAIN = {
    NoneType: "null",
    bool: "bool",
    int: "int",
    float: "float",
    str: "str",
    np.ndarray: "array",
    csr_array: "csr",
    Any: "any",
}


def rewrite(artifact, folder):
    write_native(read_native(artifact), folder)


def storable_parts():
    """By tag and field: `types`, a `default` if it has one, and `later` if stored models may lack it."""
    cache_only = cache_only_tags()
    return {tag: describe(cls) for tag, cls in _parts().items() if tag not in cache_only}


def cache_only_tags():
    """The parts that derived data can hold and a model's fields cannot. Only the compiled cache keeps derived data."""
    derived = [_hints(getattr(cls, name).func)["return"] for cls in _parts().values() for name in derived_names(cls)]
    return _reachable(derived) - _reachable([CLASS_OF["model"]])


def describe(cls):
    described, hints = {}, _hints(cls)
    for field in fields(cls):
        entry = described[field.name] = {"types": sorted(_stored_types(hints[field.name]))}
        default = field.default if field.default_factory is MISSING else field.default_factory()
        if default is not MISSING:
            with TemporaryDirectory() as folder:
                entry["default"] = write_parts(default, Path(folder), with_derived=False)
        if is_later(field):
            entry["later"] = True
    return described


def _parts():
    """Other tests register parts of their own."""
    return {tag: cls for tag, cls in CLASS_OF.items() if cls.__module__.startswith("kernelglass.")}


def _hints(owner):
    try:
        return get_type_hints(owner)
    except NameError:  # a name imported for the type checker only
        return get_type_hints(owner, localns={base.__name__: base for cls in _parts().values() for base in cls.__mro__})


def _tags_that_fit(hint):
    """A protocol is met by any part that has its methods."""
    if not isinstance(hint, type) or hint is object:
        return set()
    if getattr(hint, "_is_protocol", False):
        methods = [name for name in dir(hint) if not name.startswith("_") and callable(getattr(hint, name))]
        return {tag for tag, cls in _parts().items() if all(hasattr(cls, name) for name in methods)}
    return {tag for tag, cls in _parts().items() if hint in cls.__mro__}


def _reachable(hints):
    tags, waiting = set(), list(hints)
    while waiting:
        hint = waiting.pop()
        waiting += get_args(hint)
        for tag in _tags_that_fit(get_origin(hint) or hint) - tags:
            tags.add(tag)
            waiting += [_hints(CLASS_OF[tag])[field.name] for field in fields(CLASS_OF[tag])]
    return tags


def _stored_types(hint):
    """The alternatives, such as {"null", "tuple of int"}."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        return {each for option in arguments for each in _stored_types(option)}
    if origin is Literal:
        return {"null" if value is None else f"{type(value).__name__} {value!r}" for value in arguments}
    if origin is dict:
        return {f"dict of {each}" for each in _stored_types(arguments[1])}
    if origin is tuple and arguments[-1] is ...:
        return {f"tuple of {each}" for each in _stored_types(arguments[0])}
    if origin is tuple:
        size = len(arguments)
        return {f"item {at}/{size} of {each}" for at, item in enumerate(arguments) for each in _stored_types(item)}
    if hasattr(origin, "__value__"):  # an alias, as NDArray is
        return _stored_types(origin.__value__)
    if origin in _PLAIN:
        return {_PLAIN[origin]}
    if getattr(origin, "_is_protocol", False) or _tags_that_fit(origin):
        return {"part"}
    raise TypeError(f"{hint} is not a type that can be stored")
