"""SciPy's sparse matrices. Its compiled code trusts every index, so each is checked here first."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from kernelglass.formats import limits
from kernelglass.formats.pickle.arrays import checked_shape
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.records import Record

SPARSE_CLASS = re.compile(r"scipy\.sparse\.(?:\w+\.)?(csr|csc|coo)_(?:matrix|array)")


def sparse_array(record: Record, layout: str) -> sparse.csr_array | Record:
    """The matrix with sorted indices and no duplicates; stored zeros stay. One that is not 2-D stays a record."""
    state = record.state
    shape = checked_shape(state.get("_shape", state.get("shape")))
    if len(shape) != 2:
        return record
    data = _vector(state["data"], "biufc")
    if shape[0] > len(data) + limits.MAX_EMPTY_ROWS:
        raise limits.past_limit("empty rows in an array", limits.MAX_EMPTY_ROWS)
    if layout == "coo":
        rows, columns = state.get("coords") or state.get("indices") or (state["row"], state["col"])
        places = _indices(rows, len(data), shape[0]), _indices(columns, len(data), shape[1])
        matrix = sparse.coo_array((data, places), shape=shape).tocsr()
    elif layout == "csc":
        matrix = sparse.csc_array(_compressed(data, state, *shape[::-1]), shape=shape).tocsr()
    else:
        matrix = sparse.csr_array(_compressed(data, state, *shape), shape=shape)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()  # Its arrays may be shared with another part of the model.
        matrix.sum_duplicates()
    return matrix


def _compressed(data: np.ndarray, state: dict[str, Any], lines: int, width: int) -> tuple[np.ndarray, ...]:
    starts = _indices(state["indptr"], lines + 1, len(data) + 1)
    if starts[0] != 0 or (starts[1:] < starts[:-1]).any():
        raise MalformedError("a sparse matrix has its rows out of order")
    used = int(starts[-1])
    return data[:used], _indices(_vector(state["indices"], "iu")[:used], used, width), starts


def _vector(value: Any, kinds: str) -> np.ndarray:
    if not isinstance(value, np.ndarray) or value.ndim != 1 or value.dtype.kind not in kinds:
        raise MalformedError("a sparse matrix has a part of the wrong kind")
    return value


def _indices(value: Any, length: int, bound: int) -> np.ndarray:
    indices = _vector(value, "iu")
    if len(indices) != length or (length and not 0 <= int(indices.min()) <= int(indices.max()) < bound):
        raise MalformedError("a sparse matrix has indices that do not fit its shape")
    return indices
