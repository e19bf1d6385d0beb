"""A tensor's values as what its datatype and its content type declare them to be."""

import base64
from typing import Any

import numpy as np
import orjson

from kernelglass.core.quoting import listed, quoted
from kernelglass.inputs.cells import CellError, read_number
from kernelglass.web.bodies import check_json_size
from kernelglass.web.protocols.envelopes import refusal

DTYPES = {
    "BOOL": "u1",
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
    "BF16": "<u2",
}
_AS_WRITTEN = ("np", "pd", "str", "datetime")
_ENCODED = ("base64", "pd_json")


def typed(name: str, datatype: str, values: list[Any]) -> list[Any] | np.ndarray:
    """JSON values as a binary tensor of that datatype would hold them. A null stays missing."""
    if not set(map(type, values)) <= {int, float, type(None)}:
        values = [_number(name, datatype, value) for value in values]
    if datatype == "FP64":
        return values
    if datatype in ("FP32", "FP16", "BF16"):
        return _rounded(name, datatype, values)
    limits = np.iinfo(DTYPES[datatype])
    low, high = limits.min, 1 if datatype == "BOOL" else limits.max
    for value in values:
        if value is not None and not (low <= value <= high and value == int(value)):
            raise _misfit(name, datatype, value)
    kind = bool if datatype == "BOOL" else int
    return [None if value is None else kind(value) for value in values]


def _number(name: str, datatype: str, value: Any) -> int | float | None:
    if value is None or type(value) is int:
        return value
    try:
        return read_number(value, binary=True)
    except CellError:
        raise _misfit(name, datatype, value) from None


def _rounded(name: str, datatype: str, values: list[Any]) -> np.ndarray:
    try:
        exact = np.array(values, np.float64)
    except OverflowError:
        raise refusal(name, f"a number is too large for the datatype {datatype}.") from None
    with np.errstate(over="ignore"):
        rounded = exact.astype(np.float16 if datatype == "FP16" else np.float32)
    if datatype == "BF16":  # the upper half of an FP32, with ties going to the even one
        bits = rounded.view(np.uint32)
        rounded = ((bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000).view(np.float32)
    if (overflows := np.isinf(rounded) & np.isfinite(exact)).any():
        raise _misfit(name, datatype, values[overflows.argmax()])
    return rounded.astype(np.float64)


def _misfit(name: str, datatype: str, value: Any) -> Exception:
    advice = "Declare FP64 for any number, or BYTES for text and for a mix."
    return refusal(name, f"the datatype {datatype} cannot hold {quoted(value)}. {advice}")


def decoded(name: str, content_type: Any, values: list[Any]) -> list[Any]:
    """The values of a BYTES tensor under one of MLServer's content types."""
    if not content_type or content_type in _AS_WRITTEN:
        return values
    if content_type not in _ENCODED:
        choices = listed((*_AS_WRITTEN, *_ENCODED))
        raise refusal(name, f"the content_type {quoted(content_type)} is not supported. Choose from {choices}.")
    if content_type == "pd_json":
        check_json_size("".join(map(str, values)).encode(errors="replace"))
    return [None if value is None else _decoded_value(name, content_type, value) for value in values]


def _decoded_value(name: str, content_type: str, value: Any) -> Any:
    try:
        if content_type == "pd_json":
            return orjson.loads(value)
        return base64.b64decode(value, validate=True).decode()
    except (TypeError, ValueError):
        expected = "JSON text" if content_type == "pd_json" else "UTF-8 text in base64"
        raise refusal(name, f"its content_type is {content_type}, but {quoted(value)} is not {expected}.") from None
