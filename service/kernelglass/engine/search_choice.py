"""Chooses how to search, once, from the shape of the rows and from how much each sketch rules out in a small trial."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from kernelglass.arrays import Dense, Matrix, is_sparse
from kernelglass.engine.distances import CosineDistance, Metric, Minkowski
from kernelglass.engine.estimator import DIRECT_COST
from kernelglass.engine.search import Scan, Search, TreeSearch
from kernelglass.engine.sketches import BlockSums, EuclideanForm, ProductSketch, Sketch, WholeRows

_TREE_WIDTH = 12  # beyond this a KD-tree visits most of its leaves
_TREE_WIDTH_WITHOUT_PRODUCT = 20  # unless the alternative is a direct scan
_FEWEST_ROWS = 512  # for anything but the plainest scan to pay
_WIDEST_SHORTENED = 4096  # finding the axes takes the cube of the width
_LENGTHS = (16, 32, 64, 128, 256)
_TRIAL_ROWS, _TRIAL_QUERIES = 8192, 32
_GATHERING = 12  # a bound for one pair of rows, against one in a product
_LOOSE_SEEDS = 4


def choose_search(metric: Metric, examples: Matrix, k: int) -> Search:
    count, width = examples.shape
    # The tree sums |gap|^p unscaled, which only these p are sure to survive.
    if isinstance(metric, Minkowski) and metric.weights is None and metric.p in (1, 2, np.inf):
        narrow = width <= (_TREE_WIDTH if metric.p == 2 else _TREE_WIDTH_WITHOUT_PRODUCT)
        if narrow and count >= _FEWEST_ROWS and not is_sparse(examples):
            return TreeSearch.of(metric, examples)
    return choose_scan(metric, examples, k)


def choose_scan(metric: Metric, examples: Matrix, k: int) -> Scan:
    count = examples.shape[0]
    if is_sparse(examples) or count < _FEWEST_ROWS:
        return Scan(metric, examples, next(_recipes(metric, examples))(examples))
    sample = examples[np.sort(np.random.RandomState(0).permutation(count)[:_TRIAL_ROWS])]
    recipes = list(_recipes(metric, examples, sample))
    if len(recipes) == 1:
        return Scan(metric, examples, recipes[0](examples))
    sketches = [recipe(sample) for recipe in recipes]
    queries = sample[:: len(sample) // _TRIAL_QUERIES]
    # In a sample the same share of rows is nearer, so fewer of them count; and each query finds itself.
    reach = Scan(metric, sample, sketches[0]).nearest(queries, min(k * len(sample) // count + 2, len(sample))).distances
    shares = [_share_passing(sketch, queries, reach[:, -1]) for sketch in sketches]
    measuring = 3 * DIRECT_COST * (examples.shape[1] + 32)

    def later_cost(coarse: int, fine: int | None) -> float:
        if fine is None:
            return shares[coarse] * measuring
        return (
            shares[coarse] * sketches[fine].cost * (_GATHERING if _by_product(metric) else 3) + shares[fine] * measuring
        )

    plans = product(range(len(sketches)), [None, *range(1, len(sketches))])
    coarse, fine = min(plans, key=lambda plan: sketches[plan[0]].cost + later_cost(*plan))
    scan = Scan(metric, examples, recipes[coarse](examples), None if fine is None else recipes[fine](examples))
    loose = shares[coarse] > 2 * shares[0]
    return replace(scan, seeds_per_neighbor=_LOOSE_SEEDS if loose else 1, cost=float(later_cost(coarse, fine)))


def _by_product(metric: Metric) -> bool:
    return isinstance(metric, CosineDistance) or (isinstance(metric, Minkowski) and metric.p == 2)


def _recipes(metric: Metric, examples: Matrix, sample: Dense | None = None) -> Iterator[partial[Sketch]]:
    """Ways to make a sketch of some rows. The first is the tightest, and the others need the sample."""
    width = examples.shape[1]
    lengths = [length for length in _LENGTHS if 2 * length <= width <= _WIDEST_SHORTENED]
    if _by_product(metric):
        form = EuclideanForm.of(metric, examples)
        yield partial(ProductSketch.of, form, axes=None, kind=np.float64)
        assert sample is not None
        yield partial(ProductSketch.of, form, axes=None, kind=np.float32)
        if lengths:
            rows = form.apply(sample)[0]
            principal = np.linalg.eigh(rows.T @ rows)[1].T[::-1]
            for length in lengths:
                yield partial(ProductSketch.of, form, axes=np.ascontiguousarray(principal[:length]), kind=np.float32)
        return
    yield partial(WholeRows, metric)
    if lengths and sample is not None and isinstance(metric, Minkowski) and metric.p == 1 and metric.weights is None:
        from scipy.cluster.hierarchy import fcluster, ward

        columns = sample[:: len(sample) // 1024 + 1]
        alike = ward((columns - columns.mean(axis=0)).T)
        for length in lengths:
            yield partial(BlockSums.of, block_of_column=fcluster(alike, length, "maxclust"))


def _share_passing(sketch: Sketch, points: Dense, reach: np.ndarray) -> float:
    queries = sketch.prepare(points)
    return float((~(sketch.bounds(queries, slice(None)) > sketch.limits(queries, reach * 1.02)[:, None])).mean())
