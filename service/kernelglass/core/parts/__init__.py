"""A model is a tree of parts: frozen dataclasses of plain values, arrays and other parts.

That is all `store` needs to write any model to a folder and map it back. A part's tag and field names
are part of the stored format: never rename them, and declare a field that a released part gains with `later`.
"""

from collections.abc import Callable, Iterator
from dataclasses import Field, dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar, dataclass_transform

from kernelglass.errors import ModelFileError

T = TypeVar("T")

CLASS_OF: dict[str, type] = {}
TAG_OF: dict[type, str] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
def part(tag: str) -> Callable[[type[T]], type[T]]:
    """Make a class a storable part. It may define `check()`, to be run on what was read from a user's file."""

    def register(cls: type[T]) -> type[T]:
        if CLASS_OF.setdefault(tag, cls) is not cls:
            raise TypeError(f"two parts are tagged {tag!r}")
        TAG_OF[cls] = tag
        return dataclass(frozen=True, eq=False)(cls)

    return register


def later(default: T) -> T:
    """A field added to a released part. Models that were stored before then lack it.

    `default` must mean what the part meant before it had the field.
    """
    return field(default=default, metadata={"later": True})


def is_later(declared: Field[Any]) -> bool:
    return "later" in declared.metadata


class derived(cached_property[T]):
    """A cached property that the compiled cache keeps, so that workers map it instead of computing it."""


def derived_names(cls: type) -> list[str]:
    return [name for name in dir(cls) if isinstance(getattr(cls, name, None), derived)]


def walk(value: Any) -> Iterator[Any]:
    """Every part in `value`, children first."""
    if isinstance(value, tuple):
        for item in value:
            yield from walk(item)
    elif type(value) in TAG_OF:
        for declared in fields(value):
            yield from walk(getattr(value, declared.name))
        yield value


def verify(root: Any) -> None:
    for node in walk(root):
        if hasattr(node, "check"):
            node.check()


def require(condition: Any, complaint: str) -> None:
    if not condition:
        raise ModelFileError(f"the model is inconsistent: {complaint}. Save it again from the fitted estimator.")
