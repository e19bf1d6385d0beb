"""A row's code has one bit for each of some planes: the side that the row is on. Near rows share most bits.

Rows are first rounded to whole numbers, and the planes are whole numbers too. No sum can pass 2^53, so a float64 matrix
product is exact in any order, and a code is the same with every BLAS and in every batch.
"""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import (
    Dense,
    Vector,
    all_finite,
    blocks,
    divide_rows,
    largest_magnitudes,
    unit_rows,
    widened,
)
from kernelglass.core.parts import part, require

WORD = 64  # bits
MOST_BITS = 1024
MOST_AXES = 256
WIDEST = 2**13
LEVELS = 2**15  # times WIDEST, MOST_AXES and two int8 factors: 2^50


def directions(points: Dense) -> Dense:
    """Rows of length 1. Their lengths are summed from whole numbers, so no order of summing changes them."""
    points = widened(points)
    return unit_rows(np.rint(divide_rows(points, largest_magnitudes(points)) * LEVELS))


@part("hash_grid")
class Grid:
    """Rounds rows to whole numbers."""

    by_direction: bool  # a row's length does not count
    center: Vector
    step: float

    def check(self) -> None:
        usable = self.center.ndim == 1 and self.center.dtype == np.float64 and all_finite(self.center)
        require(usable and len(self.center) <= WIDEST and 0 < self.step < np.inf, "the index's grid is unusable")

    def levels(self, points: Dense) -> Dense:
        levels = (directions(points) if self.by_direction else points) - self.center
        levels /= self.step
        return np.rint(levels, out=levels).clip(-LEVELS, LEVELS, out=levels)


@part("hash_planes")
class Planes:
    """Bit i is set where `normals[i] @ axes @ levels > offsets[i]`."""

    grid: Grid
    axes: Dense  # the directions in which the rows vary most
    normals: Dense
    offsets: Vector

    def check(self) -> None:
        axes, normals = self.axes, self.normals
        require(axes.dtype == normals.dtype == np.int8 and axes.ndim == normals.ndim == 2, "the planes are not int8")
        require(axes.flags.c_contiguous and normals.flags.c_contiguous, "the planes are not stored by row")
        require(axes.shape == (normals.shape[1], len(self.grid.center)), "the planes do not fit the grid")
        require(len(axes) <= MOST_AXES and len(normals) in range(WORD, MOST_BITS + 1, WORD), "wrong number of planes")
        require(self.offsets.shape == (len(normals),) and self.offsets.dtype == np.float64, "the planes lack offsets")

    @cached_property
    def _factors(self) -> tuple[Dense, Dense]:
        return self.axes.T.astype(np.float64), self.normals.T.astype(np.float64)

    def heights(self, points: Dense) -> Dense:
        return self.grid.levels(points) @ self._factors[0] @ self._factors[1]

    def codes(self, points: Dense) -> Dense:
        """A row of 64-bit words for each point."""
        codes = np.empty((len(points), len(self.offsets) // WORD), np.uint64)
        for block in blocks(len(points), max(points.shape[1], len(self.offsets))):
            codes[block] = self.code_at(self.heights(points[block]))
        return codes

    def code_at(self, heights: np.ndarray) -> np.ndarray:
        return np.packbits(heights > self.offsets, axis=-1).view("<u8")
