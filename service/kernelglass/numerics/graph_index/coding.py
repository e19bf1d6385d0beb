"""A row's code is its place along the leading principal axes, with one byte for each.

As in hashing, all sums are of whole numbers, so a code is the same with every BLAS and in every batch.
"""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import Dense, blocks
from kernelglass.core.parts import part, require
from kernelglass.numerics.hashing.planes import Grid

MOST_BYTES = 1024
STRIDE = 32  # FAISS compares codes as whole numbers only if their length is a multiple of this


@part("graph_coding")
class Coding:
    grid: Grid
    axes: Dense
    step: float  # along an axis, from one value of a byte to the next

    def check(self) -> None:
        axes = self.axes
        require(axes.dtype == np.int8 and axes.ndim == 2 and axes.flags.c_contiguous, "the axes are no int8 matrix")
        require(len(axes) in range(STRIDE, MOST_BYTES + 1, STRIDE), "wrong number of axes")
        require(axes.shape[1] == len(self.grid.center) and 0 < self.step < np.inf, "the axes do not fit the grid")

    @cached_property
    def _factors(self) -> Dense:
        return self.axes.T.astype(np.float64)

    def heights(self, points: Dense) -> Dense:
        return self.grid.levels(points) @ self._factors

    def codes(self, points: Dense) -> Dense:
        """Whole numbers from 0 to 255, in the float32 that FAISS takes."""
        steps = np.rint(self.heights(points) / self.step)
        return np.fmin(np.fmax(steps + 128, 0), 255).astype(np.float32)

    def stored_codes(self, examples: Dense) -> Dense:
        codes = np.empty((len(examples), len(self.axes)), np.uint8)
        for block in blocks(len(examples), max(self.axes.shape)):
            codes[block] = self.codes(examples[block])
        return codes
