"""The search that measures only the rows that a walk through the graph ends among."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, dense
from kernelglass.core.checkpoints import checked
from kernelglass.numerics.acceleration import loops
from kernelglass.numerics.approximate.index import Index
from kernelglass.numerics.distances import runs_of_pairs
from kernelglass.numerics.graph_index.coding import Coding
from kernelglass.numerics.graph_index.engine import Engine
from kernelglass.numerics.graph_index.links import NO_ROW
from kernelglass.numerics.hashing.planes import directions
from kernelglass.numerics.search.nearest import Nearest, Search

MOST_CANDIDATES = 4096  # a walk's time grows with the square of their number
_WORTH_COMPILING = 2**17  # values of all rows
_CANDIDATES_AT_ONCE = 2**13  # between two checkpoints


@dataclass
class GraphSearch(Search):
    exact: Search
    coding: Coding
    engine: Engine
    index: Index

    def __post_init__(self) -> None:
        self.metric, self.examples = self.exact.metric, self.exact.examples

    @cached_property
    def _compiled(self) -> ModuleType | None:
        if self.examples.size < _WORTH_COMPILING or not self.examples.flags.c_contiguous or loops() is None:
            return None
        from kernelglass.numerics.graph_index import compiled

        return compiled

    def nearest(self, points: Matrix, k: int) -> Nearest:
        count = self.index.looked_at(k)
        if not k < count <= MOST_CANDIDATES:
            return self.exact.nearest(points, k)
        pieces = []
        for block in blocks(points.shape[0], count, _CANDIDATES_AT_ONCE):
            some = np.ascontiguousarray(dense(points[block]), float)
            pieces.append(self._among(some, self.engine.walk(self._codes(some), count), k))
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
        distances = self._distances(np.ascontiguousarray(self.examples[queries], float), found)
        return np.sort(distances, axis=1)[:, : self.index.k]

    def _codes(self, points: Dense) -> Dense:
        if self._compiled is None or len(points) > 1:
            return self.coding.codes(points)
        coding, grid = self.coding, self.coding.grid
        point = directions(points) if grid.by_direction else points
        return self._compiled.lone_code(point, grid.center, grid.step, coding.axes, coding.step)

    def _among(self, points: Dense, rows: Dense, k: int) -> Nearest:
        if self._compiled is not None:
            rows = self._compiled.narrowed(self.examples, rows, points, self.coding.grid.by_direction, k)
        if NO_ROW not in rows[:, k].tolist():
            distances = self._distances(points, rows)
            order = distances.argsort(axis=1) + np.arange(0, rows.size, rows.shape[1])[:, None]
            return Nearest.of_sorted(rows.take(order), distances.take(order), k)
        if len(points) == 1:  # its walk was shut in among too few rows
            return self.exact.nearest(points, k)
        return Nearest.joined([self._among(points[[at]], rows[[at]], k) for at in checked(range(len(points)))])

    def _distances(self, points: Dense, rows: Dense) -> Dense:
        which = np.arange(len(points)).repeat(rows.shape[1])
        distances = runs_of_pairs(self.metric.paired, points, self.examples, which, rows.ravel()).reshape(rows.shape)
        distances[rows == NO_ROW] = np.inf
        return distances

    @property
    def work(self) -> int:
        return DIRECT_COST * self.index.lone_cost
