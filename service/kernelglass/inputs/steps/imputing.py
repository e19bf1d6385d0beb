"""Filling in missing values."""

from dataclasses import replace

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, dense, entries, is_sparse, with_entries
from kernelglass.core.parts import later, part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.compose import check_positions
from kernelglass.inputs.steps.step import Recovered, Step


@part("impute")
class Impute(Step):
    """Outputs the `kept` columns filled in, then a 0 or 1 for each `flagged` column: whether it was missing."""

    fills: Vector
    markers: Vector  # what counts as missing in each column, besides NaN
    kept: Vector
    flagged: Vector
    frozen: bool = False  # it was fitted on other rows, so a column without a flag may have had gaps too
    precision: float = later(0.0)  # of its own columns, where they were narrower than float64

    def check(self) -> None:
        require(self.fills.ndim == 1 and self.fills.shape == self.markers.shape, "an imputer's arrays differ in size")
        check_positions(self.kept, len(self.fills))
        check_positions(self.flagged, len(self.fills))
        require(np.isfinite(self.fills[self.kept]).all(), "a fill value is not finite")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        if is_sparse(values) and not self.flagged.size and not (self.markers == 0).any():
            stored = entries(values)
            missing = np.isnan(stored) | (stored == self.markers[values.indices])
            return with_entries(values, np.where(missing, self.fills[values.indices], stored))[:, self.kept]
        values = dense(values)
        missing = np.isnan(values) | (values == self.markers)
        filled = np.where(missing, self.fills, values)
        if len(self.kept) < len(self.fills):
            filled = filled[:, self.kept]
        return np.concatenate([filled, missing[:, self.flagged]], axis=1) if self.flagged.size else filled

    def invert(self, outputs: Recovered) -> Recovered:
        filled, inputs = outputs.columns(slice(len(self.kept))), outputs.blank(len(self.fills))
        assert inputs.doubtful is not None
        own = replace(filled, precision=max(filled.precision, self.precision))
        tolerance = np.where(filled.offsets < 0, filled.tolerance(), own.tolerance())
        equal = np.zeros(inputs.values.shape, dtype=bool)
        equal[:, self.kept] = np.abs(dense(filled.values) - self.fills[self.kept]) <= tolerance
        inputs.absorb(self.kept, filled)
        if self.flagged.size:
            # The flags settle it, and a column without one had no missing value in training.
            flags = np.full(inputs.values.shape, np.nan if self.frozen else 0.0)
            flags[:, self.flagged] = dense(outputs.columns(slice(len(self.kept), None)).sure_values())
            inputs.values[flags > 0.5] = np.nan
            equal &= np.isnan(flags)
        inputs.doubtful |= equal
        return inputs
