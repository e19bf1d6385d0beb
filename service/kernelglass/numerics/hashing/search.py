"""The search that measures only the rows whose codes are most like a point's."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, dense
from kernelglass.core.checkpoints import checked
from kernelglass.numerics.acceleration import loops
from kernelglass.numerics.approximate.index import Index
from kernelglass.numerics.distances import Metric, runs_of_pairs
from kernelglass.numerics.hashing.planes import Planes
from kernelglass.numerics.search.nearest import Candidates, Nearest, Search

_WORTH_COMPILING = 2**14  # words of all codes


def most_alike(codes: Dense, code: Vector, count: int) -> Vector:
    """The `count` rows whose codes differ in the fewest bits, ascending. Among equals the earlier rows are taken."""
    bits = np.zeros(codes.shape[1], np.uint16)
    for words, word in zip(codes, code, strict=True):
        bits += np.bitwise_count(words ^ word)
    rows = np.flatnonzero(bits <= np.partition(bits, count - 1)[count - 1])
    return np.sort(rows[np.argsort(bits[rows], kind="stable")[:count]])


@dataclass(frozen=True)
class HashedSearch(Search):
    metric: Metric
    examples: Dense
    planes: Planes
    codes: Dense
    index: Index

    @cached_property
    def _compiled(self) -> ModuleType | None:
        if self.codes.size < _WORTH_COMPILING or not self.examples.flags.c_contiguous or loops() is None:
            return None
        from kernelglass.numerics.hashing import compiled

        return compiled

    def nearest(self, points: Matrix, k: int) -> Nearest:
        pieces = blocks(points.shape[0], max(8 * self.index.looked_at(k), points.shape[1]))
        return Nearest.joined([self._nearest(np.ascontiguousarray(dense(points[block]), float), k) for block in pieces])

    def _nearest(self, points: Dense, k: int) -> Nearest:
        if self._compiled is None:
            count = self.index.looked_at(k)
            found = [most_alike(self.codes, code, count) for code in checked(self.planes.codes(points))]
        else:
            found = [self._narrowed(self._compiled, point, k) for point in checked(points)]
        if len(found) == 1 and len(rows := found[0]) > k:  # the same rule in far fewer calls
            pieces = blocks(len(rows), points.shape[1])
            distances = np.concatenate([self.metric.paired(points, self.examples[rows[block]]) for block in pieces])
            order = distances.argsort(kind="stable")[None]
            return Nearest.of_sorted(rows[order], distances[order], k)
        which, rows = np.arange(len(points)).repeat(list(map(len, found))), np.concatenate(found)
        return Candidates(which, rows, runs_of_pairs(self.metric.paired, points, self.examples, which, rows)).nearest(k)

    def _narrowed(self, compiled: ModuleType, point: Vector, k: int) -> Vector:
        """The rows that the point's code picks, less any that are surely not among their k + 1 nearest."""
        planes = self.planes
        heights = compiled.product(planes.normals, compiled.product(planes.axes, planes.grid.levels(point[None])[0]))
        rows = compiled.most_alike(self.codes, planes.code_at(heights), self.index.looked_at(k))
        lower, upper = compiled.distance_bounds(self.examples, rows, point, planes.grid.by_direction)
        upper.partition(last := min(k, len(rows) - 1))
        return rows[lower <= upper[last]]

    @property
    def work(self) -> int:
        planes, measuring = self.planes, self.index.candidates * (self.examples.shape[1] + 32)
        return planes.axes.size + planes.normals.size + 2 * self.codes.size + 3 * DIRECT_COST * measuring
