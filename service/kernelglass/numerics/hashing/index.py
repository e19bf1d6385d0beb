"""A stored index, and how its codes are compared."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, is_sparse
from kernelglass.core.parts import part, require
from kernelglass.numerics.distances import CosineDistance, Metric, Minkowski
from kernelglass.numerics.hashing.planes import WORD, Planes


def can_hash(metric: Metric) -> bool:
    euclidean = isinstance(metric, Minkowski) and metric.p == 2 and metric.weights is None
    return euclidean or isinstance(metric, CosineDistance)


def most_alike(codes: Dense, code: Vector, count: int) -> Vector:
    """The `count` rows whose codes differ in the fewest bits, ascending. Among equals the earlier rows are taken."""
    bits = np.zeros(codes.shape[1], np.uint16)
    for words, word in zip(codes, code, strict=True):
        bits += np.bitwise_count(words ^ word)
    rows = np.flatnonzero(bits <= np.partition(bits, count - 1)[count - 1])
    return np.sort(rows[np.argsort(bits[rows], kind="stable")[:count]])


@part("hash_index")
class HashIndex:
    planes: Planes
    codes: Dense  # a column for each row
    candidates: int  # how many rows are measured to find k
    k: int
    recall: float  # the share of the true k nearest that it found
    tested_rows: int  # on which that was measured

    def check(self) -> None:
        codes = self.codes
        usable = codes.ndim == 2 and codes.dtype == np.uint64 and codes.flags.c_contiguous
        require(usable and len(codes) * WORD == len(self.planes.offsets), "the codes do not fit the planes")
        require(0 < self.k < self.candidates <= codes.shape[1], "the index looks at too few or too many rows")
        require(0 <= self.recall <= 1, "the index's recall is no share")

    def check_against(self, metric: Metric, examples: Matrix) -> None:
        grid = self.planes.grid
        require(can_hash(metric) and grid.by_direction == isinstance(metric, CosineDistance), "wrong kind of index")
        fits = not is_sparse(examples) and examples.shape == (self.codes.shape[1], len(grid.center))
        require(fits, "the index does not fit the rows")

    def looked_at(self, k: int) -> int:
        """How many rows are measured to find k. More neighbours than it was tuned for get more in proportion."""
        return min(self.candidates * max(k, self.k) // self.k, self.codes.shape[1])

    def describe(self) -> dict[str, Any]:
        sizes = {"tested_rows": self.tested_rows, "bits": len(self.planes.offsets), "looked_at": self.candidates}
        return {"method": "lsh", "recall": self.recall, **sizes}
