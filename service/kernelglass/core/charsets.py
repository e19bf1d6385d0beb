"""The encoding that a command or a request states for its data."""

import codecs
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

_NO_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "charmap")


class Reading(NamedTuple):
    encoding: str | None
    report: Callable[[str], None] | None


_UNSTATED = Reading(None, None)
_reading = ContextVar("reading", default=_UNSTATED)


@contextmanager
def reading_text(encoding: str | None, report: Callable[[str], None] | None = None) -> Iterator[None]:
    """Holds for every data file of a command or request. `report` is told of an encoding that was worked out."""
    token = _reading.set(Reading(encoding, report))
    try:
        yield
    finally:
        _reading.reset(token)


def known_encoding(name: str) -> str | None:
    """Python's name for it, if it is an encoding of text."""
    try:
        "a".encode(name)
        found = codecs.lookup(name).name
    except (LookupError, ValueError):
        return None
    return None if found in _NO_CHARSETS else found


def current_reading() -> Reading:
    return _reading.get()
