"""Strings, trees and graphs as users send them, to a checked batch. No kernel value is computed here."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.features.batch import MOST_FAULTS, Batch
from kernelglass.features.cells import plain
from kernelglass.features.notes import Notes
from kernelglass.features.rows import RowArranger
from kernelglass.features.schema import Feature
from kernelglass.model.structures import positions
from kernelglass.numerics.structured.kernel import StructuredKernel, UnfitValueError


class StructureChecker:
    def __init__(self, feature: Feature, named: bool, kernel: StructuredKernel) -> None:
        self._name, self._kernel = feature.name, kernel
        self._arranger = RowArranger((feature,), named)

    def read(self, instances: Any, hidden: Collection[str] = ()) -> Batch:
        """As `Checker.read`. The batch's texts are the items."""
        notes, faults = Notes(), list[Fault]()
        items = self._bare_strings(instances)
        if items is None:
            rows = self._arranger.arrange(instances, notes, faults)
            items = [None if row is None else self._item(row[0], at, faults) for at, row in enumerate(rows)]
        if faults:
            raise InvalidInputError(sorted(faults, key=lambda fault: fault.row or 0))
        for row, warning in enumerate(map(self._kernel.warning, items)):
            if warning is not None:
                notes.add("unknown_letter", self._name, [row], f"The {self._kernel.type} {warning.rstrip('.')}.")
        return Batch(positions(len(items)), items, notes)

    def _bare_strings(self, instances: Any) -> list[Any] | None:
        """The usual request, read at once."""
        if isinstance(instances, list) and set(map(type, instances)) == {str}:
            with suppress(UnfitValueError):
                return self._kernel.read_all(instances)
        return None

    def _item(self, value: Any, row: int, faults: list[Fault]) -> Any:
        if len(faults) >= MOST_FAULTS:
            return None
        try:
            if (value := plain(value)) is None:
                raise UnfitValueError("is missing, and the model cannot do without it")
            return self._kernel.read(value)
        except UnfitValueError as error:
            faults.append(Fault(row, self._name, f"the {self._kernel.type} {str(error).rstrip('.')}."))
            return None
