"""The quoting of users' text in messages."""

import json
from collections.abc import Iterable
from json.encoder import encode_basestring
from typing import Any


def clipped(text: str, length: int = 60) -> str:
    """Short, and safe to encode."""
    return (text if len(text) <= length else text[:length] + "...").encode(errors="replace").decode()


def quoted(value: Any) -> str:
    if isinstance(value, str):
        return encode_basestring(clipped(value))
    if isinstance(value, int) and abs(value) > 10**60:
        return "a huge number"
    if type(value) is int:
        return str(value)
    if value is None or isinstance(value, bool | int | float):
        return json.dumps(value)
    if isinstance(value, list | tuple):
        return "an array"
    return "an object" if isinstance(value, dict) else f"a {type(value).__name__}"


def listed(values: Iterable[Any], most: int = 12) -> str:
    values = list(values)
    more = f" and {len(values) - most} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more
