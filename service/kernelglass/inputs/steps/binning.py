"""Steps that keep only which range a number lies in. None can be undone."""

import math

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, all_finite, dense, entries, with_entries
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.step import Step


@part("bin")
class Bin(Step):
    """Each number becomes the count of its column's edges that it has reached."""

    edges: Vector  # the inner edges, one column after another
    counts: Vector  # how many of them each column has
    single: bool = False  # numbers are rounded to float32 first

    def check(self) -> None:
        counted = self.counts.ndim == 1 and self.counts.dtype.kind == "i" and self.counts.size
        require(counted and ((self.counts >= 0) & (self.counts <= self.edges.size)).all(), "a count of bins is wrong")
        require(self.edges.shape == (self.counts.sum(),), "the bins do not fit their edges")
        require(all_finite(self.edges), "the edge of a bin is not finite")
        require(all((np.diff(edges) >= 0).all() for edges in self._by_column()), "the edges of the bins do not rise")

    def _by_column(self) -> list[Vector]:
        return np.split(self.edges, np.cumsum(self.counts[:-1]))

    @np.errstate(over="ignore")
    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = dense(values).astype(np.float32) if self.single else dense(values)
        pairs = zip(self._by_column(), values.T, strict=True)
        bins = np.stack([edges.searchsorted(column, side="right") for edges, column in pairs], axis=1)
        return np.where(np.isnan(values), np.nan, bins)


@part("binarize")
class Binarize(Step):
    """1 for a number above the threshold, and 0 for any other."""

    threshold: float

    def check(self) -> None:
        require(math.isfinite(self.threshold), "a threshold is not finite")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        values = dense(values) if self.threshold < 0 else values
        stored = entries(values)
        return with_entries(values, np.where(np.isnan(stored), np.nan, stored > self.threshold))
