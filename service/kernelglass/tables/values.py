"""The cells of rows that a program makes. Each is JSON, so that 1 and "1", or "NA" and a gap, stay apart."""

import json
import math
from typing import Any

from kernelglass.inputs.cells import plain


def cell_of(value: Any) -> str:
    if value is None:
        return ""
    if type(value) is float and math.isfinite(value):
        return repr(value)
    return json.dumps(value, default=_simpler, skipkeys=True)  # a column that no model reads may hold anything


def value_of(cell: str) -> Any:
    return json.loads(cell) if cell else None


def text_of(cell: str) -> str:
    """As a data file would have it."""
    value = plain(value_of(cell))
    return "" if value is None else str(value)


def _simpler(value: Any) -> Any:
    if getattr(value, "ndim", 0):
        return value.tolist()
    simple = plain(value)
    if simple is None:  # pandas' gaps are NaN to a model, for which None may be a category
        return math.nan
    return str(value) if simple is value else simple
