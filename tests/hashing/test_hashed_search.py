"""Codes, candidates and neighbours, against Python's whole numbers and brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from kernelglass.core.parts import verify
from kernelglass.errors import ModelFileError
from kernelglass.numerics.distances import EUCLIDEAN, CosineDistance
from kernelglass.numerics.hashing import compiled, search, tuning
from kernelglass.numerics.hashing.drawing import draw_planes, grid_for, principal_axes
from kernelglass.numerics.hashing.index import HashIndex
from kernelglass.numerics.hashing.planes import LEVELS, MOST_AXES, WIDEST, Grid, Planes
from kernelglass.numerics.hashing.search import most_alike
from kernelglass.numerics.search.choice import choose_search

METRICS = {"euclidean": EUCLIDEAN, "cosine": CosineDistance()}


def index_of(rows, metric, candidates=40):
    grid = grid_for(rows, metric == "cosine")
    planes = draw_planes(grid, principal_axes(grid, rows), rows, 1.0)
    return HashIndex(planes, np.ascontiguousarray(planes.codes(rows).T), candidates, 5, 0.9, 100)


def search_of(rows, metric):
    return index_of(rows, metric).search(choose_search(METRICS[metric], rows, 5))


def test_the_largest_sums_are_exact():
    random = np.random.default_rng(0)
    axes, normals = (random.integers(-128, -120, shape, np.int8) for shape in ((MOST_AXES, WIDEST), (64, MOST_AXES)))
    planes = Planes(Grid(False, np.zeros(WIDEST), 1.0), axes, normals, np.zeros(64))
    levels = random.integers(LEVELS - 9, LEVELS + 9, WIDEST)
    expected = normals.astype(np.int64) @ (axes.astype(np.int64) @ np.minimum(levels, LEVELS))
    assert planes.heights(levels[None] * 1.0)[0].tolist() == expected.tolist()
    by_loops = compiled.product(normals, compiled.product(axes, planes.grid.levels(levels[None] * 1.0)[0]))
    assert by_loops.tolist() == expected.tolist()


@pytest.mark.parametrize("metric", METRICS)
def test_a_code_does_not_depend_on_the_order_of_summing(metric):
    random = np.random.default_rng(1)
    rows, order = random.normal(size=(200, 50)), random.permutation(50)
    planes = index_of(rows, metric).planes
    shuffled = replace(planes, grid=replace(planes.grid, center=planes.grid.center[order]), axes=planes.axes[:, order])
    assert (planes.heights(rows) == planes.offsets).any()  # some rows lie on a plane
    np.testing.assert_array_equal([shuffled.heights(row[None, order])[0] for row in rows], planes.heights(rows))


@pytest.mark.parametrize("pick", [most_alike, compiled.most_alike])
@pytest.mark.parametrize(("words", "highest"), [(1, 1), (2, 8), (3, 2**64)])
def test_the_most_alike_codes_are_picked_and_ties_go_to_the_earlier_row(pick, words, highest):
    codes = np.random.default_rng(2).integers(highest, size=(words, 2100), dtype=np.uint64)
    code = codes[:, 7].copy()
    bits = [sum((a ^ b).bit_count() for a, b in zip(row, code.tolist(), strict=True)) for row in codes.T.tolist()]
    for count in (1, 30, 1500, 2100):
        assert pick(codes, code, count).tolist() == sorted(sorted(range(2100), key=bits.__getitem__)[:count])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [1, 1e-160, 1e100])
def test_the_answer_is_the_same_alone_in_a_batch_and_without_numba(metric, scale, monkeypatch):
    rows = np.random.default_rng(3).integers(-1, 2, (1100, 5)) * float(scale)  # with ties, copies and rows of zeros
    points = np.vstack([rows[:20], rows[:20] + 0.3 * scale, np.zeros((1, 5))])
    fast, plain = (search_of(rows, metric) for _ in range(2))
    batch, alone = fast.nearest(points, 5), [fast.nearest(point[None], 5) for point in points]
    assert fast._compiled is not None
    monkeypatch.setattr(search, "loops", lambda: None)
    for other in (plain.nearest(points, 5), batch.joined(alone)):
        for name in ("rows", "distances", "tied"):
            np.testing.assert_array_equal(getattr(other, name), getattr(batch, name))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("k", [1, 5, 60, 300])
def test_there_are_always_k_different_rows_at_their_true_distances(metric, k):
    rows, points = np.split(np.random.default_rng(4).normal(size=(310, 20)), [300])
    points[0] *= 1e9
    found = search_of(rows, metric).nearest(points, k)
    assert {len(set(own)) for own in found.rows.tolist()} == {k}
    np.testing.assert_allclose(found.distances, np.take_along_axis(cdist(points, rows, metric), found.rows, 1))
    assert (np.diff(found.distances) >= 0).all()


def test_tuning_knows_how_many_candidates_each_neighbor_takes():
    codes = np.random.default_rng(6).integers(4, size=(16, 50), dtype=np.uint64)
    wanted = np.delete(np.arange(50), 9)
    places = tuning._places(codes, np.array([9]), wanted[None])
    for words, (own,) in zip(tuning._WORDS, places, strict=True):
        order = np.bitwise_count(codes[:words, wanted] ^ codes[:words, 9:10]).sum(axis=0).argsort(kind="stable")
        assert own[order].tolist() == list(range(1, 50))


def test_a_damaged_index_is_refused():
    rows = np.random.default_rng(5).normal(size=(100, 8))
    index = index_of(rows, "euclidean")
    verify(index)
    wide = replace(index.planes, axes=index.planes.axes.astype(np.int64))
    for change in ({"candidates": 101}, {"k": 0}, {"codes": index.codes[1:]}, {"recall": 2.0}, {"planes": wide}):
        with pytest.raises(ModelFileError):
            verify(replace(index, **change))
    for metric, examples in ((CosineDistance(), rows), (EUCLIDEAN, rows[1:]), (EUCLIDEAN, rows[:, 1:])):
        with pytest.raises(ModelFileError):
            index.check_against(metric, examples)
