"""Exact search among rows with few columns."""

from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector, blocks, stored_like
from kernelglass.numerics.distances import Minkowski
from kernelglass.numerics.search.nearest import SAFELY_BEYOND, Nearest, Search
from kernelglass.parts import part


def _built(rows: Dense) -> Any:
    from scipy.spatial import cKDTree  # slow to import, and many models never need it

    # Each worker holds its own nodes, so a large tree gets larger leaves.
    return cKDTree(rows, leafsize=32 if len(rows) < 10**6 else 128, balanced_tree=False)


@part("kd_tree")
class TreeSearch(Search):
    """SciPy's KD-tree. Workers share the rows, and each builds the nodes, whose layout is private to SciPy."""

    metric: Minkowski
    examples: Dense
    order: Vector
    ordered: Dense  # the rows leaf by leaf, which halves the time spent waiting for memory

    @classmethod
    def of(cls, metric: Minkowski, examples: Dense) -> "TreeSearch":
        order = _built(examples).indices
        return cls(metric, examples, order, examples[order])

    @cached_property
    def _tree(self) -> Any:
        return _built(self.ordered)

    @property
    def work(self) -> int:
        return self.examples.size

    def nearest(self, points: Matrix, k: int) -> Nearest:
        points = stored_like(points, self.examples)
        return Nearest.joined([self._nearest(points[block], k, k + 1) for block in blocks(len(points), 8 * k)])

    def _nearest(self, points: Dense, k: int, asked: int) -> Nearest:
        """The tree subtracts directly, so its distances stand. Past the last row it gives infinite ones."""
        distances, rows = self._tree.query(points, k=asked, p=self.metric.p)
        found = Nearest.of_sorted(self.order.take(rows, mode="clip"), distances, k)
        # A tie that reaches the last row found may go on beyond it: ask for more.
        unfinished = np.flatnonzero(distances[:, -1] <= distances[:, k - 1] * SAFELY_BEYOND)
        for block in blocks(len(unfinished) if asked <= len(self.examples) else 0, 4 * asked):
            which = unfinished[block]
            more = self._nearest(points[which], k, min(4 * asked, len(self.examples) + 1))
            found.rows[which], found.distances[which], found.tied[which] = more.rows, more.distances, more.tied
        return found
