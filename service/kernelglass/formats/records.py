"""Inert stand-ins for the classes, functions and objects that a model file mentions."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Name:
    """A class or function that the file refers to without calling it, such as "numpy.log1p"."""

    name: str


@dataclass(eq=False, repr=False, slots=True)
class Record:
    """An object that the file asks for: what it would have called, and with what."""

    name: str
    args: tuple[Any, ...] = ()
    state: Any = None
    """Usually the dict of the object's attributes."""
    items: list[Any] = field(default_factory=list)
    """What was appended, if the object is like a list."""
    entries: list[tuple[Any, Any]] = field(default_factory=list)
    """The keys and values that were set, if the object is like a dict."""

    def __repr__(self) -> str:
        return f"<{self.name}>"
