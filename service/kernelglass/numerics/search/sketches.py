"""Short stand-ins for the stored rows, whose distances are cheap and never above the true ones.

A sketch only rules rows out. Its bounds are in units of its own, and `limits` puts a distance in those units.
"""

from dataclasses import dataclass, replace

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    DIRECT_COST,
    ROUNDOFF,
    Dense,
    Matrix,
    Vector,
    blocks,
    is_sparse,
    squared_norms,
    unit_rows,
)
from kernelglass.core.parts import part
from kernelglass.numerics.distances import CosineDistance, Metric, Minkowski, absolute_gaps, all_pairs, runs_of_pairs
from kernelglass.numerics.products import appended, as_factor, center_of, centered, longest_sum

_CACHED_VALUES = 2**16  # that stay in the processor's cache from one step to the next
FARTHEST = 1e30  # a squared norm, in units of the longest stored row's, that float32 still holds with room to spare


@dataclass(slots=True)
class Queries:
    rows: Matrix
    offsets: Vector  # what the bounds leave out, as it is the same for all stored rows


class Sketch:
    rows: Matrix

    def prepare(self, points: Matrix) -> Queries:
        raise NotImplementedError

    def bounds(self, queries: Queries, tile: slice) -> Dense:
        """From every query to every row of the tile."""
        raise NotImplementedError

    def paired_bounds(self, queries: Queries, which_queries: Vector, rows: Vector) -> Vector:
        """For each listed pair. They come query by query."""
        raise NotImplementedError

    def limits(self, queries: Queries, distances: Vector) -> Vector:
        """A row whose bound is above its query's limit is farther than the distance."""
        return distances - queries.offsets

    def for_scanning(self) -> "Sketch":
        """Laid out for `bounds` rather than `paired_bounds`."""
        return self

    @property
    def cost(self) -> float:
        """Of one of `bounds`, in multiply-adds of a float64 product."""
        return DIRECT_COST * (self.rows.nnz / self.rows.shape[0] if is_sparse(self.rows) else self.rows.shape[1])


@part("whole_rows")
class WholeRows(Sketch):
    """No shortcut: the bound is the distance."""

    metric: Metric
    rows: Matrix

    def prepare(self, points: Matrix) -> Queries:
        return Queries(points, np.zeros(points.shape[0]))

    def bounds(self, queries: Queries, tile: slice) -> Dense:
        return self.metric.between(queries.rows, self.rows[tile])


@part("euclidean_form")
class EuclideanForm:
    """Maps rows so that squared Euclidean distances stand for the metric's, and the stored rows fit a unit ball."""

    metric: Metric
    center: Vector | None
    scale: float

    @classmethod
    def of(cls, metric: Metric, examples: Matrix) -> "EuclideanForm":
        if isinstance(metric, CosineDistance):
            return cls(metric, None, 1.0)
        unscaled = cls(metric, center_of(examples), 1.0)
        pieces = [slice(None)] if is_sparse(examples) else blocks(len(examples), examples.shape[1], _CACHED_VALUES)
        longest = max(unscaled.apply(examples[block])[1].max() for block in pieces) ** 0.5
        return cls(metric, unscaled.center, float(1 / longest) if longest > 1e-150 else 1.0)

    def apply(self, rows: Matrix) -> tuple[Matrix, Vector]:
        """The rows and their squared norms."""
        if isinstance(self.metric, CosineDistance):
            return unit_rows(rows), np.ones(rows.shape[0])  # a zero vector too is at distance 1 from all
        weights = self.metric.weights if isinstance(self.metric, Minkowski) else None
        rows = centered(rows, self.center) * (self.scale if weights is None else self.scale * np.sqrt(weights))
        rows = rows.tocsr() if is_sparse(rows) else rows
        return rows, squared_norms(rows)

    def squares(self, distances: Vector) -> Vector:
        return 2 * distances if isinstance(self.metric, CosineDistance) else (self.scale * distances) ** 2


@part("product_sketch")
class ProductSketch(Sketch):
    """|a|^2 - 2ab + |b|^2 from one matrix product, less all that rounding could have added.

    With `axes`, a row is its projection on them and the norm of what is left. The parts that are left are at least as
    far apart as their norms, so the bound holds. float32 halves the cost, where its rounding still leaves a bound.
    """

    form: EuclideanForm
    axes: Dense | None
    rows: Matrix  # (-2 a, norm of the rest, |a|^2); turned into an inverted index if sparse
    terms: int

    @classmethod
    def of(cls, form: EuclideanForm, examples: Matrix, axes: Dense | None, kind: type) -> "ProductSketch":
        terms = longest_sum(examples)
        if is_sparse(examples):
            rows, norms = form.apply(examples)
            return cls(form, None, as_factor(appended(rows * -2.0, 0.0, norms * (1 - allowance_for(terms, 0)))), terms)
        width = (examples.shape[1] if axes is None else len(axes)) + 2
        stored: Dense = np.empty((len(examples), width), dtype=kind)
        allowance = allowance_for(terms, width if kind is np.float32 else 0)
        for block in blocks(len(examples), examples.shape[1], _CACHED_VALUES if axes is None else BLOCK_VALUES):
            rows, rests, norms = shortened(*form.apply(examples[block]), axes)
            stored[block, :-2], stored[block, -2] = rows * -2.0, rests * -2.0
            stored[block, -1] = norms * (1 - allowance)
        return cls(form, axes, stored, terms)

    def prepare(self, points: Matrix) -> Queries:
        rows, rests, norms = shortened(*self.form.apply(points), self.axes)
        single = self.rows.dtype == np.float32
        allowance = allowance_for(self.terms + longest_sum(points), self.rows.shape[1] if single else 0)
        # A query so far out that the product could overflow rules nothing out.
        offsets = np.where(norms < FARTHEST, norms * (1 - allowance) - 1e-30, -np.inf)
        return Queries(appended(rows, rests, 1.0).astype(self.rows.dtype, copy=False), offsets)

    def bounds(self, queries: Queries, tile: slice) -> Dense:
        if is_sparse(self.rows):
            return (queries.rows @ self.rows).toarray()[:, tile]
        return queries.rows @ self.rows[tile].T

    def for_scanning(self) -> "ProductSketch":
        by_column = np.empty_like(self.rows, order="F")  # a lone query then streams through it
        for block in blocks(len(self.rows), self.rows.shape[1], _CACHED_VALUES):  # twice as quick as all at once
            by_column[block] = self.rows[block]
        return replace(self, rows=by_column)

    def paired_bounds(self, queries: Queries, which_queries: Vector, rows: Vector) -> Vector:
        return runs_of_pairs(np.vecdot, queries.rows, self.rows, which_queries, rows)

    def limits(self, queries: Queries, distances: Vector) -> Vector:
        limits = (self.form.squares(distances) - queries.offsets).astype(self.rows.dtype)
        return np.nextafter(limits, np.inf)

    @property
    def cost(self) -> float:
        if is_sparse(self.rows):
            return self.rows.nnz / self.rows.shape[1] + 8
        return (self.rows.shape[1] + 16) * self.rows.itemsize / 8


def allowance_for(double_terms: int, single_terms: int) -> float:
    """The most that rounding can add to a bound, relative to the two squared norms."""
    return 4 * (double_terms + 8) * ROUNDOFF + (4 * (single_terms + 8) * 2.0**-24 if single_terms else 0)


def shortened(rows: Matrix, norms: Vector, axes: Dense | None) -> tuple[Matrix, Vector | float, Vector]:
    if axes is None:
        return rows, 0.0, norms
    projected = rows @ axes.T
    # Rounded up, since a longer rest only lowers the bound.
    rests = np.maximum(norms - squared_norms(projected), 0) + norms * allowance_for(rows.shape[1] * len(axes), 0)
    return projected, np.sqrt(rests), norms


@part("block_sums")
class BlockSums(Sketch):
    """For Manhattan distance: |sum a - sum b| <= sum |a - b|, with little lost if those features move together."""

    center: Vector
    order: Vector  # the columns, block by block
    starts: Vector
    rows: Dense
    longest: float

    @classmethod
    def of(cls, examples: Dense, block_of_column: Vector) -> "BlockSums":
        order, center = np.argsort(block_of_column, kind="stable"), examples.mean(axis=0)
        starts = np.unique(block_of_column[order], return_index=True)[1]
        pieces = [_sums(examples[block] - center, order, starts) for block in blocks(*examples.shape)]
        longest = max(float(norms.max()) for _, norms in pieces)
        return cls(center, order, starts, np.concatenate([sums for sums, _ in pieces]), longest)

    def prepare(self, points: Dense) -> Queries:
        sums, norms = _sums(points - self.center, self.order, self.starts)
        return Queries(sums, -allowance_for(len(self.order), 0) * (norms + self.longest))

    def bounds(self, queries: Queries, tile: slice) -> Dense:
        return all_pairs(absolute_gaps, queries.rows, self.rows[tile], "cityblock")

    def paired_bounds(self, queries: Queries, which_queries: Vector, rows: Vector) -> Vector:
        return runs_of_pairs(absolute_gaps, queries.rows, self.rows, which_queries, rows)


def _sums(rows: Dense, order: Vector, starts: Vector) -> tuple[Dense, Vector]:
    return np.add.reduceat(rows.take(order, axis=1), starts, axis=1), np.abs(rows).sum(axis=1)
