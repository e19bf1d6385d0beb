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
    widened,
)
from kernelglass.core.parts import part
from kernelglass.numerics.distances import CosineDistance, Metric, Minkowski, absolute_gaps, all_pairs, runs_of_pairs
from kernelglass.numerics.products import appended, as_factor, centered, longest_sum

CACHED_VALUES = 2**16  # that stay in the processor's cache from one step to the next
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

    def linear_form(self, block: slice) -> tuple[Dense, Vector | float]:
        """If it is a product: the factors of a query's first columns in each row's bound, and what is added."""
        raise NotImplementedError

    def for_scanning(self) -> "Sketch":
        """Laid out for `bounds` rather than `paired_bounds`."""
        return self

    @property
    def cost(self) -> float:
        """Of one of `bounds`, in multiply-adds of a float64 product."""
        return DIRECT_COST * (self.rows.nnz / self.rows.shape[0] if is_sparse(self.rows) else self.rows.shape[1])

    @property
    def bytes_a_row(self) -> int:
        """What it takes beside the stored rows, if they are dense."""
        return int(self.rows[0].nbytes)


@part("whole_rows")
class WholeRows(Sketch):
    """No shortcut: the bound is the distance."""

    metric: Metric
    rows: Matrix

    def prepare(self, points: Matrix) -> Queries:
        return Queries(points, np.zeros(points.shape[0]))

    def bounds(self, queries: Queries, tile: slice) -> Dense:
        return self.metric.between(queries.rows, self.rows[tile])

    @property
    def bytes_a_row(self) -> int:
        return 0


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
        # Centring keeps the digits of a large feature such as a timestamp. It would fill sparse rows in.
        unscaled = cls(metric, None if is_sparse(examples) else examples.mean(axis=0, dtype=np.float64), 1.0)
        pieces = [slice(None)] if is_sparse(examples) else blocks(len(examples), examples.shape[1], CACHED_VALUES)
        longest = max(unscaled.apply(examples[block])[1].max() for block in pieces) ** 0.5
        return cls(metric, unscaled.center, float(1 / longest) if longest > 1e-150 else 1.0)

    def apply(self, rows: Matrix) -> tuple[Matrix, Vector]:
        """The rows and their squared norms."""
        if isinstance(self.metric, CosineDistance):
            return unit_rows(rows), np.ones(rows.shape[0])  # a zero vector too is at distance 1 from all
        rows = centered(widened(rows), self.center) * self.stretch
        rows = rows.tocsr() if is_sparse(rows) else rows
        return rows, squared_norms(rows)

    @property
    def stretch(self) -> Vector | float:
        """What each column is multiplied by."""
        if isinstance(self.metric, Minkowski) and self.metric.weights is not None:
            return self.scale * self.metric.weights ** (1 / self.metric.p)
        return self.scale

    def squares(self, distances: Vector) -> Vector:
        """The most that the squared Euclidean distance can be, for each of the metric's."""
        if not isinstance(self.metric, Minkowski):
            return 2 * distances
        if self.metric.p == 2:
            return (self.scale * distances) ** 2
        assert self.center is not None
        return (self.scale * distances) ** 2 * len(self.center) ** (1 - 2 / self.metric.p)  # by Hölder's inequality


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
        for block in blocks(len(examples), examples.shape[1], CACHED_VALUES if axes is None else BLOCK_VALUES):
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

    def linear_form(self, block: slice) -> tuple[Dense, Vector | float]:
        return self.rows[block, :-1], self.rows[block, -1]

    def for_scanning(self) -> "ProductSketch":
        by_column = np.empty_like(self.rows, order="F")  # a lone query then streams through it
        for block in blocks(len(self.rows), self.rows.shape[1], CACHED_VALUES):  # twice as quick as all at once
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


@part("rows_in_place")
class RowsInPlace(Sketch):
    """`ProductSketch` of whole rows that are stored in float32, with the product taken on those and not on a copy."""

    form: EuclideanForm
    rows: Dense
    terms: Vector  # what a row's product is multiplied by for the cosine, and else what is added to it

    @classmethod
    def of(cls, form: EuclideanForm, examples: Dense) -> "RowsInPlace":
        terms, allowance = np.empty(len(examples), np.float32), allowance_for(examples.shape[1], examples.shape[1])
        for block in blocks(len(examples), examples.shape[1], CACHED_VALUES):
            rows = examples[block]
            if form.center is None:
                lengths = np.sqrt(squared_norms(rows))
                terms[block] = 1 / np.where(lengths == 0, 1, lengths)
            else:  # The product is rounded relative to the row as it lies, and not as it is centred.
                uncentered = squared_norms(widened(rows) * form.stretch)
                terms[block] = form.apply(rows)[1] * (1 - allowance) - allowance * uncentered
        return cls(form, examples, terms)

    @staticmethod
    def suits(form: EuclideanForm, examples: Dense) -> bool:
        """Whether float32 holds the products without overflow or underflow, and keeps most of their digits."""
        squares = squared_norms(examples)
        if form.center is None:
            return bool(((squares == 0) | ((squares > 1e-20) & (squares < 1e20))).all())
        is_near_origin = np.square(form.center * form.stretch).sum() < 100
        return bool(is_near_origin and squares.max() < 1e20 and np.max(form.stretch) < 1e10)

    def prepare(self, points: Dense) -> Queries:
        (rows, norms), width = self.form.apply(points), self.rows.shape[1]
        allowance = allowance_for(2 * width, width)
        if self.form.center is None:
            offsets = (norms + 1) * (1 - allowance)
        else:
            center = self.form.center * self.form.stretch
            offsets = norms * (1 - allowance) + 2 * rows @ center - allowance_for(2 * width, 0) * (center @ center)
        factors = (-2 * self.form.stretch * rows).astype(np.float32)
        return Queries(factors, np.where(norms < FARTHEST, offsets - 1e-20, -np.inf))

    def bounds(self, queries: Queries, tile: slice) -> Dense:
        return self._finished(queries.rows @ self.rows[tile].T, self.terms[tile])

    def paired_bounds(self, queries: Queries, which_queries: Vector, rows: Vector) -> Vector:
        return self._finished(runs_of_pairs(np.vecdot, queries.rows, self.rows, which_queries, rows), self.terms[rows])

    def linear_form(self, block: slice) -> tuple[Dense, Vector | float]:
        rows, terms = self.rows[block], self.terms[block]
        return (rows * terms[:, None], 0.0) if self.form.center is None else (rows, terms)

    def _finished(self, products: Dense, terms: Vector) -> Dense:
        return (np.multiply if self.form.center is None else np.add)(products, terms, out=products)

    def limits(self, queries: Queries, distances: Vector) -> Vector:
        return np.nextafter((self.form.squares(distances) - queries.offsets).astype(np.float32), np.inf)

    @property
    def cost(self) -> float:
        return (self.rows.shape[1] + 18) / 2

    @property
    def bytes_a_row(self) -> int:
        return 0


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
        order, center = np.argsort(block_of_column, kind="stable"), examples.mean(axis=0, dtype=np.float64)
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
