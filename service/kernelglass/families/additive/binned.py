"""Explainable boosting machines: each term has a score for each bin of its features."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, Matrix, Vector, blocks, dense, is_sparse
from kernelglass.core.parts import derived, part
from kernelglass.families.additive.tables import Run, TabledTerms
from kernelglass.numerics import acceleration
from kernelglass.numerics.cuts import Cuts


@part("binned_terms")
class BinnedTerms(TabledTerms):
    """A cell holds a score for each sum."""

    takes_missing: ClassVar[bool] = True
    task: str
    link: str
    intercepts: np.ndarray
    column_count: int
    axis_columns: Vector
    cuts: Cuts
    term_axes: tuple[tuple[int, ...], ...]
    entries: Vector

    def cell_size(self, axes: Sequence[int]) -> tuple[int, ...]:
        return (len(self.intercepts),)

    @derived
    def column_cuts(self) -> Cuts:
        """Pairs have coarser bins than single features. With all of a column's cuts, one search does for both."""
        merged = [np.zeros(0)] * self.column_count
        for column, own in zip(self.axis_columns.tolist(), self.cuts.by_column(), strict=True):
            merged[column] = np.union1d(merged[column], own)
        return Cuts.of(merged)

    @derived
    def _coarser(self) -> tuple[Vector, Dense]:
        """Each axis's range for each of its column's ranges, and how far into that table to look."""
        merged, firsts = self.column_cuts.by_column(), self.cuts.firsts
        maps = [
            firsts[axis] + np.append([0, 1], 1 + own.searchsorted(merged[column], side="right"))
            for axis, (column, own) in enumerate(zip(self.axis_columns, self.cuts.by_column(), strict=True))
        ]
        starts = np.cumsum([0, *map(len, maps[:-1])])
        return np.concatenate(maps), (starts - self.column_cuts.firsts[self.axis_columns])[:, None]

    def doubt_about(self, points: Matrix, answers: Vector | None) -> str | None:
        """The bins were made from its training rows, so those fill nearly all of them."""
        cuts, filled = self.column_cuts, set[int]()
        for block in blocks(*points.shape):
            filled.update(np.unique(cuts.ranges(dense(points[block]).T)).tolist())
        if len(filled) < np.minimum(cuts.counts, points.shape[0]).sum() / 2:
            return "they leave most of its bins empty"
        return super().doubt_about(points, answers)

    def landmarks(self, most: int) -> Dense:
        """The middles of evenly chosen bins."""
        points = np.full((most, self.width), np.nan)
        for column, cuts in enumerate(self.column_cuts.by_column()):
            middles = ((cuts[1:] + cuts[:-1]) / 2)[:: len(cuts) // most + 1]
            points[: len(middles), column] = middles
        return points

    @cached_property
    def _loop(self) -> Callable[[Dense], Dense] | None:
        compiled = acceleration.loops() if self.entries.size >= acceleration.WORTH_COMPILING else None
        if compiled is None:
            return None
        (coarser, shifts), slots = self._coarser, np.concatenate(self.term_axes)
        starts = np.cumsum([0, *(len(run.table) for run in self._runs)])
        integers = (
            self.column_cuts.firsts,
            coarser,
            self.axis_columns[slots],
            shifts[slots, 0],
            np.concatenate([run.strides[:, :, 0].T.ravel() for run in self._runs]),
            np.cumsum([0, *map(len, self.term_axes)]),
            np.concatenate([run.offsets[:, 0] + start for run, start in zip(self._runs, starts, strict=False)]),
        )
        scores = self.entries.reshape(-1, len(self.intercepts))
        arrays = self.column_cuts.floors, *(np.ascontiguousarray(each, np.int64) for each in integers), scores
        return lambda points: compiled.binned_totals(np.ascontiguousarray(points, np.float64), *arrays)

    def values(self, points: Matrix) -> Dense:
        if self._loop is None or is_sparse(points) or points.size > BLOCK_VALUES:
            return super().values(points)
        return self._loop(points) + self.intercepts

    def evaluate_runs(self, columns: Dense, runs: list[Run]) -> list[Dense]:
        table, shifts = self._coarser
        ranges = table.take(self.column_cuts.ranges(columns).take(self.axis_columns, axis=0) + shifts)
        return [self.cells(ranges, run) for run in runs]
