"""The search that measures only the rows whose codes are most like a point's."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from kernelglass.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, dense
from kernelglass.numerics.acceleration import loops
from kernelglass.numerics.distances import Metric, runs_of_pairs
from kernelglass.numerics.hashing.index import HashIndex, most_alike
from kernelglass.numerics.search.nearest import Candidates, Nearest, Search

_WORTH_COMPILING = 2**14  # words of all codes
_ROUGHNESS = 1e-9  # far past a tie, and past the rounding of a sum over the widest row


@dataclass(frozen=True)
class HashedSearch(Search):
    metric: Metric
    examples: Dense
    index: HashIndex

    @cached_property
    def _compiled(self) -> ModuleType | None:
        if self.index.codes.size < _WORTH_COMPILING or not self.examples.flags.c_contiguous or loops() is None:
            return None
        from kernelglass.numerics.hashing import compiled

        return compiled

    def nearest(self, points: Matrix, k: int) -> Nearest:
        pieces = blocks(points.shape[0], max(8 * self.index.looked_at(k), points.shape[1]))
        return Nearest.joined([self._nearest(np.ascontiguousarray(dense(points[block]), float), k) for block in pieces])

    def _nearest(self, points: Dense, k: int) -> Nearest:
        found = [
            self._rows(point, code, k) for point, code in zip(points, self.index.planes.codes(points), strict=True)
        ]
        which, rows = np.arange(len(points)).repeat(list(map(len, found))), np.concatenate(found)
        return Candidates(which, rows, runs_of_pairs(self.metric.paired, points, self.examples, which, rows)).nearest(k)

    def _rows(self, point: Vector, code: Vector, k: int) -> Vector:
        """Those that the code picks, less any that are surely not among their k nearest."""
        if self._compiled is None:
            return most_alike(self.index.codes, code, self.index.looked_at(k))
        rows = self._compiled.most_alike(self.index.codes, code, self.index.looked_at(k))
        cosine = self.index.planes.grid.by_direction
        rough = self._compiled.rough_distances(self.examples, rows, point, cosine)
        reach = np.partition(rough, k - 1)[k - 1] * (1 + _ROUGHNESS) + (_ROUGHNESS if cosine else 1e-300)
        return rows[~(rough > reach)]  # negated, so that NaN rules nothing out

    @property
    def work(self) -> int:
        planes, measuring = self.index.planes, self.index.candidates * (self.examples.shape[1] + 32)
        return planes.axes.size + planes.normals.size + 2 * self.index.codes.size + 3 * DIRECT_COST * measuring
