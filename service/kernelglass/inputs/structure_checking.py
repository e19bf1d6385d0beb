"""Strings, trees and graphs as users send them, to a checked batch. No kernel value is computed here."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

import numpy as np

from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS, Batch
from kernelglass.inputs.cells import plain
from kernelglass.inputs.conventions import Conventions
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.rows import RowArranger
from kernelglass.inputs.schema import Feature
from kernelglass.numerics.structured.kernel import StructuredKernel, UnfitValueError


class StructureChecker:
    def __init__(
        self, feature: Feature, named: bool, kernel: StructuredKernel, conventions: Conventions | None = None
    ) -> None:
        """Without `conventions`, as before a fit, values are taken as they are."""
        self._name, self._kernel, self._conventions = feature.name, kernel, conventions
        self._arranger = RowArranger((feature,), named)

    def read(self, instances: Any, hidden: Collection[str] = ()) -> Batch:
        """As `Checker.read`. The batch's texts are the items."""
        notes, faults = Notes(), list[Fault]()
        items = self._plain_strings(instances)
        if items is None:
            items = []
            for at, row in checked(enumerate(self._arranger.arrange(instances, notes, faults))):
                if row is None or len(faults) >= MOST_FAULTS:
                    continue
                try:
                    items.append(self._item(plain(row[0]), at, notes, self._name in hidden))
                except UnfitValueError as error:
                    faults.append(Fault(at, self._name, f"the {self._kernel.type} {str(error).rstrip('.')}."))
        if faults:
            raise InvalidInputError(sorted(faults, key=lambda fault: fault.row or 0))
        positions = np.arange(len(items), dtype=np.float64)
        return Batch(positions[:, None], items, notes)

    def _plain_strings(self, instances: Any) -> list[Any] | None:
        """The usual request, read at once."""
        are_bare = isinstance(instances, list) and set(map(type, instances)) == {str}
        if are_bare and (self._conventions is None or self._conventions.are_plain(instances)):
            with suppress(UnfitValueError):
                return self._kernel.read_all(instances)
        return None

    def _item(self, value: Any, row: int, notes: Notes, hidden: bool) -> Any:
        if value is None:
            raise UnfitValueError("is missing, and the model cannot do without it")
        if self._conventions is None:
            return self._kernel.read(value)
        item, change = self._conventions.read(value)
        if change:
            notes.add("normalized", self._name, [row], change)
        oddity = self._conventions.judge(item, hidden)
        if oddity and not hidden:
            notes.add("unknown_letter" if self._kernel.type == "string" else "unknown_label", self._name, [row], oddity)
        return item
