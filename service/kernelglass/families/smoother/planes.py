"""Local linear regression, as a change to the weights of a weighted mean."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import part

MOST_COLUMNS = 100
# Variances in units of each column's variance over all rows. Along a direction with less, the plane is level.
_LEAST_VARIANCE = 1e-10
_CANCELLING = (1e-12, 1e-4)  # a variance in this range has lost too many digits if it comes from moments
_MOST_PRODUCTS = 2**22


@part("planes")
class Planes:
    """With m and C the weighted mean and covariance of the rows, the weighted least-squares plane at x gives row s
    the weight w (1 + (x - m) C^-1 (s - m))."""

    center: Vector
    spread: Vector
    rows: Dense  # standardised
    products: Dense | None  # each row's outer product with itself, flat, if they are few

    @classmethod
    def of(cls, examples: Dense) -> "Planes":
        center, spread = examples.mean(axis=0), np.where(np.ptp(examples, axis=0) > 0, examples.std(axis=0), np.inf)
        rows = (examples - center) / spread
        few = rows.size * rows.shape[1] <= _MOST_PRODUCTS
        return cls(center, spread, rows, (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1) if few else None)

    def tilted(self, weights: Dense, points: Dense) -> Dense:
        means = weights @ self.rows
        variances, axes = self._principal_axes(weights, means)
        along = np.einsum("pj,pjk->pk", (points - self.center) / self.spread - means, axes)
        slopes = np.einsum("pjk,pk->pj", axes, along / np.where(variances > _LEAST_VARIANCE, variances, np.inf))
        tilts = slopes @ self.rows.T
        for _ in range(2):  # the second time takes out the rounding of the first, so the weights add up to 1
            tilts -= np.vecdot(tilts, weights)[:, None]
        tilts += 1
        tilts *= weights
        return tilts

    def _principal_axes(self, weights: Dense, means: Dense) -> tuple[Dense, Dense]:
        count, width = means.shape
        variances, axes, unsure = np.empty((count, width)), np.empty((count, width, width)), np.arange(count)
        if self.products is not None:
            covariances = (weights @ self.products).reshape(count, width, width) - means[:, :, None] * means[:, None]
            variances, axes = np.linalg.eigh(np.nan_to_num(covariances))
            unsure = np.flatnonzero(((variances > _CANCELLING[0]) & (variances < _CANCELLING[1])).any(axis=1))
        for point in checked(unsure.tolist()):
            offsets = self.rows - means[point]
            variances[point], axes[point] = np.linalg.eigh(np.nan_to_num((offsets.T * weights[point]) @ offsets))
        return variances, axes
