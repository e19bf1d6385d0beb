"""A filter on the columns that were kept with the training rows. A row needs one of the values of every column."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence

Where = Mapping[str, Sequence[str | int | float | bool | None]]


def where_in(conditions: Iterable[str], separator: str) -> dict[str, list[str]]:
    """From texts such as tenant=acme. Raises ValueError for one that lacks the separator or the column."""
    where: dict[str, list[str]] = {}
    for condition in conditions:
        column, found, value = condition.partition(separator)
        if not (column and found):
            raise ValueError(f"expected a column and a value, as in tenant{separator}acme.")
        where.setdefault(column, []).append(value)
    return where


def both(one: Where, other: Where) -> Where:
    """The filter that passes the rows which pass both."""
    joined = {**one, **other}
    for column in one.keys() & other.keys():
        allowed = {value if value is None else _spelt(value) for value in one[column]}
        joined[column] = [value for value in other[column] if (value if value is None else _spelt(value)) in allowed]
    return joined


def marks_of(where: Where | None) -> tuple[str, ...]:
    """A word for each column's condition, which records keep so that they can be found by it."""
    conditions = [[column, sorted(set(map(_spelt, values)))] for column, values in (where or {}).items()]
    return tuple(hashlib.sha256(json.dumps(each).encode()).hexdigest()[:32] for each in conditions)


def _spelt(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
