"""Fast sums of alpha K over all examples, one addend of the kernel at a time, each with a bound on its error."""

from functools import reduce

import numpy as np

from kernelglass.arrays import Matrix, Vector, blocks
from kernelglass.families.kernel_regression.kernels import Addend, Radial, SquaredExponential
from kernelglass.numerics.acceleration import Exponential
from kernelglass.numerics.kernels import Gaussian, Kernel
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
        sums[block] = reduce(np.multiply, (each.between(points[block], examples) for each in factors)) @ coefficients
    return sums


def product_sums(
    kernel: Kernel, product: KernelProduct, points: Matrix, coefficients: Vector, exponential: Exponential
) -> tuple[Vector, Vector]:
    """The sums, and how much further from the truth each may be than a direct one."""
    if isinstance(product, GaussianProduct):
        queries, error = product.for_exponents(points / kernel.length_scales if isinstance(kernel, Radial) else points)
    else:  # a dot product is computed no better directly
        queries, error = product.prepare(points)[0], np.zeros(points.shape[0])
    both, sums = np.stack([coefficients, np.abs(coefficients)]), np.zeros((2, points.shape[0]))
    edges = [*range(0, len(coefficients), max(_STRIP_VALUES // points.shape[0], 16)), len(coefficients)]
    for start, strip in zip(edges, product_strips(queries, product.factor, edges), strict=False):
        if isinstance(kernel, Gaussian | SquaredExponential):
            values = exponential(strip)
        elif isinstance(kernel, Radial):
            strip *= -2
            values = kernel.of_squares(np.abs(strip, out=strip))  # rounding may take a square below 0
        else:
            values = product.finish(strip)
        sums += both[:, start : start + len(values)] @ values
    return sums[0], 3 * error * np.abs(sums[1])
