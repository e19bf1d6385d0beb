"""Strings, trees and graphs as users send them, to a checked batch. No kernel value is computed here."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

from kernelglass.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.features.batch import MOST_FAULTS, Batch
from kernelglass.features.cells import plain
from kernelglass.features.notes import Notes, quoted
from kernelglass.features.rows import RowArranger
from kernelglass.features.schema import Feature
from kernelglass.model.structures import positions
from kernelglass.numerics.structured.kernel import StructuredKernel, UnfitValueError


class StructureChecker:
    def __init__(self, feature: Feature, named: bool, kernel: StructuredKernel, known: Iterable[str] = ()) -> None:
        """`known` are the training examples, as they are stored."""
        self._name, self._kernel = feature.name, kernel
        letters = set[str]().union(*known) if kernel.type == "string" and "alphabet" not in kernel.options() else ()
        self._without_known = dict.fromkeys(map(ord, letters))
        self._known_ascii = bytes(code for code in self._without_known if code < 128)
        self._arranger = RowArranger((feature,), named)

    def read(self, instances: Any, hidden: Collection[str] = ()) -> Batch:
        """As `Checker.read`. The batch's texts are the items."""
        notes, faults = Notes(), list[Fault]()
        items = self._bare_strings(instances)
        if items is None:
            rows = self._arranger.arrange(instances, notes, faults)
            items = [None if row is None else self._item(row[0], at, faults) for at, row in checked(enumerate(rows))]
        if faults:
            raise InvalidInputError(sorted(faults, key=lambda fault: fault.row or 0))
        for row, warning in checked(enumerate(map(self._kernel.warning, items))):
            if warning is not None:
                notes.add("unknown_letter", self._name, [row], f"The {self._kernel.type} {warning.rstrip('.')}.")
        if self._name not in hidden:
            self._note_new_letters(items, notes)
        return Batch(positions(len(items)), items, notes)

    def _note_new_letters(self, items: list[Any], notes: Notes) -> None:
        """Lower case or a stray space matches nothing, and the answer would not show it."""
        if not self._without_known or not "".join(items).encode().translate(None, self._known_ascii):
            return
        new = {row: rest[0] for row, item in enumerate(items) if (rest := item.translate(self._without_known))}
        if not new:
            return
        row, letter = next(iter(new.items()))
        message = (
            f"The string has a letter that no training string has, such as {quoted(letter)} at position "
            f"{items[row].index(letter) + 1:,}. It matches nothing; case and spaces matter."
        )
        notes.add("unknown_letter", self._name, new, message)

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
