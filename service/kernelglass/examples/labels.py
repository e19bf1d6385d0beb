"""The labels that an edit brings, and the classes that a model has after it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.examples.edit import Addition, Edit, Relabel
from kernelglass.families.knn.model import Neighbors, RadiusNeighbors
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.cells import CellError, plain, read_number
from kernelglass.inputs.schema import Category, is_plain
from kernelglass.model import Model
from kernelglass.tables.labels import ClassFinder


class Labels:
    """Reads labels as amounts, or as positions in `classes`, which grows by each new class."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.classes = list(model.classes)
        self._known = ClassFinder(model.classes, model.class_codes)
        self._new: dict[Category, int] = {}

    def read(self, edit: Edit) -> Vector:
        """Those of `relabel`, then those of `add`."""
        values, faults = [], []
        labelled: dict[str, Sequence[Relabel | Addition]] = {"relabel": edit.relabel, "add": edit.add}
        for action, entries in labelled.items():
            for place, entry in enumerate(entries):
                try:
                    values.append(self._value(plain(entry.label), action))
                except CellError as error:
                    faults.append(Fault(place, action, f"the label of {quoted(entry.id)}: {error}"))
        if faults:
            raise InvalidInputError(faults[:MOST_FAULTS])
        return np.array(values, dtype=np.int64 if self.classes else np.float64)

    def _value(self, label: Any, action: str) -> float:
        if not self._model.task_type.has_target:
            if label is not None or action == "relabel":
                raise CellError("the rows of a search have none. Leave it out.")
            return 0
        if label is None or label == "":
            raise CellError("it is missing. Every row needs one.")
        return self._position(label) if self.classes else self._amount(label)

    def _amount(self, label: Any) -> float:
        amount, target = read_number(label, binary=True), self._model.target
        if not math.isfinite(amount if target is None else target.forward(np.array([amount]))[0]):
            raise CellError(f"the model cannot take {quoted(label)} as a target.")
        return amount

    def _position(self, label: Any) -> int:
        if (known := self._known.find(label)) is not None:
            return known
        new = self._like_the_classes(label)
        if new not in self._new:
            self._new[new] = len(self.classes)
            self.classes.append(new)
        return self._new[new]

    def _like_the_classes(self, label: Any) -> Category:
        kind = type(self.classes[0])
        if kind is str and isinstance(label, str) and is_plain(label):
            return label
        number = math.nan if kind is str else read_number(label, binary=kind is bool)
        if abs(number) < 2**53 and kind(number) == number:
            return kind(number)
        raise CellError(f"{quoted(label)} is not of the same type as the classes, {listed(self._model.classes)}.")


def with_classes(model: Model, candidates: list[Category]) -> Model:
    """The model's targets are positions in `candidates`. Those that some row has become its classes."""
    (neighbors,) = model.estimators(Neighbors)
    used = np.unique(neighbors.targets).tolist()
    if used == list(range(len(model.classes))):
        return model
    if model.threshold is not None:
        raise InvalidInputError(
            f"the model's threshold chooses between {listed(model.classes)}, and this edit changes its classes. "
            "Publish it without the threshold first."
        )
    if not model.class_codes and len({isinstance(each, str) for each in candidates}) == 1:
        used.sort(key=lambda position: candidates[position])  # as a fit would, and the first wins a tied vote
    classes = tuple(candidates[position] for position in used)
    moved = np.zeros(len(candidates), dtype=np.int64)
    moved[used] = range(len(used))
    changes: dict[str, Any] = {"targets": moved[neighbors.targets], "classes": len(classes)}
    outlier = model.outlier_label
    if isinstance(neighbors, RadiusNeighbors) and neighbors.fallback is not None:
        outlier = model.class_labels[neighbors.fallback]
        changes["fallback"] = (*classes, outlier).index(outlier)
    has_codes = max(used) < len(model.class_codes)  # a new class has none
    return replace(
        model,
        members=(replace(model.members[0], estimator=replace(neighbors, **changes)),),  # type: ignore[type-var]
        classes=classes,
        class_codes=tuple(model.class_codes[position] for position in used) if has_codes else (),
        outlier_label=outlier,
    )
