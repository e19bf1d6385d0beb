"""The cells of the target column, as the model's classes or as amounts."""

import math
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kernelglass.core.quoting import quoted
from kernelglass.inputs.cells import CellError, loose
from kernelglass.model import Model
from kernelglass.tables.spelling import check_unit, is_missing, is_number, read_number, unit_of

_TRUTHS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_NOVELTY = {"normal": 1, "inlier": 1, "novel": -1, "outlier": -1, "anomaly": -1}
_NOT_NOVELTY = "For novelty, write 1 or normal for a normal row, and -1, novel, outlier or anomaly for the others."


def classes_of(model: Model) -> tuple[Any, ...]:
    return (-1, 1) if model.task == "novelty" else model.classes


def meaning(label: Any, decimal: str | None = ".") -> Any:
    """The same for all spellings of a label: 1, 1.0, "1", True and "yes", or "Good" and " good"."""
    spelling = _spelling(label, decimal)
    return _TRUTHS.get(spelling, spelling)


def _spelling(label: Any, decimal: str | None = ".") -> Any:
    """Unlike `meaning`, it keeps "yes" apart from 1: the class with the code 0 may be named "yes"."""
    text = str(label)
    if is_number(text):
        with suppress(CellError):
            return read_number(text, decimal) if isinstance(label, str) else label
    return loose(unicodedata.normalize("NFC", text))


class ClassFinder:
    def __init__(self, classes: Sequence[Any], codes: Sequence[Any] = ()) -> None:
        """`codes` stood for the classes in the fit. They count too, unless one is the name of another class."""
        self._by_code = {_spelling(code): position for position, code in enumerate(codes)}
        clash = any(self._by_code.get(_spelling(label), at) != at for at, label in enumerate(classes))
        if clash or len(self._by_code) < len(codes):
            self._by_code = {}
        self._exact = {str(label): position for position, label in enumerate(classes)}
        self._by_meaning: dict[Any, int | None] = {}
        for position, label in enumerate(classes):
            self._by_meaning[meaning(label)] = None if meaning(label) in self._by_meaning else position

    def find(self, label: Any, decimal: str | None = ".") -> int | None:
        """None if it is no class, or could be either of two."""
        for spelling in (str(label), str(label).strip()):
            if spelling in self._exact:
                return self._exact[spelling]
        return self._by_code.get(_spelling(label, decimal), self._by_meaning.get(meaning(label, decimal)))


class LabelReader:
    """Gives a class's position, `unknown` for a class that the model lacks, an amount, or NaN for no label."""

    def __init__(self, model: Model, decimal: str | None) -> None:
        self._task, self._decimal = model.task, decimal
        self._unit: str | None = None  # of the first amount that had one
        self._finder = ClassFinder(classes_of(model), model.class_codes)
        self.unknown = len(classes_of(model)) + 1  # one before it stands for the model's outlier label

    def read(self, cell: str) -> float:
        """Raises CellError for an amount that is no number, or a label that cannot mean normal or novel."""
        if self._task == "regression":
            amount = read_number(cell, self._decimal)
            self._unit = self._unit or unit_of(cell)
            check_unit(cell, self._unit)
            if amount is not None and abs(amount) > 1e100:
                raise CellError(f"{quoted(cell)} is too large to measure an error from.")
            return math.nan if amount is None else amount
        label = _NOVELTY.get(loose(cell), cell) if self._task == "novelty" else cell
        position = self._finder.find(label, self._decimal)
        if position is None and is_missing(cell):
            return math.nan
        # With 0 and 1, or true and false, it is usually the odd rows that are marked 1.
        if self._task == "novelty" and (position is None or loose(cell) in _TRUTHS):
            raise CellError(f"{quoted(cell)} could mean normal or novel. {_NOT_NOVELTY}")
        return self.unknown if position is None else position
