"""Rows to borrow values from, for a model that knows no training row: the instance, moved ever further."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.explain.counterfactual.rules import Rules
from kernelglass.model import Model

_NEAR = (0.5, 1, 2, 4)  # spreads
_FAR = (1, 4, 16, 256, 2**16)


def made_up_pools(model: Model, rules: Rules, original: Vector, rows: int) -> list[Dense]:
    """First one whose values are likely to occur, and then one that goes anywhere. Each has at most so many rows."""
    center, spread = np.array([(f.center, f.spread) for f in model.features], dtype=float).T
    start = np.where(np.isnan(original), model.profile.typical, original)
    sizes = np.where(spread > 0, spread, np.where(start != 0, np.abs(start) / 2, 1))
    # What lies well above 0, or may for all that is known, is taken for an amount that cannot be negative.
    floor = np.where((start >= 0) & ~(center < spread), 0, -np.inf)
    pools = []
    for reaches, lowest in ((_NEAR, floor), (_FAR, -np.inf)):
        moves = _moves(model, rules, np.array([*reaches, *(-reach for reach in reaches)]), rows)
        numbers = np.maximum(np.round((start + moves * sizes) * rules.scales) / rules.scales, lowest)
        pools.append(np.where(np.isnan(moves), original, np.where(rules.numeric, numbers, moves)))
    return pools


def _moves(model: Model, rules: Rules, reaches: Vector, rows: int) -> Dense:
    """For a number how many spreads to add, for a category the one to take, and NaN to stay.

    Half the rows at most move one feature, and the others move all.
    """
    random = np.random.RandomState(0)  # its stream is frozen, so every NumPy finds the same counterfactual
    counts = np.array([len(feature.categories) for feature in model.features])
    shape = rows, len(counts)
    lengths = np.abs(random.choice(reaches, (rows, 1)))
    moves = np.where(rules.numeric, lengths * random.choice([-1, 1], shape), np.floor(random.rand(*shape) * counts))
    alone = [
        (at, move)
        for at in np.flatnonzero(rules.mutable).tolist()
        for move in (reaches if rules.numeric[at] else range(counts[at]))
    ]
    for row, chosen in zip(moves, random.permutation(len(alone))[: rows // 2], strict=False):
        row[:] = np.nan
        row[alone[chosen][0]] = alone[chosen][1]
    return moves
