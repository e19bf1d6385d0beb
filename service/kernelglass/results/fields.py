"""What the fields of all replies are declared with."""

from dataclasses import field
from typing import Any

Label = str | int | float | bool
Value = str | int | float | bool | None


def about(description: str, **options: Any) -> Any:
    """A field with the text that the OpenAPI document shows for it."""
    return field(metadata={"description": description}, **options)


def optional(description: str) -> Any:
    return about(description, default=None)
