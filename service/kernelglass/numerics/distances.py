"""Distances by direct subtraction: the definition that every faster path is held to."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import (
    Dense,
    Matrix,
    Vector,
    blocks,
    divide_rows,
    entries,
    is_sparse,
    largest_magnitudes,
    row_size,
    squared_norms,
    unit_rows,
    widened,
    with_entries,
)
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part, require

Paired = Callable[[Matrix, Matrix], Vector]
_CACHE_SIZED = 2**15
_WIDE = 128
_LONG_RUN = 4096  # values
_SMALL = 2**13


def pairs(measure: Paired, points: Matrix, examples: Matrix, which_points: Vector, which_examples: Vector) -> Vector:
    """`measure` for each listed pair of a point and an example."""
    result = np.empty(len(which_points))
    size = max(row_size(points), row_size(examples))
    for block in blocks(len(result), size, _CACHE_SIZED * (32 if is_sparse(examples) else 1)):
        result[block] = measure(_rows(points, which_points[block]), _rows(examples, which_examples[block]))
    return result


def runs_of_pairs(measure: Paired, points: Dense, examples: Dense, which_points: Vector, rows: Vector) -> Vector:
    """`pairs` for those that come point by point. A long run needs no copy of its point for each of its rows."""
    if not is_sparse(examples) and len(points) == 1 and 0 < len(rows) * examples.shape[1] <= _CACHE_SIZED:
        return measure(points, examples.take(rows, axis=0))
    if is_sparse(examples) or len(rows) * examples.shape[1] < _LONG_RUN * len(points):
        return pairs(measure, points, examples, which_points, rows)
    result, step = np.empty(len(rows), points.dtype), max(_CACHE_SIZED * 8 // points[0].nbytes, 1)
    runs = which_points.searchsorted(np.arange(len(points) + 1)).tolist()
    for first, last in pairwise(runs):
        for start in checked(range(first, last, step)):
            block = slice(start, min(start + step, last))
            result[block] = measure(points[which_points[start], None], examples.take(rows[block], axis=0))
    return result


def _rows(matrix: Matrix, which: Vector) -> Matrix:
    return matrix[which] if is_sparse(matrix) else matrix.take(which, axis=0)


def all_pairs(measure: Paired, points: Matrix, examples: Matrix, scipy_name: str | None = None) -> Dense:
    """`measure` from every point to every example, through SciPy's loop where that subtracts directly too."""
    if scipy_name and not is_sparse(examples) and examples.size > _SMALL:
        from scipy.spatial.distance import cdist  # slow to import, and many models never need it

        if examples.dtype == np.float64:
            return cdist(points, examples, scipy_name)
        return np.hstack([cdist(points, examples[block], scipy_name) for block in blocks(*examples.shape)])
    shape = points.shape[0], examples.shape[0]
    return pairs(measure, points, examples, *np.divmod(np.arange(shape[0] * shape[1]), shape[1] or 1)).reshape(shape)


def squared_gaps(a: Matrix, b: Matrix) -> Vector:
    # Subtract first: |a|^2 - 2ab + |b|^2 loses every digit when a feature is a timestamp.
    gaps = widened(a) - b
    return np.vecdot(gaps, gaps) if not is_sparse(gaps) and gaps.shape[1] >= _WIDE else squared_norms(gaps)


def absolute_gaps(a: Matrix, b: Matrix) -> Vector:
    return abs(a - b).sum(axis=1)


def _weighted_sums(matrix: Matrix, weights: Vector | None) -> Vector:
    return (matrix if weights is None else matrix * weights).sum(axis=1)


class Metric:
    name: ClassVar[str]

    def paired(self, a: Matrix, b: Matrix) -> Vector:
        """The distance from each row of `a`, or from its only one if dense, to the same row of `b`."""
        raise NotImplementedError

    def between(self, points: Matrix, examples: Matrix) -> Dense:
        return all_pairs(self.paired, points, examples)

    @property
    def adds_up(self) -> bool:
        return True

    @property
    def slowness(self) -> int:
        """How many times longer measuring takes than a search's `work` says, which counts a power as one step."""
        return 1

    def by_column(self, a: Matrix, b: Matrix) -> Matrix:
        """Each column's part of `paired`, or of its p-th power, if the metric `adds_up`."""
        raise NotImplementedError

    def shared_by_column(self, a: Matrix, b: Matrix) -> Matrix:
        """How much smaller each column's part is than if the two had their values in different columns."""
        return self.by_column(a, 0 * b) + self.by_column(0 * a, b) - self.by_column(a, b)

    def describe(self) -> dict[str, Any]:
        return {"name": self.name}


@part("minkowski")
class Minkowski(Metric):
    """(sum w |a - b|^p)^(1/p). With p infinite it is Chebyshev's, max |a - b|."""

    name = "minkowski"
    p: float
    weights: Vector | None = None

    def check(self) -> None:
        require(self.p > 0, "Minkowski's p is not above 0")
        if self.weights is not None:
            require(self.p < np.inf and ((self.weights >= 0) & (self.weights < np.inf)).all(), "bad feature weights")

    def paired(self, a: Matrix, b: Matrix) -> Vector:
        if self.p == 2 and self.weights is None:
            return np.sqrt(squared_gaps(a, b))
        gaps = abs(widened(a) - b)
        if self.p == np.inf:
            return largest_magnitudes(gaps)
        if self.p == 1:
            return _weighted_sums(gaps, self.weights)
        if self.weights is not None:
            gaps = gaps * self.weights ** (1 / self.p)
            gaps = gaps.tocsr() if is_sparse(gaps) else gaps
        # Relative to the largest gap, so that a high power neither overflows nor vanishes.
        largest = largest_magnitudes(gaps)
        shares = divide_rows(gaps, largest)
        return largest * with_entries(shares, entries(shares) ** self.p).sum(axis=1) ** (1 / self.p)

    def between(self, points: Matrix, examples: Matrix) -> Dense:
        names = {1.0: "cityblock", 2.0: "euclidean", np.inf: "chebyshev"} if self.weights is None else {}
        return all_pairs(self.paired, points, examples, names.get(self.p))

    @property
    def adds_up(self) -> bool:
        return self.p < np.inf

    @property
    def slowness(self) -> int:
        return 1 if self.p in (1, 2, np.inf) else 10

    def by_column(self, a: Matrix, b: Matrix) -> Matrix:
        powers = abs(widened(a) - b) ** self.p
        return powers if self.weights is None else powers * self.weights

    def describe(self) -> dict[str, Any]:
        if self.p == np.inf:
            return {"name": "chebyshev"}
        weights = {} if self.weights is None else {"weights": self.weights.tolist()}
        return {"name": self.name, "p": self.p, **weights}


@part("cosine_distance")
class CosineDistance(Metric):
    """1 - cos(a, b); 1 where either is a zero vector."""

    name = "cosine"

    def paired(self, a: Matrix, b: Matrix) -> Vector:
        # Half the squared gap of the unit vectors is the same number, but keeps its digits near 0.
        a, b = widened(a), widened(b)
        of_a, of_b = np.sqrt(squared_norms(a)), np.sqrt(squared_norms(b))
        distances = squared_gaps(divide_rows(a, of_a), divide_rows(b, of_b)) / 2
        return np.where((of_a == 0) | (of_b == 0), 1.0, distances)

    def by_column(self, a: Matrix, b: Matrix) -> Matrix:
        halved = (squared_norms(a) > 0) & (squared_norms(b) > 0)
        return divide_rows((unit_rows(a) - unit_rows(b)) ** 2, 1.0 + halved)

    def shared_by_column(self, a: Matrix, b: Matrix) -> Matrix:
        return unit_rows(a) * unit_rows(b)


@part("hamming")
class Hamming(Metric):
    """The share of features that differ."""

    name = "hamming"

    def paired(self, a: Matrix, b: Matrix) -> Vector:
        return (a != b).sum(axis=1) / a.shape[1]

    def between(self, points: Matrix, examples: Matrix) -> Dense:
        return all_pairs(self.paired, points, examples, "hamming")

    def by_column(self, a: Matrix, b: Matrix) -> Matrix:
        return (a != b) / a.shape[1]


EUCLIDEAN = Minkowski(2.0)
