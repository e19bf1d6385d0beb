"""The points at which another correct implementation may answer differently, by its rounding or its way with ties."""

import numpy as np

from kernelglass.arrays import ROUNDOFF, Dense, Matrix, Vector, squared_norms
from kernelglass.families.neighbors.voting import Knn, RadiusNeighbors
from kernelglass.families.svm.machine import Svm
from kernelglass.model.estimator import Estimator


def close_calls(estimator: Estimator, points: Matrix, tolerance: float) -> Vector:
    """A mask of the points whose label may differ, or whose numbers may by more than `tolerance`."""
    if isinstance(estimator, Svm):
        return _near_boundary(estimator, points, tolerance)
    assert isinstance(estimator, Knn | RadiusNeighbors)
    total = estimator.examples.shape[0]
    count = min(estimator.k + 1, total) if isinstance(estimator, Knn) else total
    distances = estimator.search.nearest(points, count).distances
    blur = _blur(points, distances)
    if isinstance(estimator, Knn):
        close = (np.diff(distances) <= 2 * blur[:, 1:] + tolerance * distances[:, 1:])[:, estimator.k - 1 :].any(axis=1)
    else:
        close = (np.abs(distances - estimator.radius) <= blur + tolerance * distances).any(axis=1)
    if estimator.weighting == "distance":
        close |= blur[:, 0] > tolerance * distances[:, 0]
        close |= estimator.poll(points).vote_tied
    return close


def _blur(points: Matrix, distances: Dense) -> Dense:
    """How far off a distance can be that was computed as |a|^2 - 2ab + |b|^2."""
    slack = 32 * ROUNDOFF * squared_norms(points)[:, None]
    return np.sqrt(distances**2 + slack) - distances + 32 * ROUNDOFF


def _near_boundary(svm: Svm, points: Matrix, tolerance: float) -> Vector:
    sizes = np.abs(svm.kernel_values(points)) @ np.abs(svm.coefficients).max(axis=0)
    cancelled = 64 * ROUNDOFF * sizes > tolerance
    return cancelled if svm.task == "regression" else cancelled | (np.abs(svm.values(points)).min(axis=1) <= tolerance)
