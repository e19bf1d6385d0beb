"""Numba loops for a search through a graph. They change no answer."""

import numpy as np
from numba import boolean, float32, float64, int8, int64, types

from kernelglass.numerics.compiled import compiled_now
from kernelglass.numerics.hashing.compiled import distance_bounds, product
from kernelglass.numerics.hashing.planes import LEVELS

_AXES, _POINT, _POINTS, _SINGLES = (
    types.Array(kind, ndim, "C", readonly=True) for kind, ndim in ((int8, 2), (float64, 1), (float64, 2), (float32, 2))
)


@compiled_now(float32[:, ::1](_POINTS, _POINT, float64, _AXES, float64))
def lone_code(point: np.ndarray, center: np.ndarray, grid_step: float, axes: np.ndarray, step: float) -> np.ndarray:
    """`Coding.codes` for one point, which is a direction already if that counts."""
    levels, code = np.empty(len(center)), np.empty((1, len(axes)), np.float32)
    for j in range(len(center)):
        levels[j] = min(max(np.rint((point[0, j] - center[j]) / grid_step), -LEVELS), LEVELS)
    for i, height in enumerate(product(axes, levels)):
        code[0, i] = np.fmin(np.fmax(np.rint(height / step) + 128, 0), 255)
    return code


@compiled_now([int64[:, ::1](each, int64[:, ::1], _POINTS, boolean, int64) for each in (_POINTS, _SINGLES)])
def narrowed(examples: np.ndarray, rows: np.ndarray, points: np.ndarray, cosine: bool, k: int) -> np.ndarray:
    """Each point's rows, less some that are surely not among its k + 1 nearest. NO_ROW stays last."""
    ordered, most = rows.copy(), k + 1
    for at in range(len(points)):
        own = rows[at, : (rows[at] >= 0).sum()]
        if len(own) > k:
            bounds = distance_bounds(examples, own, points[at], cosine)
            reach, kept, spare = np.partition(bounds[1], k)[k], 0, len(own)
            for i in range(len(own)):
                if bounds[0, i] > reach:
                    spare -= 1
                    ordered[at, spare] = own[i]
                else:
                    ordered[at, kept] = own[i]
                    kept += 1
            most = max(most, kept)
    return ordered[:, :most].copy()
