"""Instances wider than the model, whose file (LIBSVM's) does not say how many features there are.

A feature past the last known one is 0 in every support vector. It cannot change a dot product, but it adds to every
distance. All such features together do that through their Euclidean length, so one more column stands for them.
"""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, dense
from kernelglass.core.parts import part
from kernelglass.errors import Fault
from kernelglass.inputs.batch import MOST_FAULTS, Batch
from kernelglass.inputs.cells import CellError, plain, read_number
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.rows import is_frame
from kernelglass.inputs.steps.step import Recovered, Step

SURPLUS_COLUMN = "further features"
FIRST_INDEX_ADVICE = (
    "If the training file counted features from 0, as dump_svmlight_file does, every value is read one place off. "
    "Settle it with: kernelglass import FILE --name NAME --first-index 0 (or 1)."
)
_NUMBERED = re.compile(r"x([1-9][0-9]{0,9})")


@dataclass(slots=True)
class WideBatch(Batch):
    surplus: Vector = field(kw_only=True)  # for each instance, the length of what it holds past the model's features
    cut: Vector = field(kw_only=True)  # which instances were wider than the model, if only by zeros

    def __getitem__(self, block: slice) -> "WideBatch":
        first_row = self.first_row + block.start
        surplus, cut = self.surplus[block], self.cut[block]
        return WideBatch(self.values[block], self.texts, self.notes, first_row, surplus=surplus, cut=cut)


@part("append_surplus")
class AppendSurplus(Step):
    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        surplus = batch.surplus if isinstance(batch, WideBatch) else np.zeros(values.shape[0])
        return np.column_stack([dense(values), surplus])

    def invert(self, outputs: Recovered) -> Recovered:
        return outputs.columns(slice(0, -1))


def split_off_surplus(instances: Any, width: int, notes: Notes, faults: list[Fault]) -> tuple[Any, Vector, Vector]:
    """The instances cut down to x0, x1, ... of this width, the length of what each one lost, and which were cut."""
    surplus, cut = np.zeros(len(instances)), np.zeros(len(instances), dtype=bool)
    if is_frame(instances):
        keys = list(instances.columns)
        numbered = any(isinstance(key, str) and _NUMBERED.fullmatch(key) for key in keys) or "x0" in keys
        past = np.array([is_past(key, width) if numbered else place >= width for place, key in enumerate(keys)], bool)
        kept = instances.loc[:, ~past] if past.any() and hasattr(instances, "loc") else instances
        if kept is not instances:
            cut[:] = True
            for row, values in enumerate(instances.loc[:, past].to_numpy().tolist()):
                surplus[row] = _length(values, row, faults)
    elif isinstance(instances, np.ndarray) and instances.ndim == 2 and instances.dtype.kind in "fiu":
        kept, cut[:] = instances[:, :width], instances.shape[1] > width
        for row in np.flatnonzero(instances[:, width:].any(axis=1)).tolist():
            surplus[row] = _length(instances[row, width:].tolist(), row, faults)
    else:
        kept = list(instances)
        for row, instance in enumerate(kept):
            if isinstance(instance, list | tuple | np.ndarray) and len(instance) > width:
                kept[row], surplus[row] = instance[:width], _length(instance[width:], row, faults)
                cut[row] = True
            elif isinstance(instance, Mapping):
                further = {key: value for key, value in instance.items() if is_past(key, width)}
                kept[row] = {key: value for key, value in instance.items() if key not in further}
                surplus[row], cut[row] = _length(further.values(), row, faults), bool(further)
    if surplus.any():
        message = f"The model's file knows no feature past x{width - 1}. Further values count as they do in LIBSVM."
        notes.add("unknown_feature", None, np.flatnonzero(surplus).tolist(), message)
    return kept, surplus, cut


def is_past(key: Any, width: int) -> bool:
    match = _NUMBERED.fullmatch(key) if isinstance(key, str) else None
    return match is not None and int(match[1]) >= width


def _length(values: Iterable[Any], row: int, faults: list[Fault]) -> float:
    try:
        length = math.hypot(*(read_number(plain(value), binary=False) for value in values))
    except CellError:
        length = math.nan
    if math.isfinite(length):
        return length
    if len(faults) < MOST_FAULTS:
        faults.append(Fault(row, None, "a value past the model's last feature is not a finite number."))
    return 0.0
