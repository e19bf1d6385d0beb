"""Refuses raw rows sent to a model that was fitted on scaled ones and saved without its scaler."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kernelglass.core.arrays import Dense, Vector, dense, widened
from kernelglass.core.masks import all_true
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.training import Training
from kernelglass.model.estimator import Estimator
from kernelglass.model.pipeline import Pipeline

_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 8, 2000, 200_000
_FEWEST_THRESHOLDS = 4
_HUGE = 25  # in scaled units, where even heavy tails seldom reach
_MESSAGE = (
    "the model was fitted on scaled values and has no scaler, and this row's values are raw. Put the scaler's file "
    "and the model's in one folder, models/NAME/, or run: kernelglass import FILE --name NAME --before SCALER "
    "(--scale RANGE_FILE for a LIBSVM model). Or scale the row as the training rows were scaled."
)

KnownValues = dict[int, Vector]  # by feature: training values, or a tree's thresholds


@dataclass(frozen=True)
class ScalingCheck:
    """The features that reach the estimator as they are, and whose known values look scaled."""

    columns: Vector
    bounds: Vector  # the size that a scaled value of each stays within
    certain: bool  # the values bear a scaler's marks. Otherwise they may be small by nature

    @classmethod
    def of(cls, pipeline: Pipeline, training: Training | None) -> "ScalingCheck | None":
        """None for a model that shows no sign of a lost scaler."""
        estimator = pipeline.members[0].estimator
        # To a novelty model a raw row is just an outlier, and outliers are what it is asked about.
        if estimator.task == "novelty" or any(feature.spread is not None for feature in pipeline.features):
            return None
        rows = _training_values(pipeline, training)
        known = rows or _thresholds(pipeline)
        # Flags and counts are often left unscaled, and a threshold between two of them ends in .5.
        fractional = {feature: values for feature, values in known.items() if (values % 0.5 != 0).any()}
        scaled = {feature: values for feature, values in fractional.items() if np.median(np.abs(values)) < 3}
        if len(scaled) < max(2, 0.6 * len(fractional)):
            return None
        pooled = np.concatenate(list(scaled.values()))
        in_unit_range = np.abs(pooled).max() <= 1 + 1e-6
        centred = np.mean(pooled < 0) > 0.1
        if not (in_unit_range or centred) or np.abs(pooled).max() < 0.3:
            return None
        # Thresholds do not show how far the values went. Only their many digits show that they were computed.
        if not rows and (len(pooled) < _FEWEST_THRESHOLDS or _is_short(pooled).mean() > 0.7):
            return None
        # Rounded up, so that the point where refusals begin gives no training value away.
        largest = np.ceil([np.abs(values).max() for values in scaled.values()])
        bounds = np.maximum(largest, 1.5 if in_unit_range and (rows or not centred) else 3)
        if not rows:
            return cls(np.array(list(scaled)), bounds, sum(map(_repeats_long_value, scaled.values())) >= 2)
        return cls(np.array(list(scaled)), bounds, _bears_marks(np.column_stack(list(scaled.values()))))

    def refuse_raw_rows(self, batch: Batch) -> None:
        # One pass clears most rows. A missing value fails the comparison, so its row is looked at.
        cleared = np.vecdot(batch.values, batch.values) < self._least_square
        if all_true(cleared):
            return
        raw = ~cleared
        values = batch.values[raw].take(self.columns, axis=1)
        beyond = np.abs(values) > self.bounds
        several = beyond.sum(axis=1) >= self._fewest_beyond
        if not several.any():
            return
        raw[raw] = several
        raw[raw] = self._are_raw(values[several], beyond[several])
        if raw.any():
            batch.refuse(None, raw, _MESSAGE)

    @cached_property
    def _fewest_beyond(self) -> int:
        """One wild value is an outlier. A missing scaler shows in several."""
        return max(2, math.ceil(len(self.columns) / 5))

    @cached_property
    def _least_square(self) -> float:
        """The squared length below which a row cannot have that many values beyond their bounds."""
        return float((np.sort(self.bounds)[: self._fewest_beyond] ** 2).sum())

    def _are_raw(self, values: Dense, beyond: Dense) -> Vector:
        """Tells raw rows from outliers, among rows with several values beyond the bounds."""
        far = np.where(beyond, np.abs(values), np.nan)
        count, largest, smallest = beyond.sum(axis=1), np.fmax.reduce(far, axis=1), np.fmin.reduce(far, axis=1)
        huge = np.where(far > _HUGE, far, np.nan)
        # Outliers lie on either side of the centre, while few things that people measure are negative.
        negative = values < 0
        mostly_far = (count > len(self.columns) / 2) & (largest > _HUGE) & ~negative.any(axis=1)
        several_huge = ((far > _HUGE).sum(axis=1) >= 3) & ~(negative & beyond).any(axis=1)
        # Someone who tries out an extreme row types 50, 100 or 999 throughout.
        made_up = (largest == smallest) | ~(far % 5 > 0).any(axis=1)
        # What comes out of a scaler has many digits, and what was written down has few.
        written = (_is_short(far).sum(axis=1) > count / 2) & (negative.mean(axis=1) < 0.15) & ~made_up
        mixed_units = (mostly_far | several_huge) & (largest > 30 * smallest)
        # No noise spans so many orders of magnitude, so here the signs do not matter.
        mixed_units |= largest > 1000 * np.fmin.reduce(huge, axis=1)
        if self.certain:
            return mixed_units | written | ((mostly_far | several_huge) & ~made_up)
        return mixed_units | (written & (largest > _HUGE))


def splits_raw_values(estimator: Estimator) -> bool:
    """Whether a tree's thresholds lie between values as people write them. A scaler's are small, long or negative."""
    _, thresholds = estimator.split_points()
    thresholds = thresholds[np.isfinite(thresholds)]
    if len(thresholds) < 2 or thresholds.min() < 0 or thresholds.max() <= 3:
        return False
    return bool((_is_short(thresholds) | (thresholds > 1000)).all())


@np.errstate(all="ignore")
def _is_short(values: Dense) -> Dense:
    """Which values have at most five significant digits, apart from the rounding of float32."""
    digits = values / 10 ** (np.floor(np.log10(np.abs(values))) - 4)
    return (values == 0) | (np.abs(digits - np.round(digits)) <= 1e-7 * np.abs(digits))


def _bears_marks(rows: Dense) -> bool:
    """Whether the rows have a scaler's exact statistics, or most columns are scaled records."""
    standard = np.allclose(rows.mean(axis=0), 0, atol=1e-5) and np.allclose(rows.std(axis=0), 1, atol=0.1)
    stretched = np.allclose(rows.max(axis=0), 1, atol=1e-6) and np.isin(rows.min(axis=0).round(6), (0, -1)).all()
    repeating = [_repeats_long_value(column) for column in np.unique(rows, axis=0).T]
    return bool(standard or stretched or np.mean(repeating) >= 0.5)


def _repeats_long_value(values: Vector) -> bool:
    """Records repeat their short values, and a scaler makes those long. Values that are long by nature never repeat."""
    distinct, counts = np.unique(values, return_counts=True)
    return not _is_short(distinct[counts > 1]).all()


def _training_values(pipeline: Pipeline, training: Training | None) -> KnownValues:
    """From some of the attached rows, or else of the estimator's examples. Each feature has the same rows."""
    member = pipeline.members[0]
    source = member.examples if training is None else training.values
    count = min(source.shape[0], _MOST_ROWS, _MOST_VALUES // source.shape[1])
    if count < _FEWEST_ROWS or not (columns := _untouched_columns(pipeline)).size:
        return {}
    features = member.owners[columns]
    sample = source[np.linspace(0, source.shape[0] - 1, count).astype(np.intp)]
    rows = widened(dense(sample[:, columns if training is None else features]))
    rows = rows[~np.isnan(rows).any(axis=1)]
    return dict(zip(features.tolist(), rows.T, strict=True)) if len(rows) >= _FEWEST_ROWS else {}


def _thresholds(pipeline: Pipeline) -> KnownValues:
    member = pipeline.members[0]
    columns, thresholds = member.estimator.split_points()
    if not columns.size:
        return {}
    # A split that only parts missing values from the rest has an infinite threshold.
    usable = np.isfinite(thresholds) & np.isin(columns, _untouched_columns(pipeline))
    features, thresholds = member.owners[columns[usable]][:_MOST_ROWS], thresholds[usable][:_MOST_ROWS]
    return {feature: thresholds[features == feature] for feature in np.unique(features).tolist()}


def _untouched_columns(pipeline: Pipeline) -> Vector:
    """The columns of model space that hold a number just as it was sent, found by undoing the steps for one point."""
    member = pipeline.members[0]
    numbers = np.flatnonzero([feature.type == "number" for feature in pipeline.features])
    columns = np.flatnonzero(np.isin(member.owners, numbers))
    if not columns.size:
        return columns
    point = np.zeros((1, len(member.owners)))
    point[0, columns] = np.linspace(0.1, 0.9, len(columns))
    sent = pipeline.undo(member, point)[0][0, member.owners[columns]]
    return columns[np.isclose(sent, point[0, columns], rtol=1e-9, atol=0)]
