"""Linear models: each term is a coefficient times a column of model space."""

from functools import cached_property

import numpy as np

from kernelglass.core.arrays import (
    NARROW,
    ROUNDOFF,
    Dense,
    Matrix,
    Vector,
    all_finite,
    blocks,
    is_sparse,
    rowwise_product,
    with_entries,
)
from kernelglass.core.parts import derived, part, require
from kernelglass.model.estimator import Trace
from kernelglass.model.sums import SumOfTerms

_MANY_ROWS = 64
_LARGEST_COEFFICIENT = 1e100  # so that their lengths cannot overflow


@part("linear_model")
class LinearModel(SumOfTerms):
    kind = "linear"
    zero_is_baseline = True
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
        if is_sparse(points):
            if self.width > NARROW:
                return points @ self._by_column + self.intercepts
            points = points.toarray()
        if points.shape[0] < _MANY_ROWS or len(self.intercepts) == 1:
            return self._exactly(points)
        # A matrix product is quicker, but how it rounds depends on the batch. That must not change a label.
        values = self.coefficients @ points.T + self.intercepts[:, None]  # by class, where maxima are quick
        bound = 8 * ROUNDOFF * (self.width + 2) * (self._weight * max(points.max(), -points.min(), 1))
        leading = values >= values.max(axis=0) - bound
        if np.count_nonzero(leading) > len(points):
            close = leading.sum(axis=0) > 1
            values[:, close] = self._exactly(points[close]).T
        return values.T

    @cached_property
    def _weight(self) -> float:
        return float((np.abs(self.coefficients).sum(axis=1) + np.abs(self.intercepts)).max())

    def _exactly(self, points: Dense) -> Dense:
        # Not in place, which NumPy takes twice as long over for a single number.
        return rowwise_product(points, self.coefficients) + self._intercept_row

    @cached_property
    def _intercept_row(self) -> Dense:
        """Shaped so that one instance needs no broadcasting."""
        return self.intercepts[None]

    def settled(self, points: Matrix, trace: Trace[Dense], rows: Vector) -> Trace[Dense]:
        values = trace.working.copy()
        for few in blocks(len(rows), 1, _MANY_ROWS - 1):
            values[rows[few]] = self.values(points[rows[few]])
        return self.trace_of(values, details=True)

    def terms(self, points: Matrix, which: int) -> Matrix:
        weights = self.coefficients[which]
        return with_entries(points, points.data * weights[points.indices]) if is_sparse(points) else points * weights

    def work(self, explaining: bool) -> int:
        return self.coefficients.size


@part("linear_model_of_splines")
class LinearModelOfSplines(LinearModel):
    """Behind splines, a feature's columns add up to a curve."""

    kind = "additive"
    zero_is_baseline = False

    def total_of(self, points: Dense, which: int, terms: list[int]) -> Vector:
        return points[:, terms] @ self.coefficients[which, terms]
