"""Chooses the cheapest planes, length of code and number of candidates that reach a recall."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.numerics.approximate.index import Trial
from kernelglass.numerics.approximate.recall import MARGIN, Choose, others_nearest
from kernelglass.numerics.distances import CosineDistance
from kernelglass.numerics.hashing.drawing import draw_planes, grid_for, principal_axes
from kernelglass.numerics.hashing.index import HashIndex, reading_cost
from kernelglass.numerics.hashing.planes import MOST_AXES, MOST_BITS, WORD, Planes
from kernelglass.numerics.search.choice import choose_search
from kernelglass.numerics.search.nearest import Nearest, Search

_WORDS = (1, 2, 4, 6, 8, 12, 16)
_AXES = (32, 64, 128, MOST_AXES)
_SPREADS = (0.0, 1.0)
_OFFSET_ROWS, _SHAPE_QUERIES = 1024, 200


def prepare_hashing(exact: Search, sample: Vector, k: int, recall: float) -> Choose:
    examples = exact.examples
    planes = _best_planes(exact, np.asarray(examples[sample], float), k, recall)
    codes = np.ascontiguousarray(planes.codes(examples).T)

    def choose(queries: Vector, truth: Nearest) -> Trial:
        words, candidates = _cheapest(_places(codes, queries, truth.rows), recall, examples.shape)
        kept = replace(planes, normals=planes.normals[: words * WORD], offsets=planes.offsets[: words * WORD])
        return HashIndex(kept, codes[:words], candidates, k, recall=0.0, tested_rows=0).trial(exact)

    return choose


def _best_planes(exact: Search, sample: Dense, k: int, recall: float) -> Planes:
    grid = grid_for(sample, isinstance(exact.metric, CosineDistance))
    axes, queries = principal_axes(grid, sample), np.arange(len(sample))[-_SHAPE_QUERIES:]
    k = min(k, len(sample) // 8)
    truth = others_nearest(choose_search(exact.metric, sample, k + 1), queries, k).rows

    def cost(planes: Planes) -> int:
        places = _places(np.ascontiguousarray(planes.codes(sample).T), queries, truth)
        return reading_cost(sample.shape, *_cheapest(places, recall, sample.shape, margin=0))

    shapes = product(sorted({min(count, len(axes)) for count in _AXES}), _SPREADS)
    return min((draw_planes(grid, axes[:count], sample[:_OFFSET_ROWS], spread) for count, spread in shapes), key=cost)


def _places(codes: Dense, queries: Vector, truth: Dense) -> np.ndarray:
    """For each length of code, query and true neighbour: how many candidates it takes to be sure of finding it."""
    places, total = np.empty((len(_WORDS), *truth.shape), np.int64), codes.shape[1]
    for at, (query, wanted) in enumerate(zip(queries, truth, strict=True)):
        by_word = np.bitwise_count(codes ^ codes[:, query, None])
        bits = np.cumsum([by_word[a:b].sum(axis=0, dtype=np.int16) for a, b in pairwise((0, *_WORDS))], 0, np.int16)
        bits[:, query] = MOST_BITS + 1  # it is left out
        # One sort orders the rows for every length: by length, by differing bits, and then by row.
        firsts = np.arange(len(_WORDS))[:, None] * (MOST_BITS + 1) * total
        lengths, rows = np.divmod(np.flatnonzero(bits <= bits[:, wanted].max(axis=1, keepdims=True)), total)
        keys = np.sort(firsts[lengths, 0] + bits[lengths, rows] * np.int64(total) + rows)
        ends = keys.searchsorted(firsts + bits[:, wanted] * np.int64(total) + wanted, side="right")
        places[:, at] = ends - keys.searchsorted(firsts)
    return places


def _cheapest(places: np.ndarray, recall: float, shape: tuple[int, ...], margin: float = MARGIN) -> tuple[int, int]:
    """The words of a code, and the number of candidates."""
    sizes = [(words, _enough(own, recall, margin)) for words, own in zip(_WORDS, places, strict=True)]
    return min(sizes, key=lambda size: reading_cost(shape, *size))


def _enough(places: Dense, recall: float, margin: float) -> int:
    def for_share(share: float) -> int:
        return int(np.quantile(places, min(share, 1), method="higher"))

    error = (places <= for_share(recall)).mean(axis=1).std() / np.sqrt(len(places))
    return max(for_share(recall + margin * error), places.shape[1] + 1)
