"""Chooses how to search, once, from the shape of the rows and from how much each sketch rules out in a small trial."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import permutations

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, is_sparse, widened
from kernelglass.numerics.distances import CosineDistance, Metric, Minkowski
from kernelglass.numerics.search.byte_rows import ByteRows
from kernelglass.numerics.search.kd_tree import TreeSearch
from kernelglass.numerics.search.nearest import Nearest, Search
from kernelglass.numerics.search.scan import Scan
from kernelglass.numerics.search.sketches import BlockSums, EuclideanForm, ProductSketch, RowsInPlace, Sketch, WholeRows

_TREE_WIDTH = 12  # beyond this a KD-tree visits most of its leaves
_TREE_WIDTH_WITHOUT_PRODUCT = 20  # unless the alternative is a direct scan
_FEWEST_ROWS = 512  # for anything but the plainest scan to pay
_WIDEST_SHORTENED = 4096  # finding the axes takes the cube of the width
_LENGTHS = (14, 30, 46, 62, 126, 254)  # with two more columns, whole cache lines
_TRIAL_ROWS, _TRIAL_QUERIES = 8192, 32
_GATHERING = 24  # a bound for one pair of rows, against one in a product
_STREAMING = 1.5  # a lone query reads the whole sketch for one product each, so shorter is better than it looks
_LOOSE_SEEDS = 6
_STAGE = 2**19  # the cost to each query of having a third sketch
_SMALL_BYTES = 2**25  # that sketches may always take
_SPARE_SHARE = 0.42  # of rows in float32, that their sketches may take
_WORTH_BYTES = 2**23  # values in the rows, which then take about as much memory as Numba does

Plan = tuple[int, ...]  # the sketches that a row has to pass, in their order


def choose_search(
    metric: Metric, examples: Matrix, k: int, beside_index: bool = False, answers: bool = False
) -> Search:
    """A search that `answers` a model's requests gets room for lone queries, and one beside an index gets little."""
    count, width = examples.shape
    # The tree sums |gap|^p unscaled, which only these p are sure to survive.
    if isinstance(metric, Minkowski) and metric.weights is None and metric.p in (1, 2, np.inf):
        narrow = width <= (_TREE_WIDTH if metric.p == 2 else _TREE_WIDTH_WITHOUT_PRODUCT)
        if narrow and count >= _FEWEST_ROWS and not is_sparse(examples):
            return TreeSearch.of(metric, examples)
    return choose_scan(metric, examples, k, beside_index, answers)


@dataclass
class SpareSearch(Search):
    """The exact search that an index falls back on. That is rare, so its sketches are made on first use."""

    metric: Metric
    examples: Matrix
    k: int

    @cached_property
    def chosen(self) -> Search:
        return choose_search(self.metric, self.examples, self.k, beside_index=True)

    def nearest(self, points: Matrix, k: int) -> Nearest:
        return self.chosen.nearest(points, k)

    @property
    def work(self) -> int:
        return self.chosen.work


def choose_scan(metric: Metric, examples: Matrix, k: int, beside_index: bool = False, answers: bool = False) -> Scan:
    count = examples.shape[0]
    if is_sparse(examples) or count < _FEWEST_ROWS:
        return Scan(metric, examples, next(_recipes(metric, examples))(examples))
    shuffled = np.random.RandomState(0).permutation(count)
    queries, sample = examples[shuffled[:_TRIAL_QUERIES]], examples[np.sort(shuffled[_TRIAL_QUERIES:][:_TRIAL_ROWS])]
    queries = widened(queries)
    recipes = list(_recipes(metric, examples, sample))
    if len(recipes) == 1:
        return Scan(metric, examples, recipes[0](examples))
    sketches = [recipe(sample) for recipe in recipes]
    of_all_rows = cache(lambda position: recipes[position](examples))
    # Any sketch finds the same distances, and the whole rows in float32 are the one most often needed afterwards.
    trial = Scan(metric, examples, of_all_rows(1 if _by_product(metric, examples) else 0))
    reach = trial.nearest(queries, min(k + 1, count)).distances[:, -1]  # each query finds itself too
    shares = [max(_share_passing(sketch, queries, reach), k / count) for sketch in sketches]
    measuring = 3 * DIRECT_COST * (examples.shape[1] + 32)
    gathering = _GATHERING if _by_product(metric, examples) else 4

    def later_cost(plan: Plan) -> float:
        costs = [*(sketches[finer].cost * gathering for finer in plan[1:]), measuring]
        passing = sum(shares[before] * cost for before, cost in zip(plan, costs, strict=True))
        seeding = _LOOSE_SEEDS * k * costs[-2] if len(plan) > 1 else 0
        return passing + (seeding + _STAGE * (len(plan) > 2)) / count

    def cost(plan: Plan) -> float:
        return _STREAMING * sketches[plan[0]].cost + later_cost(plan)

    plans = [plan for length in (1, 2, 3) for plan in permutations(range(len(sketches)), length) if 0 not in plan[1:]]
    room = max(_SMALL_BYTES, 0 if beside_index else _SPARE_SHARE * examples.nbytes)
    if examples.dtype == np.float32:  # where memory was worth saving
        plans = [plan for plan in plans if count * sum(sketches[at].bytes_a_row for at in plan) <= room] or plans
    best = min(plans, key=cost)
    coarse, *finer = map(of_all_rows, best)
    seeds = _LOOSE_SEEDS if shares[best[0]] > 2 * shares[0] else 1
    in_bytes = None
    if answers and examples.size >= _WORTH_BYTES:
        next_cost = finer[0].cost * gathering if finer else measuring
        if _gains_by_bytes(sketches[best[0]], queries, reach, next_cost):
            in_bytes = ByteRows.of(coarse)
    return Scan(metric, examples, coarse.for_scanning(), tuple(finer), seeds, float(later_cost(best)), in_bytes)


def _gains_by_bytes(sketch: Sketch, points: Dense, reach: np.ndarray, next_cost: float) -> bool:
    """Whether the reading that a lone query saves outweighs the further rows that pass."""
    if not isinstance(sketch, ProductSketch | RowsInPlace) or sketch.rows.dtype != np.float32:
        return False
    queries = sketch.prepare(points)
    ruled_out = ByteRows.of(sketch).bounds(queries, slice(None)) > sketch.limits(queries, reach)[:, None]
    further = 1 - ruled_out.mean() - _share_passing(sketch, points, reach)
    return bool(further * next_cost < sketch.rows.shape[1])


def _by_product(metric: Metric, examples: Matrix) -> bool:
    """A higher power is bounded by the Euclidean distance too, and is far slower to measure."""
    if isinstance(metric, Minkowski):
        return metric.p == 2 or (2 < metric.p < np.inf and not is_sparse(examples))
    return isinstance(metric, CosineDistance)


def _recipes(metric: Metric, examples: Matrix, sample: Dense | None = None) -> Iterator[Callable[[Matrix], Sketch]]:
    """Ways to make a sketch of some rows. The first is the tightest, and the others need the sample."""
    width = examples.shape[1]
    lengths = [length for length in _LENGTHS if 2 * length <= width <= _WIDEST_SHORTENED]
    if _by_product(metric, examples):
        form = EuclideanForm.of(metric, examples)
        yield partial(ProductSketch.of, form, axes=None, kind=np.float64)
        assert sample is not None
        if examples.dtype == np.float32 and examples.nbytes > _SMALL_BYTES // 2 and RowsInPlace.suits(form, examples):
            yield partial(RowsInPlace.of, form)
        else:
            yield partial(ProductSketch.of, form, axes=None, kind=np.float32)
        if lengths:
            rows = form.apply(sample)[0]
            principal = np.linalg.eigh(rows.T @ rows)[1].T[::-1]
            for length in lengths:
                axes = np.ascontiguousarray(principal[:length])
                yield partial(ProductSketch.of, form, axes=axes, kind=np.float32)
        return
    yield partial(WholeRows, metric)
    if lengths and sample is not None and isinstance(metric, Minkowski) and metric.p == 1 and metric.weights is None:
        from scipy.cluster.hierarchy import fcluster, ward

        columns = widened(sample[:: len(sample) // 1024 + 1])
        alike = ward((columns - columns.mean(axis=0)).T)
        for length in lengths:
            yield partial(BlockSums.of, block_of_column=fcluster(alike, length, "maxclust"))


def _share_passing(sketch: Sketch, points: Dense, reach: np.ndarray) -> float:
    queries = sketch.prepare(points)
    return float((~(sketch.bounds(queries, slice(None)) > sketch.limits(queries, reach)[:, None])).mean())
