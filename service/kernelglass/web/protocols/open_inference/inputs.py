"""Input tensors as instances: one matrix, or one tensor for each feature."""

from typing import Any

import numpy as np

from kernelglass.errors import TooLargeError
from kernelglass.inputs.aliases import aliases_of, names_used
from kernelglass.inputs.cells import loose
from kernelglass.inputs.schema import Feature
from kernelglass.model import Model
from kernelglass.web.protocols.columns import check_row_count, from_columns
from kernelglass.web.protocols.envelopes import refusal
from kernelglass.web.protocols.open_inference.tensors import Tensor

_BYTES_A_VALUE = 4  # Narrower datatypes would pack far more values into a body than JSON can.
_MISSING = ("", "None", "nan", "<NA>")  # Python's clients call str() on what is not a string


def instances_of(tensors: list[Tensor], model: Model, most_rows: int, most_bytes: int, *, is_frame: bool) -> Any:
    if (values := sum(tensor.size for tensor in tensors)) > (most_values := most_bytes // _BYTES_A_VALUE):
        raise TooLargeError(f"The shapes hold {values:,} values. Send at most {most_values:,} at a time.")
    first = tensors[0]
    known = (*model.feature_names, *aliases_of(model.features))
    if len(tensors) == 1 and (first.name not in known or first.size > first.shape[0]):
        return _rows(first, model, most_rows)
    for tensor in tensors:
        if tensor.size > tensor.shape[0]:
            raise refusal(tensor.name, "one of several inputs is one feature, so its shape is [rows] or [rows, 1].")
        check_row_count(tensor.size, most_rows)
    names = names_used(model.features, (tensor.name for tensor in tensors))
    features = dict(zip(names, model.features, strict=True))
    columns = [_column(tensor, features.get(tensor.name)) for tensor in tensors]
    return from_columns([tensor.name for tensor in tensors], columns, model, most_rows, is_frame=is_frame)


def _rows(tensor: Tensor, model: Model, most_rows: int) -> Any:
    one_row = len(tensor.shape) == 1 and len(model.features) > 1
    rows = 1 if one_row else tensor.shape[0]
    check_row_count(rows, most_rows)
    values, width = tensor.values(), tensor.size // rows
    if isinstance(values, np.ndarray):
        return values.reshape(rows, width)
    if tensor.datatype == "BYTES":
        for place, feature in enumerate(model.features[:width]):
            values[place::width] = _with_missing(values[place::width], feature)
    return [values[start : start + width] for start in range(0, len(values), width)]


def _column(tensor: Tensor, feature: Feature | None) -> list[Any]:
    if feature and feature.type == "unused":  # The metadata cannot know its datatype.
        return [None] * tensor.size
    values = tensor.values()
    if isinstance(values, np.ndarray):
        return values.tolist()
    if tensor.datatype != "BYTES":
        return values
    return _with_missing(values, feature) if feature else [None if value == "" else value for value in values]


def _with_missing(values: list[Any], feature: Feature) -> list[Any]:
    """As in a CSV cell. A binary tensor of strings has no other way to say that one is missing."""
    if feature.is_text:
        return values
    known = set(map(loose, feature.categories))
    gaps = [spelling for spelling in _MISSING if loose(spelling) not in known]
    return [None if value in gaps else value for value in values]
