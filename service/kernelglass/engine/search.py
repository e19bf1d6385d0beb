"""Exact nearest-neighbour search. Methods differ only in how they narrow down the candidates."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from kernelglass.arrays import (
    BLOCK_VALUES,
    ROUNDOFF,
    Dense,
    Matrix,
    Vector,
    blocks,
    is_sparse,
    row_size,
    squared_norms,
    stored_like,
    unit_rows,
)
from kernelglass.engine.distances import CosineDistance, Metric, Minkowski, pairs
from kernelglass.engine.estimator import DIRECT_COST
from kernelglass.engine.nearest import SAFELY_BEYOND, TIE, Candidates, Nearest
from kernelglass.engine.products import appended, as_factor, center_of, centered, longest_sum, product_strips
from kernelglass.parts import part

_TREE_WIDTH = 12  # beyond this a KD-tree visits most of its leaves
_TREE_WIDTH_WITHOUT_PRODUCT = 20  # unless the alternative is a direct scan
_TREE_ROWS = 512


class Search:
    metric: Metric
    examples: Matrix

    def nearest(self, points: Matrix, k: int) -> Nearest:
        pieces = blocks(points.shape[0], max(self._values_per_point(), 8 * k))
        found = (self._candidates(stored_like(points[block], self.examples), k) for block in pieces)
        return Nearest.joined([candidates.nearest(k) for candidates in found])

    @property
    def work(self) -> int:
        """The most multiply-adds that a point should take."""
        each = (row_size(self.examples) + 8) * (DIRECT_COST if isinstance(self, DirectScan) else 1)
        return self.examples.shape[0] * each

    def _values_per_point(self) -> int:
        return self.examples.shape[0] if is_sparse(self.examples) else max(4096, self.examples.shape[1])

    def _candidates(self, points: Matrix, k: int) -> Candidates:
        """At least every row that is no farther than a point's k-th, ties included."""
        raise NotImplementedError

    def _measured(self, points: Matrix, which_points: Vector, rows: Vector) -> Candidates:
        return Candidates(which_points, rows, pairs(self.metric.paired, points, self.examples, which_points, rows))


class BoundedScan(Search):
    """Goes through all rows tile by tile, and measures only those whose lower bound beats the k-th so far."""

    def _lower_bounds(self, points: Matrix, edges: list[int]) -> Iterator[Dense]:
        raise NotImplementedError

    def _in_bound_units(self, distances: Vector) -> Vector:
        return distances

    def _candidates(self, points: Matrix, k: int) -> Candidates:
        count, total = points.shape[0], self.examples.shape[0]
        edges = [*range(0, total, max(BLOCK_VALUES // count, k)), total]
        kth, found = np.full(count, np.inf), None
        for start, lower in zip(edges, self._lower_bounds(points, edges), strict=False):
            passing = None if found is None else self._passing(lower, kth)
            if passing is None or (np.count_nonzero(passing) > 8 * k * count and lower.shape[1] >= k):
                # Any k rows bound the k-th distance, and the tile's most promising ones bound it well.
                seeds = start + np.argpartition(lower, k - 1, axis=1)[:, :k].ravel()
                distances = self._measured(points, np.repeat(np.arange(count), k), seeds).distances
                kth = np.minimum(kth, distances.reshape(count, k).max(axis=1))
                passing = self._passing(lower, kth)
            which_points, rows = np.divmod(np.flatnonzero(passing), lower.shape[1])
            measured = self._measured(points, which_points, start + rows)
            found, kth = (measured if found is None else Candidates.joined([found, measured])).pruned(k)
        assert found is not None
        return found

    def within(self, points: Matrix, radius: float) -> Candidates:
        """Every row no farther than the radius; by point, then nearest first."""
        points, total, pieces = stored_like(points, self.examples), self.examples.shape[0], []
        for block in blocks(points.shape[0], total):
            (lower,) = self._lower_bounds(points[block], [0, total])
            which_points, rows = np.nonzero(self._passing(lower, np.full(len(lower), radius)))
            measured = self._measured(points, block.start + which_points, rows)
            pieces.append(measured[measured.distances <= radius * (1 + TIE)])
        return Candidates.joined(pieces).in_order()

    def _passing(self, lower: Dense, kth: Vector) -> Dense:
        # Negated, so that a bound lost to overflow rules nothing out.
        return ~(lower > self._in_bound_units(kth * SAFELY_BEYOND)[:, None])


@part("direct_scan")
class DirectScan(BoundedScan):
    metric: Metric
    examples: Matrix

    def _lower_bounds(self, points: Matrix, edges: list[int]) -> Iterator[Dense]:
        return (self.metric.between(points, self.examples[a:b]) for a, b in pairwise(edges))


@part("product_scan")
class ProductScan(BoundedScan):
    """Bounds Euclidean and cosine distances by |a|^2 - 2ab + |b|^2, less all that rounding could have added."""

    metric: Metric
    examples: Matrix
    center: Vector | None
    factor: Matrix
    terms: int

    @classmethod
    def of(cls, metric: Metric, examples: Matrix) -> "ProductScan":
        center = None if isinstance(metric, CosineDistance) else center_of(examples)
        terms = longest_sum(examples)
        rows, norms = _euclidean_form(metric, examples, center, terms)
        return cls(metric, examples, center, as_factor(appended(rows * -2.0, 1.0, norms)), terms)

    def _lower_bounds(self, points: Matrix, edges: list[int]) -> Iterator[Dense]:
        rows, norms = _euclidean_form(self.metric, points, self.center, self.terms + longest_sum(points))
        return product_strips(appended(rows, norms, 1.0), self.factor, edges)

    def _in_bound_units(self, distances: Vector) -> Vector:
        return 2 * distances if isinstance(self.metric, CosineDistance) else distances**2


def _euclidean_form(metric: Metric, rows: Matrix, center: Vector | None, terms: int) -> tuple[Matrix, Vector]:
    """Rows whose squared Euclidean distances stand for the metric's, and their squared norms less the allowance."""
    rows = centered(rows, center)
    if isinstance(metric, Minkowski) and metric.weights is not None:
        rows = rows * np.sqrt(metric.weights)
    allowance = 4 * (terms + 8) * ROUNDOFF
    if isinstance(metric, CosineDistance):
        return unit_rows(rows), np.full(rows.shape[0], 1 - allowance)
    return rows, squared_norms(rows) * (1 - allowance)


@part("kd_tree")
class TreeSearch(Search):
    """SciPy's KD-tree, kept as the arrays of its state so that workers share the rows instead of building it."""

    metric: Minkowski
    examples: Dense
    state: tuple[Any, ...]

    @classmethod
    def of(cls, metric: Minkowski, examples: Dense) -> "TreeSearch":
        from scipy.spatial import cKDTree

        # Each worker copies the nodes, so a large tree gets larger leaves.
        leaf_size = 32 if len(examples) < 10**6 else 128
        nodes, _, *rest = cKDTree(examples, leafsize=leaf_size, balanced_tree=False).__getstate__()
        return cls(metric, examples, (nodes.view(np.uint8), *rest))

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import cKDTree

        tree = cKDTree.__new__(cKDTree)
        tree.__setstate__((self.state[0].view("S1"), self.examples, *self.state[1:]))
        return tree

    def _values_per_point(self) -> int:
        return 256

    def _candidates(self, points: Matrix, k: int) -> Candidates:
        total = len(self.examples)
        open_points, asked, pieces = np.arange(len(points)), k + 2, []
        while open_points.size:
            asked = min(asked, total)
            still_open = []
            for block in blocks(len(open_points), asked):
                which = open_points[block]
                distances, rows = self._tree.query(points[which], k=range(1, asked + 1), p=self.metric.p)
                within = distances <= distances[:, k - 1 : k] * SAFELY_BEYOND
                # A tie that reaches the last row found may go on beyond it: ask for more.
                unfinished = within[:, -1] & (asked < total)
                still_open.append(which[unfinished])
                within[unfinished] = False
                measured = self._measured(points, which[np.nonzero(within)[0]], rows[within])
                pieces.append(measured if asked <= k + 2 else measured.without_repeats(k))
            open_points, asked = np.concatenate(still_open), asked * 4
        return Candidates.joined(pieces)


def choose_scan(metric: Metric, examples: Matrix) -> BoundedScan:
    by_product = isinstance(metric, CosineDistance) or (isinstance(metric, Minkowski) and metric.p == 2)
    return ProductScan.of(metric, examples) if by_product else DirectScan(metric, examples)


def choose_search(metric: Metric, examples: Matrix) -> Search:
    """From the shape of the data alone."""
    count, width = examples.shape
    # The tree sums |gap|^p unscaled, which only these p are sure to survive.
    if isinstance(metric, Minkowski) and metric.weights is None and metric.p in (1, 2, np.inf):
        narrow = width <= (_TREE_WIDTH if metric.p == 2 else _TREE_WIDTH_WITHOUT_PRODUCT)
        if narrow and count >= _TREE_ROWS and not is_sparse(examples):
            return TreeSearch.of(metric, examples)
    return choose_scan(metric, examples)
