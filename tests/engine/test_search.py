"""Every search method against a brute force of direct differences."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from kernelglass.engine import search
from kernelglass.engine.distances import Minkowski

METHODS = {
    "tree": search.TreeSearch.of,
    "product": search.ProductScan.of,
    "sparse product": lambda metric, rows: search.ProductScan.of(metric, csr_array(rows)),
    "direct": search.DirectScan,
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
    monkeypatch.setattr(search, "BLOCK_VALUES", 2000)  # several tiles
    random = np.random.default_rng(k)
    rows, points = DATA[data](random, 400), DATA[data](random, 25)
    nearest = METHODS[method](Minkowski(2.0), rows).nearest(points, k)
    for point, found, distances, tied in zip(points, nearest.rows, nearest.distances, nearest.tied, strict=True):
        assert (set(found), tied) == brute_force(rows, point, k)
        np.testing.assert_allclose(distances, np.sort(np.linalg.norm(rows - point, axis=1))[:k], rtol=1e-11)


def test_a_high_power_neither_overflows_nor_vanishes():
    gaps = np.array([[1e10, 1e10], [1e-10, 1e-10]])
    np.testing.assert_allclose(Minkowski(100.0).paired(gaps, np.zeros((2, 2))), gaps[:, 0] * 2**0.01)
