"""The two columns that are read beside the features: the labels and the groups."""

from collections.abc import Iterator

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.quoting import clipped, listed, quoted
from kernelglass.inputs.cells import CellError, plain
from kernelglass.model import Model
from kernelglass.offline.scoring import BatchError
from kernelglass.offline.scoring.run import counted
from kernelglass.tables import Row, Table
from kernelglass.tables.labels import LabelReader, classes_of, meaning

MOST_GROUPS = 100
_MOST_UNKNOWN = 10_000  # further labels that are no class count as one


def _texts(table: Table, rows: list[Row], column: int) -> list[str]:
    cells = [row.cells[column] for row in rows]
    return list(map(_text_of, cells)) if table.dialect.format == "rows" else cells


def _text_of(value: object) -> str:
    """As a data file would have it."""
    simple = plain(value)
    return "" if simple is None else str(simple)


class Labels:
    """Reads the target column for one model, and counts the cells that are not as they should be."""

    def __init__(self, table: Table, column: int | None, model: Model) -> None:
        self._table, self._column, self._model = table, column, model
        self._name = "" if column is None else quoted(table.header[column])
        self._reader = LabelReader(model, table.decimals[column or 0])
        self.counts = dict.fromkeys(("missing", "unreadable", "unknown"), 0)
        self._first: dict[str, str] = {}
        self._usable = 0
        self._unknown: dict[object, int] = {}

    def of(self, rows: list[Row]) -> Vector:
        if self._column is None:
            return np.full(len(rows), np.nan)
        cells = _texts(self._table, rows, self._column)
        meanings = {cell: self._read(cell) for cell in dict.fromkeys(cells)}
        for row, cell in zip(rows, cells, strict=True):
            _, trouble, detail = meanings[cell]
            if not trouble:
                self._usable += 1
            elif self._model.task == "novelty" and trouble == "unreadable":
                raise BatchError(f"line {row.line}, column {self._name}: {detail}")  # its 1s may be reversed too
            else:
                self.counts[trouble] += 1
                self._first.setdefault(trouble, f"line {row.line}{detail and ': '}{detail or '.'}")
        return np.array([meanings[cell][0] for cell in cells], dtype=float)

    def _read(self, cell: str) -> tuple[float, str, str]:
        try:
            label = self._reader.read(cell)
        except CellError as error:
            return np.nan, "unreadable", str(error)
        if self._model.task != "regression" and label == self._reader.unknown:
            return self._no_class(cell)
        return label, "missing" if label != label else "", ""

    def _no_class(self, cell: str) -> tuple[float, str, str]:
        """Each such label gets a position of its own past the classes, as it counts in the balanced accuracy."""
        classes, label = classes_of(self._model), meaning(cell)
        if self._model.outlier_label is not None and label == meaning(self._model.outlier_label):
            return len(classes), "", ""
        if len(self._unknown) < _MOST_UNKNOWN:
            self._unknown.setdefault(label, len(self._unknown))
        position = self._reader.unknown + self._unknown.get(label, _MOST_UNKNOWN)
        return position, "unknown", f"{quoted(cell)} is none of {listed(classes)}."

    def require_some(self) -> None:
        if self._column is not None and not self._usable:
            first = self._first.get("unknown") or self._first.get("unreadable")
            cause = f"See {first}" if first else "It is empty."
            raise BatchError(f"--target {self._name} has no label that fits the model. {cause}")

    def allow_missing(self) -> None:
        """Where labels come in late, as outcomes do, a row without one deserves no warning."""
        self._first.pop("missing", None)

    def remarks(self) -> Iterator[str]:
        troubles = {
            "missing": "no label, left out of the quality",
            "unreadable": "a label that cannot be read, left out of the quality",
            "unknown": "a label that is no class of the model, counted as answered wrongly",
        }
        for trouble, first in self._first.items():
            yield f"Warning: {counted(self.counts[trouble])} with {troubles[trouble]}. First on {first}"


class Groups:
    """Numbers the values of the column that `--by` names. Those past the first hundred share the last number."""

    def __init__(self, table: Table, column: int | None) -> None:
        self._table, self._column = table, column
        self._numbers: dict[str, int] = {}
        self.overflows = False

    def of(self, rows: list[Row]) -> Vector:
        if self._column is None:
            return np.zeros(len(rows), dtype=int)
        return np.array([self._number(cell.strip()) for cell in _texts(self._table, rows, self._column)])

    def _number(self, value: str) -> int:
        if value in self._numbers or len(self._numbers) < MOST_GROUPS:
            return self._numbers.setdefault(value, len(self._numbers))
        self.overflows = True
        return MOST_GROUPS

    def named(self) -> list[tuple[str | None, int]]:
        """In the order that people count in, with 9 before 10. None names all the further values."""
        order = sorted(self._numbers, key=lambda value: (len(value) if value.isdecimal() else 99, value))
        further = [(None, MOST_GROUPS)] if self.overflows else []
        return [*((clipped(value, 200), self._numbers[value]) for value in order), *further]
