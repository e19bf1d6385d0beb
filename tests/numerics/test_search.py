"""Every search method against a brute force of direct differences."""

from functools import partial

import numpy as np
import pytest
import scipy.spatial
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

import kernelglass
from kernelglass.numerics import acceleration, compiled
from kernelglass.numerics.distances import CosineDistance, Minkowski
from kernelglass.numerics.search import choice, kd_tree, scan
from kernelglass.numerics.search.byte_rows import ByteRows
from kernelglass.numerics.search.choice import choose_search
from kernelglass.numerics.search.nearest import Nearest
from kernelglass.numerics.search.sketches import EuclideanForm, ProductSketch, RowsInPlace, WholeRows


def product_scan(metric, rows, kind=np.float64, lengths=(None,)):
    form = EuclideanForm.of(metric, rows)
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(rows.shape[1],) * 2))[0]
    coarse, *finer = (ProductSketch.of(form, rows, n and axes[:n], kind) for n in lengths)
    return scan.Scan(metric, rows, coarse, tuple(finer))


METHODS = {
    "tree": kd_tree.TreeSearch.of,
    "product": product_scan,
    "float32 product": partial(product_scan, kind=np.float32),
    "two projections": partial(product_scan, kind=np.float32, lengths=(1, 2)),
    "sparse product": lambda metric, rows: product_scan(metric, csr_array(rows)),
    "direct": lambda metric, rows: scan.Scan(metric, rows, WholeRows(metric, rows)),
}
DATA = {
    "normal": lambda random, count: random.normal(size=(count, 6)),
    "grid with ties": lambda random, count: random.integers(0, 4, (count, 3)) * 0.1,
    "all the same": lambda random, count: np.ones((count, 2)),
    "timestamps": lambda random, count: random.normal(size=(count, 4)) + np.array([1.7e9, 0, 0, 0]),
    "two far clusters": lambda random, count: random.normal(size=(count, 4)) + 1e9 * random.integers(0, 2, (count, 1)),
    "sorted": lambda random, count: np.sort(random.normal(size=(count, 2)), axis=0),
}


def brute_force(rows, point, k):
    distances = np.sqrt(((rows - point) ** 2).sum(axis=1))
    kth = np.sort(distances)[k - 1]
    equal = np.abs(distances - kth) <= 1e-12 * kth
    nearer = np.flatnonzero((distances < kth) & ~equal)
    return {*nearer, *np.flatnonzero(equal)[: k - len(nearer)]}, len(nearer) + equal.sum() > k


@pytest.mark.parametrize("k", [1, 7, 400])
@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("method", METHODS)
def test_finds_what_brute_force_finds(monkeypatch, method, data, k):
    monkeypatch.setattr(scan, "TILE_BYTES", 2**14)  # several tiles
    monkeypatch.setattr(scan, "_MOST_PAIRS", 2**11)
    random = np.random.default_rng(k)
    rows, points = DATA[data](random, 400), DATA[data](random, 25)
    search = METHODS[method](Minkowski(2.0), rows)
    nearest = Nearest.joined([search.nearest(some, k) for some in np.split(points, [1, 2, 3])])
    for point, found, distances, tied in zip(points, nearest.rows, nearest.distances, nearest.tied, strict=True):
        assert (set(found), tied) == brute_force(rows, point, k)
        np.testing.assert_allclose(distances, np.sort(np.linalg.norm(rows - point, axis=1))[:k], rtol=1e-11)


def test_workers_share_the_trees_arrays():
    search = kd_tree.TreeSearch.of(Minkowski(2.0), np.random.default_rng(0).normal(size=(400, 3)))
    assert search.state, "SciPy has changed the KD-tree's state, so each worker now builds a tree of its own"
    for array in (search._tree.data, search._tree.indices):
        assert any(np.shares_memory(array, item) for item in search.state if isinstance(item, np.ndarray))


@pytest.mark.parametrize(
    "change",
    [
        lambda state: dict(enumerate(state)),
        lambda state: (*state, "one more"),
        lambda state: (*state, 1),
        lambda state: (state[0], state[1] + 1, *state[2:]),
    ],
    ids=["no tuple", "not storable", "not restorable", "other answers"],
)
def test_the_tree_serves_whatever_scipy_makes_of_its_state(monkeypatch, change):
    class Changed(scipy.spatial.cKDTree):
        def __getstate__(self):
            return change(super().__getstate__())

    monkeypatch.setattr(scipy.spatial, "cKDTree", Changed)
    rows, points = np.split(np.random.default_rng(0).normal(size=(425, 3)), [400])
    nearest = kd_tree.TreeSearch.of(Minkowski(2.0), rows).nearest(points, 7)
    assert [set(found) for found in nearest.rows] == [brute_force(rows, point, 7)[0] for point in points]


def test_a_high_power_neither_overflows_nor_vanishes():
    gaps = np.array([[1e10, 1e10], [1e-10, 1e-10]])
    np.testing.assert_allclose(Minkowski(100.0).paired(gaps, np.zeros((2, 2))), gaps[:, 0] * 2**0.01)


@pytest.mark.parametrize(
    ("metric", "name"), [(Minkowski(2.0), "euclidean"), (Minkowski(1.0), "cityblock"), (CosineDistance(), "cosine")]
)
@pytest.mark.parametrize("rank", [4, 200])
def test_the_chosen_search_is_exact_with_and_without_structure(metric, name, rank):
    random = np.random.default_rng(0)
    values = np.repeat(random.normal(size=(3100, rank)), 200 // rank, axis=1) + 0.05 * random.normal(size=(3100, 200))
    rows, points = values[:3000], values[3000:]
    points[0] *= 1e12
    chosen = choose_search(metric, rows, 5)
    assert (chosen.coarse.rows.shape[1] < 200) == (rank == 4)
    expected = cdist(points, rows, name)
    found = chosen.nearest(points, 5)
    np.testing.assert_allclose(found.distances, np.sort(expected)[:, :5], rtol=1e-10)
    np.testing.assert_array_equal(found.rows[1:], np.argsort(expected)[1:, :5])


def test_a_query_beyond_float32_rules_nothing_out():
    rows = np.random.default_rng(0).normal(size=(50, 3))
    with np.errstate(all="ignore"):
        found = METHODS["float32 product"](Minkowski(2.0), rows).nearest(np.full((1, 3), 1e60), 2)
    assert (found.rows.tolist(), found.tied.tolist()) == ([[0, 1]], [True])


@pytest.mark.parametrize("metric", [Minkowski(2.0), Minkowski(1.0), CosineDistance()])
@pytest.mark.parametrize("k", [1, 7, 599, 600])
def test_a_lone_point_gets_what_it_gets_in_a_batch_however_many_rows_tie(metric, k):
    random = np.random.default_rng(k)
    rows = random.integers(2, size=(400, 24)).astype(float)[random.integers(400, size=600)]
    points = np.vstack([rows[:5], random.integers(2, size=(5, 24)), random.normal(size=(5, 24)), np.zeros((1, 24))])
    search = choose_search(metric, rows, k)
    together, alone = search.nearest(points, k), [search.nearest(point, k) for point in points[:, None]]
    for name in "rows", "distances", "tied":
        assert np.array_equal(np.concatenate([getattr(each, name) for each in alone]), getattr(together, name))


UNEVEN = {
    "normal": lambda values: values,
    "heavy tails": lambda values: values**7,
    "columns of all sizes": lambda values: values * np.logspace(-6, 6, values.shape[1]),
    "rows of all sizes": lambda values: values * np.logspace(-8, 8, len(values))[:, None],
    "off the origin": lambda values: values + 5,
    "mostly zeros": lambda values: (values > 2.3).astype(float),
}


@pytest.mark.parametrize("data", UNEVEN)
@pytest.mark.parametrize("metric", [Minkowski(2.0), Minkowski(2.0, np.arange(70.0)), CosineDistance()])
def test_bytes_never_rule_out_a_row_at_its_own_distance(metric, data):
    values = UNEVEN[data](np.random.default_rng(0).normal(size=(110, 70))).astype(np.float32)
    rows, points = values[:100], np.vstack([values[90:], values[:2] * 1e9, values[:2] * 1e-9]).astype(float)
    distances, form = metric.between(points, rows.astype(float)), EuclideanForm.of(metric, rows)
    products = [ProductSketch.of(form, rows, axes, np.float32) for axes in (None, np.eye(70)[:9])]
    for sketch in *products, RowsInPlace.of(form, rows):
        in_bytes, queries = ByteRows.of(sketch), sketch.prepare(points)
        limits = np.column_stack([sketch.limits(queries, column) for column in distances.T])
        together = in_bytes.bounds(queries, slice(None))
        alone = np.vstack([in_bytes.bounds(sketch.prepare(each), slice(7, 200), compiled) for each in points[:, None]])
        assert not (together > limits).any()
        assert not (alone > limits[:, 7:]).any()
        if data == "normal":
            np.testing.assert_allclose(alone[:20], sketch.bounds(queries, slice(7, None))[:20], atol=0.05)


@pytest.mark.parametrize("loops", [compiled, None])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_a_lone_query_among_many_wide_rows_is_exact(monkeypatch, metric, loops):
    monkeypatch.setattr(choice, "_WORTH_BYTES", 0)
    monkeypatch.setattr(scan, "_FEW_BOUNDS", 0)
    monkeypatch.setattr(acceleration, "loops", lambda: loops)
    rows, points = np.split(np.random.default_rng(0).normal(size=(1010, 100)), [1000])
    estimator = KNeighborsRegressor(3, metric=metric, weights="distance").fit(rows, rows[:, 0])
    model = kernelglass.load(estimator)
    assert model._served.model.members[0].estimator.search.in_bytes is not None
    found = [model.predict(point).predictions[0] for point in points]
    np.testing.assert_allclose(found, estimator.predict(points), rtol=1e-9)
