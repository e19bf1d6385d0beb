"""Drawing random planes to suit some rows."""

import numpy as np

from kernelglass.core.arrays import Dense, largest_magnitudes, widened
from kernelglass.numerics.hashing.planes import LEVELS, MOST_AXES, MOST_BITS, Grid, Planes, directions

_HEADROOM = 4  # past this many times a large row's size, values are clipped


def grid_for(sample: Dense, by_direction: bool) -> Grid:
    rows = directions(sample) if by_direction else widened(sample)
    center = np.median(rows, axis=0)
    reach = float(np.quantile(largest_magnitudes(rows - center), 0.99))
    return Grid(by_direction, center, _HEADROOM * reach / LEVELS or 1.0)


def principal_axes(grid: Grid, sample: Dense, most: int = MOST_AXES) -> Dense:
    """As int8, the leading one first."""
    levels = grid.levels(sample)
    levels -= np.rint(levels.mean(axis=0))
    axes = np.linalg.eigh(levels.T @ levels)[1].T[::-1][:most]
    # An axis may come with either sign.
    return _as_int8(axes * np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])[:, None])


def draw_planes(grid: Grid, axes: Dense, sample: Dense, spread: float) -> Planes:
    """With a `spread` of 0 each plane halves the sample, and with 1 it goes through a random row of it."""
    random, size = np.random.RandomState(0), len(axes)  # the legacy generator's stream is frozen
    # Planes at right angles repeat each other less than independent ones do.
    turns, triangles = np.linalg.qr(random.standard_normal((-(-MOST_BITS // size), size, size)))
    turns *= np.sign(np.diagonal(triangles, axis1=1, axis2=2))[:, None, :]
    normals = _as_int8(turns.reshape(-1, size)[:MOST_BITS])
    heights = np.sort(Planes(grid, axes, normals, np.zeros(MOST_BITS)).heights(sample), axis=0)
    places = (0.5 + spread * (random.random_sample(MOST_BITS) - 0.5)) * len(sample)
    return Planes(grid, axes, normals, heights[places.astype(np.intp), np.arange(MOST_BITS)])


def _as_int8(matrix: Dense) -> Dense:
    return np.ascontiguousarray(np.rint(matrix * (127 / np.abs(matrix).max())), dtype=np.int8)
