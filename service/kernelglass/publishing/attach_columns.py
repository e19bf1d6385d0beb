"""The ids and targets that come with training data, checked and put in arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.cells import Categories, CellError, plain, read_number
from kernelglass.inputs.notes import listed, quoted
from kernelglass.inputs.schema import Feature
from kernelglass.inputs.strings import Strings
from kernelglass.model import Model
from kernelglass.publishing.coded_data import in_names

IDS, TARGETS = "ids=", "targets="  # how faults name them; no feature is likely to be called so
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


def _finite_number(value: Any) -> float:
    if not math.isfinite(number := read_number(value, binary=True)):
        raise CellError("the number is infinite or too large.")
    return number


def _read_each(column: Any, name: str, count: int, read: Callable[[Any], Any]) -> list[Any]:
    if getattr(column, "shape", ())[1:] == (1,):
        column = np.asarray(column)[:, 0]
    is_list = hasattr(column, "__len__") and not isinstance(column, str | bytes | dict | set)
    if not is_list or len(getattr(column, "shape", (count,))) != 1 or len(column) != count:
        raise InvalidInputError([Fault(None, name, f"expected one value for each of the data's {count} rows.")])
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
