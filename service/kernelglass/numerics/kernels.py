"""The kernels, computed directly: the definition that every faster path is held to."""

from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, is_sparse, rowwise_product, unit_rows
from kernelglass.core.parts import part, require
from kernelglass.numerics.distances import absolute_gaps, all_pairs, squared_gaps


class Kernel:
    name: ClassVar[str]
    takes_negatives: ClassVar[bool] = True

    @property
    def positive_definite(self) -> bool:
        """Whether there is a feature space, and so a |w| and a geometric margin."""
        return True

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        """K for every point and vector. A point's values do not depend on the other points."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, **asdict(self)}  # type: ignore[call-overload]

    def check(self) -> None:
        parameters = asdict(self)  # type: ignore[call-overload]
        require(np.isfinite(list(parameters.values())).all(), "a kernel parameter is not finite")
        require(parameters.get("gamma", 0) >= 0 and parameters.get("degree", 0) >= 0, "a kernel parameter is negative")


class DotKernel(Kernel):
    """A function of the dot product."""

    def operand(self, rows: Matrix) -> Matrix:
        return rows

    def of_dots(self, dots: Dense) -> Dense:
        return dots

    def limits(self, largest_dot: Vector) -> tuple[Vector | float, Vector | float]:
        """The largest |K| and the steepest slope of K, for dot products up to this size."""
        return largest_dot, 1.0

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return self.of_dots(rowwise_product(self.operand(points), self.operand(vectors)))


@part("linear")
class Linear(DotKernel):
    """K(a, b) = a.b"""

    name = "linear"


@part("cosine")
class Cosine(DotKernel):
    """K(a, b) = a.b / (|a| |b|), and 0 for a zero vector."""

    name = "cosine"

    def operand(self, rows: Matrix) -> Matrix:
        return unit_rows(rows)


@part("poly")
class Polynomial(DotKernel):
    """K(a, b) = (gamma a.b + coef0)^degree"""

    name = "poly"
    gamma: float
    coef0: float
    degree: int

    @property
    def positive_definite(self) -> bool:
        return self.coef0 >= 0 or self.degree <= 1

    def of_dots(self, dots: Dense) -> Dense:
        # Repeated squaring is many times faster than pow().
        base, result, remaining = self.gamma * dots, None, self.degree
        base += self.coef0
        while remaining > 1:
            if remaining & 1:
                result, base = (base if result is None else result * base), base * base
            else:
                base *= base
            remaining >>= 1
        if result is not None:
            base *= result
        return base if remaining else np.ones_like(dots)

    def limits(self, largest_dot: Vector) -> tuple[Vector, Vector]:
        base = self.gamma * largest_dot + abs(self.coef0)
        return base**self.degree, self.degree * self.gamma * base ** max(self.degree - 1, 0)


@part("sigmoid")
class Sigmoid(DotKernel):
    """K(a, b) = tanh(gamma a.b + coef0)"""

    name = "sigmoid"
    gamma: float
    coef0: float

    @property
    def positive_definite(self) -> bool:
        return False

    def of_dots(self, dots: Dense) -> Dense:
        return np.tanh(self.gamma * dots + self.coef0)

    def limits(self, largest_dot: Vector) -> tuple[float, float]:
        return 1.0, self.gamma


class ProductKernel(Kernel):
    """A product of one factor for each column."""

    def exponents(self, a: Dense, b: Dense) -> Dense:
        """The logarithms of the factors, element by element."""
        raise NotImplementedError


@part("rbf")
class Gaussian(ProductKernel):
    """K(a, b) = exp(-gamma |a - b|^2), also called RBF."""

    name = "rbf"
    gamma: float

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return np.exp(-self.gamma * all_pairs(squared_gaps, points, vectors, "sqeuclidean"))

    def exponents(self, a: Dense, b: Dense) -> Dense:
        return -self.gamma * (a - b) ** 2


@part("laplacian")
class Laplacian(ProductKernel):
    """K(a, b) = exp(-gamma |a - b|_1)"""

    name = "laplacian"
    gamma: float

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return np.exp(-self.gamma * all_pairs(absolute_gaps, points, vectors, "cityblock"))

    def exponents(self, a: Dense, b: Dense) -> Dense:
        return -self.gamma * np.abs(a - b)


@part("chi2")
class ChiSquared(ProductKernel):
    """K(a, b) = exp(-gamma sum (a - b)^2 / (a + b)), where 0/0 counts as 0."""

    name = "chi2"
    takes_negatives = False
    gamma: float

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return np.exp(-self.gamma * all_pairs(chi_squared_gaps, points, vectors))

    def exponents(self, a: Dense, b: Dense) -> Dense:
        return -self.gamma * (a - b) ** 2 / np.where(a + b == 0, 1, a + b)


def chi_squared_gaps(a: Matrix, b: Matrix) -> Vector:
    gaps, totals = a - b, a + b
    if is_sparse(totals):
        totals.data = 1 / totals.data
        return (gaps * gaps * totals).sum(axis=1)
    totals[totals == 0] = 1
    return (gaps * gaps / totals).sum(axis=1)
