"""Tensors on the wire, as JSON or in the binary extension. No memory is set aside for a merely stated size."""

import math
import re
import struct
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from kernelglass.core.quoting import clipped, listed, quoted
from kernelglass.errors import Fault, InvalidInputError, UnreadableInputError
from kernelglass.web.bodies import parse_json
from kernelglass.web.protocols.envelopes import refusal
from kernelglass.web.protocols.open_inference.declared import DTYPES, decoded, typed

JSON_LENGTH = "Inference-Header-Content-Length"
DATATYPES = (*DTYPES, "BYTES")
_LENGTH = struct.Struct("<I")


@dataclass(frozen=True)
class Tensor:
    """An input whose values have not been read yet."""

    name: str
    datatype: str
    shape: tuple[int, ...]
    data: list[Any] | memoryview
    content_type: Any  # as sent, and checked only where it matters

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def values(self) -> list[Any] | np.ndarray:
        """Flat and row-major."""
        if self.datatype == "BYTES":
            texts = self._flattened(self.data) if isinstance(self.data, list) else self._strings(self.data)
            return decoded(self.name, self.content_type, texts)
        if isinstance(self.data, list):
            return typed(self.name, self.datatype, self._flattened(self.data))
        dtype = np.dtype(DTYPES[self.datatype])
        if len(self.data) != (needed := self.size * dtype.itemsize):
            raise self._mismatch(f"{needed} bytes of {self.datatype}", len(self.data))
        numbers = np.frombuffer(self.data, dtype)
        if self.datatype == "BOOL":
            return (numbers != 0).tolist()
        if self.datatype == "BF16":  # the upper half of an FP32
            numbers = (numbers.astype(np.uint32) << 16).view(np.float32)
        with np.errstate(invalid="ignore"):  # a signalling NaN
            # Always a copy, because the bytes lie unaligned after the JSON.
            return numbers.astype(np.float64 if numbers.dtype.kind == "f" else dtype)

    def _flattened(self, data: list[Any]) -> list[Any]:
        if len(self.shape) == 2 and data and isinstance(data[0], list):
            for position, row in enumerate(data):
                if not isinstance(row, list) or len(row) != self.shape[1]:
                    message = f"by the shape {list(self.shape)}, each row of data is an array of {self.shape[1]}."
                    raise InvalidInputError([Fault(position, clipped(self.name), message)])
            data = list(chain.from_iterable(data))
        if len(data) != self.size:
            raise self._mismatch(f"{self.size} values", len(data))
        return data

    def _strings(self, data: memoryview) -> list[str]:
        strings: list[str] = []
        end = 0
        while len(strings) < self.size and end + _LENGTH.size <= len(data):
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            try:
                strings.append(str(data[start:end], "utf-8"))
            except UnicodeDecodeError:
                raise refusal(self.name, f"string {len(strings)} is not valid UTF-8.") from None
        if len(strings) < self.size or end != len(data):
            advice = "Send each as a 4-byte little-endian length and then UTF-8."
            raise refusal(self.name, f"its {len(data)} bytes are not exactly {self.size} strings. {advice}")
        return strings

    def _mismatch(self, needed: str, sent: int) -> InvalidInputError:
        return refusal(self.name, f"the shape {list(self.shape)} needs {needed}, but {sent} were sent.")


def parameters_of(holder: dict[str, Any]) -> dict[str, Any]:
    parameters = holder.get("parameters") or {}
    if not isinstance(parameters, dict):
        raise refusal("parameters", f"expected an object, got {quoted(parameters)}.")
    return parameters


def split_body(body: bytes, json_length: str | None) -> tuple[dict[str, Any], memoryview]:
    """The request's JSON, and the binary data after it."""
    if json_length is not None and not (re.fullmatch("[0-9]{1,18}", json_length) and int(json_length) <= len(body)):
        raise UnreadableInputError(f"{JSON_LENGTH} must be the length of the JSON within the body's {len(body)} bytes.")
    end = len(body) if json_length is None else int(json_length)
    content = parse_json(body[:end])
    if not isinstance(content, dict):
        raise InvalidInputError('The body must be a JSON object with "inputs".')
    return content, memoryview(body)[end:]


def read_tensors(inputs: Any, binary: memoryview, types_by_name: dict[str, str], usual_type: Any) -> list[Tensor]:
    """A tensor with no content type of its own gets that of its name, or else the usual one."""
    if not is_named_list(inputs) or not inputs:
        raise refusal("inputs", 'expected a list of tensors, each with "name", "shape", "datatype" and "data".')
    tensors = []
    for sent in inputs:
        name, datatype, data = sent["name"], sent.get("datatype"), sent.get("data")
        if datatype not in DATATYPES:
            raise refusal(name, f"the datatype is {quoted(datatype)}. Choose from {listed(DATATYPES, 20)}.")
        size = parameters_of(sent).get("binary_data_size")
        if size is not None and data is None:
            if not _is_count(size) or size > len(binary):
                advice = f"Check it and the header {JSON_LENGTH}."
                raise refusal(name, f"binary_data_size is {quoted(size)}, and {len(binary)} bytes are left. {advice}")
            data, binary = binary[: int(size)], binary[int(size) :]
        elif size is not None or not isinstance(data, list):
            raise refusal(name, 'expected either a list in "data" or the parameter binary_data_size.')
        content_type = parameters_of(sent).get("content_type") or types_by_name.get(name) or usual_type
        tensors.append(Tensor(name, datatype, _shape(name, sent.get("shape")), data, content_type))
    if len(binary):
        raise UnreadableInputError(f"{len(binary)} bytes after the JSON belong to no input. Check binary_data_size.")
    return tensors


def is_named_list(sent: Any) -> bool:
    return isinstance(sent, list) and all(isinstance(item, dict) and isinstance(item.get("name"), str) for item in sent)


def packed(datatype: str, values: list[Any]) -> bytes:
    if datatype == "BYTES":
        return b"".join(_LENGTH.pack(len(text)) + text for text in map(str.encode, values))
    return np.array(values, DTYPES[datatype]).tobytes()


def _shape(name: str, shape: Any) -> tuple[int, ...]:
    if not isinstance(shape, list) or len(shape) > 2 or not all(_is_count(size) and size for size in shape):
        raise refusal(name, "the shape must be [rows, features] or [rows], in whole numbers from 1 up.")
    return tuple(map(int, shape)) or (1,)


def _is_count(value: Any) -> bool:
    """Some generated clients write every number as a float."""
    return type(value) in (int, float) and 0 <= value < 2**63 and value == int(value)
