"""Any tree of parts as a JSON tree and plain `.npy` files, and back.

Plain values stand for themselves and a list is a tuple. Everything else is an object that says what it is:
`{"float": "nan"}`, `{"dict": {...}}`, `{"array": "file.npy"}`, `{"csr": [shape, data, indices, indptr]}` or
`{"part": tag, "fields": {...}, "derived": {...}}`. Reading trusts neither the tree nor the files.
Beside derived data there is also `{"within": [image, start, dtype, length]}`, for a vector that derived bytes hold too.
"""

import errno
import math
import mmap
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import MISSING, fields
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.lib import format as npy
from scipy.sparse import csr_array

from kernelglass.core.parts import CLASS_OF, TAG_OF, derived_names
from kernelglass.errors import ModelFileError

# Each map holds a file descriptor, which is worth spending only on an array that is worth sharing.
SMALLEST_MAPPED_BYTES = 2**20

_ARRAY_KINDS = "biufSU"
ARRAY_FILE_NAME = re.compile(r"[\w-][\w.-]*\.npy", re.ASCII)
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}

_derived_names = cache(derived_names)

Save = Callable[[Path, np.ndarray], None]


def write_parts(root: Any, folder: Path, *, with_derived: bool, save: Save = np.save) -> Any:
    """Write the arrays of `root` into `folder` and return the strict JSON tree that refers to them."""
    folder.mkdir(parents=True, exist_ok=True)
    return _Writer(folder, with_derived, save).write(root, ())


def read_parts(
    tree: Any,
    folder: Path,
    *,
    mapped: bool,
    checked_files: Collection[str] | None = None,
    at_hand: Mapping[str, np.ndarray] | None = None,
) -> Any:
    """The inverse of `write_parts`. Arrays are read-only. The parts' own `check()` is left to the caller.

    A user's tree comes with `checked_files`. It may refer to no other file, and hold no derived data, which no
    `check()` looks at. The files whose arrays are `at_hand` are not read.
    """
    try:
        return _Reader(folder, mapped, checked_files, dict(at_hand or {})).read(tree, "model")
    except RecursionError:
        raise _damaged("model", "it is nested too deeply") from None


class _Writer:
    def __init__(self, folder: Path, with_derived: bool, save: Save) -> None:
        self._folder = folder
        self._save = save
        self._with_derived = with_derived
        # Holding each array keeps its id from being given to another.
        self._written: dict[int, tuple[np.ndarray, str]] = {}
        self._images: list[tuple[np.ndarray, tuple[str, ...]]] = []  # derived bytes, and their places

    def write(self, value: Any, place: tuple[str, ...]) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, tuple | list):
            return [self.write(item, (*place, str(index))) for index, item in enumerate(value)]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.write(item, (*place, key)) for key, item in value.items()}}
        if isinstance(value, np.ndarray) and value.dtype.kind in _ARRAY_KINDS:
            return self._within_image(value) or {"array": self._array(value, place)}
        if isinstance(value, csr_array):
            return {"csr": list(self._attributes(value, ["shape", "data", "indices", "indptr"], place).values())}
        if type(value) in TAG_OF:
            names = [field.name for field in fields(value)]
            derived = _derived_names(value.__class__) if self._with_derived else []
            self._images += [(getattr(value, n), (*place, n)) for n in derived if _is_bytes(getattr(value, n))]
            node = {"part": TAG_OF[type(value)], "fields": self._attributes(value, names, place)}
            if derived:
                node["derived"] = self._attributes(value, derived, place)
            return node
        raise TypeError(f"cannot store the {getattr(value, 'dtype', type(value).__name__)} at {'.'.join(place)}")

    def _attributes(self, owner: Any, names: list[str], place: tuple[str, ...]) -> dict[str, Any]:
        return {name: self.write(getattr(owner, name), (*place, name)) for name in names}

    def _within_image(self, array: np.ndarray) -> dict[str, Any] | None:
        """A library's image of a part repeats the part's own vectors, which then need no files."""
        if array.ndim != 1 or array.nbytes < SMALLEST_MAPPED_BYTES or not array.flags.c_contiguous or _is_bytes(array):
            return None
        own = array.view(np.uint8)
        for image, place in self._images:
            found = re.search(re.escape(own[:64].tobytes()), image.data)
            if found and np.array_equal(image[found.start() :][: len(own)], own):
                return {"within": [{"array": self._array(image, place)}, found.start(), array.dtype.str, len(array)]}
        return None

    def _array(self, array: np.ndarray, place: tuple[str, ...]) -> str:
        if id(array) not in self._written:
            label = re.sub(r"[^\w.]", "_", ".".join(place), flags=re.ASCII)[-80:] or "array"
            name = f"{len(self._written):03}-{label}.npy"
            self._save(self._folder / name, array)
            self._written[id(array)] = array, name
        return self._written[id(array)][1]


def _is_bytes(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim == 1


class _Reader:
    def __init__(
        self, folder: Path, mapped: bool, checked_files: Collection[str] | None, arrays: dict[str, np.ndarray]
    ) -> None:
        self._folder = folder
        self._checked_files = checked_files
        self._mapped = mapped
        self._arrays = arrays

    def read(self, node: Any, place: str) -> Any:
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return tuple(self.read(item, place) for item in node)
            case {"float": "nan" | "inf" | "-inf" as text} if len(node) == 1:
                return float(text)
            case {"dict": dict(items)} if len(node) == 1:
                return {key: self.read(item, f"{place}.{key}") for key, item in items.items()}
            case {"array": str(name)} if len(node) == 1:
                if name not in self._arrays:
                    self._arrays[name] = self._array(name, place)
                return self._arrays[name]
            case {"within": [image, int(start), str(dtype), int(length)]} if self._checked_files is None:
                return np.frombuffer(self.read(image, place), dtype, length, start)
            case {"csr": [[int(), int()], _, _, _] as pieces} if len(node) == 1:
                return _sparse(self.read(pieces, place), place)
            case {"part": str(tag), "fields": dict(given), **rest} if rest.keys() <= {"derived"}:
                return self._part(tag, given, node.get("derived", {}), place)
        raise _damaged(place, "it is not a stored value")

    def _part(self, tag: str, given: dict[str, Any], derived: Any, place: str) -> Any:
        if tag not in CLASS_OF:
            raise ModelFileError(f"{place} is of the unknown kind {tag!r}. A newer kernelglass may know it.")
        cls = CLASS_OF[tag]
        if not isinstance(derived, dict) or (derived and self._checked_files is not None):
            raise _damaged(place, "it is not a stored value")
        unknown = (given.keys() - {field.name for field in fields(cls)}) | (derived.keys() - _derived_names(cls))
        if unknown:
            raise ModelFileError(f"{place} has the unknown field {min(unknown)!r}. A newer kernelglass may know it.")
        values = {name: self.read(item, f"{place}.{name}") for name, item in given.items()}
        for field in fields(cls):
            if field.name not in values:
                if field.default is MISSING and field.default_factory is MISSING:
                    raise _damaged(place, f"the field {field.name!r} is missing")
            elif not _fits(values[field.name], _annotations(cls).get(field.name, Any)):
                raise _damaged(f"{place}.{field.name}", f"it cannot be this {type(values[field.name]).__name__}")
        built = cls(**values)
        built.__dict__.update({name: self.read(item, f"{place}.{name}") for name, item in derived.items()})
        return built

    def _array(self, name: str, place: str) -> np.ndarray:
        if not ARRAY_FILE_NAME.fullmatch(name):
            raise _damaged(place, f"{name!r} is not the name of an array file in the model's folder")
        if self._checked_files is not None and name not in self._checked_files:
            raise _damaged(place, f"{name} has no checksum")
        try:
            return _read_array(self._folder / name, self._mapped)
        except OSError as error:
            if error.errno == errno.ENOMEM:
                raise MemoryError(f"{name} cannot be mapped") from error
            raise _damaged(place, f"{name} cannot be read ({error.strerror})") from error
        except MemoryError:
            raise
        except Exception as error:  # NumPy's header parser raises many kinds
            raise _damaged(place, f"{name} is cut short or is not a plain array") from error


def _read_array(path: Path, mapped: bool) -> np.ndarray:
    size = path.stat().st_size
    if not path.is_file():
        raise ValueError("not a regular file")
    with path.open("rb") as file:
        shape, by_column, dtype = _HEADER_READERS[npy.read_magic(file)](file)
        start = file.tell()
        # Compared before anything is allocated: a header can declare any shape.
        if dtype.kind not in _ARRAY_KINDS or math.prod(shape) * dtype.itemsize != size - start:
            raise ValueError("the header does not describe the content")
        if mapped and size >= SMALLEST_MAPPED_BYTES:
            flat = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), dtype, offset=start)
        else:
            flat = np.frombuffer(file.read(), dtype)
    return flat.reshape(shape, order="F" if by_column else "C")


def _sparse(pieces: tuple[Any, ...], place: str) -> csr_array:
    shape, data, indices, indptr = pieces
    for array, kinds in (data, "biuf"), (indices, "i"), (indptr, "i"):
        if not isinstance(array, np.ndarray) or array.dtype.kind not in kinds:
            raise _damaged(place, "a piece of the sparse matrix has the wrong type")
    try:
        matrix = csr_array((data, indices, indptr), shape=shape, copy=False)
        # SciPy's compiled loops follow the indices unchecked, and its own check skips a matrix that claims to be empty.
        matrix.check_format(full_check=True)
        if (indptr[1:] < indptr[:-1]).any():
            raise ValueError("the rows overlap")
    except (ValueError, OverflowError) as error:
        raise _damaged(place, "the sparse matrix's indices do not fit its shape") from error
    return matrix


@cache
def _annotations(cls: type) -> dict[str, Any]:
    try:
        return get_type_hints(cls)
    except NameError:  # a name imported for the type checker only
        return {}


def _fits(value: Any, annotation: Any) -> bool:
    """Whether `value` is of the annotated type, as far as that can be told. Shapes and dtypes are for `check()`."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, NoneType | int | str) and value in arguments
    if origin is tuple and arguments and isinstance(value, tuple):
        if arguments[-1] is ...:
            return all(_fits(item, arguments[0]) for item in value)
        return len(value) == len(arguments) and all(map(_fits, value, arguments))
    if origin is dict and arguments and isinstance(value, dict):
        return all(_fits(item, arguments[1]) for item in value.values())
    if origin in (int, float):
        return type(value) in (int, origin)
    if hasattr(origin, "__value__"):  # an alias, as NDArray is
        return _fits(value, origin.__value__)
    if origin is Any or not isinstance(origin, type):
        return True
    if getattr(origin, "_is_protocol", False):
        return type(value) in TAG_OF
    return isinstance(value, origin)


def _damaged(place: str, complaint: str) -> ModelFileError:
    return ModelFileError(f"the stored model is damaged at {place}: {complaint}. Copy or publish it again.")
