"""The values of a pandas Index or Series, which users pass as lists of columns or categories."""

import numpy as np

from kernelglass.formats import limits
from kernelglass.formats.records import Name, Record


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
        case "Series", _, {"_mgr": Record(state=(_, [np.ndarray() as values], *_))}:
            return values
    return record
