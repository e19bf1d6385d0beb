"""The search that measures only the rows that a walk through the graph ends among."""

from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, dense
from kernelglass.core.checkpoints import checked
from kernelglass.numerics.approximate.index import Index
from kernelglass.numerics.distances import runs_of_pairs
from kernelglass.numerics.graph_index.coding import Coding
from kernelglass.numerics.graph_index.engine import Engine
from kernelglass.numerics.graph_index.links import NO_ROW
from kernelglass.numerics.hashing.search import compiled_loops
from kernelglass.numerics.search.nearest import Nearest, Search

MOST_CANDIDATES = 4096  # a walk's time grows with the square of their number
_CANDIDATES_AT_ONCE = 2**13  # between two checkpoints


@dataclass
class GraphSearch(Search):
    exact: Search
    coding: Coding
    engine: Engine
    index: Index

    def __post_init__(self) -> None:
        self.metric, self.examples = self.exact.metric, self.exact.examples
        self._compiled = compiled_loops(self.examples)

    def nearest(self, points: Matrix, k: int) -> Nearest:
        count = self.index.looked_at(k)
        if not k < count <= MOST_CANDIDATES:
            return self.exact.nearest(points, k)
        pieces = []
        for block in blocks(points.shape[0], count, _CANDIDATES_AT_ONCE):
            some = np.ascontiguousarray(dense(points[block]), float)
            pieces.append(self._among(some, self.engine.walk(self.coding.codes(some), count), k))
        return Nearest.joined(pieces)

    def left_out(self, queries: Vector) -> Dense:
        """For `Trial`. It changes the engine meanwhile, so nothing else may be using that.

        A walk that met the query's own row would be led straight to its neighbours, as no new row's walk is. So that
        row is moved to the farthest corner for the time of its walk.
        """
        codes, found = self.engine.codes, np.empty((len(queries), self.index.candidates), np.int64)
        for place, row in enumerate(checked(queries.tolist())):
            own = codes[row].copy()
            codes[row] = np.where(own < 128, 255, 0)
            found[place] = self.engine.walk(own[None].astype(np.float32), self.index.candidates)[0]
            codes[row] = own
        found[found == queries[:, None]] = NO_ROW
        distances = self._distances(np.ascontiguousarray(self.examples[queries], float), found, self.index.k)
        return np.sort(distances, axis=1)[:, : self.index.k]

    def _among(self, points: Dense, rows: Dense, k: int) -> Nearest:
        distances = self._distances(points, rows, k)
        order = np.arange(len(rows))[:, None], distances.argsort(axis=1)
        if rows[:, k].min() != NO_ROW:
            return Nearest.of_sorted(rows[order], distances[order], k)
        if len(points) == 1:  # its walk was shut in among too few rows
            return self.exact.nearest(points, k)
        return Nearest.joined([self._among(points[[at]], rows[[at]], k) for at in checked(range(len(points)))])

    def _distances(self, points: Dense, rows: Dense, k: int) -> Dense:
        """Infinite for those that are surely not among a point's k + 1 nearest."""
        wanted = rows != NO_ROW
        if self._compiled is not None:
            bound, examples, cosine = self._compiled.distance_bounds, self.examples, self.coding.grid.by_direction
            bounds = np.array([bound(examples, *each, cosine) for each in zip(rows, points, strict=True)])
            upper = np.where(wanted, bounds[:, 1], np.inf)
            upper.partition(k)
            wanted &= bounds[:, 0] <= upper[:, k, None]
        distances = np.full(rows.shape, np.inf)
        distances[wanted] = runs_of_pairs(self.metric.paired, points, self.examples, wanted.nonzero()[0], rows[wanted])
        return distances

    @property
    def work(self) -> int:
        return DIRECT_COST * self.index.lone_cost
