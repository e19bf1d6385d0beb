"""Builds the cheapest index that reaches a recall, by trials on rows that are left out of their own search.

Some rows shape the planes, others choose the sizes, and yet others measure the recall. Costs are counted and not timed,
so the same rows give the same index.
"""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.numerics.distances import CosineDistance
from kernelglass.numerics.hashing.drawing import draw_planes, grid_for, principal_axes
from kernelglass.numerics.hashing.index import HashIndex
from kernelglass.numerics.hashing.planes import MOST_AXES, MOST_BITS, WORD, Planes
from kernelglass.numerics.hashing.search import HashedSearch
from kernelglass.numerics.search.choice import choose_search
from kernelglass.numerics.search.nearest import SAFELY_BEYOND, Search

FEWEST_ROWS = 1000
_WORDS = (1, 2, 4, 6, 8, 12, 16)
_AXES = (32, 64, 128, MOST_AXES)
_SPREADS = (0.0, 1.0)
_GROUP_ROWS, _TESTS = 1000, 3
_SAMPLE_ROWS, _OFFSET_ROWS, _SHAPE_QUERIES = 8192, 1024, 200
_MARGIN = 3  # standard errors, so that other rows reach the recall too
_LEAST_GAIN = 2
_MEASURING = 3  # a value of a row that is fetched and measured, against a word of a code


def build_index(exact: Search, k: int, recall: float) -> HashIndex:
    """Its measured recall may still fall short, and it may be no gain. The caller judges both."""
    examples = exact.examples
    shuffled, size = np.random.RandomState(0).permutation(len(examples)), min(_GROUP_ROWS, len(examples) // 8)
    choosing, *tests, others = np.split(shuffled, size * np.arange(1, _TESTS + 2))
    planes = _best_planes(exact, examples[others[:_SAMPLE_ROWS]], k, recall)
    codes = np.ascontiguousarray(planes.codes(examples).T)
    places = _places(codes, choosing, _others_nearest(exact, choosing, k)[0])
    for testing in tests:
        words, candidates = _cheapest(places, recall, examples.shape)
        kept = replace(planes, normals=planes.normals[: words * WORD], offsets=planes.offsets[: words * WORD])
        index = HashIndex(kept, codes[:words], candidates, k, recall=0.0, tested_rows=size)
        true_rows, true_distances = _others_nearest(exact, testing, k)
        index = replace(index, recall=_measured(exact, index, testing, true_distances[:, -1:]))
        if index.recall >= recall:
            break
        # These rows now help to choose, so fresh ones must measure.
        places = np.concatenate([places, _places(codes, testing, true_rows)], axis=1)
    return index


def remeasured(index: HashIndex, exact: Search) -> HashIndex:
    """With the recall that it has on these rows, for an index whose rows have changed."""
    count = len(exact.examples)
    testing = np.random.RandomState(1).permutation(count)[: min(_GROUP_ROWS, count // 8)]
    farthest = _others_nearest(exact, testing, index.k)[1][:, -1:]
    return replace(index, recall=_measured(exact, index, testing, farthest), tested_rows=len(testing))


def is_gain(index: HashIndex, exact: Search) -> bool:
    """By a wide margin, since the two counts are rough and hashing has a price in recall."""
    planes, sizes = index.planes, (len(index.codes), index.candidates)
    return (
        _LEAST_GAIN * (planes.axes.size + planes.normals.size + _lone_cost(exact.examples.shape, *sizes)) < exact.work
    )


def _lone_cost(shape: tuple[int, ...], words: int, candidates: int) -> int:
    """What a lone point's search reads, in words of 8 bytes. It waits for memory, and not for arithmetic."""
    return shape[0] * words + _MEASURING * candidates * (shape[1] + 32)


def _best_planes(exact: Search, sample: Dense, k: int, recall: float) -> Planes:
    grid = grid_for(sample, isinstance(exact.metric, CosineDistance))
    axes, queries = principal_axes(grid, sample), np.arange(len(sample))[-_SHAPE_QUERIES:]
    k = min(k, len(sample) // 8)
    truth = _others_nearest(choose_search(exact.metric, sample, k + 1), queries, k)[0]

    def cost(planes: Planes) -> int:
        places = _places(np.ascontiguousarray(planes.codes(sample).T), queries, truth)
        return _lone_cost(sample.shape, *_cheapest(places, recall, sample.shape, margin=0))

    shapes = product(sorted({min(count, len(axes)) for count in _AXES}), _SPREADS)
    return min((draw_planes(grid, axes[:count], sample[:_OFFSET_ROWS], spread) for count, spread in shapes), key=cost)


def _others_nearest(search: Search, queries: Vector, k: int) -> tuple[Dense, Dense]:
    """For some of its own rows, the k nearest others and their distances."""
    found = search.nearest(search.examples[queries], k + 1)
    others = np.argsort(found.rows == queries[:, None], axis=1, kind="stable")[:, :k]
    return np.take_along_axis(found.rows, others, 1), np.take_along_axis(found.distances, others, 1)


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


def _cheapest(places: np.ndarray, recall: float, shape: tuple[int, ...], margin: float = _MARGIN) -> tuple[int, int]:
    """The words of a code, and the number of candidates."""
    sizes = [(words, _enough(own, recall, margin)) for words, own in zip(_WORDS, places, strict=True)]
    return min(sizes, key=lambda size: _lone_cost(shape, *size))


def _enough(places: Dense, recall: float, margin: float) -> int:
    def for_share(share: float) -> int:
        return int(np.quantile(places, min(share, 1), method="higher"))

    error = (places <= for_share(recall)).mean(axis=1).std() / np.sqrt(len(places))
    return max(for_share(recall + margin * error), places.shape[1] + 1)


def _measured(exact: Search, index: HashIndex, queries: Vector, farthest: Dense) -> float:
    """By the search that will serve. A row as near as the true k-th counts, since a tie may go either way."""
    # Each query finds itself too, which takes one more candidate and one more neighbour.
    with_itself = replace(index, k=index.k + 1, candidates=index.candidates + 1)
    distances = _others_nearest(HashedSearch(exact.metric, exact.examples, with_itself), queries, index.k)[1]
    return float((distances <= farthest * SAFELY_BEYOND).mean())
