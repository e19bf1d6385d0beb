"""Instances as a model understood them, in plain values that it reads to the same bits again."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kernelglass.inputs.batch import Batch
from kernelglass.inputs.cells import plain
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.rows import RowArranger
from kernelglass.inputs.schema import NONE, STRUCTURES, UNSEEN, Feature
from kernelglass.inputs.wider import is_past, split_off_surplus

Instance = dict[str, Any]


def understood(features: Sequence[Feature], instances: Any, batch: Batch) -> list[Instance]:
    """By feature name. `batch` is what the model read from `instances`."""
    names = [feature.name for feature in features]
    columns = batch.values.T.tolist()
    has_gaps = np.isnan(batch.values).any(axis=0).tolist()
    is_open = features[-1].open_ended
    sent = None
    for column, feature in enumerate(features):
        if feature.type == "unused" or feature.type in STRUCTURES:  # The batch does not have these as plain values.
            if sent is None:
                sent = _arranged(features, instances)
            columns[column] = [plain(cells[column]) for cells in sent]
        elif feature.type == "category" and not has_gaps[column] and min(columns[column]) >= 0:  # all are known
            columns[column] = [feature.categories[code] for code in map(int, columns[column])]
        elif feature.type != "number" or has_gaps[column] or feature.keeps_none:
            columns[column] = [_value(feature, code, batch, (row, column)) for row, code in enumerate(columns[column])]
    named = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if is_open:
        return [known | _surplus(instance, len(names)) for known, instance in zip(named, instances, strict=True)]
    return named


def _arranged(features: Sequence[Feature], instances: Any) -> Any:
    if features[-1].open_ended:
        instances, _, _ = split_off_surplus(instances, len(features), Notes(), [])
    return RowArranger(features, named=True).arrange(instances, Notes(), [])


def _value(feature: Feature, code: float, batch: Batch, place: tuple[int, int]) -> Any:
    if math.isnan(code):
        return math.nan if feature.keeps_none else None
    if feature.type == "number":
        return code
    if code == NONE:
        return None
    if feature.type == "text":
        return batch.texts[int(code)]
    return batch.unseen[place] if code == UNSEEN else feature.categories[int(code)]


def _surplus(instance: Any, width: int) -> Instance:
    if isinstance(instance, Mapping):
        return {key: plain(value) for key, value in instance.items() if is_past(key, width)}
    if isinstance(instance, list | tuple | np.ndarray):
        return {f"x{place}": plain(value) for place, value in enumerate(instance[width:], width)}
    return {}
