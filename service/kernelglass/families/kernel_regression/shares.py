"""Shapley values for the kernels of kernel regression, with the functions of `numerics.shapley`.

They are linear in the kernel, so each of its addends is solved alone: in closed form, or else over all coalitions.
"""

from functools import partial

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, dense
from kernelglass.families.kernel_regression.kernels import (
    Addend,
    AdditiveChiSquared,
    Radial,
    SquaredExponential,
    addends_of,
)
from kernelglass.families.kernel_regression.sums import direct_sums
from kernelglass.numerics import shapley
from kernelglass.numerics.kernels import Gaussian, Kernel
from kernelglass.numerics.shapley import MOST_ENUMERATED, Shares

_BELL = Gaussian(0.5)  # a squared exponential, once the columns are divided by their length scales


def _needs_coalitions(addend: Addend) -> bool:
    factors = addend.factors
    return len(factors) > 1 or any(isinstance(k, Radial) and not isinstance(k, SquaredExponential) for k in factors)


def can_solve(kernel: Kernel, player_count: int) -> bool:
    return player_count <= MOST_ENUMERATED or not any(map(_needs_coalitions, addends_of(kernel)))


def method_name(kernel: Kernel, player_count: int) -> str:
    return shapley.method_name(kernel, player_count)


def steps_each(kernel: Kernel, playing: int, player_count: int, nodes: int | None = None) -> int:
    total = 0
    for addend in addends_of(kernel):
        for factor in addend.factors:
            if _needs_coalitions(addend):
                total += 2 ** min(player_count, MOST_ENUMERATED) * (playing // 2 + 8)
            else:
                total += shapley.steps_each(
                    _BELL if isinstance(factor, Radial) else factor, playing, player_count, nodes
                )
    return total


def shares(kernel: Kernel, vectors: Matrix, coefficients: Dense, x: Vector, z: Vector, players: Vector) -> Shares:
    playing = np.unique(players[x != z])
    total = Shares(playing, np.zeros((1, len(playing))), exact=True)
    for addend in addends_of(kernel):
        if not addend.factors or not playing.size:
            continue
        first = addend.factors[0]
        if _needs_coalitions(addend):
            found = shapley.over_coalitions(partial(_sums, addend, vectors, coefficients[0]), x, z, players)
        elif isinstance(first, AdditiveChiSquared):
            found = _column_by_column(vectors, coefficients[0], x, z, players, playing)
        elif isinstance(first, Radial):
            scales = first.length_scales
            found = shapley.shares(_BELL, vectors / scales, coefficients, x / scales, z / scales, players)
        else:
            found = shapley.shares(first, vectors, coefficients, x, z, players)
        total.values[:, playing.searchsorted(found.players)] += addend.weight * found.values
        total.exact &= found.exact
    return total


def _sums(addend: Addend, vectors: Matrix, coefficients: Vector, points: Dense) -> Vector:
    return direct_sums(addend.factors, points, vectors, coefficients)


def _column_by_column(
    vectors: Matrix, coefficients: Vector, x: Vector, z: Vector, players: Vector, playing: Vector
) -> Shares:
    """The additive chi2 kernel is a sum over the columns, so each one's share is its own change."""
    columns = np.flatnonzero(x != z)
    changes = np.zeros(len(columns))
    for block in blocks(vectors.shape[0], len(columns)):
        own = dense(vectors[block][:, columns])
        at_x, at_z = ((own - p) ** 2 / np.where(own + p == 0, 1, own + p) for p in (x[columns], z[columns]))
        changes += coefficients[block] @ (at_z - at_x)
    return Shares(playing, np.bincount(playing.searchsorted(players[columns]), changes)[None], exact=True)
