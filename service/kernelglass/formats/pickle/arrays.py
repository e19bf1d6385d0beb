"""NumPy's dtypes, scalars and arrays, rebuilt from checked parts and never through NumPy's own unpickling."""

import math
import re
from functools import lru_cache
from typing import Any

import numpy as np

from kernelglass.formats import limits
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.records import Record

JOBLIB_ARRAYS = {
    "joblib.numpy_pickle.NumpyArrayWrapper",
    "sklearn.externals.joblib.numpy_pickle.NumpyArrayWrapper",
}
_STRING_DTYPE = "numpy._core._internal._convert_to_stringdtype_kwargs"
_PLAIN_CODE = re.compile(r"b1|[iu][1248]|f(2|4|8|16)|c(8|16|32)|[US][0-9]{1,8}|O[48]?")
_HOLDS_OBJECTS = 0x01  # A bit of a dtype's flags.


def plain_dtype(record: Any) -> np.dtype | None:
    """The dtype in the file's byte order, or None for records, dates and other kinds that no model needs."""
    match record:
        case Record("numpy.dtype", (str(code), *_), (_, "<" | ">" | "|" | "=" as byte_order, None, None, *_)):
            return parse_dtype(byte_order, code)
        case Record(name) if name == _STRING_DTYPE:
            return np.dtype(object)
        case Record():
            return None
    raise MalformedError("an array has no data type")


@lru_cache(maxsize=64)
def parse_dtype(byte_order: str, code: str) -> np.dtype | None:
    if not _PLAIN_CODE.fullmatch(code):
        return None
    return np.dtype(object) if code[0] == "O" else np.dtype(byte_order + code)


def checked_shape(shape: Any) -> tuple[int, ...]:
    if not isinstance(shape, tuple) or len(shape) > 32 or not all(type(n) is int and n >= 0 for n in shape):
        raise MalformedError("an array has an impossible shape")
    if max(shape, default=0) > limits.MAX_AXIS:
        raise limits.past_limit("entries along an array's axis", limits.MAX_AXIS)
    return shape


def joblib_fields(wrapper: Record) -> dict[str, Any]:
    entries = wrapper.state.entries
    if len(entries) > 16:
        raise MalformedError("an array's description is too long")
    return {key: value for key, value in entries if isinstance(key, str)}


def joblib_payload(wrapper: Record) -> tuple[int | None, bool]:
    """How many bytes follow the wrapper (None if a pickle does), and whether padding comes first."""
    fields = joblib_fields(wrapper)
    item_size = _item_size(fields["dtype"])
    size = None if item_size is None else item_size * math.prod(checked_shape(fields["shape"]))
    return size, fields.get("numpy_array_alignment_bytes") is not None


def _item_size(record: Record) -> int | None:
    dtype = plain_dtype(record)
    if dtype is not None:
        return None if dtype.hasobject else dtype.itemsize
    match record:
        case Record("numpy.dtype", ("M8" | "m8", *_)):
            return 8
        case Record("numpy.dtype", _, (_, _, _, _, _, int(size), _, int(flags), *_)) if size >= 0:
            return None if flags & _HOLDS_OBJECTS else size
    raise MalformedError("an array has an unknown data type")


def array_of_bytes(data: bytearray, dtype: np.dtype, shape: Any, fortran: bool) -> np.ndarray:
    """An array that uses `data` in place, unless its byte order is foreign."""
    count = math.prod(checked_shape(shape))
    if dtype.hasobject or len(data) != count * dtype.itemsize:
        raise MalformedError("an array's content does not match its shape")
    if not data:
        _check_empty(shape)
        return np.zeros(shape, dtype.newbyteorder("="))
    flat = np.frombuffer(data, dtype).astype(dtype.newbyteorder("="), copy=False)
    # NumPy trusts that text is Unicode and that a bool is 0 or 1.
    if dtype.kind == "U" and flat.view(np.uint32).max() > 0x10FFFF:
        raise MalformedError("an array of text holds something else")
    if dtype.kind == "b" and flat.view(np.uint8).max() > 1:
        flat = flat.view(np.uint8) != 0
    return flat.reshape(shape, order="F" if fortran else "C")


def array_of_objects(items: Any, shape: Any) -> np.ndarray:
    """NumPy lists the objects row by row, whatever the array's layout."""
    if not isinstance(items, list) or len(items) != math.prod(checked_shape(shape)):
        raise MalformedError("an array's content does not match its shape")
    if not items:
        _check_empty(shape)
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _check_empty(shape: tuple[int, ...]) -> None:
    if math.prod(length for length in shape if length) > limits.MAX_EMPTY_ROWS:
        raise limits.past_limit("empty rows in an array", limits.MAX_EMPTY_ROWS)


def scalar(data: bytearray, dtype: np.dtype) -> Any:
    if dtype.kind in "iu" and len(data) == dtype.itemsize and dtype.isnative:
        return np.frombuffer(data, dtype).item()  # A vocabulary holds one of these for each term.
    if dtype.kind in "US" and not dtype.itemsize:
        return "" if dtype.kind == "U" else b""
    value = array_of_bytes(data, dtype, (), fortran=False).item()
    if dtype.kind == "c":
        return Record("builtins.complex", (float(value.real), float(value.imag)))
    return float(value) if dtype.kind == "f" else value
