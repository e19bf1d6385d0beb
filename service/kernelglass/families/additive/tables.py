"""Terms that are looked up in tables, with an axis for each of their columns."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from math import prod
from typing import NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, all_finite, blocks, dense
from kernelglass.core.parts import require
from kernelglass.model.sums import SumOfTerms
from kernelglass.numerics.cuts import Cuts

_CACHED_VALUES = 2**15  # a block's arrays stay in the processor's cache
_LARGEST_ENTRY = 1e100


class Run(NamedTuple):
    """Terms in a row that are worked out alike, and so together."""

    axes: Dense  # [place among a term's axes, term]
    strides: Dense  # the same, and a last dimension of 1
    offsets: Dense  # [term, 1]: what takes the ranges' numbers, times their strides, to a row of `table`
    table: Dense  # [cell, what a cell holds]


class TabledTerms(SumOfTerms):
    """An axis is a column with cuts. A term has a cell for each combination of its axes' ranges, in C order."""

    kind = "additive"
    column_count: int
    axis_columns: Vector
    cuts: Cuts  # of each axis
    term_axes: tuple[tuple[int, ...], ...]
    entries: Vector  # what the cells hold, term after term

    def cell_size(self, axes: Sequence[int]) -> tuple[int, ...]:
        """The shape of what each cell of a term holds."""
        raise NotImplementedError

    def evaluate_runs(self, columns: Dense, runs: list[Run]) -> list[Dense]:
        """From [column, row] to each run's [term, row, sum]."""
        raise NotImplementedError

    def check(self) -> None:
        super().check()
        columns, count = self.axis_columns, len(self.cuts.counts)
        known = columns.shape == (count,) and columns.dtype.kind == "i"
        require(known and columns.min() >= 0 and columns.max() < self.column_count, "a term's column is not there")
        valid = all(axes and min(axes) >= 0 and max(axes) < count for axes in self.term_axes)
        require(self.term_axes and valid, "a term's axis is not there")
        size = sum(prod(self._shape(axes) + self.cell_size(axes)) for axes in self.term_axes)
        require(self.entries.shape == (size,) and self.entries.dtype == np.float64, "the terms do not fit their cuts")
        require(all_finite(self.entries) and np.abs(self.entries).max() <= _LARGEST_ENTRY, "a term is too large")

    def _shape(self, axes: Sequence[int]) -> tuple[int, ...]:
        return tuple(int(self.cuts.counts[axis]) + 2 for axis in axes)

    @property
    def width(self) -> int:
        return self.column_count

    @cached_property
    def term_columns(self) -> tuple[tuple[int, ...], ...]:
        columns = self.axis_columns.tolist()
        return tuple(tuple(sorted({columns[axis] for axis in axes})) for axes in self.term_axes)

    @cached_property
    def _runs(self) -> list[Run]:
        runs, start = [], 0
        for (_, cell), alike in groupby(self.term_axes, lambda axes: (len(axes), self.cell_size(axes))):
            axes = np.array(list(alike)).T
            spans = np.cumprod(self.cuts.counts[axes][::-1] + 2, axis=0)[::-1]
            strides = np.vstack([spans[1:], np.ones_like(spans[:1])])
            offsets = np.cumsum(spans[0]) - spans[0] - (self.cuts.firsts[axes] * strides).sum(axis=0)
            stop = start + int(spans[0].sum()) * prod(cell)
            runs.append(Run(axes, strides[:, :, None], offsets[:, None], self.entries[start:stop].reshape(-1, *cell)))
            start = stop
        return runs

    @cached_property
    def _lone_runs(self) -> list[Run]:
        return [
            Run(run.axes[:, at : at + 1], run.strides[:, at : at + 1], run.offsets[at : at + 1], run.table)
            for run in self._runs
            for at in range(len(run.offsets))
        ]

    @staticmethod
    def cells(ranges: Dense, run: Run) -> Dense:
        """From each axis's ranges to [term, row, what a cell holds]."""
        places = ranges.take(run.axes[-1], axis=0) + run.offsets
        for place in range(len(run.axes) - 1):
            places += ranges.take(run.axes[place], axis=0) * run.strides[place]
        return run.table.take(places, axis=0)

    @cached_property
    def _values_each(self) -> int:
        return len(self.axis_columns) + sum(len(run.offsets) * run.table[0].size for run in self._runs)

    def _in_blocks(self, points: Matrix, runs: list[Run], keep: Callable[[Dense], Dense]) -> Dense:
        """`keep` takes [term, row, sum] to what is wanted, by row."""
        if (count := points.shape[0]) > 1 and count * self._values_each > _CACHED_VALUES:
            pieces = blocks(count, self._values_each, _CACHED_VALUES)
            return np.concatenate([self._in_blocks(points[block], runs, keep) for block in pieces])
        return keep(np.concatenate(self.evaluate_runs(np.ascontiguousarray(dense(points).T), runs)))

    def values(self, points: Matrix) -> Dense:
        return self._in_blocks(points, self._runs, _totals) + self.intercepts

    def terms(self, points: Matrix, which: int) -> Matrix:
        return self._in_blocks(points, self._runs, lambda terms: terms[:, :, which].T)

    def term(self, points: Dense, which: int, term: int) -> Vector:
        return self._in_blocks(points, [self._lone_runs[term]], lambda terms: terms[0, :, which])

    def work(self, explaining: bool) -> int:
        return 40 * self._values_each


def _totals(terms: Dense) -> Dense:
    """`sum` would add up a lone row's terms in another order than those of several rows."""
    return terms.sum(axis=0) if terms.size > len(terms) else terms.cumsum(axis=0)[-1]
