"""Squared distances and kernel values from matrix products: fast, but only as good as their error bounds."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from types import ModuleType

import numpy as np
from scipy import sparse

from kernelglass.core.arrays import ROUNDOFF, Dense, Matrix, Vector, is_sparse, squared_norms
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part
from kernelglass.numerics.kernels import DotKernel, Gaussian, Kernel, Polynomial, Sigmoid

# Half of the 1e-9 that scores are promised to keep.
_TRUSTED_ERROR = 5e-10


def appended(rows: Matrix, first: Vector | float, second: Vector | float) -> Matrix:
    """`rows` with two more columns."""
    if is_sparse(rows):
        extra = np.empty((rows.shape[0], 2))
        extra[:, 0], extra[:, 1] = first, second
        return sparse.hstack([rows, sparse.csr_array(extra)], format="csr")
    result = np.empty((rows.shape[0], rows.shape[1] + 2))
    result[:, :-2], result[:, -2], result[:, -1] = rows, first, second
    return result


def centered(rows: Matrix, center: Vector | None) -> Matrix:
    return rows if center is None else rows - center


def center_of(rows: Matrix) -> Vector | None:
    """Centring keeps the digits of a large feature such as a timestamp. It would fill sparse rows in."""
    return None if is_sparse(rows) else rows.mean(axis=0)


def longest_sum(rows: Matrix) -> int:
    """The most terms in a dot product with one of these rows."""
    return int(np.diff(rows.indptr).max(initial=0)) if is_sparse(rows) else rows.shape[1]


def as_factor(rows: Matrix) -> Matrix:
    """The right-hand side. Sparse rows become an inverted index, so a point visits only its own terms."""
    return sparse.csr_array(rows.T) if is_sparse(rows) else rows


def product_strips(queries: Matrix, factor: Matrix, edges: Sequence[int]) -> Iterator[Dense]:
    """The products with the stored rows between each two edges, as [row, query]: BLAS is quickest that way round.

    A strip may overwrite the one before it, so that they all stay in the processor's cache.
    """
    if is_sparse(factor):
        whole = (queries @ factor).toarray().T
        return (whole[start:stop] for start, stop in checked(pairwise(edges)))
    columns = np.ascontiguousarray(queries.T) if len(edges) > 4 else queries.T  # the copy pays over many strips
    room = np.empty((max(stop - start for start, stop in pairwise(edges)), len(queries)))
    return (
        np.matmul(factor[start:stop], columns, out=room[: stop - start]) for start, stop in checked(pairwise(edges))
    )


class KernelProduct:
    factor: Matrix

    def prepare(self, points: Matrix, loops: ModuleType | None = None) -> tuple[Matrix, Vector]:
        """The left-hand side, and for each point a bound on the error of its kernel values. Infinite: go direct."""
        raise NotImplementedError

    def finish(self, products: Dense, loops: ModuleType | None = None) -> Dense:
        """The kernel values. It may overwrite the products, which must be contiguous for the compiled `loops`."""
        raise NotImplementedError


@part("gaussian_product")
class GaussianProduct(KernelProduct):
    """The whole exponent is one product: (x, |x|^2, 1) . (2 gamma s, -gamma, -gamma |s|^2)."""

    gamma: float
    center: Vector | None
    factor: Matrix
    longest_vector: float
    terms: int

    def prepare(self, points: Matrix, loops: ModuleType | None = None) -> tuple[Matrix, Vector]:
        queries, error = self.for_exponents(points, loops)
        return queries, error + self.factor.shape[0] * 4 * ROUNDOFF

    def for_exponents(self, points: Matrix, loops: ModuleType | None = None) -> tuple[Matrix, Vector]:
        """As `prepare`, with a bound on the error of the exponents alone."""
        if loops:
            queries = loops.gaussian_queries(np.ascontiguousarray(points, np.float64), self.center)
            norms = queries[:, -2]
        else:
            points = centered(points, self.center)
            norms = squared_norms(points)
            queries = appended(points, norms, 1.0)
        steps = 2 * (self.terms + longest_sum(points) if self.center is None else self.terms) + 8
        error = steps * ROUNDOFF * self.gamma * (np.sqrt(norms) + self.longest_vector) ** 2
        error[~(error < _TRUSTED_ERROR)] = np.inf
        return queries, error

    def finish(self, products: Dense, loops: ModuleType | None = None) -> Dense:
        return loops.exponential(products) if loops else np.exp(products, out=products)


@part("dot_product")
class DotProduct(KernelProduct):
    kernel: DotKernel
    factor: Matrix
    longest_vector: float

    def prepare(self, points: Matrix, loops: ModuleType | None = None) -> tuple[Matrix, Vector]:
        points = self.kernel.operand(points)
        largest_dot = np.sqrt(squared_norms(points)) * self.longest_vector
        height, slope = self.kernel.limits(largest_dot)
        return points, 4 * ROUNDOFF * (sum(self.factor.shape) + 8) * (slope * largest_dot + height)

    def finish(self, products: Dense, loops: ModuleType | None = None) -> Dense:
        kernel = self.kernel
        if loops and isinstance(kernel, Sigmoid):
            loops.sigmoid(products.ravel(), kernel.gamma, kernel.coef0)
        elif loops and isinstance(kernel, Polynomial) and kernel.degree < 8:
            loops.polynomial(products.ravel(), kernel.gamma, kernel.coef0, kernel.degree)
        else:
            return kernel.of_dots(products)
        return products


def kernel_product(kernel: Kernel, vectors: Matrix) -> KernelProduct | None:
    if vectors.shape[0] == 0:
        return None
    if isinstance(kernel, Gaussian):
        center = center_of(vectors)
        shifted = centered(vectors, center)
        norms = squared_norms(shifted)
        factor = appended(shifted * (2 * kernel.gamma), -kernel.gamma, -kernel.gamma * norms)
        return GaussianProduct(kernel.gamma, center, as_factor(factor), float(norms.max() ** 0.5), longest_sum(vectors))
    if isinstance(kernel, DotKernel):
        operand = kernel.operand(vectors)
        return DotProduct(kernel, as_factor(operand), float(squared_norms(operand).max() ** 0.5))
    return None
