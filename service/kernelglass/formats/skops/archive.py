"""The members of a skops file, which is a zip archive. No size that it declares is taken on trust."""

import io
import json
import math
import re
import zipfile
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats import limits
from kernelglass.formats.pickle import arrays
from kernelglass.formats.pickle.fields import MOST_FIELDS, Layout, by_field, is_number
from kernelglass.formats.pickle.source import MalformedError
from kernelglass.formats.pickle.sparse import sparse_array
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.opaque import NETWORK, why_opaque

SCHEMA = "schema.json"
_CHUNK = 2**20
_FIELD = r"\('(\w*)', '([<>|])([iufV])(\d\d?)'\)"
_ARRAY_HEADER = re.compile(r"\{'descr': (.*), 'fortran_order': (True|False), 'shape': \(([0-9, ]{0,400})\), \} *\n")


class Archive:
    def __init__(self, stream: IO[bytes], outer: "Archive | None" = None) -> None:
        self._zip = zipfile.ZipFile(stream)
        self._outermost: Archive = outer or self
        self._spent = 0
        members = self._zip.infolist()
        if len(members) > limits.MAX_OBJECTS:
            raise limits.past_limit("files in an archive", limits.MAX_OBJECTS)
        # zipfile gives no more of a member than it declares, and all are charged before any is opened.
        self._outermost._spent += sum(member.file_size for member in members)
        if self._outermost._spent > limits.MAX_BYTES:
            raise limits.past_limit("bytes once decompressed", limits.MAX_BYTES)
        # With the other methods, zipfile expands whatever it has read in one go, however large that gets.
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise ModelFileError(
                "the archive is compressed with a method other than deflate, which is not supported. "
                "Save it with skops.io.dump(model, file, compression=zipfile.ZIP_DEFLATED), or uncompressed."
            )

    def schema(self) -> Any:
        names = self._zip.namelist()
        if SCHEMA not in names:
            if any(name.endswith(("/data.pkl", ".weights.h5")) for name in names):  # from torch.save, or Keras
                raise UnsupportedModelError(f"the file holds {NETWORK}, which is not supported. {why_opaque(NETWORK)}")
            raise ModelFileError(
                f"the file is a zip archive with no {SCHEMA}, so skops did not write it. "
                "Unpack it, or save the fitted model with joblib.dump(model, 'model.joblib')."
            )
        if self._zip.getinfo(SCHEMA).file_size > limits.MAX_SCHEMA_BYTES:
            raise limits.past_limit(f"bytes in {SCHEMA}", limits.MAX_SCHEMA_BYTES)
        text, objects, values = bytearray(), 0, 0
        with self._zip.open(SCHEMA) as member:
            for piece in _pieces(member):
                text += piece
                objects, values = objects + piece.count(b"{") + piece.count(b"["), values + piece.count(b",")
                if objects > limits.MAX_OBJECTS:
                    raise limits.past_limit("objects", limits.MAX_OBJECTS)
                if values > limits.MAX_VALUES:
                    raise limits.past_limit("values", limits.MAX_VALUES)
        return json.loads(text)

    def content(self, name: str) -> bytes:
        with self._zip.open(name) as member:
            return b"".join(_pieces(member))

    def array(self, name: str) -> np.ndarray | Record:
        """A record stands for an array with fields, and for dates and other kinds that no model needs."""
        with self._zip.open(name) as member:
            start = member.read(8)
            if not start.startswith(b"\x93NUMPY"):
                raise MalformedError("an array is not in NumPy's format")
            length = int.from_bytes(member.read(2 if start[6] == 1 else 4), "little")
            header = _ARRAY_HEADER.fullmatch(member.read(min(length, _CHUNK)).decode("latin-1"))
            if header is None:
                raise MalformedError("an array has no readable header")
            layout = _layout(header[1])
            length_of = re.fullmatch(r"(\d{1,12}),", header[3])
            if layout and length_of:
                return by_field(bytearray().join(_pieces(member)), layout, (int(length_of[1]),))
            code = re.fullmatch(r"'([<>|=])(\w+)'", header[1])
            dtype = arrays.parse_dtype(code[1], code[2]) if code else None
            if dtype is None:
                return Record("numpy.ndarray")
            shape = arrays.checked_shape(tuple(map(int, header[3].replace(",", " ").split())))
            if member.tell() + math.prod(shape) * dtype.itemsize != self._zip.getinfo(name).file_size:
                raise MalformedError("an array's content does not match its shape")
            data = bytearray()
            for piece in _pieces(member):
                data += piece
        return arrays.array_of_bytes(data, dtype, shape, header[2] == "True")

    def sparse(self, name: str) -> Any:
        """SciPy saves a matrix as an archive of arrays."""
        inner = Archive(io.BytesIO(self.content(name)), self._outermost)
        state: dict[str, Any] = {file.removesuffix(".npy"): inner.array(file) for file in set(inner._zip.namelist())}
        layout = state["format"].item()
        layout = layout.decode() if isinstance(layout, bytes) else layout
        if layout not in ("csr", "csc", "coo"):
            return Record("scipy.sparse.spmatrix")
        state["shape"] = tuple(state["shape"][:33].tolist())
        if "coords" in state:
            state["coords"] = tuple(state["coords"][:3])
        return sparse_array(Record(f"scipy.sparse.{layout}_matrix", state=state), layout)


def _layout(description: str) -> Layout | None:
    """The layout of an array with numeric fields. A field without a name is padding."""
    if not re.fullmatch(rf"\[({_FIELD}(, )?){{1,{MOST_FIELDS}}}\]", description):
        return None
    size, fields = 0, {}
    for name, order, kind, width in re.findall(_FIELD, description):
        if name:
            dtype = arrays.parse_dtype(order, kind + width)
            if not is_number(dtype):
                return None
            fields[name] = np.dtype(dtype), size
        size += int(width)
    return size, fields


def _pieces(member: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: member.read(_CHUNK), b"")
