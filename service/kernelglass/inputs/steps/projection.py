"""Steps that mix features linearly."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Dense, Matrix, Vector, all_finite, dense, is_sparse, rowwise_product
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.step import Recovered, Step

_WORST_CONDITION = 1e4


@part("project")
class Project(Step):
    """(x - center) on orthonormal axes, one in each row of `axes`."""

    axes: Dense
    center: Vector | None = None

    def check(self) -> None:
        require(self.axes.ndim == 2 and all_finite(self.axes), "the components are no finite matrix")
        if self.center is not None:
            require(self.center.shape == self.axes.shape[1:] and all_finite(self.center), "the mean is wrong")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        if not is_sparse(values):
            return rowwise_product(values if self.center is None else values - self.center, self.axes)
        # SciPy would copy all of `axes` for the product, and a text has few of the terms.
        used, places = np.unique(values.indices, return_inverse=True)
        narrow = csr_array((values.data, places, values.indptr), shape=(values.shape[0], len(used)))
        return rowwise_product(narrow, self.axes[:, used]) - self._projected_center

    @cached_property
    def _projected_center(self) -> Vector | float:
        return 0.0 if self.center is None else self.axes @ self.center

    @property
    def invertible(self) -> bool:
        return self.axes.shape[0] >= self.axes.shape[1]

    def invert(self, outputs: Recovered) -> Recovered | None:
        if not self.invertible:
            return None
        width = self.axes.shape[1]
        projected = dense(outputs.sure_values())
        center = np.zeros(width) if self.center is None else self.center
        # Every column's rounding reaches every other, and the axes are orthogonal only to rounding.
        reach = np.linalg.norm(center) + np.nansum(np.abs(projected) + outputs.added, axis=1).max(initial=0)
        return Recovered(projected @ self.axes + center, np.full(width, 4 * reach), outputs.precision)


@part("oblique_project")
class ObliqueProject(Project):
    """The same on axes of any length, at any angle to each other."""

    @cached_property
    def _condition(self) -> float:
        """By how much undoing it can magnify a rounding error."""
        return float(np.linalg.cond(self.axes)) if self.axes.shape[0] == self.axes.shape[1] > 0 else np.inf

    @property
    def invertible(self) -> bool:
        return self._condition < _WORST_CONDITION

    def invert(self, outputs: Recovered) -> Recovered | None:
        if not self.invertible:
            return None
        back, projected = np.linalg.inv(self.axes).T, dense(outputs.sure_values())
        center = np.zeros(len(back)) if self.center is None else self.center
        moved = projected @ back
        sizes = (np.abs(moved) + np.abs(center)) @ np.abs(self.axes).T + outputs.added
        return Recovered(moved + center, np.nan_to_num(4 * len(back) * sizes @ np.abs(back)), outputs.precision)
