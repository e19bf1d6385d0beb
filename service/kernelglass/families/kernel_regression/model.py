"""Kernel ridge regression and Gaussian processes: f(x) = sum alpha K(s, x) + b over all training rows."""

from functools import cached_property
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import (
    BLOCK_VALUES,
    DIRECT_COST,
    ROUNDOFF,
    Dense,
    Matrix,
    Vector,
    all_finite,
    blocks,
    entries,
    is_sparse,
    row_size,
    stored_like,
)
from kernelglass.core.parts import derived, part, require, walk
from kernelglass.families.kernel_regression.kernels import Addend, Covariance, Matern, Radial, addend_count, addends_of
from kernelglass.families.kernel_regression.sums import direct_sums, laplacian_sums, product_for, product_sums
from kernelglass.model.estimator import Estimator, Outcome, Trace, Traits
from kernelglass.numerics.acceleration import loops_for
from kernelglass.numerics.kernels import Kernel, Laplacian, Linear
from kernelglass.numerics.products import KernelProduct

MOST_ADDENDS = 64
_BLOCK_ROWS = 512
_PROMISED_ERROR = 1e-9
_TRUSTED_ERROR = _PROMISED_ERROR / 2
_BESSEL_COST = 30  # in other kernel values


@part("posterior")
class Posterior:
    """What a Gaussian process's deviation needs: std = scale * sqrt(K(x, x) - |L^-1 K(S, x)|^2)."""

    cholesky: Dense  # L, the lower factor of the training rows' kernel matrix with its noise
    scale: float  # of the targets, if they were normalised

    def check(self) -> None:
        square = self.cholesky.ndim == 2 and self.cholesky.dtype == np.float64 and len(set(self.cholesky.shape)) == 1
        require(
            square and all_finite(self.cholesky) and (self.cholesky.diagonal() > 0).all(), "L is no Cholesky factor"
        )
        require(0 <= self.scale < np.inf, "the targets' scale is unusable")


@part("kernel_regression")
class KernelRegression(Estimator[None]):
    """`coefficients` and `intercepts` have the shapes of an SVR's: one row, and one number."""

    kind = "kernel_regression"
    task = "regression"
    kernel: Kernel
    examples: Matrix
    coefficients: Dense
    intercepts: Vector
    targets: Vector | None = None  # kernel ridge does not keep them
    posterior: Posterior | None = None

    def check(self) -> None:
        require(self.examples.ndim == 2 and self.examples.dtype == np.float64, "the rows are no float64 matrix")
        count, width = self.examples.shape
        require(count and self.coefficients.shape == (1, count), "the coefficients do not fit the rows")
        require(self.intercepts.shape == (1,), "wrong number of intercepts")
        require(all(map(all_finite, (self.examples, self.coefficients, self.intercepts))), "a number is not finite")
        require(self.targets is None or (self.targets.shape == (count,) and all_finite(self.targets)), "wrong targets")
        require(self.kernel.takes_negatives or entries(self.examples).min(initial=0) >= 0, "a chi2 row is negative")
        require(addend_count(self.kernel) <= MOST_ADDENDS, f"its kernel multiplies out to over {MOST_ADDENDS} terms")
        scales = {len(each.length_scales) for each in walk(self.kernel) if isinstance(each, Radial)}
        require(scales <= {1, width}, "the length scales do not fit the columns")
        is_process = isinstance(self.kernel, Covariance)
        require(not (is_process and is_sparse(self.examples)), "a Gaussian process has sparse rows")
        require(self.posterior is None or (is_process and len(self.posterior.cholesky) == count), "L does not fit")

    @cached_property
    def traits(self) -> Traits:
        return Traits(
            width=self.examples.shape[1],
            std=self.posterior is not None,
            examples="all",
            refuses_negatives=None if self.kernel.takes_negatives else f"the {self.kernel.name} kernel",
        )

    @cached_property
    def addends(self) -> list[Addend]:
        return addends_of(self.kernel)

    @derived
    def _products(self) -> tuple[KernelProduct | None, ...]:
        """Of the examples in the order of `_ascending`."""
        examples = self.examples[np.argsort(self.coefficients[0], kind="stable")]
        return tuple(product_for(addend, examples) for addend in self.addends)

    @derived
    def _ascending(self) -> Vector:
        return np.sort(self.coefficients[0])

    @derived
    def _normal(self) -> Vector | None:
        """w = sum alpha s, for a linear kernel."""
        return self.coefficients[0] @ self.examples if isinstance(self.kernel, Linear) else None

    @cached_property
    def _loops(self) -> ModuleType | None:
        return loops_for(self.examples) if self._columns is not None or any(self._products) else None

    @derived
    def _columns(self) -> Dense | None:
        """Of the examples, for the Laplacian kernel's compiled loop."""
        fit = isinstance(self.kernel, Laplacian) and not is_sparse(self.examples)
        return np.ascontiguousarray(self.examples.T) if fit else None

    @cached_property
    def block_rows(self) -> int:
        return max(min(_BLOCK_ROWS, BLOCK_VALUES // self.examples.shape[0 if is_sparse(self.examples) else 1]), 1)

    def trace(self, points: Matrix, details: bool = True) -> Trace[None]:
        if self._cancels:
            sums, rough = self._sums_and_roughness(points)
            outcome = Outcome(sums + self.intercepts[0], flags={"imprecise": rough})
        else:
            outcome = Outcome(self.values(points)[:, 0])
        return Trace(outcome.noting_overflow(outcome.answers[:, None]), None)

    def _sums_and_roughness(self, points: Matrix, margin: float = 1) -> tuple[Vector, Vector]:
        """Direct sums, and a mask of those whose terms are so much larger that their rounding breaks the promise."""
        coefficients = self.coefficients[0]
        sums, sizes = np.empty((2, points.shape[0]))
        for block in blocks(len(sums), max(len(coefficients), row_size(self.examples))):
            kernels = self.kernel_values(points[block])
            sums[block], sizes[block] = kernels @ coefficients, np.abs(kernels) @ np.abs(coefficients)
        scale = np.maximum(np.abs(sums), self._usual_size) + abs(self.intercepts[0])
        return sums, margin * 2 * ROUNDOFF * sizes > _PROMISED_ERROR * scale

    @derived
    def _cancels(self) -> bool:
        """Whether some answers may be rough, going by the rows of the largest coefficients and a few others."""
        order = np.argsort(-np.abs(self.coefficients[0]), kind="stable")
        some = np.union1d(order[:8], order[:: len(order) // 24 + 1])
        return bool(self._sums_and_roughness(self.examples[some], margin=10)[1].any())

    def values(self, points: Matrix) -> Dense:
        pieces = blocks(points.shape[0], 1, self.block_rows)
        return np.concatenate([self._values(stored_like(points[block], self.examples)) for block in pieces])[:, None]

    def _values(self, points: Matrix) -> Vector:
        """Fast values, and direct ones wherever rounding could matter."""
        if self._normal is not None:
            return points @ self._normal + self.intercepts[0]
        coefficients = self.coefficients[0]
        if isinstance(self.kernel, Laplacian) and self._columns is not None and self._loops:
            return (
                laplacian_sums(self._loops, self.kernel.gamma, points, self._columns, coefficients) + self.intercepts[0]
            )
        values, errors = np.full(points.shape[0], self.intercepts[0]), np.zeros(points.shape[0])
        for (weight, factors), product in zip(self.addends, self._products, strict=True):
            if product is None:
                values += weight * direct_sums(factors, points, self.examples, coefficients)
                continue
            sums, error = product_sums(factors[0], product, points, self._ascending, self._loops)
            values += weight * sums
            errors += abs(weight) * error
        sure = np.isfinite(errors) & (errors <= _TRUSTED_ERROR * np.maximum(np.abs(values), self._usual_size))
        if (rows := np.flatnonzero(~sure)).size:
            values[rows] = direct_sums((self.kernel,), points[rows], self.examples, coefficients) + self.intercepts[0]
        return values

    @derived
    def _usual_size(self) -> float:
        """Of an answer. One near 0 is held to the precision of the others."""
        some = self.examples[:: self.examples.shape[0] // 32 + 1]
        return float(np.abs(direct_sums((self.kernel,), some, self.examples, self.coefficients[0])).max())

    def kernel_values(self, points: Matrix) -> Dense:
        return self.kernel.between(stored_like(points, self.examples), self.examples)

    def std(self, points: Matrix) -> Vector:
        from scipy.linalg import solve_triangular  # slow to import, and most models never need it

        assert self.posterior is not None
        assert isinstance(self.kernel, Covariance)
        variances = np.empty(points.shape[0])
        for block in blocks(len(variances), max(self.examples.shape)):
            some = stored_like(points[block], self.examples)
            known = solve_triangular(
                self.posterior.cholesky, self.kernel_values(some).T, lower=True, check_finite=False
            )
            variances[block] = self.kernel.variances(some) - np.einsum("ij,ij->j", known, known)
        return self.posterior.scale * np.sqrt(np.maximum(variances, 0))  # rounding may take a variance below 0

    def terms_of(self, decision: int) -> tuple[Vector, Vector]:
        examples = np.flatnonzero(self.coefficients[0])
        return np.zeros_like(examples), examples

    def example_answers(self, positions: Vector) -> Vector | None:
        return None if self.targets is None else self.targets[positions]

    def warm_up(self, point: Matrix) -> None:
        self.evaluate(point)
        self.kernel_values(point)
        if self.posterior is not None:
            self.std(point)

    def work(self, explaining: bool) -> int:
        no_product = any(p is None and a.factors for a, p in zip(self.addends, self._products, strict=True))
        direct = explaining or self._cancels or no_product
        return pass_work(self.kernel, self.examples) * (DIRECT_COST if direct else 1)

    @property
    def std_work(self) -> int:
        return self.work(explaining=True) + self.examples.shape[0] ** 2 if self.traits.std else 0

    def close_calls(self, points: Matrix, tolerance: float) -> Vector:
        return 64 * ROUNDOFF * (np.abs(self.kernel_values(points)) @ np.abs(self.coefficients[0])) > tolerance


def pass_work(kernel: Kernel, examples: Matrix) -> int:
    """The multiply-adds of one point against all examples. An exponential is worth about 30."""
    factors = [factor for addend in addends_of(kernel) for factor in addend.factors]
    costs = (_BESSEL_COST if isinstance(each, Matern) and each.nu not in (0.5, 1.5, 2.5) else 1 for each in factors)
    return examples.shape[0] * max(sum(row_size(examples) + 30 * cost for cost in costs), 1)
