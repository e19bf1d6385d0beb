"""Arrays whose items have named numeric fields, such as a tree's nodes. Each field becomes a plain array."""

from typing import Any

import numpy as np

from kernelglass.formats.pickle import arrays
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.records import Record

Layout = tuple[int, dict[str, tuple[np.dtype, int]]]  # an item's size, and each field's type and offset
MOST_FIELDS = 32


def layout_of(dtype: Record) -> Layout | None:
    """The size and fields of a structured data type. None if it has no fields, or one that is no number."""
    match dtype:
        case Record("numpy.dtype", _, (_, _, None, _, Record("builtins.dict") as described, int(size), *_)):
            fields = {}
            for entry in described.entries[: MOST_FIELDS + 1]:
                match entry:
                    case (str(name), (Record() as kind, int(offset))):
                        plain = arrays.plain_dtype(kind)
                        if not is_number(plain):
                            return None
                        fields[name] = np.dtype(plain), offset
                    case _:
                        return None
            return (size, fields) if 0 < len(fields) <= MOST_FIELDS else None
    return None


def is_number(dtype: np.dtype | None) -> bool:
    return dtype is not None and dtype.kind in "iuf"


def by_field(data: bytearray, layout: Layout, shape: Any) -> Record:
    """A record whose state has a view of `data` for each field."""
    (size, fields), shape = layout, arrays.checked_shape(shape)
    if len(shape) != 1 or not data:
        return Record("numpy.ndarray")
    if len(data) != shape[0] * size or not all(0 <= at <= size - kind.itemsize for kind, at in fields.values()):
        raise MalformedError("an array's content does not match its shape")
    views = {name: np.ndarray(shape, kind, data, at, (size,)) for name, (kind, at) in fields.items()}
    return Record("numpy.ndarray", state=views)
