"""Round numbers that stand in for training rows, for a caller who may see none."""

from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, Vector, widened
from kernelglass.model.model import Model
from kernelglass.model.view import View

FEWEST_ROWS = 10  # the average of fewer says too much about each
_FEWEST_OF_A_CATEGORY = 3
_MOST_ROWS = 1024
_COMMON: WeakKeyDictionary[Model, dict[int, Vector]] = WeakKeyDictionary()
_KEPT: WeakKeyDictionary[Model, Dense] = WeakKeyDictionary()


def _steps(model: Model) -> Vector:
    """For each feature, the largest power of ten within its range. NaN where it has none."""
    spans = model.profile.high - model.profile.low
    return 10.0 ** np.floor(np.log10(np.where((spans > 0) & np.isfinite(spans), spans, np.nan)))


def _times(counts: Vector, steps: Vector) -> Vector:
    return np.where(steps < 1, counts / np.round(1 / np.minimum(steps, 1)), counts * steps) + 0.0  # 3 * 0.1 is not 0.3


def round_ranges(model: Model) -> tuple[Vector, Vector]:
    """The known ranges, widened to round numbers, since each end is some row's value."""
    steps = _steps(model)
    return _times(np.floor(model.profile.low / steps), steps), _times(np.ceil(model.profile.high / steps), steps)


def averages(model: Model) -> Dense:
    """The average of the known rows, and then that of each class which has enough. Texts are NaN."""
    if model not in _KEPT:
        values, classes = _known_rows(model)
        groups = [values[classes == each] for each in np.unique(classes[classes >= 0])]
        groups = [values, *(group for group in groups if len(group) >= FEWEST_ROWS)]
        _KEPT[model] = np.array([_average(model, group) for group in groups])
    return _KEPT[model]


def categories_to_name(model: Model, shows_rows: bool) -> dict[int, Vector]:
    """The codes, for each feature of which not all categories may be named."""
    if not shows_rows:
        return common_categories(model)
    return model.own_categories if isinstance(model, View) else {}


def common_categories(model: Model) -> dict[int, Vector]:
    """For each category feature, the codes that may be named. A rare category is as good as its rows' own value.

    Where no row is known, all are kept, since a caller could not ask without any.
    """
    if model not in _COMMON:
        values = _known_rows(model)[0] if model.training is None else model.training.values
        _COMMON[model] = {
            column: _common(values[:, column], len(feature.categories))
            for column, feature in enumerate(model.features)
            if feature.type == "category"
        }
    return _COMMON[model]


def _common(cells: Vector, count: int) -> Vector:
    codes = cells[cells >= 0].astype(np.intp)
    return np.flatnonzero(np.bincount(codes) >= _FEWEST_OF_A_CATEGORY) if codes.size else np.arange(count)


def _known_rows(model: Model) -> tuple[Dense, Vector]:
    """Some from all over, and their classes, which are -1 where not known."""
    member, training = model.members[0], model.training
    count = member.examples.shape[0] if training is None else len(training.values)
    most = min(_MOST_ROWS, BLOCK_VALUES // len(model.features) + FEWEST_ROWS)
    rows = np.linspace(0, count - 1, min(count, most)).astype(np.intp)
    if training is not None:
        values, classes = widened(training.values[rows]), None if training.classes is None else training.classes[rows]
    elif count:
        values = model.recover(member, rows)[0]
        classes = member.estimator.example_answers(rows) if model.classes else None
    else:
        values, classes = np.empty((0, len(model.features))), None
    return values, np.full(len(rows), -1) if classes is None else classes


def _average(model: Model, rows: Dense) -> Vector:
    """A number's rounded mean, and a category's commonest value."""
    known = ~np.isnan(rows)
    means = np.where(known, rows, 0).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    low, high = round_ranges(model)
    means = np.where(known.sum(axis=0) >= FEWEST_ROWS, means, (low + high) / 2)
    steps = np.maximum(_steps(model) / 10, model.profile.whole)
    average = _times(np.round(means / steps), steps)
    for column, feature in enumerate(model.features):
        if feature.type == "category":
            codes = rows[rows[:, column] >= 0, column].astype(np.intp)
            average[column] = np.bincount(codes, minlength=1).argmax()
        elif feature.type != "number":
            average[column] = np.nan
        elif np.isnan(average[column]):
            average[column] = float(f"{feature.center or 0:.2g}")
    return average
