"""A file's column as metadata."""

from collections.abc import Sequence
from typing import Any

from kernelglass.tables.spelling import is_plain_whole


def kept_values(cells: Sequence[Any]) -> list[Any]:
    """A kept column stays as it was written, unless all its texts are plain whole numbers. An empty cell is missing."""
    values = [cell.strip() or None if isinstance(cell, str) else cell for cell in cells]
    if all(isinstance(value, str) and is_plain_whole(value) for value in values if value is not None):
        return [None if value is None else int(value) for value in values]
    return values
