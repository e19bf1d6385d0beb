"""A product's rows in one byte a number, since a lone query takes longer to fetch them than to multiply them."""

from types import ModuleType

import numpy as np

from kernelglass.core.arrays import Dense, Vector, blocks
from kernelglass.core.parts import part
from kernelglass.numerics.search.sketches import CACHED_VALUES, Queries, Sketch, allowance_for

_LARGEST_CODE = 127


@part("byte_rows")
class ByteRows:
    """Gives a sketch's bounds or a little less, for the same queries and limits.

    A row a is rounded to r = codes * step, and q a >= q r - |q| |a - r|. The last norm is measured when the row is
    stored, so the bound holds however badly the row rounds.
    """

    codes: Dense  # [column, row]
    steps: Vector
    slacks: Vector  # |a - r| in steps, and all that float32 could add to the product
    constants: Vector

    @classmethod
    def of(cls, sketch: Sketch) -> "ByteRows":
        count, width = len(sketch.rows), sketch.linear_form(slice(1))[0].shape[1]
        codes = np.empty((width, count), dtype=np.int8)
        steps, slacks, constants = (np.empty(count, dtype=np.float32) for _ in range(3))
        rounding = allowance_for(0, width) * _LARGEST_CODE * width**0.5
        for block in blocks(count, width, CACHED_VALUES):
            factors, constants[block] = sketch.linear_form(block)
            steps[block] = np.maximum(np.abs(factors).max(axis=1) / _LARGEST_CODE, 1e-30)
            scaled = factors / steps[block, None]
            rounded = np.rint(scaled)
            codes[:, block] = rounded.astype(np.int8).T
            scaled -= rounded
            slacks[block] = np.sqrt(np.vecdot(scaled, scaled)) + rounding
        return cls(codes, steps, slacks, constants)

    def bounds(self, queries: Queries, tile: slice, loops: ModuleType | None = None) -> Dense:
        """Quick only with the compiled loops, which take one query."""
        points = queries.rows[:, : len(self.codes)]
        if loops is None:
            bounds = points @ self.codes[:, tile]
        else:
            bounds = loops.byte_products(points[0], self.codes, *tile.indices(len(self.steps))[:2])[None]
        lengths = np.linalg.norm(points.astype(np.float64), axis=1, keepdims=True)
        bounds -= lengths.astype(np.float32) * self.slacks[tile]
        bounds *= self.steps[tile]
        bounds += self.constants[tile]
        return bounds
