"""Generalised additive models: each term is a polynomial between its knots."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from kernelglass.core.arrays import Dense, Vector, all_finite
from kernelglass.core.parts import derived, part, require
from kernelglass.families.additive.tables import Run, TabledTerms
from kernelglass.numerics.cuts import Cuts


@part("piecewise_terms")
class PiecewiseTerms(TabledTerms):
    """A cell holds the coefficients of a polynomial, with a dimension for the rising powers of each axis.

    An axis has the place (column - shift) / scale, modulo its period unless that is 0. The polynomial's variable is
    the place's distance from the cut below it, or from 0 where there is none.
    """

    task: str
    link: str
    intercepts: np.ndarray
    column_count: int
    axis_columns: Vector
    cuts: Cuts
    term_axes: tuple[tuple[int, ...], ...]
    entries: Vector
    degrees: tuple[int, ...]
    shifts: Vector
    scales: Vector
    periods: Vector

    def check(self) -> None:
        count = len(self.cuts.counts)
        require(len(self.degrees) == count and min(self.degrees) >= 0, "the degrees do not fit the axes")
        for each in (self.shifts, self.scales, self.periods):
            require(each.shape == (count,) and all_finite(each), "the knots of a term are not usable")
        require(self.scales.min() > 0 and len(self.intercepts) == 1, "the knots of a term are not usable")
        super().check()

    def cell_size(self, axes: Sequence[int]) -> tuple[int, ...]:
        return tuple(self.degrees[axis] + 1 for axis in axes)

    @derived
    def _origins(self) -> Vector:
        return np.concatenate([np.append([0, 0], each) for each in self.cuts.by_column()])

    @cached_property
    def _periodic(self) -> Vector:
        return np.flatnonzero(self.periods)

    def evaluate_runs(self, columns: Dense, runs: list[Run]) -> list[Dense]:
        places = (columns.take(self.axis_columns, axis=0) - self.shifts[:, None]) / self.scales[:, None]
        if self._periodic.size:
            places[self._periodic] %= self.periods[self._periodic, None]
        ranges = self.cuts.ranges(places)
        places -= self._origins.take(ranges)
        results = []
        for run in runs:
            values = self.cells(ranges, run).T  # [powers of the last axis, ..., of the first, row, term]
            for axes in run.axes[::-1]:
                values = _polynomial(values, places.take(axes, axis=0).T)
            results.append(values.T[:, :, None])
        return results


def _polynomial(coefficients: Dense, places: Dense) -> Dense:
    total = coefficients[-1]
    for power in range(len(coefficients) - 2, -1, -1):
        total = total * places + coefficients[power]
    return total
