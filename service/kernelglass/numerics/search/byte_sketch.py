"""A sketch of one byte a number, since fetching rows takes longer than multiplying them."""

from dataclasses import dataclass
from functools import cached_property, partial
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks, largest_magnitudes, squared_norms
from kernelglass.core.parts import part
from kernelglass.numerics import acceleration
from kernelglass.numerics.distances import runs_of_pairs
from kernelglass.numerics.search.sketches import FARTHEST, EuclideanForm, Queries, Sketch, allowance_for, shortened

WORTH_COMPILING = 2**23  # values in the examples, which then take more memory than Numba does
_LINE = 64  # bytes that are fetched, and multiplied, at once
_FINEST_COLUMN = 1 / 64  # of the widest column's scale, so that a rare value in a quiet column spoils little


@dataclass(slots=True)
class ByteQueries(Queries):
    squares: Vector


@part("byte_sketch")
class ByteSketch(Sketch):
    """Each row a is rounded to r = bytes * its step * the columns' scales, and |q - a| >= |q - r| - |r - a|.

    |r - a| is measured when the row is stored, so the bound holds however badly the row rounds. With `axes`, a and q
    are first shortened as in a `ProductSketch`.
    """

    form: EuclideanForm
    axes: Dense | None
    scales: Vector
    rows: Dense
    steps: Vector
    squares: Vector  # |r|^2, less all that float32 could add to |q - r|^2
    slacks: Vector  # at least |r - a|

    @classmethod
    def of(cls, form: EuclideanForm, examples: Dense, axes: Dense | None) -> "ByteSketch":
        spreads = np.abs(_placed(form, examples[:: len(examples) // 1024 + 1], axes)[0]).mean(axis=0)
        scales = np.maximum(spreads / (spreads.max() or 1), _FINEST_COLUMN)
        codes = np.empty((len(examples), len(scales)), dtype=np.int8)
        steps, squares, slacks = (np.empty(len(examples), dtype=np.float32) for _ in range(3))
        for block in blocks(*examples.shape):
            rows, blur = _placed(form, examples[block], axes)
            scaled = rows / scales
            steps[block] = np.maximum(largest_magnitudes(scaled) / 127, 1e-30)
            codes[block] = np.rint(scaled / steps[block, None])
            rounded = codes[block] * scales * steps[block, None]
            squares[block] = squared_norms(rounded) * (1 - allowance_for(0, len(scales)))
            slacks[block] = np.sqrt(squared_norms(rounded - rows)) + blur
        return cls(form, axes, scales, codes, steps, squares, np.nextafter(slacks, np.inf))

    def prepare(self, points: Dense) -> ByteQueries:
        rows, blur = _placed(self.form, points, self.axes)
        squares = squared_norms(rows) * (1 - allowance_for(0, len(self.scales))) - 1e-30
        # A query so far out that the product could overflow rules nothing out.
        offsets = np.where(squares < FARTHEST, -blur, -np.inf)
        return ByteQueries((rows * (-2 * self.scales)).astype(np.float32), offsets, squares.astype(np.float32))

    @cached_property
    def loops(self) -> ModuleType | None:
        width = (self.rows if self.axes is None else self.axes).shape[1]
        return acceleration.loops() if len(self.rows) * width >= WORTH_COMPILING else None

    def bounds(self, queries: ByteQueries, tile: slice) -> Dense:  # type: ignore[override]
        if self.loops and len(queries.rows) == 1:
            rows = np.arange(*tile.indices(len(self.rows)))
            dots = self.loops.byte_dots(queries.rows, self.rows, np.zeros_like(rows), rows)[None]
        else:
            dots = queries.rows @ self.rows[tile].T.astype(np.float32)
        return self._of_dots(dots, queries.squares[:, None], tile)

    def paired_bounds(self, queries: ByteQueries, which_queries: Vector, rows: Vector) -> Vector:  # type: ignore[override]
        dots_of = self.loops.byte_dots if self.loops else partial(runs_of_pairs, np.vecdot)
        return self._of_dots(
            dots_of(queries.rows, self.rows, which_queries, rows), queries.squares[which_queries], rows
        )

    def _of_dots(self, dots: np.ndarray, query_squares: np.ndarray, rows: slice | Vector) -> np.ndarray:
        dots *= self.steps[rows]
        dots += self.squares[rows]
        dots += query_squares
        np.sqrt(np.maximum(dots, 0, out=dots), out=dots)
        dots -= self.slacks[rows]
        return dots

    def limits(self, queries: Queries, distances: Vector) -> Vector:
        return np.sqrt(self.form.squares(distances)) - queries.offsets

    @property
    def cost(self) -> float:
        return self.rows.shape[1] / 8 + 24


def _placed(form: EuclideanForm, rows: Dense, axes: Dense | None) -> tuple[Dense, Vector]:
    """Points that are no farther apart than the rows, and how far rounding may have moved each."""
    placed, rests, norms = shortened(*form.apply(rows), axes)
    # The norm of what the axes leave is the root of a difference, so it keeps only half of its digits.
    blur = 2 * np.sqrt(norms * allowance_for(rows.shape[1] * (1 if axes is None else len(axes)), 0))
    width = placed.shape[1] + (axes is not None)
    padded = np.zeros((len(rows), width + -width % _LINE))
    padded[:, -1], padded[:, : placed.shape[1]] = rests, placed
    return padded, blur
