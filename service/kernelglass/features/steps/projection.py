"""Steps that mix features linearly."""

import numpy as np

from kernelglass.arrays import Dense, Matrix, Vector, all_finite, dense, is_sparse, rowwise_product
from kernelglass.features.batch import Batch
from kernelglass.features.steps.step import Recovered, Step
from kernelglass.parts import part, require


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
        if self.center is None:
            return rowwise_product(values, self.axes)
        if is_sparse(values):
            return rowwise_product(values, self.axes) - self.axes @ self.center
        return rowwise_product(values - self.center, self.axes)

    def invert(self, outputs: Recovered) -> Recovered | None:
        count, width = self.axes.shape
        if count < width:
            return None
        projected = dense(outputs.values)
        center = np.zeros(width) if self.center is None else self.center
        # Every column's rounding reaches every other, and the axes are orthogonal only to rounding.
        reach = np.linalg.norm(center) + np.abs(projected).sum(axis=1).max(initial=0) + outputs.added.sum()
        return Recovered(projected @ self.axes + center, np.full(width, 4 * reach), outputs.precision)
