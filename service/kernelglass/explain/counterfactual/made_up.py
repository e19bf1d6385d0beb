"""Rows to borrow values from, where no training row is known or may be shown: the instance, moved ever further."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.explain.counterfactual.rules import Rules
from kernelglass.model import Model
from kernelglass.model.averages import averages, round_ranges

_NEAR = (0.5, 1, 2, 4)  # spreads
_FAR = (1, 4, 16, 256, 2**16)


def made_up_pools(model: Model, rules: Rules, original: Vector, rows: int) -> list[Dense]:
    """First one whose values are likely to occur, and then one that goes anywhere. Each has at most so many rows."""
    if not model.knows_no_rows:
        return [_within_ranges(model, rules, original, rows)]
    center, spread = np.array([(f.center, f.spread) for f in model.features], dtype=float).T
    start = np.where(np.isnan(original), rules.typical, original)
    sizes = np.where(spread > 0, spread, np.where(start != 0, np.abs(start) / 2, 1))
    # What lies well above 0, or may for all that is known, is taken for an amount that cannot be negative.
    floor = np.where((start >= 0) & ~(center < spread), 0, -np.inf)
    pools = []
    for reaches, lowest in ((_NEAR, floor), (_FAR, -np.inf)):
        moves = _moves(model, rules, np.array([*reaches, *(-reach for reach in reaches)]), rows)
        numbers = np.maximum(np.round((start + moves * sizes) * rules.scales) / rules.scales, lowest)
        pools.append(np.where(np.isnan(moves), original, np.where(rules.numeric, numbers, moves)))
    return pools


def _within_ranges(model: Model, rules: Rules, original: Vector, rows: int) -> Dense:
    """The averages of the classes, and moves away from them and from the instance."""
    centres = averages(model)[: rows // 2]
    low, high = round_ranges(model)
    moves = _moves(model, rules, np.array([*_NEAR, *(-reach for reach in _NEAR)]), rows - len(centres))
    starts = np.tile(np.where(np.isnan(original), rules.typical, original), (len(moves), 1))
    starts[len(moves) * 3 // 4 :] = np.resize(centres, starts[len(moves) * 3 // 4 :].shape)
    numbers = np.round(np.clip(starts + moves * (high - low) / 8, low, high) * rules.scales) / rules.scales
    return np.vstack([centres, np.where(np.isnan(moves), original, np.where(rules.numeric, numbers, moves))])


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
