"""Exact search through all rows, most of which a cheap lower bound rules out."""

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, is_sparse, stored_like
from kernelglass.core.parts import part
from kernelglass.numerics import acceleration
from kernelglass.numerics.distances import Metric, runs_of_pairs
from kernelglass.numerics.search.byte_rows import ByteRows
from kernelglass.numerics.search.nearest import SAFELY_BEYOND, TIE, Candidates, Nearest, Search
from kernelglass.numerics.search.sketches import Queries, Sketch

TILE_BYTES = 2**24  # of bounds at a time
_FEWEST_QUERIES, _MOST_QUERIES = 64, 256  # for a matrix product to be worth reading the stored rows
_FEW_BOUNDS = 4096  # partitioning so many takes less time than grouping them
_MOST_PAIRS = 2**19  # measured at a time, however many rows tie


@part("scan")
class Scan(Search):
    """Goes through all rows tile by tile, and measures only those whose lower bounds beat the k-th so far."""

    metric: Metric
    examples: Matrix
    coarse: Sketch
    finer: tuple[Sketch, ...] = ()  # ever longer ones, each for the rows that passed the one before
    seeds_per_neighbor: int = 1  # the looser the bounds, the more rows it takes to guess the k-th distance
    cost: float = 0.0  # of measuring what passes, for each stored row
    in_bytes: ByteRows | None = None  # the coarse sketch again, for a lone query

    @property
    def work(self) -> int:
        return int(self.examples.shape[0] * (self.coarse.cost + self.cost)) + 1

    def nearest(self, points: Matrix, k: int) -> Nearest:
        points, (total, width) = stored_like(points, self.examples), self.examples.shape
        if points.shape[0] == 1:
            is_small = k < total <= _FEW_BOUNDS and not self.finer and not is_sparse(points)
            return self._nearest_among_few(points, k) if is_small else self._candidates(points, k).nearest(k)
        fitting = TILE_BYTES // (self.coarse.rows.dtype.itemsize * total)
        if not is_sparse(points):
            fitting = min(max(fitting, _FEWEST_QUERIES), _MOST_QUERIES, 2**21 // width)
        pieces = blocks(points.shape[0], 1, min(fitting, _MOST_PAIRS // (8 * k)))
        return Nearest.joined([self._candidates(points[block], k).nearest(k) for block in pieces])

    def _nearest_among_few(self, point: Dense, k: int) -> Nearest:
        """For one point and few rows, keeping track of tiles and pairs would take longer than the search."""
        query = self.coarse.prepare(point)
        bounds = self.coarse.bounds(query, slice(None))[0]
        count = min(k * self.seeds_per_neighbor + 1, len(bounds))
        rows = bounds.argpartition(count - 1)[:count]
        distances = runs_of_pairs(self.metric.paired, point, self.examples, np.zeros(count, np.intp), rows)
        passing = _passing(bounds, self.coarse.limits(query, np.sort(distances)[k - 1 : k] * SAFELY_BEYOND))
        passing[rows] = False
        if (others := passing.nonzero()[0]).size:
            more = self._measured(point, np.zeros_like(others), others)
            rows, distances = np.append(rows, others), np.append(distances, more.distances)
        order = distances.argsort()[None]
        return Nearest.of_sorted(rows[order], distances[order], k)

    def _candidates(self, points: Matrix, k: int) -> Candidates:
        """At least every row that is no farther than a point's k-th, ties included."""
        count, total = points.shape[0], self.examples.shape[0]
        coarse, fine = self.coarse.prepare(points), [sketch.prepare(points) for sketch in self.finer]
        kth, found = np.full(count, np.inf), []
        step = total if is_sparse(points) else max(TILE_BYTES // (self.coarse.rows.dtype.itemsize * count), k)
        for tile in blocks(total, 1, step):
            bounds = self._coarse_bounds(coarse, tile)
            if bounds.shape[1] >= k:
                # Any k rows bound the k-th distance, and the tile's most promising ones bound it well.
                seeds = tile.start + _promising(bounds, min(k * self.seeds_per_neighbor, bounds.shape[1]))
                if self.finer and seeds.shape[1] > k + 2:
                    closer = self.finer[-1].paired_bounds(
                        fine[-1], np.repeat(np.arange(count), seeds.shape[1]), seeds.ravel()
                    )
                    seeds = np.take_along_axis(seeds, closer.reshape(count, -1).argpartition(k + 1)[:, : k + 2], 1)
                distances = self._measured(points, np.arange(count).repeat(seeds.shape[1]), seeds.ravel()).distances
                kth = np.minimum(kth, np.partition(distances.reshape(count, -1), k - 1)[:, k - 1])
            passing = np.flatnonzero(_passing(bounds, self.coarse.limits(coarse, kth * SAFELY_BEYOND)[:, None]))
            for piece in blocks(len(passing), 1, _MOST_PAIRS):
                which, rows = np.divmod(passing[piece], bounds.shape[1])
                found.append(self._refined(points, fine, which, tile.start + rows, kth * SAFELY_BEYOND))
                if sum(len(each.rows) for each in found) > _MOST_PAIRS // 2:
                    found = [Candidates.joined(found).without_repeats(k)]
        return Candidates.joined(found)

    def _coarse_bounds(self, queries: Queries, tile: slice) -> Dense:
        if self.in_bytes is not None and len(queries.rows) == 1 and (loops := acceleration.loops()):
            return self.in_bytes.bounds(queries, tile, loops)
        return self.coarse.bounds(queries, tile)

    def _refined(self, points: Matrix, fine: list[Queries], which: Vector, rows: Vector, reach: Vector) -> Candidates:
        """Those of the pairs that are within their point's reach."""
        for sketch, queries in zip(self.finer, fine, strict=True):
            kept = _passing(sketch.paired_bounds(queries, which, rows), sketch.limits(queries, reach)[which])
            which, rows = which[kept], rows[kept]
        measured = self._measured(points, which, rows)
        return measured[_passing(measured.distances, reach[which])]

    def within(self, points: Matrix, radius: float) -> Candidates:
        """Every row no farther than the radius; by point, then nearest first."""
        points, pieces = stored_like(points, self.examples), []
        for block in blocks(points.shape[0], self.examples.shape[0]):
            coarse, fine = self.coarse.prepare(points[block]), [each.prepare(points[block]) for each in self.finer]
            reach = np.full(block.stop - block.start, radius * SAFELY_BEYOND)
            passing = _passing(self.coarse.bounds(coarse, slice(None)), self.coarse.limits(coarse, reach)[:, None])
            which, rows = np.divmod(np.flatnonzero(passing), passing.shape[1])
            found = self._refined(points[block], fine, which, rows, reach)
            found.points += block.start
            pieces.append(found[found.distances <= radius * (1 + TIE)])
        return Candidates.joined(pieces).in_order()

    def _measured(self, points: Matrix, which: Vector, rows: Vector) -> Candidates:
        return Candidates(which, rows, runs_of_pairs(self.metric.paired, points, self.examples, which, rows))


def _passing(bounds: np.ndarray, limits: np.ndarray) -> np.ndarray:
    # Negated, so that a bound lost to overflow rules nothing out.
    ruled_out = bounds > limits
    return np.logical_not(ruled_out, out=ruled_out)


def _promising(bounds: Dense, count: int) -> Dense:
    """For each query `count` different rows with low bounds: the best of each of the best groups of rows.

    The groups' minima take one quick pass, where partitioning all the bounds would take longer than computing them.
    """
    queries, total = bounds.shape
    group_size = min(total // (32 * count), 64)
    if group_size < 2 or bounds.size <= _FEW_BOUNDS:
        return bounds.argpartition(count - 1)[:, :count]
    group_count = total // group_size
    grouped = bounds[:, : group_size * group_count].reshape(queries, group_size, group_count)
    groups = np.argpartition(grouped.min(axis=1), count - 1)[:, :count]
    return grouped[np.arange(queries)[:, None], :, groups].argmin(axis=2) * group_count + groups
