"""The values of a pandas Index or Series, which users pass as lists of columns or categories."""

from itertools import pairwise

import numpy as np

from kernelglass.formats import limits
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.records import Name, Record

_ARROW_OFFSETS = {"string": "<i4", "large_string": "<i8"}


def pandas_values(record: Record) -> np.ndarray | Record:
    """The plain values as an array. Anything else from pandas stays a record."""
    kind = record.name.rpartition(".")[2]
    match kind, record.args, record.state:
        case "_new_Index", (Name(cls), {"start": int(start), "stop": int(stop), "step": int(step)}), _:
            # A long range is the row index of some table, and has no stored values to back its size.
            if (
                cls.endswith(".RangeIndex")
                and len(range(start, stop, step)[: limits.MAX_RANGE + 1]) <= limits.MAX_RANGE
            ):
                return np.array(range(start, stop, step), dtype=np.int64)
        case "_new_Index", (_, {"data": np.ndarray() as values}), _:
            return values
        case "__pyx_unpickle_NDArrayBacked", (Name(cls), *_), (_, np.ndarray() as values, *_):
            if cls.endswith((".StringArray", ".StringArrayNumpySemantics")):
                return values
        case "ArrowStringArray", _, {"_pa_array": Record("pyarrow.lib._restore_array", (layout,))}:
            if (strings := _arrow_strings(layout)) is not None:
                return strings
        case "Series", _, {"_mgr": Record(state=(_, [np.ndarray() as values], *_))}:
            return values
        case "Series", _, {"_data": Record(state=(_, [np.ndarray() as values], *_))}:  # before pandas 1.1
            return values
    return record


def _arrow_strings(layout: object) -> np.ndarray | None:
    """Where pyarrow is installed, pandas keeps strings as one run of UTF-8, with the offset at which each starts."""
    match layout:
        case (
            Record(args=(str(kind),)),
            int(length),
            0,  # the number of missing values
            int(first),
            [_, Record(args=(bytes(offsets),)), Record(args=(bytes(text),))],
            *_,
        ) if kind in _ARROW_OFFSETS and 0 <= length <= limits.MAX_RANGE and first >= 0:
            bounds = np.frombuffer(offsets, _ARROW_OFFSETS[kind])[first : first + length + 1].tolist()
        case _:
            return None
    if len(bounds) != length + 1 or bounds != sorted(bounds) or bounds[0] < 0 or bounds[-1] > len(text):
        raise MalformedError("the offsets of some strings do not fit their text")
    return np.array([text[start:end].decode() for start, end in pairwise(bounds)], dtype=object)


def frame_numbers(record: Record) -> np.ndarray | None:
    """The table of a DataFrame of plain numbers, else None. pandas keeps the columns of one dtype in a block."""
    match record.name.rpartition(".")[2], record.state:
        case "DataFrame", {"_mgr": Record(args=(tuple(blocks), [np.ndarray(ndim=1) as names, _], *_))}:
            columns: dict[int, np.ndarray] = {}
        case _:
            return None
    for block in blocks:
        match block:
            case Record(args=(np.ndarray(ndim=2) as values, slice() | np.ndarray() as where, *_)):
                places = range(len(names))[where] if isinstance(where, slice) else where.tolist()
                if values.dtype.kind not in "fiub" or len(places) != len(values) or len(columns) >= len(names):
                    return None
                columns.update(zip(places, values, strict=True))
            case _:
                return None
    if not columns or sorted(columns) != list(range(len(names))):
        return None
    if len(names) * len(columns[0]) * 8 > limits.MAX_BYTES:  # Blocks may share their values.
        raise limits.past_limit("bytes of arrays", limits.MAX_BYTES)
    return np.column_stack([columns[place] for place in range(len(names))])
