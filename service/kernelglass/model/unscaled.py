"""Notices raw rows sent to a model that was fitted on scaled ones and saved without its scaler."""

from dataclasses import dataclass

import numpy as np

from kernelglass.arrays import Dense, Vector, dense
from kernelglass.features.batch import Batch
from kernelglass.model.member import Member
from kernelglass.model.pipeline import Pipeline

_FEWEST_ROWS, _MOST_ROWS, _MOST_VALUES = 8, 2000, 200_000
_MESSAGE = (
    "The model's examples look scaled and this row does not, but the model has no scaler, so the answer is probably "
    "wrong. Put the scaler's file and the model's in one folder, models/NAME/, or run: kernelglass import FILE "
    "--name NAME --before SCALER (--scale RANGE_FILE for a LIBSVM model)."
)


@dataclass(frozen=True)
class ScaledLook:
    """The features that reach the estimator as they are and look scaled, with bounds that scaled values keep."""

    columns: Vector
    low: Vector
    high: Vector

    @classmethod
    def of(cls, pipeline: Pipeline) -> "ScaledLook | None":
        member = pipeline.members[0]
        count, width = member.examples.shape
        rows = min(count, _MOST_ROWS, _MOST_VALUES // max(width, len(pipeline.features)))
        if rows < _FEWEST_ROWS:
            return None
        columns, values = _untouched(pipeline, member, np.linspace(0, count - 1, rows).astype(np.intp))
        if not columns.size:
            return None
        low, high = values.min(axis=0), values.max(axis=0)
        if low.min() >= -1 - 1e-6 and high.max() <= 1 + 1e-6:
            # Shares lie within these bounds too, but only a scaler puts a value right on one.
            on_bound = np.isclose(high, 1, rtol=0, atol=1e-6) | np.isin(low, (0, -1))
            if on_bound.any() and np.median(high - low) > 0.4:
                return cls(columns, np.full(len(columns), -1.5), np.full(len(columns), 1.5))
            return None
        # Support vectors are no fair sample, so their mean and deviation may stray further from 0 and 1.
        off, factor = (0.3, 1.3) if member.estimator.traits.examples == "all" else (0.9, 2.0)
        standard = (np.abs(values.mean(axis=0)) < off) & (np.abs(np.log(values.std(axis=0))) < np.log(factor))
        # Centred values lie on both sides of 0, unlike small measurements.
        if standard.mean() < 0.6 or (values < 0).mean() < 0.3 or np.median(low) > -0.5:
            return None
        return cls(columns[standard], np.minimum(low, -3)[standard], np.maximum(high, 3)[standard])

    def warn(self, batch: Batch) -> None:
        values = batch.values.take(self.columns, axis=1)
        beyond = (values < self.low) | (values > self.high)
        if beyond.any():
            # One wild value is an outlier. A missing scaler shows in several.
            several = beyond.sum(axis=1) >= max(min(len(self.columns), 2), len(self.columns) / 5)
            if several.any():
                far = (np.abs(values) > 1.5 * self.high).any(axis=1)
                batch.warn("unscaled_input", None, several & far, _MESSAGE)


def _untouched(pipeline: Pipeline, member: Member, rows: Vector) -> tuple[Vector, Dense]:
    """The features with fractional values that no step changes, and their values in these examples."""
    own = np.flatnonzero([owner >= 0 and pipeline.features[owner].type == "number" for owner in member.owners])
    if not own.size:
        return own, np.zeros((len(rows), 0))
    examples = member.examples[rows]
    values, points = pipeline.undo(member, examples)[0][:, member.owners[own]], dense(examples[:, own])
    kept = np.isclose(values, points).all(axis=0) & (values % 1 != 0).any(axis=0) & (np.ptp(values, axis=0) > 0)
    return member.owners[own[kept]], values[:, kept]
