"""Kernel herding: a few rows whose mean in a kernel's feature space is close to the mean of all rows."""

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, dense, is_sparse

_ROUNDS_OF_SWAPS = 4


def herd(gram: Dense, count: int) -> Vector:
    """The positions of `count` different rows, in an order that makes the first few a good choice too."""
    means = gram.mean(axis=0)
    centred = gram - means - means[:, None] + means.mean()
    chosen, own = _one_by_one(centred, count), centred.diagonal()
    for place in [*range(count)] * _ROUNDS_OF_SWAPS:
        others = np.delete(chosen, place)
        gaps = own + 2 * centred[others].sum(axis=0)
        gaps[others] = np.inf
        chosen[place] = gaps.argmin()
    return chosen[_one_by_one(centred[np.ix_(chosen, chosen)], count)]


def _one_by_one(centred: Dense, count: int) -> Vector:
    """Each is the row that leaves the sum of those chosen nearest to 0."""
    gaps, chosen = centred.diagonal().copy(), np.zeros(count, dtype=np.intp)
    for place in range(count):
        chosen[place] = row = gaps.argmin()
        gaps += 2 * centred[row]
        gaps[row] = np.inf
    return chosen


def gaussian_gram(points: Matrix) -> Dense:
    """As wide as the mean squared distance, whatever the columns' units. A missing value counts as the mean."""
    if not is_sparse(points):
        known = ~np.isnan(points)
        only_switches = (~known | (points == 0) | (points == 1)).all(axis=0)
        means = np.nansum(points, axis=0) / np.maximum(known.sum(axis=0), 1)
        points = np.where(known, points - means, 0)
        spreads = points.std(axis=0)
        # Scaled up, a rare category would outweigh everything else.
        points /= np.where(only_switches | (spreads == 0), 1, spreads)
    products = dense(points @ points.T)
    squares = products.diagonal() + products.diagonal()[:, None] - 2 * products
    return np.exp(-squares / (squares.mean() or 1))
