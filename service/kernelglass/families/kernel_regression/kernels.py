"""The kernels that only kernel regression has: those of Gaussian processes, and the additive chi2."""

from dataclasses import replace
from functools import reduce
from itertools import product
from math import gamma as gamma_function
from math import inf, prod, sqrt
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, all_finite, rowwise_product, squared_norms
from kernelglass.core.parts import part, require
from kernelglass.numerics.distances import all_pairs
from kernelglass.numerics.kernels import Kernel, Polynomial, chi_squared_gaps

_LARGEST_NU = 15  # beyond it the Bessel function overflows at a training row, and scikit-learn gives no number


@part("additive_chi2")
class AdditiveChiSquared(Kernel):
    """K(a, b) = -sum (a - b)^2 / (a + b), where 0/0 counts as 0."""

    name = "additive_chi2"
    takes_negatives = False

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return -all_pairs(chi_squared_gaps, points, vectors)


class Addend(NamedTuple):
    """A number times a product of kernels. A kernel is multiplied out into these for fast sums and Shapley values."""

    weight: float
    factors: tuple[Kernel, ...] = ()


def addends_of(kernel: Kernel) -> list[Addend]:
    return kernel.addends() if isinstance(kernel, Covariance) else [Addend(1.0, (kernel,))]


class Covariance(Kernel):
    """A Gaussian process's kernel."""

    def variances(self, points: Dense) -> Vector:
        """K of each point with itself, which alone has the white noise."""
        raise NotImplementedError

    def addends(self) -> list[Addend]:
        return [Addend(1.0, (self,))]


@part("constant_kernel")
class Constant(Covariance):
    name = "constant"
    value: float

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return np.full((len(points), len(vectors)), self.value)

    def variances(self, points: Dense) -> Vector:
        return np.full(len(points), self.value)

    def addends(self) -> list[Addend]:
        return [Addend(self.value)]


@part("white_kernel")
class White(Covariance):
    """Noise that no two observations share, even at the same place."""

    name = "white"
    noise: float

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return np.zeros((len(points), len(vectors)))

    def variances(self, points: Dense) -> Vector:
        return np.full(len(points), self.noise)

    def addends(self) -> list[Addend]:
        return []


@part("shifted_dot_kernel")
class ShiftedDot(Covariance):
    """K(a, b) = a.b + coef0"""

    name = "dot_product"
    coef0: float

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return rowwise_product(points, vectors) + self.coef0

    def variances(self, points: Dense) -> Vector:
        return squared_norms(points) + self.coef0

    def addends(self) -> list[Addend]:
        return [Addend(1.0, (Polynomial(1.0, self.coef0, 1),))]


class Radial(Covariance):
    """A function of the distance d, after each column is divided by its length scale."""

    length_scales: Vector  # one for all columns, or one for each

    def check(self) -> None:
        scales = self.length_scales
        require(
            scales.ndim == 1 and scales.size and all_finite(scales) and scales.min() > 0, "a length scale is unusable"
        )

    @property
    def is_smooth(self) -> bool:
        """Whether an error e in d^2 / 2 changes K by at most 3 e K."""
        return True

    def of_squares(self, squares: Dense) -> Dense:
        raise NotImplementedError

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        from scipy.spatial.distance import cdist  # slow to import, and other models may never need it

        return self.of_squares(cdist(points / self.length_scales, vectors / self.length_scales, "sqeuclidean"))

    def variances(self, points: Dense) -> Vector:
        return np.ones(len(points))

    def describe(self) -> dict[str, Any]:
        scales = self.length_scales.tolist()
        return super().describe() | {"length_scales": scales}


@part("squared_exponential_kernel")
class SquaredExponential(Radial):
    """K = exp(-d^2 / 2), which scikit-learn calls RBF."""

    name = "squared_exponential"
    length_scales: Vector

    def of_squares(self, squares: Dense) -> Dense:
        return np.exp(-0.5 * squares)


@part("matern_kernel")
class Matern(Radial):
    """K = 2^(1 - nu) / Gamma(nu) r^nu K_nu(r), with r = sqrt(2 nu) d and the modified Bessel function K_nu."""

    name = "matern"
    length_scales: Vector
    nu: float

    def check(self) -> None:
        super().check()
        require(0 < self.nu <= _LARGEST_NU, f"a Matern kernel's nu must be above 0 and at most {_LARGEST_NU}, or inf")

    @property
    def is_smooth(self) -> bool:
        return self.nu in (1.5, 2.5)

    def of_squares(self, squares: Dense) -> Dense:
        r = np.sqrt(squares)
        r *= sqrt(2 * self.nu)
        if self.nu == 0.5:
            return np.exp(-r)
        if self.is_smooth:
            return np.exp(-r) * (1 + r if self.nu == 1.5 else 1 + r + squares * (5 / 3))
        from scipy.special import kv

        r[r == 0] = sqrt(2 * self.nu) * np.finfo(float).eps  # as scikit-learn avoids 0 times infinity
        return 2 ** (1 - self.nu) / gamma_function(self.nu) * r**self.nu * kv(self.nu, r)


@part("rational_quadratic_kernel")
class RationalQuadratic(Radial):
    """K = (1 + d^2 / (2 alpha))^-alpha"""

    name = "rational_quadratic"
    length_scales: Vector
    alpha: float

    def check(self) -> None:
        super().check()
        require(0 < self.alpha < inf, "a rational quadratic kernel's alpha is unusable")

    def of_squares(self, squares: Dense) -> Dense:
        return (1 + squares / (2 * self.alpha)) ** -self.alpha


class Combination(Covariance):
    kernels: tuple[Covariance, ...]
    combine: np.ufunc

    def check(self) -> None:
        require(self.kernels and all(isinstance(each, Covariance) for each in self.kernels), "a kernel has wrong parts")

    def between(self, points: Matrix, vectors: Matrix) -> Dense:
        return reduce(self.combine, (each.between(points, vectors) for each in self.kernels))

    def variances(self, points: Dense) -> Vector:
        return reduce(self.combine, (each.variances(points) for each in self.kernels))

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "kernels": [each.describe() for each in self.kernels]}


@part("sum_kernel")
class Sum(Combination):
    name = "sum"
    combine = np.add
    kernels: tuple[Covariance, ...]

    def addends(self) -> list[Addend]:
        return [addend for each in self.kernels for addend in each.addends()]


@part("product_kernel")
class Product(Combination):
    name = "product"
    combine = np.multiply
    kernels: tuple[Covariance, ...]

    def addends(self) -> list[Addend]:
        return [
            Addend(
                prod(each.weight for each in choice), _merged([factor for each in choice for factor in each.factors])
            )
            for choice in product(*(each.addends() for each in self.kernels))
        ]


def _merged(factors: list[Kernel]) -> tuple[Kernel, ...]:
    """A product of squared exponentials is one."""
    bells = [each for each in factors if isinstance(each, SquaredExponential)]
    if len(bells) < 2:
        return tuple(factors)
    scales = reduce(np.add, (each.length_scales**-2.0 for each in bells)) ** -0.5
    return replace(bells[0], length_scales=scales), *(each for each in factors if each not in bells)


def addend_count(kernel: Kernel) -> int:
    """At least as many as multiplying out gives, found without doing it."""
    if not isinstance(kernel, Combination):
        return 1
    counts = map(addend_count, kernel.kernels)
    return sum(counts) if isinstance(kernel, Sum) else prod(counts)
