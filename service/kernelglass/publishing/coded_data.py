"""Training rows may hold the codes that went into the fit, or the names that the model has been given for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.cells import Categories, CellError, plain
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.rows import RowArranger, as_list
from kernelglass.inputs.schema import Category, Feature
from kernelglass.model import Model


def rows_in_names(model: Model, instances: Any) -> Any:
    """`instances` are as in a request, and so is the result."""
    if not any(feature.codes for feature in model.features):
        return instances
    faults: list[Fault] = []
    arranged = RowArranger(model.features, model.named).arrange(as_list(instances, model.features), Notes(), faults)
    if faults:
        raise InvalidInputError(faults)
    rows = arranged.tolist() if isinstance(arranged, np.ndarray) else list(map(list, arranged))
    for at, feature in enumerate(model.features):
        if feature.codes:
            names = in_names([row[at] for row in rows], feature.codes, feature.categories)
            for row, name in zip(rows, names, strict=True):
                row[at] = name
    return rows


def in_names(cells: Sequence[Any], codes: tuple[Category, ...], names: tuple[Category, ...]) -> list[Any]:
    """A column is read as codes unless more of it fits the names. What fits neither stays as it is."""
    cells = list(map(plain, cells))
    distinct = {cell for cell in cells if isinstance(cell, str | int | float)}
    as_codes, as_names = _meanings(distinct, codes, names), _meanings(distinct, names, names)
    meanings = as_names if len(as_names) > len(as_codes) else as_codes
    return [meanings.get(cell, cell) if isinstance(cell, str | int | float) else cell for cell in cells]


def _meanings(cells: set[Any], spellings: tuple[Category, ...], names: tuple[Category, ...]) -> dict[Any, Category]:
    """A code that several names share stands for none of them."""
    reader, found = Categories(Feature("", "category", categories=spellings)), {}
    for cell in cells:
        try:
            at = int(reader.read(cell, hidden=True)[0])
        except CellError:
            continue
        if spellings.count(spellings[at]) == 1:
            found[cell] = names[at]
    return found
