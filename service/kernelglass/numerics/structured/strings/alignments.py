"""The subsequence kernel for any alphabet, by dynamic programming over all pairs of positions in two strings.

Strings are columns of code points, padded at the end. Sums run in a fixed order, so that padding and the other columns
never change a result.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, Vector
from kernelglass.core.checkpoints import checked, checkpoint
from kernelglass.numerics.structured.kernel import weightiest
from kernelglass.numerics.structured.strings.letters import code_points, sizes_of

PADDING = -1
BEAM = 64  # prefixes that the search for patterns keeps at each length


def padded(strings: Sequence[str]) -> Dense:
    sizes = sizes_of(strings)
    rows = np.full((len(strings), sizes.max()), PADDING, np.int32)
    rows[np.arange(rows.shape[1]) < sizes[:, None]] = code_points("".join(strings))
    return np.ascontiguousarray(rows.T)


def similar_sizes(sizes: Vector, values_each: Callable[[int], int]) -> Iterator[tuple[Vector, int]]:
    """Groups that fit one block when padded, each with its longest size."""
    order, start = np.argsort(-sizes, kind="stable"), 0
    while start < len(order):
        checkpoint()
        longest = int(sizes[order[start]])
        group = order[start : start + max(1, BLOCK_VALUES // values_each(longest))]
        group = group[2 * sizes[group] > longest]
        yield group, longest
        start += len(group)


def kernels(one: Dense, other: Dense, length: int, decay: float) -> Vector:
    """K for each pair of columns. `one` may be a single column."""
    *_, last = _ending(_equal(one, other), length, decay, keep=False)
    return np.cumsum(last.sum(axis=0), axis=0)[-1] * decay**2


def letter_shares(one: Dense, other: Dense, weights: Vector, length: int, decay: float) -> Vector:
    """What each letter of the single column `one` adds to the weighted sum of its kernels with `other`."""
    equal = _equal(one, other)
    ending = list(_ending(equal, length, decay, keep=True))
    shares = np.zeros((len(one), len(weights)))
    for starting in _ending(equal[::-1, ::-1], length, decay, keep=False):
        shares += np.einsum("ste,ste->se", ending.pop(), starting[::-1, ::-1])
    return shares @ weights * decay**2 / length


def _equal(one: Dense, other: Dense) -> Dense:
    return (one[:, None] == other) & (other != PADDING)


def _ending(equal: Dense, length: int, decay: float, *, keep: bool) -> Iterator[Dense]:
    """The weight of the common subsequences of 1, 2, ... letters that end at each pair of positions.

    Unless they are to be kept, each array is overwritten to make the next.
    """
    weights = equal.astype(np.float64)
    yield weights
    for _ in checked(range(length - 1)):
        weights = weights.copy() if keep else weights
        _carry(weights, decay)
        _carry(weights.swapaxes(0, 1), decay)
        weights *= equal
        yield weights


def _carry(weights: Dense, decay: float) -> None:
    """In place, give each row the sum of the rows before it, each decayed by its distance."""
    carried = np.zeros(weights.shape[1:])
    for row in weights:
        following = carried + row
        row[...] = carried
        carried = np.multiply(following, decay, out=following)


def search_patterns(
    item: str, examples: Dense, weights: Vector, length: int, decay: float, count: int
) -> list[tuple[str, float]]:
    """Weighty subsequences with their exact values. It is a beam search, so it can miss a weightier one."""
    letters = np.unique(code_points(item))
    one = padded([item])
    prefixes: list[tuple[int, ...]] = [()]
    for size in range(1, length + 1):
        mine = _extensions(one, np.ones(1), prefixes, letters, length - size, decay)
        values = (mine * _extensions(examples, weights, prefixes, letters, length - size, decay)).ravel()
        if size == length:
            kept = weightiest(values, count)
        else:  # weights of both signs can cancel in a prefix and not in its extensions
            kept = np.flatnonzero(mine)
            kept = kept[np.argsort(-np.abs(values[kept]), kind="stable")[:BEAM]]
        prefixes = [(*prefixes[at // len(letters)], int(letters[at % len(letters)])) for at in kept]
    return [("".join(map(chr, word)), values[at]) for word, at in zip(prefixes, kept, strict=True)]


def _extensions(
    strings: Dense, weights: Vector, prefixes: list[tuple[int, ...]], letters: Vector, remaining: int, decay: float
) -> Dense:
    """By prefix and next letter, the weighted sum of the subsequences with that start and `remaining` more letters."""
    totals = np.zeros((len(prefixes), len(letters)))
    for group, longest in similar_sizes((strings != PADDING).sum(axis=0), lambda size: size):
        block = strings[:longest, group]
        present = block != PADDING
        endings = present * weights[group] * decay
        for _ in range(remaining):
            _carry(endings[::-1], decay)
            endings *= present
        places = np.where(np.isin(block, letters), np.searchsorted(letters, block), len(letters)).ravel()
        for row, prefix in checked(zip(totals, prefixes, strict=True)):
            reaching = np.ones(block.shape)
            for letter in prefix:
                reaching *= block == letter
                _carry(reaching, decay)
            row += np.bincount(places, (reaching * endings).ravel(), len(letters) + 1)[:-1]
    return totals
