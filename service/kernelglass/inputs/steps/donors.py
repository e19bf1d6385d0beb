"""Filling in missing values from the nearest training rows that have them, the donors."""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, dense
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.compose import check_positions
from kernelglass.inputs.steps.step import Recovered, Step

_TIE = 1e-12  # distances this close, relative to their size, are equal
_BLUR = 1e-6  # and those this close may be in either order for scikit-learn
_MOST_PATTERNS = 256  # of gaps; each costs a pass over the examples


@part("impute_from_donors")
class ImputeFromDonors(Step):
    """Outputs the `kept` columns filled in, then a 0 or 1 for each `flagged` column: whether it was missing."""

    columns: Dense  # the training data, a row for each column, with NaN for its gaps
    count: int  # of the donors for one value
    by_distance: bool  # a nearer donor weighs more
    marker: float  # what counts as missing, besides NaN
    kept: Vector  # one that was empty in training is always 0
    flagged: Vector
    frozen: bool = False  # it was fitted on other rows than the estimator

    def check(self) -> None:
        require(self.columns.ndim == 2 and self.columns.size, "an imputer has no training rows")
        require(self.columns.dtype == np.float64 and not np.isinf(self.columns).any(), "a donor is not finite")
        require(self.count > 0, "an imputer asks no neighbour")
        check_positions(self.kept, len(self.columns))
        check_positions(self.flagged, len(self.columns))

    @property
    def work(self) -> int:
        """For a row with gaps: a pass over each column to measure, and one to choose its donors."""
        return 2 * DIRECT_COST * self.columns.size

    @cached_property
    def _empty(self) -> Vector:
        return np.array([np.isnan(column).all() for column in self.columns])

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = dense(values)
        missing = np.isnan(values) | (values == self.marker)
        filled, wanted = np.where(self._empty, 0.0, values), missing & ~self._empty
        receivers = np.flatnonzero(wanted.any(axis=1))
        for block in blocks(len(receivers), self.columns.shape[1]):
            rows = receivers[block]
            distances = self._distances(np.where(missing[rows], np.nan, values[rows]))
            for j in checked(np.flatnonzero(wanted[rows].any(axis=0)).tolist()):
                filled[rows[wanted[rows, j]], j] = self._donated(distances[wanted[rows, j]], self.columns[j], batch)
        return np.concatenate([filled[:, self.kept], missing[:, self.flagged]], axis=1)

    @np.errstate(all="ignore")
    def _distances(self, rows: Dense) -> Dense:
        """The root mean square difference over the columns that both rows have; infinite if they share none."""
        sums, shared = np.zeros((2, len(rows), self.columns.shape[1]))
        for asked, stored in zip(rows.T, self.columns, strict=True):
            squares = np.square(asked[:, None] - stored)
            sums += np.fmax(squares, 0)
            shared += ~np.isnan(squares)
        return np.where(shared > 0, np.sqrt(sums / shared), np.inf)

    @np.errstate(all="ignore")
    def _donated(self, distances: Dense, column: Vector, batch: Batch) -> Vector:
        present = ~np.isnan(column)
        distances, offered = distances[:, present], column[present]
        count = min(self.count, len(offered))
        last = np.partition(distances, count - 1, axis=1)[:, count - 1, None]
        crowded = (distances <= last * (1 + _BLUR) + _BLUR).sum(axis=1) > count
        coinciding = self.by_distance & ((distances <= _BLUR).sum(axis=1) > 1)
        batch.close_call |= bool((crowded & np.isfinite(last[:, 0]) | coinciding).any())
        nearer = distances < last * (1 - _TIE)
        tied = ~nearer & (distances <= last * (1 + _TIE))
        # Of donors at the same distance, the earliest training rows take the places that are left.
        chosen = nearer | (tied & (tied.cumsum(axis=1) <= count - nearer.sum(axis=1, keepdims=True)))
        donors = chosen.nonzero()[1].reshape(-1, count)
        near = np.take_along_axis(distances, donors, axis=1)
        weights = 1 / near if self.by_distance else np.isfinite(near).astype(float)
        weights = np.where(np.isinf(weights).any(axis=1, keepdims=True), np.isinf(weights), weights)
        total = weights.sum(axis=1)
        return np.where(total > 0, (weights * offered[donors]).sum(axis=1) / total, offered.mean())

    @property
    def inverse_row_size(self) -> int:
        return len(self.columns)

    def invert(self, outputs: Recovered) -> Recovered:
        inputs = outputs.blank(len(self.columns))
        assert inputs.doubtful is not None
        inputs.absorb(self.kept, outputs.columns(slice(len(self.kept))))
        inputs.values[:, self._empty] = np.nan
        flags = np.full(inputs.values.shape, np.nan)
        flags[:, self.flagged] = dense(outputs.columns(slice(len(self.kept), None)).sure_values())
        inputs.values[flags > 0.5] = np.nan
        inputs.doubtful |= self._maybe_filled(inputs) & np.isnan(flags) & ~np.isnan(inputs.values)
        return inputs

    @cached_property
    def _gaps(self) -> tuple[Dense, list[Vector]]:
        """Each pattern of gaps in the training data, and the rows that have it."""
        gaps = np.isnan(self.columns).T
        rows = np.flatnonzero(gaps.any(axis=1))
        patterns, which, counts = np.unique(gaps[rows], axis=0, return_inverse=True, return_counts=True)
        return patterns, np.split(rows[np.argsort(which.ravel())], np.cumsum(counts))[:-1]

    def _maybe_filled(self, inputs: Recovered) -> Dense:
        """A value may have been filled in if a training row with a gap there agrees with the rest of its row."""
        doubts = np.full(inputs.values.shape, self.frozen)
        patterns, groups = self._gaps
        if self.frozen or len(patterns) > _MOST_PATTERNS:
            return doubts | patterns.any(axis=0)
        assert inputs.doubtful is not None
        sure = ~(np.isnan(inputs.values) | inputs.doubtful).any(axis=0)
        slack = inputs.tolerance() + 1e-12 * np.abs(inputs.values)
        # Rows are compared by one weighted sum each. A chance match only adds a doubt.
        weights = np.sqrt(np.arange(len(sure)) + np.pi)
        for pattern, rows in checked(zip(patterns, groups, strict=True)):
            used = np.flatnonzero(sure & ~pattern)
            stored = np.sort(weights[used] @ self.columns[np.ix_(used, rows)])
            sums, reach = inputs.values[:, used] @ weights[used], slack[:, used] @ weights[used]
            doubts[stored.searchsorted(sums - reach) < stored.searchsorted(sums + reach, side="right")] |= pattern
        return doubts
