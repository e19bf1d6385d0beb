"""Turns the machine's records into values, and bounds how deep and how large the result is."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from kernelglass.formats import limits
from kernelglass.formats.pickle import arrays
from kernelglass.formats.pickle.calls import name_of
from kernelglass.formats.pickle.fields import by_field, layout_of
from kernelglass.formats.pickle.labelled import pandas_values
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.pickle.sparse import SPARSE_CLASS, sparse_array
from kernelglass.formats.records import Name, Record

CYCLE = Name("<an object that contains itself>")
"""Stands where an object refers back to one that holds it, so that any walk over the result ends."""

_LEAVES = frozenset({type(None), bool, int, float, str, Name})
_PLAIN_ARRAYS = {"ndarray", "matrix", "memmap"}


class Resolver:
    """Resolves one file. What the file shares stays shared."""

    def __init__(self) -> None:
        # By id: the node (which keeps its id taken), its value, how many values it holds, and how deep.
        self._done: dict[int, tuple[Any, Any, int, int]] = {}
        self._values = self._bytes = self._depth = self._deepest = 0

    def resolve(self, node: Any) -> Any:
        if type(node) in _LEAVES:
            return node
        if known := self._done.get(id(node)):
            _, value, size, height = known
            self._count(size, self._depth + height)
            return value
        self._done[id(node)] = (node, CYCLE, 0, 0)
        values_before, deepest_before = self._values, self._deepest
        self._deepest = self._depth = self._depth + 1
        self._count(1, self._depth)
        if isinstance(node, Record):
            value = _BUILDERS.get(node.name, Resolver._record)(self, node)
        elif isinstance(node, bytearray):
            value = bytes(self._buffer(node))
        else:
            value = self._each(node) if isinstance(node, list) else tuple(self._each(node))
        self._depth -= 1
        self._done[id(node)] = (node, value, self._values - values_before, self._deepest - self._depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _count(self, values: int, depth: int = 0) -> None:
        self._values += values
        if self._values > limits.MAX_VALUES:
            raise limits.past_limit("values", limits.MAX_VALUES)
        if depth > self._deepest:
            self._deepest = depth
        if depth > limits.MAX_DEPTH:
            raise limits.past_limit("levels of nesting", limits.MAX_DEPTH)

    def _spend(self, size: int) -> None:
        self._bytes += size
        if self._bytes > limits.MAX_BYTES:
            raise limits.past_limit("bytes of arrays", limits.MAX_BYTES)

    def _each(self, nodes: Any) -> list[Any]:
        if not isinstance(nodes, list | tuple):
            raise MalformedError("a list is missing")
        self._count(len(nodes))
        return [node if type(node) in _LEAVES else self.resolve(node) for node in nodes]

    def _entries(self, record: Record) -> tuple[list[Any], list[Any]]:
        return self._each([key for key, _ in record.entries]), self._each([value for _, value in record.entries])

    def _buffer(self, node: Any) -> bytearray:
        """The bytes that a node stands for, in any protocol's spelling."""
        match node:
            case bytearray():
                data = node
            case str(text) | Record("_codecs.encode" | "builtins.bytearray", (str(text), "latin1" | "latin-1")):
                data = bytearray(text, "latin-1")
            case Record("builtins.bytes" | "builtins.bytearray", ()):
                data = bytearray()
            case Record("builtins.bytearray", (bytearray() | Record("_codecs.encode") as inner,)):
                return self._buffer(inner)
            case _:
                raise MalformedError("bytes are missing")
        self._spend(len(data))
        return data

    def _record(self, record: Record) -> Any:
        inert = Record(record.name, tuple(self._each(record.args)), self.resolve(record.state))
        if record.items or record.entries:
            inert.items, inert.entries = self._each(record.items), list(zip(*self._entries(record), strict=True))
        if match := SPARSE_CLASS.fullmatch(record.name):
            matrix = sparse_array(inert, layout=match[1])
            if isinstance(matrix, sparse.csr_array):
                self._spend(matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes)
            return matrix
        if record.name.startswith("pandas."):
            values = pandas_values(inert)
            self._spend(values.nbytes if isinstance(values, np.ndarray) else 0)
            if isinstance(values, np.ndarray) and record.name.endswith(".ArrowStringArray"):
                self._count(len(values))  # These strings are made here, from bytes that other arrays may share.
                self._spend(sum(map(len, values)))
            return values
        return inert

    def _dict(self, record: Record) -> dict[Any, Any]:
        keys, values = self._entries(record)
        result = dict(zip(hashable(keys), values, strict=True))
        # Protocols 0 and 1 hand a subclass its content as an argument. So did OrderedDict in Python 2.
        match self._each(record.args):
            case [dict(content)]:
                return content | result
            case [list(pairs)]:
                return dict(zip(hashable([key for key, _ in pairs]), [v for _, v in pairs], strict=True)) | result
        return result

    def _set(self, record: Record) -> set[Any]:
        return set(hashable(self._each(record.args[0] if record.args else record.items)))

    def _dtype(self, record: Record) -> Any:
        dtype = arrays.plain_dtype(record)
        return self._record(record) if dtype is None else dtype.newbyteorder("=")

    def _scalar(self, record: Record) -> Any:
        dtype = arrays.plain_dtype(record.args[0])
        if dtype is None or dtype.hasobject:
            return self._record(record)
        return arrays.scalar(self._buffer(record.args[1]), dtype)

    def _array(self, record: Record) -> Any:
        *_, shape, dtype_record, fortran, data = record.state
        dtype = arrays.plain_dtype(dtype_record)
        if layout := layout_of(dtype_record):
            return by_field(self._buffer(data), layout, shape)
        if dtype is None or not _is_plain_array(record.args[0]):
            return self._record(record)
        if dtype.hasobject:
            return arrays.array_of_objects(self._each(data), shape)
        return arrays.array_of_bytes(self._buffer(data), dtype, shape, bool(fortran))

    def _array_from_buffer(self, record: Record) -> Any:
        data, dtype_record, shape, order, *axes = record.args
        if layout := layout_of(dtype_record):
            return by_field(self._buffer(data), layout, shape)
        dtype = arrays.plain_dtype(dtype_record)
        if dtype is None:
            return self._record(record)
        array = arrays.array_of_bytes(self._buffer(data), dtype, shape, order == "F")
        return array.transpose(self._each(axes[0])) if order == "K" and axes else array

    def _joblib_array(self, record: Record) -> Any:
        fields, (payload,) = arrays.joblib_fields(record), record.items
        if not isinstance(payload, bytearray):
            return self.resolve(payload)
        if layout := layout_of(fields["dtype"]):
            return by_field(self._buffer(payload), layout, fields["shape"])
        dtype = arrays.plain_dtype(fields["dtype"])
        if dtype is None:
            return Record(record.name, state=self.resolve(record.state))
        return arrays.array_of_bytes(self._buffer(payload), dtype, fields["shape"], fields["order"] == "F")


def _is_plain_array(cls: Any) -> bool:
    return isinstance(cls, Name) and cls.name.startswith("numpy.") and cls.name.rpartition(".")[2] in _PLAIN_ARRAYS


def hashable(keys: list[Any]) -> list[Any]:
    """The keys, ready for a dict or a set, and checked for hashes that were made to collide."""
    if all(type(key) is str for key in keys):  # Python salts the hashes of strings.
        return keys
    keys = [_as_key(key) for key in keys]
    if max(Counter(map(hash, keys)).values()) > limits.MAX_EQUAL_HASHES:
        raise limits.past_limit("keys with the same hash", limits.MAX_EQUAL_HASHES)
    return keys


def _as_key(value: Any) -> Any:
    """Some objects that were hashable, such as a frozenset, resolve to values that are not."""
    if isinstance(value, tuple):
        return tuple(map(_as_key, value))
    if isinstance(value, set | dict | list | slice | np.ndarray | sparse.csr_array):
        return Record(f"{type(value).__module__}.{type(value).__name__}", (value,))
    return value


def _named(names: Iterable[str], builder: Callable[[Resolver, Record], Any]) -> dict[str, Any]:
    return dict.fromkeys(names, builder)


def _in_numpy_core(name: str) -> list[str]:
    return [f"numpy.core.{name}", f"numpy._core.{name}"]  # NumPy 1 and NumPy 2


_BUILDERS: dict[str, Callable[[Resolver, Record], Any]] = {
    **_named(["builtins.dict", "collections.OrderedDict", "collections.defaultdict"], Resolver._dict),
    **_named(["sklearn.utils.Bunch", "sklearn.utils._bunch.Bunch"], Resolver._dict),
    **_named(["builtins.set", "builtins.frozenset"], Resolver._set),
    **_named(["builtins.bytes", "builtins.bytearray", "_codecs.encode"], lambda r, node: bytes(r._buffer(node))),
    "builtins.slice": lambda r, node: slice(*r._each(node.args)),
    "builtins.range": lambda r, node: range(*r._each(node.args)),
    "numpy.dtype": Resolver._dtype,
    "numpy.core._ufunc_reconstruct": lambda r, node: name_of(*node.args),  # a function, before NumPy 1.20
    **_named(_in_numpy_core("multiarray.scalar"), Resolver._scalar),
    **_named(_in_numpy_core("multiarray._reconstruct"), Resolver._array),
    **_named(_in_numpy_core("numeric._frombuffer"), Resolver._array_from_buffer),
    **_named(arrays.JOBLIB_ARRAYS, Resolver._joblib_array),
}
