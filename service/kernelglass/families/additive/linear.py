"""Linear models: each term is a coefficient times a column of model space."""

import numpy as np

from kernelglass.arrays import (
    NARROW,
    Dense,
    Matrix,
    Vector,
    all_finite,
    dense,
    is_sparse,
    rowwise_product,
    with_entries,
)
from kernelglass.families.additive.estimator import SumOfTerms
from kernelglass.parts import derived, part, require

_LARGEST_COEFFICIENT = 1e100  # so that their lengths cannot overflow


@part("linear_model")
class LinearModel(SumOfTerms):
    kind = "linear"
    task: str
    link: str
    intercepts: Vector
    coefficients: Dense  # [sum, column]

    def check(self) -> None:
        super().check()
        weights = self.coefficients
        fits = weights.ndim == 2 and weights.dtype == np.float64 and len(weights) == len(self.intercepts)
        require(fits, "the coefficients do not fit the intercepts")
        require(all_finite(weights), "a coefficient is not finite")
        require(np.abs(weights).max(initial=0) <= _LARGEST_COEFFICIENT, "a coefficient is too large")

    @property
    def width(self) -> int:
        return self.coefficients.shape[1]

    @derived
    def _by_column(self) -> Dense:
        """The order that a product with sparse rows needs. SciPy would make this copy for every product."""
        return np.ascontiguousarray(self.coefficients.T)

    def values(self, points: Matrix) -> Dense:
        if is_sparse(points) and self.width > NARROW:
            return points @ self._by_column + self.intercepts
        return rowwise_product(dense(points), self.coefficients) + self.intercepts

    def terms(self, points: Matrix, which: int) -> Matrix:
        weights = self.coefficients[which]
        return with_entries(points, points.data * weights[points.indices]) if is_sparse(points) else points * weights

    def work(self, explaining: bool) -> int:
        return self.coefficients.size
