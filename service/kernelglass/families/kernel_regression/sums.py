"""Fast sums of alpha K over all examples, one addend of the kernel at a time, each with a bound on its error."""

from functools import partial, reduce
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, is_sparse
from kernelglass.families.kernel_regression.kernels import Addend, Matern, Radial, RationalQuadratic
from kernelglass.numerics.acceleration import Exponential
from kernelglass.numerics.kernels import Gaussian, Kernel, Laplacian
from kernelglass.numerics.products import GaussianProduct, KernelProduct, kernel_product, product_strips

_STRIP_VALUES = 2**16  # kernel values that stay in the processor's cache between the product and the sum


def product_for(addend: Addend, examples: Matrix) -> KernelProduct | None:
    """None where no matrix product gives the addend's values."""
    if len(addend.factors) != 1:
        return None
    (kernel,) = addend.factors
    if isinstance(kernel, Radial):
        return kernel_product(Gaussian(0.5), examples / kernel.length_scales) if kernel.is_smooth else None
    return kernel_product(kernel, examples)


def direct_sums(factors: tuple[Kernel, ...], points: Matrix, examples: Matrix, coefficients: Vector) -> Vector:
    if not factors:
        return np.full(points.shape[0], coefficients.sum())
    sums = np.empty(points.shape[0])
    for block in blocks(len(sums), len(coefficients), _STRIP_VALUES):
        sums[block] = reduce(np.multiply, (_between(each, points[block], examples) for each in factors)) @ coefficients
    return sums


def laplacian_sums(loops: ModuleType, gamma: float, points: Dense, columns: Dense, coefficients: Vector) -> Vector:
    """`direct_sums` in a compiled loop, which takes the examples column by column."""
    pieces = (np.ascontiguousarray(points[block]) for block in blocks(len(points), len(coefficients), _STRIP_VALUES))
    return np.concatenate([loops.laplacian(some, columns, gamma) @ coefficients for some in pieces])


def _between(kernel: Kernel, points: Matrix, examples: Matrix) -> Dense:
    """`Laplacian.between` does without SciPy for a small model, and is then several times slower on a batch."""
    if not isinstance(kernel, Laplacian) or is_sparse(examples):
        return kernel.between(points, examples)
    from scipy.spatial.distance import cdist

    exponents = cdist(points, examples, "cityblock")
    exponents *= -kernel.gamma
    return np.exp(exponents, out=exponents)


def product_sums(
    kernel: Kernel, product: KernelProduct, points: Matrix, coefficients: Vector, loops: ModuleType | None
) -> tuple[Vector, Vector]:
    """The sums, and how much further from the truth each may be than a direct one. The coefficients ascend."""
    if isinstance(product, GaussianProduct):
        queries, error = product.for_exponents(points / kernel.length_scales if isinstance(kernel, Radial) else points)
    else:  # a dot product is computed no better directly
        queries, error = product.prepare(points)[0], np.zeros(points.shape[0])
    sums, sizes = np.zeros((2, points.shape[0]))
    finish = partial(product.finish, loops=loops)
    # No strip has coefficients of both signs, so the size of its sum is that of its terms together.
    starts = range(0, len(coefficients), max(_STRIP_VALUES // points.shape[0], 16))
    edges = sorted({*starts, int(coefficients.searchsorted(0)), len(coefficients)})
    for start, strip in zip(edges, product_strips(queries, product.factor, edges), strict=False):
        is_gaussian = isinstance(product, GaussianProduct)
        values = _of_exponents(kernel, strip, finish) if is_gaussian else finish(strip)
        own = coefficients[start : start + len(strip)] @ values
        sums += own
        sizes += np.abs(own)
    return sums, 3 * error * sizes


def _of_exponents(kernel: Kernel, strip: Dense, exponential: Exponential) -> Dense:
    """K from a Gaussian's exponent, which is -d^2 / 2 for a radial kernel. In place, as copies would take as long."""
    if isinstance(kernel, RationalQuadratic):
        strip *= -1 / kernel.alpha
        np.log1p(strip, out=strip)
        strip *= -kernel.alpha
    if not isinstance(kernel, Matern):
        return exponential(strip)
    strip *= 4 * kernel.nu
    r = np.sqrt(np.abs(strip, out=strip), out=strip)  # rounding may take a square below 0
    decay = exponential(-r)
    if kernel.nu == 2.5:
        r *= r + 3
        r *= 1 / 3
    r += 1
    r *= decay
    return r
