"""Kernel smoothers: the answer is a weighted sum of all training targets, with more weight for nearer rows."""

from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    DIRECT_COST,
    Dense,
    Matrix,
    Vector,
    all_finite,
    blocks,
    dense,
    is_sparse,
    row_size,
    stored_like,
)
from kernelglass.core.parts import derived, part, require
from kernelglass.families.smoother.planes import MOST_COLUMNS, Planes
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits
from kernelglass.model.view import Filterable
from kernelglass.numerics.acceleration import Exponential, exponential_for
from kernelglass.numerics.distances import all_pairs, squared_gaps
from kernelglass.numerics.kernels import Gaussian
from kernelglass.numerics.products import GaussianProduct, kernel_product

BANDWIDTHS = (1e-100, 1e100)
_CACHED_VALUES = 2**17
_TRUSTED_ERROR = 1e-10  # of an exponent, and so relatively of a weight


@part("smoother")
class Smoother(Estimator[None], Filterable):
    """A row's closeness is exp(-|a - b|^2 / (2 h^2)). The answer is the mean weighted by it, or else a plane."""

    kind = "smoother"
    task = "regression"
    examples: Matrix
    targets: Vector
    bandwidth: float
    local_linear: bool

    def check(self) -> None:
        require(self.examples.ndim == 2 and self.examples.dtype == np.float64, "the rows are no float64 matrix")
        count, width = self.examples.shape
        require(count and self.targets.shape == (count,), "the targets do not fit the rows")
        require(all_finite(self.examples) and all_finite(self.targets), "a number is not finite")
        require(BANDWIDTHS[0] <= self.bandwidth <= BANDWIDTHS[1], "the bandwidth is unusable")
        fits_planes = width <= MOST_COLUMNS and not is_sparse(self.examples)
        require(fits_planes or not self.local_linear, "it has too many columns for a local plane")

    @cached_property
    def traits(self) -> Traits:
        return Traits(width=self.examples.shape[1], examples="all")

    @derived
    def _product(self) -> GaussianProduct:
        product = kernel_product(Gaussian(0.5 / self.bandwidth**2), self.examples)
        assert isinstance(product, GaussianProduct)
        return product

    @derived
    def _planes(self) -> Planes | None:
        return Planes.of(self.examples) if self.local_linear else None

    @cached_property
    def _exponential(self) -> Exponential:
        return exponential_for(self.examples)

    @cached_property
    def block_rows(self) -> int:
        return max(min(_CACHED_VALUES // len(self.targets), BLOCK_VALUES // self.traits.width // MOST_COLUMNS), 1)

    def trace(self, points: Matrix, details: bool = True) -> Trace[None]:
        """The weights are too many to keep. `weights` gives them again."""
        pieces = blocks(points.shape[0], 1, self.block_rows)
        values = np.concatenate([self.weights(points[block]) @ self.targets for block in pieces])
        return Trace(Outcome(values).noting_overflow(values[:, None]), None)

    def weights(self, points: Matrix, left_out: Vector | None = None) -> Dense:
        """Each point's weight for each training row, adding up to 1. `left_out` has one row for each to go without."""
        points = stored_like(points, self.examples)
        exponents = self._exponents(points)
        if left_out is not None:
            exponents[np.arange(len(left_out)), left_out] = -np.inf
        # Relative to the nearest row, or a far point's closeness to every row would be 0.
        exponents -= exponents.max(axis=1, keepdims=True)
        weights = self._exponential(exponents)
        weights *= 1 / weights.sum(axis=1, keepdims=True)
        return weights if self._planes is None else self._planes.tilted(weights, points)

    def _exponents(self, points: Matrix) -> Dense:
        queries, error = self._product.for_exponents(points)
        factor = self._product.factor
        exponents = dense(queries @ (factor if is_sparse(factor) else factor.T))
        if (rows := np.flatnonzero(~(error < _TRUSTED_ERROR))).size:
            exponents[rows] = self._direct_exponents(points[rows])
        return exponents

    def _direct_exponents(self, points: Matrix) -> Dense:
        squares = all_pairs(squared_gaps, points, self.examples, "sqeuclidean")
        for row, nearest in enumerate(squares.argmin(axis=1).tolist()):
            # Far away, the squares agree in all their digits. With n the nearest row,
            # |x - s|^2 - |x - n|^2 = |s - n|^2 - 2 (s - n).(x - n) keeps their differences.
            anchor = self.examples[nearest : nearest + 1]
            if not is_sparse(anchor):
                offsets = self.examples - anchor
                squares[row] = np.einsum("ij,ij->i", offsets, offsets - 2 * (points[row] - anchor))
        return (squares - squares.min(axis=1, keepdims=True)) * -self._product.gamma

    def among(self, positions: Vector) -> Self:
        return replace(self, examples=self.examples[positions], targets=self.targets[positions])

    def example_answers(self, positions: Vector) -> Vector:
        return self.targets[positions]

    def work(self, explaining: bool) -> int:
        size = row_size(self.examples)
        planes = len(self.targets) * size * (size + DIRECT_COST) + DIRECT_COST * size**3 if self.local_linear else 0
        return len(self.targets) * (size + 60) * (DIRECT_COST if explaining else 1) + planes
