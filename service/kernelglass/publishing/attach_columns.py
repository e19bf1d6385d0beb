"""The ids, targets and metadata that come with training data, checked and put in arrays."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.cells import Categories, CellError, plain, read_number
from kernelglass.inputs.metadata import Metadata
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.strings import Strings
from kernelglass.model import Model
from kernelglass.publishing.coded_data import in_names

IDS, TARGETS, METADATA = "ids=", "targets=", "metadata="  # how faults name them; no feature is likely to be called so
_EXACT_IN_JSON = 2**53  # JavaScript rounds larger whole numbers


def read_ids(ids: Any, count: int) -> Strings | Vector:
    """Whole numbers stay numbers if all are; anything else becomes text."""
    values = _read_each(ids, IDS, count, lambda value: value)
    if all(type(value) in (int, float) and abs(value) < _EXACT_IN_JSON and value == int(value) for value in values):
        return np.array(values, dtype=np.int64)
    return Strings.of(
        value.decode(errors="backslashreplace") if type(value) is bytes else str(value) for value in values
    )


def read_targets(model: Model, targets: Any, count: int) -> Vector:
    """Positions in the classes, or the values of a regression."""
    if not model.task_type.has_target:
        raise InvalidInputError([Fault(None, TARGETS, f"a {model.task} model has none. Leave them out.")])
    if not model.classes:
        return np.array(_read_each(targets, TARGETS, count, _finite_number))
    classes = Categories(Feature("target", "category", categories=model.classes))

    def position(label: Any) -> float:
        try:
            return classes.read(label, hidden=False)[0]
        except CellError:
            raise CellError(f"{quoted(label)} is no class of the model. It has {listed(model.classes)}.") from None

    if model.class_codes:
        targets = in_names(_read_each(targets, TARGETS, count, lambda label: label), model.class_codes, model.classes)
    return np.array(_read_each(targets, TARGETS, count, position))


def with_metadata(model: Model, table: Any) -> Model:
    """`table` is a data frame or a dictionary of columns, in the order of the model's attached rows."""
    if table is None:
        return model
    if model.training is None:
        raise InvalidInputError("metadata belongs to the rows of the training data. Give data= too.")
    count = len(model.training.values)
    names = list(table.keys() if isinstance(table, dict) else getattr(table, "columns", ()))
    if not names or not all(isinstance(name, str) and name for name in names) or len(set(names)) < len(names):
        message = "expected a data frame or a dictionary of columns, each with a name of its own."
        raise InvalidInputError([Fault(None, METADATA, message)])
    for name in names:
        _check_length(table[name], METADATA, count)
    metadata = Metadata.of({name: table[name] for name in names})
    return replace(model, training=replace(model.training, metadata=metadata))


def _check_length(column: Any, name: str, count: int) -> None:
    is_list = hasattr(column, "__len__") and not isinstance(column, str | bytes | dict | set)
    if not is_list or len(getattr(column, "shape", (count,))) != 1 or len(column) != count:
        raise InvalidInputError([Fault(None, name, f"expected one value for each of the data's {count} rows.")])


def _finite_number(value: Any) -> float:
    if not math.isfinite(number := read_number(value, binary=True)):
        raise CellError("the number is infinite or too large.")
    return number


def _read_each(column: Any, name: str, count: int, read: Callable[[Any], Any]) -> list[Any]:
    if getattr(column, "shape", ())[1:] == (1,):
        column = np.asarray(column)[:, 0]
    _check_length(column, name, count)
    values, faults = [], []
    for row, cell in enumerate(column):
        try:
            if (value := plain(cell)) is None:
                raise CellError("the value is missing. Every row needs one.")
            values.append(read(value))
        except CellError as error:
            faults.append(Fault(row, name, str(error)))
    if faults:
        raise InvalidInputError(faults[:MOST_FAULTS])
    return values
